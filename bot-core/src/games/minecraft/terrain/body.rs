//! Where a player's body fits, and how it walks, jumps, falls and floats.

use std::ops::RangeInclusive;

use super::rough::Block;
use super::{Terrain, cell};

/// x, y and z. A player's is the middle of the soles.
pub(in super::super) type Point = [f64; 3];

/// A hair more than the game's 0.3, so that rounding never leaves the bot touching a wall.
const HALF_WIDTH: f64 = 0.301;
const HEIGHT: f64 = 1.8;
const PANEL_THICKNESS: f64 = 3.0 / 16.0;
/// What a player walks up without jumping.
pub(super) const STEP_HEIGHT: f64 = 0.6;
/// How far up its topmost block of water a swimmer's feet are.
const FLOAT_HEIGHT: f64 = 6.0 / 16.0;
/// Below this, two heights are the same.
const SLACK: f64 = 1e-4;

// In blocks and ticks.
const JUMP_SPEED: f64 = 0.42;
const GRAVITY: f64 = 0.08;
const DRAG: f64 = 0.98;
const SWIM_SPEED: f64 = 0.1;

fn covered(axis: f64) -> RangeInclusive<i32> {
    cell(axis - HALF_WIDTH)..=cell(axis + HALF_WIDTH)
}

/// The x and z of each stack of blocks that a body reaches into.
pub(super) fn footprint([x, _, z]: Point) -> impl Iterator<Item = (i32, i32)> {
    covered(x).flat_map(move |x| covered(z).map(move |z| (x, z)))
}

/// The top of something that stops a fall.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub height: f64,
    pub block: Block,
}

impl Terrain {
    /// Whether a body there touches nothing solid or harmful.
    pub fn fits(&self, point @ [x, y, z]: Point) -> bool {
        footprint(point).all(|(column, row)| {
            let stack = self.stack(column, row);
            let east = x - f64::from(column);
            let south = z - f64::from(row);
            // A fence reaches up from the block below.
            (cell(y - 0.5)..=cell(y + HEIGHT)).all(|level| {
                let is_above = |height: f64| y + SLACK >= f64::from(level) + height;
                match stack(level) {
                    Block::Open | Block::Water => true,
                    Block::Solid(top) => is_above(f64::from(top) / 16.0),
                    Block::Hazard | Block::Obstacle => is_above(1.0),
                    Block::Panel(side) => {
                        let gap = [south, 1.0 - east, 1.0 - south, east][usize::from(side)];
                        is_above(1.0) || gap >= PANEL_THICKNESS + HALF_WIDTH
                    }
                }
            })
        })
    }

    /// Those of this stack whose heights are within `range`, from the top down.
    pub(super) fn surfaces(&self, x: i32, z: i32, range: RangeInclusive<f64>) -> impl Iterator<Item = Surface> {
        let stack = self.stack(x, z);
        let range = range.start() - SLACK..=range.end() + SLACK;
        (cell(range.start() - 1.5)..=cell(*range.end())).rev().filter_map(move |level| {
            let block = stack(level);
            let top = match block {
                Block::Open | Block::Panel(_) => return None,
                Block::Water if stack(level + 1) == Block::Water => return None,
                Block::Water => FLOAT_HEIGHT,
                Block::Solid(top) => f64::from(top) / 16.0,
                Block::Hazard | Block::Obstacle => 1.0,
            };
            let height = f64::from(level) + top;
            range.contains(&height).then_some(Surface { height, block })
        })
    }

    /// The highest thing under a body, at most `depth` below it.
    fn support(&self, point: Point, depth: f64) -> Option<Surface> {
        let under = footprint(point).filter_map(|(x, z)| self.surfaces(x, z, point[1] - depth..=point[1]).next());
        under.max_by(|a, b| a.height.total_cmp(&b.height))
    }

    pub(super) fn is_submerged(&self, [x, y, z]: Point) -> bool {
        let stack = self.stack(cell(x), cell(z));
        stack(cell(y)) == Block::Water && (y - y.floor() < FLOAT_HEIGHT - SLACK || stack(cell(y) + 1) == Block::Water)
    }

    /// Whether a body can go straight from one point to another on level, harmless ground.
    pub fn is_clear(&self, from: Point, to: Point) -> bool {
        let samples = ((to[0] - from[0]).hypot(to[2] - from[2]) * 10.0).ceil();
        if (from[1] - to[1]).abs() >= SLACK || !(0.0..100.0).contains(&samples) {
            return false;
        }
        (1..=samples as u32).all(|sample| {
            let point = [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * f64::from(sample) / samples);
            let is_harmless = |ground: Surface| matches!(ground.block, Block::Solid(_) | Block::Water);
            self.fits(point) && self.support(point, 0.0).is_some_and(is_harmless)
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(in super::super) struct Body {
    pub at: Point,
    /// Upward speed. `None` on the ground or afloat.
    pub rise: Option<f64>,
}

impl Body {
    /// A tick of gravity or buoyancy.
    pub fn settle(&mut self, terrain: &Terrain) {
        let [x, y, z] = self.at;
        let rise = self.rise.take().unwrap_or(-GRAVITY * DRAG);
        // A server may put the bot where our rough shapes say it cannot be, such as on the low half of a stair.
        if !terrain.fits(self.at) {
            return;
        }
        if rise <= 0.0 && terrain.is_submerged(self.at) {
            let surface = terrain.surfaces(cell(x), cell(z), y..=y + SWIM_SPEED).find(|it| it.block == Block::Water);
            let higher = [x, surface.map_or(y + SWIM_SPEED, |it| it.height), z];
            if terrain.fits(higher) {
                self.at = higher;
                self.rise = surface.is_none().then_some(0.0);
            }
        } else if rise > 0.0 && !terrain.fits([x, y + rise, z]) {
            self.rise = Some(0.0);
        } else if rise <= 0.0
            && let Some(ground) = terrain.support(self.at, -rise)
        {
            self.at[1] = ground.height;
        } else {
            self.at[1] = y + rise;
            self.rise = Some((rise - GRAVITY) * DRAG);
        }
    }

    /// A tick of going towards a point at `speed`, stepping or jumping up to it as need be.
    pub fn advance(&mut self, to: Point, speed: f64, terrain: &Terrain) {
        let [x, y, z] = self.at;
        let is_swimming = terrain.support(self.at, 0.0).is_some_and(|ground| ground.block == Block::Water);
        let speed = if is_swimming { SWIM_SPEED } else { speed };
        let share = speed / (to[0] - x).hypot(to[2] - z);
        let [x, z] = if share < 1.0 { [x + (to[0] - x) * share, z + (to[2] - z) * share] } else { [to[0], to[2]] };
        if !terrain.fits(self.at) {
            // A body that is stuck by our rough shapes is let out.
            self.at = [x, y.max(to[1]), z];
            self.rise = None;
            return;
        }
        let stepped = || terrain.support([x, y + STEP_HEIGHT, z], STEP_HEIGHT).map(|ground| [x, ground.height, z]);
        if terrain.fits([x, y, z]) {
            self.at = [x, y, z];
        } else if self.rise.is_none() {
            match stepped().filter(|&point| terrain.fits(point)) {
                Some(point) => self.at = point,
                None => self.rise = (to[1] > y).then_some(JUMP_SPEED),
            }
        }
        self.settle(terrain);
    }

    pub fn is_at(&self, point: Point) -> bool {
        self.rise.is_none() && (0..3).all(|axis| (self.at[axis] - point[axis]).abs() < SLACK)
    }
}
