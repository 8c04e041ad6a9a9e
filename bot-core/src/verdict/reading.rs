//! Reads a threshold's figure from the metrics.

use std::collections::BTreeMap;

use super::threshold::{BotFigure, Ending, Subject, Threshold};
use crate::metrics::{Metrics, Ranked, Ruled, Timing};

pub(super) enum Reading {
    Value(f64),
    /// Failed attempts decide the figure, and they are slower than any limit.
    Failures {
        failed: u64,
        attempts: u64,
        slowest: f64,
    },
}

fn ranked(timing: &Timing, percent: f64) -> Option<Reading> {
    Some(match timing.ranked(percent)? {
        Ranked::Time(time) => Reading::Value(time),
        Ranked::Failed { slowest } => Reading::Failures { failed: timing.failed, attempts: timing.attempts(), slowest },
    })
}

impl Threshold {
    /// `None` if there is nothing to measure it by, which fails it.
    pub(super) fn read(&self, metrics: &Metrics, online_peak: u64, ruled: &Ruled) -> Option<Reading> {
        let reading = self.figure(metrics, online_peak, ruled)?;
        let holds = matches!(reading, Reading::Value(value) if self.holds_for(value));
        // An attempt that is still open can break a rule, but cannot show that one holds.
        if holds && self.rests_on_open_attempts(metrics) { None } else { Some(reading) }
    }

    fn rests_on_open_attempts(&self, metrics: &Metrics) -> bool {
        let timing = |name| metrics.timings.get(name);
        match &self.subject {
            Subject::Percentile { name, .. } | Subject::Mean { name } => timing(name).is_some_and(|it| it.count() == 0),
            Subject::Attempts { name, ending: Ending::Timed | Ending::Failed } => {
                timing(name).is_some_and(|it| it.count() + it.failed == 0)
            }
            _ => false,
        }
    }

    fn figure(&self, metrics: &Metrics, online_peak: u64, ruled: &Ruled) -> Option<Reading> {
        let bots = metrics.bots;
        match &self.subject {
            Subject::Counter(name) => Some(Reading::Value(metrics.counters.get(name).copied().unwrap_or(0) as f64)),
            Subject::Percentile { name, percent } => {
                let timing = metrics.timings.get(name)?;
                if ruled.may_fail.contains(name) {
                    timing.percentile(*percent).map(Reading::Value)
                } else {
                    ranked(timing, *percent)
                }
            }
            Subject::Mean { name } => {
                let timing = metrics.timings.get(name)?;
                if timing.failed == 0 || ruled.may_fail.contains(name) {
                    timing.mean().map(Reading::Value)
                } else {
                    // One attempt without an end makes the mean as endless as the maximum.
                    ranked(timing, 100.0)
                }
            }
            Subject::Attempts { name, ending } => {
                let timing = metrics.timings.get(name)?;
                let part = match ending {
                    Ending::Timed => timing.count(),
                    Ending::Failed => timing.failed,
                    Ending::Unanswered => timing.unanswered,
                };
                self.share(part, timing.attempts())
            }
            Subject::Bots(figure) => {
                let part = match figure {
                    BotFigure::Started => bots.started,
                    BotFigure::Joined => bots.joined,
                    BotFigure::OnlinePeak => online_peak,
                    BotFigure::Failed => bots.failed,
                };
                self.share(part, bots.started)
            }
            Subject::Disconnects(_) => self.share(self.sum(&metrics.disconnects, |&count| count), bots.started),
            Subject::Undecodable(_) => {
                let received = self.sum(&metrics.traffic.received, |traffic| traffic.packets);
                // A packet that never came was never undecodable.
                self.share(self.sum(&metrics.undecodable, |group| group.count), received.max(1))
            }
            Subject::Checks { passed, .. } => {
                let passes = self.sum(&metrics.checks, |check| check.passed);
                let failures = self.sum(&metrics.checks, |check| check.failed);
                if passes + failures == 0 {
                    return None;
                }
                self.share(if *passed { passes } else { failures }, passes + failures)
            }
        }
    }

    /// Over the names that it covers.
    fn sum<T>(&self, by_name: &BTreeMap<String, T>, count: impl Fn(&T) -> u64) -> u64 {
        by_name.iter().filter(|(name, _)| self.covers(name)).map(|(_, item)| count(item)).sum()
    }

    fn share(&self, part: u64, whole: u64) -> Option<Reading> {
        if self.is_percentage {
            (whole > 0).then(|| Reading::Value(100.0 * part as f64 / whole as f64))
        } else {
            Some(Reading::Value(part as f64))
        }
    }
}
