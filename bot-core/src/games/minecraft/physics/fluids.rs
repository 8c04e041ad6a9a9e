//! Whether a player is in water or lava, how deep, and where the current pushes.

use bot_packets::games::minecraft::tables::{Fluid, Kind};

use super::collision::Bounds;
use super::{Point, Tick, cell_of};
use crate::games::minecraft::release::*;
use crate::games::minecraft::terrain::{Cell, View};

const WATER_PUSH: f64 = 0.014;
const LAVA_PUSH: f64 = 0.007 / 3.0;
const ULTRAWARM_LAVA_PUSH: f64 = 0.007;
/// A fluid no deeper than this is waded through: it pushes less, and one can jump from its floor.
pub(super) const SHALLOW: f64 = 0.4;
/// The height of a source within its block.
const SOURCE_HEIGHT: f64 = 8.0 / 9.0;
const SIDES: [[i32; 2]; 4] = [[0, -1], [1, 0], [0, 1], [-1, 0]];

fn length(vector: Point) -> f64 {
    vector.iter().map(|it| it * it).sum::<f64>().sqrt()
}

/// The same direction with another length. A vector too short to have a direction stays nothing.
fn with_length(vector: Point, wanted: f64) -> Point {
    let length = length(vector);
    if length < 1e-4 { [0.0; 3] } else { vector.map(|it| it / length * wanted) }
}

/// The blocks, as far as one of the two fluids goes.
struct Pool<'a, 'w> {
    blocks: &'a View<'w>,
    is_lava: bool,
}

impl Pool<'_, '_> {
    #[inline]
    fn fluid(&self, cell: Cell) -> Option<Fluid> {
        self.blocks.block(cell).fluid().filter(|fluid| fluid.is_lava == self.is_lava)
    }

    /// The y up to which a cell is filled.
    #[inline]
    fn surface(&self, [x, y, z]: Cell) -> Option<f64> {
        let fluid = self.fluid([x, y, z])?;
        let is_covered = self.fluid([x, y + 1, z]).is_some();
        Some(f64::from(y) + if is_covered { 1.0 } else { f64::from(fluid.height()) })
    }

    /// The direction in which a cell flows: towards lower neighbours, and down where it falls along a wall.
    fn flow(&self, [x, y, z]: Cell) -> Point {
        let Some(own) = self.fluid([x, y, z]) else { return [0.0; 3] };
        let height = |cell| self.fluid(cell).map(|fluid| f64::from(fluid.height()));
        let mut flow = [0.0; 3];
        for [east, south] in SIDES {
            let beside = self.blocks.block([x + east, y, z + south]);
            let is_open = !beside.has_collision() && beside.fluid().is_none();
            let below = || height([x + east, y - 1, z + south]).filter(|_| is_open).map(|it| it - SOURCE_HEIGHT);
            if let Some(other) = height([x + east, y, z + south]).or_else(below) {
                let slope = f64::from(own.height()) - other;
                flow[0] += f64::from(east) * slope;
                flow[2] += f64::from(south) * slope;
            }
        }
        let is_wall = |cell| {
            let block = self.blocks.block(cell);
            block.is_full_cube() && block.kind() != Kind::Ice
        };
        let has_wall = |[east, south]: [i32; 2]| (y..=y + 1).any(|level| is_wall([x + east, level, z + south]));
        if own.level >= 8 && SIDES.into_iter().any(has_wall) {
            flow = with_length(flow, 1.0);
            flow[1] -= 6.0;
        }
        with_length(flow, 1.0)
    }
}

impl Tick<'_, '_> {
    pub(super) fn feel_fluids(&mut self) {
        self.depth = self.feel_water();
        self.body.in_lava = false;
        if self.since(V1_16) {
            let push = if self.physics.is_ultrawarm { ULTRAWARM_LAVA_PUSH } else { LAVA_PUSH };
            if let Some(depth) = self.wade(true, push) {
                self.body.in_lava = true;
                self.depth = depth;
            }
        } else {
            let margin = if self.since(V1_14) { [0.001; 3] } else { [0.1, 0.4, 0.1] };
            if self.bounds().shrunk(margin).cells().any(|cell| self.blocks.block(cell).is_lava()) {
                self.body.in_lava = true;
                self.depth = f64::INFINITY;
            }
        }
        let eyes = self.body.eyes();
        let water = Pool { blocks: self.blocks, is_lava: false };
        self.body.eyes_in_water = self.body.in_water && water.surface(cell_of(eyes)).is_some_and(|top| top > eyes[1]);
    }

    /// Notes whether the body is in water, and lets the current push it. Returns the depth.
    pub(super) fn feel_water(&mut self) -> f64 {
        let depth = if self.since(V1_13) { self.wade(false, WATER_PUSH) } else { self.wade_before_1_13() };
        self.body.in_water = depth.is_some();
        if self.body.in_water {
            self.body.fall_distance = 0.0;
        }
        depth.unwrap_or(0.0)
    }

    /// Water used to have no depth, and any current pushed with its full strength.
    fn wade_before_1_13(&mut self) -> Option<f64> {
        let water = Pool { blocks: self.blocks, is_lava: false };
        let mut depth = None;
        let mut current = [0.0; 3];
        for cell in self.bounds().shrunk([0.001, 0.401, 0.001]).cells().filter(|&cell| water.fluid(cell).is_some()) {
            depth = Some(f64::INFINITY);
            accumulate(&mut current, water.flow(cell), 1.0);
        }
        accumulate(&mut self.body.velocity, with_length(current, WATER_PUSH), 1.0);
        depth
    }

    fn wade(&mut self, is_lava: bool, strength: f64) -> Option<f64> {
        const LEAST_PUSH: f64 = 0.0045;
        let pool = Pool { blocks: self.blocks, is_lava };
        let bounds = self.bounds().shrunk([0.001; 3]);
        let mut depth = 0.0;
        let mut current = [0.0; 3];
        let mut count = 0;
        // `for_each` runs as three plain loops, where `for` would step through nested iterators.
        bounds.cells().for_each(|cell| {
            let Some(surface) = pool.surface(cell).filter(|&surface| surface >= bounds.min[1]) else { return };
            depth = f64::max(depth, surface - bounds.min[1]);
            accumulate(&mut current, pool.flow(cell), if depth < SHALLOW { depth } else { 1.0 });
            count += 1;
        });
        if count == 0 {
            return None;
        }
        let mut push = current.map(|it| it / f64::from(count) * strength);
        // A weak current would otherwise never get a standing player going.
        let [east, _, south] = self.body.velocity;
        if self.since(V1_16) && east.abs() < 0.003 && south.abs() < 0.003 && length(push) < LEAST_PUSH {
            push = with_length(push, LEAST_PUSH);
        }
        accumulate(&mut self.body.velocity, push, 1.0);
        Some(depth)
    }

    pub(super) fn has_fluid(&self, area: Bounds) -> bool {
        area.shrunk([1e-7; 3]).cells().any(|cell| self.blocks.block(cell).fluid().is_some())
    }
}

fn accumulate(sum: &mut Point, vector: Point, weight: f64) {
    for (total, part) in sum.iter_mut().zip(vector) {
        *total += part * weight;
    }
}
