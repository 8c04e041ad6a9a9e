//! The moves that lead from one place to the next, and what each costs.

use bot_packets::games::minecraft::tables::{Block, Kind};

use super::ground::{Area, CORNERS, Footing, Ground, Heading, Place, SIDES, SLACK, is_door};
use crate::games::minecraft::physics::{HEIGHT, STEP_HEIGHT};
use crate::games::minecraft::terrain::cell as cell_of;

/// A jump peaks at 1.25 blocks. A swimmer gets as high out of the water.
pub(super) const JUMP_HEIGHT: f64 = 1.2;
/// A longer fall hurts.
pub(super) const SAFE_DROP: f64 = 3.0;
/// The longest fall into deep water.
pub(super) const SAFE_DIVE: f64 = 16.0;
/// How far under the surface that takes a body.
const DEEPEST_PLUNGE: i32 = 6;
/// From the middle of one block to the middle of another, over a gap of three.
pub(super) const LONGEST_LEAP: i32 = 4;

/// The cost of walking one block. The others weigh time, and some risk, against it.
pub(super) const STEP_COST: u32 = 100;
const DIAGONAL_COST: u32 = 141;
const JUMP_COST: u32 = 60;
const DROP_COST_A_BLOCK: f64 = 30.0;
const LEAP_COST: u32 = 300;
const SWIMMING_COST: u32 = 150;
const DIVING_COST: u32 = 300;
const CLIMBING_COST: u32 = 100;
const DOOR_COST: u32 = 200;
const STICKY_FLOOR_COST: u32 = 100;
/// Landing on farmland ruins the crop.
const TRAMPLING_COST: u32 = 1000;
const RISK_COST: u32 = 150;
const HARM_COST: u32 = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Move {
    /// To a neighbouring column, with whatever jump, drop or stroke that takes.
    #[default]
    Walk,
    /// Up or down a ladder or water.
    Climb,
    /// Over a gap.
    Leap,
    /// After digging blocks away, or placing the floor.
    Work,
}

/// A move, and where it leads.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Step {
    pub by: Move,
    pub to: Place,
}

/// What a bot can do, and may.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Abilities {
    pub sprints: bool,
    /// From 1.14 a vine can be climbed that hangs free of any wall.
    pub climbs_without_wall: bool,
    pub digs: bool,
    pub bridges: bool,
}

/// Whether a leap is too long for a walker.
pub(super) fn needs_sprint(length: i32, rise: f64) -> bool {
    length == LONGEST_LEAP || (length == LONGEST_LEAP - 1 && rise > SLACK)
}

/// What a step costs at least: its length over the ground.
pub(super) fn least_cost(from: Place, to: Place) -> u32 {
    let [east, south] = [0, 2].map(|axis| from.cell[axis].abs_diff(to.cell[axis]));
    if east > 0 && south > 0 { DIAGONAL_COST } else { STEP_COST * east.max(south).max(1) }
}

impl Ground<'_> {
    /// Gives `visit` each step that can be taken from a place without changing the terrain.
    pub fn steps(&self, from: Place, abilities: Abilities, mut visit: impl FnMut(Step)) {
        for side in SIDES {
            let next = self.walk(from, side);
            if let Some(to) = next {
                visit(Step { by: Move::Walk, to });
            }
            let is_at_edge = next.is_none_or(|to| to.y() < from.y() - 1.0);
            if is_at_edge && let Some(to) = self.leap(from, side, abilities) {
                visit(Step { by: Move::Leap, to });
            }
        }
        for to in CORNERS.into_iter().filter_map(|corner| self.walk(from, corner)) {
            visit(Step { by: Move::Walk, to });
        }
        for to in [self.climb_up(from, abilities), self.climb_down(from)].into_iter().flatten() {
            visit(Step { by: Move::Climb, to });
        }
    }

    /// Whether a step can be taken as the terrain is now.
    pub fn allows(&self, from: Place, step: Step, abilities: Abilities) -> bool {
        let heading = [0, 2].map(|axis| (step.to.cell[axis] - from.cell[axis]).signum());
        let reached = match step.by {
            Move::Walk => self.walk(from, heading),
            Move::Leap => self.leap(from, heading, abilities),
            Move::Climb if step.to.y() > from.y() => self.climb_up(from, abilities),
            Move::Climb => self.climb_down(from),
            Move::Work => return true,
        };
        reached.is_some_and(|to| to.cell == step.to.cell)
    }

    /// Of any step but [`Move::Work`].
    pub fn cost(&self, from: Place, Step { by, to }: Step) -> u32 {
        let mut cost = least_cost(from, to);
        let rise = to.y() - from.y();
        let [x, y, z] = to.cell;
        let floor = self.block(if to.lift > 0.0 { to.cell } else { [x, y - 1, z] });
        let is_airborne = by == Move::Leap || rise.abs() > STEP_HEIGHT;
        let extras = [
            (by == Move::Walk && rise > STEP_HEIGHT, JUMP_COST),
            (by == Move::Walk && rise < -STEP_HEIGHT, (-rise * DROP_COST_A_BLOCK) as u32),
            (by == Move::Leap, LEAP_COST),
            (to.in_fluid, SWIMMING_COST),
            (to.is_submerged, DIVING_COST),
            (to.on_ladder, CLIMBING_COST),
            (to.in_door, DOOR_COST),
            (floor.speed_factor() < 1.0, STICKY_FLOOR_COST),
            (is_airborne && floor.kind() == Kind::Farmland, TRAMPLING_COST),
            (to.is_harmful, HARM_COST),
            (to.is_narrow || self.is_beside_harm(to, &SIDES, y + 1), RISK_COST),
        ];
        for (applies, extra) in extras {
            if applies {
                cost += extra;
            }
        }
        cost
    }

    /// Where going to a neighbouring column leads.
    fn walk(&self, from: Place, heading: Heading) -> Option<Place> {
        let column @ [x, z] = from.beside(heading, 1);
        let is_hanging = from.on_ladder && !from.has_floor && !from.in_fluid;
        let highest = from.y() + if is_hanging { 1.0 } else { JUMP_HEIGHT };
        let is_ledge = |place: &Place| place.has_floor && place.y() <= highest;
        let ledge = (from.cell[1] + 1..=cell_of(highest)).find_map(|y| self.place([x, y, z]).filter(is_ledge));
        let to = ledge.or_else(|| self.fall(from, column, from.cell[1]))?;

        // Harm is entered only on the way out of it.
        if to.is_harmful && !from.is_harmful {
            return None;
        }
        let is_shunned = |block: Block| block.is_hazard() && !from.is_harmful;
        let low = from.y().max(to.y());
        let high = low + HEIGHT;
        let has_room = self.has_room(from.beside(heading, 0), Area::towards(heading), low, high, is_shunned)
            && self.has_room(column, Area::towards(heading.map(|sign| -sign)), low, high, is_shunned);
        let is_possible = if heading.contains(&0) {
            let falls_between = from.is_narrow && to.is_narrow && !self.reaches_side(from, heading);
            !falls_between && (!is_hanging || to.has_floor || to.in_fluid)
        } else {
            self.can_cut_corner(from, to, heading)
        };
        (has_room && is_possible).then_some(to)
    }

    /// On a diagonal, a body is also in the two columns beside its way.
    fn can_cut_corner(&self, from: Place, to: Place, [east, south]: Heading) -> bool {
        let rise = to.y() - from.y();
        let is_level = rise.abs() <= STEP_HEIGHT;
        if !from.is_plain() || !to.is_plain() || rise < -JUMP_HEIGHT || (from.in_fluid && !is_level) {
            return false;
        }
        let low = from.y().max(to.y());
        let lowest = from.cell[1].min(to.cell[1]);
        [[east, 0], [0, south]].into_iter().all(|side| {
            let column @ [x, z] = from.beside(side, 1);
            // A jump that meets the corner may glance off it, and must then land on something.
            let is_safe = rise <= STEP_HEIGHT || (lowest - 1..=lowest).any(|y| self.block([x, y, z]).is_full_cube());
            is_safe
                && !(lowest - 1..=lowest).any(|y| self.block([x, y, z]).is_hazard())
                && self.has_room(column, Area::WHOLE, low, low + HEIGHT, |block| block.is_hazard() || is_door(block))
        })
    }

    /// Where a body ends up that is let go in a column at a level, unless that hurts.
    fn fall(&self, from: Place, [x, z]: [i32; 2], level: i32) -> Option<Place> {
        for y in (cell_of(from.y() - SAFE_DIVE)..=level).rev() {
            match self.footing([x, y, z]) {
                Footing::Blocked => return None,
                Footing::Falls => {}
                Footing::Holds(to) => {
                    // A swimmer or a climber lets go somewhat above the place itself.
                    let depth = from.y() - to.y() + if from.has_floor { 0.0 } else { 1.0 };
                    let is_deep_water = || {
                        self.block([x, y - 1, z]).is_water()
                            && to.in_fluid
                            && !to.has_floor
                            && !(1..=DEEPEST_PLUNGE).any(|depth| self.block([x, y - depth, z]).is_hazard())
                    };
                    return (depth <= SAFE_DROP + SLACK || is_deep_water()).then_some(to);
                }
            }
        }
        None
    }

    fn leap(&self, from: Place, side: Heading, abilities: Abilities) -> Option<Place> {
        let is_firm = |place: &Place| place.has_floor && place.is_plain() && !place.in_fluid && !place.is_harmful;
        let level = from.cell[1];
        let top = from.y() + JUMP_HEIGHT + HEIGHT;
        let is_in_the_way =
            |block: Block| block.is_hazard() || block.is_climbable() || block.fluid().is_some() || is_door(block);
        let is_gap = |column @ [x, z]: [i32; 2]| {
            self.has_room(column, Area::WHOLE, from.y() - STEP_HEIGHT, top, is_in_the_way)
                && !(level - 4..level).any(|y| self.block([x, y, z]).is_hazard())
        };
        if !is_firm(&from) {
            return None;
        }
        for length in 2..=LONGEST_LEAP {
            if !is_gap(from.beside(side, length - 1)) {
                return None;
            }
            let column = from.beside(side, length);
            let highest = if length == LONGEST_LEAP { from.y() } else { from.y() + 1.0 };
            if let Some(to) = self.places(column, from.y() - 1.0, highest).find(is_firm) {
                let is_possible = (abilities.sprints || !needs_sprint(length, to.y() - from.y()))
                    && self.has_room(from.beside(side, 0), Area::towards(side), from.y(), top, is_in_the_way)
                    && self.has_room(column, Area::towards(side.map(|sign| -sign)), to.y(), top, is_in_the_way);
                return is_possible.then_some(to);
            }
        }
        None
    }

    fn climb_up(&self, from: Place, abilities: Abilities) -> Option<Place> {
        let [x, y, z] = from.cell;
        let to = self.place([x, y + 1, z]).filter(|to| !to.has_floor && (from.is_harmful || !to.is_harmful))?;
        let has_hold = to.in_fluid || abilities.climbs_without_wall || self.wall_of(to).is_some();
        has_hold.then_some(to)
    }

    fn climb_down(&self, from: Place) -> Option<Place> {
        if from.has_floor {
            return None;
        }
        self.fall(from, from.beside([0, 0], 0), from.cell[1] - 1).filter(|to| !to.is_harmful)
    }

    /// Gives `visit` each place from which one step leads to `to`.
    pub fn sources(&self, to: Place, abilities: Abilities, mut visit: impl FnMut(Place)) {
        let mut try_column = |column, by, highest: f64| {
            for from in self.places(column, to.y() - JUMP_HEIGHT, to.y() + highest) {
                if self.allows(from, Step { by, to }, abilities) {
                    visit(from);
                }
            }
        };
        let longest_fall = if to.in_fluid { SAFE_DIVE + 1.0 } else { SAFE_DROP };
        try_column(to.beside([0, 0], 0), Move::Climb, longest_fall);
        for side in SIDES {
            try_column(to.beside(side, 1), Move::Walk, longest_fall);
            for length in 2..=LONGEST_LEAP {
                try_column(to.beside(side, length), Move::Leap, 1.0);
            }
        }
        for corner in CORNERS {
            try_column(to.beside(corner, 1), Move::Walk, JUMP_HEIGHT);
        }
    }
}
