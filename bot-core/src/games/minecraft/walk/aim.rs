//! Where a walk is to end.

use std::ops::RangeInclusive;

use super::ground::{Ground, Place};
use super::moves::Abilities;
use crate::games::minecraft::physics::{HALF_WIDTH, HEIGHT, Point};
use crate::games::minecraft::terrain::{Cell, cell as cell_of};

/// The farthest that the middle of a block is from a point on it.
const LEAST_REACH: f64 = 0.75;
/// A server allows 4.5 blocks from the eyes.
pub(super) const BLOCK_REACH: f64 = 4.25;
const EYE_HEIGHT: f64 = 1.62;
/// A goal's height means a floor this near to it, or failing that, one within [`ROUGH_HEIGHT`].
const EXACT_HEIGHT: f64 = 0.9;
const ROUGH_HEIGHT: f64 = 2.0;
/// The places within a wider reach are too many to list.
const LONGEST_LISTED_REACH: f64 = 6.0;

/// What the y of a spot counts for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::games::minecraft) enum Height {
    Any,
    /// It counts if there is a floor near it.
    Preferred,
    /// It counts even in rock or in the air, for a walk that makes its own way.
    Required,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::games::minecraft) enum Aim {
    /// That very x and z.
    Spot { point: Point, height: Height },
    /// Anywhere within `reach` of a point, or of its column if no height was asked for.
    Near { point: Point, has_height: bool, reach: f64 },
    /// Anywhere that the hands reach a block from. With `keep_out`, anywhere outside it that they can fill it from.
    Block { cell: Cell, keep_out: bool },
}

impl Aim {
    pub fn near(point: Point, has_height: bool, reach: f64) -> Aim {
        Aim::Near { point, has_height, reach: reach.clamp(LEAST_REACH, 1e6) }
    }

    pub fn point(&self) -> Point {
        match *self {
            Aim::Spot { point, .. } | Aim::Near { point, .. } => point,
            Aim::Block { cell: [x, y, z], .. } => [f64::from(x) + 0.5, f64::from(y), f64::from(z) + 0.5],
        }
    }

    pub(super) fn column(&self) -> [i32; 2] {
        let [x, _, z] = self.point();
        [cell_of(x), cell_of(z)]
    }

    fn reach(&self) -> f64 {
        match *self {
            Aim::Spot { .. } => 0.0,
            Aim::Near { reach, .. } => reach,
            Aim::Block { .. } => BLOCK_REACH - 1.0,
        }
    }

    /// Whether a body there is near enough by distance alone. For a spot it never is.
    pub(super) fn is_within_reach(&self, [x, y, z]: Point) -> bool {
        let point = self.point();
        let height = match self {
            Aim::Spot { .. } => return false,
            Aim::Near { has_height: false, .. } => 0.0,
            Aim::Near { .. } | Aim::Block { .. } => y - point[1],
        };
        (x - point[0]).powi(2) + (z - point[2]).powi(2) + height.powi(2) <= self.reach().powi(2)
    }

    /// Whether a walk can end with the body there, short of the middle of any block.
    pub(super) fn is_met_at(&self, at @ [x, y, z]: Point, ground: &Ground) -> bool {
        let Aim::Block { cell, keep_out } = *self else { return self.is_within_reach(at) };
        let [east, up, south] = [0, 1, 2].map(|axis| f64::from(cell[axis]) + 0.5 - at[axis]);
        if [east, up - EYE_HEIGHT, south].iter().any(|offset| offset.abs() > BLOCK_REACH + 0.5) {
            return false;
        }
        let is_inside = east.abs().max(south.abs()) < 0.5 + HALF_WIDTH && -0.5 < up && up < HEIGHT + 0.5;
        let eyes = [x, y + EYE_HEIGHT, z];
        if keep_out {
            !is_inside
                && (ground.view.adjoins_floor(at, cell) || ground.view.support(eyes, cell, BLOCK_REACH).is_some())
        } else {
            ground.view.sighting(eyes, cell, BLOCK_REACH).is_some()
        }
    }
}

/// An aim as it applies to the terrain that one search sees.
pub(super) struct Target {
    pub aim: Aim,
    /// Those at which the feet may end.
    heights: RangeInclusive<f64>,
    digs: bool,
}

impl Target {
    pub fn new(aim: Aim, start: Place, abilities: Abilities, ground: &Ground) -> Target {
        let y = aim.point()[1];
        let around = |y: f64, span: f64| y - span..=y + span;
        let mut target = Target { aim, heights: around(y, aim.reach()), digs: abilities.digs };
        // Caves far below a near goal are not what was meant.
        let any_height = around(start.y(), (16.0 + aim.reach() + target.distance(start)).min(512.0));
        target.heights = match aim {
            Aim::Spot { height: Height::Required, .. } => around(y, EXACT_HEIGHT),
            Aim::Spot { height: Height::Preferred, .. } => {
                let [x, z] = aim.column();
                let has_floor = |span: &f64| ground.places([x, z], y - span, y + span).any(Place::is_restful);
                let span = if !ground.view.is_loaded(x, z) {
                    Some(EXACT_HEIGHT)
                } else {
                    [EXACT_HEIGHT, ROUGH_HEIGHT].into_iter().find(has_floor)
                };
                span.map_or(any_height, |span| around(y, span))
            }
            Aim::Spot { height: Height::Any, .. } | Aim::Near { has_height: false, .. } => any_height,
            Aim::Near { .. } => around(y, aim.reach()),
            Aim::Block { .. } => around(y + 0.5 - EYE_HEIGHT, BLOCK_REACH + 0.5),
        };
        target
    }

    /// How many blocks a place is from the goal, over open ground.
    pub fn distance(&self, place: Place) -> f64 {
        self.distance_of(place.beside([0, 0], 0))
    }

    pub fn distance_of(&self, [x, z]: [i32; 2]) -> f64 {
        let goal = self.aim.column();
        let east = f64::from(x.abs_diff(goal[0]));
        let south = f64::from(z.abs_diff(goal[1]));
        (east.max(south) + 0.41 * east.min(south) - self.aim.reach()).max(0.0)
    }

    /// How many blocks a place is above or below the goal.
    pub fn climb(&self, place: Place) -> f64 {
        (self.heights.start() - place.y()).max(place.y() - self.heights.end()).clamp(0.0, 1e4)
    }

    pub fn is_met(&self, place: Place, ground: &Ground) -> bool {
        if !place.is_restful() || !self.heights.contains(&place.y()) {
            return false;
        }
        match self.aim {
            Aim::Spot { .. } => place.beside([0, 0], 0) == self.aim.column(),
            Aim::Block { cell, .. } if self.digs => is_next_to_head(cell, place),
            Aim::Near { .. } | Aim::Block { .. } => self.aim.is_met_at(place.middle(), ground),
        }
    }

    /// The columns in which the goal can be met. `None` if they are too many to look at.
    pub fn columns(&self) -> Option<Vec<[i32; 2]>> {
        let reach = if let Aim::Block { .. } = self.aim { BLOCK_REACH + 0.5 } else { self.aim.reach() };
        let [x, y, z] = self.aim.point();
        let span = move |axis: f64| cell_of(axis - reach)..=cell_of(axis + reach);
        let square = span(x).flat_map(|x| span(z).map(move |z| [x, z]));
        let may_be_met = |&[x, z]: &[i32; 2]| match self.aim {
            Aim::Near { .. } => self.aim.is_within_reach([f64::from(x) + 0.5, y, f64::from(z) + 0.5]),
            Aim::Spot { .. } | Aim::Block { .. } => true,
        };
        (reach <= LONGEST_LISTED_REACH).then(|| square.filter(may_be_met).collect())
    }

    /// The highest place of a column at which the goal is met, among those whose blocks are below a level.
    pub fn place_below(&self, column: [i32; 2], level: i32, ground: &Ground) -> Option<Place> {
        let mut places = ground.places(column, *self.heights.start(), self.heights.end().min(level.into()));
        places.find(|&place| place.cell[1] < level && self.is_met(place, ground))
    }

    /// How much work [`Target::is_met`] is near the goal, counted in places searched.
    pub fn effort_a_place(&self) -> u32 {
        if let Aim::Block { .. } = self.aim { 4 } else { 0 }
    }

    /// Likewise of [`Target::place_below`].
    pub fn effort_a_column(&self) -> u32 {
        1 + 2 * self.effort_a_place() + (self.heights.end() - self.heights.start()) as u32 / 16
    }

    /// The very point at which a walk ends whose last place is this.
    pub fn end(&self, place: Place, ground: &Ground) -> Point {
        let Aim::Spot { point: [x, _, z], .. } = self.aim else { return place.middle() };
        let exact = [x, place.y(), z];
        // A spot too close to a wall is met in the middle of its block. So is one beside a post that the bot is on.
        let is_held = place.in_fluid || ground.is_supported(exact);
        if is_held && ground.has_margin(exact) && ground.is_clear(place.middle(), exact) {
            exact
        } else {
            place.middle()
        }
    }
}

/// Nothing can hide such a block, and it is none of the stairs by which the bot has come.
fn is_next_to_head(cell: Cell, place: Place) -> bool {
    let aside = cell[0].abs_diff(place.cell[0]) + cell[2].abs_diff(place.cell[2]);
    matches!((aside, cell[1] - place.cell[1]), (1, 1) | (0, 2))
}
