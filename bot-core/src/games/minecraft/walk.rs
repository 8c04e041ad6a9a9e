//! A walk in progress: over the terrain where there is some, and otherwise in a straight line.

use std::time::{Duration, Instant};

use super::physics::{Body, Controls, Input, Physics, fits, yaw_towards};
use super::terrain::{Aim, Place, Plan, Point, Terrain};
use crate::{Failure, Goal, Outcome, cause};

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

/// What a walk wants of a tick.
pub(super) enum Steering {
    Go(Input),
    Arrived,
}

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

    pub fn target(&self) -> Point {
        self.aim.point
    }

    pub fn is_within_reach(&self, at: Point) -> bool {
        self.aim.is_within_reach(at)
    }

    /// Begins or goes on with a wait for chunks. Returns false once it has lasted too long.
    fn waits(&mut self, now: Instant) -> bool {
        let waiting = self.waiting.get_or_insert(Waiting { since: now, next_look: now });
        now < waiting.since + CHUNK_PATIENCE
    }

    /// The keys for one tick.
    pub fn steer(
        &mut self,
        body: &Body,
        physics: &Physics,
        head: Input,
        terrain: &Terrain,
        now: Instant,
    ) -> Outcome<Steering> {
        let afloat = Input { controls: Controls { jump: body.in_water, ..Controls::default() }, ..head };
        let is_held = body.on_ground || body.in_water;
        if self.plan.is_none() && is_held && self.waiting.is_none_or(|waiting| now >= waiting.next_look) {
            self.make_plan(body.at, terrain, now)?;
        }
        let Some(plan) = &mut self.plan else { return Ok(Steering::Go(afloat)) };
        self.waiting = None;
        let is_last = plan.is_whole && plan.places.len() == 1;
        let mut target = plan.places[plan.places.len() - 1].middle();
        let exact = [self.aim.point[0], target[1], self.aim.point[2]];
        // A goal too close to a wall is met in the middle of its block.
        if is_last && self.aim.reach.is_none() && fits(exact, &terrain.view()) {
            target = exact;
        }
        let [east, up, south] = [0, 1, 2].map(|axis| target[axis] - body.at[axis]);
        let is_level = body.in_water || (body.on_ground && up.abs() < 0.6);
        let is_there = is_level && east.hypot(south) < if is_last { 0.005 } else { 0.25 };
        if (is_there && is_last) || (is_held && self.aim.is_within_reach(body.at)) {
            return Ok(Steering::Arrived);
        }
        self.ticks_on_step += 1;
        if is_there {
            self.ticks_on_step = 0;
            self.good_steps = self.good_steps.saturating_add(1);
            // The blocks may have changed since it was planned.
            let can_go_on = matches!(plan.places[..], [.., to, from] if terrain.can_step(from, to));
            plan.places.pop();
            if !can_go_on {
                self.plan = None;
            }
            return if can_go_on { self.steer(body, physics, head, terrain, now) } else { Ok(Steering::Go(afloat)) };
        } else if self.ticks_on_step >= MAX_TICKS_PER_STEP {
            self.set_back().map_err(|_| self.blocked("something keeps getting in the way"))?;
        }
        // Push by what the present speed leaves to be done.
        let east = east - body.velocity[0];
        let south = south - body.velocity[2];
        let full_push = 0.98 * physics.grip(body, &terrain.view()).acceleration;
        let controls =
            Controls { forward: true, jump: body.in_water || (up > 0.6 && body.hit_wall), ..Controls::default() };
        let ease = (1.0 - east.hypot(south) / full_push).max(0.0);
        Ok(Steering::Go(Input { controls, yaw: yaw_towards(east, south), pitch: 0.0, ease }))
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
