//! What blocks do to a player who stands on them or is inside them.

use bot_packets::games::minecraft::tables::{Block, Kind};

use super::{Body, HALF_WIDTH, Physics, Point, Tick, cell_of, floor};
use crate::games::minecraft::release::*;
use crate::games::minecraft::terrain::{Cell, View};

/// Before 1.15 soul sand slows a player by this for each block of it that the feet are in.
const SOUL_SAND_DRAG: f64 = 0.4;
/// The speed at which a player slides down the side of a honey block.
const HONEY_SLIDE: f64 = 0.05;

/// A block that takes away a player's speed, and scales the next move.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Snare {
    Cobweb,
    BerryBush,
    PowderSnow,
}

impl Snare {
    pub fn hinder(self, [x, y, z]: Point) -> Point {
        match self {
            Snare::Cobweb => [x * 0.25, y * 0.05, z * 0.25],
            Snare::BerryBush => [x * 0.8, y * 0.75, z * 0.8],
            Snare::PowderSnow => [x * 0.9, y * 1.5, z * 0.9],
        }
    }
}

impl Body {
    /// The cell this far below the soles, in the column that carries the body.
    fn cell_below(&self, depth: f64) -> Cell {
        let [x, y, z] = self.at;
        [floor(x) + i32::from(self.support[0]), floor(y - depth), floor(z) + i32::from(self.support[1])]
    }
}

impl Physics {
    /// The block whose slipperiness counts. From 1.15 it is the one half a block down, and before, a whole one.
    pub(super) fn ground<'a>(&self, body: &Body, blocks: &View<'a>) -> Block<'a> {
        blocks.block(body.cell_below(if self.release >= V1_15 { 0.500_001 } else { 1.0 - 1e-7 }))
    }

    /// Whether the feet are at a ladder, or anything else that is climbed.
    pub fn is_climbing(&self, body: &Body, blocks: &View) -> bool {
        let [x, y, z] = cell_of(body.at);
        let block = blocks.block([x, y, z]);
        if block.kind() == Kind::Trapdoor && self.release >= V1_9 {
            let below = blocks.block([x, y - 1, z]);
            return block.is_open() && below.kind() == Kind::Ladder && below.facing() == block.facing();
        }
        block.is_climbable()
    }
}

impl Tick<'_, '_> {
    /// A factor of the block at the feet, or if that has none, of the ground.
    pub(super) fn factor_underfoot(&self, factor: impl Fn(Block) -> f32) -> f64 {
        let own = factor(self.blocks.block(cell_of(self.body.at)));
        f64::from(if own == 1.0 { factor(self.physics.ground(self.body, self.blocks)) } else { own })
    }

    pub(super) fn scale_level_speed(&mut self, factor: f64) {
        self.body.velocity[0] *= factor;
        self.body.velocity[2] *= factor;
    }

    /// Lets the blocks act on a body that has just moved.
    pub(super) fn touch_blocks(&mut self, hit_floor_or_ceiling: bool) {
        // A player who has just come into water feels its current in this tick already.
        if !self.body.in_water {
            self.feel_water();
        }
        self.bounce(hit_floor_or_ceiling);
        for cell in self.touched_cells() {
            match self.blocks.block(cell).kind() {
                Kind::Cobweb => self.body.snare = Some(Snare::Cobweb),
                Kind::BerryBush => self.body.snare = Some(Snare::BerryBush),
                Kind::PowderSnow if cell == cell_of(self.body.at) => self.body.snare = Some(Snare::PowderSnow),
                Kind::SoulSand if !self.since(V1_15) => self.scale_level_speed(SOUL_SAND_DRAG),
                Kind::Honey => self.slide_down_honey(cell),
                _ => {}
            }
        }
        if !self.since(V1_21_2) {
            self.ride_bubbles();
        }
        let feet = self.blocks.block(cell_of(self.body.at)).kind();
        if self.since(V1_15) && !matches!(feet, Kind::Water | Kind::BubbleColumn) {
            let factor = self.factor_underfoot(|block| block.speed_factor());
            self.scale_level_speed(factor + (1.0 - factor) * self.physics.ground_efficiency);
        }
    }

    fn touched_cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let margin = if self.since(V1_19_4) { 1e-7 } else { 0.001 };
        self.bounds().shrunk([margin; 3]).cells()
    }

    fn bounce(&mut self, hit_floor_or_ceiling: bool) {
        if !hit_floor_or_ceiling {
            return;
        }
        let floor = self.blocks.block(self.body.cell_below(f64::from(0.2f32))).kind();
        let rise = self.body.velocity[1];
        self.body.velocity[1] = match floor {
            _ if self.input.controls.sneak => 0.0,
            Kind::Slime => rise.abs(),
            Kind::Bed if self.since(V1_12) => rise.max(-rise * 0.66),
            _ => 0.0,
        };
        let rise = self.body.velocity[1];
        if floor == Kind::Slime && self.body.on_ground && !self.input.controls.sneak && rise < 0.1 {
            self.scale_level_speed(0.4 + rise * 0.2);
        }
    }

    fn slide_down_honey(&mut self, cell: Cell) {
        const SIDE: f64 = 7.0 / 16.0;
        const TOP: f64 = 15.0 / 16.0;
        let Body { at, velocity: [_, rise, _], on_ground, .. } = *self.body;
        let is_beside = |axis: usize| (f64::from(cell[axis]) + 0.5 - at[axis]).abs() + 1e-7 > SIDE + HALF_WIDTH;
        if on_ground || at[1] > f64::from(cell[1]) + TOP - 1e-7 || rise >= -0.08 || !(is_beside(0) || is_beside(2)) {
            return;
        }
        if rise < -0.13 {
            self.scale_level_speed(-HONEY_SLIDE / rise);
        }
        self.body.velocity[1] = -HONEY_SLIDE;
    }

    pub(super) fn ride_bubbles(&mut self) {
        if !self.body.in_water {
            return;
        }
        for [x, y, z] in self.touched_cells() {
            let block = self.blocks.block([x, y, z]);
            if block.kind() != Kind::BubbleColumn {
                continue;
            }
            let is_at_surface = self.blocks.block([x, y + 1, z]).is_air();
            let rise = self.body.velocity[1];
            self.body.velocity[1] = if block.drags_down() {
                (rise - 0.03).max(if is_at_surface { -0.9 } else { -0.3 })
            } else if is_at_surface {
                (rise + 0.1).min(1.8)
            } else {
                (rise + 0.06).min(0.7)
            };
        }
    }
}
