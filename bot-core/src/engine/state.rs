//! The handle to one bot, and all its state.

use std::cell::{OnceCell, Ref, RefCell, RefMut};
use std::rc::Rc;
use std::task::{Context, Waker};
use std::time::Instant;

use bot_net::Interest;
use bot_packets::{Packet, PacketIndex};
use tokio::sync::OwnedSemaphorePermit;

use super::Worker;
use super::handlers::ALWAYS;
use super::mailbox::Mailbox;
use super::post::Delivery;
use super::{WaitId, Waits, Wake, echo, exchanges, farewell, overtime, silence, timed};
use crate::{Attempt, Event, EventKind, Failure, Link, Outcome, Session, Target};

/// Runs a behaviour for one bot. Every method may call back into that [`Bot`].
pub(crate) trait Driver {
    fn start(&self);

    /// Once it has [subscribed](Bot::subscribe) to any, each packet that it or something else wanted.
    fn packet(&self, packet: &Packet);

    fn event(&self, event: &Event);

    fn wake(&self, wait: WaitId, outcome: Outcome<Wake>);

    /// Gives futures their turn.
    fn poll(&self, _cx: &mut Context) {}

    /// Whether the behaviour's own function has returned.
    fn has_returned(&self) -> bool;

    /// Whether it would go on without a connection, or any wait on the bot.
    fn is_self_driven(&self) -> bool {
        false
    }

    /// Forgets its handlers and all that was waiting, so that it can [start](Driver::start) again.
    fn reset(&self);

    /// Takes up a changed script, if there is one. It must then be started again.
    fn reload(&self) -> bool {
        false
    }

    /// Goes back to the script before the last reload, if there was one.
    fn revert(&self) -> bool {
        false
    }

    /// Drops whatever holds the bot.
    fn release(&self);
}

/// A handle to one bot. It stays on the thread that made it.
#[derive(Clone)]
pub struct Bot(pub(super) Rc<Inner>);

pub(super) struct Inner {
    id: u64,
    key: u64,
    worker: Rc<Worker>,
    state: RefCell<State>,
    /// Only futures need one.
    mailbox: OnceCell<Box<Mailbox>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Offline,
    /// Waiting since then for its turn to log in. Timeouts do not run.
    Queued(Instant),
    Dialing,
    Open,
}

/// Why a bot is over.
#[derive(Debug, Clone)]
pub(super) enum Ending {
    /// It quit, or its behaviour has nothing left to do.
    Left,
    /// The run, or its part in it, is over.
    Stopped,
    /// The run was cut short, so the server is not waited for.
    Interrupted,
    Failed(Box<Failure>),
}

pub(crate) struct State {
    pub link: Link,
    pub session: Option<Box<dyn Session>>,
    pub(super) phase: Phase,
    pub waits: Waits,
    pub(super) interest: Interest,
    pub(super) subscribed_packets: Vec<PacketIndex>,
    pub(super) subscribed_events: Vec<EventKind>,
    /// From `join` until the bot is in the world.
    pub(super) is_joining: bool,
    /// The timings `connect` and `join`, which begin when the bot's turn to log in has come.
    pub(super) connect_attempt: Option<Attempt>,
    pub(super) join_attempt: Option<Attempt>,
    pub(super) is_online: bool,
    pub(super) has_joined: bool,
    pub(super) login_slot: Option<OwnedSemaphorePermit>,
    /// The lost connection that the bot has not made up for.
    pub(super) dropped: Option<Box<Failure>>,
    pub(super) ending: Option<Ending>,
    pub(super) stop_at: Option<Instant>,
    pub(super) echoes: Option<Box<echo::Echoes>>,
    pub(super) timed: Option<Box<timed::Timed>>,
    pub(super) exchanges: Option<Box<exchanges::Exchanges>>,
    /// Goes up whenever the behaviour sends or says something.
    pub(super) requests: u32,
    pub(super) overtime: Option<Box<overtime::Overtime>>,
    pub(super) farewell: Option<Box<farewell::Farewell>>,
    pub(super) kin: Option<Box<super::further::Kin>>,
    /// The first message from another bot that it has yet to look at.
    pub(super) unread: Option<Rc<Delivery>>,
    /// Goes up whenever a movement is cancelled or replaced.
    pub movement: u32,
    pub(super) silence: Option<silence::Silence>,
    /// When the behaviour starts again, after a lost connection.
    pub(super) restart_at: Option<Instant>,
    pub(super) failed_restarts: u8,
    pub(super) may_reload: bool,
    /// What the task has yet to do.
    pub(super) hang_up: bool,
    pub(super) dial: bool,
    pub(super) waker: Option<Waker>,
}

impl Bot {
    pub(crate) fn new(worker: Rc<Worker>, id: u64, stop_at: Option<Instant>) -> Bot {
        Bot::with_key(worker, id, id, stop_at)
    }

    pub(super) fn with_key(worker: Rc<Worker>, id: u64, key: u64, stop_at: Option<Instant>) -> Bot {
        let state = State {
            link: Link::new(worker.clone(), id),
            session: None,
            phase: Phase::Offline,
            waits: Waits::default(),
            interest: worker.base_interest(ALWAYS),
            subscribed_packets: Vec::new(),
            subscribed_events: Vec::new(),
            is_joining: false,
            connect_attempt: None,
            join_attempt: None,
            is_online: false,
            has_joined: false,
            login_slot: None,
            dropped: None,
            ending: None,
            stop_at,
            echoes: None,
            timed: None,
            exchanges: None,
            requests: 0,
            overtime: None,
            farewell: None,
            kin: None,
            unread: None,
            movement: 0,
            silence: None,
            restart_at: None,
            failed_restarts: 0,
            may_reload: false,
            hang_up: false,
            dial: false,
            waker: None,
        };
        Bot(Rc::new(Inner { id, key, worker, state: RefCell::new(state), mailbox: OnceCell::new() }))
    }

    /// From 1, and unique across shards.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// Tells it from all others on its thread. Only a [further connection](Bot::connection)'s differs from its id.
    #[inline]
    pub(crate) fn key(&self) -> u64 {
        self.0.key
    }

    /// The name of its account.
    pub fn name(&self) -> String {
        self.state().link.username().into()
    }

    /// A column of this bot's account.
    pub fn account(&self, column: &str) -> Option<&str> {
        self.worker().setup.accounts.column(self.id(), column)
    }

    /// The other end of the connection.
    pub fn address(&self) -> Target {
        self.state().link.target().clone()
    }

    pub(crate) fn set_address(&self, address: Target) {
        self.state().link.hop = Some(Box::new(address));
    }

    /// The link, for looking only. Unlike [`Bot::state`], it can be held twice.
    pub(crate) fn link(&self) -> Ref<'_, Link> {
        Ref::map(self.0.state.borrow(), |state| &state.link)
    }

    /// Uses this bot's own random numbers, which follow from the run's seed.
    pub fn random<T>(&self, draw: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
        draw(&mut self.state().link.random)
    }

    #[inline]
    pub(crate) fn worker(&self) -> &Rc<Worker> {
        &self.0.worker
    }

    #[inline]
    pub(crate) fn used_mailbox(&self) -> Option<&Mailbox> {
        self.0.mailbox.get().map(|mailbox| &**mailbox)
    }

    pub(crate) fn mailbox(&self) -> &Mailbox {
        self.0.mailbox.get_or_init(Box::default)
    }

    #[inline]
    pub(crate) fn state(&self) -> RefMut<'_, State> {
        self.0.state.borrow_mut()
    }

    /// The state, for a change that the bot's task must notice even if another task is making it.
    #[inline]
    pub(crate) fn change(&self) -> RefMut<'_, State> {
        let state = self.state();
        if self.worker().running.get() != self.key()
            && let Some(waker) = &state.waker
        {
            waker.wake_by_ref();
        }
        state
    }

    /// What to wake when another bot has changed this one.
    pub(crate) fn wake_with(&self, waker: Waker) {
        self.state().waker = Some(waker);
    }

    /// Keeps the tasks of the bot and its further connections from running, or lets them run again.
    pub(crate) fn hold(&self, is_held: bool) {
        let mut held = self.worker().held.borrow_mut();
        held.retain(|&id| id != self.id());
        if is_held {
            held.push(self.id());
            return;
        }
        for bot in self.family() {
            if let Some(waker) = &bot.state().waker {
                waker.wake_by_ref();
            }
        }
    }

    /// Ends a wait early.
    pub(crate) fn decide_wait(&self, id: WaitId, outcome: Outcome) {
        let now = self.worker().now();
        let mut state = self.change();
        state.waits.decide(id, outcome, now);
        state.refresh_interest();
    }

    /// The first reason given is the one that counts.
    fn end(&self, ending: Ending) {
        self.change().ending.get_or_insert(ending);
    }

    /// Has its task ask the driver whether the script has changed.
    pub(crate) fn suggest_reload(&self) {
        self.change().may_reload = true;
    }

    pub(crate) fn fail(&self, failure: Failure) {
        // A further connection may have ended already, and a mistake in its handlers must not be lost with it.
        let is_its_loss = self.state().dropped.as_deref() == Some(&failure);
        if let Some(owner) = self.owner().filter(|_| !is_its_loss) {
            owner.fail(failure.clone());
        }
        self.end(Ending::Failed(Box::new(failure)));
    }

    /// For what would be lost without a word if it only came to light as the bot leaves.
    pub(crate) fn fail_even_if_leaving(&self, failure: Failure) {
        let ending = &mut self.change().ending;
        if !matches!(ending, Some(Ending::Failed(_))) {
            *ending = Some(Ending::Failed(Box::new(failure)));
        }
    }

    /// Ends the bot because the run was interrupted.
    pub(crate) fn interrupt(&self) {
        self.end(Ending::Interrupted);
    }

    /// Logs out and ends the bot.
    pub fn quit(&self) {
        self.end(Ending::Left);
    }
}

impl State {
    pub fn refresh_interest(&mut self) {
        let echo = self.echoes.as_ref().is_some_and(|echoes| echoes.is_waiting()).then_some(EventKind::Chat);
        let kinds = self.waits.awaited_events().chain(self.subscribed_events.iter().copied()).chain(echo);
        self.link.wanted_events = kinds.fold(0, |bits, kind| bits | kind.bit());
        self.interest = self.link.worker.base_interest(self.link.needs());
        self.interest.extend(self.subscribed_packets.iter().copied().chain(self.waits.awaited_packets()));
    }

    /// Calls the session, if the game has one and the bot is connected.
    #[inline]
    pub fn with_session(&mut self, call: impl FnOnce(&mut dyn Session, &mut Link) -> Outcome) -> Outcome {
        self.session.as_deref_mut().map_or(Ok(()), |session| call(session, &mut self.link))
    }
}
