//! What a run's thresholds speak of, as far as the bots need to know.

use std::collections::BTreeSet;

/// Names of one kind beyond this many are all counted as [`OVERFLOW`].
pub const MAX_NAMES: usize = 500;
/// The name that stands for all those beyond [`MAX_NAMES`].
pub const OVERFLOW: &str = "(other)";

/// The names in a run's thresholds.
#[derive(Debug, Clone, Default)]
pub struct Ruled {
    /// Timings, counters, checks, causes and packets. None of them is ever counted as [`OVERFLOW`].
    pub names: BTreeSet<String>,
    /// Timings with a threshold on `.failed`. It decides, so their timeouts alone do not show a dead server.
    pub may_fail: BTreeSet<String>,
    /// Timings with a threshold on `.unanswered`, likewise.
    pub may_go_unanswered: BTreeSet<String>,
}

impl Ruled {
    /// What a new name is counted as, when there are `known` of its kind already.
    pub(crate) fn fold<'a>(&self, name: &'a str, known: usize) -> &'a str {
        if known < MAX_NAMES || self.names.contains(name) { name } else { OVERFLOW }
    }
}
