//! Where the bot is, and its steps. The server queues an early step, so each waits out the delay of the one before.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::maps::{Cell, Maps};
use super::packets::{self, MapEntered, OpenDoor};
use crate::kit::route::{SLICE_EVERY, neighbour};
use crate::world::{Kind, World};
use crate::{
    Allowance, Attempt, Direction, Doubt, Event, Failure, Goal, Link, NextStep, Outcome, Position, Tile, TileRoute,
    cause,
};

/// The delay after a step, a blow or a spell.
pub(super) const STEP: Duration = Duration::from_millis(600);
/// The delay after a turn.
pub(super) const TURN: Duration = Duration::from_millis(350);
/// The server asks for no delay after a refusal, but a walled-in bot must not flood it.
const AFTER_REFUSAL: Duration = Duration::from_millis(300);
/// A run must follow a step within 1.2 s. The rest is for the round trip.
const RUN_UP: Duration = Duration::from_millis(900);
/// The server takes health beyond ten runs, and forgets one every 1.5 s.
const FREE_RUNS: u32 = 9;
const RUN_RECOVERY: Duration = Duration::from_millis(1600);
pub(super) const STEP_TIMEOUT: Duration = Duration::from_secs(20);
/// Some of a script's actions get no answer, such as a spell that a hero casts.
const ACTION_TIMEOUT: Duration = Duration::from_secs(3);
const SLOW_POISON: i64 = 4;

/// A step of ours that awaits its answer.
struct Stride {
    direction: Direction,
    is_run: bool,
    sent: Instant,
    attempt: Attempt,
}

struct Walk {
    goal: Goal,
    /// Planned once no answer is awaited, since only then is the start known.
    route: Option<TileRoute>,
}

pub(super) struct Movement {
    /// `None` outside the world.
    at: Option<Tile>,
    map: i64,
    map_file: Box<str>,
    walk: Option<Box<Walk>>,
    stride: Option<Stride>,
    /// How many actions of the script or of a verb await their answer.
    open_actions: u32,
    /// The delay that follows the last of those.
    action_delay: Duration,
    /// When the next step may go, or when awaited answers are given up.
    ready_at: Option<Instant>,
    run_up_ends: Option<Instant>,
    /// `None` if the bot only walks.
    runs: Option<Allowance>,
    is_slowed: bool,
    is_dead: bool,
}

impl Movement {
    pub fn new(may_run: bool) -> Movement {
        Movement {
            at: None,
            map: 0,
            map_file: Box::default(),
            walk: None,
            stride: None,
            open_actions: 0,
            action_delay: STEP,
            ready_at: None,
            run_up_ends: None,
            runs: may_run.then(|| Allowance::new(FREE_RUNS, RUN_RECOVERY)),
            is_slowed: false,
            is_dead: false,
        }
    }

    pub fn position(&self) -> Option<Position> {
        self.at.map(|(x, y)| Position { map: Some(self.map), ..Position::at(x, y) })
    }

    pub fn tile(&self) -> Option<Tile> {
        self.at
    }

    /// Whether a step awaits its answer.
    pub fn is_striding(&self) -> bool {
        self.stride.is_some()
    }

    /// Until when the server would queue another action. An answer that is awaited changes this when it comes.
    pub fn busy_until(&self) -> Option<Instant> {
        match &self.stride {
            Some(stride) => Some(stride.sent + STEP_TIMEOUT),
            None => self.ready_at,
        }
    }

    pub fn is_dead(&self) -> bool {
        self.is_dead
    }

    pub fn walk(&mut self, goal: Option<Goal>) -> Outcome {
        self.walk = None;
        if let Some(map) = goal.and_then(Goal::map).filter(|&map| map != self.map) {
            let message = format!("cannot walk to map {map}: the exits of map {} are not known; walk to one", self.map);
            return Err(Failure::new(cause::BLOCKED, message));
        }
        self.walk = goal.map(|goal| Box::new(Walk { goal, route: None }));
        Ok(())
    }

    pub fn leave_world(&mut self, link: &mut Link) {
        if self.walk.is_some() {
            link.arrived(Err(Failure::walk_cancelled("the bot logged out")));
        }
        *self = Movement::new(self.runs.is_some());
    }

    /// The script or a verb has sent a packet that `UserLocation` answers, and that is followed by this delay.
    pub fn expect_answer(&mut self, delay: Duration, now: Instant) {
        self.give_up_answers(now);
        self.open_actions = self.open_actions.saturating_add(1);
        self.action_delay = delay;
        self.ready_at = Some(now + ACTION_TIMEOUT);
    }

    fn give_up_answers(&mut self, now: Instant) {
        if self.ready_at <= Some(now) {
            self.open_actions = 0;
        }
    }

    pub fn enter_map(&mut self, map: MapEntered) {
        self.map = map.index();
        self.map_file = map.file().into();
    }

    pub fn enter_world(&mut self, tile: Tile) {
        self.at = Some(tile);
    }

    pub fn poisoned(&mut self, poisons: i64) {
        self.is_slowed = poisons & SLOW_POISON != 0;
    }

    pub fn died(&mut self, tile: Tile, link: &mut Link) {
        if self.at.is_some() {
            self.at = Some(tile);
            self.is_dead = true;
        }
        self.walk = None;
        link.emit(Event::Death);
    }

    pub fn revived(&mut self) {
        self.is_dead = false;
    }

    /// A push, or a skill that moves the bot.
    pub fn shoved(&mut self, tile: Tile, link: &Link) {
        if self.at.is_some() {
            self.at = Some(tile);
            self.ready_at = self.ready_at.max(Some(link.now() + STEP));
        }
    }

    /// The server has answered a step or another action with the bot's place.
    pub fn answered(&mut self, tile: Tile, link: &Link) {
        let Some(before) = self.at else { return };
        let now = link.now();
        let has_moved = before != tile;
        self.at = Some(tile);
        // The server answers in order, and a step is sent only when nothing else is awaited.
        let mut delay = if let Some(stride) = self.stride.take() {
            stride.attempt.answered();
            // A refused run does not say which tile is in the way. The walk that follows finds out.
            if !has_moved
                && !stride.is_run
                && let Some(route) = self.route()
            {
                route.refused(tile, stride.direction);
            }
            if has_moved { STEP } else { AFTER_REFUSAL }
        } else {
            self.open_actions = self.open_actions.saturating_sub(1);
            self.action_delay
        };
        if self.open_actions > 0 {
            delay = ACTION_TIMEOUT;
        } else if self.is_slowed {
            delay *= 2;
        }
        self.ready_at = Some(now + delay);
        self.run_up_ends = has_moved.then(|| now + RUN_UP);
    }

    /// An exit or a teleport. A walk has arrived if the exit was its goal.
    pub fn teleported(&mut self, tile: Tile, link: &mut Link) {
        let failure = link.relocated("the bot was moved to another place");
        let outcome = if self.is_stepping_onto_goal() { Ok(()) } else { Err(failure) };
        if self.walk.take().is_some() {
            link.arrived(outcome);
        }
        self.answered(tile, link);
    }

    fn is_stepping_onto_goal(&mut self) -> bool {
        let Some(goal) = self.route().map(|route| route.goal()) else { return false };
        let (Some(at), Some(stride)) = (self.at, &self.stride) else { return false };
        let next = neighbour(at, stride.direction);
        goal == next || (stride.is_run && goal == neighbour(next, stride.direction))
    }

    fn route(&mut self) -> Option<&mut TileRoute> {
        self.walk.as_mut()?.route.as_mut()
    }

    pub fn due(&self) -> Option<Instant> {
        match &self.stride {
            Some(stride) => Some(stride.sent + STEP_TIMEOUT),
            None => self.ready_at.filter(|_| self.walk.is_some()),
        }
    }

    pub fn tick(&mut self, maps: Option<&Maps>, link: &mut Link) {
        let now = link.now();
        if let Some(stride) = self.stride.take_if(|stride| stride.sent + STEP_TIMEOUT <= now) {
            stride.attempt.failed();
        }
        self.give_up_answers(now);
        if self.stride.is_none() && self.open_actions == 0 {
            let has_arrived = self.advance(maps, link);
            if has_arrived != Ok(false) {
                self.walk = None;
                link.arrived(has_arrived.map(drop));
            }
        }
    }

    /// Takes the walk's next step if it is time. Returns whether the bot has arrived.
    fn advance(&mut self, maps: Option<&Maps>, link: &mut Link) -> Outcome<bool> {
        let now = link.now();
        let (Some(at), Some(walk)) = (self.at, &mut self.walk) else { return Ok(false) };
        let route = walk.route.get_or_insert_with(|| TileRoute::new(at, walk.goal));
        if self.ready_at > Some(now) {
            return Ok(route.is_goal(at));
        }
        let terrain = maps.map(|maps| maps.terrain(&self.map_file)).transpose()?;
        let unknown = |(x, y): Tile| if x < 0 || y < 0 { Cell::Wall } else { Cell::Open };
        let cell = |tile| terrain.map_or_else(|| unknown(tile), |terrain| terrain.cell(tile));
        let entities = link.world().into_iter().flat_map(World::entities);
        let standing = entities.filter(|entity| !entity.dead && entity.kind != Kind::Item);
        let taken: FxHashSet<Tile> = standing.map(|it| (it.position.x as i32, it.position.y as i32)).collect();
        let can_step = |from, direction| cell(neighbour(from, direction)) != Cell::Wall;
        let direction = match route.advance(at, can_step, |tile| taken.contains(&tile))? {
            NextStep::Go(direction) => direction,
            NextStep::Arrived => return Ok(true),
            NextStep::Searching => {
                self.ready_at = Some(now + SLICE_EVERY);
                return Ok(false);
            }
        };

        let next = neighbour(at, direction);
        if let Cell::Door(door) = cell(next) {
            link.send(OpenDoor { door })?;
        }
        let after = neighbour(next, direction);
        let is_run = self.run_up_ends > Some(now)
            && route.goes_on(direction)
            && cell(after) == Cell::Open
            && !taken.contains(&after)
            && self.runs.as_mut().is_some_and(|runs| runs.take(now));
        if is_run {
            link.send(packets::Run { direction: direction as u8 })?;
        } else {
            link.send(packets::Walk { direction: direction as u8 })?;
        }
        self.stride = Some(Stride { direction, is_run, sent: now, attempt: link.attempt("move") });
        Ok(false)
    }

    pub fn doubt(&self) -> Option<Doubt> {
        self.stride.as_ref()?.attempt.doubt()
    }
}
