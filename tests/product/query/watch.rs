//! Watching, and the commands that it runs.

use std::io::{BufRead, BufReader};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value as Json, json};

use super::mocks;
use crate::support::program::{Running, Workspace};

#[test]
fn each_change_is_shown_and_runs_its_command_once() {
    const NAME: &str = "$(touch a)`touch a`'; touch a; \"\x1b";
    // The count of players in each answer; `-` is a failure, and the last repeats.
    let (answers, asked) = (b"11-12-----22", Arc::new(AtomicUsize::new(0)));
    let address = mocks::tcp(move |mut stream| {
        let mut first = [0];
        stream.peek(&mut first).ok().filter(|_| first != [0xfe])?;
        let players = answers[asked.fetch_add(1, Relaxed).min(answers.len() - 1)].checked_sub(b'0')?;
        let status = json!({"description": NAME, "players": {"online": players}});
        mocks::answer_status(&mut stream, |_| status.to_string().into(), &[])
    });
    let workspace = Workspace::new();
    let hook = r#"printf "%s\n" "hook $SOCKBOT_EVENT $SOCKBOT_TARGET $SOCKBOT_CAUSE $SOCKBOT_PLAYERS $SOCKBOT_NAME""#;
    let mut command = workspace.command(&format!("query minecraft {address} --json --watch 50ms -d 60s --failures 2"));
    command.args(["--on-down", hook, "--on-up", hook]);
    let mut running = Running::of(command);

    let shown = NAME.replace('\x1b', "\\u{1b}");
    assert_eq!(running.line_with("hook "), format!("hook down {address} closed 2 {shown}"));
    assert_eq!(running.line_with("hook "), format!("hook up {address}  2 {shown}"));
    let lines = BufReader::new(running.child.stdout.as_mut().unwrap()).lines().take(4);
    let events: Vec<_> =
        lines.map(|line| serde_json::from_str::<Json>(&line.unwrap()).unwrap()["event"].take()).collect();
    assert_eq!(events, ["up", "changed", "down", "up"]);
    let rest = running.interrupt().expect(130);
    assert!(rest.stdout.is_empty() && !rest.stderr.contains("hook") && !workspace.path("a").exists(), "{rest:?}");
}

#[test]
fn a_server_that_is_down_from_the_start_counts_and_a_failed_command_is_told() {
    let words = format!("query minecraft {} --watch 20ms --duration 2s --on-down 'exit 7'", mocks::tcp(|_| None));
    let finished = Workspace::new().run(&words).expect(1);
    assert_eq!(finished.stdout.matches("down: the server closed").count(), 1, "{}", finished.stdout);
    assert_eq!(finished.stderr.matches("failed: exit status: 7").count(), 1, "{}", finished.stderr);
}
