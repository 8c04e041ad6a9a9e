//! Actions at a fixed rate, which the bots of a swarm share.

use std::time::Duration;

use crate::engine::{Strand, TimedId};
use crate::{Bot, Outcome, cause};

/// What [`Bot::at_rate`] keeps up. Bots that give the same name share one rate.
#[derive(Debug, Clone)]
pub struct Rate {
    /// Also that of the actions' timing.
    pub name: String,
    /// Over all bots, threads and shards.
    pub per_second: f64,
    /// From the first bot's call. `None` is until the bots end.
    pub duration: Option<Duration>,
    /// Whether an action's failure is returned. If not, it is only counted, unless it is a mistake in the behaviour.
    pub raises: bool,
}

impl Rate {
    /// One without an end, whose actions' failures are returned.
    pub fn new(name: impl Into<String>, per_second: f64) -> Rate {
        Rate { name: name.into(), per_second, duration: None, raises: true }
    }

    /// The same rate, for that long.
    pub fn duration(self, duration: Duration) -> Rate {
        Rate { duration: Some(duration), ..self }
    }
}

impl Bot {
    /// Takes part in a fixed rate until its duration is over. Whenever an action is due, one free bot does it, timed
    /// under the rate's name.
    ///
    /// A slow server does not slow the rate. An action for which no bot comes free within 0.1 s is dropped: it counts
    /// as `actions_dropped`, and in the timing as `skipped`, with the time until a bot was free.
    pub async fn at_rate(&self, rate: Rate, mut action: impl AsyncFnMut() -> Outcome) -> Outcome {
        struct LeaveOnDrop<'a>(&'a Bot, &'a str);
        impl Drop for LeaveOnDrop<'_> {
            fn drop(&mut self) {
                self.0.leave_rate(self.1);
            }
        }
        if let Err(failure) = self.enter_rate(&rate.name, rate.per_second, rate.duration) {
            return self.never_at_once(async { Err(failure) }).await;
        }
        let _taking_part = LeaveOnDrop(self, &rate.name);
        while let Some(attempt) = self.begin_next_action(&rate.name, self.mailbox().strand()).await? {
            if let Err(failure) = self.run_timed(attempt, action()).await
                && (rate.raises || [cause::SCRIPT, cause::BAD_SCRIPT].contains(&failure.cause))
            {
                return Err(failure);
            }
        }
        Ok(())
    }

    pub(crate) fn enter_rate(&self, name: &str, per_second: f64, duration: Option<Duration>) -> Outcome {
        self.worker().shared.crowd.rates.enter(self, name, per_second, duration)
    }

    pub(crate) fn leave_rate(&self, name: &str) {
        self.worker().shared.crowd.rates.leave(self, name);
    }

    /// Waits for this bot's turn, and begins to time it. `None` once the rate's duration is over.
    pub(crate) async fn begin_next_action(&self, name: &str, strand: Strand) -> Outcome<Option<TimedId>> {
        let turn = self.worker().shared.crowd.rates.deal(self, name);
        loop {
            tokio::select! {
                biased;
                () = self.sleep_until(turn.due()) => break,
                () = turn.moved() => {}
            }
        }
        // The wait for a free bot is the server's doing, so it is part of the action's time.
        turn.take().map(|waited| self.begin_timed_earlier(name, strand, waited)).transpose()
    }
}
