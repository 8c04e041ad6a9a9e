//! Runs the user's own commands. Text from servers and scripts reaches them in variables only.

use std::process::{Command, Stdio};

use crate::text::printable;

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

/// Each variable's name gets `SOCKBOT_` in front.
pub fn command<'a>(line: &str, variables: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Command {
    let mut command = shell(line);
    for (name, value) in variables {
        let value: String = printable(&value.unwrap_or_default()).chars().take(LONGEST_VALUE).collect();
        command.env(format!("SOCKBOT_{name}"), value);
    }
    // Standard output is for results.
    command.stdin(Stdio::null()).stdout(std::io::stderr());
    command
}

/// Waits for a command, and logs it if it fails.
pub fn run(mut command: Command, what: &str) {
    match command.status() {
        Ok(status) if status.success() => {}
        Ok(status) => tracing::warn!("{what} failed: {status}"),
        Err(error) => tracing::warn!("cannot run {what}: {error}"),
    }
}
