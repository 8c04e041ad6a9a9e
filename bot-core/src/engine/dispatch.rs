//! Passes received frames and the events made of them to a bot's session and behaviour. It does no I/O.

use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bot_net::{Reassembly, Received, Sealed};
use bot_packets::{Codec, Packet, PacketIndex};

use super::link::Signal;
use super::waits::Wait;
use super::worker::Receiving;
use super::{Bot, Driver, Phase, State, Until, WaitId, Wake};
use crate::{ChatKind, Event, Failure, Outcome};

/// A few bytes can inflate to megabytes, so a bot's share of its thread is a time. Ordinary reads take far less.
const SLICE: Duration = Duration::from_millis(20);
/// The clock is read once this many bytes of bodies have been handled, with each frame counted as a few more.
const BYTES_PER_LOOK: usize = 1024;
const BYTES_PER_FRAME: usize = 24;

pub(crate) struct Engine {
    pub bot: Bot,
    pub driver: Rc<dyn Driver>,
    /// The driver that it began with. In overtime and after a panic, another takes its place.
    pub(super) behaviour: Rc<dyn Driver>,
    pub(super) reassembly: Reassembly,
    /// Its slice ended with frames left, for [`Engine::catch_up`]. That cannot happen in virtual time.
    pub(super) is_behind: bool,
}

impl State {
    /// Whether anything wants a packet besides the handlers that take it as it came.
    fn wants_decoded(&self, packet: PacketIndex) -> bool {
        self.link.worker.routes.handles(packet, self.link.needs())
            || self.subscribed_packets.contains(&packet)
            || self.waits.awaited_packets().any(|awaited| awaited == packet)
    }
}

impl Engine {
    pub fn new(bot: Bot, driver: Rc<dyn Driver>) -> Engine {
        if !bot.is_further() {
            bot.worker().enrol(bot.clone());
        }
        Engine { bot, behaviour: driver.clone(), driver, reassembly: Reassembly::default(), is_behind: false }
    }

    /// Handles the bytes of one read.
    pub fn received(&mut self, bytes: &mut [u8]) {
        let mut state = self.bot.state();
        state.link.awaits_bytes = false;
        if let Some(exchanges) = &mut state.exchanges {
            exchanges.is_answered = true;
        }
        state.link.record_received(bytes);
        drop(state);
        self.handle(bytes);
    }

    pub(super) fn catch_up(&mut self) {
        self.handle(&mut []);
    }

    fn handle(&mut self, bytes: &mut [u8]) {
        let mut reassembly = std::mem::take(&mut self.reassembly);
        let outcome = reassembly.feed(bytes, |input| {
            let before = input.len();
            let outcome = self.frames(input);
            // Bytes that never become a frame are no sign of life.
            if input.len() < before
                && let Some(silence) = &mut self.bot.state().silence
            {
                silence.checks = 0;
            }
            outcome
        });
        self.reassembly = reassembly;
        self.is_behind = matches!(outcome, Ok(true));
        if let Err(failure) = outcome {
            self.lose(failure);
        }
    }

    /// Returns whether it stopped because the slice was over.
    fn frames(&self, input: &mut &mut [u8]) -> Outcome<bool> {
        let worker = self.bot.worker();
        let schema = worker.schema();
        let Receiving { inflater, tape, tally } = &mut *worker.receiving.borrow_mut();
        let mut handled = 0;
        let mut first_look = None;
        while !input.is_empty() || self.bot.state().link.wire.holds_frames(worker.side.other()) {
            if handled >= BYTES_PER_LOOK {
                let now = worker.now();
                if now - *first_look.get_or_insert(now) > SLICE {
                    return Ok(true);
                }
                handled = 0;
            }
            let mut guard = self.bot.state();
            let state = &mut *guard;
            if state.phase != Phase::Open || state.ending.is_some() {
                break;
            }
            let from = worker.side.other();
            let sealed = Some(&worker.routes.sealed);
            let Some(received) = state.link.wire.read_sealed(from, input, &state.interest, sealed, tally, inflater)?
            else {
                break;
            };
            let is_sealed = matches!(received, Received::Sealed(_));
            let (index, body, encoding) = match received {
                Received::Open(frame) => (frame.index, frame.body, frame.encoding),
                Received::Sealed(packet) if state.wants_decoded(packet.index) => {
                    (packet.index, packet.open()?, state.link.wire.codec().encoding)
                }
                Received::Sealed(packet) => {
                    // Its handler may inflate it after all.
                    handled += BYTES_PER_FRAME + packet.body_size();
                    drop(guard);
                    self.pass_sealed(packet)?;
                    continue;
                }
            };
            handled += BYTES_PER_FRAME + body.len();
            // A small container can hold a million frames, and those that are skipped are never seen here.
            if state.link.wire.holds_frames(worker.side.other()) {
                handled += BYTES_PER_LOOK;
            }
            state.link.note(index);
            let for_session = worker.routes.handles(index, state.link.needs());
            let codec = Codec { schema, encoding };
            let def = schema.packet(index);
            let packet = match codec.decode(def, body, tape) {
                Ok(packet) => packet,
                Err(error) => {
                    state.link.count_undecodable(&error.packet, &error.to_string());
                    drop(guard);
                    if for_session
                        && worker.routes.salvages(index)
                        && let Some(part) = codec.part_before(&error, def, tape)
                    {
                        self.salvage(&part, body)?;
                    }
                    continue;
                }
            };
            tracing::trace!(packet = packet.def.name, "received");
            let outcome = if for_session || is_sealed {
                state.with_session(|session, link| {
                    worker.routes.dispatch(session, &packet, link)?;
                    if is_sealed {
                        worker.routes.dispatch_sealed(session, &mut Sealed::plain(index, body), link)?;
                    }
                    link.weigh_world(body)
                })
            } else {
                Ok(())
            };
            // Waits that begin from here on see only later frames.
            let newest = state.waits.last_id;
            let is_signalled = !state.link.signals.is_empty();
            let is_subscribed = !state.subscribed_packets.is_empty();
            drop(guard);
            self.deliver(&packet, newest, is_subscribed);
            if is_signalled {
                self.signals(newest);
            }
            if self.bot.used_mailbox().is_some() {
                self.advance_verbs(Some(&packet), newest);
            }
            outcome?;
        }
        Ok(false)
    }

    /// Gives the session and its verbs what could be read of a packet. Behaviours get only whole packets.
    #[cold]
    fn salvage(&self, part: &Packet, body: &[u8]) -> Outcome {
        let outcome = self.bot.state().with_session(|session, link| {
            self.bot.worker().routes.dispatch(session, part, link)?;
            link.weigh_world(body)
        });
        let newest = self.bot.state().waits.last_id;
        self.signals(newest);
        if self.bot.used_mailbox().is_some() {
            self.advance_verbs(Some(part), newest);
        }
        outcome
    }

    /// Gives the session a frame that nothing needs decoded.
    #[inline(never)]
    fn pass_sealed(&self, mut packet: Sealed) -> Outcome {
        let routes = &self.bot.worker().routes;
        let mut state = self.bot.state();
        state.link.note(packet.index);
        let outcome = state.with_session(|session, link| routes.dispatch_sealed(session, &mut packet, link));
        let newest = state.waits.last_id;
        let is_signalled = !state.link.signals.is_empty();
        drop(state);
        if is_signalled {
            self.signals(newest);
        }
        if self.bot.used_mailbox().is_some() {
            self.advance_verbs(None, newest);
        }
        outcome
    }

    #[inline]
    fn deliver(&self, packet: &Packet, newest: WaitId, is_subscribed: bool) {
        if is_subscribed {
            self.bot.tell_streams(Wake::Packet(packet));
            self.driver.packet(packet);
        }
        let expects = |wait: &Wait| {
            matches!(&wait.until, Until::Packet(list) if list.contains(&packet.def.index))
                && wait.request.is_none_or(|number| self.bot.is_reply(packet, number))
        };
        while let Some(wait) = self.take_wait(newest, expects) {
            let refusal = wait.request.and_then(|_| self.bot.refusal(packet));
            self.wake(wait.id, refusal.map_or(Ok(Wake::Packet(packet)), Err));
        }
    }

    #[inline]
    pub(super) fn take_wait(&self, newest: WaitId, fits: impl Fn(&Wait) -> bool) -> Option<Wait> {
        let mut state = self.bot.state();
        let wait = state.waits.take(newest, fits)?;
        if wait.until.shapes_interest() {
            state.refresh_interest();
        }
        Some(wait)
    }

    #[inline]
    pub(super) fn wake_all(&self, newest: WaitId, fits: impl Fn(&Until) -> bool, outcome: Outcome<Wake>) {
        while let Some(wait) = self.take_wait(newest, |wait| fits(&wait.until)) {
            self.wake(wait.id, outcome.clone());
        }
    }

    #[inline]
    pub(super) fn wake(&self, wait: WaitId, outcome: Outcome<Wake>) {
        self.bot.wake_future(wait, &outcome);
        self.driver.wake(wait, outcome);
    }

    /// Gives futures their turn: the session's, the behaviour's own, and those that a script is waiting for.
    #[inline]
    pub fn poll(&mut self, cx: &mut Context) {
        if self.bot.state().link.awaited.is_some() {
            self.resume_session(cx);
        }
        self.driver.poll(cx);
        self.poll_jobs(cx);
    }

    /// Shows the verbs that wait for an answer what has just happened, and lets them go on before the next frame.
    pub(super) fn advance_verbs(&self, packet: Option<&Packet>, newest: WaitId) {
        let mut answered = Vec::new();
        let mut guard = self.bot.state();
        let state = &mut *guard;
        for wait in state.waits.all.iter_mut().filter(|wait| wait.id <= newest) {
            if let (Until::Answer(watch), Some(session)) = (&mut wait.until, &mut state.session)
                && (watch.test)(packet, &mut **session, &mut state.link)
            {
                answered.push(wait.id);
            }
        }
        drop(guard);
        for id in answered {
            if self.take_wait(id, |wait| wait.id == id).is_some() {
                self.wake(id, Ok(Wake::Done));
            }
        }
        if self.bot.has_woken_futures() {
            // They are polled with the task's own waker before its turn ends.
            self.poll_jobs(&mut Context::from_waker(Waker::noop()));
        }
    }

    #[inline]
    fn poll_jobs(&self, cx: &mut Context) {
        for (id, outcome) in self.bot.poll_jobs(cx) {
            if self.take_wait(id, |wait| wait.id == id).is_some() {
                self.driver.wake(id, outcome.as_ref().map(Wake::Value).map_err(Failure::clone));
            }
        }
    }

    #[cold]
    fn resume_session(&mut self, cx: &mut Context) {
        let mut state = self.bot.state();
        let Some(awaited) = &mut state.link.awaited else { return };
        awaited.is_new = false;
        let Poll::Ready(outcome) = awaited.future.as_mut().poll(cx) else { return };
        state.link.awaited = None;
        let outcome = outcome.and_then(|value| state.with_session(|session, link| session.resumed(value, link)));
        state.refresh_interest();
        drop(state);
        if let Err(failure) = outcome {
            self.lose(failure);
        }
    }

    pub(super) fn newest_wait(&self) -> WaitId {
        self.bot.state().waits.last_id
    }

    /// Acts on what the session has said so far. What it says meanwhile is left for the next turn, so that a script
    /// whose walks all end at once cannot keep the thread to itself.
    pub(super) fn signals(&self, mut newest: WaitId) {
        let count = self.bot.state().link.signals.len();
        for signal in std::iter::from_fn(|| self.bot.state().link.signals.pop_front()).take(count) {
            match signal {
                Signal::Accepted => self.bot.state().login_slot = None,
                Signal::NeedsChanged => self.bot.state().refresh_interest(),
                Signal::Event(event) => {
                    self.announce(&event, newest);
                    // No event slips between two waits for one.
                    newest = self.newest_wait();
                }
                Signal::Arrived(outcome) => {
                    let is_walk = |until: &Until| matches!(until, Until::Arrived(_));
                    self.wake_all(self.newest_wait(), is_walk, outcome.map(|()| Wake::Done));
                }
                Signal::Redial(target) => self.redial(target),
            }
        }
        self.bot.state().link.signals.shrink_to_fit();
    }

    fn died(&self, newest: WaitId) {
        let mut state = self.bot.state();
        state.cancel_walk("the bot died");
        state.link.home = None;
        let _ = state.with_session(|session, link| session.walk(None, link));
        drop(state);
        self.wake_all(newest, Until::is_mortal_verb, Err(Failure::action_cancelled("the bot died")));
    }

    pub(super) fn announce(&self, event: &Event, newest: WaitId) {
        match event {
            Event::Joined => self.joined(),
            Event::Chat { kind: ChatKind::ActionBar, .. } => {}
            Event::Chat { text, sender, .. } => self.bot.state().time_echo(text, sender.as_deref()),
            Event::Death => self.died(newest),
            _ => {}
        }
        self.bot.tell_streams(Wake::Event(event));
        self.driver.event(event);
        let expects = |until: &Until| matches!(until, Until::Event(kind) if *kind == event.kind());
        self.wake_all(newest, expects, Ok(Wake::Event(event)));
        if *event == Event::Joined {
            self.wake_all(self.newest_wait(), |until| matches!(until, Until::Joined), Ok(Wake::Done));
        }
    }
}
