//! Runs the user's command when a server goes down or comes up.

use std::process::{Command, Stdio};

use bot_core::query::{Report, Status};
use bot_core::text::printable;

/// In characters. A longer variable could keep the command from starting at all.
const LONGEST_VALUE: usize = 2000;

#[cfg(not(windows))]
fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

/// `/V:ON` allows `!NAME!`, which unlike `%NAME%` is filled in only after the line has been parsed.
#[cfg(windows)]
fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.args(["/V:ON", "/S", "/C"]), format!("\"{line}\""));
    command
}

/// Starts `line` and does not wait for it, since it may be the server itself. What the server said, in `status`,
/// reaches it in variables only.
pub fn start(line: &str, event: &'static str, report: &Report, status: &Status) {
    let number = |count: Option<i64>| count.map(|it| it.to_string());
    let variables = [
        ("EVENT", Some(event.into())),
        ("TARGET", Some(report.target.clone())),
        ("ERROR", report.error.clone()),
        ("CAUSE", report.cause.clone()),
        ("NAME", status.name.clone()),
        ("MAP", status.map.clone()),
        ("VERSION", status.version.clone()),
        ("PLAYERS", number(status.players)),
        ("MAX_PLAYERS", number(status.max_players)),
    ];
    let mut command = shell(line);
    for (name, value) in variables {
        let value: String = printable(&value.unwrap_or_default()).chars().take(LONGEST_VALUE).collect();
        command.env(format!("SOCKBOT_{name}"), value);
    }
    // Standard output is for results.
    let (child, target) = (command.stdin(Stdio::null()).stdout(std::io::stderr()).spawn(), report.target.clone());
    let wait = move || match child.and_then(|mut child| child.wait()) {
        Ok(status) if status.success() => {}
        Ok(status) => tracing::warn!("the --on-{event} command for {target} failed: {status}"),
        Err(error) => tracing::warn!("cannot run the --on-{event} command for {target}: {error}"),
    };
    if let Err(error) = std::thread::Builder::new().spawn(wait) {
        tracing::warn!("cannot wait for the --on-{event} command: {error}");
    }
}
