//! Lines of sight, as far as blocks' collision shapes stop them.

use bot_packets::games::minecraft::tables::{Aabb, Facing};

use super::{Cell, View};
use crate::games::minecraft::physics::Point;

/// How far from the edges of a face a player aims.
const INSET: f64 = 0.1;
/// The faces that look down and up each axis.
const FACES: [[Facing; 2]; 3] =
    [[Facing::West, Facing::East], [Facing::Down, Facing::Up], [Facing::North, Facing::South]];

/// A point on a block that can be aimed at.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::games::minecraft) struct Sighting {
    pub point: Point,
    pub face: Facing,
}

fn distance(from: Point, to: Point) -> f64 {
    (0..3).map(|axis| (to[axis] - from[axis]).powi(2)).sum::<f64>().sqrt()
}

/// Whether the line between two points goes through the inside of a box of the block at `cell`.
fn pierces(from: Point, to: Point, cell: Cell, shape: &Aabb) -> bool {
    let mut enters = 0.0f64;
    let mut leaves = 1.0f64;
    for axis in 0..3 {
        let start = from[axis] - f64::from(cell[axis]);
        let length = to[axis] - from[axis];
        if length != 0.0 {
            let [first, second] = [shape.min[axis], shape.max[axis]].map(|side| (side - start) / length);
            enters = enters.max(first.min(second));
            leaves = leaves.min(first.max(second));
        } else if start < shape.min[axis] || start > shape.max[axis] {
            return false;
        }
    }
    // A line that grazes an edge is stopped, or one could see between two blocks that meet at a corner.
    enters <= leaves + 1e-9 && enters < 1.0 - 1e-9
}

/// The box around all of a block's, cut off at its cell.
fn outline(shapes: &[Aabb]) -> Aabb {
    let bound = |side: fn(&Aabb) -> Point, pick: fn(f64, f64) -> f64, without: f64| {
        [0, 1, 2].map(|axis| shapes.iter().map(|it| side(it)[axis]).reduce(pick).unwrap_or(without).clamp(0.0, 1.0))
    };
    Aabb { min: bound(|shape| shape.min, f64::min, 0.0), max: bound(|shape| shape.max, f64::max, 1.0) }
}

impl View<'_> {
    /// Whether no block is between two points, which must be within a few blocks of each other.
    pub fn is_in_sight(&self, from: Point, to: Point) -> bool {
        let span = |axis: usize| from[axis].min(to[axis]).floor() as i32..=from[axis].max(to[axis]).floor() as i32;
        let mut cells = span(0).flat_map(|x| span(2).flat_map(move |z| span(1).map(move |y| [x, y, z])));
        !cells.any(|cell| {
            let shapes = self.block(cell).boxes();
            // A fence stops bodies higher up than it stops sight.
            let seen = |shape: &Aabb| Aabb { min: shape.min, max: shape.max.map(|side| side.min(1.0)) };
            shapes.iter().any(|shape| pierces(from, to, cell, &seen(shape)))
        })
    }

    /// A point of a block that eyes at `eyes` can see within `reach`. A block without collision counts as a cube.
    pub fn sighting(&self, eyes: Point, cell: Cell, reach: f64) -> Option<Sighting> {
        self.sighting_of_faces(eyes, cell, reach, |_| true)
    }

    /// [`View::sighting`] of only the faces that are `wanted`.
    pub fn sighting_of_faces(
        &self,
        eyes: Point,
        cell: Cell,
        reach: f64,
        wanted: impl Fn(Facing) -> bool,
    ) -> Option<Sighting> {
        let outline = outline(self.block(cell).boxes());
        let low = [0, 1, 2].map(|axis| f64::from(cell[axis]) + outline.min[axis]);
        let high = [0, 1, 2].map(|axis| f64::from(cell[axis]) + outline.max[axis]);
        let middle = [0, 1, 2].map(|axis| f64::midpoint(low[axis], high[axis]));
        let nearest = [0, 1, 2].map(|axis| {
            let leeway = (high[axis] - middle[axis] - INSET).max(0.0);
            eyes[axis].clamp(middle[axis] - leeway, middle[axis] + leeway)
        });
        let is_outside = |axis: &usize| !(low[*axis]..=high[*axis]).contains(&eyes[*axis]);
        let turned_to_eyes = || (0..3).filter(is_outside);
        if turned_to_eyes().next().is_none() {
            return wanted(Facing::Up).then_some(Sighting { point: middle, face: Facing::Up });
        }
        let on_face = |mut point: Point, axis: usize| {
            let is_beyond = eyes[axis] > high[axis];
            point[axis] = if is_beyond { high[axis] } else { low[axis] };
            let face = FACES[axis][usize::from(is_beyond)];
            let is_seen = wanted(face) && distance(eyes, point) <= reach && self.is_in_sight(eyes, point);
            is_seen.then_some(Sighting { point, face })
        };
        [middle, nearest].into_iter().find_map(|point| turned_to_eyes().find_map(|axis| on_face(point, axis)))
    }
}
