//! Judges one level of a rising load, while its bots run on.

use std::collections::BTreeMap;
use std::time::Duration;

use super::threshold::{Ending, Subject, Threshold};
use super::{Criteria, Verdict, count_of, figure};
use crate::metrics::{Metrics, Timing};

/// Where no threshold says how long an attempt may take, it is overdue at this many times the slowest that ended well.
const OVERDUE_FACTOR: f64 = 5.0;
/// It is never overdue sooner than this.
const LEAST_OVERDUE_MS: f64 = 1000.0;
/// The share of the bots that may then be overdue.
const OVERDUE_PERCENT: u64 = 5;

/// A stretch of a run with a steady number of bots.
pub struct Level<'a> {
    /// What was measured during it. `bots.started` is how many it was to hold.
    pub metrics: Metrics,
    /// The attempts that were open at its end.
    pub open: &'a BTreeMap<String, Timing>,
    /// The timings of the whole run so far, which show how long the server usually takes.
    pub so_far: &'a BTreeMap<String, Timing>,
    /// The bots that were online at its end.
    pub online: u64,
    /// How long all its bots were there.
    pub hold: Duration,
}

impl Level<'_> {
    /// A bot that the server starves makes one attempt while the others make thousands, so it vanishes from a
    /// percentile of attempts. Here the percentile is taken of bots instead.
    fn starvation(&self, threshold: &Threshold) -> Option<String> {
        let Subject::Percentile { name, percent } = &threshold.subject else { return None };
        // The open attempts are not told apart by behaviour.
        if !threshold.part.is_whole() {
            return None;
        }
        let (starved, sentence) = self.waiting_over(name, threshold.limit)?;
        let bots = self.metrics.bots.started;
        let is_broken = threshold.is_upper_limit() && 100.0 * starved as f64 > (100.0 - percent) * bots as f64;
        is_broken.then_some(sentence)
    }

    /// Starvation in a timing for which no threshold says how many bots may wait.
    fn overdue(&self, name: &str) -> Option<String> {
        let slowest_ms = self.so_far.get(name)?.whole().buckets().map(|(micros, _)| micros).max()? as f64 / 1000.0;
        let (starved, sentence) = self.waiting_over(name, LEAST_OVERDUE_MS.max(OVERDUE_FACTOR * slowest_ms))?;
        let is_broken = 100 * starved > OVERDUE_PERCENT * self.metrics.bots.started;
        is_broken.then(|| format!("`{name}` is no longer answered: {sentence}"))
    }

    /// How many bots have waited longer than both that and half the hold, and a sentence that says so.
    fn waiting_over(&self, name: &str, limit_ms: f64) -> Option<(u64, String)> {
        let too_long_ms = limit_ms.max(self.hold.as_secs_f64() * 1000.0 / 2.0);
        let ages = self.open.get(name)?.lower_bound_buckets();
        let waiting: u64 =
            ages.filter(|&(micros, _)| micros as f64 / 1000.0 > too_long_ms).map(|(_, count)| count).sum();
        let bots = self.metrics.bots.started;
        let starved = waiting.min(bots);
        Some((starved, format!("{starved} of {} waited over {}", count_of(bots, "bot"), figure(too_long_ms, "ms"))))
    }
}

impl Threshold {
    /// Whether it says how many of that timing's attempts may be waiting, or for how long.
    fn rules_waiting(&self, timing: &str) -> bool {
        match &self.subject {
            Subject::Percentile { name, .. } | Subject::Attempts { name, ending: Ending::Unanswered } => {
                name == timing && self.part.is_whole()
            }
            _ => false,
        }
    }
}

impl Criteria {
    /// Like [`Criteria::judge`], but open attempts count as unanswered, and every bot must be online or have failed.
    pub fn judge_level(&self, mut level: Level) -> Verdict {
        level.metrics.add_timings(level.open);
        let mut thresholds = self.judge_thresholds(&level.metrics, level.online);
        for (threshold, judged) in self.thresholds.iter().zip(&mut thresholds) {
            if judged.passed == Some(true)
                && let Some(starvation) = level.starvation(threshold)
            {
                judged.passed = Some(false);
                judged.reason = Some(starvation);
            }
        }
        let mut verdict = self.conclude(thresholds, &level.metrics);
        let unruled = level.open.keys().filter(|name| !self.thresholds.iter().any(|it| it.rules_waiting(name)));
        verdict.problems.extend(unruled.filter_map(|name| level.overdue(name)));
        let bots = level.metrics.bots;
        let absent = bots.started.saturating_sub(level.online + bots.failed);
        if absent > 0 {
            verdict.problems.push(format!("{} had not failed, but were not online either", count_of(absent, "bot")));
        }
        verdict
    }
}
