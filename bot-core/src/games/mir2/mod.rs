//! Legend of Mir 2, as the Crystal server speaks it.

mod actions;
mod chat;
mod dialogue;
mod inventory;
mod limits;
mod login;
pub mod maps;
mod movement;
mod refusals;
mod session;
mod settings;
mod tracker;
mod vitals;

use std::sync::Arc;

use bot_packets::{Packet, Protocol};

use self::limits::Limits;
use self::settings::Settings;
use super::Entry;
use crate::games::fields::{integer, text};
use crate::{Admission, Allowance, ChatPace, Game, Link, Outcome, Session, SetupError, Tile, Vars, Wants};

pub(super) const ENTRY: Entry = Entry {
    name: "mir2",
    new,
    packets: &[],
    ask_version: None,
    demo_settings: "stock_limits = false",
    path_settings: &["client_file", "maps"],
    verbs: &crate::kit::verbs::by_session::BY_SESSION,
    causes: &[
        crate::Cause::passing("account_taken"),
        crate::Cause::passing("address_blocked"),
        crate::Cause::passing("bad_account"),
        crate::Cause::passing("bad_character"),
        crate::Cause::passing("bad_password"),
        crate::Cause::passing("characters_full"),
        crate::Cause::passing("entry_disabled"),
        crate::Cause::passing("login_disabled"),
        crate::Cause::passing("no_account"),
        crate::Cause::passing("no_start_point"),
        crate::Cause::passing("not_logged_in"),
        crate::Cause::passing("password_expired"),
        crate::Cause::passing("server_crashed"),
        crate::Cause::passing("shutdown"),
    ],
};

struct Mir2 {
    settings: Arc<Settings>,
    /// `None` once lifted.
    limits: Option<Limits>,
}

fn new(protocol: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    let settings = Settings::read(settings)?;
    let limits = settings.stock_limits.then(|| Limits::read(protocol)).transpose()?;
    Ok(Box::new(Mir2 { settings: Arc::new(settings), limits }))
}

fn location(packet: &Packet) -> Tile {
    let point = packet.get("Location");
    (integer(point, "X") as i32, integer(point, "Y") as i32)
}

impl Game for Mir2 {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::Mir2Session::new(self.settings.clone()))
    }

    fn wants(&self) -> Wants {
        Wants {
            always: session::WANTED,
            chat: chat::WANTED,
            sent: session::WATCHED,
            world: tracker::WANTED,
            terrain: &[],
        }
    }

    fn admit(&self, bots: u64) -> Result<Admission, SetupError> {
        self.limits.as_ref().map_or(Ok(Admission::default()), |limits| limits.admit(bots))
    }

    fn writes(&self) -> Option<Allowance> {
        self.limits.as_ref().map(Limits::writes)
    }

    fn chat_pace(&self) -> ChatPace {
        chat::PACE
    }

    fn verbs(&self) -> &crate::Verbs {
        ENTRY.verbs
    }

    fn closes_after_client(&self) -> bool {
        true
    }

    fn permit(&self, id: u32, body: &[u8], link: &Link) -> Outcome {
        self.limits.as_ref().map_or(Ok(()), |limits| limits.permit(id, body, link))
    }
}
