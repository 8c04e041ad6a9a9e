//! A walk in progress: over the terrain where there is some, and otherwise in a straight line.

use std::time::{Duration, Instant};

use super::terrain::{Aim, Body, Place, Plan, Point, Terrain};
use crate::{Failure, Goal, Outcome, cause};

/// Walking speed.
const BLOCKS_PER_TICK: f64 = 4.317 / 20.0;
/// A straight walk that the server puts back this often is walking into something.
const MAX_BLIND_SETBACKS: u8 = 3;
const MAX_SETBACKS: u8 = 8;
/// Positions that come within this time of a setback belong to it. Cuberite repeats each one several times, and a
/// distant server corrects every step that was on its way.
const ONE_SETBACK: Duration = Duration::from_secs(1);
/// Setbacks are forgotten after this many good steps, so that a long walk survives some lag.
const FORGIVING_STEPS: u8 = 64;
/// No step takes this long, even swimming.
const MAX_TICKS_PER_STEP: u8 = 40;
/// How long a walk waits for chunks that it needs.
const CHUNK_PATIENCE: Duration = Duration::from_secs(5);
const REPLAN_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Walk {
    aim: Aim,
    is_single_step: bool,
    /// The bot is heading for the last of its places.
    plan: Option<Plan>,
    ticks_on_step: u8,
    setbacks: u8,
    last_put_back: Option<Instant>,
    good_steps: u8,
    refused: Vec<Place>,
    waiting: Option<Waiting>,
}

/// A wait for chunks.
#[derive(Clone, Copy)]
struct Waiting {
    since: Instant,
    next_look: Instant,
}

impl Walk {
    pub fn new(goal: Goal, [x, y, z]: Point) -> Walk {
        let point = match goal {
            Goal::Step(direction) => {
                let (east, south) = direction.offset();
                [x + f64::from(east), y, z + f64::from(south)]
            }
            // A portable script has only x and y. Unless y is the height from `position`, it means the ground.
            Goal::To(to) if to.z.is_none() => [to.x, y, if to.y == y { z } else { to.y }],
            Goal::To(to) | Goal::Near(to, _) => [to.x, to.y, to.z.unwrap_or(z)],
        };
        let reach = if let Goal::Near(_, reach) = goal { Some(reach) } else { None };
        Walk {
            aim: Aim { point, reach, has_height: point[1] != y },
            is_single_step: matches!(goal, Goal::Step(_)),
            plan: None,
            ticks_on_step: 0,
            setbacks: 0,
            last_put_back: None,
            good_steps: 0,
            refused: Vec::new(),
            waiting: None,
        }
    }

    fn blocked(&self, why: &str) -> Failure {
        let [x, _, z] = self.aim.point;
        Failure::new(cause::BLOCKED, format!("cannot walk to {x:.1}, {z:.1}: {why}"))
    }

    /// The server has moved the bot.
    pub fn put_back(&mut self, now: Instant) -> Outcome {
        if self.last_put_back.is_some_and(|last| now < last + ONE_SETBACK) {
            let plan = self.plan.take();
            self.refused.extend(plan.and_then(|plan| plan.places.last().copied()));
            return Ok(());
        }
        self.last_put_back = Some(now);
        self.set_back()
    }

    fn set_back(&mut self) -> Outcome {
        let plan = self.plan.take();
        if self.good_steps >= FORGIVING_STEPS {
            self.setbacks = 0;
        }
        self.good_steps = 0;
        self.setbacks += 1;
        // The first may be a mere teleport, which says nothing of the place that the bot was heading for.
        if let Some(plan) = &plan
            && self.setbacks > 1
        {
            self.refused.extend(plan.places.last());
        }
        let is_blind = plan.is_none() && self.refused.is_empty() && self.waiting.is_none();
        let limit = if is_blind { MAX_BLIND_SETBACKS } else { MAX_SETBACKS };
        if self.setbacks >= limit {
            return Err(self.blocked("the server keeps putting the bot back"));
        }
        Ok(())
    }

    /// Moves the body by one tick. Returns whether it has arrived.
    pub fn tick(&mut self, body: &mut Body, terrain: Option<&Terrain>, now: Instant) -> Outcome<bool> {
        match terrain.filter(|terrain| terrain.is_described()) {
            Some(terrain) if terrain.has_chunk_at(body.at) => self.follow(body, terrain, now),
            Some(_) if self.waits(now) => Ok(false),
            Some(terrain) if !terrain.is_empty() => Err(self.blocked("the server has sent no terrain around the bot")),
            _ => Ok(self.go_straight(&mut body.at)),
        }
    }

    /// Begins or goes on with a wait for chunks. Returns false once it has lasted too long.
    fn waits(&mut self, now: Instant) -> bool {
        let waiting = self.waiting.get_or_insert(Waiting { since: now, next_look: now });
        now < waiting.since + CHUNK_PATIENCE
    }

    /// Returns whether it has arrived.
    fn go_straight(&self, at: &mut Point) -> bool {
        let dx = self.aim.point[0] - at[0];
        let dz = self.aim.point[2] - at[2];
        let share = BLOCKS_PER_TICK / dx.hypot(dz);
        if share < 1.0 {
            at[0] += dx * share;
            at[2] += dz * share;
        } else {
            at[0] = self.aim.point[0];
            at[2] = self.aim.point[2];
        }
        share >= 1.0 || self.aim.is_within_reach(*at)
    }

    fn follow(&mut self, body: &mut Body, terrain: &Terrain, now: Instant) -> Outcome<bool> {
        if self.plan.is_none() {
            body.settle(terrain);
            if body.rise.is_some() || self.waiting.is_some_and(|waiting| now < waiting.next_look) {
                return Ok(false);
            }
            self.make_plan(body.at, terrain, now)?;
        }
        let Some(plan) = &mut self.plan else { return Ok(false) };
        self.waiting = None;
        let exact = |y| [self.aim.point[0], y, self.aim.point[2]];
        let is_last = plan.is_whole && plan.places.len() == 1;
        let mut target = plan.places[plan.places.len() - 1].middle();
        // A goal too close to a wall is met in the middle of its block.
        if is_last && self.aim.reach.is_none() && terrain.is_clear(body.at, exact(target[1])) {
            target = exact(target[1]);
        }
        body.advance(target, BLOCKS_PER_TICK, terrain);
        self.ticks_on_step += 1;

        let is_there = body.is_at(target);
        let is_at_goal =
            is_there && is_last && (self.aim.reach.is_some() || !is_short_of(exact(target[1]), body, terrain));
        if is_at_goal || (body.rise.is_none() && self.aim.is_within_reach(body.at)) {
            return Ok(true);
        }
        if is_there && !is_last {
            self.ticks_on_step = 0;
            self.good_steps = self.good_steps.saturating_add(1);
            // The blocks may have changed since it was planned.
            let can_go_on = matches!(plan.places[..], [.., to, from] if terrain.can_step(from, to));
            plan.places.pop();
            if !can_go_on {
                self.plan = None;
            }
        } else if self.ticks_on_step >= MAX_TICKS_PER_STEP {
            self.set_back().map_err(|_| self.blocked("something keeps getting in the way"))?;
        }
        Ok(false)
    }

    fn make_plan(&mut self, from: Point, terrain: &Terrain, now: Instant) -> Outcome {
        match terrain.plan(from, &self.aim, &self.refused) {
            Ok(plan) if self.is_single_step && plan.places.len() > 3 => {
                return Err(self.blocked("something is in the way"));
            }
            Ok(mut plan) => {
                // There is no need to go to the middle of the bot's own block first.
                if matches!(plan.places[..], [.., next, _] if terrain.is_clear(from, next.middle())) {
                    plan.places.pop();
                }
                self.plan = Some(plan);
                self.waiting = None;
                self.ticks_on_step = 0;
            }
            Err(_) if !terrain.has_chunk_at(self.aim.point) && self.waits(now) => {
                if let Some(waiting) = &mut self.waiting {
                    waiting.next_look = now + REPLAN_EVERY;
                }
            }
            // The server may only have repeated itself. If not, the setbacks end the walk.
            Err(_) if !self.refused.is_empty() => self.refused.clear(),
            Err(why) => return Err(self.blocked(why)),
        }
        Ok(())
    }
}

/// Whether the body has yet to get to a point that it can.
fn is_short_of(point: Point, body: &Body, terrain: &Terrain) -> bool {
    !body.is_at(point) && terrain.is_clear(body.at, point)
}
