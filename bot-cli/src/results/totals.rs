//! A run's figures as they add up.

use bot_core::Sample;
use bot_core::metrics::Metrics;

use super::{OnlineSeries, Timeline};
use crate::console;

#[derive(Debug, Default)]
pub struct Totals {
    pub metrics: Metrics,
    pub online_peak: u64,
    pub cpu_peak: f64,
    pub timeline: Timeline,
    pub online: OnlineSeries,
}

impl Totals {
    /// Takes the sample that covers this Unix second, and logs the failures that are new.
    pub fn add(&mut self, second: u64, sample: &Sample, charts_timings: bool) {
        self.metrics.add_and_tell(&sample.metrics, |message| console::error(&bot_core::text::printable(message)));
        self.timeline.push(second, sample, charts_timings);
        self.online_peak = sample.online_peak;
    }

    /// The metrics as they would be if the run ended with this sample, whose open attempts would be unanswered.
    pub fn as_of(&self, sample: &Sample) -> Metrics {
        let mut metrics = self.metrics.clone();
        metrics.add_timings(&sample.open);
        metrics
    }
}
