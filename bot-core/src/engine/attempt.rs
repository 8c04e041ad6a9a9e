//! Something that is being timed. Every attempt is counted exactly once: as a sample, as failed, or as unanswered.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::Worker;
use crate::Doubt;
use crate::metrics::{Ended, History, Measured};

/// A request that awaits its answer. Dropping it counts it as unanswered, with its age as a lower bound.
pub struct Attempt {
    worker: Rc<Worker>,
    /// Its place among the thread's open attempts, until it has been counted.
    key: Option<u32>,
}

impl Attempt {
    pub(crate) fn begin(worker: &Rc<Worker>, bot: u64, name: &str, began: Instant) -> Attempt {
        let key = worker.open_attempts().begin(name, bot, began, &worker.setup.ruled);
        Attempt { worker: worker.clone(), key: Some(key as u32) }
    }

    fn key(&self) -> usize {
        self.key.expect("only ending an attempt takes its key") as usize
    }

    /// When its request left.
    pub fn began(&self) -> Instant {
        self.worker.open_attempts().began(self.key())
    }

    pub(crate) fn history(&self) -> History {
        self.worker.open_attempts().history_of(self.key()).clone()
    }

    /// For [`Session::doubt`](crate::Session::doubt). `None` unless the server has answered such a request before.
    pub fn doubt(&self) -> Option<Doubt> {
        Doubt::about(&self.history(), self.began(), &self.worker.setup.ruled)
    }

    /// The server has answered. Returns how long that took.
    pub fn answered(self) -> Duration {
        let now = self.worker.now();
        self.answered_at(now)
    }

    pub(crate) fn answered_at(self, time: Instant) -> Duration {
        let worker = self.worker.clone();
        let took = self.finished_at(time);
        worker.slowest_answer.update(|slowest| slowest.max(took));
        took
    }

    /// It has ended well. Unlike an answer, its length says nothing of how slow the server may be.
    pub(crate) fn finished_at(mut self, time: Instant) -> Duration {
        self.end(time, |history, took| {
            history.slowest = history.slowest.max(Some(took));
            history.last_answer = Some(time);
            history.begun_since_answer = 0;
            history.waiting_since = None;
            Measured::Answered(took)
        })
    }

    /// It has ended in an error, or has been given up.
    pub fn failed(mut self) {
        self.end(self.worker.now(), |_, took| Measured::Failed(took));
    }

    /// A later request has been answered instead, so this one has failed without being slow.
    pub(crate) fn lost(mut self) {
        self.end(self.worker.now(), |_, _| Measured::Failed(Duration::ZERO));
    }

    fn end(&mut self, time: Instant, measure: impl FnOnce(&mut History, Duration) -> Measured) -> Duration {
        let Some(key) = self.key.take() else { return Duration::ZERO };
        let mut open = self.worker.open_attempts();
        let Ended { bot, began, history } = open.end(key as usize);
        let took = time.saturating_duration_since(began);
        let measured = measure(history, took);
        self.worker.time(bot, &history.name, measured, [began, time]);
        took
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        if self.key.is_some() {
            self.end(self.worker.now(), |_, age| Measured::Unanswered(age));
        }
    }
}
