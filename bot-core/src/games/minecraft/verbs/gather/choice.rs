//! Which block to dig next: a near one, whose hole neither harms the bot nor cuts off its way back.

use bot_packets::games::minecraft::tables::{Facing, Kind};

use crate::games::minecraft::physics::Point;
use crate::games::minecraft::terrain::{Cell, SIDES, View, beside, cell as cell_of, floor_under, raised};
use crate::games::minecraft::verbs::reach::{distance, middle};

/// A player reaches this many blocks above the ground.
const HIGHEST_REACHED: i32 = 5;
/// What lies this near a block that was passed over probably shares its fate.
const NEIGHBOURHOOD: f64 = 3.0;

// Each drawback counts as so many blocks of walking.
const BURIED: f64 = 8.0;
const A_LEVEL_DOWN: f64 = 1.0;
const OUT_OF_REACH: f64 = 24.0;
const NEAR_A_FAILURE: f64 = 6.0;
const STEP_OR_LID: f64 = 64.0;
const KEEPS_ITS_DROP: f64 = 12.0;
const SPILLS: f64 = 12.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Candidate {
    pub cell: Cell,
    /// The bot has to dig its way there.
    pub is_buried: bool,
}

pub(super) fn choose(cells: &[Cell], feet: Point, passed_over: &[Cell], view: &View) -> Option<Candidate> {
    let allowed = cells.iter().filter(|cell| !passed_over.contains(cell) && !is_dangerous(**cell, feet, view));
    let costs = allowed.map(|&cell| (cell, cost(cell, feet, passed_over, view)));
    let (cell, _) = costs.min_by(|first, second| first.1.total_cmp(&second.1))?;
    Some(Candidate { cell, is_buried: is_buried(cell, view) })
}

/// Lava would flow out, sand would fall on the bot's head, or the bot itself would fall.
fn is_dangerous(cell: Cell, feet: Point, view: &View) -> bool {
    let is_in_column = (middle(cell)[0] - feet[0]).abs().max((middle(cell)[2] - feet[2]).abs()) < 0.8;
    let is_overhead = is_in_column && cell[1] > cell_of(feet[1]);
    let is_underfoot = is_in_column && cell[1] == floor_under(feet)[1];
    Facing::ALL.into_iter().any(|side| view.block(beside(cell, side)).is_lava())
        || (is_overhead && view.block(raised(cell, 1)).falls())
        || (is_underfoot && is_lid(cell, view))
}

/// Leaves do not bury a log: digging through them seldom leads to a place to stand.
fn is_buried(cell: Cell, view: &View) -> bool {
    let covers = |side| {
        let block = view.block(beside(cell, side));
        block.is_full_cube() && block.kind() != Kind::Leaves
    };
    Facing::ALL.into_iter().all(covers)
}

/// Whether its drop would lie in a gap that no player can get next to.
fn is_in_crevice(cell: Cell, view: &View) -> bool {
    let is_beside_a_floor = |side| (1..=3).any(|depth| view.is_floor(raised(beside(cell, side), -depth)));
    view.block(raised(cell, -1)).has_collision() && !view.is_floor(cell) && !SIDES.into_iter().any(is_beside_a_floor)
}

fn is_lid(cell: Cell, view: &View) -> bool {
    view.is_floor(cell) && !view.block(raised(cell, -1)).has_collision()
}

/// Whether there is no ground within reach beneath it, as in the crown of a tall tree.
fn is_aloft(cell: Cell, view: &View) -> bool {
    let block = view.block(cell);
    let is_ground = |at: Cell| {
        let there = view.block(at);
        there.has_collision() && there.kind() != Kind::Leaves && !there.is_same_type(block)
    };
    let is_embedded = SIDES.into_iter().all(|side| view.block(raised(beside(cell, side), -1)).is_same_type(block));
    !is_embedded && !(1..=HIGHEST_REACHED + 1).any(|depth| is_ground(raised(cell, -depth)))
}

fn cost(cell: Cell, feet: Point, passed_over: &[Cell], view: &View) -> f64 {
    let waist = [feet[0], feet[1] + 1.0, feet[2]];
    let levels_up = cell[1] - cell_of(feet[1]);
    let holds_water = SIDES.into_iter().chain([Facing::Up]).any(|side| view.block(beside(cell, side)).is_water());
    let is_near = |other: &Cell| distance(middle(*other), middle(cell)) <= NEIGHBOURHOOD;
    let is_buried = is_buried(cell, view);
    let drawbacks = [
        (is_buried, BURIED),
        (!is_buried && is_in_crevice(cell, view), KEEPS_ITS_DROP),
        (levels_up > HIGHEST_REACHED && is_aloft(cell, view), OUT_OF_REACH),
        (view.is_step(cell) || is_lid(cell, view), STEP_OR_LID),
        (holds_water || view.block(raised(cell, 1)).falls(), SPILLS),
    ];
    distance(waist, middle(cell))
        + A_LEVEL_DOWN * f64::from(-levels_up.min(0))
        + NEAR_A_FAILURE * passed_over.iter().filter(|other| is_near(other)).take(4).count() as f64
        + drawbacks.into_iter().filter(|(applies, _)| *applies).map(|(_, cost)| cost).sum::<f64>()
}
