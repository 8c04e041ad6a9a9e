//! Where the bot is, and its steps. The server queues an early step, so each waits out the delay of the one before.

use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::number;
use crate::route::neighbour;
use crate::{Allowance, Direction, Failure, Goal, Link, Outcome, Position, Tile, TileRoute, cause};

const STEP: Duration = Duration::from_millis(600);
const TURN: Duration = Duration::from_millis(350);
/// The server asks for no delay after a refusal, but a walled-in bot must not flood it.
const AFTER_REFUSAL: Duration = Duration::from_millis(300);
/// A run must follow a step within 1.2 s. The rest is for the round trip.
const RUN_UP: Duration = Duration::from_millis(900);
/// The server takes health beyond ten runs, and forgets one every 1.5 s.
const FREE_RUNS: u32 = 9;
const RUN_RECOVERY: Duration = Duration::from_millis(1600);
const STEP_TIMEOUT: Duration = Duration::from_secs(20);
/// Some of a script's actions get no answer, such as a spell that a hero casts.
const ACTION_TIMEOUT: Duration = Duration::from_secs(3);
const SLOW_POISON: i64 = 4;

/// A step of ours that awaits its answer.
#[derive(Clone, Copy)]
struct Stride {
    direction: Direction,
    is_run: bool,
    sent: Instant,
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
    walk: Option<Box<Walk>>,
    stride: Option<Stride>,
    /// The script's own actions that await their answer, and the delay after the last of them.
    actions: (u32, Duration),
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
            walk: None,
            stride: None,
            actions: (0, STEP),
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

    pub fn is_dead(&self) -> bool {
        self.is_dead
    }

    pub fn walk(&mut self, goal: Option<Goal>) {
        self.walk = goal.map(|goal| Box::new(Walk { goal, route: None }));
    }

    pub fn leave_world(&mut self, link: &mut Link) {
        self.cancel("the bot logged out", link);
        *self = Movement::new(self.runs.is_some());
    }

    fn cancel(&mut self, why: &str, link: &mut Link) {
        if self.walk.take().is_some() {
            link.arrived(Err(Failure::new(cause::CANCELLED, format!("the walk was cancelled: {why}"))));
        }
    }

    /// The script has sent a packet that `UserLocation` answers.
    pub fn script_acted(&mut self, packet: &str, now: Instant) {
        let delay = if matches!(packet, "Turn" | "Harvest") { TURN } else { STEP };
        (self.actions, self.ready_at) = ((self.actions.0.saturating_add(1), delay), Some(now + ACTION_TIMEOUT));
    }

    pub fn packet(&mut self, packet: &Packet, link: &mut Link) {
        let location = packet.get("Location");
        let tile = (number(location, "X") as i32, number(location, "Y") as i32);
        match &*packet.def.name {
            "MapInformation" => self.map = number(packet.fields, "MapIndex"),
            "Poisoned" => self.is_slowed = number(packet.fields, "Poison") & SLOW_POISON != 0,
            "Revived" => self.is_dead = false,
            "UserInformation" => self.at = Some(tile),
            _ if self.at.is_none() => {}
            "Death" => (self.at, self.is_dead) = (Some(tile), true),
            "UserLocation" => self.answered(tile, link),
            "MapChanged" => self.moved_away(number(packet.fields, "MapIndex"), tile, link),
            // A push, or a spell that moves its caster.
            _ => {
                self.at = Some(tile);
                self.ready_at = self.ready_at.max(Some(link.now() + STEP));
            }
        }
    }

    fn answered(&mut self, tile: Tile, link: &Link) {
        let (now, has_moved) = (link.now(), self.at.replace(tile) != Some(tile));
        // The server answers in order, and a step is sent only when nothing else is awaited.
        let delay = if let Some(stride) = self.stride.take() {
            link.record("move", Some(now - stride.sent));
            // A refused run does not say which tile is in the way. The walk that follows finds out.
            if let Some(route) = self.route().filter(|_| !has_moved && !stride.is_run) {
                route.refused(tile, stride.direction);
            }
            if has_moved { STEP } else { AFTER_REFUSAL }
        } else {
            self.actions.0 = self.actions.0.saturating_sub(1);
            self.actions.1
        };
        self.run_up_ends = has_moved.then(|| now + RUN_UP);
        let delay = if self.is_slowed { delay * 2 } else { delay };
        self.ready_at = Some(now + if self.actions.0 > 0 { ACTION_TIMEOUT } else { delay });
    }

    /// An exit or a teleport. A walk has arrived if the exit was its goal.
    fn moved_away(&mut self, map: i64, tile: Tile, link: &mut Link) {
        let step = self.at.zip(self.stride).map(|(at, stride)| (neighbour(at, stride.direction), stride));
        let is_goal = |route: &mut TileRoute| {
            step.is_some_and(|(next, stride)| {
                route.goal() == next || (stride.is_run && route.goal() == neighbour(next, stride.direction))
            })
        };
        if self.route().is_some_and(is_goal) {
            self.walk = None;
            link.arrived(Ok(()));
        } else if !self.is_dead {
            self.cancel("the bot was moved to another place", link);
        }
        self.answered(tile, link);
        self.map = map;
    }

    fn route(&mut self) -> Option<&mut TileRoute> {
        self.walk.as_mut()?.route.as_mut()
    }

    pub fn due(&self) -> Option<Instant> {
        match self.stride {
            Some(stride) => Some(stride.sent + STEP_TIMEOUT),
            None => self.ready_at.filter(|_| self.walk.is_some() && !self.is_dead),
        }
    }

    pub fn tick(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        if self.stride.take_if(|stride| stride.sent + STEP_TIMEOUT <= now).is_some() {
            link.record("move", None);
        }
        let is_ready = self.ready_at <= Some(now);
        if is_ready {
            self.actions.0 = 0;
        }
        let is_settled = self.stride.is_none() && self.actions.0 == 0 && !self.is_dead;
        let (Some(at), Some(walk), true) = (self.at, &mut self.walk, is_settled) else { return Ok(()) };
        let route = walk.route.get_or_insert_with(|| TileRoute::new(at, walk.goal));
        let is_open = |(x, y): Tile| x >= 0 && y >= 0;
        match route.next(at, is_open) {
            Ok(Some(_)) if !is_ready => Ok(()),
            Ok(Some(direction)) => {
                let is_run = self.run_up_ends > Some(now)
                    && route.goes_on(direction)
                    && self.runs.as_mut().is_some_and(|runs| runs.take(now));
                self.stride = Some(Stride { direction, is_run, sent: now });
                link.send(if is_run { "Run" } else { "Walk" }, fields! { Direction: direction as u8 })
            }
            end => {
                self.walk = None;
                link.arrived(end.map(drop));
                Ok(())
            }
        }
    }
}
