//! Work that would hold the other bots of a thread for too long, such as reading a map.

use std::sync::OnceLock;
use std::sync::mpsc::{Sender, channel};

use tokio::sync::oneshot;
use tokio::sync::oneshot::error::TryRecvError;

use crate::{Failure, Link, Outcome, cause};

type Job = Box<dyn FnOnce() + Send>;

/// One thread for all bots. It starts with the first task, and ends when this is dropped.
#[derive(Debug, Default)]
pub(super) struct Background(OnceLock<Sender<Job>>);

/// Work that is under way. Dropping it spares the work, unless that has begun.
pub(super) struct Task<T>(oneshot::Receiver<Outcome<T>>);

impl Background {
    pub fn start<T: Send + 'static>(&self, link: &Link, work: impl FnOnce() -> Outcome<T> + Send + 'static) -> Task<T> {
        let (answer, task) = oneshot::channel();
        let job = move || {
            if !answer.is_closed() {
                let _ = answer.send(work());
            }
        };
        // A simulated clock does not wait for another thread.
        if link.worker.virtual_time.get().is_some() {
            job();
        } else if let Err(unsent) = self.0.get_or_init(start_thread).send(Box::new(job)) {
            (unsent.0)();
        }
        Task(task)
    }
}

/// If the system has no thread to spare, the channel is closed and each bot does its own work.
fn start_thread() -> Sender<Job> {
    let (sender, jobs) = channel::<Job>();
    let _ = std::thread::Builder::new().name("maps".into()).spawn(|| {
        for job in jobs {
            job();
        }
    });
    sender
}

impl<T> Task<T> {
    /// The result, once. `None` while the work goes on.
    pub fn poll(&mut self) -> Outcome<Option<T>> {
        match self.0.try_recv() {
            Ok(outcome) => outcome.map(Some),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Closed) => Err(Failure::new(cause::BAD_MAP, "the thread that reads maps has ended")),
        }
    }
}
