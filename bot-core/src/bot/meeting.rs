//! Waiting for other bots, to act with them at one moment.

use std::time::Duration;

use crate::{Bot, Failure, Outcome, cause};

/// How long a meeting waits by default, once every bot has had its time to start.
const PATIENCE: Duration = Duration::from_secs(60);

/// What [`Bot::meet`] waits for. A name alone converts to one with the defaults.
#[derive(Debug, Clone, Default)]
pub struct Meeting {
    /// Bots that give the same name wait for each other.
    pub name: String,
    /// Groups of this many go on, in place of all the bots together.
    pub bots: Option<u64>,
    /// By default 60 s, counted from the planned start of the run's last bot if that is later than the call.
    pub timeout: Option<Duration>,
    /// Once it has taken place, later calls do not wait, as suits a bot that has reconnected.
    pub once: bool,
}

impl From<&str> for Meeting {
    fn from(name: &str) -> Meeting {
        Meeting { name: name.into(), ..Meeting::default() }
    }
}

impl Bot {
    /// Waits until the other bots of this process do too, and returns how many have met. Shards meet apart.
    ///
    /// It waits for the bots that have yet to start, but not for those that have ended, nor for those whose script
    /// cannot name this meeting. When one bot's time is up, all that wait fail with [`cause::TIMEOUT`].
    pub async fn meet(&self, meeting: impl Into<Meeting>) -> Outcome<u64> {
        self.never_at_once(self.wait_for_others(meeting.into())).await
    }

    async fn wait_for_others(&self, meeting: Meeting) -> Outcome<u64> {
        struct WithdrawOnDrop<'a>(&'a Bot, &'a str);
        impl Drop for WithdrawOnDrop<'_> {
            fn drop(&mut self) {
                self.0.worker().shared.crowd.meetings.withdraw(self.0.id(), self.1);
            }
        }
        let crowd = &self.worker().shared.crowd;
        let plan = crowd.plan();
        let until_last_start = plan.map(|plan| plan.last_start().saturating_duration_since(self.now()));
        let whole_seconds = Duration::from_secs(until_last_start.unwrap_or_default().as_secs());
        let timeout = meeting.timeout.unwrap_or(whole_seconds + PATIENCE);

        let _dropped_after_the_receiver = WithdrawOnDrop(self, &meeting.name);
        let mut news = crowd.meetings.arrive(self.id(), &meeting.name, meeting.bots, meeting.once, plan)?;
        let news = tokio::select! {
            biased;
            news = &mut news => news,
            () = self.sleep(timeout) => {
                crowd.meetings.call_off(self.id(), &meeting.name, timeout, plan);
                news.await
            }
        };
        news.unwrap_or_else(|_| Err(Failure::new(cause::CANCELLED, "the bot has ended")))
    }
}
