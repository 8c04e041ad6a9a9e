//! What plays the server in a rehearsal.

use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_net::Dialect;
use bot_packets::Side;

use super::{Dialed, MOMENT};
use crate::engine::{Shared, Worker};
use crate::lua::Host;
use crate::run::swarm::LoadedRole;
use crate::{Outcome, Script, Setup, Vars};

/// What plays the server in a [`Rehearsal`](crate::Rehearsal).
pub enum Peer {
    /// Its `main` function takes the port of `setup.target`.
    Server {
        /// With the bots' own protocol.
        setup: Box<Setup>,
        /// A server script.
        script: Script,
        /// Its variables.
        vars: Vars,
    },
    /// Each bot is given these connections in turn, whatever it sends.
    Replay(Vec<Replay>),
}

/// What a server sent on one connection.
#[derive(Debug, Clone, Default)]
pub struct Replay {
    /// Each with its time since the connection opened.
    pub(super) reads: Vec<(Duration, Vec<u8>)>,
}

impl Replay {
    /// Adds a read, at least a moment after the one before so that the bot can answer that.
    pub fn push(&mut self, after: Duration, bytes: Vec<u8>) {
        self.reads.push((after.min(crate::LONGEST_WAIT).max(self.length() + MOMENT), bytes));
    }

    /// The time of its last read.
    pub fn length(&self) -> Duration {
        self.reads.last().map_or(Duration::ZERO, |read| read.0)
    }
}

/// One function of a server script.
pub(super) struct Door {
    name: String,
    port: u16,
    /// What it speaks, if it has the name of one of the protocol's `[connections]`.
    pub connection: Option<Arc<Dialect>>,
    pub role: LoadedRole,
}

impl Door {
    /// A named connection goes to the function of its name, since TCP and UDP may share a port.
    pub fn takes(&self, connection: Option<&str>, port: u16) -> bool {
        connection.map_or(self.connection.is_none() && self.port == port, |name| name == self.name)
    }
}

pub(super) enum Opened {
    Server {
        worker: Rc<Worker>,
        host: Rc<Host>,
        doors: Vec<Door>,
    },
    Replay(Vec<Replay>),
    /// The owner of a [`Simulation`](super::Simulation), and the connections that the bot has opened to it.
    Caller(Vec<Dialed>),
}

impl Peer {
    pub(super) fn open(self, now: Instant) -> Outcome<Opened> {
        let (setup, script, vars) = match self {
            Peer::Server { setup, script, vars } => (setup, script, vars),
            Peer::Replay(connections) => return Ok(Opened::Replay(connections)),
        };
        let main = setup.target.port;
        let worker = Worker::new(setup.into(), Shared::new(None, Duration::ZERO), Side::Server, Arc::default());
        worker.virtual_time.set(Some(now));
        let host = Host::new(worker.clone())?;
        let mut doors = Vec::new();
        let (functions, listeners) = host.load_server(&Arc::new(script), &vars)?;
        for ((name, loaded), offset) in functions.into_iter().zip(1..) {
            let port = if name == "main" { main } else { main.wrapping_add(offset) };
            host.publish(&listeners, &name, SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
            let connection = worker.setup.connections.get(&name).cloned();
            doors.push(Door { name, port, connection, role: LoadedRole::Lua(host.clone(), loaded) });
        }
        Ok(Opened::Server { worker, host, doors })
    }
}

impl Opened {
    /// How long a connection or a bot's next turn takes to come. A caller moves the clock itself.
    pub fn latency(&self) -> Duration {
        if let Opened::Caller(_) = self { Duration::ZERO } else { MOMENT }
    }

    pub fn worker(&self) -> Option<&Rc<Worker>> {
        if let Opened::Server { worker, .. } = self { Some(worker) } else { None }
    }
}
