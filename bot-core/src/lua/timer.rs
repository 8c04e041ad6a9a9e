//! The rules of `after` and `every`, for bots, sessions and a proxy's connections alike.
//!
//! A bot waits for each [`Timer`] as it does for anything else. The others have one alarm, and keep [`Timers`].

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::api::duration;
use crate::engine::{Rhythm, Worker};
use crate::{Failure, LONGEST_WAIT, Outcome};

/// A timer that sets itself again cannot then keep a virtual clock from moving.
const SHORTEST_DELAY: Duration = Duration::from_millis(1);
/// Only a script that makes timers in a loop has this many.
const MAX_TIMERS: usize = 10_000;

/// What `off` takes. Later ones are higher.
pub(super) type Handle = u32;

/// When a script's function is to be called.
#[derive(Clone, Copy)]
pub(super) enum Timer {
    Once(Instant),
    Repeating(Rhythm),
}

impl Timer {
    /// `others` is how many its owner has already.
    pub fn new(now: Instant, seconds: f64, repeats: bool, others: usize) -> Outcome<Timer> {
        if others >= MAX_TIMERS {
            return Err(Failure::script(format!("{MAX_TIMERS} timers are set already")));
        }
        if repeats {
            return Ok(Timer::Repeating(Rhythm::new(now, duration(seconds)?)?));
        }
        // A time that has been worked out from a deadline may have passed.
        let delay = if seconds < 0.0 { Duration::ZERO } else { duration(seconds)? };
        Ok(Timer::Once(now + delay.clamp(SHORTEST_DELAY, LONGEST_WAIT)))
    }

    pub fn due(&self) -> Instant {
        match self {
            Timer::Once(due) => *due,
            Timer::Repeating(rhythm) => rhythm.due(),
        }
    }
}

/// A timer that has come due.
pub(super) struct Fired {
    pub handle: Handle,
    /// Whether its function can be forgotten.
    pub is_last: bool,
}

struct Entry {
    handle: Handle,
    timer: Timer,
}

/// The timers of a session or a connection. Their functions stay in `timers.lua`, where the collector can see them.
#[derive(Default)]
pub(super) struct Timers {
    /// In the order in which they are due.
    entries: VecDeque<Entry>,
    last_handle: Handle,
}

impl Timers {
    pub fn add(&mut self, now: Instant, seconds: f64, repeats: bool) -> Outcome<Handle> {
        let timer = Timer::new(now, seconds, repeats, self.entries.len())?;
        self.last_handle = self.last_handle.wrapping_add(1);
        self.insert(Entry { handle: self.last_handle, timer });
        Ok(self.last_handle)
    }

    fn insert(&mut self, entry: Entry) {
        let place = self.entries.partition_point(|other| other.timer.due() <= entry.timer.due());
        self.entries.insert(place, entry);
    }

    pub fn remove(&mut self, handle: Handle) {
        self.entries.retain(|entry| entry.handle != handle);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    /// When the first is due.
    pub fn due(&self) -> Option<Instant> {
        self.entries.front().map(|entry| entry.timer.due())
    }

    /// Takes the first timer if it is due by `now`, and sets its next tick if it has one.
    pub fn take_due(&mut self, now: Instant, worker: &Worker) -> Option<Fired> {
        if self.due()? > now {
            return None;
        }
        let Entry { handle, timer } = self.entries.pop_front()?;
        let Timer::Repeating(mut rhythm) = timer else { return Some(Fired { handle, is_last: true }) };
        rhythm.advance(worker);
        self.insert(Entry { handle, timer: Timer::Repeating(rhythm) });
        Some(Fired { handle, is_last: false })
    }
}
