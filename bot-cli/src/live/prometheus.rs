//! Live metrics over HTTP, in Prometheus' text format.

use std::convert::Infallible;
use std::fmt::{Display, Write};
use std::time::Duration;

use bot_core::Sample;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::results::Totals;
use crate::{Error, console, listening};

/// Scrapers must not use up the bots' descriptors.
const MAX_SCRAPES: usize = 4;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);
/// Histogram bounds, in milliseconds.
const BOUNDS: [u64; 14] = [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000];

pub struct Exporter(watch::Sender<Bytes>);

impl Exporter {
    pub async fn listen(address: Option<&str>) -> Result<Option<Exporter>, Error> {
        let Some(address) = address else { return Ok(None) };
        let target = listening::address(address, None).await?;
        let listener =
            TcpListener::bind(&target.addresses[..]).await.map_err(Error::io(format!("cannot listen on {target}")))?;
        console::log(&format!("Metrics are at http://{}/metrics", listener.local_addr()?));
        let (sender, page) = watch::channel(render(&Totals::default(), &Sample::default()).into());
        tokio::spawn(serve(listener, page));
        Ok(Some(Exporter(sender)))
    }

    pub fn publish(&self, totals: &Totals, sample: &Sample) {
        self.0.send_replace(render(totals, sample).into());
    }
}

async fn serve(listener: TcpListener, page: watch::Receiver<Bytes>) {
    let mut scrapes = JoinSet::new();
    loop {
        if scrapes.len() >= MAX_SCRAPES {
            scrapes.join_next().await;
        }
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        };
        let page = page.clone();
        let answer = service_fn(move |_| {
            let mut response = hyper::Response::new(Full::new(page.borrow().clone()));
            response
                .headers_mut()
                .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"));
            std::future::ready(Ok::<_, Infallible>(response))
        });
        let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), answer);
        scrapes.spawn(tokio::time::timeout(SCRAPE_TIMEOUT, connection));
    }
}

struct Page(String);

impl Page {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        let _ = writeln!(self.0, "# HELP sockbot_{name} {help}\n# TYPE sockbot_{name} {kind}");
    }

    fn sample(&mut self, name: &str, labels: &[(&str, &str)], value: impl Display) {
        let label = |(key, text): &(&str, &str)| {
            format!("{key}=\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        let labels = labels.iter().map(label).collect::<Vec<_>>().join(",");
        let _ = writeln!(
            self.0,
            "sockbot_{name}{} {value}",
            if labels.is_empty() { labels } else { format!("{{{labels}}}") }
        );
    }

    fn single(&mut self, name: &str, kind: &str, help: &str, value: impl Display) {
        self.family(name, kind, help);
        self.sample(name, &[], value);
    }
}

fn render(totals: &Totals, sample: &Sample) -> String {
    let metrics = &totals.metrics;
    let mut page = Page(String::new());
    page.single("bots_online", "gauge", "Bots in the world now.", sample.online);
    page.single("bots_started_total", "counter", "Bots started.", metrics.bots.started);
    page.single("bots_joined_total", "counter", "Bots that have entered the world.", metrics.bots.joined);
    page.single("bots_failed_total", "counter", "Bots that have failed.", metrics.bots.failed);
    page.single(
        "generator_cpu_seconds_total",
        "counter",
        "CPU time of the bots' threads.",
        metrics.generator.cpu.as_secs_f64(),
    );
    page.single("starts_late_total", "counter", "Bots that started late.", metrics.generator.starts_late);

    page.family("timing_seconds", "histogram", "Timings, by name.");
    for (name, timing) in &metrics.timings {
        let timing = timing.whole();
        for bound in BOUNDS {
            let within: u64 = timing.buckets().take_while(|it| it.0 <= bound * 1000).map(|it| it.1).sum();
            page.sample(
                "timing_seconds_bucket",
                &[("name", name), ("le", &(bound as f64 / 1000.0).to_string())],
                within,
            );
        }
        page.sample("timing_seconds_bucket", &[("name", name), ("le", "+Inf")], timing.count());
        let sum_micros: f64 = timing.buckets().map(|(micros, count)| micros as f64 * count as f64).sum();
        page.sample("timing_seconds_sum", &[("name", name)], sum_micros / 1e6);
        page.sample("timing_seconds_count", &[("name", name)], timing.count());
    }
    page.family("timing_failures_total", "counter", "Timed attempts that failed, by name.");
    for (name, timing) in &metrics.timings {
        page.sample("timing_failures_total", &[("name", name)], timing.failed);
    }
    page.family("timing_unanswered", "gauge", "Timed attempts that are open, or were when their bot ended, by name.");
    let so_far = totals.as_of(sample).timings;
    for (name, timing) in &so_far {
        page.sample("timing_unanswered", &[("name", name)], timing.unanswered);
    }
    page.family("timing_oldest_open_seconds", "gauge", "The age of the oldest open attempt, by name.");
    for name in so_far.keys() {
        let oldest_ms = sample.open.get(name).and_then(|open| open.percentile(100.0)).unwrap_or(0.0);
        page.sample("timing_oldest_open_seconds", &[("name", name)], oldest_ms / 1000.0);
    }
    page.family("reading", "gauge", "Gauges, by name: the mean of the last second in which each was set.");
    for (name, value) in &totals.latest_gauges {
        page.sample("reading", &[("name", name)], value);
    }
    // A script may count down.
    page.family("script_tally", "gauge", "The scripts' counters, by name.");
    for (name, count) in &metrics.counters {
        page.sample("script_tally", &[("name", name)], count);
    }
    page.family("checks_total", "counter", "Checks, by name and result.");
    for (name, check) in &metrics.checks {
        page.sample("checks_total", &[("name", name), ("result", "passed")], check.passed);
        page.sample("checks_total", &[("name", name), ("result", "failed")], check.failed);
    }
    page.family("disconnects_total", "counter", "Connections lost or never made, by cause.");
    for (cause, count) in &metrics.disconnects {
        page.sample("disconnects_total", &[("cause", cause)], count);
    }
    for (family, in_bytes) in [("packets_total", false), ("bytes_total", true)] {
        page.family(family, "counter", "Traffic, by direction and packet.");
        for (direction, by_name) in [("sent", &metrics.traffic.sent), ("received", &metrics.traffic.received)] {
            for (packet, it) in by_name {
                page.sample(
                    family,
                    &[("direction", direction), ("packet", packet)],
                    if in_bytes { it.bytes } else { it.packets },
                );
            }
        }
    }
    page.0
}

#[test]
fn names_that_differ_give_series_that_differ() {
    let mut page = Page(String::new());
    ["a\n\"", "a\\n\""].iter().for_each(|name| page.sample("x", &[("name", name)], 1));
    assert_eq!(page.0.lines().collect::<Vec<_>>(), [r#"sockbot_x{name="a\n\""} 1"#, r#"sockbot_x{name="a\\n\""} 1"#]);
}
