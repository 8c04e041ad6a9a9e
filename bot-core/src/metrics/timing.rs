//! Durations in an HDR histogram: microseconds to three significant digits, however many there are.

use std::time::Duration;

use hdrhistogram::Histogram;

/// Longer times are recorded as this, which bounds the histogram.
const LONGEST_MICROS: u64 = 30 * 24 * 3600 * 1_000_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Timing {
    micros: Histogram<u64>,
    /// Attempts that ended in an error. They are not among the samples.
    pub failed: u64,
}

impl Default for Timing {
    fn default() -> Self {
        Timing { micros: Histogram::new(3).expect("three digits are within what HDR allows"), failed: 0 }
    }
}

impl Timing {
    /// `None` is a failed attempt.
    pub fn record(&mut self, time: Option<Duration>) {
        match time {
            Some(time) => self.record_micros(time.as_micros().try_into().unwrap_or(u64::MAX), 1),
            None => self.failed += 1,
        }
    }

    pub fn record_micros(&mut self, micros: u64, count: u64) {
        self.micros.record_n(micros.min(LONGEST_MICROS), count).expect("the histogram grows to fit");
    }

    pub fn add(&mut self, other: &Timing) {
        self.micros.add(&other.micros).expect("the histogram grows to fit");
        self.failed += other.failed;
    }

    pub fn count(&self) -> u64 {
        self.micros.len()
    }

    /// In milliseconds; 100 is the maximum. `None` without samples.
    pub fn percentile(&self, percent: f64) -> Option<f64> {
        (self.count() > 0).then(|| self.micros.value_at_percentile(percent) as f64 / 1000.0)
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count() > 0).then(|| self.micros.mean() / 1000.0)
    }

    /// Each occupied bucket as microseconds and a count. Recording these again gives the same histogram.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.micros.iter_recorded().map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value()))
    }
}
