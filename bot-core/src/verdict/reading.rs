//! Reads a threshold's figure from the metrics.

use std::collections::BTreeMap;

use bot_packets::schema::did_you_mean;

use super::count_of;
use super::threshold::{BotFigure, Ending, GaugeFigure, Subject, Threshold};
use crate::metrics::{Metrics, Ranked, Rates, Ruled, Timing, WARM_UP, Window};

/// What a figure depends on besides the metrics.
#[derive(Clone, Copy)]
pub(super) struct Basis<'a> {
    /// All those of the run.
    pub thresholds: &'a [Threshold],
    pub ruled: &'a Ruled,
    pub online_peak: u64,
    /// What shares of the bots are taken of.
    pub started: u64,
    /// What rates are taken over.
    pub measured: Window,
}

pub(super) enum Reading {
    Value(f64),
    /// Failed attempts decide the figure, and they are slower than any limit.
    Failures {
        failed: u64,
        attempts: u64,
        slowest: f64,
    },
}

impl Reading {
    /// What the limit is compared with.
    pub fn judged_by(&self) -> f64 {
        match *self {
            Reading::Value(value) => value,
            Reading::Failures { .. } => f64::INFINITY,
        }
    }
}

/// How many attempts ended well in the warm-up.
fn left_out(timing: &Timing) -> u64 {
    timing.warm_up().map_or(0, Timing::count)
}

fn ranked(timing: &Timing, percent: f64) -> Option<Reading> {
    Some(match timing.ranked(percent)? {
        Ranked::Time(time) => Reading::Value(time),
        Ranked::Failed { slowest } => Reading::Failures { failed: timing.failed, attempts: timing.attempts(), slowest },
    })
}

impl Threshold {
    /// `None` if there is nothing to measure it by, which fails it.
    pub(super) fn read(&self, metrics: &Metrics, basis: &Basis) -> Option<Reading> {
        let Some(metrics) = self.own_part(metrics) else {
            return matches!(self.subject, Subject::Counter(_)).then_some(Reading::Value(0.0));
        };
        let reading = self.figure(metrics, basis)?;
        let holds = matches!(reading, Reading::Value(value) if self.holds_for(value));
        // An attempt that is still open can break a rule, but cannot show that one holds.
        if holds && self.rests_on_open_attempts(metrics) { None } else { Some(reading) }
    }

    /// `None` if nothing was measured in its part of the run.
    fn own_part<'a>(&self, metrics: &'a Metrics) -> Option<&'a Metrics> {
        if self.part.is_whole() { Some(metrics) } else { metrics.parts.get(&self.part) }
    }

    /// Why it has no reading, where there is more to say than that.
    pub(super) fn explain_absence(&self, metrics: &Metrics) -> Option<String> {
        let own = self.own_part(metrics);
        let in_warm_up = match (self.timing(), self.gauge()) {
            (Some(name), _) => own?.timings.get(name).filter(|timing| timing.count() == 0).map(left_out)?,
            (_, Some(name)) => match own.and_then(|own| own.warm_up_gauges.get(name)) {
                Some(gauge) => gauge.count,
                None if metrics.whole_gauges().contains_key(name) => return None,
                None => {
                    let hint = did_you_mean(name, metrics.whole_gauges().keys().map(String::as_str));
                    return Some(format!("`{name}` was never set{hint}"));
                }
            },
            _ => return None,
        };
        let samples = count_of(in_warm_up, "sample");
        (in_warm_up > 0).then(|| format!("only {samples} in the warm-up; `{{stage={WARM_UP}}}` judges those"))
    }

    /// Whether another threshold says how many of its timing's attempts may fail, so that they are not ranked as slowest.
    fn leaves_failures_out(&self, basis: &Basis) -> bool {
        let rules_them = |other: &Threshold| other.limits_failures() && other.timing() == self.timing();
        basis.thresholds.iter().any(|other| rules_them(other) && other.part.includes(&self.part))
    }

    fn rates(&self, timing: &Timing, basis: &Basis) -> Rates {
        let stage = basis.ruled.parts.get(&self.part).map(|watched| watched.window).unwrap_or_default();
        let judged = if self.part.is_warm_up() { stage } else { basis.ruled.judged };
        Rates::of(timing, basis.measured.within(stage), judged)
    }

    fn rests_on_open_attempts(&self, metrics: &Metrics) -> bool {
        let timing = |name| metrics.timings.get(name);
        match &self.subject {
            Subject::Percentile { name, .. } | Subject::Mean { name } => timing(name).is_some_and(|it| it.count() == 0),
            Subject::Attempts { name, ending: Ending::Timed | Ending::Failed } | Subject::Rate { name, .. } => {
                timing(name).is_some_and(|it| it.count() + left_out(it) + it.failed == 0)
            }
            _ => false,
        }
    }

    fn figure(&self, metrics: &Metrics, basis: &Basis) -> Option<Reading> {
        let bots = metrics.bots;
        match &self.subject {
            Subject::Counter(name) => Some(Reading::Value(metrics.counters.get(name).copied().unwrap_or(0) as f64)),
            Subject::Percentile { name, percent } => {
                let timing = metrics.timings.get(name)?;
                if self.leaves_failures_out(basis) {
                    timing.percentile(*percent).map(Reading::Value)
                } else {
                    ranked(timing, *percent)
                }
            }
            Subject::Mean { name } => {
                let timing = metrics.timings.get(name)?;
                if timing.failed == 0 || self.leaves_failures_out(basis) {
                    timing.mean().map(Reading::Value)
                } else {
                    // One attempt without an end makes the mean as endless as the maximum.
                    ranked(timing, 100.0)
                }
            }
            Subject::Attempts { name, ending } => {
                let timing = metrics.timings.get(name)?;
                let part = match ending {
                    // Failures in the warm-up count, so a share is one of all the run's attempts.
                    Ending::Timed if self.is_percentage => timing.count() + left_out(timing),
                    Ending::Timed => timing.count(),
                    Ending::Skipped => return self.share(timing.skipped, timing.attempts() + timing.skipped),
                    Ending::Failed => timing.failed,
                    Ending::Unanswered => timing.unanswered,
                };
                self.share(part, timing.attempts() + left_out(timing))
            }
            Subject::Rate { name, of_failures } => {
                let rates = self.rates(metrics.timings.get(name)?, basis);
                if *of_failures { rates.failed_rate } else { rates.rate }.map(Reading::Value)
            }
            Subject::Gauge { name, figure } => {
                let gauge = metrics.gauges.get(name)?;
                Some(Reading::Value(match figure {
                    GaugeFigure::Min => gauge.min,
                    GaugeFigure::Max => gauge.max,
                    GaugeFigure::Mean => gauge.avg(),
                }))
            }
            Subject::Bots(figure) => {
                let part = match figure {
                    BotFigure::Started => bots.started,
                    BotFigure::Joined => bots.joined,
                    BotFigure::OnlinePeak => basis.online_peak,
                    BotFigure::Failed => bots.failed,
                };
                self.share(part, basis.started)
            }
            Subject::Disconnects(_) => self.share(self.sum(&metrics.disconnects, |&count| count), basis.started),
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
