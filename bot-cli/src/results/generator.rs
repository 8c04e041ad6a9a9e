//! Whether a run's figures are the server's, or sockbot's own.

use bot_core::cause;

use super::Totals;
use super::text::{count_of, figure};

/// Timers that fire later than this at p99 show in the timings.
const LAG_LIMIT_MS: f64 = 50.0;
/// A pause delays every attempt that is open, but only one of a thread's own timers, so no percentile shows it.
const PAUSE_LIMIT_MS: f64 = 200.0;
const CPU_LIMIT: f64 = 0.9;

/// The ways in which the generator, not the server, was the limit.
pub fn generator_warnings(totals: &Totals) -> Vec<String> {
    let generator = &totals.metrics.generator;
    let disconnects = &totals.metrics.disconnects;
    let lag = generator.lag.percentile(99.0).filter(|&lag| lag > LAG_LIMIT_MS);
    let pause = generator.lag.percentile(100.0).filter(|&pause| pause > PAUSE_LIMIT_MS && Some(pause) != lag);
    let counted = |count: u64, noun: &str, what: &str| (count > 0).then(|| format!("{} {what}", count_of(count, noun)));
    let lacked = |cause, what| counted(disconnects.get(cause).copied().unwrap_or(0), "connection", what);
    let warnings = [
        lag.map(|lag| format!("its own timers ran {} late at p99, which adds to every timing", figure(lag, "ms"))),
        pause.map(|pause| format!("it paused for {}, which adds to the timings that were open", figure(pause, "ms"))),
        (totals.cpu_peak > CPU_LIMIT).then(|| {
            format!("its threads were {:.0}% busy at the peak; add threads or shards", totals.cpu_peak * 100.0)
        }),
        counted(generator.starts_late, "bot", "started late"),
        counted(generator.ticks_late, "tick", "of `every` came too late to run"),
        lacked(cause::NO_DESCRIPTORS.name(), "found no file descriptor"),
        lacked(cause::NO_PORTS.name(), "found no local port"),
    ];
    warnings.into_iter().flatten().collect()
}

#[test]
fn one_pause_in_a_long_run_is_reported() {
    let mut totals = Totals::default();
    totals.metrics.generator.lag.record_micros(1000, 36_000);
    assert!(generator_warnings(&totals).is_empty());
    totals.metrics.generator.lag.record_micros(3_000_000, 1);
    assert_eq!(generator_warnings(&totals), ["it paused for 3.00 s, which adds to the timings that were open"]);
}
