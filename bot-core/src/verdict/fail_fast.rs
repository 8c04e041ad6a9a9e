//! Tells when a run can no longer pass, whatever happens in the rest of it.

use std::collections::{BTreeMap, BTreeSet};

use super::reading::{Basis, Reading};
use super::threshold::{Ending, GaugeFigure, Subject, Threshold};
use super::{Criteria, Scope};
use crate::metrics::{Metrics, Ruled, Timing, Window};

/// Follows one run from sample to sample.
///
/// A shard is lost only if the whole run is, since its end would fail the merge.
#[derive(Debug, Default)]
pub struct FailFast {
    /// The thresholds, by index, whose stage had nothing left open at the sample before. A sample's metrics are taken
    /// just before its open attempts, so only the next one is sure to hold all of that stage.
    settled: BTreeSet<usize>,
}

impl FailFast {
    /// Why the run cannot pass any more, if that is so. `so_far` is the sum of its samples, and `online_peak` and `open`
    /// are those of the newest.
    pub fn reason(
        &mut self,
        criteria: &Criteria,
        so_far: &Metrics,
        online_peak: u64,
        open: &BTreeMap<String, Timing>,
    ) -> Option<String> {
        if let Some(problem) = criteria.conclude(Vec::new(), so_far).problems.into_iter().next() {
            return Some(problem);
        }
        let ruled = criteria.ruled();
        let now = criteria.basis(so_far, online_peak, &ruled);
        // Shares of the bots and rates are at their lowest if every bot starts and the run lasts its whole time.
        let at_best = Basis {
            started: criteria.outline.bots.unwrap_or(u64::MAX),
            measured: Window { from_s: 0.0, to_s: ruled.judged.to_s },
            ..now
        };
        for (index, threshold) in criteria.thresholds.iter().enumerate() {
            let is_lost = if self.settled.contains(&index) {
                !threshold.read(so_far, &now).is_some_and(|reading| threshold.holds_for(reading.judged_by()))
            } else {
                threshold.read(so_far, &at_best).is_some_and(|reading| threshold.is_past_saving(&reading, &at_best))
            };
            if is_lost {
                return Some(format!("the threshold `{}` cannot hold any more", threshold.rule));
            }
            if criteria.scope == Scope::Whole && threshold.is_settled(&ruled, now.measured, open) {
                self.settled.insert(index);
            }
        }
        None
    }
}

impl Threshold {
    /// Whether its stage is over, and every attempt that began in it has ended.
    fn is_settled(&self, ruled: &Ruled, measured: Window, open: &BTreeMap<String, Timing>) -> bool {
        let stage_end = ruled.parts.get(&self.part).and_then(|watched| watched.window.to_s);
        let oldest_ms = self.timing().and_then(|name| open.get(name)?.percentile(100.0)).unwrap_or(0.0);
        stage_end.zip(measured.to_s).is_some_and(|(end, now)| end <= now - oldest_ms / 1000.0)
    }

    /// Whether it holds for no figure that can still come of this one.
    fn is_past_saving(&self, reading: &Reading, basis: &Basis) -> bool {
        let value = reading.judged_by();
        let may_hold_between = |low: f64, high: f64| {
            self.holds_for(low)
                || self.holds_for(high)
                || ((low..=high).contains(&self.limit) && self.holds_for(self.limit))
        };
        let (low, high) = match &self.subject {
            Subject::Bots(_) if self.is_percentage => (value, 100.0),
            Subject::Bots(_) => (value, basis.started as f64),
            Subject::Disconnects(_) | Subject::Rate { .. } | Subject::Percentile { percent: 100.0, .. } => {
                (value, f64::INFINITY)
            }
            Subject::Gauge { figure: GaugeFigure::Max, .. } => (value, f64::INFINITY),
            Subject::Gauge { figure: GaugeFigure::Min, .. } => (f64::NEG_INFINITY, value),
            // One failed attempt makes the mean endless for good.
            Subject::Mean { .. } if value == f64::INFINITY => (value, value),
            Subject::Attempts { .. } | Subject::Checks { .. } | Subject::Undecodable(_) if !self.is_percentage => {
                (value, f64::INFINITY)
            }
            // Any other share can recover, but not all the way to none or to all.
            Subject::Attempts { ending: Ending::Timed, .. } | Subject::Checks { passed: true, .. } if value < 100.0 => {
                (0.0, 100f64.next_down())
            }
            Subject::Attempts { ending: Ending::Failed | Ending::Unanswered | Ending::Skipped, .. }
            | Subject::Checks { passed: false, .. }
            | Subject::Undecodable(_)
                if value > 0.0 =>
            {
                (0f64.next_up(), f64::INFINITY)
            }
            // A percentile or a mean can recover, and a script may count down.
            _ => return false,
        };
        !may_hold_between(low, high)
    }
}
