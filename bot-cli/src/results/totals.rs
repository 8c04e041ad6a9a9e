//! A run's figures as they add up.

use std::collections::BTreeMap;

use bot_core::Sample;
use bot_core::metrics::{MAX_NAMES, Metrics};

use super::{OnlineSeries, Timeline};
use crate::console;

#[derive(Debug, Default)]
pub struct Totals {
    pub metrics: Metrics,
    pub online_peak: u64,
    pub cpu_peak: f64,
    pub timeline: Timeline,
    pub online: OnlineSeries,
    /// Each gauge's mean in the last second in which it was set.
    pub latest_gauges: BTreeMap<String, f64>,
}

impl Totals {
    /// Takes the sample that covers this Unix second, and logs the failures that are new.
    pub fn add(&mut self, second: u64, sample: &Sample, charts_timings: bool) {
        self.metrics.add_and_tell(&sample.metrics, |message| console::error(&bot_core::text::printable(message)));
        self.timeline.push(second, sample, charts_timings);
        for (name, gauge) in sample.metrics.whole_gauges() {
            let is_kept = self.latest_gauges.contains_key(&name) || self.metrics.ruled.names.contains(&name);
            if is_kept || self.latest_gauges.len() < MAX_NAMES {
                self.latest_gauges.insert(name, gauge.avg());
            }
        }
        self.online_peak = sample.online_peak;
    }

    /// The metrics as they would be if the run ended with this sample, whose open attempts would be unanswered.
    pub fn as_of(&self, sample: &Sample) -> Metrics {
        let mut metrics = self.metrics.clone();
        metrics.add_timings(&sample.open);
        metrics
    }
}
