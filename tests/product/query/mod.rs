mod a2s;
mod cases;
mod command;
mod dns;
mod hostile;
mod mocks;
mod scripts;
mod udp;
#[cfg(unix)]
mod watch;

use serde_json::Value as Json;

use crate::support::captures::parse_lines;
use crate::support::program::Workspace;

/// Runs `sockbot query --json`, and checks that the exit code agrees with the reports.
fn reports(words: &str) -> Vec<Json> {
    let finished = Workspace::new().run(&format!("query {words} --json"));
    let reports = parse_lines(&finished.stdout);
    finished.expect(reports.iter().any(|it| it["online"] != true).into());
    reports
}

fn report(words: &str) -> Json {
    let [report] = reports(words).try_into().unwrap();
    report
}
