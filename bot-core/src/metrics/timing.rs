//! Durations in an HDR histogram: microseconds to three significant digits, however many there are.

use std::borrow::Cow;
use std::time::Duration;

use hdrhistogram::Histogram;

/// Longer times are recorded as this, which bounds the histogram.
const LONGEST_MICROS: u64 = 30 * 24 * 3600 * 1_000_000;

/// All the attempts of one name. Each is a sample, has failed, or is unanswered.
///
/// Those that ended well in a run's warm-up are [kept apart](Timing::warm_up), and are in none of its figures.
#[derive(Debug, Clone, PartialEq)]
pub struct Timing {
    samples: Histogram<u64>,
    /// The least that unanswered attempts and skipped ticks would have taken. Most timings have none.
    lower_bounds: Option<Histogram<u64>>,
    warm_up: Option<Box<Timing>>,
    /// Attempts that ended in an error.
    pub failed: u64,
    /// The longest that one of those took to fail, where that is known.
    pub slowest_failure: Duration,
    /// Attempts that were still open when their bot ended.
    pub unanswered: u64,
    /// Ticks of `every` whose last attempt was still open, and actions of a fixed rate for which no bot was free.
    pub skipped: u64,
}

/// A percentile among attempts of which some may have failed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ranked {
    /// In milliseconds.
    Time(f64),
    /// The percentile falls among the failed attempts, which are slower than any limit.
    Failed {
        /// The longest time known of any attempt, in milliseconds. It is for showing, not for judging.
        slowest: f64,
    },
}

fn new_histogram() -> Histogram<u64> {
    Histogram::new(3).expect("three digits are within what HDR allows")
}

fn record_in(histogram: &mut Histogram<u64>, micros: u64, count: u64) {
    histogram.record_n(micros.min(LONGEST_MICROS), count).expect("the histogram grows to fit");
}

fn micros_of(time: Duration) -> u64 {
    time.as_micros().try_into().unwrap_or(u64::MAX)
}

fn buckets_of(histogram: &Histogram<u64>) -> impl Iterator<Item = (u64, u64)> {
    histogram.iter_recorded().map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value()))
}

impl Default for Timing {
    fn default() -> Self {
        Timing {
            samples: new_histogram(),
            lower_bounds: None,
            warm_up: None,
            failed: 0,
            slowest_failure: Duration::ZERO,
            unanswered: 0,
            skipped: 0,
        }
    }
}

impl Timing {
    /// Adds a sample, or with `None` a failed attempt of unknown length.
    pub fn record(&mut self, time: Option<Duration>) {
        match time {
            Some(time) => self.record_micros(micros_of(time), 1),
            None => self.failed += 1,
        }
    }

    /// Adds an attempt that failed after that long.
    pub fn record_failed(&mut self, time: Duration) {
        self.failed += 1;
        self.slowest_failure = self.slowest_failure.max(time);
    }

    /// Adds an attempt that has been open for that long.
    pub fn record_unanswered(&mut self, age: Duration) {
        self.unanswered += 1;
        self.record_lower_bound_micros(micros_of(age), 1);
    }

    /// Adds a tick that was due that long before the attempt in its way ended.
    pub fn record_skipped(&mut self, delay: Duration) {
        self.record_many_skipped(delay, 1);
    }

    pub(super) fn record_many_skipped(&mut self, delay: Duration, count: u64) {
        self.skipped += count;
        self.record_lower_bound_micros(micros_of(delay), count);
    }

    /// Adds one of [`Timing::buckets`].
    pub fn record_micros(&mut self, micros: u64, count: u64) {
        record_in(&mut self.samples, micros, count);
    }

    /// Adds one of [`Timing::lower_bound_buckets`]. It changes neither `unanswered` nor `skipped`.
    pub fn record_lower_bound_micros(&mut self, micros: u64, count: u64) {
        record_in(self.lower_bounds.get_or_insert_with(new_histogram), micros, count);
    }

    /// Adds all the attempts of `other`.
    pub fn add(&mut self, other: &Timing) {
        self.samples.add(&other.samples).expect("the histogram grows to fit");
        if let Some(bounds) = &other.lower_bounds {
            self.lower_bounds.get_or_insert_with(new_histogram).add(bounds).expect("the histogram grows to fit");
        }
        self.failed += other.failed;
        self.slowest_failure = self.slowest_failure.max(other.slowest_failure);
        self.unanswered += other.unanswered;
        self.skipped += other.skipped;
        if let Some(warm_up) = other.warm_up() {
            self.warm_up_mut().add(warm_up);
        }
    }

    /// What the warm-up has left out, if anything.
    pub fn warm_up(&self) -> Option<&Timing> {
        self.warm_up.as_deref()
    }

    /// The same, to add to.
    pub fn warm_up_mut(&mut self) -> &mut Timing {
        self.warm_up.get_or_insert_default()
    }

    /// The timing as it would be without a warm-up.
    pub fn whole(&self) -> Cow<'_, Timing> {
        let Some(warm_up) = self.warm_up() else { return Cow::Borrowed(self) };
        let mut whole = Timing { warm_up: None, ..self.clone() };
        whole.add(warm_up);
        Cow::Owned(whole)
    }

    /// How many attempts were timed to their end.
    pub fn count(&self) -> u64 {
        self.samples.len()
    }

    /// How many attempts began.
    pub fn attempts(&self) -> u64 {
        self.count() + self.failed + self.unanswered
    }

    /// A figure of the samples and lower bounds, in milliseconds.
    ///
    /// A lower bound can only show that things are worse than the samples say. A request sent just before the end is
    /// young, not fast, so the figure is never better than that of the samples alone.
    fn figure(&self, micros: impl Fn(&Histogram<u64>) -> f64) -> Option<f64> {
        let with_bounds = self.lower_bounds.as_ref().map(|bounds| bounds.clone() + &self.samples);
        let histograms = [Some(&self.samples), with_bounds.as_ref()].into_iter().flatten();
        histograms.filter(|it| !it.is_empty()).map(|it| micros(it) / 1000.0).reduce(f64::max)
    }

    /// In milliseconds, leaving failed attempts out; 100 is the maximum. `None` if no time is known.
    pub fn percentile(&self, percent: f64) -> Option<f64> {
        self.figure(|histogram| histogram.value_at_percentile(percent) as f64)
    }

    /// [`Timing::percentile`] with the failed attempts ranked as the slowest.
    pub fn ranked(&self, percent: f64) -> Option<Ranked> {
        if self.failed == 0 {
            return self.percentile(percent).map(Ranked::Time);
        }
        let not_failed = (self.count() + self.unanswered) as f64;
        let rank = (percent * self.attempts() as f64 / 100.0).max(1.0);
        if rank > not_failed {
            let slowest = self.percentile(100.0).unwrap_or_default().max(self.slowest_failure.as_secs_f64() * 1000.0);
            return Some(Ranked::Failed { slowest });
        }
        self.percentile(100.0 * rank / not_failed).map(Ranked::Time)
    }

    /// In milliseconds, leaving failed attempts out. `None` if no time is known.
    pub fn mean(&self) -> Option<f64> {
        self.figure(Histogram::mean)
    }

    /// Each occupied bucket of the samples, as microseconds and a count.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        buckets_of(&self.samples)
    }

    /// The same for the ages of unanswered attempts and the delays of skipped ticks.
    pub fn lower_bound_buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.lower_bounds.iter().flat_map(buckets_of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(count: u64, micros: u64) -> Timing {
        let mut timing = Timing::default();
        timing.record_micros(micros, count);
        timing
    }

    #[test]
    fn an_old_attempt_raises_the_figures_and_a_young_one_does_not_lower_them() {
        let mut timing = samples(1, 1000);
        for _ in 0..8 {
            timing.record_unanswered(Duration::from_micros(10));
        }
        assert_eq!((timing.percentile(50.0), timing.mean()), (Some(1.0), Some(1.0)));
        timing.record_unanswered(Duration::from_micros(2000));
        assert_eq!((timing.percentile(100.0), timing.count(), timing.attempts()), (Some(2.0), 1, 10));
    }

    #[test]
    fn failed_attempts_rank_as_slowest_however_soon_they_failed() {
        let mut timing = samples(99, 1000);
        timing.record_failed(Duration::from_micros(5));
        assert_eq!(timing.ranked(99.0), Some(Ranked::Time(1.0)));
        assert_eq!(timing.ranked(99.1), Some(Ranked::Failed { slowest: 1.0 }));
        assert_eq!(timing.percentile(100.0), Some(1.0));
    }
}
