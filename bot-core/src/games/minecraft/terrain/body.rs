//! Where a player's body fits.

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
