//! Judges one level of a rising load, while its bots run on.

use std::collections::BTreeMap;
use std::time::Duration;

use super::threshold::{Subject, Threshold};
use super::{Criteria, Verdict, count_of, figure};
use crate::metrics::{Metrics, Timing};

/// A stretch of a run with a steady number of bots.
pub struct Level<'a> {
    /// What was measured during it. `bots.started` is how many it was to hold.
    pub metrics: Metrics,
    /// The attempts that were open at its end.
    pub open: &'a BTreeMap<String, Timing>,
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
        let too_long_ms = threshold.limit.max(self.hold.as_secs_f64() * 1000.0 / 2.0);
        let ages = self.open.get(name)?.lower_bound_buckets();
        let waiting: u64 =
            ages.filter(|&(micros, _)| micros as f64 / 1000.0 > too_long_ms).map(|(_, count)| count).sum();
        let bots = self.metrics.bots.started;
        let starved = waiting.min(bots);
        let is_broken = threshold.is_upper_limit() && 100.0 * starved as f64 > (100.0 - percent) * bots as f64;
        is_broken.then(|| format!("{starved} of {} waited over {}", count_of(bots, "bot"), figure(too_long_ms, "ms")))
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
        let bots = level.metrics.bots;
        let absent = bots.started.saturating_sub(level.online + bots.failed);
        if absent > 0 {
            verdict.problems.push(format!("{} had not failed, but were not online either", count_of(absent, "bot")));
        }
        verdict
    }
}
