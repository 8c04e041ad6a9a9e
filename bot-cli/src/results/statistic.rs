//! One figure of a timing, as a threshold chooses it: a percentile, or with `None` the mean.

use bot_core::metrics::Timing;

/// In milliseconds. `None` if no time is known.
pub fn time_of(timing: &Timing, percent: Option<f64>) -> Option<f64> {
    percent.map_or_else(|| timing.mean(), |percent| timing.percentile(percent))
}

/// As a threshold writes it, such as `p99`.
pub fn name_of(percent: Option<f64>) -> String {
    match percent {
        Some(100.0) => "max".into(),
        Some(percent) => format!("p{percent}"),
        None => "avg".into(),
    }
}
