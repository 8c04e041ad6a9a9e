//! Deals the actions of a fixed rate to whichever bots are free.
//!
//! Action `n` is due `n / rate` seconds after the first bot asked, whatever became of the earlier ones. A free bot takes
//! a turn at the first action that nobody has, and sleeps on its own thread until then. So no thread keeps the time for
//! the others, and an action that is overdue when a bot comes for it is one for which nobody was free.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use tokio::sync::Notify;

use super::Share;
use crate::metrics::MAX_NAMES;
use crate::system::lock;
use crate::{Bot, Failure, LONGEST_WAIT, Outcome};

/// How long an action waits for a free bot. Bots that set out together still come to a rate some moments apart.
const GRACE: Duration = Duration::from_millis(100);
const HIGHEST_RATE: f64 = 1e6;
/// A stall may drop millions of actions. Their delays are recorded in this many steps at most.
const DELAY_STEPS: u64 = 1000;

/// The rates of a process, by name.
#[derive(Default)]
pub(crate) struct Rates(Mutex<BTreeMap<String, Arc<Mutex<Pool>>>>);

/// When this process's actions are due. They are numbered from 0.
#[derive(Debug, Clone, Copy)]
struct Timetable {
    began: Instant,
    /// Over all shards.
    per_second: f64,
    duration: Duration,
    share: Share,
}

impl Timetable {
    /// For an action after the last, the end.
    fn due(&self, action: u64) -> Instant {
        let among_all = action as f64 * self.share.of as f64 + self.share.place as f64;
        let offset = Duration::try_from_secs_f64(among_all / self.per_second).unwrap_or(LONGEST_WAIT);
        self.began + offset.min(self.duration)
    }

    /// How many are due less than `time` after the beginning.
    fn count_within(&self, time: Duration) -> u64 {
        // In floating point, 1.1 times 100 is a little over 110.
        let among_all = (time.min(self.duration).as_secs_f64() * self.per_second - 1e-9).ceil() as u64;
        among_all.saturating_sub(self.share.place).div_ceil(self.share.of)
    }
}

/// The action that a free bot waits for.
struct Ticket {
    /// It changes only while the pool is locked.
    action: AtomicU64,
    moved: Notify,
}

struct Pool {
    name: String,
    timetable: Timetable,
    /// The first action that has never been dealt.
    next: u64,
    /// Earlier ones, whose bots left before their time.
    returned: BTreeSet<u64>,
    tickets: BTreeMap<u64, Arc<Ticket>>,
    /// The ids of the bots that take part, busy or free.
    members: FxHashSet<u64>,
    /// The latest time at which one stopped taking part.
    last_left: Instant,
}

impl Pool {
    /// Counts the actions that nobody had come for in time, by `now`.
    fn drop_overdue(&mut self, bot: &Bot, now: Instant) {
        let waited = now.saturating_duration_since(self.timetable.began + GRACE);
        let overdue = self.timetable.count_within(waited);
        while let Some(&action) = self.returned.first().filter(|&&action| action < overdue) {
            self.returned.remove(&action);
            self.count_dropped(bot, action..action + 1, now);
        }
        if self.next < overdue {
            self.count_dropped(bot, self.next..overdue, now);
            self.next = overdue;
        }
    }

    /// None of them could have been answered before `now`, so each counts in the timing as at least that slow.
    fn count_dropped(&self, bot: &Bot, actions: Range<u64>, now: Instant) {
        let step = (actions.end - actions.start).div_ceil(DELAY_STEPS);
        for first in actions.clone().step_by(step as usize) {
            let end = actions.end.min(first + step);
            bot.worker().count_dropped(bot.id(), &self.name, end - first, [self.timetable.due(end - 1), now]);
        }
    }

    fn deal(&mut self) -> Arc<Ticket> {
        let action = self.returned.pop_first().unwrap_or(self.next);
        self.next = self.next.max(action + 1);
        let ticket = Arc::new(Ticket { action: action.into(), moved: Notify::new() });
        self.tickets.insert(action, ticket.clone());
        ticket
    }

    /// The bot that would have waited longest takes the action over, since no other may come free in time.
    fn give_back(&mut self, action: u64) {
        self.tickets.remove(&action);
        let Some(last) = self.tickets.last_entry().filter(|last| *last.key() > action) else {
            self.returned.insert(action);
            return;
        };
        let (later, ticket) = last.remove_entry();
        self.returned.insert(later);
        ticket.action.store(action, Relaxed);
        ticket.moved.notify_one();
        self.tickets.insert(action, ticket);
    }

    /// If every bot was stuck until the end, the last to leave counts what they could not start.
    fn leave(&mut self, bot: &Bot, at: Instant) {
        if self.members.remove(&bot.id()) {
            self.last_left = self.last_left.max(at);
            if self.members.is_empty() {
                self.drop_overdue(bot, self.last_left);
            }
        }
    }
}

/// A free bot's claim to an action. Dropping it gives the action to another.
pub(crate) struct Turn {
    pool: Arc<Mutex<Pool>>,
    timetable: Timetable,
    ticket: Arc<Ticket>,
    dealt_at: Instant,
    is_taken: bool,
}

impl Turn {
    /// When to [take](Turn::take) it.
    pub fn due(&self) -> Instant {
        self.timetable.due(self.ticket.action.load(Relaxed))
    }

    /// Ends when the turn has been moved to an earlier action.
    pub async fn moved(&self) {
        self.ticket.moved.notified().await;
    }

    /// How long the action had to wait for a free bot, or `None` if the rate's duration is over.
    pub fn take(mut self) -> Option<Duration> {
        let mut pool = lock(&self.pool);
        let action = self.ticket.action.load(Relaxed);
        pool.tickets.remove(&action);
        self.is_taken = true;
        let is_planned = action < self.timetable.count_within(self.timetable.duration);
        is_planned.then(|| self.dealt_at.saturating_duration_since(self.due()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.is_taken {
            let mut pool = lock(&self.pool);
            pool.give_back(self.ticket.action.load(Relaxed));
        }
    }
}

impl Rates {
    /// Has the bot take part. The first to name a rate starts it.
    pub fn enter(&self, bot: &Bot, name: &str, per_second: f64, duration: Option<Duration>) -> Outcome {
        if !(per_second > 0.0 && per_second <= HIGHEST_RATE) {
            let message = format!("a rate must be above 0 and at most {HIGHEST_RATE} a second, not {per_second}");
            return Err(Failure::script(message));
        }
        let duration = duration.map_or(LONGEST_WAIT, |duration| duration.min(LONGEST_WAIT));
        let mut pools = lock(&self.0);
        if pools.len() >= MAX_NAMES && !pools.contains_key(name) {
            return Err(Failure::script(format!("a run can have at most {MAX_NAMES} rates")));
        }
        let mut pool = lock(pools.entry(name.into()).or_insert_with(|| {
            let plan = bot.worker().shared.crowd.plan();
            let share = plan.map_or(Share { place: 0, of: 1 }, |plan| plan.share_of(name));
            let began = bot.worker().now();
            Arc::new(Mutex::new(Pool {
                name: name.into(),
                timetable: Timetable { began, per_second, duration, share },
                next: 0,
                returned: BTreeSet::new(),
                tickets: BTreeMap::new(),
                members: FxHashSet::default(),
                last_left: began,
            }))
        }));
        if pool.timetable.per_second != per_second || pool.timetable.duration != duration {
            let message = format!("`{name}` has begun with another rate or duration; give this one a name of its own");
            return Err(Failure::script(message));
        }
        pool.members.insert(bot.id());
        Ok(())
    }

    /// The next turn of a free bot, which must have entered.
    pub fn deal(&self, bot: &Bot, name: &str) -> Turn {
        let shared_pool = lock(&self.0)[name].clone();
        let mut pool = lock(&shared_pool);
        let now = bot.worker().now();
        pool.drop_overdue(bot, now);
        let ticket = pool.deal();
        Turn { pool: shared_pool.clone(), timetable: pool.timetable, ticket, dealt_at: now, is_taken: false }
    }

    pub fn leave(&self, bot: &Bot, name: &str) {
        if let Some(pool) = lock(&self.0).get(name) {
            lock(pool).leave(bot, bot.worker().now());
        }
    }

    pub(super) fn leave_all(&self, bot: &Bot, at: Instant) {
        for pool in lock(&self.0).values() {
            lock(pool).leave(bot, at);
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn shards_have_every_action_of_the_whole_once(tenths in 1..3000u64, seconds in 1..20u64, of in 1..9u64) {
        let began = Instant::now();
        let duration = Duration::from_secs(seconds);
        let times = |place, of| {
            let timetable = Timetable { began, per_second: tenths as f64 / 10.0, duration, share: Share { place, of } };
            (0..timetable.count_within(duration)).map(move |action| timetable.due(action))
        };
        let mut together: Vec<_> = (0..of).flat_map(|place| times(place, of)).collect();
        together.sort_unstable();
        proptest::prop_assert_eq!(together.len() as u64, (tenths * seconds).div_ceil(10));
        proptest::prop_assert_eq!(together, times(0, 1).collect::<Vec<_>>());
    }
}
