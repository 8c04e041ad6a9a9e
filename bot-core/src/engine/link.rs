//! A bot's end of its connection, as its session sees it.

use std::any::Any;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bot_net::{Envelope, MAX_UNSENT, Outbox, Wire};
use bot_packets::bind::{Outgoing, PacketView, Spec};
use bot_packets::{Arg, Fit, PacketIndex, Protocol, Schema, Side, Source};

use futures::future::LocalBoxFuture;

use super::Worker;
use super::chat_queue::ChatQueue;
use crate::world::World;
use crate::{
    Allowance, Attempt, Destination, Event, EventKind, Failure, HttpRequest, Outcome, Position, Target, Topic, Topics,
    cause,
};

const TRAIL_LENGTH: usize = 8;
/// A Dofus login takes one, and a chain of Minecraft gateways a few.
const MAX_HOPS: u8 = 8;

/// What a session has told its bot.
#[derive(Debug)]
pub(crate) enum Signal {
    Accepted,
    NeedsChanged,
    Event(Event),
    Arrived(Outcome),
    Redial(Box<Target>),
}

/// What a session is waiting for, other than packets and time.
pub(crate) struct Awaited {
    pub future: LocalBoxFuture<'static, Outcome<Box<dyn Any>>>,
    pub is_new: bool,
    /// When to poll it, if nothing else wakes it.
    pub due: Option<Instant>,
    /// The method and address, if it is an HTTP request.
    pub request: Option<String>,
}

/// Where `wander` stays around.
pub(crate) struct Home {
    pub position: Position,
    /// Whether the latest walk is a wander.
    pub is_wandering: bool,
}

/// The last packets that a bot sent or decoded, newest first.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Trail([Option<PacketIndex>; TRAIL_LENGTH]);

impl Trail {
    /// As in `server keep_alive`, oldest first.
    pub fn names(&self, schema: &Schema) -> Vec<String> {
        let defs = self.0.iter().rev().flatten().filter_map(|index| schema.packets().get(index.get()));
        defs.map(|def| format!("{} {}", def.side, def.name)).collect()
    }
}

/// A packet of the session's own that cannot be encoded is no mistake of the script's.
#[cold]
fn blame_protocol(failure: Failure) -> Failure {
    match failure.cause {
        cause::OVER_LIMIT | cause::STALLED => failure,
        _ => Failure::new(cause::PROTOCOL, failure.message),
    }
}

/// All that a [`Session`](crate::Session) can do: send, ask for the time, and tell its bot what has happened.
pub struct Link {
    pub(crate) worker: Rc<Worker>,
    pub(crate) id: u64,
    pub(crate) name: Box<str>,
    /// Seeded from the run's seed and the bot's id.
    pub random: fastrand::Rng,
    pub(crate) wire: Wire,
    pub(crate) outbox: Outbox,
    pub(crate) tap: Option<Box<bot_net::recording::Tap>>,
    pub(crate) writes: Option<Box<Allowance>>,
    pub(crate) signals: VecDeque<Signal>,
    pub(crate) wake: Option<Instant>,
    /// When [`Session::wrapper_timer`](crate::Session::wrapper_timer) is due. Few bots have one, so it is boxed.
    pub(crate) wrapper_wake: Option<Box<Instant>>,
    pub(crate) awaited: Option<Box<Awaited>>,
    pub(crate) managed: bool,
    /// The kinds that something is listening for, a bit each.
    pub(crate) wanted_events: u16,
    pub(crate) walks: bool,
    /// Whether the bot has [`Need::Signing`](crate::Need::Signing). A session sets it as it is resumed.
    pub(crate) signs: bool,
    pub(super) is_riding: bool,
    pub(crate) home: Option<Box<Home>>,
    pub(crate) topics: Topics,
    pub(crate) world: Option<Box<World>>,
    /// Where the server has sent the bot, if not to the run's target.
    pub(crate) hop: Option<Box<Target>>,
    /// How often it has done so since the bot was last in the world.
    pub(crate) hops: u8,
    /// What the behaviour or the sign-in has asked of this connection.
    pub(super) destination: Option<Box<Destination>>,
    /// Made at the first request.
    pub(super) http: Option<Rc<super::http::Client>>,
    pub(crate) phase_began: Instant,
    pub(crate) chat: Option<Box<ChatQueue>>,
    pub(crate) character: Option<Box<str>>,
    /// Nothing has come since the bot last sent something.
    pub(crate) awaits_bytes: bool,
    pub(crate) trail: Trail,
}

impl Link {
    pub(crate) fn new(worker: Rc<Worker>, id: u64) -> Link {
        Link {
            id,
            name: worker.setup.accounts.username(id).into(),
            random: fastrand::Rng::with_seed(
                fastrand::Rng::with_seed(worker.setup.seed).u64(..) ^ id.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            ),
            wire: Wire::new(worker.setup.dialect.clone()),
            outbox: Outbox::default(),
            tap: None,
            writes: None,
            signals: VecDeque::new(),
            wake: None,
            wrapper_wake: None,
            awaited: None,
            managed: false,
            wanted_events: 0,
            walks: false,
            signs: false,
            is_riding: false,
            home: None,
            topics: Topics::default(),
            world: None,
            hop: None,
            hops: 0,
            destination: None,
            http: None,
            phase_began: worker.now(),
            chat: None,
            character: None,
            awaits_bytes: false,
            trail: Trail::default(),
            worker,
        }
    }

    /// The bot's number, from 1.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The name of the bot's account.
    pub fn username(&self) -> &str {
        &self.name
    }

    /// A column of the bot's account, such as `password`.
    pub fn account(&self, column: &str) -> Option<&str> {
        self.worker.setup.accounts.column(self.id, column)
    }

    /// The account's password, or a failure that says how to give one.
    pub fn password(&self) -> Outcome<&str> {
        let missing =
            "this game needs a password: set SOCKBOT_PASSWORD, or give --accounts a file with a password column";
        self.account("password").ok_or_else(|| Failure::new(cause::BAD_SCRIPT, missing))
    }

    /// The protocol, with its version's number and packets.
    pub fn protocol(&self) -> &Protocol {
        &self.wire.dialect().protocol
    }

    /// Where this connection leads.
    pub fn target(&self) -> &Target {
        self.hop.as_deref().unwrap_or(&self.worker.setup.target)
    }

    /// The time, which in a simulation is virtual. A session must use no other clock.
    pub fn now(&self) -> Instant {
        self.worker.now()
    }

    /// The connection's state, compression and ciphers.
    pub fn wire(&self) -> &Wire {
        &self.wire
    }

    /// Whether the behaviour called `join`, rather than `connect`.
    pub fn is_managed(&self) -> bool {
        self.managed
    }

    /// Whether anything is waiting for chat events.
    pub fn wants_chat(&self) -> bool {
        self.wants(EventKind::Chat)
    }

    pub(crate) fn wants(&self, kind: EventKind) -> bool {
        self.wanted_events & kind.bit() != 0
    }

    /// Whether the behaviour may ask the bot to walk, so that terrain is worth knowing.
    pub fn walks(&self) -> bool {
        self.walks || self.world.is_some()
    }

    /// Turns the handlers with [`Need::Riding`](crate::Need::Riding) on or off, from the next frame.
    pub fn set_riding(&mut self, is_riding: bool) {
        if self.is_riding != is_riding {
            self.is_riding = is_riding;
            self.signals.push_back(Signal::NeedsChanged);
        }
    }

    /// Whether the behaviour may ask about that.
    pub fn keeps(&self, topic: Topic) -> bool {
        self.topics.contains(topic)
    }

    /// Whether this version has a packet that the view covers, in any state.
    pub fn has<V: PacketView>(&self) -> bool {
        !V::indexes(self.worker.schema()).is_empty()
    }

    /// Whether this version has such a client packet in the current state.
    #[inline]
    pub fn can_send<P: Outgoing>(&self) -> bool {
        P::SPEC.to_send(self.worker.schema(), self.wire.state(Side::Client)).is_some()
    }

    /// Queues a packet that is declared with [`packets!`](bot_packets::packets).
    #[inline]
    pub fn send<P: Outgoing>(&mut self, packet: P) -> Outcome {
        self.send_declared(P::SPEC, packet.to_arg()).map_err(blame_protocol)
    }

    /// [`Link::send`], or nothing where [`Link::can_send`] says no.
    #[inline]
    pub fn send_if_known<P: Outgoing>(&mut self, packet: P) -> Outcome {
        if self.can_send::<P>() { self.send(packet) } else { Ok(()) }
    }

    /// Encodes a packet without sending it, so that a bad value fails the caller now, and not the connection later.
    pub fn check_sendable<P: Outgoing>(&self, packet: P) -> Outcome {
        self.encode_declared(P::SPEC, packet.to_arg(), &mut Vec::new()).map(drop)
    }

    fn send_declared(&mut self, spec: &Spec, fields: Arg) -> Outcome {
        let mut body = self.worker.body.take();
        let outcome = self.encode_declared(spec, fields, &mut body).and_then(|id| self.send_raw(id, &body));
        self.worker.body.set(body);
        outcome.map(drop)
    }

    #[inline]
    fn encode_declared(&self, spec: &Spec, fields: Arg, body: &mut Vec<u8>) -> Outcome<u32> {
        let def = match spec.to_send(self.worker.schema(), self.wire.state(Side::Client)) {
            Some(def) => def,
            // This or the encoding then fails, and says why.
            None => self.wire.resolve(Side::Client, spec.names().next().unwrap_or(spec.name))?,
        };
        Ok(self.wire.encode(def, &fields, Fit::Loose, body)?)
    }

    /// Sends a packet and shows its body to `then`.
    #[inline]
    pub(crate) fn send_with(
        &mut self,
        name: &str,
        fields: &impl Source,
        fit: Fit,
        then: impl FnOnce(&mut Link, PacketIndex, &[u8]) -> Outcome,
    ) -> Outcome {
        let mut body = self.worker.body.take();
        let id = self.wire.encode(self.wire.resolve(self.worker.side, name)?, fields, fit, &mut body)?;
        let outcome = self.send_raw(id, &body).and_then(|index| then(self, index, &body));
        self.worker.body.set(body);
        outcome
    }

    #[inline]
    pub(crate) fn send_raw(&mut self, id: u32, body: &[u8]) -> Outcome<PacketIndex> {
        if let (Side::Client, Some(game)) = (self.worker.side, &self.worker.setup.game) {
            game.permit(id, body, self)?;
        }
        self.check_unsent()?;
        if self.outbox.bytes.capacity() == 0 {
            self.outbox.bytes = self.worker.spare_buffers.borrow_mut().pop().unwrap_or_default();
        }
        let before = self.outbox.bytes.len();
        let written = self.wire.write(self.worker.side, id, body, Envelope::default(), &mut self.outbox.bytes);
        let index = written.map_err(bot_net::SendError::from)?;
        if self.wire.dialect().has_layer() {
            self.queue_transmissions();
        } else {
            self.record_sent(before);
            self.outbox.end_frame(self.wire.dialect());
        }
        self.worker.sent.borrow_mut().add(index, self.outbox.bytes.len() - before);
        self.note(index);
        self.awaits_bytes = true;
        Ok(index)
    }

    #[inline]
    pub(crate) fn check_unsent(&self) -> Outcome {
        let stalled = || format!("the other side has left {} MiB unread", MAX_UNSENT >> 20);
        if self.outbox.unsent().len() > MAX_UNSENT { Err(Failure::new(cause::STALLED, stalled())) } else { Ok(()) }
    }

    /// Shows `write` the outbox, unless [`Game::writes`](crate::Game::writes) holds it back.
    #[inline]
    pub(crate) fn with_outbox<T>(&mut self, write: impl FnOnce(&mut Outbox) -> T) -> Option<T> {
        let is_held = |writes: &mut Allowance| self.outbox.unsent().is_empty() || !writes.take(self.worker.now());
        let outcome = (!self.writes.as_deref_mut().is_some_and(is_held)).then(|| write(&mut self.outbox));
        if self.outbox.bytes.is_empty() && self.outbox.bytes.capacity() > 0 {
            self.worker.spare_buffers.borrow_mut().push(std::mem::take(&mut self.outbox.bytes));
        }
        outcome
    }

    /// When frames that are held back may be written.
    #[inline]
    pub(crate) fn write_due(&self) -> Option<Instant> {
        self.writes.as_ref().filter(|_| !self.outbox.unsent().is_empty()).map(|writes| writes.next(self.now()))
    }

    #[inline]
    pub(crate) fn note(&mut self, packet: PacketIndex) {
        self.trail.0.copy_within(..TRAIL_LENGTH - 1, 1);
        self.trail.0[0] = Some(packet);
    }

    /// Has [`Session::timer`](crate::Session::timer) called at that time, in place of any time given before.
    pub fn wake_at(&mut self, time: Instant) {
        self.wake = Some(time);
    }

    /// [`Link::wake_at`] the earliest of these, if there is any.
    pub fn wake_at_first(&mut self, times: impl IntoIterator<Item = Option<Instant>>) {
        self.wake = times.into_iter().flatten().min().or(self.wake);
    }

    /// Has [`Session::resumed`](crate::Session::resumed) called with the future's value, in place of any future given
    /// before. Its error ends the connection, and the end of the connection drops it.
    pub fn resume_after<T: Any>(&mut self, future: impl Future<Output = Outcome<T>> + 'static) {
        let is_simulated = self.worker.virtual_time.get().is_some();
        let future = Box::pin(async move {
            if is_simulated {
                return Err(Failure::new(
                    cause::UNSUPPORTED,
                    "this login needs a command or a service, which a simulation has not",
                ));
            }
            Ok(Box::new(future.await?) as Box<dyn Any>)
        });
        self.awaited = Some(Box::new(Awaited { future, is_new: true, due: None, request: None }));
    }

    /// Like [`Link::resume_after`], and also in a simulation. The value is an `Outcome<HttpResponse>`.
    pub fn resume_after_http(&mut self, request: HttpRequest, timeout: Duration) {
        let description = super::http::describe(&request);
        let exchange = self.http(request, timeout);
        let future = Box::pin(async move { Ok(Box::new(exchange.await) as Box<dyn Any>) });
        let due = self.virtual_answer_time();
        self.awaited = Some(Box::new(Awaited { future, is_new: true, due, request: Some(description) }));
    }

    /// The server has accepted the login, so the next bot may start its own. [`Event::Joined`] implies it.
    pub fn accepted(&mut self) {
        self.signals.push_back(Signal::Accepted);
    }

    /// Tells the behaviour of an event, once the session has returned.
    pub fn emit(&mut self, event: Event) {
        self.signals.push_back(Signal::Event(event));
    }

    /// Ends the current walk.
    pub fn arrived(&mut self, outcome: Outcome) {
        self.signals.push_back(Signal::Arrived(outcome));
    }

    /// The server has put the bot somewhere else altogether, and `wander` now stays around there. Gives the failure
    /// with which a walk should end.
    pub fn relocated(&mut self, why: &str) -> Failure {
        // A wander had no goal that mattered, so it just has not arrived.
        let was_wandering = self.home.take().is_some_and(|home| home.is_wandering);
        if was_wandering { Failure::new(cause::BLOCKED, why) } else { Failure::walk_cancelled(why) }
    }

    /// Drops this connection and opens one to an address that the server named, if the user allows that host.
    pub fn redial(&mut self, host: &str, port: u16) -> Outcome {
        if self.hops == MAX_HOPS {
            let message = format!("the server has sent the bot on {MAX_HOPS} times without letting it in");
            return Err(Failure::new(cause::PROTOCOL, message));
        }
        self.hops += 1;
        let setup = &self.worker.setup;
        let target = setup.target.hop(host, port, &setup.allowed_hosts)?;
        self.signals.push_back(Signal::Redial(Box::new(target)));
        Ok(())
    }

    /// Ends a phase of the login. Its time, since the connection or the phase before, is recorded as `login.NAME`.
    pub fn phase(&mut self, name: &str) {
        let now = self.now();
        let began = std::mem::replace(&mut self.phase_began, now);
        self.record(&format!("login.{name}"), Some(now - began));
    }

    /// Begins to time a request that has just been sent: `ping` for a round trip, `move` for a step. The time counts
    /// from when the request can leave, so that the bot's own pacing is not in it.
    pub fn attempt(&self, name: &str) -> Attempt {
        Attempt::begin(&self.worker, self.id, name, self.now() + self.write_delay())
    }

    /// Whether the server has ever answered an attempt of that name, to any bot of this thread.
    pub fn has_answered(&self, name: &str) -> bool {
        self.worker.open_attempts().history(name).is_some_and(|history| history.slowest.is_some())
    }

    /// How long what has just been sent is held back.
    pub(crate) fn write_delay(&self) -> Duration {
        self.write_due().map_or(Duration::ZERO, |due| due.saturating_duration_since(self.now()))
    }

    /// Counts a packet that does not fit its layout, which fails the run unless a threshold allows it.
    pub(crate) fn count_undecodable(&self, packet: &str, message: &str) {
        self.worker.metrics().undecodable(packet, message, self.username());
    }

    /// Adds to a timing what has been measured in another way. `None` is a failure.
    pub fn record(&self, name: &str, time: Option<Duration>) {
        self.worker.record(self.id, name, time);
    }
}
