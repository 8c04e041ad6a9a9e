//! Lineage 1, as the L1J emulator speaks it.

mod chat;
mod login;
mod movement;
mod session;
mod settings;

use std::sync::Arc;

use bot_packets::{Protocol, Value};

use self::settings::Settings;
use super::Entry;
use crate::{Admission, Game, Session, SetupError, Vars, Wants};

pub(super) const ENTRY: Entry =
    Entry { name: "lineage", new, ask_version: None, demo_settings: "stock_limits = false" };

struct Lineage(Arc<Settings>);

fn new(protocol: &Protocol, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
    Ok(Box::new(Lineage(Arc::new(Settings::read(protocol, settings)?))))
}

/// A field that a fork has dropped reads as 0.
fn number(record: Value, field: &str) -> i64 {
    record.get(field).as_i64().unwrap_or_default()
}

fn text<'a>(record: Value<'a>, field: &str) -> &'a str {
    record.get(field).as_str().unwrap_or_default()
}

impl Game for Lineage {
    fn session(&self) -> Box<dyn Session> {
        Box::new(session::LineageSession::new(self.0.clone()))
    }

    fn wants(&self) -> Wants {
        Wants { always: session::WANTED, chat: chat::WANTED, sent: session::WATCHED, ..Wants::default() }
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
