//! Minecraft Java Edition, in offline mode.

mod chat;
mod movement;
pub(super) mod query;
mod session;
pub mod text;

use std::sync::Arc;

use bot_packets::Protocol;
use uuid::Uuid;

use super::{Entry, read_settings};
use crate::{Game, Outcome, Session, SetupError, Vars, Wants};

pub(super) const ENTRY: Entry = Entry {
    name: "minecraft",
    new,
    ask_version: Some(|dialect, target| Box::pin(query::ask_version(dialect, target))),
    demo_settings: "",
};

#[derive(Debug, serde::Deserialize)]
struct Settings {
    locale: String,
    view_distance: i8,
    /// Seconds between round-trip measurements; 0 for none.
    ping_every: u32,
}

struct Minecraft(Arc<Settings>);

fn new(_: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    Ok(Box::new(Minecraft(Arc::new(read_settings(settings)?))))
}

/// The UUID that a server in offline mode gives a name.
fn offline_uuid(name: &[u8]) -> Uuid {
    use md5::Digest;
    uuid::Builder::from_md5_bytes(md5::Md5::new().chain_update("OfflinePlayer:").chain_update(name).finalize().into())
        .into_uuid()
}

impl Game for Minecraft {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::MinecraftSession::new(self.0.clone()))
    }

    fn wants(&self) -> Wants {
        Wants { always: session::WANTED, chat: chat::WANTED, sent: movement::WATCHED, ..Wants::default() }
    }

    fn call(&self, function: &str, arguments: &[&[u8]]) -> Option<Outcome<Vec<u8>>> {
        let ("offline_uuid", [name]) = (function, arguments) else { return None };
        Some(Ok(offline_uuid(name).to_string().into()))
    }
}
