//! Enters a measurement: in the whole run or its warm-up, and in each part that a threshold asks it of.

use std::time::Duration;

use super::{Gauge, Metrics, Timing, entry};

/// When something was measured, in seconds from the start of the run, and by whom.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Origin {
    /// It decides the stage, so that a request which an overloaded server answers late counts against that load.
    pub began_s: f64,
    /// It decides the warm-up, so that a stall which outlasts the warm-up is not left out with it.
    pub ended_s: f64,
    /// `None` if it came from no bot, or if no threshold asks.
    pub role: Option<usize>,
}

/// What became of an attempt.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Measured {
    Answered(Duration),
    /// After that long, where that is known.
    Failed(Duration),
    Unanswered(Duration),
    /// That many ticks, or actions of a fixed rate, could not begin their attempts.
    Skipped {
        delay: Duration,
        count: u64,
    },
}

impl From<Option<Duration>> for Measured {
    fn from(time: Option<Duration>) -> Measured {
        time.map_or(Measured::Failed(Duration::ZERO), Measured::Answered)
    }
}

impl Timing {
    /// A warm-up excuses slowness, and never a failure or a missing answer.
    fn enter(&mut self, measured: Measured, in_warm_up: bool) {
        match measured {
            Measured::Failed(time) => self.record_failed(time),
            Measured::Unanswered(age) => self.record_unanswered(age),
            _ if in_warm_up => self.warm_up_mut().enter(measured, false),
            Measured::Answered(time) => self.record(Some(time)),
            Measured::Skipped { delay, count } => self.record_many_skipped(delay, count),
        }
    }
}

impl Metrics {
    /// `enter` is also told whether the warm-up leaves the measurement out.
    fn measure(&mut self, name: &str, origin: Origin, enter: impl Fn(&mut Metrics, bool)) {
        let in_warm_up = origin.ended_s < self.ruled.judged.from_s;
        enter(self, in_warm_up);
        for (part, _) in self.ruled.parts.iter().filter(|(_, watched)| watched.takes(name, origin)) {
            let own = match self.parts.get_mut(part) {
                Some(own) => own,
                None => self.parts.entry(part.clone()).or_default(),
            };
            enter(own, in_warm_up && !part.is_warm_up());
        }
    }

    pub(crate) fn time(&mut self, name: &str, measured: Measured, origin: Origin) {
        self.measure(name, origin, |metrics, in_warm_up| {
            entry(&mut metrics.timings, name, &metrics.ruled).enter(measured, in_warm_up);
        });
    }

    pub(crate) fn count_from(&mut self, name: &str, amount: i64, origin: Origin) {
        self.measure(name, origin, |metrics, _| metrics.count(name, amount));
    }

    /// A value that is not finite is no reading.
    pub(crate) fn gauge(&mut self, name: &str, value: f64, origin: Origin) {
        if !value.is_finite() {
            return;
        }
        self.measure(name, origin, |metrics, in_warm_up| {
            let gauges = if in_warm_up { &mut metrics.warm_up_gauges } else { &mut metrics.gauges };
            entry(gauges, name, &metrics.ruled).add(&Gauge::of(value));
        });
    }
}
