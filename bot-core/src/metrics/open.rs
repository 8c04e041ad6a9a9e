//! The attempts of one thread that have begun and not yet ended, and what earlier ones have shown of the server.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use slab::Slab;

use super::{Ruled, Timing};

/// What is known of one timing since the run began.
#[derive(Debug, Clone)]
pub(crate) struct History {
    pub name: Arc<str>,
    /// The longest that an attempt has taken. `None` until one has been answered.
    pub slowest: Option<Duration>,
    pub last_answer: Option<Instant>,
    /// How many attempts have begun since one was last answered, and when the first of them did.
    pub begun_since_answer: u32,
    pub waiting_since: Option<Instant>,
}

#[derive(Debug, Clone, Copy)]
struct Open {
    timing: u32,
    /// The id of its bot, of which a run has at most ten million.
    bot: u32,
    began: Instant,
}

/// An attempt that is no longer open.
pub(crate) struct Ended<'a> {
    pub bot: u64,
    pub began: Instant,
    pub history: &'a mut History,
}

#[derive(Debug, Default)]
pub(crate) struct OpenAttempts {
    open: Slab<Open>,
    histories: Vec<History>,
    by_name: FxHashMap<Arc<str>, usize>,
}

impl OpenAttempts {
    /// Returns the attempt's key.
    pub fn begin(&mut self, name: &str, bot: u64, began: Instant, ruled: &Ruled) -> usize {
        let timing = match self.by_name.get(name) {
            Some(&known) => known,
            None => self.add_name(ruled.fold(name, self.histories.len())),
        };
        let history = &mut self.histories[timing];
        history.begun_since_answer = history.begun_since_answer.saturating_add(1);
        history.waiting_since.get_or_insert(began);
        self.open.insert(Open { timing: timing as u32, bot: bot as u32, began })
    }

    fn add_name(&mut self, name: &str) -> usize {
        let name = Arc::<str>::from(name);
        *self.by_name.entry(name.clone()).or_insert_with(|| {
            self.histories.push(History {
                name,
                slowest: None,
                last_answer: None,
                begun_since_answer: 0,
                waiting_since: None,
            });
            self.histories.len() - 1
        })
    }

    pub fn began(&self, key: usize) -> Instant {
        self.open[key].began
    }

    pub fn history(&self, name: &str) -> Option<&History> {
        self.by_name.get(name).map(|&timing| &self.histories[timing])
    }

    /// An answer has come for an attempt that was already counted as unanswered.
    pub fn answered_late(&mut self, name: &str, now: Instant) {
        if let Some(&timing) = self.by_name.get(name) {
            self.histories[timing].last_answer = Some(now);
        }
    }

    pub fn history_of(&self, key: usize) -> &History {
        &self.histories[self.open[key].timing as usize]
    }

    pub fn end(&mut self, key: usize) -> Ended<'_> {
        let Open { timing, bot, began } = self.open.remove(key);
        Ended { bot: bot.into(), began, history: &mut self.histories[timing as usize] }
    }

    /// Adds each open attempt to `timings`, as it would count if its bot ended now.
    pub fn add_ages(&self, now: Instant, timings: &mut BTreeMap<String, Timing>) {
        for (_, open) in &self.open {
            let name = &*self.histories[open.timing as usize].name;
            let timing = match timings.get_mut(name) {
                Some(timing) => timing,
                None => timings.entry(name.into()).or_default(),
            };
            timing.record_unanswered(now.saturating_duration_since(open.began));
        }
    }
}
