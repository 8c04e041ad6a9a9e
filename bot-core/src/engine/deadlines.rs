//! Passes the passing of time to a bot's session and behaviour.

use std::time::Instant;

use bot_packets::{PacketIndex, Schema};

use super::waits::Wait;
use super::{Engine, Phase, State, Until, Wake};
use crate::{Failure, Outcome, cause};

/// The names that a behaviour asked for, without the descendants that came with them.
fn names_of(packets: &[PacketIndex], schema: &Schema) -> String {
    let defs: Vec<_> = packets.iter().map(|&index| schema.packet(index)).collect();
    let is_implied = |ancestors: &[String]| defs.iter().any(|def| ancestors.contains(&def.name));
    let mut names: Vec<_> = defs.iter().filter(|def| !is_implied(&def.ancestors)).map(|def| &*def.name).collect();
    names.dedup();
    names.join("` or `")
}

/// `Option::min` would take `None` for the earliest.
#[inline]
fn earlier(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.min(other)),
        _ => one.or(other),
    }
}

impl State {
    /// A login's timeout does not run while the bot waits for its turn.
    #[inline]
    fn is_paused(&self, wait: &Wait) -> bool {
        wait.until.is_login() && matches!(self.phase, Phase::Queued(_))
    }

    /// Does what is due for the connection. An error ends it.
    fn tick_connection(&mut self, now: Instant) -> Outcome {
        if let Some(echoes) = self.echoes.as_mut().filter(|echoes| echoes.deadline().is_some_and(|due| due <= now)) {
            echoes.expire(now);
            self.refresh_interest();
        }
        self.check_silence(now)?;
        self.speak()?;
        if self.link.wake.take_if(|time| *time <= now).is_some() {
            self.with_session(|session, link| session.timer(link))?;
        }
        if self.link.wrapper_wake.take_if(|time| **time <= now).is_some() {
            self.with_session(|session, link| session.wrapper_timer(link))?;
        }
        Ok(())
    }
}

impl Engine {
    /// When [`Engine::tick`] is next due.
    #[inline]
    pub fn deadline(&self) -> Option<Instant> {
        let state = self.bot.state();
        let mut next = state.waits.all.iter().filter(|wait| !state.is_paused(wait)).map(|wait| wait.deadline).min();
        next = earlier(next, state.link.wake);
        next = earlier(next, state.link.wrapper_wake.as_deref().copied());
        next = earlier(next, state.link.awaited.as_ref().and_then(|awaited| awaited.due));
        next = earlier(next, state.link.write_due());
        next = earlier(next, state.link.wire.layer_due(state.link.worker.side));
        next = earlier(next, state.echoes.as_ref().and_then(|echoes| echoes.deadline()));
        next = earlier(next, state.line_due());
        next = earlier(next, state.stop_deadline());
        next = earlier(next, state.restart_at);
        earlier(next, state.silence.map(|silence| silence.next_check))
    }

    /// Does what has come due.
    pub fn tick(&mut self) {
        let now = self.bot.worker().now();
        let newest = self.newest_wait();
        if self.stop_if_due(now) {
            return;
        }
        self.restart_if_due(now);
        let outcome = self.bot.state().tick_connection(now);
        if let Err(failure) = outcome {
            return self.lose(failure);
        }
        if self.bot.used_mailbox().is_some() {
            self.advance_verbs(None, newest);
        }
        let is_queued = matches!(self.bot.state().phase, Phase::Queued(_));
        let is_due = |wait: &Wait| wait.deadline <= now && !(is_queued && wait.until.is_login());
        while let Some(wait) = self.take_wait(newest, is_due) {
            self.expire(wait, now);
        }
    }

    fn expire(&mut self, mut wait: Wait, now: Instant) {
        let timed_out = |what: &str| {
            Failure::new(cause::TIMEOUT, format!("{what} within {}", humantime::format_duration(wait.timeout)))
        };
        let outcome = match &mut wait.until {
            Until::Time | Until::Job | Until::Answer(_) | Until::ChatTurn => Ok(()),
            Until::Decided(outcome) => std::mem::replace(&mut **outcome, Ok(())),
            Until::Verb { name, .. } => Err(timed_out(&format!("`{name}` was not done"))),
            Until::Packet(list) => Err(timed_out(&format!("no `{}` came", names_of(list, self.bot.worker().schema())))),
            Until::Event(kind) => Err(timed_out(&format!("no `{}` event came", kind.name()))),
            Until::Arrived(last) if **last != self.bot.position() || self.bot.is_walk_busy() => {
                **last = self.bot.position();
                wait.deadline = now + wait.timeout;
                self.bot.state().waits.all.push(wait);
                return;
            }
            Until::Arrived(_) => {
                let _ = self.bot.state().with_session(|session, link| session.walk(None, link));
                Err(timed_out("the walk made no progress"))
            }
            Until::Connected | Until::Joined => {
                let mut state = self.bot.state();
                let is_logging_in = state.phase == Phase::Open || state.link.awaited.is_some();
                let what = if is_logging_in { "did not let the bot in" } else { "did not take the connection" };
                let failure = timed_out(&format!("{} {what}", state.link.target()));
                // Losing the connection wakes it, with what the session can add to the failure.
                let id = wait.id;
                state.waits.all.push(wait);
                drop(state);
                self.lose(failure.clone());
                // A bot that has just ended has no connection to lose, and the wait must not come due again.
                if self.take_wait(id, |wait| wait.id == id).is_some() {
                    self.wake(id, Err(failure));
                }
                return;
            }
        };
        self.wake(wait.id, outcome.map(|()| Wake::Done));
    }
}
