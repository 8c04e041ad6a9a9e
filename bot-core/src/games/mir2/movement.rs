//! Where the bot is, and its steps. The server queues an early step, so each waits out the delay of the one before.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::journey::{Journey, Order};
use super::maps::Cell;
use super::packets::{self, MapEntered, OpenDoor};
use super::settings::Settings;
use super::teleporters::Teleporters;
use crate::kit::background::LOOK_EVERY;
use crate::kit::route::{SLICE_EVERY, neighbour};
use crate::kit::travel::Place;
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
/// The server ignores an exit within 2 s of the last.
const BETWEEN_EXITS: Duration = Duration::from_millis(2050);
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
    /// `None` unless it began on another map than its goal's. The route is then that of one leg.
    journey: Option<Box<Journey>>,
    /// It waits for something other than the server's delay.
    resumes_at: Option<Instant>,
    /// Its goal was picked at random.
    is_stroll: bool,
}

pub(super) struct Movement {
    settings: Arc<Settings>,
    pub teleporters: Teleporters,
    /// `None` outside the world.
    at: Option<Tile>,
    map: i64,
    map_before: i64,
    map_file: Box<str>,
    exits_open_at: Option<Instant>,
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
    pub fn new(settings: Arc<Settings>) -> Movement {
        Movement {
            at: None,
            map: 0,
            map_before: 0,
            exits_open_at: None,
            teleporters: Teleporters::default(),
            map_file: Box::default(),
            walk: None,
            stride: None,
            open_actions: 0,
            action_delay: STEP,
            ready_at: None,
            run_up_ends: None,
            runs: settings.run.then(|| Allowance::new(FREE_RUNS, RUN_RECOVERY)),
            is_slowed: false,
            is_dead: false,
            settings,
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

    /// Whether the walk waits for a map to be read, for a plan, or for a teleporter.
    pub fn is_waiting(&self) -> bool {
        self.walk.as_ref().is_some_and(|walk| walk.resumes_at.is_some())
    }

    pub fn is_dead(&self) -> bool {
        self.is_dead
    }

    pub fn walk(&mut self, goal: Option<Goal>, is_stroll: bool) {
        let Settings { atlas, teleport_gold, .. } = &*self.settings;
        self.walk = goal.map(|goal| {
            let is_elsewhere = goal.map().is_some_and(|map| map != self.map);
            let journey = is_elsewhere.then(|| Box::new(Journey::new(atlas.clone(), goal, *teleport_gold)));
            Box::new(Walk { goal, route: None, journey, resumes_at: None, is_stroll })
        });
    }

    pub fn leave_world(&mut self, link: &mut Link) {
        if self.walk.is_some() {
            link.arrived(Err(Failure::walk_cancelled("the bot logged out")));
        }
        *self = Movement::new(self.settings.clone());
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
        self.map_before = std::mem::replace(&mut self.map, map.index());
        self.settings.atlas.name_file(self.map, map.file());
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

    /// An exit or a teleport. A walk has arrived if the exit was its goal, and a journey goes on.
    pub fn teleported(&mut self, tile: Tile, link: &mut Link) {
        let now = link.now();
        let to = Place { map: self.map, tile };
        let crossed = self.tiles_of_stride();
        let goal = self.route().map(|route| route.goal()).filter(|goal| crossed.contains(goal));
        if !crossed.is_empty() {
            let tiles = if goal.is_some() { goal.as_slice() } else { &crossed };
            self.settings.atlas.exit_taken(self.map_before, tiles, to);
            self.exits_open_at = Some(now + BETWEEN_EXITS);
            self.teleporters.forget_talk();
        }
        self.teleporters.moved(to, now);
        let failure = link.relocated("the bot was moved to another place");
        if let Some(mut walk) = self.walk.take() {
            walk.route = None;
            if goal.is_some() && walk.journey.as_ref().is_none_or(|journey| journey.is_on_last_leg()) {
                link.arrived(Ok(()));
            } else if walk.journey.as_mut().is_some_and(|journey| journey.moved(!crossed.is_empty())) {
                self.walk = Some(walk);
            } else {
                link.arrived(Err(failure));
            }
        }
        self.answered(tile, link);
    }

    /// The tiles that the step under way goes over.
    fn tiles_of_stride(&self) -> Vec<Tile> {
        let (Some(at), Some(stride)) = (self.at, &self.stride) else { return Vec::new() };
        let next = neighbour(at, stride.direction);
        if stride.is_run { vec![next, neighbour(next, stride.direction)] } else { vec![next] }
    }

    /// The script or a verb has asked an NPC for a page.
    pub fn npc_called(&mut self, npc: i64, key: &str, link: &Link) {
        self.teleporters.called(self.map, npc, key, link.now());
    }

    pub fn page_shown<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        if let Some(journey) = self.walk.as_mut().and_then(|walk| walk.journey.as_mut()) {
            journey.page_shown(lines);
        }
    }

    pub fn paid(&mut self, gold: u64) {
        self.teleporters.paid(gold);
        if let Some(journey) = self.walk.as_mut().and_then(|walk| walk.journey.as_mut()) {
            journey.paid(gold);
        }
    }

    fn route(&mut self) -> Option<&mut TileRoute> {
        self.walk.as_mut()?.route.as_mut()
    }

    pub fn due(&self) -> Option<Instant> {
        let step = match &self.stride {
            Some(stride) => Some(stride.sent + STEP_TIMEOUT),
            None => self.walk.as_ref().and_then(|walk| self.ready_at.max(walk.resumes_at)),
        };
        step.into_iter().chain(self.teleporters.due()).min()
    }

    pub fn tick(&mut self, link: &mut Link) {
        let now = link.now();
        self.teleporters.tick(&self.settings.atlas, now);
        if let Some(stride) = self.stride.take_if(|stride| stride.sent + STEP_TIMEOUT <= now) {
            stride.attempt.failed();
            // The server says nothing to a step onto an exit that is only for groups.
            if let Some(Walk { journey: Some(journey), route, .. }) = self.walk.as_deref_mut() {
                journey.give_up("gets no answer");
                *route = None;
            }
        }
        self.give_up_answers(now);
        if self.stride.is_none() && self.open_actions == 0 {
            let has_arrived = self.advance(link);
            if has_arrived != Ok(false) {
                self.walk = None;
                link.arrived(has_arrived.map(drop));
            }
        }
    }

    /// Does what is due for the walk, leg by leg if it is a journey. Returns whether the bot has arrived.
    fn advance(&mut self, link: &mut Link) -> Outcome<bool> {
        loop {
            let (Some(tile), Some(walk)) = (self.at, &mut self.walk) else { return Ok(false) };
            let at = Place { map: self.map, tile };
            if walk.route.is_none() {
                let order = walk.journey.as_mut().map(|journey| journey.next(at, &mut self.teleporters, link));
                match order.transpose()?.unwrap_or(Order::Walk(walk.goal)) {
                    Order::Walk(goal) => walk.route = Some(TileRoute::new(tile, goal)),
                    Order::Wait(until) => {
                        walk.resumes_at = Some(until);
                        return Ok(false);
                    }
                }
            }
            walk.resumes_at = None;
            let has_arrived = self.step(tile, link);
            let Some(Walk { journey: Some(journey), route, .. }) = self.walk.as_deref_mut() else { return has_arrived };
            match has_arrived {
                _ if journey.is_on_last_leg() => return has_arrived,
                Ok(true) => journey.reached(at, link.now()),
                Err(failure) if failure.cause == cause::BLOCKED => journey.barred(&failure, link.now()),
                _ => return has_arrived,
            }
            *route = None;
        }
    }

    /// Takes the route's next step if it is time. Returns whether the bot is at its end.
    fn step(&mut self, at: Tile, link: &mut Link) -> Outcome<bool> {
        let now = link.now();
        let Some(Walk { route: Some(route), resumes_at, is_stroll, .. }) = self.walk.as_deref_mut() else {
            return Ok(false);
        };
        if self.ready_at > Some(now) {
            return Ok(route.is_goal(at));
        }
        let atlas = &self.settings.atlas;
        let terrain = match atlas.terrain.as_ref().map(|maps| maps.terrain_if_read(&self.map_file, link)) {
            Some(None) => {
                *resumes_at = Some(now + LOOK_EVERY);
                return Ok(false);
            }
            terrain => terrain.flatten().transpose()?,
        };
        // A walk goes round the exits, unless it was sent onto one.
        let exits = &atlas.area(self.map).exits;
        let wanted = Some(route.goal()).filter(|_| route.reach() == 0 && !*is_stroll);
        let is_avoided = |tile| exits.contains_key(&tile) && Some(tile) != wanted;
        let unknown = |(x, y): Tile| if x < 0 || y < 0 { Cell::Wall } else { Cell::Open };
        let cell = |tile| terrain.map_or_else(|| unknown(tile), |terrain| terrain.cell(tile));
        let entities = link.world().into_iter().flat_map(World::entities);
        let standing = entities.filter(|entity| !entity.dead && entity.kind != Kind::Item);
        let taken: FxHashSet<Tile> = standing.map(|it| it.position.tile()).collect();
        let can_step = |from, direction| {
            let to = neighbour(from, direction);
            cell(to) != Cell::Wall && !is_avoided(to)
        };
        let direction = match route.advance(at, can_step, |tile| taken.contains(&tile))? {
            NextStep::Go(direction) => direction,
            NextStep::Arrived => return Ok(true),
            NextStep::Searching => {
                self.ready_at = Some(now + SLICE_EVERY);
                return Ok(false);
            }
        };

        let next = neighbour(at, direction);
        if exits.contains_key(&next) && self.exits_open_at > Some(now) {
            *resumes_at = self.exits_open_at;
            return Ok(false);
        }
        if let Cell::Door(door) = cell(next) {
            link.send(OpenDoor { door })?;
        }
        let after = neighbour(next, direction);
        let is_overloaded = link.world().is_some_and(|world| world.status.weight >= Some(1.0));
        let is_run = self.run_up_ends > Some(now)
            && route.goes_on(direction)
            && cell(after) == Cell::Open
            && !taken.contains(&after)
            && !exits.contains_key(&after)
            && !is_overloaded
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
