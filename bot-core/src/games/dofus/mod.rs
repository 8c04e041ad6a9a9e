//! Dofus 2, as the emulators Stump (2.10) and Giny (2.68) speak it.

mod atlas;
mod causes;
mod chat;
mod credentials;
pub(super) mod data;
mod dialogue;
mod elements;
mod entities;
mod fight;
mod grid;
mod groups;
mod inventory;
mod login;
mod movement;
mod names;
mod packets;
mod party;
mod refusals;
mod regeneration;
mod route;
mod routes;
mod session;
mod settings;
mod verbs;
mod vitals;

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bot_packets::{Protocol, Schema};

use self::data::Named;
pub use self::fight::{FightResult, Loot, SpellChoice};
use self::settings::{Limits, Settings};
pub use self::verbs::fighting::*;
pub use self::verbs::using::*;
use super::Entry;
use crate::{Admission, Failure, Game, Outcome, Routes, Session, SetupError, Vars};

pub(super) const ENTRY: Entry = Entry {
    name: "dofus",
    new,
    packets: &[
        packets::login::PACKETS,
        packets::party::PACKETS,
        packets::playing::PACKETS,
        packets::using::PACKETS,
        packets::world::PACKETS,
        packets::fight::PACKETS,
    ],
    ask_version: None,
    demo_settings: "stock_limits = false",
    path_settings: &["maps", "data"],
    verbs: &verbs::VERBS,
    causes: causes::ALL,
};

/// This few bots are within every limit.
const UNPACED_BOTS: u64 = 10;

struct Dofus {
    settings: Arc<Settings>,
    /// Made when a server script first needs it.
    server_key: OnceLock<Outcome<credentials::ServerKey>>,
}

fn new(protocol: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    let settings = Settings::read(protocol, settings)?;
    Ok(Box::new(Dofus { settings: Arc::new(settings), server_key: OnceLock::new() }))
}

impl Dofus {
    fn name(&self, kind: &[u8], id: &[u8]) -> Outcome<Vec<u8>> {
        let named = Named::ALL.into_iter().find(|named| named.word().as_bytes() == kind);
        let id = str::from_utf8(id).ok().and_then(|id| id.parse().ok());
        let (Some(named), Some(id)) = (named, id) else {
            let words = Named::ALL.map(Named::word).join(", ");
            return Err(Failure::script(format!("`name` takes one of {words}, and a number")));
        };
        Ok(self.settings.data.name(named, id).into())
    }

    fn server_key(&self) -> Outcome<&credentials::ServerKey> {
        self.server_key.get_or_init(credentials::ServerKey::generate).as_ref().map_err(Failure::clone)
    }
}

impl Game for Dofus {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::DofusSession::new(self.settings.clone()))
    }

    fn routes(&self, schema: &Schema) -> Routes {
        routes::routes(schema)
    }

    fn admit(&self, bots: u64) -> Result<Admission, SetupError> {
        let Limits { connections_per_address, connect_gap_ms, .. } = self.settings.limits;
        if !self.settings.stock_limits || bots <= UNPACED_BOTS {
            return Ok(Admission::default());
        }
        let mut notice = match self.logins_in_flight() {
            Some(most) => format!("bots log in {most} at a time, since Stump loses tickets that arrive together"),
            None => format!("bots log in {connect_gap_ms} ms apart, as a stock login server needs"),
        };
        if let Some(most) = connections_per_address.filter(|&most| bots > most) {
            notice += &format!(", and a stock game server holds only {most} from one address (MaxIPConnexions)");
        }
        notice += "; on a server without such limits, add --game stock_limits=false";
        Ok(Admission { connect_gap: Duration::from_millis(connect_gap_ms), notice: Some(notice) })
    }

    fn logins_in_flight(&self) -> Option<NonZeroUsize> {
        self.settings.limits.logins_in_flight.filter(|_| self.settings.stock_limits)
    }

    fn verbs(&self) -> &crate::Verbs {
        ENTRY.verbs
    }

    fn closes_after_client(&self) -> bool {
        true
    }

    fn call(&self, function: &str, arguments: &[&[u8]], _: &Protocol) -> Option<Outcome<Vec<u8>>> {
        Some(match (function, arguments) {
            ("credentials", []) => Ok(self.settings.credentials.name().into()),
            ("rsa_public_key", []) => self.server_key().map(|key| key.public_der.clone()),
            ("rsa_decrypt", [block]) => self.server_key().and_then(|key| key.decrypt(block)),
            ("aes_encrypt", [key, plain]) => credentials::seal_ticket(key, plain),
            ("name", [kind, id]) => self.name(kind, id),
            _ => return None,
        })
    }
}
