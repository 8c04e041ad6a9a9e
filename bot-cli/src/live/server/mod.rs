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
use tokio::time::Instant;

use crate::scenario::Scenario;
use crate::{Error, console};

/// A reading is taken this far into each second of the run, so that it is counted in the second that it describes.
const INTO_THE_SECOND: Duration = Duration::from_millis(900);
/// A rate over a shorter time is mostly noise, and would decide a threshold on the gauge's `min` or `max`.
const LEAST_GAP: Duration = Duration::from_millis(500);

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

/// The times at which to take readings.
struct Seconds {
    due: Instant,
}

impl Seconds {
    fn from_now() -> Seconds {
        Seconds { due: Instant::now() + INTO_THE_SECOND }
    }

    /// Is called as a reading ends, and waits until the next is due.
    async fn next(&mut self) {
        self.skip_those_near(Instant::now());
        tokio::time::sleep_until(self.due).await;
    }

    fn skip_those_near(&mut self, last_reading: Instant) {
        while self.due < last_reading + LEAST_GAP {
            self.due += Duration::from_secs(1);
        }
    }
}

fn warn(problem: &str) {
    console::log(&format!("warning: {} (the run goes on)", bot_core::text::printable(problem)));
}

#[test]
fn a_slow_reading_is_not_followed_by_another_at_once() {
    let began = Instant::now();
    let after = |milliseconds| began + Duration::from_millis(milliseconds);
    let mut seconds = Seconds { due: after(900) };
    for (read_at, next) in [(5, 900), (910, 1900), (4850, 5900), (6200, 6900)] {
        seconds.skip_those_near(after(read_at));
        assert_eq!(seconds.due, after(next));
    }
}
