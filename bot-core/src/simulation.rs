//! One bot with no network, on a clock that moves only when told to.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use bot_packets::Side;

use crate::bot::Engine;
use crate::metrics::Metrics;
use crate::shared::Shared;
use crate::swarm::Cast;
use crate::worker::Worker;
use crate::{Bot, Failure, Outcome, Role, Setup, Target};

/// A connection that the bot opened.
#[derive(Debug, Clone)]
pub struct Dialed {
    pub target: Target,
    /// All that the bot has sent on it.
    pub sent: Vec<u8>,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

/// Runs the same session and behaviour as a live bot. Connections open at once, and the caller plays the server.
pub struct Simulation {
    engine: Engine,
    has_ended: bool,
    woken: Arc<Woken>,
    pub connections: Vec<Dialed>,
}

impl Simulation {
    /// Starts bot 1, and runs it until it first waits.
    pub fn start(setup: Setup, role: Role) -> Outcome<Simulation> {
        setup.check_packets().map_err(|error| Failure::script(error.to_string()))?;
        let worker = Worker::new(Arc::new(setup), Shared::new(None, Duration::ZERO), Side::Client, Arc::default());
        worker.virtual_time.set(Some(Instant::now()));
        worker.has_live_server.set(false);
        let mut engine = Cast::all(&[role], &worker)?[0].engine(Bot::new(worker, 1, None));
        engine.start();
        let mut simulation = Simulation { engine, has_ended: false, woken: Arc::default(), connections: Vec::new() };
        simulation.settle();
        Ok(simulation)
    }

    pub fn bot(&self) -> &Bot {
        &self.engine.bot
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Gives the bot the bytes of one read.
    pub fn receive(&mut self, bytes: &[u8]) {
        if !self.has_ended {
            self.engine.received(&mut bytes.to_vec());
            self.settle();
        }
    }

    /// The server closes the connection.
    pub fn close(&mut self) {
        self.engine.closed();
        self.settle();
    }

    /// Moves the clock on, stopping at each time when something is due.
    pub fn advance(&mut self, time: Duration) {
        /// As on a real timer, so that `sleep(0)` in a loop still lets time pass.
        const RESOLUTION: Duration = Duration::from_millis(1);
        let worker = self.bot().worker().clone();
        let (end, mut earliest) = (worker.now() + time, worker.now());
        while let Some(due) =
            self.engine.deadline().map(|due| due.max(earliest)).filter(|&due| due <= end && !self.has_ended)
        {
            worker.virtual_time.set(Some(due));
            self.engine.tick();
            self.settle();
            earliest = due + RESOLUTION;
        }
        worker.virtual_time.set(Some(end));
    }

    /// All that has been measured so far.
    pub fn metrics(&self) -> Metrics {
        self.bot().worker().flush_traffic();
        self.bot().worker().metrics().clone()
    }

    /// Why the bot failed, or why its script would have stopped a run.
    pub fn failure(&self) -> Option<Failure> {
        let failed = self.metrics().failures.pop_first();
        let failed = failed.map(|(cause, mut group)| Failure {
            cause: crate::Cause::named(&cause),
            message: group.messages.remove(0),
        });
        failed.or_else(|| self.bot().worker().shared.fatal.get().cloned())
    }

    fn settle(&mut self) {
        let waker = Waker::from(self.woken.clone());
        while !self.has_ended {
            self.engine.poll(&mut Context::from_waker(&waker));
            let orders = self.engine.settle();
            let outbox = orders.hang_up.or_else(|| self.bot().with_outbox(std::mem::take)).unwrap_or_default();
            self.connections.last_mut().into_iter().for_each(|open| open.sent.extend(outbox.unsent()));
            self.has_ended = orders.ended;
            if let Some(target) = orders.dial {
                self.connections.push(Dialed { target, sent: Vec::new() });
                self.bot().admitted(None);
                self.engine.connected();
            } else if !(self.woken.0.swap(false, Relaxed) || orders.again) {
                break;
            }
        }
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        self.bot().interrupt();
        self.settle();
    }
}
