//! The summary file: all that a run measured, in a form that can be merged. `docs/load-testing.md` lists its keys.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use bot_core::metrics::{self, BotCounts, Check, FailureGroup, Metrics, Timing, TrafficByName};
use serde::{Deserialize, Serialize};

use super::{Judged, RunInfo, Timeline, Totals, Verdict, verdict};
use crate::{Error, files};

const FORMAT: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub format: u64,
    pub passed: bool,
    /// Why it did not pass.
    pub problems: Vec<String>,
    pub run: RunInfo,
    pub bots: Bots,
    pub timings: BTreeMap<String, TimingSummary>,
    pub counters: BTreeMap<String, i64>,
    pub checks: BTreeMap<String, Check>,
    pub disconnects: BTreeMap<String, u64>,
    pub thresholds: Vec<Judged>,
    pub generator: Generator,
    pub failures: BTreeMap<String, FailureGroup>,
    pub undecodable: BTreeMap<String, FailureGroup>,
    pub traffic: TrafficByName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub knee: Option<KneeResult>,
    pub timeline: Timeline,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Bots {
    pub started: u64,
    pub joined: u64,
    pub online_peak: u64,
    pub failed: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TimingSummary {
    pub count: u64,
    pub failed: u64,
    pub p50_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub max_ms: Option<f64>,
    /// Microseconds and counts.
    pub histogram: Vec<(u64, u64)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Generator {
    /// Whether sockbot itself, rather than the server, may have set the figures.
    pub limited: bool,
    pub warnings: Vec<String>,
    pub cpu_s: f64,
    /// The share of its threads' time that the busiest second took.
    pub cpu_peak: f64,
    pub lag: TimingSummary,
    pub starts_late: u64,
    pub starts_missed: u64,
    pub ticks_late: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct KneeResult {
    /// The most bots with which every threshold held; 0 if the first level broke.
    pub held: u64,
    /// `None` if no level broke.
    pub broke_at: Option<u64>,
    pub reasons: Vec<String>,
}

impl From<&Timing> for TimingSummary {
    fn from(timing: &Timing) -> Self {
        let [p50_ms, p95_ms, p99_ms, max_ms] = [50.0, 95.0, 99.0, 100.0].map(|percent| timing.percentile(percent));
        TimingSummary {
            count: timing.count(),
            failed: timing.failed,
            p50_ms,
            p95_ms,
            p99_ms,
            max_ms,
            histogram: timing.buckets().collect(),
        }
    }
}

impl From<&TimingSummary> for Timing {
    fn from(summary: &TimingSummary) -> Self {
        let mut timing = Timing::default();
        timing.failed = summary.failed;
        summary.histogram.iter().for_each(|&(micros, count)| timing.record_micros(micros, count));
        timing
    }
}

impl Summary {
    pub fn new(run: RunInfo, totals: Totals, verdict: Verdict, knee: Option<KneeResult>) -> Summary {
        let warnings = verdict::generator_warnings(&totals);
        let Metrics { bots, timings, counters, checks, disconnects, failures, undecodable, traffic, generator, .. } =
            totals.metrics;
        Summary {
            format: FORMAT,
            passed: verdict.problems.is_empty(),
            problems: verdict.problems,
            run,
            bots: Bots {
                started: bots.started,
                joined: bots.joined,
                online_peak: totals.online_peak,
                failed: bots.failed,
            },
            timings: timings.iter().map(|(name, timing)| (name.clone(), timing.into())).collect(),
            counters,
            checks,
            disconnects,
            thresholds: verdict.thresholds,
            generator: Generator {
                limited: !warnings.is_empty(),
                warnings,
                cpu_s: generator.cpu.as_secs_f64(),
                cpu_peak: totals.cpu_peak,
                lag: (&generator.lag).into(),
                starts_late: generator.starts_late,
                starts_missed: generator.starts_missed,
                ticks_late: generator.ticks_late,
            },
            failures,
            undecodable,
            traffic,
            knee,
            timeline: totals.timeline,
        }
    }

    /// The metrics that it was made from.
    pub fn metrics(&self) -> Metrics {
        let Generator { cpu_s, ref lag, starts_late, starts_missed, ticks_late, .. } = self.generator;
        let cpu = Duration::try_from_secs_f64(cpu_s).unwrap_or_default();
        Metrics {
            bots: BotCounts { started: self.bots.started, joined: self.bots.joined, failed: self.bots.failed },
            timings: self.timings.iter().map(|(name, timing)| (name.clone(), timing.into())).collect(),
            counters: self.counters.clone(),
            checks: self.checks.clone(),
            disconnects: self.disconnects.clone(),
            failures: self.failures.clone(),
            undecodable: self.undecodable.clone(),
            traffic: self.traffic.clone(),
            generator: metrics::Generator { lag: lag.into(), cpu, starts_late, starts_missed, ticks_late },
            ruled: Default::default(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a summary has only string keys") + "\n"
    }

    pub fn read(path: &Path) -> Result<Summary, Error> {
        let invalid = |why: String| {
            Error::Usage(format!("{} is not a summary that this sockbot can read: {why}", path.display()))
        };
        #[derive(Deserialize)]
        struct Head {
            #[serde(default)]
            format: serde_json::Value,
        }
        let text = files::read_text(path)?;
        let Head { format } = serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        if format != FORMAT {
            return Err(invalid(format!("its format is {format}, not {FORMAT}")));
        }
        serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))
    }
}
