//! Routes packets to the login, movement, chat, world and actions, and keeps the bot alive and in the world.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::actions::{self, Actions};
use super::login::Login;
use super::movement::Movement;
use super::tracking::{self, Tracker};
use super::{DIES, Settings, chat, integer, text};
use crate::kit::KeepAlive;
use crate::world::Action;
use crate::{Event, Failure, Goal, Link, Outcome, Position, Session, cause};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "S_INITPACKET", "S_SERVERVERSION", "S_LOGINRESULT", "S_COMMONNEWS", "S_CHARAMOUNT", "S_CHARLIST", "S_NEWCHARWRONG",
    "S_NEWCHARPACK", "S_OWNCHARSTATUS", "S_MAPID", "S_CHARPACK", "S_DOACTIONGFX", "S_RESURRECTION", "S_SKILLHASTE",
    "S_PARALYSIS", "S_TELEPORT", "S_SERVERMSG", "S_GLOBALCHAT", "S_DISCONNECT",
];
pub(super) const WATCHED: &[&str] = &["C_MOVECHAR", "C_CHANGEHEADING", "C_CHAT", "C_CHATGLOBAL", "C_CHANGECHAR"];

/// The server announces a death before it has finished with it.
const RESPAWN_DELAY: Duration = Duration::from_secs(2);

struct Death {
    restart_at: Instant,
    should_restart: bool,
    has_restarted: bool,
    /// A `respawn` is waiting.
    is_awaited: bool,
}

impl Death {
    fn due(&self) -> Option<Instant> {
        (self.should_restart && !self.has_restarted).then_some(self.restart_at)
    }
}

pub(super) struct LineageSession {
    settings: Arc<Settings>,
    login: Login,
    movement: Movement,
    tracker: Tracker,
    actions: Actions,
    own_id: Option<i64>,
    is_in_world: bool,
    was_too_fast: bool,
    death: Option<Death>,
    keep_alive: Option<KeepAlive>,
    /// Where the bot stood at the last keep-alive.
    stood_at: Option<Position>,
}

impl LineageSession {
    pub fn new(settings: Arc<Settings>) -> Self {
        let (login, movement, tracker, actions) = Default::default();
        LineageSession {
            settings,
            login,
            movement,
            tracker,
            actions,
            own_id: None,
            is_in_world: false,
            was_too_fast: false,
            death: None,
            keep_alive: None,
            stood_at: None,
        }
    }

    /// A packet whose `object_id` is the bot's own.
    fn about_self(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "S_CHARPACK" if integer(**packet, "pose") != DIES => {
                self.movement.shown(packet, link);
                self.revive(link);
                if !std::mem::replace(&mut self.is_in_world, true) {
                    link.set_character(text(**packet, "name"));
                    return self.entered(link);
                }
            }
            "S_DOACTIONGFX" if integer(**packet, "action") == DIES && self.death.is_none() => {
                self.movement.set_placed(false);
                self.actions.forget();
                let (restart_at, should_restart) = (link.now() + RESPAWN_DELAY, self.settings.auto_respawn);
                self.death = Some(Death { restart_at, should_restart, has_restarted: false, is_awaited: false });
                link.emit(Event::Death);
            }
            "S_RESURRECTION" => {
                self.movement.set_placed(true);
                self.revive(link);
            }
            "S_SKILLHASTE" => self.movement.set_speed(integer(**packet, "speed")),
            "S_TELEPORT" => return link.send("C_TELEPORT", fields! {}),
            _ => {}
        }
        Ok(())
    }

    fn revive(&mut self, link: &mut Link) {
        if self.death.take().is_some_and(|death| death.is_awaited) {
            link.acted(Ok(()));
        }
    }

    fn require_alive(&self) -> Outcome {
        self.death.as_ref().map_or(Ok(()), |_| Err(Failure::dead()))
    }

    fn entered(&mut self, link: &mut Link) -> Outcome {
        self.login.entered();
        self.plan_keep_alive(link);
        link.phase("placed");
        link.emit(Event::Joined);
        if link.is_managed() { link.send("C_LOGINTOSERVEROK", fields! {}) } else { Ok(()) }
    }

    fn plan_keep_alive(&mut self, link: &Link) {
        let every = Duration::from_secs(self.settings.keep_alive_every.into());
        self.keep_alive = (!every.is_zero()).then(|| KeepAlive::new(link.now() + every, every));
        self.stood_at = self.movement.position();
    }

    /// Sends whatever is due, and asks to be woken for the rest.
    fn advance(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        self.movement.tick(&self.settings, link)?;
        self.actions.tick(self.movement.busy_until, &self.settings, link)?;
        if let Some(death) = self.death.as_mut().filter(|death| death.due().is_some_and(|time| time <= now)) {
            death.has_restarted = true;
            link.send("C_RESTART", fields! {})?;
        }
        if self.keep_alive.as_mut().is_some_and(|keep_alive| keep_alive.take_turn(now)) {
            let stood_at = std::mem::replace(&mut self.stood_at, self.movement.position());
            // The idle check ignores keep-alives. Facing the way the bot already faces counts, and changes nothing.
            // Never both: the server queues two packets, and would drop a chat line that came with them.
            match self.settings.stay_active && stood_at == self.movement.position() {
                true => link.send("C_CHANGEHEADING", fields! { heading: self.movement.heading })?,
                false => link.send("C_KEEPALIVE", fields! {})?,
            }
        }
        let due = [
            self.movement.due(),
            self.actions.due(self.movement.busy_until, now),
            self.death.as_ref().and_then(Death::due),
            self.keep_alive.as_ref().map(KeepAlive::due),
        ];
        link.wake_at_first(due);
        Ok(())
    }

    fn dropped(&self) -> Failure {
        match self.was_too_fast {
            true => Failure::new(
                "too_fast",
                "the server's speed check dropped the bot; keep steps and blows apart, or turn off CheckMoveInterval \
                 and CheckAttackInterval in its config/server.properties",
            ),
            false => Failure::new(
                cause::KICKED,
                "the server dropped the bot and gave no reason: a kick, a shutdown, or the idle check (AutomaticKick \
                 in its config/server.properties)",
            ),
        }
    }
}

impl Session for LineageSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.login.answer(&self.settings, link)
    }

    fn packet(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        self.tracker.packet(packet, self.movement.map, &self.settings.names, link);
        self.actions.packet(packet, link)?;
        match &*packet.def.name {
            "S_CHARPACK" | "S_DOACTIONGFX" | "S_RESURRECTION" | "S_SKILLHASTE" | "S_TELEPORT" => {
                if self.own_id == Some(integer(**packet, "object_id")) {
                    self.about_self(packet, link)?;
                }
            }
            "S_OWNCHARSTATUS" => self.own_id = Some(integer(**packet, "object_id")),
            "S_MAPID" => self.movement.enter_map(integer(**packet, "map_id"), link),
            "S_PARALYSIS" => self.movement.set_paralysis(integer(**packet, "kind")),
            "S_DISCONNECT" => return Err(self.dropped()),
            "S_SERVERMSG" => {
                self.was_too_fast = integer(**packet, "message_id") == chat::TOO_FAST;
                chat::heard(packet, &self.settings.names, link);
            }
            name if name == "S_GLOBALCHAT" || chat::WANTED.contains(&name) => {
                chat::heard(packet, &self.settings.names, link)
            }
            name if tracking::WANTED.contains(&name) => {}
            name => {
                if name == "S_SERVERVERSION" {
                    self.movement.set_language(integer(**packet, "language"));
                }
                self.login.packet(packet, &self.settings, link)?;
            }
        }
        self.advance(link)
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.advance(link)
    }

    fn sent(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "C_MOVECHAR" => self.movement.script_stepped(packet, self.settings.limits.step, link),
            "C_CHANGEHEADING" => self.movement.heading = integer(**packet, "heading") as u8,
            "C_CHANGECHAR" => {
                self.movement.set_placed(false);
                (self.own_id, self.is_in_world, self.death) = (None, false, None);
            }
            _ => link.count_line(),
        }
        Ok(())
    }

    fn check_line(&self, text: &str, link: &Link) -> Outcome {
        chat::check_writable(text, link)
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        link.send("C_CHAT", fields! { text: text })
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        goal.map_or(Ok(()), |_| self.require_alive())?;
        self.movement.walk(goal);
        self.advance(link)
    }

    fn reach(&self, action: &Action) -> Outcome<f64> {
        actions::reach(action)
    }

    fn act(&mut self, action: &Action, link: &mut Link) -> Outcome {
        match (action, &mut self.death) {
            (Action::Respawn, None) => link.acted(Ok(())),
            (Action::Respawn, Some(death)) => (death.should_restart, death.is_awaited) = (true, true),
            _ => self.require_alive().and_then(|()| self.actions.begin(action, link))?,
        }
        self.advance(link)
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        // Before the key has come there is no cipher to send with.
        if self.is_in_world { link.send("C_QUITGAME", fields! {}) } else { Ok(()) }
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        self.login.explain(failure, link);
    }
}
