//! Whether a run passed: its thresholds, and the rules that hold without any.
//!
//! ```
//! use bot_core::metrics::Metrics;
//! use bot_core::verdict::Criteria;
//!
//! let criteria = Criteria::new(vec!["counters.moves >= 10".parse()?]);
//! let verdict = criteria.judge(&Metrics::default(), 0);
//! assert_eq!(verdict.problems, ["the threshold `counters.moves >= 10` is broken: 0"]);
//! # Ok::<(), bot_core::verdict::ThresholdError>(())
//! ```
//!
//! [`Swarm::run_judged`](crate::Swarm::run_judged) runs a swarm and judges it in one step.

mod fail_fast;
mod level;
mod names;
mod reading;
#[cfg(test)]
mod tests;
mod threshold;
mod wording;

pub use fail_fast::FailFast;
pub use level::Level;
pub use names::{Names, Vocabulary};
use reading::{Basis, Reading};
use serde::{Deserialize, Serialize};
use threshold::{BotFigure, Ending, Subject};
pub use threshold::{Threshold, ThresholdError};
pub use wording::{count_of, figure};

use crate::metrics::{ACTIONS_DROPPED, Metrics, Outline, Ruled, Watched};

/// How much of a run the metrics are from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    /// All of it.
    #[default]
    Whole,
    /// One shard, which leaves the rules that ask for a total to the merge.
    Shard {
        /// Some behaviour runs only in other shards, so rules without samples are left to the merge too.
        lacks_a_role: bool,
    },
}

/// What a run is judged by.
#[derive(Debug, Clone, Default)]
pub struct Criteria {
    /// Each must hold.
    pub thresholds: Vec<Threshold>,
    /// The names that the run can count, by which a misspelt threshold is told from one that is simply 0.
    pub vocabulary: Vocabulary,
    /// Which thresholds can be decided.
    pub scope: Scope,
    /// The run's warm-up, end, stages and behaviours.
    pub outline: Outline,
}

/// One threshold's outcome.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judged {
    /// As it was written.
    pub rule: String,
    /// `None` in a shard, for a rule that only the merge can judge.
    pub passed: Option<bool>,
    /// `None` if nothing was measured.
    pub value: Option<f64>,
    /// `ms`, `%`, `/s` or empty.
    pub unit: String,
    /// Why the rule was not judged by `value` alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Judged {
    /// What was measured, for people.
    pub fn seen(&self) -> String {
        match (&self.reason, self.value) {
            (Some(reason), _) => reason.clone(),
            (None, Some(value)) => figure(value, &self.unit),
            (None, None) => "no samples".into(),
        }
    }

    /// The outcome in a word.
    pub fn mark(&self) -> &'static str {
        match self.passed {
            Some(true) => "ok",
            Some(false) => "BROKEN",
            None => "merge",
        }
    }

    /// The sentence for a rule that is broken.
    pub fn problem(&self) -> Option<String> {
        (self.passed == Some(false)).then(|| format!("the threshold `{}` is broken: {}", self.rule, self.seen()))
    }
}

/// Whether a run passed, and if not, why.
#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// In the order of [`Criteria::thresholds`].
    pub thresholds: Vec<Judged>,
    /// Empty if it passed.
    pub problems: Vec<String>,
}

impl Verdict {
    /// Whether there is no problem.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }
}

impl Criteria {
    /// For a whole run that may count any name.
    pub fn new(thresholds: Vec<Threshold>) -> Criteria {
        Criteria { thresholds, ..Criteria::default() }
    }

    /// What the bots must know of the thresholds, for [`Setup::ruled`](crate::Setup::ruled).
    pub fn ruled(&self) -> Ruled {
        let mut ruled = Ruled { judged: self.outline.judged, ..Ruled::default() };
        for threshold in &self.thresholds {
            let Some(name) = threshold.name().map(String::from) else { continue };
            ruled.names.insert(name.clone());
            let part = &threshold.part;
            if !part.is_whole() {
                // A part that the run does not have is never measured, which fails its thresholds.
                if let (Ok(window), Ok(roles)) = (self.outline.window(part), self.outline.roles(part)) {
                    let watched = Watched { names: Default::default(), window, roles };
                    ruled.parts.entry(part.clone()).or_insert(watched).names.insert(name);
                }
            } else if threshold.limits_failures() {
                ruled.may_fail.insert(name);
            } else if matches!(threshold.subject, Subject::Attempts { ending: Ending::Unanswered, .. }) {
                ruled.may_go_unanswered.insert(name);
            }
        }
        ruled
    }

    /// Judges what a run measured. `online_peak` is that of its last [`Sample`](crate::Sample).
    pub fn judge(&self, metrics: &Metrics, online_peak: u64) -> Verdict {
        self.conclude(self.judge_thresholds(metrics, online_peak), metrics)
    }

    fn basis<'a>(&'a self, metrics: &Metrics, online_peak: u64, ruled: &'a Ruled) -> Basis<'a> {
        let started = metrics.bots.started;
        Basis { thresholds: &self.thresholds, ruled, online_peak, started, measured: metrics.window() }
    }

    fn judge_thresholds(&self, metrics: &Metrics, online_peak: u64) -> Vec<Judged> {
        let ruled = self.ruled();
        let basis = self.basis(metrics, online_peak, &ruled);
        let judge = |threshold: &Threshold| {
            let mut judged = Judged {
                rule: threshold.rule.clone(),
                passed: Some(false),
                value: None,
                unit: threshold.unit().into(),
                reason: None,
            };
            match threshold.read(metrics, &basis) {
                Some(Reading::Value(value)) => {
                    judged.value = Some(value);
                    judged.passed = Some(threshold.holds_for(value));
                }
                Some(Reading::Failures { failed, attempts, slowest }) => {
                    judged.value = Some(slowest);
                    judged.passed = Some(threshold.holds_for(f64::INFINITY));
                    judged.reason = Some(format!("{failed} of {} failed", count_of(attempts, "attempt")));
                }
                None => judged.reason = threshold.explain_absence(metrics),
            }
            // Another shard may have the samples: its bots may be those of that stage, or it may watch the server.
            let may_be_elsewhere = !threshold.part.is_whole() || threshold.gauge().is_some();
            if let Scope::Shard { lacks_a_role } = self.scope
                && (threshold.needs_every_shard() || ((lacks_a_role || may_be_elsewhere) && judged.value.is_none()))
            {
                judged.passed = None;
            } else if let Some(doubt) = self.vocabulary.doubt(threshold, metrics) {
                judged.passed = Some(false);
                judged.reason = Some(doubt);
            }
            judged
        };
        self.thresholds.iter().map(judge).collect()
    }

    /// How many actions of a fixed rate were dropped after the warm-up, with no threshold to allow for it.
    ///
    /// The counter knows neither their timing nor their moment, and a timing's `skipped` also holds ticks of `every`.
    fn unexcused_drops(&self, metrics: &Metrics) -> u64 {
        let dropped = metrics.counters.get(ACTIONS_DROPPED).map_or(0, |&count| count.max(0) as u64);
        let is_unruled = |name: &str| !self.thresholds.iter().any(|it| it.limits_skipped(name));
        let skipped = metrics.timings.iter().filter(|(name, _)| is_unruled(name)).map(|(_, timing)| timing.skipped);
        dropped.min(skipped.sum())
    }

    /// Adds what fails a run unless a threshold allows for it.
    fn conclude(&self, thresholds: Vec<Judged>, metrics: &Metrics) -> Verdict {
        let mut problems: Vec<_> = thresholds.iter().filter_map(Judged::problem).collect();
        let bots = metrics.bots;
        if bots.failed > 0 && !self.thresholds.iter().any(|it| it.subject == Subject::Bots(BotFigure::Failed)) {
            problems.push(format!("{} of {} failed", bots.failed, count_of(bots.started, "bot")));
        }
        for (name, check) in &metrics.checks {
            if check.failed > 0 && !self.thresholds.iter().any(|it| it.limits_failures_of_check(name)) {
                let times = count_of(check.passed + check.failed, "time");
                problems.push(format!("the check `{name}` failed {} of {times}", check.failed));
            }
        }
        for (packet, group) in &metrics.undecodable {
            if !self.thresholds.iter().any(|it| it.limits_undecodable(packet)) {
                problems.push(format!("the packet `{packet}` was undecodable {}", count_of(group.count, "time")));
            }
        }
        if let dropped @ 1.. = self.unexcused_drops(metrics) {
            problems.push(format!("{} of a fixed rate found no free bot", count_of(dropped, "action")));
        }
        if metrics.generator.starts_missed > 0 {
            problems.push(format!("{} never started", count_of(metrics.generator.starts_missed, "bot")));
        }
        Verdict { thresholds, problems }
    }
}
