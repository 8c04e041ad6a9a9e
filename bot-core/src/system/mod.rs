//! What sockbot needs of the operating system and of tokio. None of it knows what a bot is.

mod alarm;
pub(crate) mod descriptors;
#[cfg_attr(not(feature = "dns"), path = "without_dns.rs")]
mod dns;
mod prefetch;
pub(crate) mod resolver;
pub mod shell;

use std::pin::pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Context;

pub(crate) use alarm::Alarm;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
pub(crate) use prefetch::prefetch;
pub use resolver::Resolver;
use tokio::task::LocalSet;

/// A panic in one bot leaves counters and lists that the others can still use, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says why `what` cannot be done in this build.
pub(crate) fn needs_feature(what: impl std::fmt::Display, feature: &str) -> String {
    format!("{what} needs the cargo feature `{feature}` of bot-core, which this program was built without")
}

/// Runs `main` and then every task it has spawned, on this thread alone.
pub(crate) fn on_local_runtime<T>(main: impl Future<Output = T>) -> std::io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let tasks = LocalSet::new();
    // A `LocalSet` polls its main future whenever any task is woken. In this set, it is polled only when it was itself.
    let mut main = FuturesUnordered::from_iter([main]);
    let outcome = tasks.block_on(&runtime, main.select_next_some());
    runtime.block_on(tasks);
    // A name look-up cannot be cancelled, and is not worth waiting for.
    runtime.shutdown_background();
    Ok(outcome)
}

/// Has the task polled again, but only after sockets and timers have been looked at. A task that wakes itself is run
/// some sixty times before that.
pub(crate) fn give_way(cx: &mut Context) {
    let _ = pin!(tokio::task::yield_now()).poll(cx);
}
