//! Follows a run while it goes: adds its samples up, shows them, and stops it when told to.

mod dashboard;
mod fail_fast;
mod interrupts;
mod knee;
mod latency;
mod notifier;
mod prometheus;
mod recent;
mod reload;
mod server;

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use bot_core::verdict::{Criteria, FailFast};
use bot_core::{Sample, Swarm};
use dashboard::Dashboard;
pub use fail_fast::ends_early;
pub use interrupts::Interrupts;
pub use knee::KneeSearch;
pub use notifier::Notifier;
pub use prometheus::Exporter;
use recent::Recent;
pub use server::{SeriesReader, ServerWatch};

use crate::results::text::figure;
use crate::results::{RunInfo, Summary, Totals};
use crate::{Error, console};

/// Seconds between progress lines.
const PROGRESS_EVERY: u64 = 5;
/// Seconds between a single bot's status lines, which change slowly and stand among what it prints.
const STATUS_EVERY: u64 = 30;
/// How often the bots online are counted, for the merged peak.
const COUNT_ONLINE_EVERY: Duration = Duration::from_millis(100);

pub struct Watch<'a> {
    pub criteria: &'a Criteria,
    pub knee: Option<KneeSearch>,
    pub fail_fast: Option<FailFast>,
    pub exporter: Option<Exporter>,
    pub server: ServerWatch,
    pub reloads: bool,
    /// Whether to keep what only files show: the timings and the bots online over time.
    pub keeps_history: bool,
    pub quiet: bool,
}

/// A run as far as it has gone.
struct Progress {
    info: RunInfo,
    totals: Totals,
    /// The second that the newest sample ended, from 1.
    second: u64,
}

impl Progress {
    fn add(&mut self, sample: &Sample, keeps_history: bool) {
        let Progress { info, totals, second } = self;
        let is_first = *second == 0;
        *second = (*second + 1).max(sample.elapsed.as_secs());
        // A timeline counts its seconds from its first point, so that one stays at the start even if it comes late.
        let offset = if is_first { 0 } else { *second - 1 };
        let span = sample.elapsed.as_secs_f64() - info.duration_s;
        info.duration_s = sample.elapsed.as_secs_f64();
        let busy = sample.metrics.generator.cpu.as_secs_f64() / (span.max(1.0) * info.threads as f64);
        totals.cpu_peak = totals.cpu_peak.max(busy.min(1.0));
        totals.add(info.started_at.round() as u64 + offset, sample, keeps_history);
        if keeps_history {
            totals.online.note(info.unix_ms(sample.elapsed), sample);
        }
    }

    fn line(&self, sample: &Sample, recent: &Recent) -> String {
        let bots = self.totals.metrics.bots;
        let [sent, received] = sample.metrics.traffic.totals();
        let mut line = format!(
            "{:>4} s  {} online, {} started, {} failed; {} packets/s in, {} out",
            self.second, sample.online, bots.started, bots.failed, received.packets, sent.packets
        );
        let timings = &self.totals.metrics.timings;
        for words in recent.readings(sample).filter_map(|reading| reading.words()) {
            line += &format!("; {words}");
        }
        let unanswered: u64 = timings.values().chain(sample.open.values()).map(|timing| timing.unanswered).sum();
        if unanswered > 0 {
            line += &format!("; {unanswered} unanswered");
        }
        if let Some(age) = sample.open.values().filter_map(|open| open.percentile(100.0)).reduce(f64::max) {
            line += &format!(", open for up to {}", figure(age, "ms"));
        }
        line
    }
}

impl Watch<'_> {
    /// Once the bots have started there is a summary, however the run ends.
    pub async fn run(mut self, swarm: Swarm, info: RunInfo, interrupts: &mut Interrupts) -> Result<Summary, Error> {
        // One bot's user wants to read what it prints.
        let shows_progress = !self.quiet && (info.planned_bots > 1 || info.planned_duration_s.is_some());
        let has_screen = shows_progress && info.planned_bots > 1 && std::io::stderr().is_terminal();
        let roles = swarm.roles.clone();
        let mut run = swarm.start()?;
        let began = Instant::now();
        let mut reloading = std::pin::pin!(reload::watch_scripts(roles, run.reloader()));
        let mut sampling = Box::pin(self.server.sample(run.gauges()));
        let mut dashboard = has_screen.then(Dashboard::open).flatten();
        let mut recent = Recent::new(self.criteria);
        let mut progress = Progress { info, totals: Totals::default(), second: 0 };
        loop {
            let next = tokio::select! {
                next = run.next() => next,
                () = &mut reloading, if self.reloads => continue,
                never = &mut sampling => match never {},
                () = tokio::time::sleep(COUNT_ONLINE_EVERY), if self.keeps_history => {
                    progress.totals.online.read(progress.info.unix_ms(began.elapsed()), run.online());
                    continue;
                }
                () = interrupts.next() => {
                    if progress.info.interrupted {
                        // A bot is stuck in its script. What was measured is still worth having.
                        progress.add(&run.abandon(), self.keeps_history);
                        break;
                    }
                    progress.info.interrupted = true;
                    interrupts.begin_ending();
                    run.stopper().stop();
                    continue;
                }
            };
            let sample = match next {
                Ok(Some(sample)) => sample,
                Ok(None) => break,
                Err(error) => {
                    progress.info.error = Some(error.to_string());
                    break;
                }
            };
            progress.add(&sample, self.keeps_history);
            if let Some(fail_fast) = &mut self.fail_fast
                && ends_early(fail_fast, self.criteria, &progress.totals, &sample, &mut progress.info)
            {
                run.stopper().stop();
            }
            let Progress { info, totals, second } = &progress;
            if let Some(knee) = &mut self.knee
                && !info.interrupted
                && knee.is_over(*second, &sample, totals, self.criteria)
            {
                run.stopper().stop();
            }
            if let Some(exporter) = &self.exporter {
                exporter.publish(totals, &sample);
            }
            if shows_progress {
                recent.add(&sample);
            }
            if let Some(dashboard) = &mut dashboard {
                dashboard.draw(info, totals, &sample, self.criteria, &recent.readings(&sample).collect::<Vec<_>>());
            } else if let Some(status) = sample.status.as_ref().filter(|_| info.planned_bots == 1) {
                if !self.quiet && (second % STATUS_EVERY == 0 || sample.is_last) {
                    let away = if sample.online == 0 && !sample.is_last { "not connected; " } else { "" };
                    console::log(&format!("{second:>4} s  {away}{status}"));
                }
            } else if shows_progress && (*second == 1 || second % PROGRESS_EVERY == 0) {
                console::log(&progress.line(&sample, &recent));
            }
        }
        drop(dashboard);
        drop(sampling);
        progress.info.server_notes = self.server.notes();
        let Progress { info, totals, .. } = progress;
        let (verdict, knee) = match self.knee.map(KneeSearch::finish) {
            Some((verdict, knee)) => (verdict, Some(knee)),
            None => (self.criteria.judge(&totals.metrics, totals.online_peak), None),
        };
        Ok(Summary::new(info, totals, verdict, knee))
    }
}

#[test]
fn a_late_first_sample_does_not_shift_the_later_ones() {
    let info = RunInfo { threads: 1, ..RunInfo::unstarted(bot_core::Shard::WHOLE, None) };
    let mut progress = Progress { info, totals: Totals::default(), second: 0 };
    for milliseconds in [3200, 4000, 5000] {
        progress.add(&Sample { elapsed: Duration::from_millis(milliseconds), ..Sample::default() }, true);
    }
    let seconds: Vec<_> = progress.totals.timeline.by_elapsed().map(|(second, _)| second).collect();
    assert_eq!(seconds, [1, 4, 5]);
}
