//! A swarm and its server in memory, on a clock that jumps to the next thing due.

mod network;
mod peer;
mod simulation;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use bot_packets::Side;
use futures::FutureExt;
use network::Connection;
use peer::Opened;
pub use peer::{Peer, Replay};
pub use simulation::{Dialed, Simulation};
use tokio::sync::broadcast;

use super::{LoadedRole, Sample, Swarm};
use crate::engine::post::Message;
use crate::engine::{Engine, Shared, Worker, catch_panic};
use crate::metrics::Metrics;
use crate::run::{check_not_aborted, script_error};
use crate::system::lock;
use crate::{Bot, Failure, SetupError, cause};

/// The least time that a timer or a delivery takes, so that time passes whatever the scripts do.
const MOMENT: Duration = Duration::from_millis(1);
/// A run without a duration is over by then.
const LONGEST_OPEN_RUN: Duration = Duration::from_secs(600);
const SAMPLE: Duration = Duration::from_secs(1);

/// Names a bot, or the server's end of a connection.
type ActorId = (Side, u64);

struct Actor {
    engine: Engine,
    waker: Waker,
    line: Option<Connection>,
    /// The earliest [`Input::Tick`] that is on its way.
    armed: Option<Instant>,
    last_tick: Option<Instant>,
}

/// Notes that an actor has been woken, for the rehearsal to give it a turn.
struct Alarm {
    actor: ActorId,
    woken: Arc<Mutex<Vec<ActorId>>>,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        lock(&self.woken).push(self.actor);
    }
}

/// A number after an actor is that of a line, which it may have dropped since.
enum Input {
    Start { stop_at: Option<Instant> },
    Turn,
    Tick,
    Connect(u64, crate::Target),
    Receive(u64, Vec<u8>),
    Close(u64),
}

/// Runs the same sessions and scripts as [`Swarm::start`], on this thread and with no network.
pub struct Rehearsal {
    swarm: Arc<Swarm>,
    worker: Rc<Worker>,
    roles: Vec<LoadedRole>,
    peer: Opened,
    actors: BTreeMap<ActorId, Actor>,
    /// By time, and then in the order they were planned.
    agenda: BTreeMap<(Instant, u64), (ActorId, Input)>,
    last_number: u64,
    /// How many of a recording's connections each bot has had.
    replayed: BTreeMap<u64, usize>,
    woken: Arc<Mutex<Vec<ActorId>>>,
    post: broadcast::Receiver<Arc<Message>>,
    began: Instant,
    /// For a run without a duration: when it ends, and what to tell a script that has not returned by then.
    limit: Option<(Instant, &'static str)>,
    connect_gap: Duration,
    next_connect: Instant,
    bots_left: u64,
    is_over: bool,
}

impl Rehearsal {
    /// Checks the plan and loads the scripts. No time passes until [`Rehearsal::advance`].
    pub fn start(swarm: Swarm, peer: Peer) -> Result<Rehearsal, SetupError> {
        let began = Instant::now();
        let limit = match &peer {
            Peer::Replay(connections) => (
                began + connections.iter().map(Replay::length).sum::<Duration>() + SAMPLE,
                "the script had not finished when the recording did; give an endless one a --duration",
            ),
            Peer::Server { .. } => (
                began + LONGEST_OPEN_RUN,
                "the script had not finished after 10 minutes of virtual time; give an endless one a --duration",
            ),
        };
        let limit = swarm.schedule.duration.is_none().then_some(limit);
        let mut rehearsal = Rehearsal::against(swarm, peer.open(began).map_err(script_error)?, began)?;
        rehearsal.limit = limit;
        Ok(rehearsal)
    }

    fn against(swarm: Swarm, peer: Opened, began: Instant) -> Result<Rehearsal, SetupError> {
        let swarm = Arc::new(swarm);
        let setup = swarm.setup.clone();
        let admission = swarm.check_plan()?;
        let worker = Worker::new(setup, Shared::new(None, Duration::ZERO), Side::Client, Arc::default());
        swarm.share_plan(&worker.shared, began);
        worker.virtual_time.set(Some(began));
        swarm.give_bearings(&worker.shared, began);
        worker.has_live_server.set(matches!(peer, Opened::Server { .. }));
        worker.is_replaying.set(matches!(peer, Opened::Replay(_)));
        if let Opened::Server { host, .. } = &peer {
            let host = host.clone();
            worker.http_stand_in.get_or_init(|| Box::new(move |request| host.answer_http(request)));
        }
        let mut rehearsal = Rehearsal {
            roles: LoadedRole::all(&swarm.roles, &worker).map_err(script_error)?,
            peer,
            actors: BTreeMap::new(),
            agenda: BTreeMap::new(),
            last_number: 0,
            replayed: BTreeMap::new(),
            woken: Arc::default(),
            post: worker.shared.post.subscribe(),
            began,
            limit: None,
            connect_gap: admission.connect_gap,
            next_connect: began,
            bots_left: swarm.bots(),
            is_over: false,
            worker,
            swarm,
        };
        let schedule = rehearsal.swarm.schedule.clone();
        for (id, slot) in schedule.share(rehearsal.swarm.shard) {
            let stop_at = schedule.end_of(slot).map(|end| began + end);
            rehearsal.plan(began + slot.start, (Side::Client, id), Input::Start { stop_at });
        }
        Ok(rehearsal)
    }

    /// Runs for a second of virtual time, or to the end. The error of a script which cannot work comes after the last
    /// sample, instead of `None`.
    pub fn advance(&mut self) -> Result<Option<Sample>, SetupError> {
        if self.is_over {
            return self.check_scripts().map(|()| None);
        }
        let sampled = self.worker.now() - self.began;
        let end = self.worker.now() + SAMPLE;
        while self.bots_left > 0 && self.step(end) {}
        self.worker.check_stores();
        if self.check_scripts().is_err() {
            self.stop_all(Side::Client, None);
            self.bots_left = 0;
        } else if let Some((_, message)) = self.limit.filter(|it| it.0 <= self.worker.now()) {
            self.stop_all(Side::Client, Some(Failure::new(cause::UNFINISHED, message)));
            self.bots_left = 0;
        }
        let elapsed = self.worker.now() - self.began;
        self.is_over = self.bots_left == 0;
        if self.is_over {
            // The server has yet to see what the bots sent last.
            let end = self.worker.now() + 2 * MOMENT;
            while self.step(end) {}
            self.stop_all(Side::Server, None);
            self.worker.close_stores();
        }
        self.worker.flush_traffic();
        let shared = &self.worker.shared;
        let metrics = Metrics { span: Some(sampled..elapsed), ..self.worker.metrics().take() };
        let online = shared.online.load(Relaxed);
        let online_peak = shared.online_peak.load(Relaxed);
        let open = shared.open_attempts(self.worker.now());
        Ok(Some(Sample { elapsed, online, online_peak, is_last: self.is_over, metrics, open, status: None }))
    }

    /// The checks and failures of the server's script, among the rest that it counted.
    pub fn server_metrics(&self) -> Metrics {
        self.peer.worker().map(|worker| worker.metrics().clone()).unwrap_or_default()
    }

    fn workers(&self) -> impl Iterator<Item = &Rc<Worker>> {
        [&self.worker].into_iter().chain(self.peer.worker())
    }

    fn check_scripts(&self) -> Result<(), SetupError> {
        self.workers().try_for_each(|worker| check_not_aborted(&worker.shared))
    }

    fn stop_all(&mut self, side: Side, if_unfinished: Option<Failure>) {
        for id in self.actors.keys().copied().filter(|id| id.0 == side).collect::<Vec<_>>() {
            let Engine { bot, driver, .. } = &self.actors[&id].engine;
            match if_unfinished.clone().filter(|_| !driver.has_returned()) {
                Some(failure) => bot.fail(failure),
                None => bot.interrupt(),
            }
            self.apply(id, Input::Turn);
        }
    }

    fn number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn plan(&mut self, time: Instant, id: ActorId, input: Input) {
        let number = self.number();
        self.agenda.insert((time, number), (id, input));
    }

    /// Does the next thing that is due by `end`. If there is none, the clock goes there. Returns whether to go on.
    fn step(&mut self, end: Instant) -> bool {
        let next = self.agenda.first_entry().filter(|entry| entry.key().0 <= end).map(|entry| entry.remove_entry());
        let now = next.as_ref().map_or(end, |it| it.0.0);
        for worker in self.workers() {
            worker.virtual_time.set(Some(now));
        }
        let Some((_, (id, input))) = next else { return false };
        self.apply_and_wake(id, input);
        self.check_scripts().is_ok()
    }

    /// Also plans a turn for each actor that this has woken.
    fn apply_and_wake(&mut self, id: ActorId, input: Input) {
        self.apply(id, input);
        for engine in self.worker.new_connections.take() {
            self.enter((Side::Client, engine.bot.key()), engine, None);
        }
        while let Ok(message) = self.post.try_recv() {
            self.worker.deliver(message);
        }
        let mut woken = std::mem::take(&mut *lock(&self.woken));
        woken.sort_unstable();
        woken.dedup();
        for id in woken {
            self.plan(self.worker.now(), id, Input::Turn);
        }
    }

    fn enter(&mut self, id: ActorId, mut engine: Engine, line: Option<Connection>) {
        let waker = Waker::from(Arc::new(Alarm { actor: id, woken: self.woken.clone() }));
        engine.bot.wake_with(waker.clone());
        if let Err(panic) = catch_panic(|| engine.start()) {
            engine.stop_after_panic(&panic);
        }
        waker.wake_by_ref();
        self.actors.insert(id, Actor { engine, waker, line, armed: None, last_tick: None });
    }

    /// The caller may be a tokio task, whose locks and channels refuse to go on after 128 uses until it has yielded.
    /// That would stall bots while the virtual clock runs on.
    fn apply(&mut self, id: ActorId, input: Input) {
        tokio::task::unconstrained(async { self.give_turn(id, input) }).now_or_never();
    }

    fn give_turn(&mut self, id: ActorId, input: Input) {
        if let Input::Start { stop_at } = input {
            let bot = Bot::new(self.worker.clone(), id.1, stop_at);
            return self.enter(id, self.roles[self.swarm.role_of(id.1)].engine(bot), None);
        }
        let Some(mut actor) = self.actors.remove(&id) else { return };
        let worker = actor.engine.bot.worker().clone();
        worker.running.set(id.1);
        let turn = catch_panic(|| {
            self.begin_turn(id, &mut actor, input);
            self.finish_turn(id, &mut actor)
        });
        let lives_on = turn.unwrap_or_else(|panic| {
            if let (Some(outbox), Some(line)) = (actor.engine.end_after_panic(&panic).hang_up, &actor.line) {
                self.hang_up(line, outbox);
            }
            false
        });
        if lives_on {
            self.actors.insert(id, actor);
        } else if id.0 == Side::Client && !actor.engine.bot.is_further() {
            self.bots_left = self.bots_left.saturating_sub(1);
        }
        worker.running.set(0);
    }

    fn begin_turn(&mut self, id: ActorId, actor: &mut Actor, input: Input) {
        let now = self.worker.now();
        let line = actor.line.as_ref().map(|line| line.number);
        match input {
            Input::Tick if actor.armed.take_if(|time| *time <= now).is_some() => {
                actor.last_tick = Some(now);
                actor.engine.tick();
            }
            Input::Connect(number, target) if line == Some(number) => self.connect(id, actor, &target),
            Input::Receive(number, mut bytes) if line == Some(number) => actor.engine.received(&mut bytes),
            Input::Close(number) if line == Some(number) => actor.engine.closed(),
            _ => {}
        }
    }

    /// Does what a bot's task would. Returns whether the actor lives on.
    fn finish_turn(&mut self, id: ActorId, actor: &mut Actor) -> bool {
        let now = self.worker.now();
        actor.engine.poll(&mut Context::from_waker(&actor.waker));
        let work = actor.engine.settle();
        if let (Some(outbox), Some(line)) = (work.hang_up, &actor.line) {
            self.hang_up(line, outbox);
            actor.line = None;
        }
        if let Some(target) = work.dial {
            actor.line = Some(self.dial(id, &actor.engine.bot, target));
        } else if let Some(line) = &actor.line {
            actor.engine.bot.with_outbox(|outbox| self.transmit(line, outbox));
        }
        if work.again {
            self.plan(now + self.peer.latency(), id, Input::Turn);
        }
        // As on a real timer, so that `sleep(0)` in a loop still lets time pass.
        let earliest = actor.last_tick.map_or(now, |last| now.max(last + MOMENT));
        let due = actor.engine.deadline().map(|due| due.max(earliest));
        if let Some(due) = due.filter(|&due| actor.armed.is_none_or(|armed| due < armed)) {
            actor.armed = Some(due);
            self.plan(due, id, Input::Tick);
        }
        !work.ended
    }
}

/// Bots and their Lua state hold each other until they have ended.
impl Drop for Rehearsal {
    fn drop(&mut self) {
        for side in Side::BOTH {
            self.stop_all(side, None);
        }
        self.worker.new_connections.take();
        self.worker.close_stores();
    }
}
