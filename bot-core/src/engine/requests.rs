//! What a behaviour can ask of its bot. Whatever takes time returns a wait, which the driver is later woken with.

use std::time::{Duration, Instant};

use bot_packets::{Fit, PacketIndex, Source};

use super::link::Home;
use super::link::Signal;
use super::{Bot, Phase, State, Until, WaitId};
use crate::{
    DEFAULT_TIMEOUT, EventKind, Failure, Goal, Notice, Outcome, Position, Topics, Tracking, WalkOptions, cause,
};

impl State {
    fn require_open(&self) -> Outcome {
        match (self.phase, &self.ending) {
            (Phase::Open, None) => Ok(()),
            _ => Err(Failure::new(cause::NOT_CONNECTED, "the bot is not connected; call `join` or `connect` first")),
        }
    }

    pub(crate) fn require_online(&self) -> Outcome {
        if self.is_online && self.ending.is_none() {
            return Ok(());
        }
        Err(Failure::new(cause::NOT_CONNECTED, "the bot is not in the world; call `join` first"))
    }

    fn decided(&mut self, outcome: Outcome) -> WaitId {
        self.waits.add(Until::Decided(Box::new(outcome)), self.link.now(), Duration::ZERO)
    }

    fn await_login(&mut self, until: Until, timeout: Duration) -> WaitId {
        let now = self.link.now();
        if self.phase == Phase::Offline {
            self.phase = Phase::Queued(now);
            self.dial = true;
        }
        self.waits.add(until, if let Phase::Queued(since) = self.phase { since } else { now }, timeout)
    }

    /// Ends the verbs that death would.
    pub(crate) fn cancel_actions(&mut self, why: &str) {
        for wait in self.waits.all.iter_mut().filter(|wait| wait.until.is_mortal_verb()) {
            wait.decide(Err(Failure::action_cancelled(why)), self.link.now());
        }
    }

    pub(crate) fn cancel_walk(&mut self, why: &str) {
        self.movement = self.movement.wrapping_add(1);
        for wait in self.waits.all.iter_mut().filter(|wait| matches!(wait.until, Until::Arrived(_))) {
            wait.decide(Err(Failure::walk_cancelled(why)), self.link.now());
        }
    }
}

impl Bot {
    /// Queues a packet, by its name in the current state. All that a bot sends in one turn goes out in one write.
    #[inline]
    pub fn send_fields(&self, name: &str, fields: &impl Source, fit: Fit) -> Outcome {
        let worker = self.worker();
        let mut state = self.change();
        if let Err(offline) = state.require_open() {
            let schema = worker.schema();
            let side = worker.side;
            let is_known = schema.family(side, name).next().is_some();
            return Err(if is_known {
                offline
            } else {
                Failure::new(cause::BAD_SCRIPT, schema.no_such_packet(side, name))
            });
        }
        state.requests = state.requests.wrapping_add(1);
        let State { link, session, .. } = &mut *state;
        link.send_with(name, fields, fit, |link, index, body| match session.as_deref_mut() {
            Some(session) => worker.show_sent(session, index, body, link),
            None => Ok(()),
        })
    }

    /// Queues a frame with any id and body.
    pub fn send_raw(&self, id: u32, body: &[u8]) -> Outcome {
        let mut state = self.change();
        state.require_open()?;
        state.requests = state.requests.wrapping_add(1);
        state.link.send_raw(id, body).map(drop)
    }

    /// `None` until the server has placed the bot.
    pub fn position(&self) -> Option<Position> {
        self.state().session.as_ref()?.position()
    }

    /// Adds to a counter.
    pub fn count(&self, name: &str, amount: i64) {
        self.worker().count(self.id(), name, amount);
    }

    /// Records a check. One that fails makes the run's verdict fail.
    pub fn check(&self, name: &str, passed: bool) -> bool {
        self.worker().metrics().check(name, passed);
        passed
    }

    /// Adds to a timing; `None` is an attempt that failed.
    pub fn record(&self, name: &str, time: Option<Duration>) {
        self.worker().record(self.id(), name, time);
    }

    /// Tells the person running the bots.
    pub fn notify(&self, text: &str) {
        let bot = &self.name();
        let text = &*self.worker().setup.masked(text);
        tracing::info!("{bot}: {}", crate::text::printable(text));
        (self.worker().setup.notify)(Notice { bot, text, cause: None });
    }

    /// Says how the bot is doing. A run of one bot shows that in place of its packet rates.
    pub fn status(&self, text: &str) {
        let worker = self.worker();
        let text = crate::text::printable(&worker.setup.masked(text)).to_string();
        *crate::system::lock(&worker.shared.status) = Some(text);
    }

    /// Keeps what was decided for its role, from the start of its behaviour.
    pub(crate) fn begin_tracking(&self, tracking: Tracking) {
        let mut state = self.change();
        state.link.walks |= tracking >= Tracking::Terrain;
        if tracking == Tracking::World {
            state.link.world.get_or_insert_default();
        }
        state.refresh_interest();
    }

    /// Tracks the world, whatever [`Behaviour::tracking`](crate::Behaviour::tracking) says.
    ///
    /// Servers describe each thing only once. So if the bot is not tracked and its connection has opened, this fails
    /// the bot.
    pub fn track(&self) {
        if let Err(failure) = self.try_track() {
            self.fail(failure);
        }
    }

    pub(crate) fn try_track(&self) -> Outcome {
        let state = self.state();
        if state.link.world.is_some() {
            return Ok(());
        } else if state.phase == Phase::Open {
            return Err(Failure::script(
                "it is too late to track the world once the connection has opened, as servers describe it only once",
            ));
        }
        drop(state);
        self.begin_tracking(Tracking::World);
        Ok(())
    }

    /// Says before joining that the bot will walk, so that the terrain the server sends is kept.
    pub fn will_walk(&self) {
        self.begin_tracking(Tracking::Terrain);
    }

    pub(crate) fn subscribe(&self, packets: &[PacketIndex], event: Option<EventKind>) {
        if event.is_some_and(EventKind::needs_world) {
            self.track();
        }
        let mut state = self.change();
        state.subscribed_packets.extend(packets);
        state.subscribed_events.extend(event);
        if let Some(topic) = event.and_then(EventKind::topic) {
            state.link.topics.add(Topics::of(topic));
        }
        state.refresh_interest();
    }

    pub(crate) fn unsubscribe(&self, packets: &[PacketIndex], event: Option<EventKind>) {
        fn remove_one<T: PartialEq>(list: &mut Vec<T>, item: &T) {
            if let Some(index) = list.iter().position(|it| it == item) {
                list.swap_remove(index);
            }
        }
        let mut state = self.change();
        for packet in packets {
            remove_one(&mut state.subscribed_packets, packet);
        }
        if let Some(event) = &event {
            remove_one(&mut state.subscribed_events, event);
        }
        state.refresh_interest();
    }

    /// Waits for a time, a packet or an event. The timeout counts from `since`.
    pub(crate) fn begin_wait(&self, until: Until, since: Instant, timeout: Duration) -> WaitId {
        if matches!(until, Until::Event(kind) if kind.needs_world()) {
            self.track();
        }
        let mut state = self.change();
        if let Until::Packet(packets) = &until
            && let Some(&awaited) = packets.first()
            && !state.link.outbox.unsent().is_empty()
        {
            state.note_exchange(awaited, since, timeout);
        }
        let shapes_interest = until.shapes_interest();
        let id = state.waits.add(until, since, timeout);
        if shapes_interest {
            state.refresh_interest();
        }
        id
    }

    pub(crate) fn cancel_wait(&self, id: WaitId) {
        let mut state = self.change();
        // A session that has just panicked is not called again: a second panic while unwinding ends the process.
        if let Some(wait) = state.waits.take(id, |wait| wait.id == id).filter(|_| !std::thread::panicking()) {
            match wait.until {
                // Whoever wanted the walk no longer does. A failure to stop shows at the session's next turn.
                Until::Arrived(_) => drop(state.with_session(|session, link| session.walk(None, link))),
                Until::ChatTurn => state.link.chat_queue().withdraw(id),
                _ => {}
            }
            state.refresh_interest();
        }
    }

    pub(crate) fn think_time(&self) -> Duration {
        let think = &self.worker().setup.think;
        *think.start() + think.end().saturating_sub(*think.start()).mul_f64(self.random(fastrand::Rng::f64))
    }

    pub(crate) fn begin_connect(&self, timeout: Duration) -> WaitId {
        let mut state = self.change();
        if state.phase == Phase::Open { state.decided(Ok(())) } else { state.await_login(Until::Connected, timeout) }
    }

    pub(crate) fn begin_join(&self, timeout: Duration) -> Outcome<WaitId> {
        let worker = self.worker();
        let mut state = self.change();
        if worker.setup.game.is_none() || worker.side == bot_packets::Side::Server {
            let message =
                format!("{} has no session to `join` with; use `connect`", worker.setup.dialect.protocol.name);
            return Err(Failure::new(cause::BAD_SCRIPT, message));
        } else if state.is_online {
            return Ok(state.decided(Ok(())));
        }
        if !std::mem::replace(&mut state.link.managed, true) {
            state.is_joining = true;
            if matches!(state.phase, Phase::Dialing | Phase::Open) {
                state.join_attempt = Some(state.link.attempt("join"));
            }
            if state.phase == Phase::Open {
                state.with_session(|session, link| session.login(link))?;
            }
        }
        Ok(state.await_login(Until::Joined, timeout))
    }

    pub(crate) fn begin_walk(&self, goal: Goal, options: WalkOptions) -> Outcome<WaitId> {
        if let Goal::To(place) | Goal::Near(place, _) = goal
            && [place.x, place.y].into_iter().chain(place.z).any(|axis| !axis.is_finite())
        {
            return Err(Failure::script("a walk needs finite coordinates"));
        }
        if matches!(goal, Goal::Near(_, distance) if distance.is_nan() || distance < 0.0) {
            return Err(Failure::script("a walk needs a distance of 0 or more"));
        }
        self.change().cancel_walk("another movement began");
        self.continue_walk(|state| state.with_session(|session, link| session.walk_with(goal, options, link)))
    }

    pub(super) fn is_walk_busy(&self) -> bool {
        self.state().session.as_ref().is_some_and(|session| session.is_walk_busy())
    }

    /// A further stretch of the movement that is going on, which `start` gives to the session.
    pub(crate) fn continue_walk(&self, start: impl FnOnce(&mut State) -> Outcome) -> Outcome<WaitId> {
        let from = self.position();
        let mut state = self.change();
        state.require_online()?;
        if let Some(home) = &mut state.link.home {
            home.is_wandering = false;
        }
        state.link.signals.retain(|signal| !matches!(signal, Signal::Arrived(_)));
        start(&mut state)?;
        let now = state.link.now();
        Ok(state.waits.add(Until::Arrived(Box::new(from)), now, DEFAULT_TIMEOUT))
    }

    /// Walks to a random place within `radius` of where the bot first wandered from.
    pub(crate) fn begin_wander(&self, radius: f64) -> Outcome<WaitId> {
        let here = self.position().unwrap_or_default();
        let mut state = self.state();
        state.require_online()?;
        let old_home = state.link.home.as_ref().map(|home| home.position);
        let home = old_home.filter(|home| home.map == here.map).unwrap_or(here);
        let angle = state.link.random.f64() * std::f64::consts::TAU;
        let distance = state.link.random.f64().sqrt() * radius;
        drop(state);
        let goal = Goal::To(home.shifted(distance * angle.cos(), distance * angle.sin()));
        let wait = self.begin_walk(goal, WalkOptions { any_height: true, is_stroll: true, sprint: None })?;
        self.state().link.home = Some(Box::new(Home { position: home, is_wandering: true }));
        Ok(wait)
    }
}
