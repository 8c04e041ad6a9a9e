//! Work that would hold up the other bots of a thread, such as reading a map.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::Link;

/// How often to look whether the work is done.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(10);

/// The result of work on another thread.
pub(crate) struct Background<T>(Receiver<T>);

impl<T: Send + 'static> Background<T> {
    /// The work goes on if this is dropped. In virtual time it is done at once, so that a simulation repeats itself.
    pub fn start(link: &Link, work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::sync_channel(1);
        let work = move || {
            // It fails only if the result is no longer wanted.
            let _ = sender.send(work());
        };
        if link.worker.virtual_time.get().is_some() {
            work();
        } else {
            tokio::task::spawn_blocking(work);
        }
        Background(receiver)
    }

    /// The result, once.
    pub fn take(&self) -> Option<T> {
        self.0.try_recv().ok()
    }
}
