//! `--server-pid` and `--scrape`

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use serde_json::Value as Json;

use crate::support::program::{Finished, Running, Workspace};

/// A web server whose answers depend on how many requests it has had. For `None` it hangs up.
struct Exporter {
    url: String,
    requests: Arc<AtomicU64>,
}

impl Exporter {
    fn at(host: &str, answer: impl Fn(u64) -> Option<String> + Send + 'static) -> Exporter {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let url = format!("http://{}/metrics", listener.local_addr().unwrap());
        let requests = Arc::<AtomicU64>::default();
        let count = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                if let Some(answer) = answer(count.fetch_add(1, SeqCst)) {
                    let _ = stream.write_all(answer.as_bytes());
                }
            }
        });
        Exporter { url, requests }
    }
}

fn answer(status: &str, body: &str) -> Option<String> {
    Some(format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()))
}

/// One bot that counts a visit to a practice server, and stays until it is stopped.
struct Visit {
    workspace: Workspace,
    command: String,
    _server: Running,
}

impl Visit {
    fn new() -> Visit {
        let workspace = Workspace::new();
        workspace.write("bot.lua", "return function(bot) bot:join() bot:count('visits') bot:sleep(999) end");
        let (_server, address) = workspace.serve("--protocol minecraft");
        Visit { workspace, command: format!("run bot.lua -p minecraft -t {address} --summary s.json"), _server }
    }

    fn start(&self, flags: &str) -> Running {
        self.workspace.start(&format!("{} {flags}", self.command))
    }

    /// Checks that the bot's result is whole, and that the printed one has `note`.
    #[track_caller]
    fn gauges(&self, finished: &Finished, note: &str) -> Json {
        let summary = self.workspace.json("s.json");
        assert_eq!(summary["counters"]["visits"], 1);
        assert!(finished.stdout.contains(note), "no `{note}` in:\n{}", finished.stdout);
        assert!(summary["run"]["server_notes"].to_string().contains(note), "{}", summary["run"]);
        summary["gauges"].clone()
    }
}

#[test]
fn an_endpoints_series_become_gauges_and_outlast_its_failures() {
    let exporter = Exporter::at("127.0.0.1", |count| {
        let page = format!(
            "players 7\nsaves_total 90\nticks_total {}\nlag_sum {count}\nlag_count {}\nnoise 1",
            count * 20,
            count * 4
        );
        if count == 1 { None } else { answer("200 OK", &page) }
    });
    let visit = Visit::new();
    let series = "--series players --series '*_total' --series lag --series plyers";
    let flags = format!("-d 5s --scrape {}?token=hunter22 {series} --threshold 'gauges.players.max < 7'", exporter.url);
    let finished = visit.start(&flags).finish().expect(1);
    assert!(finished.stdout.contains("`gauges.players.max < 7` is broken"), "{}", finished.stdout);
    assert!(!(finished.stdout.clone() + &finished.stderr + &visit.workspace.read("s.json")).contains("hunter22"));
    visit.gauges(&finished, "matches `plyers`");
    let gauges = visit.gauges(&finished, "scrapes failed");
    let names: Vec<_> = gauges.as_object().unwrap().keys().collect();
    assert_eq!(names, ["lag.mean", "lag.rate", "players", "saves_total.rate", "ticks_total.rate"]);
    for (name, value) in [("players", 7.0), ("saves_total.rate", 0.0), ("lag.mean", 0.25)] {
        assert_eq!([&gauges[name]["min"], &gauges[name]["max"]].map(Json::as_f64), [Some(value); 2], "{name}");
    }
    let [ticks, lags] = ["ticks_total.rate", "lag.rate"].map(|name| gauges[name]["avg"].as_f64().unwrap());
    assert!((ticks / lags - 5.0).abs() < 0.01, "{gauges}");
    assert!(exporter.requests.load(SeqCst) <= 8);
}

#[test]
fn a_dead_endpoint_is_named_and_passes_no_threshold() {
    let visit = Visit::new();
    for (reply, problem, threshold, code) in [
        (None, "the connection ended before the whole answer had come", "", 0),
        (answer("404 Not Found", "try /stats"), "the server answered 404 try /stats", "", 0),
        (answer("200 OK", "<html>"), "holds no metrics", "--threshold 'gauges.players.max < 7'", 1),
    ] {
        let exporter = Exporter::at("127.0.0.1", move |_| reply.clone());
        let finished = visit.start(&format!("-d 2s --scrape {} {threshold}", exporter.url)).finish().expect(code);
        assert_eq!(finished.stderr.matches("warning: --scrape").count(), 1, "{}", finished.stderr);
        assert_eq!(visit.gauges(&finished, problem), serde_json::json!({}));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn another_host_is_scraped_only_if_it_is_allowed() {
    let other = Exporter::at("127.0.0.2", |_| answer("200 OK", "players 7"));
    let redirect = format!("302 Found\r\nLocation: {}", other.url);
    let own = Exporter::at("127.0.0.1", move |_| answer(&redirect, ""));
    let visit = Visit::new();
    visit.start(&format!("-d 1s --scrape {}", other.url)).finish().expect_error(2, "--allow-host 127.0.0.2");
    visit.start("-d 1s --scrape metrics").finish().expect_error(2, "--scrape: a `url` is");
    visit.start("-d 1s --series players").finish().expect_error(2, "--series goes with --scrape");
    let finished = visit.start(&format!("-d 2s --scrape {}", own.url)).finish().expect(0);
    visit.gauges(&finished, "--allow-host 127.0.0.2");
    assert_eq!(other.requests.load(SeqCst), 0);
    let allowed = "--allow-host 127.0.0.2 --threshold 'gauges.players.min == 7'";
    visit.start(&format!("-d 2s --scrape {} {allowed}", own.url)).finish().expect(0);
}

#[cfg(unix)]
#[test]
fn a_process_is_sampled_until_it_ends() {
    let shell = |code: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", code]);
        Running::of(command)
    };
    let visit = Visit::new();
    let idle = shell("exec sleep 100");
    let finished = visit.start(&format!("-d 2s --server-pid {}", idle.child.id())).finish().expect(0);
    let gauges = visit.gauges(&finished, "used 0.0 s of CPU time");
    assert_eq!(gauges["server.cpu_percent"]["min"], 0.0);
    assert!((0.1..50.0).contains(&gauges["server.memory_mb"]["max"].as_f64().unwrap()), "{gauges}");

    // The system ends it after two seconds of CPU time, however busy the machine is.
    let mut busy = shell("ulimit -c 0; ulimit -t 2; while :; do :; done");
    let pid = busy.child.id();
    let mut run = visit.start(&format!("--server-pid {pid}"));
    run.line_with("and then ended (the run goes on)");
    let gauges = visit.gauges(&run.interrupt().expect(130), "and then ended");
    assert!((1.0..150.0).contains(&gauges["server.cpu_percent"]["max"].as_f64().unwrap()), "{gauges}");

    busy.child.wait().unwrap();
    let finished = visit.start(&format!("-d 1s --server-pid {pid}")).finish().expect(0);
    assert_eq!(visit.gauges(&finished, &format!("found no process {pid}")), serde_json::json!({}));
}
