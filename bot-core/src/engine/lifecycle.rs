//! How a bot starts, connects and loses its connection, and what is counted at each point.

use std::sync::atomic::Ordering::Relaxed;

use bot_net::{Outbox, Reassembly, Wire};
use bot_packets::Side;
use tokio::sync::OwnedSemaphorePermit;

use super::{Bot, Ending, Engine, Phase, State, Until, Wake};
use crate::{Attempt, Event, EventKind, Failure, Outcome, Target, cause};

impl State {
    /// Forgets the connection. The session stays, as it must across a hop.
    fn drop_connection(&mut self) {
        self.phase = Phase::Offline;
        self.hang_up = true;
        self.dial = false;
        self.link.wake = None;
        self.link.wrapper_wake = None;
        self.link.awaited = None;
        if let Some(world) = &mut self.link.world {
            **world = Default::default();
        }
        self.link.close_layer();
        self.link.tap = None;
        self.exchanges = None;
        self.link.wire = Wire::new(self.link.wire.dialect().clone());
    }

    pub(super) fn go_offline(&mut self) {
        self.drop_connection();
        self.session = None;
        self.login_slot = None;
        self.link.hop = self.link.usual_hop();
        self.link.destination = None;
        self.link.managed = false;
        self.link.signals.clear();
        self.end_speech();
        self.is_joining = false;
        self.connect_attempt = None;
        self.join_attempt = None;
        self.silence = None;
        self.link.hops = 0;
        if std::mem::take(&mut self.is_online) && !self.is_further() {
            self.link.worker.shared.online.fetch_sub(1, Relaxed);
        }
    }

    /// Adds what the session knows to the failure of a connection or a login.
    pub(super) fn explain(&self, failure: &mut Failure) {
        if matches!(failure.cause, cause::TIMEOUT | cause::STILL_JOINING)
            && let Some(request) = self.link.awaited.as_ref().and_then(|awaited| awaited.request.as_ref())
        {
            failure.message += &format!("; the session's request `{request}` had no answer yet");
        }
        if let Some(session) = &self.session {
            session.explain(failure, &self.link);
        }
    }

    fn count_failed_login(&mut self) {
        for attempt in [self.connect_attempt.take(), self.join_attempt.take()].into_iter().flatten() {
            attempt.failed();
        }
    }
}

impl Bot {
    /// Whether the next connection must wait its turn. One that continues a login has had it.
    pub(super) fn needs_admission(&self) -> bool {
        matches!(self.state().phase, Phase::Queued(_))
    }

    /// The bot's turn to log in has come, and its timeouts and timings start. Returns whether to open the connection
    /// now. If not, the session is signing in, and asks for one when it has.
    pub(crate) fn admitted(&self, slot: Option<OwnedSemaphorePermit>) -> Outcome<bool> {
        let now = self.worker().now();
        let mut state = self.state();
        let Phase::Queued(since) = state.phase else { return Ok(true) };
        for wait in state.waits.all.iter_mut().filter(|wait| wait.until.is_login()) {
            wait.deadline += now - since;
        }
        state.phase = Phase::Dialing;
        state.login_slot = slot;
        state.join_attempt = state.is_joining.then(|| state.link.attempt("join"));
        let may_sign_in = state.is_joining && !self.worker().is_replaying.get();
        let Some(game) = self.worker().setup.game.as_ref().filter(|game| may_sign_in && game.signs_in()) else {
            state.connect_attempt = Some(state.link.attempt("connect"));
            return Ok(true);
        };
        state.link.phase_began = now;
        state.session = Some(game.session());
        state.with_session(|session, link| session.sign_in(link))?;
        Ok(false)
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
        if self.bot.is_further() {
            return;
        }
        worker.metrics().bots.started += 1;
        if worker.side == Side::Server {
            self.bot.state().phase = Phase::Open;
            let opened = self.bot.state().link.open_layer();
            if let Err(failure) = opened {
                return self.bot.fail(failure);
            }
        }
        self.driver.start();
    }

    pub fn connected(&mut self) {
        self.reassembly = Reassembly::default();
        let outcome = {
            let worker = self.bot.worker();
            let mut state = self.bot.state();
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
            if let Err(failure) = state.link.open_layer() {
                Err(failure)
            } else if state.link.managed {
                state.with_session(|session, link| session.login(link))
            } else {
                state.login_slot = None;
                state.dropped = None;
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
        state.phase = Phase::Dialing;
        state.dial = true;
        state.link.hop = Some(target);
        state.connect_attempt = Some(Attempt::begin(self.bot.worker(), self.bot.id(), "connect", state.link.now()));
        state.link.managed = true;
    }

    pub(super) fn joined(&self) {
        let worker = self.bot.worker();
        let mut state = self.bot.state();
        tracing::debug!("joined");
        state.is_joining = false;
        if let Some(attempt) = state.join_attempt.take() {
            attempt.finished_at(worker.now());
        }
        if let Err(failure) = state.speak() {
            state.ending.get_or_insert(Ending::Failed(Box::new(failure)));
        }
        if !std::mem::replace(&mut state.is_online, true) && !state.is_further() {
            worker.shared.came_online();
        }
        if !std::mem::replace(&mut state.has_joined, true) && !state.is_further() {
            worker.metrics().bots.joined += 1;
        }
        let dropped = state.dropped.take();
        if dropped.as_ref().is_some_and(|failure| failure.cause != cause::KICKED) {
            state.failed_restarts = 0;
        }
        if dropped.is_some() && !state.is_further() && worker.setup.reconnect {
            worker.count(self.bot.id(), "reconnects", 1);
        }
        state.login_slot = None;
        state.link.home = None;
        state.link.hops = 0;
        state.watch_for_silence(worker.now(), 0);
    }

    /// The other side has closed the connection, and all it sent has been handled.
    pub fn closed(&mut self) {
        self.bot.state().link.record_received(&[]);
        let peer = self.bot.worker().side.other();
        let closed = || Failure::new(cause::CLOSED, format!("the {peer} closed the connection"));
        self.lose(self.reassembly.finish().map_or_else(Failure::from, |()| closed()));
    }

    /// The socket has reported an error in place of the next bytes.
    #[cold]
    pub fn broken(&mut self, error: &std::io::Error) {
        let Some(error) = bot_net::TransportError::within(error) else { return self.closed() };
        self.bot.state().link.record_received(&[]);
        self.lose(Failure::of_transport(self.bot.worker().side.other(), error));
    }

    /// Ends the connection. If that fails a `join` or `connect`, the behaviour may try again; otherwise the bot is over.
    pub fn lose(&mut self, mut failure: Failure) {
        let worker = self.bot.worker();
        let mut state = self.bot.state();
        // A behaviour that had finished loses nothing, though the close came in the same turn.
        if state.ending.is_some() || state.phase == Phase::Offline || self.is_done(&state) {
            return;
        }
        // Nor does one that was only waiting for a sign of life.
        if let Some(overtime) = state.overtime.as_ref().filter(|_| state.link.queued_lines() == 0) {
            state.ending = Some(overtime.ending.clone());
            return state.go_offline();
        }
        state.explain(&mut failure);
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
            let is_goodbye = worker.side == Side::Server && failure.cause == cause::CLOSED;
            state.ending = Some(if is_goodbye { Ending::Left } else { Ending::Failed(Box::new(failure.clone())) });
            if failure.cause == cause::BAD_SCRIPT || !state.link.wants(EventKind::Disconnect) {
                state.take_owner_down(&failure);
            }
        }
        state.dropped = (worker.side == Side::Client).then(|| Box::new(failure.clone()));
        let newest = state.waits.last_id;
        drop(state);
        if was_open {
            self.announce(&Event::Disconnect(failure.clone()), newest);
        }
        self.wake_all(newest, Until::needs_connection, Err(failure));
    }
}
