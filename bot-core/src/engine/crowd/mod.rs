//! What the bots of one process do together, whichever threads they are on: keep up a rate, and wait for each other.

mod meetings;
mod rates;

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use meetings::Meetings;
use rates::Rates;

use super::Bot;

/// What a run's schedule and behaviours say of who takes part in a rate or a meeting.
pub(crate) trait Plan: Send + Sync {
    fn role_of(&self, bot: u64) -> PlannedRole;

    /// The roles that have bots in this process, and can use that name.
    fn roles_using(&self, name: &str) -> Vec<PlannedRole>;

    /// This process's place among the shards whose bots can use that name.
    fn share_of(&self, name: &str) -> Share;

    /// When the last bot is to start.
    fn last_start(&self) -> Instant;
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct PlannedRole {
    pub index: usize,
    /// How many bots it has in this process.
    pub bots: u64,
}

/// One of several equal parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Share {
    /// From 0.
    pub place: u64,
    pub of: u64,
}

#[derive(Default)]
pub(crate) struct Crowd {
    /// A prompt's bot and a server's connections have none.
    pub plan: OnceLock<Arc<dyn Plan>>,
    pub rates: Rates,
    pub meetings: Meetings,
}

impl Crowd {
    pub fn plan(&self) -> Option<&dyn Plan> {
        self.plan.get().map(|plan| &**plan)
    }

    /// That bot has ended or will never start, so nobody waits for it any more.
    pub fn strike_off(&self, bot: u64) {
        self.meetings.strike_off(bot, self.plan());
    }
}

impl Bot {
    /// The bot is over.
    pub(super) fn leave_crowd(&self) {
        let worker = self.worker();
        let state = self.state();
        // What came due while it waited for the server's last answers was no longer its to do.
        let stopped_at = state.overtime.as_ref().map_or_else(|| worker.now(), |overtime| overtime.began);
        let stopped_at = state.stop_at.map_or(stopped_at, |end| end.min(stopped_at));
        drop(state);
        worker.shared.crowd.rates.leave_all(self, stopped_at);
        worker.shared.crowd.strike_off(self.id());
    }
}
