//! How often a timing's attempts ended well, and how often they failed.

use super::{Metrics, Timing, Window};

/// Each is for a second, and `None` if no time has passed in which to take it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rates {
    /// Attempts that ended well after the warm-up.
    pub rate: Option<f64>,
    /// Attempts that failed. The warm-up is not left out.
    pub failed_rate: Option<f64>,
}

impl Rates {
    /// `measured` is when the attempts were made, and `judged` what the warm-up and the run's end leave of any time.
    pub(crate) fn of(timing: &Timing, measured: Window, judged: Window) -> Rates {
        let per_second = |count: u64, window: Window| {
            measured.within(window).seconds().filter(|&seconds| seconds > 0.0).map(|seconds| count as f64 / seconds)
        };
        Rates {
            rate: per_second(timing.count(), judged),
            failed_rate: per_second(timing.failed, Window { from_s: 0.0, ..judged }),
        }
    }
}

impl Metrics {
    /// The stretch of the run that they cover. It is empty if that is not known.
    pub(crate) fn window(&self) -> Window {
        Window::from(&self.span.clone().unwrap_or_default())
    }

    /// The rates of one of its timings. The time that bots take to leave, after the planned end, does not count.
    pub fn rates(&self, timing: &Timing) -> Rates {
        Rates::of(timing, self.window(), self.ruled.judged)
    }
}
