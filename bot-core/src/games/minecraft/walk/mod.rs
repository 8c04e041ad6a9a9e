//! A walk over terrain. It only presses keys: where the body goes is up to the physics.
//!
//! [`ground`] says where a body can be, and [`moves`] and [`work`] how it gets from one such place to the next. A
//! [`search`] over those gives a [`plan`], which [`follow`] turns into keys. Whenever that goes wrong, the walk plans
//! again from where the bot is.

mod aim;
mod enclosure;
mod follow;
mod ground;
mod leap;
mod moves;
mod order;
mod plan;
mod search;
mod steer;
mod work;

use std::time::{Duration, Instant};

use self::aim::BLOCK_REACH;
pub(super) use self::aim::{Aim, Height};
use self::follow::{Follower, Next};
use self::ground::{Ground, is_door};
use self::moves::Abilities;
pub(super) use self::order::Order;
use self::plan::{Plan, Planner, Reason};
use self::search::Refusal;
use self::steer::{Flat, Walker};
pub(super) use self::work::Chore;
use super::physics::{Body, Input, Physics, Point};
use super::release;
use super::terrain::{Cell, Sighting, Terrain, floor_under};
use crate::{Failure, Outcome, cause};

/// A straight walk that the server puts back this often is walking into something.
const MAX_BLIND_SETBACKS: u8 = 3;
const MAX_SETBACKS: u8 = 8;
/// Positions that come within this time of a setback belong to it. Cuberite repeats each one several times, and a
/// distant server corrects every step that was on its way.
const ONE_SETBACK: Duration = Duration::from_secs(1);
/// Being pushed about, or finding the way changed, is less of a sign that a walk cannot succeed.
const MAX_DETOURS: u8 = 40;
/// Setbacks are forgotten after this many good steps, so that a long walk survives some lag.
const FORGIVING_STEPS: usize = 64;
/// The oldest are forgotten.
const MAX_REFUSALS: usize = 32;
/// A walk in stages is going round in circles when this many in a row end no nearer to its goal.
const MAX_FRUITLESS_STAGES: u8 = 8;
/// A way of more steps than this is worth sprinting.
const LONG_WAY: usize = 16;
/// How long a server is given to open a door.
const DOOR_PATIENCE: Duration = Duration::from_secs(3);

/// What a walk wants of a tick.
pub(super) enum Steering {
    Go(Input),
    /// Right-click that door or gate.
    Click(Cell, Sighting),
    Arrived,
}

/// What a walk is told at each tick.
#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
    pub body: Body,
    pub physics: &'a Physics,
    /// Where the bot looks, with no key pressed.
    pub head: Input,
    /// It can spend food on sprinting, and will still heal.
    pub is_well_fed: bool,
    pub terrain: &'a Terrain,
    pub now: Instant,
}

enum Phase {
    /// A plan can be made only once something holds the body.
    Unplanned,
    Planning(Planner),
    Following(Plan),
    Failed(Reason),
}

/// A door that has been clicked.
#[derive(Clone, Copy)]
struct Knock {
    door: Cell,
    at: Instant,
    is_second: bool,
}

/// The rest of a jump whose walk has been stopped or replaced. Letting go in mid-air could drop the bot into a gap,
/// and one that follows a moving target would never get up a hill.
pub(super) struct Landing(Follower);

impl Landing {
    /// `None` once something holds the body.
    pub fn steer(&mut self, Situation { body, physics, head, terrain, .. }: Situation) -> Option<Input> {
        let walker = Walker { body, physics, ground: &Ground { view: terrain.view() }, head };
        if walker.is_held() {
            return None;
        }
        if let Next::Go(input) = self.0.steer(&walker, Abilities::default(), false) { Some(input) } else { None }
    }
}

pub(super) struct Walk {
    order: Order,
    phase: Phase,
    /// Of the terrain, when the plan was begun. The plan needs no checking while that is the same.
    planned_on: u64,
    /// Whether it has ever had terrain under it.
    has_seen_terrain: bool,
    refusals: Vec<Refusal>,
    setbacks: u8,
    last_setback: Option<Instant>,
    detours: u8,
    good_steps: usize,
    /// The nearest to the goal that a stage has ended.
    nearest_stage: f64,
    fruitless_stages: u8,
    knock: Option<Knock>,
    chore: Option<Chore>,
    /// The floors from which it has dug. A search knows only the terrain as it was, and may plan to dig them away.
    stairs: Vec<Cell>,
}

impl Walk {
    pub fn new(order: Order) -> Walk {
        Walk {
            order,
            phase: Phase::Unplanned,
            planned_on: 0,
            has_seen_terrain: false,
            refusals: Vec::new(),
            setbacks: 0,
            last_setback: None,
            detours: 0,
            good_steps: 0,
            nearest_stage: f64::INFINITY,
            fruitless_stages: 0,
            knock: None,
            chore: None,
            stairs: Vec::new(),
        }
    }

    pub fn into_landing(self) -> Option<Landing> {
        if let Phase::Following(plan) = self.phase { Some(Landing(plan.follower)) } else { None }
    }

    /// Where the walk ends.
    pub fn target(&self) -> Point {
        match &self.phase {
            Phase::Following(plan) if plan.is_whole => plan.follower.end(),
            _ => self.order.aim.point(),
        }
    }

    /// For a straight walk, which knows nothing of blocks.
    pub fn is_within_reach(&self, at: Point) -> bool {
        self.order.aim.is_within_reach(at)
    }

    /// What the bot is standing still for. The walk asks again at each tick until that is done.
    pub fn take_chore(&mut self) -> Option<Chore> {
        self.chore.take()
    }

    /// Whether the bot is standing still for a reason that will end by itself.
    pub fn is_busy(&self) -> bool {
        self.chore.is_some() || matches!(self.phase, Phase::Planning(_))
    }

    /// When [`Walk::think`] has something to do.
    pub fn due(&self) -> Option<Instant> {
        if let Phase::Planning(planner) = &self.phase { planner.due() } else { None }
    }

    pub fn blocked(&self, why: &str) -> Failure {
        let goal = match self.order.aim {
            Aim::Block { cell: [x, y, z], .. } => format!("the block at {x}, {y}, {z}"),
            Aim::Spot { point: [x, _, z], .. } | Aim::Near { point: [x, _, z], .. } => format!("{x:.1}, {z:.1}"),
        };
        let has_met_locked_door = self.refusals.iter().any(|refusal| matches!(refusal, Refusal::Door(_)));
        let door = if has_met_locked_door { ", and the server does not let the bot open a door" } else { "" };
        Failure::new(cause::BLOCKED, format!("cannot walk to {goal}: {why}{door}"))
    }

    /// The server has moved the bot to `at`.
    pub fn put_back(&mut self, at: Point, now: Instant) -> Outcome {
        let entering = match &self.phase {
            Phase::Following(plan) => plan.follower.place_after(at),
            _ => None,
        };
        self.abandon_plan();
        // The first may be a mere teleport, which says nothing of the place that the bot was heading for.
        if let Some(cell) = entering.filter(|_| self.setbacks > 0) {
            self.refuse(Refusal::Place(cell));
        }
        if self.last_setback.is_some_and(|last| now < last + ONE_SETBACK) {
            return Ok(());
        }
        self.last_setback = Some(now);
        self.setbacks += 1;
        let limit = if self.has_seen_terrain { MAX_SETBACKS } else { MAX_BLIND_SETBACKS };
        if self.setbacks >= limit { Err(self.blocked("the server keeps putting the bot back")) } else { Ok(()) }
    }

    fn abandon_plan(&mut self) {
        if let Phase::Following(plan) = std::mem::replace(&mut self.phase, Phase::Unplanned) {
            self.good_steps += plan.follower.steps_taken();
        }
        if self.good_steps >= FORGIVING_STEPS {
            self.good_steps = 0;
            self.setbacks = 0;
            self.detours = 0;
        }
        self.knock = None;
        self.chore = None;
    }

    fn refuse(&mut self, refusal: Refusal) {
        if self.refusals.len() == MAX_REFUSALS {
            self.refusals.remove(0);
        }
        self.refusals.push(refusal);
    }

    /// Gives up the plan for a reason other than a setback.
    fn detour(&mut self, refusal: Option<Refusal>) -> Outcome {
        self.abandon_plan();
        if let Some(refusal) = refusal {
            self.refuse(refusal);
        }
        self.detours += if refusal.is_some() { MAX_DETOURS / MAX_SETBACKS } else { 1 };
        if self.detours >= MAX_DETOURS { Err(self.blocked("something keeps getting in the way")) } else { Ok(()) }
    }

    /// Goes on with the search, if a slice of it is due. That is more often than once a tick.
    pub fn think(&mut self, terrain: &Terrain, now: Instant) {
        let Phase::Planning(planner) = &mut self.phase else { return };
        match planner.advance(&self.order, &self.refusals, terrain, now) {
            Ok(None) => {}
            Ok(Some(plan)) => self.phase = Phase::Following(plan),
            Err(reason) => {
                // The server may only have repeated itself. If not, the setbacks end the walk.
                let count = self.refusals.len();
                self.refusals.retain(|refusal| !matches!(refusal, Refusal::Place(_)));
                self.phase = if self.refusals.len() < count { Phase::Unplanned } else { Phase::Failed(reason) };
            }
        }
    }

    /// Called once a tick before the physics, while the bot's own chunk is there.
    pub fn steer(&mut self, situation: Situation) -> Outcome<Steering> {
        let Situation { body, physics, head, terrain, now, .. } = situation;
        let ground = Ground { view: terrain.view() };
        let walker = Walker { body, physics, ground: &ground, head };
        self.has_seen_terrain = true;
        self.chore = None;
        if matches!(self.phase, Phase::Unplanned) && walker.is_held() {
            if body.on_ground && !walker.is_sliding() && self.order.aim.is_met_at(body.at, &ground) {
                return Ok(Steering::Arrived);
            }
            let planner = Planner::new(body.at, &self.order, self.abilities(physics), terrain, now);
            self.phase = planner.map_or_else(Phase::Failed, Phase::Planning);
            self.planned_on = terrain.revision();
        }
        self.think(terrain, now);
        match &self.phase {
            Phase::Unplanned => Ok(Steering::Go(walker.stay(body.at))),
            Phase::Planning(planner) if planner.start.has_floor => Ok(Steering::Go(walker.stay(body.at))),
            // A current would carry the bot away from where its way is to begin.
            Phase::Planning(planner) => Ok(Steering::Go(walker.stay(planner.start.middle()))),
            Phase::Following(_) => self.follow(&walker, situation),
            Phase::Failed(reason) => Err(self.blocked(reason)),
        }
    }

    fn abilities(&self, physics: &Physics) -> Abilities {
        Abilities {
            sprints: physics.can_sprint && self.order.sprint != Some(false),
            climbs_without_wall: physics.release >= release::V1_14,
            digs: self.order.digs,
            bridges: self.order.bridges,
        }
    }

    fn follow(&mut self, walker: &Walker, situation: Situation) -> Outcome<Steering> {
        let abilities = self.abilities(walker.physics);
        let at = walker.body.at;
        let stay = || Ok(Steering::Go(walker.stay(at)));
        let Phase::Following(Plan { follower, is_whole }) = &mut self.phase else { return stay() };
        let may_have_changed = situation.terrain.revision() != self.planned_on;
        if may_have_changed && walker.is_held() && !follower.is_passable(walker.ground, abilities) {
            return self.detour(None).and_then(|()| stay());
        }
        let is_near_goal = matches!(self.order.aim, Aim::Near { .. }) && self.order.aim.is_within_reach(at);
        if is_near_goal && follower.can_let_go(walker) {
            return Ok(Steering::Arrived);
        }

        let is_long_way = follower.step_count() > LONG_WAY || !*is_whole;
        let sprint = self.order.sprint.unwrap_or(is_long_way && situation.is_well_fed);
        let next = follower.steer(walker, abilities, sprint);
        if !matches!(next, Next::Open(..)) {
            self.knock = None;
        }
        match next {
            Next::Go(input) => Ok(Steering::Go(input)),
            Next::Open(door, input) => self.open(door, input, walker, situation.now),
            Next::Work(Chore::Dig(cell), _) if self.stairs.contains(&cell) && walker.ground.view.is_step(cell) => {
                // The next plan sees the step. If it still has to dig it, it may.
                self.stairs.retain(|&stair| stair != cell);
                self.detour(None).and_then(|()| stay())
            }
            Next::Work(chore, input) => {
                let floor = floor_under(at);
                if self.stairs.last() != Some(&floor) {
                    self.stairs.push(floor);
                }
                self.chore = Some(chore);
                Ok(Steering::Go(input))
            }
            Next::Arrived if *is_whole => Ok(Steering::Arrived),
            Next::Arrived => self.end_stage(at).and_then(|()| stay()),
            Next::Lost => self.detour(None).and_then(|()| stay()),
            Next::Stuck { from, to } => self.detour(Some(Refusal::Step { from, to })).and_then(|()| stay()),
        }
    }

    /// A second click would shut the door again on a server that is merely slow, so it comes only after a long wait. It
    /// is needed when somebody else has clicked at the same moment.
    fn open(&mut self, door: Cell, input: Input, walker: &Walker, now: Instant) -> Outcome<Steering> {
        let knock = self.knock.filter(|knock| knock.door == door);
        // The bot lets go of the keys to click.
        let is_moving = walker.body.on_ground && walker.velocity().length() > 0.05;
        if is_moving || knock.is_some_and(|knock| now < knock.at + DOOR_PATIENCE) {
            return Ok(Steering::Go(input));
        } else if knock.is_some_and(|knock| knock.is_second) {
            self.detour(Some(Refusal::Door(door)))?;
            return Ok(Steering::Go(input));
        }
        self.knock = Some(Knock { door, at: now, is_second: knock.is_some() });
        let upper = [door[0], door[1] + 1, door[2]];
        let click =
            |cell| Some(Steering::Click(cell, walker.ground.view.sighting(walker.body.eyes(), cell, BLOCK_REACH)?));
        let mut parts = [door, upper].into_iter().filter(|&cell| is_door(walker.ground.block(cell)));
        Ok(parts.find_map(click).unwrap_or(Steering::Go(input)))
    }

    fn end_stage(&mut self, at: Point) -> Outcome {
        self.abandon_plan();
        let goal = self.order.aim.point();
        // Beyond the edge of the world, one block more or less would be lost in rounding.
        let distance = Flat::between(at, goal.map(|axis| axis.clamp(-1e8, 1e8))).length();
        if distance < self.nearest_stage - 0.5 {
            self.nearest_stage = distance;
            self.fruitless_stages = 0;
        } else {
            self.fruitless_stages += 1;
        }
        if self.fruitless_stages >= MAX_FRUITLESS_STAGES {
            return Err(self.blocked("no way leads there over the land in view"));
        }
        Ok(())
    }
}
