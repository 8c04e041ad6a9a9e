//! Hands each packet to the parts that follow it, and keeps the connection alive.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::actions::{self, Actions, Parts};
use super::login::Login;
use super::movement::Movement;
use super::settings::Settings;
use super::tracker::Tracker;
use super::{chat, integer, refusals, text};
use crate::kit::KeepAlive;
use crate::world::Action;
use crate::{Doubt, Event, Failure, Goal, Link, Outcome, Position, Session, cause};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "Connected", "ClientVersion", "NewAccount", "Login", "LoginBanned", "LoginSuccess", "NewCharacter",
    "NewCharacterSuccess", "StartGame", "StartGameBanned", "StartGameDelay", "LogOutSuccess", "Disconnect", "KeepAlive",
    "MapInformation", "MapChanged", "UserInformation", "UserLocation", "Pushed", "UserDash", "UserDashFail",
    "UserDashAttack", "UserBackStep", "UserAttackMove", "Poisoned", "Death", "Revived", "Chat",
];
/// Chat, and all that `UserLocation` answers.
pub(super) const WATCHED: &[&str] = &["Chat", "Turn", "Walk", "Run", "Attack", "RangeAttack", "Magic", "Harvest"];

pub(super) struct Mir2Session {
    settings: Arc<Settings>,
    login: Login,
    movement: Movement,
    actions: Actions,
    /// Made when first needed, since most bots of a swarm neither track nor act.
    tracker: Option<Box<Tracker>>,
    /// From the server's first packet on.
    keep_alive: Option<KeepAlive>,
}

impl Mir2Session {
    pub fn new(settings: Arc<Settings>) -> Self {
        let (login, movement) = (Login::default(), Movement::new(settings.run));
        Mir2Session { settings, login, movement, actions: Actions::default(), tracker: None, keep_alive: None }
    }

    fn require_world(&self) -> Outcome {
        let logged_out = || Failure::new(cause::NOT_CONNECTED, "the bot has logged out; send `StartGame` first");
        self.position().map(drop).ok_or_else(logged_out)
    }

    fn require_life(&self) -> Outcome {
        self.require_world().and(if self.movement.is_dead() { Err(Failure::dead()) } else { Ok(()) })
    }

    fn with_actions<T>(&mut self, act: impl FnOnce(&mut Actions, &mut Parts) -> T) -> T {
        let tracker = self.tracker.get_or_insert_default();
        act(&mut self.actions, &mut Parts { movement: &mut self.movement, tracker })
    }

    fn keep_alive(&mut self, link: &mut Link) -> Outcome {
        let (now, every) = (link.now(), Duration::from_secs(self.settings.keep_alive.get().into()));
        let keep_alive = self.keep_alive.get_or_insert_with(|| KeepAlive::new(now + every, every));
        if keep_alive.take_turn(now) {
            // Unlike any number that a script would put in its own.
            let time = link.random.i64(1 << 40..1 << 41);
            link.send_named("KeepAlive", fields! { Time: time })?;
            keep_alive.sent(time, link);
        }
        Ok(())
    }
}

impl Session for Mir2Session {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.login.request(&self.settings, link)
    }

    fn packet(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let name = &*packet.def.name;
        if matches!(name, "Chat" | "ObjectChat") && link.wants_chat() {
            link.emit(chat::event_of(packet));
        }
        if link.world().is_some() {
            self.tracker.get_or_insert_default().packet(packet, link);
        }
        match name {
            "ObjectChat" => return Ok(()),
            "Disconnect" => return Err(refusals::of(packet)),
            "KeepAlive" => {
                if let Some(keep_alive) = &mut self.keep_alive {
                    keep_alive.answered(integer(packet.fields, "Time"));
                }
            }
            "Connected"
            | "ClientVersion"
            | "NewAccount"
            | "Login"
            | "LoginBanned"
            | "LoginSuccess"
            | "NewCharacter"
            | "NewCharacterSuccess"
            | "StartGame"
            | "StartGameBanned"
            | "StartGameDelay" => self.login.answered(packet, &self.settings, link)?,
            "UserInformation" => {
                self.movement.packet(packet, link);
                link.set_character(text(packet.fields, "Name"));
                self.login.finish(link);
                link.emit(Event::Joined);
            }
            "LogOutSuccess" => self.movement.leave_world(link),
            "Death" => {
                self.movement.packet(packet, link);
                link.emit(Event::Death);
                self.movement.walk(None);
                self.actions.forget();
            }
            _ => self.movement.packet(packet, link),
        }
        if self.actions.is_busy() {
            self.with_actions(|actions, parts| actions.packet(packet, parts, link));
        }
        self.timer(link)
    }

    /// Does whatever is due, so it also follows each change.
    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.keep_alive(link)?;
        self.login.tick(&self.settings, link)?;
        if self.actions.is_busy() {
            self.with_actions(|actions, parts| actions.tick(parts, link));
        }
        self.movement.tick(self.settings.terrain.as_ref(), link);
        self.tracker.iter_mut().for_each(|tracker| tracker.tick(link));
        let (action, wound) = (self.actions.due(&self.movement), self.tracker.as_deref().and_then(Tracker::due));
        let due = [self.keep_alive.as_ref().map(KeepAlive::due), self.login.due(), self.movement.due(), action, wound];
        link.wake_at_first(due);
        Ok(())
    }

    fn sent(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "Chat" => link.count_line(),
            action => self.movement.script_acted(action, link.now()),
        }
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
        chat::say(text, link)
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
        if goal.is_some() {
            self.require_life()?;
        }
        self.movement.walk(goal);
        self.timer(link)
    }

    fn reach(&self, action: &Action) -> Outcome<f64> {
        actions::reach(action)
    }

    fn act(&mut self, action: &Action, link: &mut Link) -> Outcome {
        match action {
            Action::Respawn | Action::Whisper { .. } => self.require_world()?,
            _ => self.require_life()?,
        }
        self.actions.begin(action, link)?;
        self.timer(link)
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        if self.position().is_some() {
            link.send_named("LogOut", fields! {})?;
        }
        link.send_named("Disconnect", fields! {})
    }

    fn explain(&self, failure: &mut Failure, _: &Link) {
        self.login.explain(failure);
    }
}
