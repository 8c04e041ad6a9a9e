//! Says when and by which behaviour something was measured, in a run whose verdict depends on that.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use super::{Bot, Worker};
use crate::metrics::{ACTIONS_DROPPED, Measured, Origin};

/// What the threads of a swarm need in order to tell its warm-up, stages and behaviours apart.
pub(crate) struct Bearings {
    pub began: Instant,
    /// The role of the bot with an id. It is there only if a threshold names a behaviour.
    pub role_of: Option<Arc<dyn Fn(u64) -> usize + Send + Sync>>,
}

/// One moment on both clocks. The system's is read once, so that setting it does not disturb a run.
static ANCHOR: LazyLock<(Instant, SystemTime)> = LazyLock::new(|| (Instant::now(), SystemTime::now()));

impl Worker {
    /// `span` gives the measurement's beginning and end. Most runs need neither, and then do not read the clock.
    fn origin(&self, bot: u64, span: impl FnOnce() -> [Instant; 2]) -> Origin {
        let Some(Bearings { began, role_of }) = self.shared.bearings.get() else { return Origin::default() };
        let [began_s, ended_s] = span().map(|moment| moment.saturating_duration_since(*began).as_secs_f64());
        Origin { began_s, ended_s, role: role_of.as_ref().map(|role_of| role_of(bot)) }
    }

    fn origin_now(&self, bot: u64) -> Origin {
        self.origin(bot, || [self.now(); 2])
    }

    /// Counts a bot's attempt, which began and ended at those moments.
    pub(super) fn time(&self, bot: u64, name: &str, measured: Measured, span: [Instant; 2]) {
        let origin = self.origin(bot, || span);
        self.metrics().time(name, measured, origin);
    }

    /// Counts a time that was measured in another way. It belongs to the present moment.
    pub(super) fn record(&self, bot: u64, name: &str, time: Option<Duration>) {
        let origin = self.origin_now(bot);
        self.metrics().time(name, time.into(), origin);
    }

    /// Counts actions of a fixed rate that were due at the first moment, and had found no free bot by the second.
    pub(super) fn count_dropped(&self, bot: u64, name: &str, count: u64, [due, now]: [Instant; 2]) {
        let origin = self.origin(bot, || [due, now]);
        let mut metrics = self.metrics();
        metrics.time(name, Measured::Skipped { delay: now.saturating_duration_since(due), count }, origin);
        metrics.count_from(ACTIONS_DROPPED, count as i64, origin);
    }

    pub(super) fn count(&self, bot: u64, name: &str, amount: i64) {
        let origin = self.origin_now(bot);
        self.metrics().count_from(name, amount, origin);
    }
}

impl Bot {
    /// Adds a reading to a gauge. A value that is not finite is ignored.
    pub fn gauge(&self, name: &str, value: f64) {
        let origin = self.worker().origin_now(self.id());
        self.worker().metrics().gauge(name, value, origin);
    }

    /// The time since 1970, on a clock that all bots share and that only goes forward.
    ///
    /// One bot can send it, for another to [`record`](Bot::record) how long that took. Across machines it is as good as
    /// their clocks.
    pub fn clock(&self) -> Duration {
        let (instant, time) = *ANCHOR;
        let now = self.worker().now();
        let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // Virtual time may be behind the real one.
        (since_1970 + now.saturating_duration_since(instant)).saturating_sub(instant.saturating_duration_since(now))
    }
}
