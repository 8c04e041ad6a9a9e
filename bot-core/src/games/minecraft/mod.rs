//! Minecraft Java Edition.

mod blocks;
mod causes;
mod chat;
mod chunk_delay;
mod click_block;
mod dialog;
mod hearing;
mod language;
mod login;
mod movement;
mod online;
mod packets;
mod physics;
pub(super) mod query;
mod refusals;
mod release;
mod routes;
mod screen;
mod session;
mod signing;
pub(super) mod terrain;
pub mod text;
mod tick_rate;
mod verbs;
mod walk;
mod world;

use std::sync::{Arc, OnceLock};

use bot_packets::games::minecraft::tables::{Tables, TablesError};
use bot_packets::{Protocol, Schema};
use futures::future::LocalBoxFuture;
use uuid::Uuid;

pub use self::blocks::{BlockQuery, WorldBlock};
use self::language::Language;
use self::online::Services;
#[cfg(feature = "minecraft-online")]
pub use self::online::{DeviceCode, SignedIn, sign_in};
use self::terrain::ChunkStore;
pub use self::verbs::controls::HoldControls;
pub use self::verbs::craft::Craft;
pub use self::verbs::dig::Dig;
pub use self::verbs::find_blocks::{BlockAt, FindBlocks};
pub use self::verbs::look_at::{LookAt, Sight};
pub use self::verbs::make_way::MakeWay;
pub use self::verbs::place::Place;
pub use self::verbs::smelt::Smelt;
pub use self::verbs::use_block::UseBlock;
use super::{Entry, read_settings};
pub use crate::kit::verbs::BlockPlace;
use crate::{ChatPace, Failure, Game, Outcome, Routes, Session, SetupError, Target, Vars, cause};

pub(super) const ENTRY: Entry = Entry {
    name: "minecraft",
    new,
    packets: packets::ALL,
    ask_version: Some(|dialect, target, settings| Box::pin(query::ask_version(dialect, target, settings))),
    demo_settings: "",
    path_settings: &["language_file", "sign_in_folder"],
    verbs: &verbs::VERBS,
    causes: causes::ALL,
};

#[derive(Debug, serde::Deserialize)]
struct Settings {
    locale: String,
    /// Empty for none.
    language_file: String,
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

/// What the bots of a run share. Without terrain, the tables are read only if a bot needs them.
struct Common {
    /// The protocol number.
    release: i32,
    settings: Settings,
    language: Arc<Language>,
    services: Arc<Services>,
    tables: OnceLock<Outcome<Arc<Tables>>>,
    chunks: OnceLock<Outcome<Arc<ChunkStore>>>,
}

impl Common {
    fn tables(&self, protocol: &Protocol) -> Outcome<Arc<Tables>> {
        self.tables.get_or_init(|| Tables::of(protocol).map(Arc::new).map_err(unusable)).clone()
    }

    fn chunks(&self, protocol: &Protocol) -> Outcome<Arc<ChunkStore>> {
        self.chunks.get_or_init(|| Ok(Arc::new(ChunkStore::new(self.release, self.tables(protocol)?)))).clone()
    }
}

fn unusable(error: TablesError) -> Failure {
    Failure::new(cause::BAD_SCRIPT, error.to_string())
}

struct Minecraft(Arc<Common>);

fn new(protocol: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    let settings: Settings = read_settings(settings)?;
    let release = release::of(protocol);
    let language = Arc::new(Language::read(&settings.language_file, &settings.locale)?);
    let services = Arc::new(Services::new(&settings.online)?);
    let common = Common { release, settings, language, services, tables: OnceLock::new(), chunks: OnceLock::new() };
    Ok(Box::new(Minecraft(Arc::new(common))))
}

/// The UUID that a server in offline mode gives a name.
fn offline_uuid(name: &[u8]) -> Uuid {
    use md5::Digest;
    let digest = md5::Md5::new().chain_update("OfflinePlayer:").chain_update(name).finalize();
    uuid::Builder::from_md5_bytes(digest.into()).into_uuid()
}

/// The number by which packets name a `block` in its default state, an `item` or an `entity`.
fn wire_id(kind: &str, name: &str, tables: &Tables) -> Option<i64> {
    match kind {
        "block" => {
            let blocks = tables.blocks();
            let wanted = blocks.named(name)?;
            let mut ids = 0..=i64::from(u16::MAX);
            // Before 1.13 not every state has a number.
            let exact = ids.clone().find(|&id| blocks.of_wire(id) == wanted.state());
            exact.or_else(|| ids.find(|&id| blocks.get(blocks.of_wire(id)).is_same_type(wanted)))
        }
        "item" => Some(tables.item_named(name).ok()??.number.into()),
        "entity" => tables.id("entities", name),
        _ => None,
    }
}

impl Game for Minecraft {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::MinecraftSession::new(self.0.clone()))
    }

    fn routes(&self, schema: &Schema) -> Routes {
        routes::routes(schema, &self.0)
    }

    fn prepare(&self, protocol: &Protocol) {
        if self.0.settings.terrain {
            let _ = self.0.tables(protocol);
            Tables::prepare_names();
        }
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

    fn text(&self, component: &serde_json::Value) -> Option<String> {
        Some(self.0.language.plain(&text::from_script(component)))
    }

    /// Pumpkin never closes the connection of a player who has left.
    fn answers_anew(&self, target: &Target) -> LocalBoxFuture<'static, bool> {
        Box::pin(query::answers(target.clone(), self.0.clone()))
    }

    fn call(&self, function: &str, arguments: &[&[u8]], protocol: &Protocol) -> Option<Outcome<Vec<u8>>> {
        match (function, arguments) {
            ("offline_uuid", [name]) => Some(Ok(offline_uuid(name).to_string().into())),
            ("id_of", [kind, name]) => Some(self.0.tables(protocol).and_then(|tables| {
                let [kind, name] = [kind, name].map(|text| String::from_utf8_lossy(text));
                let unknown = || Failure::script(format!("this version has no {kind} `{name}`"));
                Ok(wire_id(&kind, &name, &tables).ok_or_else(unknown)?.to_string().into())
            })),
            _ => None,
        }
    }
}
