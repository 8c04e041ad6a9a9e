//! Moving a box through blocks: walls, floors, steps, and the edges that a sneaking player keeps to.

use std::ops::ControlFlow;

use bot_packets::games::minecraft::tables::Kind;

use super::{Body, HALF_WIDTH, Point, Tick, cell_of, floor};
use crate::games::minecraft::release::*;
use crate::games::minecraft::terrain::{Cell, View};

/// Boxes that overlap by less than this only touch.
const EPSILON: f64 = 1e-7;
/// A sneaking player's move is shortened by this much at a time, until it ends on firm ground.
const EDGE_STEP: f64 = 0.05;

const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

/// A box in the world, with its sides along the axes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    pub fn of_player([x, y, z]: Point, height: f64) -> Bounds {
        Bounds { min: [x - HALF_WIDTH, y, z - HALF_WIDTH], max: [x + HALF_WIDTH, y + height, z + HALF_WIDTH] }
    }

    pub fn moved(self, by: Point) -> Bounds {
        Bounds { min: add(self.min, by), max: add(self.max, by) }
    }

    /// Smaller by this much on each side.
    pub fn shrunk(self, by: Point) -> Bounds {
        Bounds { min: add(self.min, by), max: add(self.max, by.map(|it| -it)) }
    }

    /// All that it passes through on a move.
    fn swept(self, by: Point) -> Bounds {
        Bounds { min: add(self.min, by.map(|it| it.min(0.0))), max: add(self.max, by.map(|it| it.max(0.0))) }
    }

    fn overlaps_along(&self, other: &Bounds, axis: usize) -> bool {
        self.min[axis] + EPSILON < other.max[axis] && other.min[axis] < self.max[axis] - EPSILON
    }

    fn overlaps(&self, other: &Bounds) -> bool {
        [X, Y, Z].into_iter().all(|axis| self.overlaps_along(other, axis))
    }

    /// The cells that it reaches into.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let [west, low, north] = cell_of(self.min);
        let [east, high, south] = cell_of(self.max);
        (west..=east).flat_map(move |x| (low..=high).flat_map(move |y| (north..=south).map(move |z| [x, y, z])))
    }
}

fn add(a: Point, b: Point) -> Point {
    [a[X] + b[X], a[Y] + b[Y], a[Z] + b[Z]]
}

fn level_length_squared(movement: Point) -> f64 {
    movement[X] * movement[X] + movement[Z] * movement[Z]
}

impl Body {
    /// Whether the soles rest on something.
    pub fn is_supported(&self, blocks: &View) -> bool {
        let obstacles = Obstacles { blocks, feet: self.at[Y], is_descending: false };
        obstacles.sweep(Bounds::of_player(self.at, self.pose.height()), Y, -0.01) > -EPSILON
    }
}

/// The blocks, as they are solid for one player.
pub(super) struct Obstacles<'a, 'w> {
    blocks: &'a View<'w>,
    feet: f64,
    is_descending: bool,
}

impl Obstacles<'_, '_> {
    /// Shows `visit` the boxes in and just below `area`, until it breaks.
    fn scan(&self, area: Bounds, mut visit: impl FnMut(Cell, Bounds) -> ControlFlow<()>) -> ControlFlow<()> {
        let [west, _, north] = cell_of(area.min);
        let [east, high, south] = cell_of(area.max);
        // A fence reaches half a block into the cell above it.
        let low = floor(area.min[Y] - 0.5);
        for x in west..=east {
            for z in north..=south {
                for y in low..=high {
                    let block = self.blocks.block([x, y, z]);
                    if !block.has_collision() || self.passes(block.kind(), y) {
                        continue;
                    }
                    let corner = [x, y, z].map(f64::from);
                    for shape in block.boxes() {
                        visit([x, y, z], Bounds { min: shape.min, max: shape.max }.moved(corner))?;
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn for_each(&self, area: Bounds, mut visit: impl FnMut(Cell, Bounds)) {
        let _ = self.scan(area, |cell, obstacle| {
            visit(cell, obstacle);
            ControlFlow::Continue(())
        });
    }

    /// Scaffolding is solid only for one who stands on it and does not sneak.
    fn passes(&self, kind: Kind, y: i32) -> bool {
        match kind {
            Kind::Scaffolding => self.is_descending || self.feet < f64::from(y) + 1.0 - 1e-5,
            Kind::PowderSnow => true,
            _ => false,
        }
    }

    pub fn is_free(&self, area: Bounds) -> bool {
        let stop_at_overlap = |_, obstacle: Bounds| {
            if obstacle.overlaps(&area) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.scan(area, stop_at_overlap).is_continue()
    }

    /// How much of `distance` the box can go along one axis. A block that it is inside already does not stop it.
    fn sweep(&self, bounds: Bounds, axis: usize, mut distance: f64) -> f64 {
        if distance.abs() < EPSILON {
            return 0.0;
        }
        let is_forward = distance > 0.0;
        let mut movement = [0.0; 3];
        movement[axis] = distance;
        self.for_each(bounds.swept(movement), |_, obstacle| {
            if !bounds.overlaps_along(&obstacle, (axis + 1) % 3) || !bounds.overlaps_along(&obstacle, (axis + 2) % 3) {
                return;
            }
            if is_forward {
                let gap = obstacle.min[axis] - bounds.max[axis];
                if gap >= -EPSILON {
                    distance = distance.min(gap);
                }
            } else {
                let gap = obstacle.max[axis] - bounds.min[axis];
                if gap <= EPSILON {
                    distance = distance.max(gap);
                }
            }
        });
        distance
    }

    /// The lowest top or bottom of a box in `area` that is more than `above` over the area's floor, measured from there.
    fn next_ledge(&self, area: Bounds, above: f64) -> Option<f64> {
        let mut lowest = f64::INFINITY;
        self.for_each(area, |_, obstacle| {
            if obstacle.overlaps_along(&area, X) && obstacle.overlaps_along(&area, Z) {
                let heights = [obstacle.min[Y], obstacle.max[Y]].map(|height| height - area.min[Y]);
                lowest = heights.into_iter().filter(|&height| height > above).fold(lowest, f64::min);
            }
        });
        lowest.is_finite().then_some(lowest)
    }
}

impl<'a, 'w> Tick<'a, 'w> {
    pub(super) fn bounds(&self) -> Bounds {
        Bounds::of_player(self.body.at, self.body.pose.height())
    }

    pub(super) fn obstacles(&self) -> Obstacles<'a, 'w> {
        Obstacles { blocks: self.blocks, feet: self.body.at[Y], is_descending: self.input.controls.sneak }
    }

    /// Moves the body by its velocity, as far as the blocks let it.
    pub(super) fn advance(&mut self) {
        let mut wanted = self.body.velocity;
        if let Some(snare) = self.body.snare.take() {
            wanted = snare.hinder(wanted);
            self.body.velocity = [0.0; 3];
        }
        wanted = self.keep_to_edge(wanted);
        let moved = self.collide(wanted);
        self.body.at = add(self.body.at, moved);

        let is_stopped = [X, Y, Z].map(|axis| wanted[axis] != moved[axis] && wanted[axis].abs() >= EPSILON);
        self.body.hit_wall = is_stopped[X] || is_stopped[Z];
        self.body.grazed_wall = self.body.hit_wall && self.since(V1_18) && self.is_along_push(moved);
        self.body.on_ground = is_stopped[Y] && wanted[Y] < 0.0;
        for axis in [X, Z] {
            if is_stopped[axis] {
                self.body.velocity[axis] = 0.0;
            }
        }
        if self.body.on_ground {
            self.body.fall_distance = 0.0;
        } else if moved[Y] < 0.0 {
            self.body.fall_distance -= moved[Y] as f32;
        }
        self.body.support = if self.body.on_ground && self.since(V1_20) { self.find_support(moved) } else { [0; 2] };
        self.touch_blocks(is_stopped[Y]);
    }

    /// Whether a move is within 8 degrees of where the keys push.
    fn is_along_push(&self, moved: Point) -> bool {
        let [east, south] = self.push;
        let push = east * east + south * south;
        let length = level_length_squared(moved);
        let cosine = (east * moved[X] + south * moved[Z]) / (push * length).sqrt();
        push >= 1e-5 && length >= 1e-5 && cosine > 8f64.to_radians().cos()
    }

    /// Goes along each axis in turn: up or down first, and from 1.14 the longer of the other two next.
    fn slide(&self, mut bounds: Bounds, wanted: Point) -> Point {
        let is_z_first = self.since(V1_14) && wanted[X].abs() < wanted[Z].abs();
        let mut moved = [0.0; 3];
        for axis in if is_z_first { [Y, Z, X] } else { [Y, X, Z] } {
            moved[axis] = self.obstacles().sweep(bounds, axis, wanted[axis]);
            bounds.min[axis] += moved[axis];
            bounds.max[axis] += moved[axis];
        }
        moved
    }

    fn collide(&self, wanted: Point) -> Point {
        let moved = self.slide(self.bounds(), wanted);
        let lands = wanted[Y] < 0.0 && moved[Y] - wanted[Y] >= EPSILON;
        let is_blocked = [X, Z].into_iter().any(|axis| (moved[axis] - wanted[axis]).abs() >= EPSILON);
        if !is_blocked || !(lands || self.body.on_ground) {
            return moved;
        }
        let stepped = if self.since(V1_21) {
            self.step_onto_ledge(wanted, moved, if lands { moved[Y] } else { 0.0 })
        } else {
            Some(self.step_over(wanted))
        };
        stepped.filter(|&stepped| level_length_squared(stepped) > level_length_squared(moved)).unwrap_or(moved)
    }

    /// A step before 1.21: rise as far as there is room, here or along the way, go on, and come down again.
    fn step_over(&self, wanted: Point) -> Point {
        let bounds = self.bounds();
        let level = [wanted[X], 0.0, wanted[Z]];
        let [here, along] = [bounds, bounds.swept(level)].map(|room| {
            let rise = [0.0, self.obstacles().sweep(room, Y, self.physics.step_height), 0.0];
            add(rise, self.slide(bounds.moved(rise), level))
        });
        let mut step = if level_length_squared(along) > level_length_squared(here) { along } else { here };
        let descent = if self.since(V1_14) { wanted[Y] - step[Y] } else { -step[Y] };
        step[Y] += self.obstacles().sweep(bounds.moved(step), Y, descent);
        step
    }

    /// A step from 1.21: onto the lowest ledge from which the body gets further than it has `moved`.
    fn step_onto_ledge(&self, wanted: Point, moved: Point, drop: f64) -> Option<Point> {
        let bounds = self.bounds().moved([0.0, drop, 0.0]);
        let area = bounds.swept([wanted[X], self.physics.step_height, wanted[Z]]);
        // The floor counts too, for a body that was leaving it.
        let mut height = if moved[Y] > 0.0 { -EPSILON } else { EPSILON };
        loop {
            height = self.obstacles().next_ledge(area, height).filter(|&it| it <= self.physics.step_height)?;
            let step = self.slide(bounds, [wanted[X], height, wanted[Z]]);
            if level_length_squared(step) > level_length_squared(moved) {
                return Some(add(step, [0.0, drop, 0.0]));
            }
        }
    }

    /// Whether nothing would stop the body from falling `depth`, after it had moved sideways.
    fn would_fall(&self, east: f64, south: f64, depth: f64) -> bool {
        let mut area = self.bounds().moved([east, -depth, south]);
        if self.since(V1_20_5) {
            area.max[Y] = self.body.at[Y];
        }
        self.obstacles().is_free(area)
    }

    /// Shortens the move of a sneaking player, so that it does not leave its floor.
    fn keep_to_edge(&self, wanted: Point) -> Point {
        let [mut east, up, mut south] = wanted;
        if !self.input.controls.sneak || (self.since(V1_19_3) && up > 0.0) {
            return wanted;
        }
        let depth = if self.since(V1_11) { self.physics.step_height } else { 1.0 };
        let left_to_fall = depth - f64::from(self.body.fall_distance);
        let is_near_floor = || self.since(V1_16_2) && left_to_fall > 0.0 && !self.would_fall(0.0, 0.0, left_to_fall);
        if !self.body.on_ground && !is_near_floor() {
            return wanted;
        }
        let shorten = |distance: f64| distance - distance.clamp(-EDGE_STEP, EDGE_STEP);
        while east != 0.0 && self.would_fall(east, 0.0, depth) {
            east = shorten(east);
        }
        while south != 0.0 && self.would_fall(0.0, south, depth) {
            south = shorten(south);
        }
        while east != 0.0 && south != 0.0 && self.would_fall(east, south, depth) {
            east = shorten(east);
            south = shorten(south);
        }
        [east, up, south]
    }

    /// Of the blocks that the soles rest on, the nearest. If the body has just walked off, where it came from counts.
    fn find_support(&self, moved: Point) -> [i8; 2] {
        let at = self.body.at;
        let nearest = |soles: Bounds| {
            let mut nearest = None;
            let mut least = f64::INFINITY;
            self.obstacles().for_each(soles, |cell, obstacle| {
                let distance = [X, Y, Z].map(|axis| (f64::from(cell[axis]) + 0.5 - at[axis]).powi(2)).iter().sum();
                if obstacle.overlaps(&soles) && distance <= least {
                    least = distance;
                    nearest = Some(cell);
                }
            });
            nearest
        };
        let soles = Bounds::of_player(at, 0.0).swept([0.0, -1e-6, 0.0]);
        let support = nearest(soles).or_else(|| nearest(soles.moved([-moved[X], 0.0, -moved[Z]])));
        support.map_or([0; 2], |cell| [X, Z].map(|axis| (cell[axis] - floor(at[axis])) as i8))
    }

    /// A player whose corner is inside a whole block, such as sand that fell on it, is pushed to the nearest free side.
    pub(super) fn leave_solid_blocks(&mut self) {
        const CORNER: f64 = 0.7 * HALF_WIDTH;
        const PUSH: f64 = 0.1;
        let bounds = self.bounds();
        let levels = floor(bounds.min[Y] + EPSILON)..=floor(bounds.max[Y] - EPSILON);
        let blocks = self.blocks;
        let is_filled = |[x, _, z]: Cell| {
            levels.clone().map(|y| blocks.block([x, y, z])).any(|block| block.is_full_cube() && !block.is_unloaded())
        };
        for [east, south] in [[-CORNER, CORNER], [-CORNER, -CORNER], [CORNER, -CORNER], [CORNER, CORNER]] {
            let corner = add(self.body.at, [east, 0.0, south]);
            let cell = cell_of(corner);
            if !is_filled(cell) {
                continue;
            }
            let mut way_out = None;
            let mut least = f64::INFINITY;
            for (axis, side) in [(X, -1), (X, 1), (Z, -1), (Z, 1)] {
                let within = corner[axis] - f64::from(cell[axis]);
                let distance = if side > 0 { 1.0 - within } else { within };
                let mut neighbour = cell;
                neighbour[axis] += side;
                if distance < least && !is_filled(neighbour) {
                    least = distance;
                    way_out = Some((axis, side));
                }
            }
            if let Some((axis, side)) = way_out {
                self.body.velocity[axis] = PUSH * f64::from(side);
            }
        }
    }
}
