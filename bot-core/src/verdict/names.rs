//! Catches misspelt counters and causes. One that is never counted reads 0, so a typo would pass most rules.

use std::collections::BTreeSet;

use bot_packets::schema::did_you_mean;
use serde::{Deserialize, Serialize};

use super::threshold::{Subject, Threshold, ThresholdError};
use crate::cause;
use crate::metrics::{ACTIONS_DROPPED, Metrics, OVERFLOW};

/// What sockbot counts for a bot by itself.
const BUILT_IN_COUNTERS: &[&str] = &[ACTIONS_DROPPED, "chats_dropped", "reconnects", "ticks_skipped"];

/// The names of one kind that a run's own code can give, besides the built-in ones.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    /// Those that are written out.
    pub known: BTreeSet<String>,
    /// How the computed names start. An empty one stands for any name.
    pub prefixes: BTreeSet<String>,
}

impl Names {
    /// Lets any name be a computed one.
    pub fn allow_any(&mut self) {
        self.prefixes.insert(String::new());
    }

    fn may_compute(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

/// The counters and causes that a run can have. By default it can have any.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// What its behaviours can count.
    pub counters: Names,
    /// What its session and scripts can raise.
    pub causes: Names,
}

impl Default for Vocabulary {
    fn default() -> Vocabulary {
        let mut any = Names::default();
        any.allow_any();
        Vocabulary { counters: any.clone(), causes: any }
    }
}

fn shared_causes() -> Vec<&'static str> {
    cause::ALL.iter().map(|cause| cause.name()).collect()
}

/// Names that differ only in their digits, such as `status_500` and `status_502`, are taken to be meant.
fn is_near_miss(one: &str, other: &str) -> bool {
    let without_digits = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    let slips = if one.len().max(other.len()) < 6 { 1 } else { 2 };
    one.len().abs_diff(other.len()) <= slips
        && without_digits(one) != without_digits(other)
        && strsim::osa_distance(&one.to_lowercase(), &other.to_lowercase()) <= slips
}

impl Vocabulary {
    /// Refuses a threshold on a cause that does not exist, or on a counter that nothing can count.
    pub fn check(&self, threshold: &Threshold) -> Result<(), ThresholdError> {
        let causes = shared_causes();
        let (name, own, built_in, complaint) = match &threshold.subject {
            Subject::Counter(name) => (name, &self.counters, BUILT_IN_COUNTERS, "no script counts"),
            Subject::Disconnects(Some(name)) => (name, &self.causes, &causes[..], "there is no cause"),
            _ => return Ok(()),
        };
        if own.known.contains(name) || own.may_compute(name) || built_in.contains(&name.as_str()) {
            return Ok(());
        }
        let candidates = own.known.iter().map(String::as_str).chain(built_in.iter().copied());
        Err(threshold.error(format!("{complaint} `{name}`{}", did_you_mean(name, candidates))))
    }

    /// Where names are computed, a typo shows only afterwards: its name was never counted, but one very like it was.
    pub(super) fn doubt(&self, threshold: &Threshold, metrics: &Metrics) -> Option<String> {
        let causes = shared_causes();
        let (name, own, built_in, counted): (_, _, _, Vec<&String>) = match &threshold.subject {
            Subject::Counter(name) => (name, &self.counters, BUILT_IN_COUNTERS, metrics.counters.keys().collect()),
            Subject::Disconnects(Some(name)) => (name, &self.causes, &causes[..], metrics.disconnects.keys().collect()),
            _ => return None,
        };
        if counted.contains(&name) || own.known.contains(name) || built_in.contains(&name.as_str()) {
            return None;
        }
        let nearest = counted.into_iter().find(|counted| is_near_miss(name, counted))?;
        Some(format!("`{name}` was never counted; did you mean `{nearest}`?"))
    }
}

impl Threshold {
    /// Refuses to judge, after a run, a name that some of its counts may have been folded away from, or a part that was
    /// not measured by itself.
    pub fn check_kept_apart(&self, metrics: &Metrics) -> Result<(), ThresholdError> {
        let watched = metrics.ruled.parts.get(&self.part);
        let was_watched = watched.zip(self.name()).is_some_and(|(watched, name)| watched.names.contains(name));
        if !self.part.is_whole() && !was_watched {
            return Err(self.error("the run did not measure that part by itself; give the run this threshold".into()));
        }
        let Some(name) = self.name().filter(|&name| !metrics.ruled.names.contains(name)) else { return Ok(()) };
        let has_folded = match self.subject {
            Subject::Bots(_) => false,
            Subject::Counter(_) => metrics.counters.contains_key(OVERFLOW),
            Subject::Disconnects(_) => metrics.disconnects.contains_key(OVERFLOW),
            Subject::Undecodable(_) => metrics.undecodable.contains_key(OVERFLOW),
            Subject::Checks { .. } => metrics.checks.contains_key(OVERFLOW),
            Subject::Gauge { .. } => metrics.gauges.contains_key(OVERFLOW),
            Subject::Percentile { .. } | Subject::Mean { .. } | Subject::Attempts { .. } | Subject::Rate { .. } => {
                metrics.timings.contains_key(OVERFLOW)
            }
        };
        if has_folded && name != OVERFLOW {
            let problem =
                format!("the run may have counted `{name}` as `{OVERFLOW}`; give the run itself this threshold");
            return Err(self.error(problem));
        }
        Ok(())
    }
}
