//! A rehearsal of one bot, whose caller plays the server and moves the clock.

use std::time::{Duration, Instant};

use bot_packets::Side;

use super::peer::Opened;
use super::{ActorId, Input, Rehearsal};
use crate::metrics::Metrics;
use crate::{Bot, Failure, Role, Schedule, Setup, SetupError, Swarm, Target};

const THE_BOT: ActorId = (Side::Client, 1);

/// A connection that the bot opened.
#[derive(Debug, Clone)]
pub struct Dialed {
    /// Where it leads.
    pub target: Target,
    /// All that the bot has sent on it.
    pub sent: Vec<u8>,
}

/// Runs the same session and behaviour as a live bot. Connections open at once, and the caller plays the server.
pub struct Simulation {
    rehearsal: Rehearsal,
    bot: Bot,
    /// Oldest first. The caller speaks on the newest.
    pub connections: Vec<Dialed>,
}

impl Simulation {
    /// Starts bot 1, and runs it until it first waits.
    pub fn start(setup: Setup, role: Role) -> Result<Simulation, SetupError> {
        let swarm = Swarm::new(setup, Role { weight: 1, ..role }, Schedule::ramp(1, Duration::ZERO, None)?);
        let began = Instant::now();
        let mut rehearsal = Rehearsal::against(swarm, Opened::Caller(Vec::new()), began)?;
        rehearsal.connect_gap = Duration::ZERO;
        rehearsal.step(began);
        let bot = rehearsal.actors[&THE_BOT].engine.bot.clone();
        let mut simulation = Simulation { rehearsal, bot, connections: Vec::new() };
        simulation.run(Rehearsal::finish_instant);
        Ok(simulation)
    }

    /// The bot, also after its end.
    pub fn bot(&self) -> &Bot {
        &self.bot
    }

    /// Whether the bot has left or failed.
    pub fn has_ended(&self) -> bool {
        self.rehearsal.bots_left == 0
    }

    /// Gives the bot the bytes of one read.
    pub fn receive(&mut self, bytes: &[u8]) {
        self.on_connection(|number| Input::Receive(number, bytes.to_vec()));
    }

    /// The server closes the connection.
    pub fn close(&mut self) {
        self.on_connection(Input::Close);
    }

    /// Moves the clock on, stopping at each time when something is due.
    pub fn advance(&mut self, time: Duration) {
        let end = self.rehearsal.worker.now() + time;
        self.run(|rehearsal| while rehearsal.step(end) {});
    }

    /// All that has been measured so far.
    pub fn metrics(&self) -> Metrics {
        self.rehearsal.worker.flush_traffic();
        self.rehearsal.worker.metrics().clone()
    }

    /// Why the bot failed, or why its script would have stopped a run.
    pub fn failure(&self) -> Option<Failure> {
        let shared = &self.rehearsal.worker.shared;
        shared.first_failure.get().or(shared.fatal.get()).cloned()
    }

    fn on_connection(&mut self, input: impl FnOnce(u64) -> Input) {
        let connection = self.rehearsal.actors.get(&THE_BOT).and_then(|actor| actor.line.as_ref());
        let Some(input) = connection.map(|connection| input(connection.number)) else { return };
        self.run(|rehearsal| {
            rehearsal.apply_and_wake(THE_BOT, input);
            rehearsal.finish_instant();
        });
    }

    /// Lends the connections to the rehearsal, which adds to them what the bot sends.
    fn run(&mut self, act: impl FnOnce(&mut Rehearsal)) {
        self.rehearsal.peer = Opened::Caller(std::mem::take(&mut self.connections));
        act(&mut self.rehearsal);
        if let Opened::Caller(connections) = &mut self.rehearsal.peer {
            self.connections = std::mem::take(connections);
        }
    }
}

impl Rehearsal {
    /// Does all that follows at once from what has happened. Timers wait until the caller moves the clock.
    fn finish_instant(&mut self) {
        let now = self.worker.now();
        loop {
            let mut due = self.agenda.range(..=(now, u64::MAX));
            let next = due.find(|(_, (_, input))| !matches!(input, Input::Tick)).map(|(&key, _)| key);
            let Some((id, input)) = next.and_then(|key| self.agenda.remove(&key)) else { return };
            self.apply_and_wake(id, input);
        }
    }
}
