//! The parts of a bot's session, its timer, and its keep-alive.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::chat;
use super::login::Login;
use super::movement::Movement;
use super::packets::{Disconnect, Entered, LogOut, Ping, Pong, Say};
use super::settings::Settings;
use super::tracker::Tracker;
use crate::kit::KeepAlive;
use crate::{Doubt, Event, Failure, Goal, Link, Outcome, Position, Session, WalkOptions, cause};

/// How long a server is given to describe the surroundings, if it does not mark the end of that.
const LONGEST_LOADING: Duration = Duration::from_secs(1);
/// By then a behaviour that has just joined has set up its listeners.
const SETTLING: Duration = Duration::from_millis(50);

pub(super) struct Mir2Session {
    pub settings: Arc<Settings>,
    pub login: Login,
    pub movement: Movement,
    /// Made when first needed, since most bots of a swarm do not track their world.
    tracker: Option<Box<Tracker>>,
    /// From the server's first packet on.
    keep_alive: Option<KeepAlive>,
}

impl Mir2Session {
    pub fn new(settings: Arc<Settings>) -> Self {
        let movement = Movement::new(settings.clone());
        Mir2Session { settings, login: Login::default(), movement, tracker: None, keep_alive: None }
    }

    pub fn tracker(&mut self) -> &mut Tracker {
        self.tracker.get_or_insert_default()
    }

    pub fn require_world(&self) -> Outcome {
        if self.position().is_none() {
            return Err(Failure::new(cause::NOT_CONNECTED, "the bot has logged out; send `StartGame` first"));
        }
        Ok(())
    }

    pub fn require_life(&self) -> Outcome {
        self.require_world()?;
        if self.movement.is_dead() {
            return Err(Failure::dead());
        }
        Ok(())
    }

    pub fn entered(&mut self, packet: Entered, link: &mut Link) {
        self.movement.enter_world(packet.at().tile());
        link.set_character(packet.name());
        self.login.finish(link);
        // A script that logs in by hand may act as soon as it has seen this packet.
        if link.world().is_some() && link.is_managed() {
            self.tracker().loading_ends = Some(link.now() + LONGEST_LOADING);
        } else {
            link.emit(Event::Joined);
        }
    }

    /// A bot that tracks its world has joined only once it has been told what is around it.
    pub fn loaded(&mut self, link: &mut Link) {
        let tracker = self.tracker();
        if tracker.loading_ends.take().is_some() {
            tracker.settles_at = Some(link.now() + SETTLING);
            link.emit(Event::Joined);
        }
    }

    fn tick_tracker(&mut self, link: &mut Link) -> Outcome {
        let is_in_world = self.position().is_some();
        let Some(tracker) = &mut self.tracker else { return Ok(()) };
        tracker.tick(link);
        match tracker.loading_ends {
            Some(end) if end <= link.now() => self.loaded(link),
            None if is_in_world => tracker.company.take_offers_if_wanted(link)?,
            _ => {}
        }
        Ok(())
    }

    pub fn pong(&mut self, packet: Pong) {
        if let Some(keep_alive) = &mut self.keep_alive {
            keep_alive.answered(packet.time());
        }
    }

    pub fn after_packet(&mut self, link: &mut Link) -> Outcome {
        if let Some(tracker) = &mut self.tracker {
            tracker.after_packet(link);
        }
        self.timer(link)
    }

    fn keep_alive(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        let every = Duration::from_secs(self.settings.keep_alive.get().into());
        let keep_alive = self.keep_alive.get_or_insert_with(|| KeepAlive::new(now + every, every));
        if keep_alive.take_turn(now) {
            // The number is unlike any that a script would put in a keep-alive of its own.
            let time = link.random.i64(1 << 40..1 << 41);
            link.send(Ping { time })?;
            keep_alive.sent(time, link);
        }
        Ok(())
    }
}

impl Session for Mir2Session {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.login.request(&self.settings, link)
    }

    /// Does whatever is due, so it also follows each change.
    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.keep_alive(link)?;
        self.login.tick(&self.settings, link)?;
        self.movement.tick(link);
        self.tick_tracker(link)?;
        link.wake_at_first([
            self.keep_alive.as_ref().map(KeepAlive::due),
            self.login.due(),
            self.movement.due(),
            self.tracker.as_deref().and_then(Tracker::due),
        ]);
        Ok(())
    }

    fn check_line(&self, text: &str, _: &Link) -> Outcome {
        self.require_world()?;
        chat::check_line(text)
    }

    fn can_speak(&self) -> bool {
        self.position().is_some()
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        link.send(Say { text })
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        let Some(keep_alive) = &mut self.keep_alive else { return Ok(()) };
        keep_alive.hurry(link);
        self.keep_alive(link)
    }

    fn doubt(&self, _: Instant) -> Option<Doubt> {
        Doubt::first([self.keep_alive.as_ref().and_then(KeepAlive::doubt), self.movement.doubt()])
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        if let Some(goal) = goal {
            return self.walk_with(goal, WalkOptions::default(), link);
        }
        self.movement.walk(None, false);
        self.timer(link)
    }

    fn walk_with(&mut self, goal: Goal, options: WalkOptions, link: &mut Link) -> Outcome {
        self.require_life()?;
        self.movement.walk(Some(goal), options.is_stroll);
        self.timer(link)
    }

    fn is_walk_busy(&self) -> bool {
        self.movement.is_waiting()
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        if self.position().is_some() {
            link.send(LogOut {})?;
        }
        link.send(Disconnect {})
    }

    fn explain(&self, failure: &mut Failure, _: &Link) {
        self.login.explain(failure);
    }
}
