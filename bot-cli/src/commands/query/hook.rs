//! Runs the user's command when a server goes down or comes up.

use bot_core::query::{Report, Status};

use bot_core::shell;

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
    let command = shell::command(line, variables);
    let what = format!("the --on-{event} command for {}", report.target);
    let wait = move || shell::run(command, &what);
    if let Err(error) = std::thread::Builder::new().spawn(wait) {
        tracing::warn!("cannot wait for the --on-{event} command: {error}");
    }
}
