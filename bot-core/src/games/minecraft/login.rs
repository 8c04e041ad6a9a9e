//! The login and configuration states, and the reasons for a kick.

use std::any::Any;
use std::collections::BTreeMap;

use bot_packets::{Packet, fields};

use super::online::{self, Identity, KeyExchange};
use super::{Common, Settings, offline_uuid, text};
use crate::{Failure, Link, Outcome, cause};

const LONGEST_NAME: usize = 16;
const PACK_ACCEPTED: u8 = 3;
const PACK_LOADED: u8 = 0;
const MAX_COOKIES: usize = 64;
const LONGEST_COOKIE: usize = 5120;

/// Words in a kick message, the cause they point to, and what to do about it.
const KICKS: &[(&[&str], crate::Cause, &str)] = &[
    (
        &["outdated", "incompatible client", "wrong protocol", "unsupported client version"],
        cause::WRONG_VERSION,
        "; leave the version out of --protocol to ask the server",
    ),
    (
        &["connection throttled"],
        crate::Cause::passing("throttled"),
        "; set connection-throttle to -1 in the server's bukkit.yml",
    ),
    (&["server is full"], cause::SERVER_FULL, "; raise max-players in the server's server.properties"),
    (&["flying is not enabled"], cause::KICKED, "; set allow-flight in the server's server.properties"),
    (&["banned"], cause::BANNED, ""),
    (&["logged in from another location"], cause::DISPLACED, ""),
];

#[derive(Default)]
pub(super) struct Login {
    cookies: BTreeMap<String, Vec<u8>>,
    is_transferred: bool,
    /// Held only until the server asks for it.
    identity: Option<Box<Identity>>,
}

impl Login {
    pub fn begin(&mut self, common: &Common, link: &mut Link) -> Outcome {
        if link.username().encode_utf16().count() > LONGEST_NAME {
            let message = format!("a Minecraft name can have at most {LONGEST_NAME} characters");
            return Err(Failure::new(cause::BAD_NAME, message));
        }
        let settings = &common.settings.online;
        if !settings.token_command.is_empty() {
            link.resume_after(Identity::from_command(settings, link));
            return Ok(());
        }
        self.identity = Identity::from_environment(settings, link)?.map(Box::new);
        self.introduce(common, link)
    }

    pub fn resumed(&mut self, value: Box<dyn Any>, common: &Common, link: &mut Link) -> Outcome {
        match value.downcast::<Identity>() {
            Ok(identity) => {
                self.identity = Some(identity);
                self.introduce(common, link)
            }
            Err(other) => other.downcast::<KeyExchange>().map_or(Ok(()), |exchange| exchange.finish(link)),
        }
    }

    fn introduce(&self, common: &Common, link: &mut Link) -> Outcome {
        // After `connect`, the script may have sent the handshake itself.
        if !link.can_send_named("set_protocol") {
            return Ok(());
        }
        let (name, target, number) =
            (link.username().to_owned(), link.target().clone(), link.protocol().manifest.number);
        let host = Some(&common.settings.handshake_host).filter(|host| !host.is_empty() && !self.is_transferred);
        let (host, next) = (host.unwrap_or(&target.host), if self.is_transferred { 3 } else { 2 });
        link.send_named(
            "set_protocol",
            fields! { protocolVersion: number, serverHost: host, serverPort: target.port, nextState: next },
        )?;
        let uuid = self.identity.as_ref().map_or_else(|| offline_uuid(name.as_bytes()), |identity| identity.uuid);
        link.send_named("login_start", fields! { username: name, playerUUID: uuid.to_string() })
    }

    /// Packets of the login and configuration states, some of which also come during play.
    pub fn heard(&mut self, packet: &Packet, common: &Common, link: &mut Link) -> Outcome {
        match &*packet.def.name {
            "encryption_begin" => online::answer(packet, self.identity.take(), &common.session_server, link),
            "success" => {
                self.identity = None;
                link.set_character(packet.get("username").as_str().unwrap_or_default());
                link.phase("accepted");
                if !link.can_send_named("login_acknowledged") {
                    link.accepted();
                    return Ok(());
                }
                link.send_named("login_acknowledged", fields! {})?;
                send_settings(&common.settings, link)
            }
            "finish_configuration" => {
                link.phase("configured");
                link.accepted();
                link.send_named("finish_configuration", fields! {})
            }
            "login_plugin_request" => {
                link.send_named("login_plugin_response", fields! { messageId: packet.get("messageId") })
            }
            "select_known_packs" => link.send_named("select_known_packs", fields! {}),
            "code_of_conduct" => link.send_named("accept_code_of_conduct", fields! {}),
            "resource_pack_send" | "add_resource_pack" => {
                [PACK_ACCEPTED, PACK_LOADED].into_iter().try_for_each(|result| {
                    link.send_named(
                        "resource_pack_receive",
                        fields! { uuid: packet.get("uuid"), hash: packet.get("hash"), result: result },
                    )
                })
            }
            "cookie_request" => {
                let key = packet.get("cookie").as_str().unwrap_or_default();
                link.send_named(
                    "cookie_response",
                    fields! { key: key, value: self.cookies.get(key).map(Vec::as_slice) },
                )
            }
            "store_cookie" => {
                let (key, value) = (
                    packet.get("key").as_str().unwrap_or_default(),
                    packet.get("value").as_bytes().unwrap_or_default(),
                );
                self.cookies.insert(key.into(), value.into());
                match self.cookies.len() > MAX_COOKIES || key.len().max(value.len()) > LONGEST_COOKIE {
                    true => Err(Failure::new(cause::PROTOCOL, "the server stores over 64 cookies, or one over 5 KiB")),
                    false => Ok(()),
                }
            }
            "transfer" => {
                self.is_transferred = true;
                let port = packet.get("port").as_i64().and_then(|port| port.try_into().ok());
                let port =
                    port.ok_or_else(|| Failure::new(cause::PROTOCOL, "the server transfers the bot to no valid port"))?;
                link.redial(packet.get("host").as_str().unwrap_or_default(), port)
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn send_settings(settings: &Settings, link: &mut Link) -> Outcome {
    let Settings { locale, view_distance, .. } = settings;
    link.send_named(
        "settings",
        fields! { locale: locale, viewDistance: view_distance, chatColors: true, skinParts: 0x7f, mainHand: 1 },
    )
}

pub(super) fn kicked(packet: &Packet) -> Failure {
    let reason = text::plain(&text::component(packet.get("reason")));
    let lower = reason.to_lowercase();
    let known = KICKS.iter().find(|kick| kick.0.iter().any(|words| lower.contains(words)));
    let (cause, advice) = known.map_or((cause::KICKED, ""), |kick| (kick.1, kick.2));
    Failure::new(cause, format!("kicked by the server: {}{advice}", reason.trim()))
}
