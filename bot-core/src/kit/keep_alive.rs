//! A packet that the client sends at a steady rhythm, and the round trips of those that the server answers.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::{Attempt, Doubt, Link};

const PING: &str = "ping";
/// Further pings are sent without being timed, since the first ones already show that the server does not answer.
const MAX_OPEN_PINGS: usize = 8;

/// Says when the next keep-alive is due, and times each as a `ping` if the session asks.
pub struct KeepAlive {
    every: Duration,
    due: Instant,
    /// Oldest first, each with the number that its answer will carry.
    open: VecDeque<(i64, Attempt)>,
}

impl KeepAlive {
    /// The first is due at `first`, and each later one `every` after the one before.
    pub fn new(first: Instant, every: Duration) -> KeepAlive {
        KeepAlive { every, due: first, open: VecDeque::new() }
    }

    /// When the session must next call [`KeepAlive::take_turn`].
    pub fn due(&self) -> Instant {
        self.due
    }

    /// Whether one is to be sent now.
    pub fn take_turn(&mut self, now: Instant) -> bool {
        let is_due = self.due <= now;
        if is_due {
            self.due = now + self.every;
        }
        is_due
    }

    /// Makes one due now as a last sign of life, if this server is known to answer them and none is on its way.
    pub fn hurry(&mut self, link: &Link) {
        if self.open.is_empty() && link.has_answered(PING) {
            self.due = link.now();
        }
    }

    /// One has been sent whose answer will carry `number`. A game whose answers carry none gives them all the same.
    pub fn sent(&mut self, number: i64, link: &Link) {
        if self.open.len() < MAX_OPEN_PINGS {
            self.open.reserve_exact(1);
            self.open.push_back((number, link.attempt(PING)));
        }
    }

    /// Returns the round trip, unless the answer is to somebody else's ping, such as the script's.
    pub fn answered(&mut self, number: i64) -> Option<Duration> {
        let place = self.open.iter().position(|(sent, _)| *sent == number)?;
        // Servers answer in order, so the earlier ones will get no answer now.
        for (_, skipped) in self.open.drain(..place) {
            skipped.lost();
        }
        self.open.pop_front().map(|(_, attempt)| attempt.answered())
    }

    /// For [`Session::doubt`](crate::Session::doubt).
    pub fn doubt(&self) -> Option<Doubt> {
        self.open.front().and_then(|(_, attempt)| attempt.doubt())
    }
}
