//! Ways that have to be made: by opening a door, by digging, or by placing a floor.

use bot_packets::games::minecraft::tables::{Block, Kind};

use super::ground::{Area, Ground, Place, SIDES, is_door};
use super::moves::{Abilities, Move, STEP_COST, Step};
use crate::games::minecraft::physics::HEIGHT;
use crate::games::minecraft::terrain::Cell;

/// Of any block, besides its hardness.
const DIGGING_COST: f32 = 150.0;
const COST_A_HARDNESS: f32 = 100.0;
const PLACING_COST: u32 = 400;
/// A step may be the only way back up, so almost any detour is better than digging it.
const STEP_DIGGING_COST: u32 = 3000;

/// What the hands must do before a walk can go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::games::minecraft) enum Chore {
    Dig(Cell),
    Place(Cell),
}

/// The blocks that a body passes through on a step, in the order in which it can see them.
fn passage(from: Place, to: Place) -> impl Iterator<Item = Cell> {
    let [x, y, z] = to.cell;
    let head = from.cell[1] + 1;
    let overhead = (y > from.cell[1]).then_some([from.cell[0], head + 1, from.cell[2]]);
    overhead.into_iter().chain((y..=head.max(y + 1)).rev().map(move |y| [x, y, z]))
}

fn under([x, y, z]: Cell) -> Cell {
    [x, y - 1, z]
}

fn is_sound_floor(block: Block) -> bool {
    block.is_full_cube() && !block.is_hazard() && !block.is_unloaded()
}

impl Ground<'_> {
    /// Gives `visit` each step that digging or bridging allows from a place, with its cost. It digs stairs rather
    /// than shafts, so that the bot can walk out again.
    pub fn works(&self, from: Place, abilities: Abilities, mut visit: impl FnMut(Step, u32)) {
        if !from.has_floor || from.in_fluid || from.in_door {
            return;
        }
        let level = from.cell[1];
        let beside = SIDES.into_iter().map(|side| from.beside(side, 1));
        let around = beside.flat_map(|[x, z]| (level - 1..=level + 1).map(move |y| [x, y, z]));
        for cell in around {
            let to = Place::on_floor(cell);
            if let Some(cost) = self.cost_of_work(from, to, abilities) {
                visit(Step { by: Move::Work, to }, cost);
            }
        }
    }

    /// `None` if the step cannot be made safely.
    pub fn cost_of_work(&self, from: Place, to: Place, abilities: Abilities) -> Option<u32> {
        // Where no work is needed, an ordinary step is to be preferred.
        let mut cost = 2 * STEP_COST;
        let floor = self.block(under(to.cell));
        if !is_sound_floor(floor) {
            let is_level = to.y() == from.y();
            if !abilities.bridges || !is_level || !floor.is_replaceable() || floor.is_hazard() {
                return None;
            }
            cost += PLACING_COST;
        }
        for cell in passage(from, to) {
            let block = self.block(cell);
            if block.is_hazard() || block.fluid().is_some() {
                return None;
            } else if block.has_collision() {
                let hardness = block.hardness().filter(|_| abilities.digs && self.is_safe_to_dig(cell))?;
                cost += (DIGGING_COST + COST_A_HARDNESS * hardness) as u32;
                if self.view.is_step(cell) {
                    cost += STEP_DIGGING_COST;
                }
            }
        }
        Some(cost)
    }

    /// Nothing flows or falls into the hole, and it is not somebody's chest, bed or door.
    fn is_safe_to_dig(&self, cell @ [x, y, z]: Cell) -> bool {
        let block = self.block(cell);
        let above = self.block([x, y + 1, z]);
        let may_flow = |block: Block| block.fluid().is_some() || block.is_unloaded();
        !block.is_interactive()
            && block.kind() != Kind::Ice
            && !above.falls()
            && !may_flow(above)
            && !SIDES.into_iter().any(|[east, south]| may_flow(self.block([x + east, y, z + south])))
    }

    /// What is left to do of a step's work.
    pub fn chore(&self, from: Place, to: Place) -> Option<Chore> {
        let solid = passage(from, to).find(|&cell| self.block(cell).has_collision());
        let floor = under(to.cell);
        solid.map(Chore::Dig).or_else(|| (!self.block(floor).has_collision()).then_some(Chore::Place(floor)))
    }

    /// A door or gate that bars a step as it stands. An open door does so too, for whoever comes from its side.
    pub fn barring_door(&self, from: Place, to: Place) -> Option<Cell> {
        let heading = [0, 2].map(|axis| (to.cell[axis] - from.cell[axis]).signum());
        let low = from.y().max(to.y());
        let halves = [(from, heading), (to, heading.map(|sign| -sign))];
        halves.into_iter().filter(|(place, _)| place.in_door).find_map(|(place, heading)| {
            let [x, y, z] = place.cell;
            [[x, y, z], [x, y + 1, z]].into_iter().find(|&cell| {
                let block = self.block(cell);
                let low = low - f64::from(cell[1]);
                is_door(block) && Area::towards(heading).meets(block, low, low + HEIGHT)
            })
        })
    }
}
