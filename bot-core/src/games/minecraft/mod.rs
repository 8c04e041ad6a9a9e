//! Minecraft Java Edition.

mod actions;
mod chat;
mod login;
mod movement;
mod online;
pub(super) mod query;
mod session;
pub(super) mod terrain;
pub mod text;
mod trade;
mod walk;
mod world;

use std::sync::{Arc, OnceLock};

use bot_packets::Protocol;
use bot_packets::games::minecraft::tables::{Tables, TablesError};
use uuid::Uuid;

use self::online::SessionServer;
use self::terrain::ChunkStore;
use super::{Entry, read_settings};
use crate::{ChatPace, Failure, Game, Outcome, Session, SetupError, Vars, Wants, cause};

/// 1.18, the oldest release whose chunks are read.
const TERRAIN_FROM: i32 = 757;

pub(super) const ENTRY: Entry = Entry {
    name: "minecraft",
    new,
    packets: &[],
    ask_version: Some(|dialect, target| Box::pin(query::ask_version(dialect, target))),
    demo_settings: "",
    path_settings: &[],
    verbs: &crate::kit::verbs::by_session::BY_SESSION,
    causes: &[
        crate::Cause::passing("session_server"),
        crate::Cause::passing("throttled"),
        crate::Cause::passing("token_command"),
    ],
};

#[derive(Debug, serde::Deserialize)]
struct Settings {
    locale: String,
    view_distance: i8,
    /// Seconds between round-trip measurements; 0 for none.
    ping_every: u32,
    terrain: bool,
    auto_respawn: bool,
    stock_limits: bool,
    /// Empty for the target's own.
    handshake_host: String,
    #[serde(flatten)]
    online: online::Settings,
}

/// What the bots of a run share. The tables are read when the first bot needs them.
struct Common {
    settings: Settings,
    session_server: Arc<SessionServer>,
    tables: OnceLock<Outcome<Arc<Tables>>>,
    chunks: OnceLock<Outcome<Arc<ChunkStore>>>,
}

impl Common {
    fn tables(&self, protocol: &Protocol) -> Outcome<Arc<Tables>> {
        self.tables.get_or_init(|| Tables::of(protocol).map(Arc::new).map_err(unusable)).clone()
    }

    fn chunks(&self, protocol: &Protocol) -> Outcome<Arc<ChunkStore>> {
        let new = || match self.tables(protocol)?.blocks().map_err(unusable)? {
            blocks if blocks.is_empty() => Err(Failure::new(
                cause::BAD_SCRIPT,
                format!("{} has no table of blocks; run `sockbot import`, or set --game terrain=false", protocol.name),
            )),
            blocks => Ok(Arc::new(ChunkStore::new(protocol.manifest.number.unwrap_or_default(), blocks))),
        };
        self.chunks.get_or_init(new).clone()
    }
}

fn unusable(error: TablesError) -> Failure {
    Failure::new(cause::BAD_SCRIPT, error.to_string())
}

struct Minecraft(Arc<Common>);

fn new(protocol: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    let mut settings: Settings = read_settings(settings)?;
    settings.terrain &= protocol.manifest.number >= Some(TERRAIN_FROM);
    let session_server = Arc::new(SessionServer::new(&settings.online.session_server)?);
    let (tables, chunks) = Default::default();
    Ok(Box::new(Minecraft(Arc::new(Common { settings, session_server, tables, chunks }))))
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
        let terrain = if self.0.settings.terrain { terrain::WANTED } else { &[] };
        Wants { always: session::WANTED, chat: chat::WANTED, sent: session::WATCHED, world: world::WANTED, terrain }
    }

    fn chat_pace(&self) -> ChatPace {
        if self.0.settings.stock_limits { chat::stock_pace() } else { ChatPace::Free }
    }

    fn verbs(&self) -> &crate::Verbs {
        ENTRY.verbs
    }

    fn closes_after_client(&self) -> bool {
        true
    }

    fn call(&self, function: &str, arguments: &[&[u8]]) -> Option<Outcome<Vec<u8>>> {
        let ("offline_uuid", [name]) = (function, arguments) else { return None };
        Some(Ok(offline_uuid(name).to_string().into()))
    }
}
