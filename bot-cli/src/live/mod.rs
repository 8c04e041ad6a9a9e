//! Follows a run while it goes: adds its samples up, shows them, and stops it when told to.

mod dashboard;
mod interrupts;
mod knee;
mod notifier;
mod prometheus;
mod reload;

use std::io::IsTerminal;

use bot_core::{Sample, Swarm};
use dashboard::Dashboard;
pub use interrupts::Interrupts;
pub use knee::KneeSearch;
pub use notifier::Notifier;
pub use prometheus::Exporter;

use crate::results::text::figure;
use crate::results::{RunInfo, Summary, Totals, Verdict};
use crate::scenario::Threshold;
use crate::{Error, console};

/// Seconds between progress lines.
const PROGRESS_EVERY: u64 = 5;

pub struct Watch<'a> {
    pub thresholds: &'a [Threshold],
    pub knee: Option<KneeSearch>,
    pub exporter: Option<Exporter>,
    pub reloads: bool,
    pub charts_timings: bool,
    pub quiet: bool,
}

impl Watch<'_> {
    pub async fn run(mut self, swarm: Swarm, mut info: RunInfo, interrupts: &mut Interrupts) -> Result<Summary, Error> {
        // One bot's user wants to read what it prints.
        let shows_progress = !self.quiet && (info.planned_bots > 1 || info.planned_duration_s.is_some());
        let has_screen = shows_progress && info.planned_bots > 1 && std::io::stderr().is_terminal();
        let roles = swarm.roles.clone();
        let mut run = swarm.start()?;
        let mut reloading = std::pin::pin!(reload::watch_scripts(roles, run.reloader()));
        let mut dashboard = has_screen.then(Dashboard::open).flatten();
        let (mut totals, mut second) = (Totals::default(), 0);
        loop {
            let sample = tokio::select! {
                sample = run.next() => sample?,
                () = &mut reloading, if self.reloads => continue,
                () = interrupts.next() => {
                    if std::mem::replace(&mut info.interrupted, true) {
                        // A bot is stuck in its script. What was measured is still worth having.
                        break;
                    }
                    run.stopper().stop();
                    continue;
                }
            };
            let Some(sample) = sample else { break };
            second = (second + 1).max(sample.elapsed.as_secs());
            let span =
                sample.elapsed.as_secs_f64() - std::mem::replace(&mut info.duration_s, sample.elapsed.as_secs_f64());
            let busy = sample.metrics.generator.cpu.as_secs_f64() / (span.max(1.0) * info.threads as f64);
            totals.cpu_peak = totals.cpu_peak.max(busy.min(1.0));
            totals.add(info.started_at.round() as u64 + second - 1, &sample, self.charts_timings);

            if self
                .knee
                .as_mut()
                .is_some_and(|knee| !info.interrupted && knee.is_over(second, &sample, &totals, self.thresholds))
            {
                run.stopper().stop();
            }
            self.exporter.iter().for_each(|exporter| exporter.publish(&totals, sample.online));
            match &mut dashboard {
                Some(dashboard) => dashboard.draw(&info, &totals, &sample, self.thresholds),
                None if shows_progress && (second == 1 || second % PROGRESS_EVERY == 0) => {
                    console::log(&progress(second, &totals, &sample))
                }
                None => {}
            }
        }
        drop(dashboard);
        let (verdict, knee) = match self.knee.map(KneeSearch::finish) {
            Some((verdict, knee)) => (verdict, Some(knee)),
            None => (Verdict::of_run(&totals, self.thresholds, &info), None),
        };
        Ok(Summary::new(info, totals, verdict, knee))
    }
}

fn progress(second: u64, totals: &Totals, sample: &Sample) -> String {
    let (bots, [sent, received]) = (totals.metrics.bots, sample.metrics.traffic.totals());
    let join = totals.metrics.timings.get("join").and_then(|join| join.percentile(99.0));
    format!(
        "{second:>4} s  {} online, {} started, {} failed; {} packets/s in, {} out{}",
        sample.online,
        bots.started,
        bots.failed,
        received.packets,
        sent.packets,
        join.map(|time| format!("; join p99 {}", figure(time, "ms"))).unwrap_or_default()
    )
}
