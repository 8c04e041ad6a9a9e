//! One bot on its caller's runtime.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::broadcast;
use tokio::task::LocalSet;

use super::{Schedule, Swarm, thread};
use crate::system::lock;
use crate::{Bot, Failure, Outcome, Role, Setup, cause};

impl Setup {
    /// Runs one bot to its end, and returns the value that `behave` gave or the reason why the bot failed.
    ///
    /// As in a swarm, a bot that has lost its connection and not made up for it has failed, whatever `behave` returns.
    /// The bot runs inside this future, on any tokio runtime that has I/O and time. The future is not `Send`, and
    /// dropping it ends the bot.
    pub async fn run_one<T: Send + 'static>(
        self,
        behave: impl AsyncFn(Bot) -> Outcome<T> + Send + Sync + 'static,
    ) -> Outcome<T> {
        let value = Arc::new(Mutex::new(None));
        let slot = value.clone();
        let role = Role::rust(async move |bot: Bot| {
            let value = behave(bot).await?;
            *lock(&slot) = Some(value);
            Ok(())
        });
        let swarm = Swarm::new(self, role, Schedule::ramp(1, Duration::ZERO, None)?);
        let shared = swarm.prepare()?;
        let (_no_edits, edits) = broadcast::channel(1);
        let tasks = LocalSet::new();
        tasks.run_until(thread::work(Arc::new(swarm), shared.clone(), Arc::default(), edits, 0, Instant::now())).await;
        // The connection may still be closing.
        tasks.await;
        if let Some(failure) = shared.fatal.get().or(shared.first_failure.get()) {
            return Err(failure.clone());
        }
        lock(&value).take().ok_or_else(|| Failure::new(cause::QUIT, "the bot quit before its behaviour had returned"))
    }
}
