//! A reason to think that the server has stopped answering.

use std::time::{Duration, Instant};

use crate::metrics::{History, Ruled};
use crate::{Failure, cause};

/// How long a server is given for something that it usually does at once.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);

/// Something that the server owes a bot. If it has not come by the deadline when the bot ends, the bot has failed.
#[derive(Debug, Clone)]
pub struct Doubt {
    what: String,
    pub(crate) since: Instant,
    pub(crate) deadline: Instant,
}

impl Doubt {
    /// `what` is wrong `since` then, and it has never taken the server longer than `usual`.
    pub fn new(what: impl Into<String>, since: Instant, usual: Duration) -> Doubt {
        Doubt { what: what.into(), since, deadline: since + PATIENCE + 2 * usual }
    }

    /// `None` if the server has never answered that timing, or a threshold says how many may go unanswered.
    pub(crate) fn about(history: &History, since: Instant, ruled: &Ruled) -> Option<Doubt> {
        let usual = history.slowest.filter(|_| !ruled.may_go_unanswered.contains(&*history.name))?;
        Some(Doubt::new(format!("`{}` got no answer", history.name), since, usual))
    }

    /// The one that is decided first.
    pub fn first(doubts: impl IntoIterator<Item = Option<Doubt>>) -> Option<Doubt> {
        doubts.into_iter().flatten().min_by_key(|doubt| doubt.deadline)
    }

    pub(crate) fn failure(&self, now: Instant) -> Failure {
        let seconds = (now - self.since).as_secs();
        Failure::new(cause::SILENT, format!("the server has stopped answering: {} in the last {seconds} s", self.what))
    }
}
