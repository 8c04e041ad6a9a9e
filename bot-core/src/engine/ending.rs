//! The end of a turn, and the end of a bot.

use std::time::{Duration, Instant};

use bot_net::Outbox;
use bot_packets::Side;

use super::farewell::Farewell;
use super::{Ending, Engine, Phase, State};
use crate::{Event, EventKind, Failure, Link, Target, cause};

/// How long a bot that is still joining at the end of the run is given to get in.
pub(crate) const JOIN_GRACE: Duration = Duration::from_secs(5);

/// What the owner of the socket must do next.
#[derive(Debug, Default)]
pub(crate) struct SocketWork {
    /// Close the socket, if there is one, once this is written.
    pub hang_up: Option<Outbox>,
    pub dial: Option<Target>,
    /// Call [`Engine::settle`] again, after other bots have had a turn.
    pub again: bool,
    pub ended: bool,
}

impl State {
    fn is_logging_in(&self) -> bool {
        !self.is_online && (self.is_joining || matches!(self.phase, Phase::Queued(_) | Phase::Dialing))
    }

    pub(super) fn stop_deadline(&self) -> Option<Instant> {
        if let Some(overtime) = &self.overtime {
            return overtime.deadline;
        }
        self.stop_at.map(|time| if self.is_logging_in() { time + JOIN_GRACE } else { time })
    }

    /// Whether anything could yet call the behaviour.
    #[inline]
    fn can_go_on(&self) -> bool {
        let is_subscribed = !(self.subscribed_packets.is_empty() && self.subscribed_events.is_empty());
        let is_reachable = self.phase != Phase::Offline || self.link.wants(EventKind::Message);
        !self.waits.all.is_empty() || self.restart_at.is_some() || (is_subscribed && is_reachable)
    }

    /// Whether a live server closes its end of the connection once the bot has.
    pub(super) fn can_judge_close(&self) -> bool {
        !self.link.wire.dialect().is_udp() && self.link.protocol().manifest.half_open != Some(true)
    }

    /// What the server must do for the bot's close to count as an orderly end, if anything.
    fn farewell(&self) -> Option<Box<Farewell>> {
        let setup = &self.link.worker.setup;
        let must_close = setup.game.as_ref().is_some_and(|game| game.closes_after_client());
        let can_tell = self.can_judge_close();
        let is_judged = can_tell && self.link.worker.side == Side::Client && (must_close || self.link.awaits_bytes);
        let Link { name, trail, hop, .. } = &self.link;
        is_judged.then(|| Box::new(Farewell { bot: name.clone(), last_packets: *trail, hop: hop.clone(), must_close }))
    }
}

impl Engine {
    pub(super) fn stop_if_due(&self, now: Instant) -> bool {
        let mut state = self.bot.state();
        if state.stop_deadline().is_some_and(|time| time <= now) && state.ending.is_none() && state.overtime.is_none() {
            let failed = |failure| Ending::Failed(Box::new(failure));
            state.ending = Some(if state.is_logging_in() {
                let mut failure = Failure::new(cause::STILL_JOINING, "still joining 5 s after the end of the run");
                state.explain(&mut failure);
                failed(failure)
            } else if state.link.worker.setup.once && !self.driver.has_returned() {
                failed(Failure::new(cause::UNFINISHED, "the script had not finished by the end of the run"))
            } else {
                Ending::Stopped
            });
        }
        state.ending.is_some()
    }

    /// Finishes a turn.
    #[inline]
    pub fn settle(&mut self) -> SocketWork {
        let state = self.bot.state();
        let is_signalled = !state.link.signals.is_empty();
        let has_messages = state.unread.is_some();
        let has_layer = state.link.wire.dialect().has_layer();
        let room = state.link.check_unsent();
        drop(state);
        if has_messages {
            self.read_messages();
        }
        if is_signalled {
            self.signals(self.newest_wait());
        }
        if has_layer {
            self.drive_layer();
        }
        if let Err(stalled) = room {
            self.bot.state().link.outbox = Outbox::default();
            self.lose(stalled);
        }
        let mut state = self.bot.state();
        if state.overtime.is_some() {
            state.review_overtime();
        } else if state.ending.is_none() && self.is_done(&state) {
            state.ending = Some(Ending::Left);
        } else if state.is_further() && !state.can_go_on() {
            state.wake_owner();
        }
        if state.ending.is_some() || state.may_reload {
            drop(state);
            self.restart_or_finish();
            state = self.bot.state();
        }
        SocketWork {
            hang_up: std::mem::take(&mut state.hang_up).then(|| std::mem::take(&mut state.link.outbox)),
            dial: std::mem::take(&mut state.dial).then(|| state.link.target().clone()),
            again: !state.link.signals.is_empty()
                || state.unread.is_some()
                || self.bot.has_new_jobs()
                || state.link.awaited.as_ref().is_some_and(|it| it.is_new),
            ended: state.ending.is_some(),
        }
    }

    #[inline]
    pub(super) fn is_done(&self, state: &State) -> bool {
        if state.overtime.is_some() || state.is_further() {
            false
        } else if state.can_go_on() || state.further_connections().iter().any(|it| it.state().can_go_on()) {
            state.link.worker.setup.once && self.driver.has_returned()
        } else {
            !self.driver.is_self_driven()
        }
    }

    #[cold]
    pub(super) fn finish(&mut self) {
        if !self.bot.is_further() {
            self.bot.leave_crowd();
        }
        self.end_overtime();
        let worker = self.bot.worker();
        let mut state = self.bot.state();
        let was_open = state.phase == Phase::Open;
        let last_packets = state.link.trail;
        let ending = state.ending.clone();
        state.dismiss_further_connections();
        if was_open && !state.is_further() && matches!(ending, Some(Ending::Left | Ending::Stopped)) {
            state.farewell = state.farewell();
        }
        if was_open {
            let _ = state.with_session(|session, link| session.leave(link));
        }
        state.go_offline();
        state.unread = None;
        state.link.http = None;
        drop(state);
        match ending {
            Some(Ending::Failed(failure)) if was_open => self.driver.event(&Event::Disconnect(*failure)),
            Some(Ending::Left) if was_open => {
                self.driver.event(&Event::Disconnect(Failure::new(cause::QUIT, "the bot quit")))
            }
            _ => {}
        }
        if self.bot.is_further() {
            return self.finish_further();
        }
        self.driver.release();
        self.bot.drop_jobs();

        let mut state = self.bot.state();
        state.abandon_timed();
        let failure = match &state.ending {
            Some(Ending::Failed(failure)) => Some(failure.clone()),
            _ => state.dropped.clone(),
        };
        if let Some(failure) = failure {
            state.farewell = None;
            if failure.cause == cause::BAD_SCRIPT {
                worker.shared.abort(worker.setup.masked_failure(&failure));
            } else {
                worker.bot_failed(&failure, state.link.username(), last_packets.names(worker.schema()));
            }
        }
        worker.dismiss(self.bot.id());
    }
}
