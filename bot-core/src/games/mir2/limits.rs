//! Keeps a run within what a stock server allows one address, since most excesses block it for 24 hours.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bot_packets::{Protocol, Side, Tape};

use crate::games::read_settings;
use crate::{Admission, Allowance, Failure, Link, Outcome, SetupError, cause};

const LIFT: &str = "once the server's limits are raised, add --game stock_limits=false";
/// The server times its block from when it accepts a connection, which is later than the bot dials.
const CONNECT_MARGIN: Duration = Duration::from_millis(500);
const READ_WINDOW: Duration = Duration::from_secs(5);

/// The `[limits]` table, and what the run has used of it.
#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limits {
    seconds_between_connections: u16,
    connections: u64,
    reads_in_5_seconds: u32,
    new_accounts: u64,
    new_characters: u64,
    #[serde(skip)]
    accounts_tried: AtomicU64,
    #[serde(skip)]
    characters_tried: AtomicU64,
}

impl Limits {
    pub fn read(protocol: &Protocol) -> Result<Limits, SetupError> {
        read_settings(protocol.manifest.limits.clone())
    }

    pub fn admit(&self, bots: u64) -> Result<Admission, SetupError> {
        let Limits { connections, seconds_between_connections: seconds, .. } = *self;
        if bots > connections {
            return Err(SetupError::Limit(format!(
                "{bots} bots are more than the {connections} connections that the server allows one address (MaxIP); \
                 {LIFT}"
            )));
        }
        if seconds == 0 {
            return Ok(Admission::default());
        }
        let connect_gap = Duration::from_secs(seconds.into()) + CONNECT_MARGIN;
        let notice = format!(
            "bots connect {connect_gap:?} apart, as a stock server blocks an address for {seconds} s after each \
             connection (IPBlockSeconds); {LIFT}"
        );
        Ok(Admission { connect_gap, notice: (bots > 1).then_some(notice) })
    }

    /// A burst and a window's refill make four fifths of the limit. The rest is for writes that arrive in pieces.
    pub fn writes(&self) -> Allowance {
        let share = (self.reads_in_5_seconds / 5 * 2).max(1);
        Allowance::new(share, READ_WINDOW / share)
    }

    pub fn permit(&self, id: u32, body: &[u8], link: &Link) -> Outcome {
        let Some(def) = link.protocol().schema.by_id(link.wire().state(Side::Client), Side::Client, id) else {
            return Ok(());
        };
        if let Err(error) = link.wire().codec().decode(def, body, &mut Tape::default()) {
            let message = format!("not sent: a stock server blocks the address for 24 h for a broken body ({error})");
            return Err(Failure::new(cause::OVER_LIMIT, message));
        }
        let (what, limit, tried) = match &*def.name {
            "NewAccount" => ("accounts", self.new_accounts, &self.accounts_tried),
            "NewCharacter" => ("characters", self.new_characters, &self.characters_tried),
            _ => return Ok(()),
        };
        let rule = format!(
            "a stock server lets one address try {limit} new {what} until it restarts, then blocks it for 24 h"
        );
        // The server's count outlives a run. Going by the id too keeps a repeated or sharded run within it.
        let earlier = if link.id() > limit { limit } else { tried.fetch_add(1, Relaxed) };
        if earlier >= limit {
            return Err(Failure::new(cause::OVER_LIMIT, format!("{} was not sent: {rule}; {LIFT}", def.name)));
        }
        if earlier == 0 {
            tracing::warn!("creating {what}: {rule}; earlier runs count too");
        }
        Ok(())
    }
}
