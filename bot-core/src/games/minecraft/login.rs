//! The login and configuration states.

use std::any::Any;
use std::collections::BTreeMap;

use bot_packets::Side;

use super::chat::Chat;
use super::online::{self, Authenticated, Identity};
use super::packets::login::{
    ClientSettings, CookieRequest, CookieResponse, EncryptionRequest, FinishConfiguration, Handshake,
    LoginAcknowledged, LoginStart, LoginSuccess, PluginMessage, ResourcePack, ResourcePackStatus, StoreCookie,
    Transfer,
};
use super::{Common, Settings, offline_uuid, release};
use crate::{Failure, Link, Outcome, Target, cause};

const LONGEST_NAME: usize = 16;
const MAX_COOKIES: usize = 64;
const LONGEST_COOKIE: usize = 5120;

// What a handshake is for.
const LOGIN_INTENT: u8 = 2;
const TRANSFER_INTENT: u8 = 3;
// What has become of a resource pack.
const PACK_ACCEPTED: u8 = 3;
const PACK_LOADED: u8 = 0;

/// A string, after its length.
const BRAND: &[u8] = b"\x07sockbot";
const ALL_SKIN_PARTS: u8 = 0x7f;
const RIGHT_HANDED: u8 = 1;

#[derive(Default)]
pub(super) struct Login {
    luggage: Option<Box<Luggage>>,
    /// Held only until the server asks for it.
    identity: Option<Box<Identity>>,
}

/// What a bot takes from one server to the next. Most bots have none.
#[derive(Default)]
struct Luggage {
    cookies: BTreeMap<String, Vec<u8>>,
    is_transferred: bool,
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
        let identity = match Identity::from_environment(settings, link)? {
            Some(identity) => Some(identity),
            None => common.services.signed_in(link.username())?,
        };
        self.identity = identity.map(Box::new);
        self.introduce(common, link)
    }

    /// The token command or the session server has answered.
    pub fn resumed(&mut self, value: Box<dyn Any>, common: &Common, chat: &mut Chat, link: &mut Link) -> Outcome {
        match value.downcast::<Authenticated>() {
            Ok(authenticated) => authenticated.finish(chat, link),
            Err(identity) => {
                self.identity = identity.downcast().ok();
                self.introduce(common, link)
            }
        }
    }

    fn introduce(&self, common: &Common, link: &mut Link) -> Outcome {
        // After `connect`, the script may have sent the handshake itself.
        if !link.can_send::<Handshake>() {
            return Ok(());
        }
        let target = link.target().clone();
        let is_transferred = self.luggage.as_ref().is_some_and(|luggage| luggage.is_transferred);
        let given_host = if is_transferred { "" } else { &common.settings.handshake_host };
        link.send(Handshake {
            version: common.release,
            host: handshake_host(given_host, &target),
            port: target.port,
            intent: if is_transferred { TRANSFER_INTENT } else { LOGIN_INTENT },
        })?;
        let (username, uuid) = match &self.identity {
            Some(identity) => (identity.name.clone(), identity.uuid),
            None => (link.username().to_owned(), offline_uuid(link.username().as_bytes())),
        };
        link.send(LoginStart { username: &username, uuid: &uuid.to_string() })
    }

    pub fn encrypt(&mut self, request: EncryptionRequest, common: &Common, link: &mut Link) -> Outcome {
        online::answer(request, self.identity.take(), &common.services, link)
    }

    pub fn succeeded(&mut self, packet: LoginSuccess, common: &Common, link: &mut Link) -> Outcome {
        self.identity = None;
        link.set_character(packet.username());
        link.phase("accepted");
        if !link.can_send::<LoginAcknowledged>() {
            link.accepted();
            return Ok(());
        }
        link.send(LoginAcknowledged {})?;
        send_brand(link)?;
        send_settings(&common.settings, link)
    }

    pub fn store_cookie(&mut self, cookie: StoreCookie) -> Outcome {
        let cookies = &mut self.luggage.get_or_insert_default().cookies;
        cookies.insert(cookie.key().into(), cookie.value().into());
        if cookies.len() > MAX_COOKIES || cookie.key().len().max(cookie.value().len()) > LONGEST_COOKIE {
            return Err(Failure::new(cause::PROTOCOL, "the server stores over 64 cookies, or one over 5 KiB"));
        }
        Ok(())
    }

    pub fn give_cookie(&self, request: CookieRequest, link: &mut Link) -> Outcome {
        let key = request.key();
        let value = self.luggage.as_ref().and_then(|luggage| luggage.cookies.get(key));
        link.send(CookieResponse { key, value: value.map(Vec::as_slice) })
    }

    pub fn follow_transfer(&mut self, transfer: Transfer, link: &mut Link) -> Outcome {
        self.luggage.get_or_insert_default().is_transferred = true;
        let Ok(port) = u16::try_from(transfer.port()) else {
            return Err(Failure::new(cause::PROTOCOL, "the server transfers the bot to no valid port"));
        };
        link.redial(transfer.host(), port)
    }
}

/// The host that a client names as it logs in. Proxies route on it.
pub(super) fn handshake_host<'a>(setting: &'a str, target: &'a Target) -> &'a str {
    if setting.is_empty() { target.final_host() } else { setting }
}

/// The name of the state in which the server's next packet will be.
pub(super) fn server_state(link: &Link) -> &str {
    link.protocol().schema.state_name(link.wire().state(Side::Server))
}

pub(super) fn finish_configuration(link: &mut Link) -> Outcome {
    link.phase("configured");
    link.accepted();
    link.send(FinishConfiguration {})
}

/// Nothing is downloaded.
pub(super) fn accept_resource_pack(pack: ResourcePack, link: &mut Link) -> Outcome {
    for result in [PACK_ACCEPTED, PACK_LOADED] {
        link.send(ResourcePackStatus { uuid: pack.uuid(), hash: pack.hash(), result })?;
    }
    Ok(())
}

/// Plugins read what kind of client has come, and some wait for it.
pub(super) fn send_brand(link: &mut Link) -> Outcome {
    let channel = if release::of(link.protocol()) >= release::V1_13 { "minecraft:brand" } else { "MC|Brand" };
    link.send(PluginMessage { channel, data: BRAND })
}

pub(super) fn send_settings(settings: &Settings, link: &mut Link) -> Outcome {
    link.send(ClientSettings {
        locale: &settings.locale,
        view_distance: settings.view_distance,
        chat_colors: true,
        skin_parts: ALL_SKIN_PARTS,
        main_hand: RIGHT_HANDED,
    })
}
