//! Samples the server while the bots run: a local process, and a Prometheus endpoint.
//!
//! Nothing that happens to either stops the run. It is told at once, and again in the result.

mod process;
mod scrape;
mod series;

use std::time::Duration;

use bot_core::{Gauges, Swarm};
use process::Process;
use scrape::Scraper;
pub use series::SeriesReader;
use tokio::time::{Instant, Interval, MissedTickBehavior};

use crate::scenario::Scenario;
use crate::{Error, console};

/// A reading is taken this far into each second of the run, so that it is counted in the second that it describes.
const INTO_THE_SECOND: Duration = Duration::from_millis(900);

/// What was asked for by `--server-pid` and `--scrape`.
pub struct ServerWatch {
    pid: Option<u32>,
    /// From the start of the run, which may be long after this was made.
    process: Option<Process>,
    scraper: Option<Scraper>,
}

impl ServerWatch {
    /// Refuses an address that the bots could not go to.
    pub fn new(swarm: &Swarm, scenario: &Scenario, pid: Option<u32>) -> Result<ServerWatch, Error> {
        let scraper = scenario.scrape.as_ref().map(|url| Scraper::new(swarm, url, &scenario.series)).transpose()?;
        Ok(ServerWatch { pid, process: None, scraper })
    }

    /// Sets gauges from now until it is dropped.
    pub async fn sample(&mut self, gauges: Gauges) -> std::convert::Infallible {
        self.process = self.pid.map(Process::new);
        let ServerWatch { process, scraper, .. } = self;
        let sample_process = async {
            if let Some(process) = process {
                process.follow(&gauges).await;
            }
        };
        let scrape = async {
            if let Some(scraper) = scraper {
                scraper.follow(&gauges).await;
            }
        };
        futures::join!(sample_process, scrape);
        std::future::pending().await
    }

    /// For the result: what was sampled, and what went wrong.
    pub fn notes(self) -> Vec<String> {
        self.process.map(Process::note).into_iter().chain(self.scraper.into_iter().flat_map(Scraper::notes)).collect()
    }
}

fn each_second() -> Interval {
    let mut seconds = tokio::time::interval_at(Instant::now() + INTO_THE_SECOND, Duration::from_secs(1));
    seconds.set_missed_tick_behavior(MissedTickBehavior::Skip);
    seconds
}

fn warn(problem: &str) {
    console::log(&format!("warning: {}; the run goes on", bot_core::text::printable(problem)));
}
