//! Legend of Mir 2, as the Crystal server speaks it.

mod atlas;
mod causes;
mod chat;
mod company;
mod database;
mod dialogue;
mod effects;
mod facts;
mod inventory;
mod journey;
mod kinds;
mod limits;
mod login;
pub mod maps;
mod monsters;
mod movement;
mod npc_scripts;
mod packets;
mod planner;
mod quests;
mod refusals;
mod routes;
mod session;
mod settings;
mod skills;
mod stats;
mod teleporters;
mod tracker;
mod verbs;
mod vitals;

use std::sync::Arc;

use bot_packets::{Protocol, Schema};

use self::limits::Limits;
pub use self::quests::{Quest, QuestState};
use self::settings::Settings;
pub use self::verbs::quests::{AcceptQuest, FinishQuest, Quests};
use super::Entry;
use crate::{Admission, Allowance, ChatPace, Game, Link, Outcome, Routes, Session, SetupError, Vars, Verbs};

pub(super) const ENTRY: Entry = Entry {
    name: "mir2",
    new,
    packets: &[packets::PACKETS],
    ask_version: None,
    demo_settings: "stock_limits = false",
    path_settings: &["client_file", "maps", "database"],
    verbs: &verbs::VERBS,
    causes: causes::ALL,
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

impl Game for Mir2 {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::Mir2Session::new(self.settings.clone()))
    }

    fn routes(&self, schema: &Schema) -> Routes {
        routes::routes(schema)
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

    fn verbs(&self) -> &Verbs {
        ENTRY.verbs
    }

    fn closes_after_client(&self) -> bool {
        true
    }

    fn permit(&self, id: u32, body: &[u8], link: &Link) -> Outcome {
        self.limits.as_ref().map_or(Ok(()), |limits| limits.permit(id, body, link))
    }
}
