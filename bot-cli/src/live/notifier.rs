//! `--on-notify`: one command at a time, off the bots' threads.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bot_core::Notice;
use tokio::sync::mpsc;

use bot_core::shell;

const MAX_WAITING: usize = 100;
/// How long the end of a run waits for the commands that are left.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Notifier {
    line: String,
    /// `None` ends the queue.
    queue: mpsc::Sender<Option<Command>>,
    runner: tokio::task::JoinHandle<()>,
}

impl Notifier {
    pub fn start(line: String) -> Notifier {
        let (queue, mut commands) = mpsc::channel(MAX_WAITING);
        let runner = tokio::task::spawn_blocking(move || {
            while let Some(Some(command)) = commands.blocking_recv() {
                shell::run(command, "the --on-notify command");
            }
        });
        Notifier { line, queue, runner }
    }

    pub fn hook(&self) -> Box<dyn Fn(Notice) + Send + Sync> {
        let line = self.line.clone();
        let queue = self.queue.clone();
        let has_warned = Arc::new(AtomicBool::new(false));
        Box::new(move |Notice { bot, text, cause }| {
            let event = if cause.is_some() { "stopped" } else { "notify" };
            let variables = [("EVENT", Some(event)), ("BOT", Some(bot)), ("TEXT", Some(text)), ("CAUSE", cause)];
            let command = shell::command(&line, variables.map(|(name, value)| (name, value.map(String::from))));
            if queue.try_send(Some(command)).is_err() && !has_warned.swap(true, Relaxed) {
                tracing::warn!(
                    "{MAX_WAITING} --on-notify commands are waiting; until there is room, notices are only logged"
                );
            }
        })
    }

    pub async fn finish(self) {
        let drain = async {
            let _ = self.queue.send(None).await;
            self.runner.await
        };
        if tokio::time::timeout(PATIENCE, drain).await.is_err() {
            tracing::warn!("the --on-notify commands did not finish in time");
        }
    }
}
