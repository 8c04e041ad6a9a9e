//! What a run's thresholds speak of, as far as the bots need to know.

use std::collections::{BTreeMap, BTreeSet};

use super::{Origin, Part, Window};

/// Names of one kind beyond this many are all counted as [`OVERFLOW`].
pub const MAX_NAMES: usize = 500;
/// The name that stands for all those beyond [`MAX_NAMES`].
pub const OVERFLOW: &str = "(other)";

/// The names in a run's thresholds, and the parts of the run that they judge.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ruled {
    /// Timings, counters, gauges, checks, causes and packets. None of them is ever counted as [`OVERFLOW`].
    pub names: BTreeSet<String>,
    /// Timings with a threshold on `.failed`. It decides, so their timeouts alone do not show a dead server.
    pub may_fail: BTreeSet<String>,
    /// Timings with a threshold on `.unanswered`, likewise.
    pub may_go_unanswered: BTreeSet<String>,
    /// From the end of the warm-up to the planned end of the run.
    pub judged: Window,
    pub(crate) parts: BTreeMap<Part, Watched>,
}

/// What is kept of one part of a run: only the names that thresholds ask of it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Watched {
    pub names: BTreeSet<String>,
    pub window: Window,
    /// `None` takes any bot's, and what comes from no bot.
    pub roles: Option<Vec<usize>>,
}

impl Watched {
    pub fn takes(&self, name: &str, origin: Origin) -> bool {
        self.window.contains(origin.began_s)
            && self.roles.as_ref().is_none_or(|roles| origin.role.is_some_and(|role| roles.contains(&role)))
            && self.names.contains(name)
    }
}

impl Ruled {
    /// What a new name is counted as, when there are `known` of its kind already.
    pub(crate) fn fold<'a>(&self, name: &'a str, known: usize) -> &'a str {
        if known < MAX_NAMES || self.names.contains(name) { name } else { OVERFLOW }
    }
}
