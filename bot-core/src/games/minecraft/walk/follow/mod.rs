//! Takes a body along a way, a tick at a time.

mod keys;

use super::ground::{CORNERS, Ground, Place, SIDES, SLACK};
use super::leap::Leap;
use super::moves::{Abilities, Move, SAFE_DROP, Step};
use super::steer::{Flat, Walker};
use super::work::Chore;
use crate::games::minecraft::physics::{Input, Point, STEP_HEIGHT};
use crate::games::minecraft::terrain::Cell;

/// How many steps ahead the bot minds its speed, and changes to the terrain.
const LOOK_AHEAD: usize = 3;
/// No step goes this many ticks without getting nearer.
const MOST_IDLE_TICKS: u8 = 40;
/// How close to the middle of a place the bot comes before it takes the next step.
const STRAIGHT_ON_RADIUS: f64 = 0.7;
const TURNING_RADIUS: f64 = 0.35;
const CAREFUL_RADIUS: f64 = 0.12;
/// Movement puts a body that is this close on the very spot.
const END_RADIUS: f64 = 0.005;
/// A current keeps a swimmer from being exact.
const SWIMMING_END_RADIUS: f64 = 0.1;
/// Any higher above a place, and going on could land the bot on the roof of the next.
const PASSING_HEIGHT: f64 = 1.7;

pub(super) enum Next {
    Go(Input),
    /// The bot stands still until a door or gate has been clicked, and has moved.
    Open(Cell, Input),
    /// The bot stands still until this has been done.
    Work(Chore, Input),
    Arrived,
    /// The terrain has changed, or the bot has been pushed off its way.
    Lost,
    /// The step does not work.
    Stuck {
        from: Cell,
        to: Cell,
    },
}

pub(super) struct Follower {
    /// The first is where the bot began.
    steps: Vec<Step>,
    /// The very point of the last place at which the way ends.
    end: Point,
    /// The step that is being taken.
    index: usize,
    /// The highest that the body has been since something last held it.
    peak: f64,
    /// The least distance so far from the place that it is heading for.
    closest: f64,
    idle_ticks: u8,
    leap: Option<Leap>,
    /// That place is beside harm.
    is_risky: bool,
}

impl Follower {
    /// There must be at least one step: the place where the bot is.
    pub fn new(mut steps: Vec<Step>, end: Point, ground: &Ground) -> Follower {
        let first = steps[0].to;
        let last = steps[steps.len() - 1].to;
        let before = steps[steps.len().saturating_sub(2)].to;
        // Only the way from the middle of the last place to the end is known to be clear.
        let is_open = before.y() == last.y() && last.is_plain() && !is_risky(ground, last, last);
        if end != last.middle() && (!is_open || steps[steps.len() - 1].by != Move::Walk) {
            steps.push(Step { by: Move::Walk, to: last });
        }
        let is_risky = is_risky(ground, first, first);
        Follower { steps, end, index: 0, peak: f64::MIN, closest: f64::MAX, idle_ticks: 0, leap: None, is_risky }
    }

    pub fn end(&self) -> Point {
        self.end
    }

    pub fn steps_taken(&self) -> usize {
        self.index
    }

    pub fn step_count(&self) -> usize {
        self.steps.len() - 1
    }

    fn from(&self) -> Place {
        self.steps[self.index.saturating_sub(1)].to
    }

    /// Whether the bot could let go of the keys here, and would merely slide to rest.
    pub fn can_let_go(&self, walker: &Walker) -> bool {
        let Step { by, to } = self.steps[self.index];
        let is_level = (to.y() - walker.body.at[1]).abs() <= STEP_HEIGHT;
        let is_plain = by == Move::Walk && to.is_restful() && !self.from().is_harmful && !self.is_risky;
        is_plain && is_level && walker.body.on_ground && !walker.is_sliding()
    }

    /// The place that the bot was about to enter when it was at `at`, if that is on the last stretch of its way.
    pub fn place_after(&self, at: Point) -> Option<Cell> {
        let distance = |index: &usize| Flat::between(at, self.steps[*index].to.middle()).length();
        let recent = self.index.saturating_sub(2 * LOOK_AHEAD)..=self.index;
        let nearest = recent.min_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|it| distance(it) < 1.0)?;
        self.steps.get(nearest + 1).map(|step| step.to.cell)
    }

    /// Whether the next few steps can still be taken.
    pub fn is_passable(&self, ground: &Ground, abilities: Abilities) -> bool {
        let ahead = self.steps[self.index.saturating_sub(1)..].windows(2).take(LOOK_AHEAD);
        // What comes after some work is possible only once that is done.
        let mut before_work = ahead.take_while(|pair| pair[1].by != Move::Work);
        before_work.all(|pair| ground.allows(pair[0].to, pair[1], abilities))
    }

    pub fn steer(&mut self, walker: &Walker, abilities: Abilities, sprint: bool) -> Next {
        let at = walker.body.at;
        self.peak = if walker.is_held() { at[1] } else { self.peak.max(at[1]) };
        while self.index + 1 < self.steps.len() && self.is_done_with_step(walker) {
            self.index += 1;
            self.closest = f64::MAX;
            self.leap = None;
            self.is_risky = is_risky(walker.ground, self.from(), self.steps[self.index].to);
        }
        let from = self.from();
        let Step { by, to } = self.steps[self.index];

        if self.is_off_the_way(walker) {
            return Next::Lost;
        } else if let Some(door) = walker.ground.barring_door(from, to).filter(|_| self.index > 0) {
            return Next::Open(door, walker.stay(from.middle()));
        } else if by == Move::Work
            && let Some(chore) = walker.ground.chore(from, to)
        {
            return self.work(chore, walker, abilities);
        } else if self.is_at_end(walker) {
            return Next::Arrived;
        } else if self.is_stalled(walker) {
            let is_near_end = self.is_last() && Flat::between(at, self.end).length() < TURNING_RADIUS;
            let is_as_good = is_near_end && self.is_at_height(walker);
            return if is_as_good { Next::Arrived } else { Next::Stuck { from: from.cell, to: to.cell } };
        }
        Next::Go(match by {
            Move::Leap => self.leap(walker),
            Move::Climb => self.climb(walker),
            Move::Walk | Move::Work => self.walk(walker, sprint),
        })
    }

    fn is_last(&self) -> bool {
        self.index + 1 == self.steps.len()
    }

    fn point(&self, index: usize) -> Point {
        if index + 1 == self.steps.len() { self.end } else { self.steps[index].to.middle() }
    }

    /// Of a step. It is zero for the first, and for a climb.
    fn direction(&self, index: usize) -> Flat {
        Flat::between(self.steps[index.saturating_sub(1)].to.middle(), self.steps[index].to.middle()).direction()
    }

    /// Whether the bot may go through a place without first coming down on the middle of it.
    fn can_pass(&self, index: usize, walker: &Walker) -> bool {
        let Step { by, to: place } = self.steps[index];
        let Some(next) = self.steps.get(index + 1) else { return false };
        let is_risky = index == self.index && self.is_risky;
        let is_straight_on = || self.direction(index).dot(self.direction(index + 1)) > 0.99;
        let is_dive = place.in_fluid && (self.peak - place.y() > PASSING_HEIGHT || is_plunging(walker));
        by != Move::Climb
            && next.by == Move::Walk
            && next.to != place
            && !is_dive
            && place.is_plain()
            && next.to.is_plain()
            && (!is_risky || is_straight_on())
            && walker.body.at[1] - place.y() < PASSING_HEIGHT
            && self.peak - next.to.y() <= SAFE_DROP + SLACK
    }

    fn is_at_height(&self, walker: &Walker) -> bool {
        let Step { by, to } = self.steps[self.index];
        let above = walker.body.at[1] - to.y();
        if to.in_fluid {
            walker.is_held() && !is_plunging(walker) && (-0.05..1.2).contains(&above)
        } else if to.has_floor {
            // The low half of a stair will do.
            walker.body.on_ground && above.abs() < STEP_HEIGHT
        } else if by == Move::Climb {
            (0.0..1.0).contains(&above)
        } else {
            // A body that steps onto a ladder slips down it at first.
            walker.is_climbing() && above.abs() < 1.0
        }
    }

    fn is_done_with_step(&self, walker: &Walker) -> bool {
        let Step { by, to } = self.steps[self.index];
        let offset = Flat::between(to.middle(), walker.body.at);
        if by == Move::Work && walker.ground.chore(self.from(), to).is_some() {
            return false;
        } else if by == Move::Climb {
            return self.is_at_height(walker) && offset.length() < TURNING_RADIUS;
        } else if by == Move::Leap || !self.can_pass(self.index, walker) {
            return self.is_at_height(walker) && offset.length() < CAREFUL_RADIUS;
        }
        let is_high_enough = walker.body.at[1] > to.y() - SLACK || self.is_at_height(walker);
        let direction = self.direction(self.index);
        let onward = self.direction(self.index + 1);
        let radius = if direction.dot(onward) > 0.99 { STRAIGHT_ON_RADIUS } else { TURNING_RADIUS };
        // A bot that has overshot, or began beyond the middle, does not go back if it is on the next step's line.
        let along = offset.dot(onward);
        let is_under_way = along > 0.0 && offset.minus(onward.times(along)).length() < TURNING_RADIUS;
        is_high_enough && (offset.length() < radius || is_under_way)
    }

    fn is_at_end(&self, walker: &Walker) -> bool {
        let radius = if walker.is_in_fluid() { SWIMMING_END_RADIUS } else { END_RADIUS };
        self.is_last() && self.is_at_height(walker) && Flat::between(walker.body.at, self.end).length() < radius
    }

    fn is_off_the_way(&self, walker: &Walker) -> bool {
        let from = self.from();
        let to = self.steps[self.index].to;
        let at = walker.body.at;
        let length = Flat::between(from.middle(), to.middle()).length();
        let is_far = Flat::between(at, to.middle()).length() > length + 2.0;
        // A dive takes a body well under the surface, and it comes up again by itself.
        let has_fallen = walker.body.on_ground && !walker.is_in_fluid() && at[1] < from.y().min(to.y()) - STEP_HEIGHT;
        walker.is_held() && (is_far || (has_fallen && self.index > 0))
    }

    fn is_stalled(&mut self, walker: &Walker) -> bool {
        let point = self.point(self.index);
        let distance = Flat::between(walker.body.at, point).length() + (walker.body.at[1] - point[1]).abs();
        if distance < self.closest - 0.01 || is_plunging(walker) {
            self.closest = distance;
            self.idle_ticks = 0;
        }
        self.idle_ticks = self.idle_ticks.saturating_add(1);
        self.idle_ticks > MOST_IDLE_TICKS && walker.is_held()
    }

    fn work(&self, chore: Chore, walker: &Walker, abilities: Abilities) -> Next {
        let from = self.from();
        if walker.ground.cost_of_work(from, self.steps[self.index].to, abilities).is_none() {
            return Next::Lost;
        }
        // The side of the block underfoot is seen only by leaning over the edge.
        let lean = if let Chore::Place(_) = chore { 0.7 } else { 0.0 };
        let stand = self.direction(self.index).times(lean).from(from.middle());
        let is_ready = Flat::between(walker.body.at, stand).length() < 0.05 && walker.velocity().length() < 0.01;
        if is_ready { Next::Work(chore, walker.head) } else { Next::Go(walker.stop_at(stand)) }
    }
}

/// Whether the body is going under with the speed of a fall.
fn is_plunging(walker: &Walker) -> bool {
    walker.is_in_fluid() && walker.body.velocity[1] < -0.25
}

/// Whether there is harm around a place that is entered from another.
fn is_risky(ground: &Ground, from: Place, to: Place) -> bool {
    let top = from.cell[1].max(to.cell[1]) + 2;
    ground.is_beside_harm(to, &SIDES, top) || ground.is_beside_harm(to, &CORNERS, top)
}
