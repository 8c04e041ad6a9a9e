//! Logs in, and gives every answer that a vanilla or Paper server requires.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, Side, fields};

use super::chat::Chat;
use super::movement::Movement;
use super::terrain::{self, Terrain};
use super::{Common, Settings, offline_uuid, text};
use crate::{Event, Failure, Goal, Link, Outcome, Position, Session, cause};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "keep_alive", "ping", "ping_response", "disconnect", "kick_disconnect", "encryption_begin", "success",
    "login_plugin_request", "cookie_request", "store_cookie", "transfer", "select_known_packs", "code_of_conduct",
    "resource_pack_send", "add_resource_pack", "finish_configuration", "start_configuration", "login", "respawn",
    "position", "update_health", "chunk_batch_finished", "player_chat",
];

const LONGEST_NAME: usize = 16;
/// The most that a client may ask for, so that a load test gets all the chunks a player would.
const CHUNKS_PER_TICK: f32 = 64.0;
const PACK_ACCEPTED: u8 = 3;
const PACK_LOADED: u8 = 0;
const MAX_COOKIES: usize = 64;
const LONGEST_COOKIE: usize = 5120;

/// Words in a kick message, the cause they point to, and what to do about it.
const KICKS: &[(&[&str], &str, &str)] = &[
    (
        &["outdated", "incompatible client", "wrong protocol", "unsupported client version"],
        cause::WRONG_VERSION,
        "; leave the version out of --protocol to ask the server",
    ),
    (&["connection throttled"], "throttled", "; set connection-throttle to -1 in the server's bukkit.yml"),
    (&["server is full"], cause::SERVER_FULL, "; raise max-players in the server's server.properties"),
    (&["flying is not enabled"], cause::KICKED, "; set allow-flight in the server's server.properties"),
    (&["banned"], cause::BANNED, ""),
    (&["logged in from another location"], cause::DISPLACED, ""),
];

pub(super) struct MinecraftSession {
    common: Arc<Common>,
    movement: Movement,
    terrain: Option<Box<Terrain>>,
    chat: Chat,
    cookies: BTreeMap<String, Vec<u8>>,
    is_transferred: bool,
    /// Placed since the last `login` packet.
    is_in_world: bool,
    is_dead: bool,
    /// When the next ping is due, and when the unanswered one was sent.
    ping: Option<Box<(Instant, Option<Instant>)>>,
}

impl MinecraftSession {
    pub fn new(common: Arc<Common>) -> Self {
        let (movement, chat, cookies) = Default::default();
        MinecraftSession {
            common,
            movement,
            terrain: None,
            chat,
            cookies,
            is_transferred: false,
            is_in_world: false,
            is_dead: false,
            ping: None,
        }
    }

    fn send_settings(&self, link: &mut Link) -> Outcome {
        let Settings { locale, view_distance, .. } = &self.common.settings;
        link.send(
            "settings",
            fields! { locale: locale, viewDistance: view_distance, chatColors: true, skinParts: 0x7f, mainHand: 1 },
        )
    }

    fn leave_world(&mut self) {
        (self.is_in_world, self.is_dead, self.ping) = (false, false, None);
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

    fn check_footing(&mut self, link: &mut Link) {
        if let Some(terrain) = self.terrain.as_ref().filter(|_| self.movement.is_placed()) {
            self.movement.check_footing(terrain, link);
            self.arm(link);
        }
    }

    /// Packets of the login and configuration states, some of which also come during play.
    fn handshake(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "encryption_begin" => Err(Failure::new(
                cause::ONLINE_MODE,
                "the server is in online mode and wants a Minecraft account; set online-mode=false in its server.properties",
            )),
            "success" => {
                link.phase("accepted");
                if !link.can_send("login_acknowledged") {
                    link.accepted();
                    return Ok(());
                }
                link.send("login_acknowledged", fields! {})?;
                self.send_settings(link)
            }
            "finish_configuration" => {
                link.phase("configured");
                link.accepted();
                link.send("finish_configuration", fields! {})
            }
            "login_plugin_request" => {
                link.send("login_plugin_response", fields! { messageId: packet.get("messageId") })
            }
            "select_known_packs" => link.send("select_known_packs", fields! {}),
            "code_of_conduct" => link.send("accept_code_of_conduct", fields! {}),
            "resource_pack_send" | "add_resource_pack" => {
                [PACK_ACCEPTED, PACK_LOADED].into_iter().try_for_each(|result| {
                    link.send(
                        "resource_pack_receive",
                        fields! { uuid: packet.get("uuid"), hash: packet.get("hash"), result: result },
                    )
                })
            }
            "cookie_request" => {
                let key = packet.get("cookie").as_str().unwrap_or_default();
                link.send("cookie_response", fields! { key: key, value: self.cookies.get(key).map(Vec::as_slice) })
            }
            "store_cookie" => {
                let (key, value) = (
                    packet.get("key").as_str().unwrap_or_default(),
                    packet.get("value").as_bytes().unwrap_or_default(),
                );
                self.cookies.insert(key.into(), value.into());
                match self.cookies.len() > MAX_COOKIES || value.len() > LONGEST_COOKIE {
                    true => Err(Failure::new(cause::PROTOCOL, "the server stores over 64 cookies, or one over 5 KiB")),
                    false => Ok(()),
                }
            }
            "transfer" => {
                self.is_transferred = true;
                self.leave_world();
                let port = packet.get("port").as_i64().and_then(|port| port.try_into().ok());
                let port =
                    port.ok_or_else(|| Failure::new(cause::PROTOCOL, "the server transfers the bot to no valid port"))?;
                link.redial(packet.get("host").as_str().unwrap_or_default(), port)
            }
            _ => Ok(()),
        }
    }

    fn play(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "login" => {
                self.leave_world();
                self.survey(packet, link)?;
                if link.protocol().schema.state("configuration").is_none() { self.send_settings(link) } else { Ok(()) }
            }
            "position" => self.placed(packet, link),
            "respawn" => {
                self.is_dead = false;
                self.movement.unplace();
                self.survey(packet, link)
            }
            "update_health" => {
                let was_dead = std::mem::replace(&mut self.is_dead, packet.get("health").as_f64() <= Some(0.0));
                if was_dead || !self.is_dead {
                    return Ok(());
                }
                self.movement.unplace();
                link.emit(Event::Death);
                link.send("client_command", fields! { payload: "perform_respawn", actionId: "perform_respawn" })
            }
            "chunk_batch_finished" => link.send("chunk_batch_received", fields! { chunksPerTick: CHUNKS_PER_TICK }),
            "start_configuration" => {
                self.leave_world();
                link.phase_began = link.now();
                link.send("configuration_acknowledged", fields! {})?;
                self.send_settings(link)
            }
            "ping_response" => {
                let sent = self.ping.as_mut().and_then(|ping| ping.1.take());
                sent.into_iter().for_each(|sent| link.record("ping", Some(link.now() - sent)));
                Ok(())
            }
            "chat" | "system_chat" | "profileless_chat" | "player_chat" => self.chat.heard(packet, link),
            _ => self.handshake(packet, link),
        }
    }

    fn placed(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let is_spawn = !self.movement.is_placed();
        self.movement.teleported(packet, link)?;
        if is_spawn && link.can_send("player_loaded") {
            link.send("player_loaded", fields! {})?;
        }
        if !std::mem::replace(&mut self.is_in_world, true) {
            link.phase("placed");
            link.emit(Event::Joined);
            self.ping =
                (self.common.settings.ping_every > 0 && link.can_send("ping_request")).then(|| Box::new((link.now(), None)));
            self.chat.entered_world(link)?;
        }
        self.check_footing(link);
        self.arm(link);
        Ok(())
    }

    fn arm(&self, link: &mut Link) {
        let due = self.movement.due().into_iter().chain(self.ping.as_ref().map(|ping| ping.0));
        due.min().into_iter().for_each(|time| link.wake_at(time));
    }
}

fn kicked(packet: &Packet) -> Failure {
    let reason = text::plain(&text::component(packet.get("reason")));
    let lower = reason.to_lowercase();
    let known = KICKS.iter().find(|kick| kick.0.iter().any(|words| lower.contains(words)));
    let (cause, advice) = known.map_or((cause::KICKED, ""), |kick| (kick.1, kick.2));
    Failure::new(cause, format!("kicked by the server: {}{advice}", reason.trim()))
}

impl Session for MinecraftSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        let (name, target, number) =
            (link.username().to_owned(), link.target().clone(), link.protocol().manifest.number);
        if name.encode_utf16().count() > LONGEST_NAME {
            return Err(Failure::new(
                cause::BAD_NAME,
                format!("a Minecraft name can have at most {LONGEST_NAME} characters"),
            ));
        }
        // After `connect`, the script may have sent the handshake itself.
        if link.can_send("set_protocol") {
            let next = if self.is_transferred { 3 } else { 2 };
            link.send(
                "set_protocol",
                fields! { protocolVersion: number, serverHost: target.host, serverPort: target.port, nextState: next },
            )?;
            link.send(
                "login_start",
                fields! { username: name, playerUUID: offline_uuid(name.as_bytes()).to_string() },
            )?;
        }
        Ok(())
    }

    fn packet(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let name = &*packet.def.name;
        if name == "keep_alive" {
            return link.send("keep_alive", bot_packets::Arg::Decoded(packet.fields));
        }
        match (name, packet.schema().state_name(packet.def.state)) {
            (_, "status") => Ok(()),
            ("ping", _) => link.send("pong", fields! { id: packet.get("id") }),
            ("disconnect" | "kick_disconnect", _) => Err(kicked(packet)),
            _ if terrain::WANTED.contains(&name) => self.survey(packet, link),
            (_, "play") => self.play(packet, link),
            // Once a script has done its own login, later server switches are the session's again.
            _ if link.is_managed() || self.movement.position().is_some() => self.handshake(packet, link),
            _ => Ok(()),
        }
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        self.movement.tick(now, self.terrain.as_deref(), link)?;
        if let Some((due, sent)) = self.ping.as_deref_mut().filter(|ping| ping.0 <= now) {
            *due = now + Duration::from_secs(self.common.settings.ping_every.into());
            // One at a time, so that a slow answer is timed in full.
            if sent.is_none() {
                *sent = Some(now);
                link.send("ping_request", fields! {})?;
            }
        }
        self.arm(link);
        Ok(())
    }

    fn sent(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        self.movement.script_sent(packet, link)
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        self.chat.say(text, self.is_in_world, link)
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

    fn explain(&self, failure: &mut Failure, link: &Link) {
        let protocol = link.protocol();
        match (&*failure.cause, protocol.schema.state_name(link.wire().state(Side::Server))) {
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
