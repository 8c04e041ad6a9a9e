//! When the ticks of a repeating timer are due.

use std::time::{Duration, Instant};

use super::Worker;
use crate::{Failure, LONGEST_WAIT, Outcome};

/// A timer cannot be more exact than this.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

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
