//! A bot's clock and timers. In a simulation they follow its virtual time, which tokio's do not.

use std::pin::pin;
use std::time::{Duration, Instant};

use crate::engine::{Rhythm, Until};
use crate::{Bot, Outcome};

impl Bot {
    /// The time, on a clock that only goes forward.
    pub fn now(&self) -> Instant {
        self.worker().now()
    }

    /// Pauses. Even for no time at all, that lets the thread's other bots run.
    pub async fn sleep(&self, time: Duration) {
        let _ = self.wait(self.begin_wait(Until::Time, self.now(), time)).await;
    }

    /// Pauses until that time of [`Bot::now`].
    pub async fn sleep_until(&self, time: Instant) {
        let _ = self.wait(self.begin_wait(Until::Time, time, Duration::ZERO)).await;
    }

    /// Pauses for the run's think time.
    pub async fn think(&self) {
        self.sleep(self.think_time()).await;
    }

    /// Does `action` once each `period`, the first time after one period, until it fails or the future is dropped.
    ///
    /// It keeps its rhythm, and never overlaps itself: such a tick is skipped and counted as `ticks_skipped`. To do
    /// something else meanwhile, join or select the two futures.
    pub async fn every(&self, period: Duration, mut action: impl AsyncFnMut() -> Outcome) -> Outcome {
        let mut rhythm = match Rhythm::new(self.now(), period) {
            Ok(rhythm) => rhythm,
            Err(failure) => return self.never_at_once(async { Err(failure) }).await,
        };
        let strand = self.mailbox().new_strand();
        loop {
            self.sleep_until(rhythm.due()).await;
            rhythm.advance(self.worker());
            let skip_ticks = async {
                loop {
                    self.sleep_until(rhythm.due()).await;
                    let due = rhythm.advance(self.worker());
                    self.skip_tick(strand, due, rhythm.period());
                }
            };
            let mut tick = pin!(action());
            let tick = std::future::poll_fn(|cx| self.mailbox().in_strand(strand, || tick.as_mut().poll(cx)));
            tokio::select! {
                // As in a script, a tick that comes due just as the action ends is skipped.
                biased;
                () = skip_ticks => {}
                outcome = tick => outcome?,
            }
        }
    }
}
