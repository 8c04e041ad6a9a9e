//! The attempts that a behaviour times with `time`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Bot, State, WaitId};
use crate::metrics::Measured;
use crate::{Attempt, Doubt, Failure, Outcome, cause};

/// Only a script that abandons its coroutines in the middle of `time` has this many.
const MAX_OPEN: usize = 4096;
/// While other packets come, the server is alive, and a request must be this much slower than usual to be doubted.
const PATIENCE_WITH_TRAFFIC: u32 = 5;
/// What is taken as usual for a request that has never been answered.
const FIRST_ANSWER: Duration = Duration::from_secs(1);

pub(crate) type TimedId = u64;
/// Tells apart the parts of a behaviour that run side by side, such as its timers.
pub(crate) type Strand = u32;

/// The ticks of a timer that came while its last one was still in an attempt.
struct SkippedTicks {
    first_due: Instant,
    period: Duration,
    count: u32,
}

struct Open {
    id: TimedId,
    attempt: Attempt,
    strand: Strand,
    /// The newest wait, and the count of the behaviour's requests, when it began.
    waits_before: WaitId,
    requests_before: u32,
    skipped: Option<SkippedTicks>,
}

/// Requests of one timing that have timed out, one after another.
struct Timeouts {
    name: Arc<str>,
    since: Instant,
    count: u32,
}

/// A request that had no answer when the behaviour ended.
pub(super) struct Unanswered {
    pub doubt: Doubt,
    /// `None` if it is not timed.
    pub timing: Option<Arc<str>>,
    /// The waits after this one are for its answer. `None` if any bytes must do, as after a timeout.
    pub waits_before: Option<WaitId>,
}

#[derive(Default)]
pub(super) struct Timed {
    open: Vec<Open>,
    last_id: TimedId,
    timeouts: Vec<Timeouts>,
}

impl State {
    /// The skipped ticks could not have been answered before the attempt in their way was.
    fn count_skipped(&self, open: &Open) {
        let Some(ticks) = &open.skipped else { return };
        let name = open.attempt.history().name;
        let now = self.link.now();
        for tick in 0..ticks.count {
            let due = ticks.first_due + ticks.period * tick;
            let skipped = Measured::Skipped { delay: now.saturating_duration_since(due), count: 1 };
            self.link.worker.time(self.link.id, &name, skipped, [due, now]);
        }
    }

    /// The behaviour has been stopped, so its open attempts are unanswered.
    pub(super) fn abandon_timed(&mut self) {
        let abandoned = self.timed.as_mut().map(|timed| std::mem::take(&mut timed.open));
        for open in abandoned.into_iter().flatten() {
            self.count_skipped(&open);
        }
    }

    /// A request in which the behaviour has sent something, and now waits for a packet or an event.
    fn doubt_open(&self, open: &Open, timeouts: &[Timeouts]) -> Option<Unanswered> {
        let ruled = &self.link.worker.setup.ruled;
        let wait = self.waits.all.iter().find(|wait| wait.id > open.waits_before && wait.until.is_for_server())?;
        if open.requests_before == self.requests {
            return None;
        }
        let mut history = open.attempt.history();
        history.slowest = match history.slowest {
            slowest if self.link.awaits_bytes => slowest.or(Some(FIRST_ANSWER)),
            slowest => slowest.map(|slowest| slowest * PATIENCE_WITH_TRAFFIC),
        };
        let earlier = timeouts.iter().find(|timeouts| timeouts.name == history.name);
        let since = earlier.map_or_else(|| open.attempt.began(), |timeouts| timeouts.since);
        let doubt = Doubt::about(&history, since, ruled)?;
        // It would just be one more of the failures that a threshold allows for.
        if wait.deadline <= doubt.deadline && ruled.may_fail.contains(&*history.name) {
            return None;
        }
        Some(Unanswered { doubt, timing: Some(history.name), waits_before: Some(open.waits_before) })
    }

    /// A timing that the server used to answer, and whose last requests have timed out.
    fn doubt_timeouts(&self, timeouts: &Timeouts) -> Option<Unanswered> {
        let worker = &self.link.worker;
        let history = worker.open_attempts().history(&timeouts.name)?.clone();
        let doubt = Doubt::about(&history, timeouts.since, &worker.setup.ruled)?;
        let is_evident = if doubt.deadline <= self.link.now() { timeouts.count > 1 } else { self.link.awaits_bytes };
        is_evident.then_some(Unanswered { doubt, timing: Some(history.name), waits_before: None })
    }

    fn open_timed(&self) -> impl Iterator<Item = &Open> {
        self.timed.iter().flat_map(|timed| &timed.open)
    }

    /// Whether the behaviour has sent something inside an attempt that is still open.
    pub(super) fn is_in_timed_request(&self) -> bool {
        self.open_timed().any(|open| open.requests_before != self.requests)
    }

    /// Whether a threshold allows for an attempt that is open to stay so.
    pub(super) fn may_go_unanswered(&self) -> bool {
        let ruled = &self.link.worker.setup.ruled;
        self.open_timed().any(|open| ruled.may_go_unanswered.contains(&*open.attempt.history().name))
    }

    /// The timed request that speaks most against the server.
    pub(super) fn unanswered_request(&self) -> Option<Unanswered> {
        let timed = self.timed.as_ref()?;
        let open = timed.open.iter().filter_map(|open| self.doubt_open(open, &timed.timeouts));
        let timed_out = timed.timeouts.iter().filter_map(|timeouts| self.doubt_timeouts(timeouts));
        open.chain(timed_out).min_by_key(|request| request.doubt.deadline)
    }
}

impl Bot {
    pub(crate) fn begin_timed(&self, name: &str, strand: Strand) -> Outcome<TimedId> {
        self.begin_timed_earlier(name, strand, Duration::ZERO)
    }

    /// For an attempt that has already been waiting that long.
    pub(crate) fn begin_timed_earlier(&self, name: &str, strand: Strand, waited: Duration) -> Outcome<TimedId> {
        let state = &mut *self.state();
        let timed = state.timed.get_or_insert_default();
        if timed.open.len() >= MAX_OPEN {
            return Err(Failure::script(format!("{MAX_OPEN} calls of `time` have begun and not ended")));
        }
        timed.last_id += 1;
        timed.open.reserve_exact(1);
        timed.open.push(Open {
            id: timed.last_id,
            attempt: Attempt::begin(self.worker(), self.id(), name, self.worker().now() - waited),
            strand,
            waits_before: state.waits.last_id,
            requests_before: state.requests,
            skipped: None,
        });
        Ok(timed.last_id)
    }

    fn take_timed(&self, id: TimedId) -> Option<Open> {
        let mut state = self.state();
        let open = state.timed.as_mut()?.open.extract_if(.., |open| open.id == id).next()?;
        state.count_skipped(&open);
        Some(open)
    }

    /// `failure` is the cause of the error in which it ended.
    pub(crate) fn end_timed(&self, id: TimedId, failure: Option<&str>) {
        let Some(Open { attempt, requests_before, .. }) = self.take_timed(id) else { return };
        let mut state = self.state();
        let is_request = requests_before != state.requests;
        let timeouts = &mut state.timed.get_or_insert_default().timeouts;
        let Some(failure) = failure else {
            if !timeouts.is_empty() {
                let name = attempt.history().name;
                timeouts.retain(|timeouts| timeouts.name != name);
            }
            if is_request {
                attempt.answered();
            } else {
                attempt.finished_at(self.worker().now());
            }
            return;
        };
        let name = attempt.history().name;
        // A threshold on the timing's failures says how many timeouts are too many.
        if is_request && failure == cause::TIMEOUT.name() && !self.worker().setup.ruled.may_fail.contains(&*name) {
            match timeouts.iter_mut().find(|timeouts| timeouts.name == name) {
                Some(timeouts) => timeouts.count += 1,
                None => timeouts.push(Timeouts { name, since: attempt.began(), count: 1 }),
            }
        }
        attempt.failed();
    }

    /// A timer's tick that was due then has been skipped, because its last one is still running.
    pub(crate) fn skip_tick(&self, strand: Strand, due: Instant, period: Duration) {
        self.count("ticks_skipped", 1);
        let mut state = self.state();
        for open in state.timed.iter_mut().flat_map(|timed| &mut timed.open).filter(|open| open.strand == strand) {
            open.skipped.get_or_insert(SkippedTicks { first_due: due, period, count: 0 }).count += 1;
        }
    }

    /// Times `action` under `name`. An error is a failed attempt, and dropping the future an unanswered one.
    pub async fn time<T>(&self, name: &str, action: impl IntoFuture<Output = Outcome<T>>) -> Outcome<T> {
        self.run_timed(self.begin_timed(name, self.mailbox().strand())?, action).await
    }

    /// Ends an attempt that has begun, as `action` ends.
    pub(crate) async fn run_timed<T>(&self, id: TimedId, action: impl IntoFuture<Output = Outcome<T>>) -> Outcome<T> {
        struct AbandonOnDrop<'a>(&'a Bot, TimedId);
        impl Drop for AbandonOnDrop<'_> {
            fn drop(&mut self) {
                self.0.take_timed(self.1);
            }
        }
        let open = AbandonOnDrop(self, id);
        let outcome = action.await;
        self.end_timed(open.1, outcome.as_ref().err().map(|failure| failure.cause.name()));
        self.share_thread().await;
        outcome
    }
}
