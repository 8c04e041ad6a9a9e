//! Passes each packet to the part that it concerns, and gives every answer that a vanilla or Paper server requires.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, Side, fields};

use super::Common;
use super::actions::{self, Actions, Actor};
use super::chat::{self, Chat};
use super::login::{Login, kicked, send_settings};
use super::movement::Movement;
use super::terrain::{self, Terrain};
use super::world::Tracker;
use crate::kit::{KeepAlive, Pulse};
use crate::world::Action;
use crate::{Doubt, Event, Failure, Goal, Link, Outcome, Position, Session, cause};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "keep_alive", "ping", "ping_response", "disconnect", "kick_disconnect", "encryption_begin", "success",
    "login_plugin_request", "cookie_request", "store_cookie", "transfer", "select_known_packs", "code_of_conduct",
    "resource_pack_send", "add_resource_pack", "finish_configuration", "start_configuration", "login", "respawn",
    "position", "update_health", "chunk_batch_finished", "player_chat", "update_time",
];
/// The packets with which a script can move the bot itself, or speak.
#[rustfmt::skip]
pub(super) const WATCHED: &[&str] = &[
    "position", "position_look", "look", "flying", "tick_end", "chat", "chat_message", "chat_command",
    "chat_command_signed",
];

/// The most that a client may ask for, so that a load test gets all the chunks a player would.
const CHUNKS_PER_TICK: f32 = 64.0;

pub(super) struct MinecraftSession {
    common: Arc<Common>,
    movement: Movement,
    terrain: Option<Box<Terrain>>,
    chat: Chat,
    login: Login,
    tracker: Option<Box<Tracker>>,
    actions: Option<Box<Actions>>,
    /// Placed since the last `login` packet.
    is_in_world: bool,
    is_dead: bool,
    has_looked: bool,
    ping: Option<Box<KeepAlive>>,
    /// The game's own thread sends keep-alives and the time, whereas another answers pings and closes connections.
    pulse: Pulse,
}

impl MinecraftSession {
    pub fn new(common: Arc<Common>) -> Self {
        let (movement, chat, login) = Default::default();
        MinecraftSession {
            common,
            movement,
            terrain: None,
            chat,
            login,
            tracker: None,
            actions: None,
            is_in_world: false,
            is_dead: false,
            has_looked: false,
            ping: None,
            pulse: Pulse::default(),
        }
    }

    fn leave_world(&mut self) {
        (self.is_in_world, self.is_dead, self.ping) = (false, false, None);
        self.pulse = Pulse::default();
        self.movement.unplace();
    }

    fn survey(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        if self.terrain.is_none() && self.common.settings.terrain && link.walks() {
            self.terrain = Some(Box::new(Terrain::new(self.common.chunks(link.protocol())?)));
        }
        self.terrain.iter_mut().for_each(|terrain| terrain.heard(packet));
        self.check_footing(link);
        Ok(())
    }

    /// flying-squid sends only the nearest chunks until a client, once in play, gives its settings and turns its head.
    fn look_around(&mut self, link: &mut Link) -> Outcome {
        let needs_chunks = self.movement.is_placed() && self.terrain.as_ref().is_some_and(|it| it.is_described());
        if needs_chunks && !std::mem::replace(&mut self.has_looked, true) {
            send_settings(&self.common.settings, link)?;
            self.movement.report("look", link)?;
        }
        Ok(())
    }

    fn check_footing(&mut self, link: &mut Link) {
        if let Some(terrain) = self.terrain.as_ref().filter(|_| self.movement.is_placed()) {
            self.movement.check_footing(terrain, link);
            self.arm(link);
        }
    }

    fn handshake(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        if packet.def.name == "transfer" {
            self.leave_world();
        }
        self.login.heard(packet, &self.common, link)
    }

    fn track(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        if self.tracker.is_none() && link.world().is_some() {
            self.tracker = Some(Box::new(Tracker::new(self.common.tables(link.protocol())?)));
        }
        self.tracker.as_mut().map_or(Ok(()), |tracker| tracker.heard(packet, link))
    }

    /// `None` if the bot has never acted.
    fn with_actions<T>(&mut self, link: &mut Link, then: impl FnOnce(&mut Actions, &mut Actor) -> T) -> Option<T> {
        let MinecraftSession { movement, chat, tracker, actions, is_in_world, is_dead, .. } = self;
        let (tracker, is_in_world, is_dead) = (tracker.as_deref_mut(), *is_in_world, *is_dead);
        let outcome = then(actions.as_mut()?, &mut Actor { movement, chat, tracker, is_in_world, is_dead, link });
        self.arm(link);
        Some(outcome)
    }

    fn play(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "login" => {
                self.leave_world();
                self.survey(packet, link)?;
                if link.protocol().schema.state("configuration").is_none() {
                    send_settings(&self.common.settings, link)
                } else {
                    Ok(())
                }
            }
            "position" => self.placed(packet, link),
            "respawn" => {
                self.is_dead = false;
                self.movement.unplace();
                self.survey(packet, link)
            }
            "update_health" => {
                self.look_around(link)?;
                let was_dead = std::mem::replace(&mut self.is_dead, packet.get("health").as_f64() <= Some(0.0));
                if was_dead || !self.is_dead {
                    return Ok(());
                }
                self.movement.unplace();
                link.emit(Event::Death);
                if self.common.settings.auto_respawn { ask_to_respawn(link) } else { Ok(()) }
            }
            "chunk_batch_finished" => {
                link.send_named("chunk_batch_received", fields! { chunksPerTick: CHUNKS_PER_TICK })
            }
            "start_configuration" => {
                self.leave_world();
                link.phase_began = link.now();
                link.send_named("configuration_acknowledged", fields! {})?;
                send_settings(&self.common.settings, link)
            }
            "ping_response" => {
                if let Some(ping) = &mut self.ping {
                    ping.answered(0);
                }
                Ok(())
            }
            "chat" | "system_chat" | "profileless_chat" | "player_chat" => self.chat.heard(packet, link),
            _ => self.handshake(packet, link),
        }
    }

    fn placed(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let is_spawn = !self.movement.is_placed();
        self.movement.teleported(packet, link)?;
        if is_spawn && link.can_send_named("player_loaded") {
            link.send_named("player_loaded", fields! {})?;
        }
        if !std::mem::replace(&mut self.is_in_world, true) {
            link.phase("placed");
            link.emit(Event::Joined);
            let every = Duration::from_secs(self.common.settings.ping_every.into());
            self.ping = (!every.is_zero() && link.can_send_named("ping_request"))
                .then(|| Box::new(KeepAlive::new(link.now(), every)));
            // A new server starts counting signed lines afresh.
            self.chat = Chat::default();
        }
        self.check_footing(link);
        self.arm(link);
        Ok(())
    }

    fn arm(&self, link: &mut Link) {
        let action = self.actions.as_ref().and_then(|actions| actions.due());
        link.wake_at_first([self.movement.due(), self.ping.as_ref().map(|ping| ping.due()), action]);
    }
}

fn ask_to_respawn(link: &mut Link) -> Outcome {
    link.send_named("client_command", fields! { payload: "perform_respawn", actionId: "perform_respawn" })
}

impl Session for MinecraftSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.login.begin(&self.common, link)
    }

    fn resumed(&mut self, value: Box<dyn Any>, link: &mut Link) -> Outcome {
        self.login.resumed(value, &self.common, link)
    }

    fn packet(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let name = &*packet.def.name;
        if name == "keep_alive" {
            self.pulse.beat(link.now());
            return link.send_named("keep_alive", bot_packets::Arg::Decoded(packet.fields));
        } else if name == "update_time" {
            self.pulse.beat(link.now());
            return Ok(());
        }
        match (name, packet.schema().state_name(packet.def.state)) {
            (_, "status") => Ok(()),
            ("ping", _) => link.send_named("pong", fields! { id: packet.get("id") }),
            ("disconnect" | "kick_disconnect", _) => Err(kicked(packet)),
            _ if terrain::WANTED.contains(&name) => self.survey(packet, link),
            (_, "play") => {
                self.track(packet, link)?;
                self.play(packet, link)?;
                self.with_actions(link, |actions, actor| actions.heard(packet, actor));
                Ok(())
            }
            // Once a script has done its own login, later server switches are the session's again.
            _ if link.is_managed() || self.movement.position().is_some() => self.handshake(packet, link),
            _ => Ok(()),
        }
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        self.movement.tick(now, self.terrain.as_deref(), link)?;
        self.with_actions(link, Actions::tick);
        if let Some(ping) = &mut self.ping
            && ping.take_turn(now)
        {
            link.send_named("ping_request", fields! {})?;
            ping.sent(0, link);
        }
        self.arm(link);
        Ok(())
    }

    fn sent(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        if packet.def.name.starts_with("chat") {
            link.count_line();
            return Ok(());
        }
        self.movement.script_sent(packet, link)
    }

    fn check_line(&self, text: &str, link: &Link) -> Outcome {
        chat::check_line(text, link)
    }

    fn can_speak(&self) -> bool {
        self.is_in_world
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        self.chat.say(text, link)
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        let Some(ping) = &mut self.ping else { return Ok(()) };
        ping.hurry(link);
        self.timer(link)
    }

    fn doubt(&self, ended_at: Instant) -> Option<Doubt> {
        Doubt::first([self.ping.as_ref().and_then(|ping| ping.doubt()), self.pulse.doubt(ended_at)])
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        if self.is_dead && goal.is_some() {
            return Err(Failure::new(cause::DEAD, "the bot is dead"));
        }
        self.movement.walk(goal, link);
        self.arm(link);
        Ok(())
    }

    fn reach(&self, _: &Action) -> Outcome<f64> {
        Ok(actions::REACH)
    }

    fn act(&mut self, action: &Action, link: &mut Link) -> Outcome {
        if *action == Action::Respawn && self.is_dead && !self.common.settings.auto_respawn {
            ask_to_respawn(link)?;
        }
        self.actions.get_or_insert_default();
        self.with_actions(link, |actions, actor| actions.begin(action, actor)).unwrap_or(Ok(()))
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        let protocol = link.protocol();
        match (failure.cause, protocol.schema.state_name(link.wire().state(Side::Server))) {
            (cause::CLOSED, "login") => {
                failure.message +=
                    &format!(" during login, giving no reason; it may run another version than {}", protocol.name);
            }
            (cause::TIMEOUT | cause::STILL_JOINING, "play") => {
                failure.message += ": it accepted the login, but sent no position"
            }
            (cause::CLOSED | cause::TIMEOUT | cause::STILL_JOINING, state @ ("login" | "configuration")) => {
                failure.message += &format!(" (in the {state} state)");
            }
            _ => {}
        }
    }
}
