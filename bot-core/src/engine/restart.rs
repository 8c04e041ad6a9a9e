//! Starting a behaviour again: after a lost connection, or with a changed script.

use std::time::{Duration, Instant};

use super::{Ending, Engine, State};
use crate::{Failure, cause, text};

const FIRST_DELAY: Duration = Duration::from_millis(500);
const LONGEST_DELAY: Duration = Duration::from_secs(60);
/// In a swarm, only the first few say that they reconnect; the summary counts all.
const LOGGED_BOTS: u64 = 10;

impl State {
    /// Whether its behaviour has ended, or the run has.
    fn has_had_its_time(&self) -> bool {
        self.overtime.is_some() || self.stop_at.is_some_and(|end| end <= self.link.now())
    }
}

fn is_mistake(failure: &Failure) -> bool {
    failure.cause == cause::BAD_SCRIPT || failure.cause == cause::SCRIPT
}

impl Engine {
    /// The bot has come to an end, or its script may have changed.
    #[cold]
    pub(super) fn restart_or_finish(&mut self) {
        let may_reload = std::mem::take(&mut self.bot.state().may_reload);
        let ending = self.bot.state().ending.clone();
        let is_over = self.bot.state().has_had_its_time();
        match ending {
            None if may_reload && self.driver.reload() => self.start_over(),
            None => return,
            Some(_) if self.bot.is_further() => return self.finish(),
            Some(Ending::Failed(failure)) if self.may_reconnect(&failure) && !is_over => self.back_off(&failure),
            Some(Ending::Failed(failure)) if self.may_be_the_scripts(&failure) && !is_over && self.driver.revert() => {
                tracing::warn!(
                    "{}; {} goes back to the script before",
                    text::printable(&self.bot.worker().setup.masked(&failure.message)),
                    self.bot.name()
                );
                self.start_over();
            }
            // An edit that fails as the run ends, as one that loops may, leaves no time to go back.
            Some(Ending::Failed(failure)) if is_over && is_mistake(&failure) && self.driver.revert() => {
                tracing::warn!("{}", text::printable(&self.bot.worker().setup.masked(&failure.message)));
                self.bot.state().ending = Some(Ending::Stopped);
            }
            Some(ending) if self.begin_overtime(&ending) => {}
            Some(_) => return self.finish(),
        }
        if self.bot.state().ending.is_some() {
            self.restart_or_finish();
        }
    }

    /// Whatever a script lets through is its own doing, unless that is the loss of the connection.
    fn may_be_the_scripts(&self, failure: &Failure) -> bool {
        failure.cause == cause::BAD_SCRIPT || self.bot.state().dropped.as_deref() != Some(failure)
    }

    fn may_reconnect(&self, failure: &Failure) -> bool {
        let is_the_connections = self.bot.state().dropped.as_deref() == Some(failure);
        self.bot.worker().setup.reconnect && is_the_connections && failure.cause.may_retry()
    }

    fn forget_behaviour(&self) {
        self.bot.drop_jobs();
        self.driver.reset();
        let mut state = self.bot.state();
        state.cancel_walk("the script started again");
        let _ = state.with_session(|session, link| session.walk(None, link));
        state.waits.all.clear();
        state.dismiss_further_connections();
        state.abandon_timed();
        state.subscribed_packets.clear();
        state.subscribed_events.clear();
        state.ending = None;
        state.refresh_interest();
    }

    /// With the connection kept. A bot that is waiting to reconnect goes on waiting.
    fn start_over(&self) {
        self.forget_behaviour();
        if self.bot.state().restart_at.is_none() {
            self.driver.start();
        }
    }

    /// The delay doubles with each failure in a row, and is jittered so that a swarm does not return as one.
    fn back_off(&self, failure: &Failure) {
        self.forget_behaviour();
        let mut state = self.bot.state();
        let delay = (FIRST_DELAY * (1 << state.failed_restarts.min(10)))
            .min(LONGEST_DELAY)
            .mul_f64(0.5 + state.link.random.f64() / 2.0);
        if state.failed_restarts == 0 && state.link.id <= LOGGED_BOTS {
            tracing::warn!(
                "{}: {}; reconnecting",
                state.link.name,
                text::printable(&self.bot.worker().setup.masked(&failure.message))
            );
        }
        state.restart_at = Some(state.link.now() + delay);
        state.failed_restarts = state.failed_restarts.saturating_add(1);
    }

    pub(super) fn restart_if_due(&self, now: Instant) {
        if self.bot.state().restart_at.take_if(|time| *time <= now).is_some() {
            self.driver.start();
        }
    }
}
