//! Reads a Prometheus endpoint once a second.

use std::time::{Duration, Instant};

use bot_core::{Endpoint, Gauges, HttpRequest, Swarm};

use super::series::{MAX_SERIES, SeriesReader};
use super::{Seconds, warn};
use crate::Error;
use crate::results::text::count_of;

/// A struggling server is slow to answer, and that is when its figures matter.
const TIMEOUT: Duration = Duration::from_secs(5);
const TEXT_FORMAT: &str = "text/plain; version=0.0.4";

pub(super) struct Scraper {
    endpoint: Endpoint,
    reader: SeriesReader,
    scrapes: u64,
    failed: u64,
    first_failure: Option<String>,
}

impl Scraper {
    pub fn new(swarm: &Swarm, url: &str, patterns: &[String]) -> Result<Scraper, Error> {
        let endpoint = swarm.endpoint(HttpRequest::new("GET", url).header("Accept", TEXT_FORMAT));
        Ok(Scraper {
            endpoint: endpoint.map_err(|failure| Error::Usage(format!("--scrape: {failure}")))?,
            reader: SeriesReader::new(patterns, swarm.setup.ruled.names.clone()),
            scrapes: 0,
            failed: 0,
            first_failure: None,
        })
    }

    /// Never returns. An endpoint that is down may come back.
    pub async fn follow(&mut self, gauges: &Gauges) {
        let mut seconds = Seconds::from_now();
        loop {
            let outcome = self.scrape(gauges).await;
            self.scrapes += 1;
            if let Err(failure) = outcome {
                self.failed += 1;
                if self.first_failure.is_none() {
                    warn(&format!("--scrape: {}: {failure}", self.endpoint));
                    self.first_failure = Some(failure);
                }
            }
            seconds.next().await;
        }
    }

    async fn scrape(&mut self, gauges: &Gauges) -> Result<(), String> {
        let body = self.endpoint.fetch(TIMEOUT).await.map_err(|failure| failure.message)?.body;
        let at = Instant::now();
        // A long page would hold up the thread that collects the bots' samples.
        let parsed = tokio::task::spawn_blocking(move || SeriesReader::parse(&body)).await;
        let page = parsed.map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
        for reading in self.reader.read(&page, at) {
            for _ in 0..reading.seconds {
                gauges.set(&reading.gauge, reading.value);
            }
        }
        Ok(())
    }

    pub fn notes(self) -> Vec<String> {
        let Scraper { endpoint, reader, scrapes, failed, first_failure } = self;
        let mut notes = Vec::new();
        if let Some(failure) = first_failure {
            notes.push(format!("{failed} of {} failed; {endpoint}: {failure}", count_of(scrapes, "scrape")));
        } else if scrapes == 0 {
            notes.push(format!("{endpoint} had not answered by the end of the run"));
        }
        if failed < scrapes {
            notes.extend(reader.unmatched().map(|pattern| format!("no scraped series matches `{pattern}`")));
        }
        if reader.left_out() > 0 {
            let left_out = reader.left_out();
            notes.push(format!("{left_out} series beyond the first {MAX_SERIES} were left out; choose with --series"));
        }
        notes
    }
}
