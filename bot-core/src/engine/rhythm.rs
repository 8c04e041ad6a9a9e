//! When the ticks of a repeating timer are due.

use std::time::{Duration, Instant};

use super::Worker;
use crate::{Failure, LONGEST_WAIT, Link, Outcome};

/// A timer cannot be more exact than this.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);
/// How many bots in a row have the same beat. Their turns take about a millisecond together.
const BOTS_A_BEAT: u64 = 64;
/// How far apart the beats of one such group and the next are. It spreads any number of groups over a game's tick.
const BETWEEN_BEATS: Duration = Duration::from_millis(31);

impl Link {
    /// When a game client that ticks with this period next does, which is at most a period from now.
    ///
    /// Bots tick in groups, since waking the thread for each one would cost more than its tick. The groups are out of
    /// step with each other, so a server does not hear from a whole swarm at once.
    pub fn next_beat(&self, period: Duration) -> Instant {
        let now = self.now();
        let first = *self.worker.first_beat.get_or_init(|| now);
        let shift = BETWEEN_BEATS.as_nanos() * u128::from(self.id / BOTS_A_BEAT);
        let since_last = ((now - first).as_nanos() + shift) % period.as_nanos().max(1);
        now + period - Duration::from_nanos(since_last as u64)
    }
}

/// Ticks at whole periods from its start, however late each one is handled.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rhythm {
    period: Duration,
    due: Instant,
}

impl Rhythm {
    /// Its first tick is one period from `now`.
    pub fn new(now: Instant, period: Duration) -> Outcome<Rhythm> {
        if period < SHORTEST_PERIOD {
            return Err(Failure::script("`every` needs a period of at least 0.001 seconds"));
        }
        let period = period.min(LONGEST_WAIT);
        Ok(Rhythm { period, due: now + period })
    }

    pub fn period(&self) -> Duration {
        self.period
    }

    /// When the next tick is.
    pub fn due(&self) -> Instant {
        self.due
    }

    /// Takes the tick that has come, and returns when it was due. If the thread is more than a period late, the older
    /// ticks are dropped and counted.
    pub fn advance(&mut self, worker: &Worker) -> Instant {
        let late = worker.now().saturating_duration_since(self.due);
        if late >= self.period {
            let missed = late.div_duration_f64(self.period) as u32;
            worker.metrics().generator.ticks_late += u64::from(missed);
            self.due += self.period * missed;
        }
        let taken = self.due;
        self.due += self.period;
        taken
    }
}
