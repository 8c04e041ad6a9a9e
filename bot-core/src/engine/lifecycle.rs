//! How a bot starts, connects, loses its connection and ends, and what is counted at each point.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use bot_net::{Outbox, Reassembly, Wire};
use bot_packets::Side;
use tokio::sync::OwnedSemaphorePermit;

use super::farewell::Farewell;
use super::{Bot, Ending, Engine, Phase, State, Until, Wake};
use crate::{Attempt, Event, EventKind, Failure, Target, cause};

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

    /// Forgets the connection. The session stays, as it must across a hop.
    fn drop_connection(&mut self) {
        (self.phase, self.hang_up, self.dial, self.link.wake) = (Phase::Offline, true, false, None);
        self.link.wrapper_wake = None;
        self.link.awaited = None;
        self.link.world.iter_mut().for_each(|world| **world = Default::default());
        self.link.tap = None;
        self.link.wire = Wire::new(self.link.worker.setup.dialect.clone());
    }

    fn go_offline(&mut self) {
        self.drop_connection();
        (self.session, self.login_slot, self.link.hop, self.link.managed) = (None, None, None, false);
        self.link.signals.clear();
        self.end_speech();
        self.is_joining = false;
        self.connect_attempt = None;
        self.join_attempt = None;
        (self.silence, self.link.hops) = (None, 0);
        if std::mem::take(&mut self.is_online) {
            self.link.worker.shared.online.fetch_sub(1, Relaxed);
        }
    }

    fn count_failed_login(&mut self) {
        for attempt in [self.connect_attempt.take(), self.join_attempt.take()].into_iter().flatten() {
            attempt.failed();
        }
    }

    /// What the server must do for the bot's close to count as an orderly end, if anything.
    fn farewell(&self) -> Option<Box<Farewell>> {
        let setup = &self.link.worker.setup;
        let must_close = setup.game.as_ref().is_some_and(|game| game.closes_after_client());
        let can_tell = !setup.dialect.is_udp() && self.link.protocol().manifest.half_open != Some(true);
        let is_judged = can_tell && self.link.worker.side == Side::Client && (must_close || self.link.awaits_bytes);
        is_judged.then(|| Box::new(Farewell { bot: self.link.name.clone(), last_packets: self.link.trail, must_close }))
    }
}

impl Bot {
    /// Whether the next connection must wait its turn. One that continues a login has had it.
    pub(super) fn needs_admission(&self) -> bool {
        matches!(self.state().phase, Phase::Queued(_))
    }

    /// The bot's turn to log in has come, and its timeouts and timings start.
    pub(crate) fn admitted(&self, slot: Option<OwnedSemaphorePermit>) {
        let (now, mut state) = (self.worker().now(), self.state());
        let Phase::Queued(since) = state.phase else { return };
        state.waits.all.iter_mut().filter(|wait| wait.until.is_login()).for_each(|wait| wait.deadline += now - since);
        (state.phase, state.login_slot) = (Phase::Dialing, slot);
        state.connect_attempt = Some(state.link.attempt("connect"));
        state.join_attempt = state.is_joining.then(|| state.link.attempt("join"));
    }

    pub(crate) fn with_outbox<T>(&self, write: impl FnOnce(&mut Outbox) -> T) -> Option<T> {
        self.state().link.with_outbox(write)
    }

    /// The connection failure behind an error of this cause, which says it better than the script's error does.
    pub(crate) fn dropped_for(&self, cause: &str) -> Option<Failure> {
        self.state().dropped.as_deref().filter(|failure| failure.cause.name() == cause).cloned()
    }
}

impl Engine {
    /// A server's end starts with its connection open.
    pub fn start(&mut self) {
        let worker = self.bot.worker();
        worker.metrics().bots.started += 1;
        if worker.side == Side::Server {
            self.bot.state().phase = Phase::Open;
        }
        self.driver.start();
    }

    pub fn connected(&mut self) {
        self.reassembly = Reassembly::default();
        let outcome = {
            let (worker, mut state) = (self.bot.worker(), self.bot.state());
            let now = worker.now();
            state.phase = Phase::Open;
            if let Some(attempt) = state.connect_attempt.take() {
                attempt.finished_at(now);
            }
            tracing::debug!(target = %state.link.target(), "connected");
            state.link.phase_began = now;
            state.link.writes = worker.setup.game.as_ref().and_then(|game| game.writes()).map(Box::new);
            if state.session.is_none() {
                state.session = worker.setup.game.as_ref().map(|game| game.session());
            }
            if state.link.managed {
                state.with_session(|session, link| session.login(link))
            } else {
                (state.login_slot, state.dropped) = (None, None);
                Ok(())
            }
        };
        // Where there is no world to enter, a connection is all there is to count.
        if self.bot.worker().setup.game.is_none() {
            self.joined();
        }
        match outcome {
            Ok(()) => self.wake_all(self.newest_wait(), |until| matches!(until, Until::Connected), Ok(Wake::Done)),
            Err(failure) => self.lose(failure),
        }
    }

    pub(super) fn redial(&self, target: Box<Target>) {
        let mut state = self.bot.state();
        state.drop_connection();
        (state.phase, state.dial, state.link.hop) = (Phase::Dialing, true, Some(target));
        state.connect_attempt = Some(Attempt::begin(self.bot.worker(), "connect", state.link.now()));
        state.link.managed = true;
    }

    pub(super) fn joined(&self) {
        let (worker, mut state) = (self.bot.worker(), self.bot.state());
        tracing::debug!("joined");
        state.is_joining = false;
        if let Some(attempt) = state.join_attempt.take() {
            attempt.finished_at(worker.now());
        }
        if let Err(failure) = state.speak() {
            state.ending.get_or_insert(Ending::Failed(Box::new(failure)));
        }
        if !std::mem::replace(&mut state.is_online, true) {
            worker.shared.came_online();
        }
        if !std::mem::replace(&mut state.has_joined, true) {
            worker.metrics().bots.joined += 1;
        }
        let dropped = state.dropped.take();
        if dropped.as_ref().is_some_and(|failure| failure.cause != cause::KICKED) {
            state.failed_restarts = 0;
        }
        if dropped.is_some() && worker.setup.reconnect {
            worker.metrics().count("reconnects", 1);
        }
        (state.login_slot, state.home, state.link.hops) = (None, None, 0);
        state.watch_for_silence(worker.now(), 0);
    }

    /// The other side has closed the connection, and all it sent has been handled.
    pub fn closed(&mut self) {
        self.bot.state().link.record_received(&[]);
        let peer = self.bot.worker().side.other();
        let closed = || Failure::new(cause::CLOSED, format!("the {peer} closed the connection"));
        self.lose(self.reassembly.finish().map_or_else(Failure::from, |()| closed()));
    }

    /// Ends the connection. If that fails a `join` or `connect`, the behaviour may try again; otherwise the bot is over.
    pub fn lose(&mut self, mut failure: Failure) {
        let (worker, mut state) = (self.bot.worker(), self.bot.state());
        // A behaviour that had finished loses nothing, though the close came in the same turn.
        if state.ending.is_some() || state.phase == Phase::Offline || self.is_done(&state) {
            return;
        }
        // Nor does one that was only waiting for a sign of life.
        if let Some(overtime) = state.overtime.as_ref().filter(|_| state.link.queued_lines() == 0) {
            state.ending = Some(overtime.ending.clone());
            return state.go_offline();
        }
        if let Some(session) = &state.session {
            session.explain(&mut failure, &state.link);
        }
        tracing::debug!(
            cause = failure.cause.name(),
            "{}",
            crate::text::printable(&worker.setup.masked(&failure.message))
        );
        worker.metrics().disconnected(failure.cause);
        let was_open = state.phase == Phase::Open;
        state.count_failed_login();
        state.go_offline();
        if failure.cause == cause::BAD_SCRIPT || !state.waits.all.iter().any(|wait| wait.until.is_login()) {
            let is_farewell = worker.side == Side::Server && failure.cause == cause::CLOSED;
            state.ending = Some(if is_farewell { Ending::Left } else { Ending::Failed(Box::new(failure.clone())) });
        }
        state.dropped = (worker.side == Side::Client).then(|| Box::new(failure.clone()));
        let newest = state.waits.last_id;
        drop(state);
        if was_open {
            self.announce(&Event::Disconnect(failure.clone()), newest);
        }
        self.wake_all(newest, Until::needs_connection, Err(failure));
    }

    pub(super) fn stop_if_due(&self, now: Instant) -> bool {
        let mut state = self.bot.state();
        if state.stop_deadline().is_some_and(|time| time <= now) && state.ending.is_none() && state.overtime.is_none() {
            let failed = |failure| Ending::Failed(Box::new(failure));
            state.ending = Some(if state.is_logging_in() {
                let mut failure = Failure::new(cause::STILL_JOINING, "still joining 5 s after the end of the run");
                state.session.iter().for_each(|session| session.explain(&mut failure, &state.link));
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
        let (is_signalled, has_messages, room) = {
            let state = self.bot.state();
            (!state.link.signals.is_empty(), state.unread.is_some(), state.link.check_unsent())
        };
        if has_messages {
            self.read_messages();
        }
        if is_signalled {
            self.signals(self.newest_wait());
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
    fn is_done(&self, state: &State) -> bool {
        let is_subscribed = !(state.subscribed_packets.is_empty() && state.subscribed_events.is_empty());
        let is_reachable = state.phase != Phase::Offline || state.link.wants(EventKind::Message);
        let can_go_on = !state.waits.all.is_empty() || state.restart_at.is_some() || (is_subscribed && is_reachable);
        if state.overtime.is_some() {
            false
        } else if can_go_on {
            state.link.worker.setup.once && self.driver.has_returned()
        } else {
            !self.driver.is_self_driven()
        }
    }

    #[cold]
    pub(super) fn finish(&mut self) {
        self.end_overtime();
        let (worker, mut state) = (self.bot.worker(), self.bot.state());
        let (was_open, last_packets) = (state.phase == Phase::Open, state.link.trail);
        let ending = state.ending.clone();
        if was_open && matches!(ending, Some(Ending::Left | Ending::Stopped)) {
            state.farewell = state.farewell();
        }
        if was_open {
            let _ = state.with_session(|session, link| session.leave(link));
        }
        state.go_offline();
        state.unread = None;
        drop(state);
        match ending {
            Some(Ending::Failed(failure)) if was_open => self.driver.event(&Event::Disconnect(*failure)),
            Some(Ending::Left) if was_open => {
                self.driver.event(&Event::Disconnect(Failure::new(cause::QUIT, "the bot quit")))
            }
            _ => {}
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
