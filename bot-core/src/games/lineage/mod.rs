//! Lineage 1, as the L1J emulator speaks it.

mod causes;
mod chat;
mod company;
pub(super) mod data;
mod doors;
mod effects;
mod entities;
mod entry;
mod inventory;
mod items;
mod login;
mod messages;
mod movement;
pub(super) mod names;
mod packets;
mod portals;
mod routes;
mod session;
mod settings;
mod skills;
mod speed;
#[doc(hidden)]
pub mod terrain;
mod verbs;
mod vitals;
mod walk;
mod ways;
mod windows;

use std::path::Path;
use std::sync::Arc;

use bot_packets::{Protocol, Schema};

use self::settings::Settings;
pub use self::verbs::destroy::Destroy;
use super::Entry;
use crate::kit::files::read_at_most;
use crate::{Admission, Allowance, ChatPace, Game, Routes, Session, SetupError, Vars, Verbs};

pub(super) const ENTRY: Entry = Entry {
    name: "lineage",
    new,
    packets: &[packets::PACKETS],
    ask_version: None,
    demo_settings: "stock_limits = false",
    path_settings: &["maps", "map_table", "portal_table", "tables", "npc_actions", "names"],
    verbs: &verbs::VERBS,
    causes: causes::ALL,
};

// Actions, in `S_DOACTIONGFX` and `S_ATTACKPACKET`.
const SWINGS: i64 = 1;
const DIES: i64 = 8;
const PICKS_UP: i64 = 15;
/// In tiles. The server ignores a request to an NPC from further away.
const TALKING_REACH: u32 = 3;
/// Eight times the largest map.
const LARGEST_FILE: u64 = 64 << 20;

struct Lineage(Arc<Settings>);

fn new(protocol: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    Ok(Box::new(Lineage(Arc::new(Settings::read(protocol, settings)?))))
}

/// One of the user's data files.
fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(bot_packets::text_file::decode_lossy(&read_at_most(path, LARGEST_FILE)?))
}

impl Game for Lineage {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::LineageSession::new(self.0.clone()))
    }

    fn routes(&self, schema: &Schema) -> Routes {
        routes::routes(schema)
    }

    fn chat_pace(&self) -> ChatPace {
        ChatPace::Steady(Allowance::new(1, self.0.limits.chat_gap))
    }

    fn verbs(&self) -> &Verbs {
        ENTRY.verbs
    }

    fn closes_after_client(&self) -> bool {
        true
    }

    fn admit(&self, bots: u64) -> Result<Admission, SetupError> {
        let limits = &self.0.limits;
        if !self.0.stock_limits {
            return Ok(Admission::default());
        }
        let notice = (bots > limits.online).then(|| {
            format!(
                "A stock L1J server holds {} players and never answers further logins; raise MaximumOnlineUsers in its \
                 config/server.properties. Bots connect {} ms apart; --game stock_limits=false lifts that.",
                limits.online,
                limits.connect_gap.as_millis()
            )
        });
        Ok(Admission { connect_gap: limits.connect_gap, notice })
    }
}
