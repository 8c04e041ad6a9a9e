//! Whether a run passed, and whether its figures can be trusted.

use bot_core::metrics::Metrics;
use bot_core::{Shard, cause};
use serde::{Deserialize, Serialize};

use super::text::{count_of, figure};
use super::{RunInfo, Totals};
use crate::scenario::Threshold;
use crate::scenario::threshold::Subject;

/// Timers that fire later than this at p99 show in the timings.
const LAG_LIMIT_MS: f64 = 50.0;
const CPU_LIMIT: f64 = 0.9;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judged {
    pub rule: String,
    /// `None` in a shard, for a total that only `merge` can judge.
    pub passed: Option<bool>,
    /// `None` if nothing was measured.
    pub value: Option<f64>,
    pub unit: String,
}

impl Judged {
    pub fn seen(&self) -> String {
        self.value.map_or("no samples".into(), |value| figure(value, &self.unit))
    }

    pub fn mark(&self) -> &'static str {
        self.passed.map_or("merge", |passed| if passed { "ok" } else { "BROKEN" })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    pub thresholds: Vec<Judged>,
    /// Empty if it passed.
    pub problems: Vec<String>,
}

impl Verdict {
    pub fn of(metrics: &Metrics, online_peak: u64, thresholds: &[Threshold], shard: Shard) -> Verdict {
        let judge = |threshold: &Threshold| {
            let value = threshold.value(metrics, online_peak);
            let holds = value.is_some_and(|value| threshold.holds_for(value));
            let passed = (shard == Shard::WHOLE || !threshold.needs_every_shard()).then_some(holds);
            Judged { rule: threshold.rule.clone(), passed, value, unit: threshold.unit().into() }
        };
        let judged: Vec<_> = thresholds.iter().map(judge).collect();
        let broken = judged.iter().filter(|it| it.passed == Some(false));
        let mut problems: Vec<_> =
            broken.map(|it| format!("the threshold `{}` is broken: {}", it.rule, it.seen())).collect();

        let is_ruled = |fits: &dyn Fn(&Subject) -> bool| thresholds.iter().any(|it| fits(&it.subject));
        let bots = metrics.bots;
        if bots.failed > 0 && !is_ruled(&|it| matches!(it, Subject::Bots(figure) if figure == "failed")) {
            problems.push(format!("{} of {} failed", bots.failed, count_of(bots.started, "bot")));
        }
        for (name, check) in metrics.checks.iter().filter(|it| it.1.failed > 0) {
            // A least number of passes says nothing of how many may fail.
            let covers = |it: &Threshold| matches!(&it.subject, Subject::Checks { name: ruled, passed } if ruled.as_ref().is_none_or(|it| it == name) && (!passed || it.unit() == "%"));
            if !thresholds.iter().any(covers) {
                problems.push(format!(
                    "the check `{name}` failed {} of {}",
                    check.failed,
                    count_of(check.passed + check.failed, "time")
                ));
            }
        }
        if metrics.generator.starts_missed > 0 {
            problems.push(format!("{} never started", count_of(metrics.generator.starts_missed, "bot")));
        }
        Verdict { thresholds: judged, problems }
    }

    pub fn of_run(totals: &Totals, thresholds: &[Threshold], run: &RunInfo) -> Verdict {
        let mut verdict = Verdict::of(&totals.metrics, totals.online_peak, thresholds, run.shard);
        if run.interrupted && run.planned_duration_s.is_some() {
            verdict.problems.push("the run was interrupted before its end".into());
        }
        if let Some(second) = totals.timeline.outage() {
            let was_ruled_out = !verdict.problems.is_empty();
            verdict.problems.extend(
                was_ruled_out
                    .then(|| format!("the server dropped every bot {second} s into the run; it may have gone down")),
            );
        }
        verdict
    }
}

/// The ways in which the generator, not the server, was the limit.
pub fn generator_warnings(totals: &Totals) -> Vec<String> {
    let (generator, disconnects) = (&totals.metrics.generator, &totals.metrics.disconnects);
    let lag = generator.lag.percentile(99.0).filter(|&lag| lag > LAG_LIMIT_MS);
    let counted = |count: u64, noun: &str, what: &str| (count > 0).then(|| format!("{} {what}", count_of(count, noun)));
    let lacked = |cause, what| counted(disconnects.get(cause).copied().unwrap_or(0), "connection", what);
    let warnings = [
        lag.map(|lag| format!("its own timers ran {} late at p99, which adds to every timing", figure(lag, "ms"))),
        (totals.cpu_peak > CPU_LIMIT).then(|| {
            format!("its threads were {:.0}% busy at the peak; add threads or shards", totals.cpu_peak * 100.0)
        }),
        counted(generator.starts_late, "bot", "started late"),
        counted(generator.ticks_late, "tick", "of `every` came too late to run"),
        lacked(cause::NO_DESCRIPTORS, "found no file descriptor"),
        lacked(cause::NO_PORTS, "found no local port"),
    ];
    warnings.into_iter().flatten().collect()
}
