//! The summary file: all that a run measured, in a form that can be merged. `docs/load-testing.md` lists its keys.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bot_core::metrics::{
    self, BotCounts, Check, FailureGroup, Gauge, Metrics, Part, Ranked, Rates, Ruled, Timing, TrafficByName,
};
use bot_core::verdict::{Judged, Verdict};
use serde::{Deserialize, Serialize};

use super::{OnlineSeries, RunInfo, Timeline, Totals, generator_warnings};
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
    #[serde(default)]
    pub gauges: BTreeMap<String, Gauge>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub warm_up_gauges: BTreeMap<String, Gauge>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<PartSummary>,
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
    #[serde(default)]
    pub online: OnlineSeries,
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
    #[serde(default)]
    pub unanswered: u64,
    #[serde(default)]
    pub skipped: u64,
    /// Attempts that ended well, and that failed, in a second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_rate: Option<f64>,
    pub p50_ms: Option<f64>,
    pub p95_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub max_ms: Option<f64>,
    /// Microseconds and counts.
    pub histogram: Vec<(u64, u64)>,
    /// The same for the ages of unanswered attempts and the delays of skipped ticks.
    #[serde(default)]
    pub lower_bounds: Vec<(u64, u64)>,
    #[serde(default)]
    pub slowest_failure_ms: f64,
    /// Which of `p50`, `p95`, `p99` and `max` fall among the failed attempts. They hold the longest time known.
    #[serde(default)]
    pub among_failed: Vec<String>,
    /// What ended well in the warm-up, and is in none of the figures above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warm_up: Option<Box<TimingSummary>>,
}

/// What thresholds ask of one stage or behaviour, so that a merge can judge them.
#[derive(Debug, Serialize, Deserialize)]
pub struct PartSummary {
    #[serde(flatten)]
    part: Part,
    timings: BTreeMap<String, TimingSummary>,
    counters: BTreeMap<String, i64>,
    gauges: BTreeMap<String, Gauge>,
    warm_up_gauges: BTreeMap<String, Gauge>,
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

impl TimingSummary {
    /// Failed attempts rank as slowest, unless they have a threshold of their own.
    pub fn new(name: &str, timing: &Timing, ruled: &Ruled) -> TimingSummary {
        let mut among_failed = Vec::new();
        let mut percentile = |label: &str, percent| {
            if ruled.may_fail.contains(name) {
                return timing.percentile(percent);
            }
            match timing.ranked(percent)? {
                Ranked::Time(time) => Some(time),
                Ranked::Failed { slowest } => {
                    among_failed.push(label.to_owned());
                    Some(slowest)
                }
            }
        };
        TimingSummary {
            count: timing.count(),
            failed: timing.failed,
            unanswered: timing.unanswered,
            skipped: timing.skipped,
            rate: None,
            failed_rate: None,
            p50_ms: percentile("p50", 50.0),
            p95_ms: percentile("p95", 95.0),
            p99_ms: percentile("p99", 99.0),
            max_ms: percentile("max", 100.0),
            histogram: timing.buckets().collect(),
            lower_bounds: timing.lower_bound_buckets().collect(),
            slowest_failure_ms: timing.slowest_failure.as_secs_f64() * 1000.0,
            among_failed,
            warm_up: timing.warm_up().map(|warm_up| Box::new(TimingSummary::new(name, warm_up, ruled))),
        }
    }

    /// How many began, leaving out those that ended well in the warm-up.
    pub fn attempts(&self) -> u64 {
        self.count.saturating_add(self.failed).saturating_add(self.unanswered)
    }

    pub fn all(metrics: &Metrics) -> BTreeMap<String, TimingSummary> {
        let summarise = |(name, timing): (&String, _)| {
            let Rates { rate, failed_rate } = metrics.rates(timing);
            (name.clone(), TimingSummary { rate, failed_rate, ..TimingSummary::new(name, timing, &metrics.ruled) })
        };
        metrics.timings.iter().map(summarise).collect()
    }
}

impl From<&TimingSummary> for Timing {
    fn from(summary: &TimingSummary) -> Self {
        let mut timing = Timing::default();
        timing.failed = summary.failed;
        timing.unanswered = summary.unanswered;
        timing.skipped = summary.skipped;
        timing.slowest_failure = Duration::try_from_secs_f64(summary.slowest_failure_ms / 1000.0).unwrap_or_default();
        for &(micros, count) in &summary.histogram {
            timing.record_micros(micros, count);
        }
        for &(micros, count) in &summary.lower_bounds {
            timing.record_lower_bound_micros(micros, count);
        }
        if let Some(warm_up) = &summary.warm_up {
            *timing.warm_up_mut() = Timing::from(&**warm_up);
        }
        timing
    }
}

fn timings_of(summaries: &BTreeMap<String, TimingSummary>) -> BTreeMap<String, Timing> {
    summaries.iter().map(|(name, timing)| (name.clone(), timing.into())).collect()
}

impl PartSummary {
    fn new((part, metrics): (Part, Metrics)) -> PartSummary {
        let timings = TimingSummary::all(&metrics);
        let Metrics { counters, gauges, warm_up_gauges, .. } = metrics;
        PartSummary { part, timings, counters, gauges, warm_up_gauges }
    }

    fn metrics(&self) -> Metrics {
        Metrics {
            timings: timings_of(&self.timings),
            counters: self.counters.clone(),
            gauges: self.gauges.clone(),
            warm_up_gauges: self.warm_up_gauges.clone(),
            ..Metrics::default()
        }
    }
}

impl Summary {
    /// `verdict` is that of what was measured. How the run ended is added to it here, so that no caller can forget to.
    pub fn new(run: RunInfo, totals: Totals, mut verdict: Verdict, knee: Option<KneeResult>) -> Summary {
        verdict.problems.extend(run.problems());
        if let Some(second) = totals.timeline.outage().filter(|_| !verdict.passed()) {
            verdict
                .problems
                .push(format!("the server dropped every bot {second} s into the run; it may have gone down"));
        }
        let warnings = generator_warnings(&totals);
        let timings = TimingSummary::all(&totals.metrics);
        let Metrics {
            bots,
            counters,
            gauges,
            warm_up_gauges,
            parts,
            checks,
            disconnects,
            failures,
            undecodable,
            traffic,
            generator,
            ..
        } = totals.metrics;
        Summary {
            format: FORMAT,
            passed: verdict.passed(),
            problems: verdict.problems,
            run,
            bots: Bots {
                started: bots.started,
                joined: bots.joined,
                online_peak: totals.online_peak,
                failed: bots.failed,
            },
            timings,
            counters,
            gauges,
            warm_up_gauges,
            parts: parts.into_iter().map(PartSummary::new).collect(),
            checks,
            disconnects,
            thresholds: verdict.thresholds,
            generator: Generator {
                limited: !warnings.is_empty(),
                warnings,
                cpu_s: generator.cpu.as_secs_f64(),
                cpu_peak: totals.cpu_peak,
                lag: TimingSummary::new("lag", &generator.lag, &Ruled::default()),
                starts_late: generator.starts_late,
                starts_missed: generator.starts_missed,
                ticks_late: generator.ticks_late,
            },
            failures,
            undecodable,
            traffic,
            knee,
            timeline: totals.timeline,
            online: totals.online,
        }
    }

    /// The metrics that it was made from.
    pub fn metrics(&self) -> Metrics {
        let Generator { cpu_s, ref lag, starts_late, starts_missed, ticks_late, .. } = self.generator;
        let mut ruled = Ruled::default();
        ruled.judged = self.run.outline().judged;
        let cpu = Duration::try_from_secs_f64(cpu_s).unwrap_or_default();
        Metrics {
            bots: BotCounts { started: self.bots.started, joined: self.bots.joined, failed: self.bots.failed },
            timings: timings_of(&self.timings),
            counters: self.counters.clone(),
            gauges: self.gauges.clone(),
            warm_up_gauges: self.warm_up_gauges.clone(),
            parts: self.parts.iter().map(|part| (part.part.clone(), part.metrics())).collect(),
            span: Some(self.run.span()),
            checks: self.checks.clone(),
            disconnects: self.disconnects.clone(),
            failures: self.failures.clone(),
            undecodable: self.undecodable.clone(),
            traffic: self.traffic.clone(),
            generator: metrics::Generator { lag: lag.into(), cpu, starts_late, starts_missed, ticks_late },
            ruled: Arc::new(ruled),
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
