//! A relay between real clients and a server, which decodes what passes and lets a script edit it.

mod hop;
mod pipe;

use std::cell::{Cell, RefCell};
use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use bot_net::recording::{Masker, PacketLine};
use bot_net::{IntroductionError, Listener, Socket};

use crate::engine::Worker;
use crate::lua::FilterScript;
use crate::run::script_error;
use crate::run::server::{listen_on, next_connection};
use crate::{Failure, Outcome, Script, Server, Setup, SetupError, Target, Vars, cause, text};

/// Is given every packet as it arrives, with its secrets masked.
pub type Watcher = Box<dyn Fn(&PacketLine) + Send>;

/// A proxy that is yet to be [started](Proxy::start).
pub struct Proxy {
    /// The port may be 0 for any.
    pub listen: SocketAddr,
    /// Edits, drops and injects packets.
    pub script: Option<Script>,
    /// What the script sees as `conn.vars`.
    pub vars: Vars,
    /// Is shown what passes.
    pub watcher: Option<Watcher>,
}

/// What the connections of a proxy share.
struct Station {
    worker: Rc<Worker>,
    address: SocketAddr,
    script: Option<FilterScript>,
    watcher: Option<(Watcher, Masker)>,
    /// The ports that have been opened for the addresses which the server sends clients on to.
    hops: RefCell<Vec<(Target, u16)>>,
    last_id: Cell<u64>,
}

type Opened = (Rc<Station>, Listener);

impl Proxy {
    /// Relays to `setup.target`, on a thread of its own.
    pub fn start(self, setup: Setup) -> Result<Server, SetupError> {
        Server::launch(
            setup,
            |worker| self.open(worker),
            async |worker, opened| {
                if let Some((station, listener)) = opened {
                    station.accept(listener, worker.setup.target.clone());
                    worker.shared.stopped().await;
                }
                std::mem::take(&mut *worker.metrics())
            },
        )
    }

    fn open(self, worker: &Rc<Worker>) -> Result<(SocketAddr, Option<Opened>), SetupError> {
        let listen = self.listen;
        let target = &worker.setup.target;
        let is_own = |it: &SocketAddr| {
            *it == listen || (it.port() == listen.port() && listen.ip().is_unspecified() && it.ip().is_loopback())
        };
        if target.addresses.iter().any(is_own) {
            return Err(SetupError::Target(format!(
                "the proxy would relay {target} to itself; give --listen another port"
            )));
        }
        let setup = &worker.setup;
        let script = self.script.map(|script| FilterScript::load(worker, &Arc::new(script), &self.vars));
        let script = script.transpose().map_err(script_error)?;
        let masker = || Masker::new(setup.dialect.clone(), setup.secrets().clone());
        let watcher = self.watcher.map(|watcher| (watcher, masker()));
        let (address, listener) = listen_on(&setup.dialect, listen)?;
        let station = Station {
            worker: worker.clone(),
            address,
            script,
            watcher,
            hops: RefCell::default(),
            last_id: Cell::new(0),
        };
        Ok((address, Some((Rc::new(station), listener))))
    }
}

impl Station {
    /// Runs a task until the proxy stops.
    fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        let stopped = self.worker.shared.stopped();
        tokio::task::spawn_local(async move {
            tokio::select! {
                biased;
                () = task => {}
                () = stopped => {}
            }
        });
    }

    fn accept(self: &Rc<Self>, listener: Listener, target: Target) {
        let station = self.clone();
        self.spawn(async move {
            loop {
                let (client, peer) = next_connection(&listener).await;
                station.spawn(station.clone().relay(client, peer, target.clone()));
            }
        });
    }

    async fn relay(self: Rc<Self>, client: Socket, peer: SocketAddr, target: Target) {
        self.last_id.update(|id| id + 1);
        self.worker.metrics().bots.started += 1;
        let id = self.last_id.get();
        let outcome = match self.introduce(client, target).await {
            Ok(Some(sockets)) => pipe::run(&self, id, peer, sockets).await,
            Ok(None) => {
                self.worker.metrics().count("http_requests", 1);
                Ok(())
            }
            Err(failure) => Err(failure),
        };
        outcome.unwrap_or_else(|failure| self.report(id, failure));
    }

    /// The sockets that face the client and the server, unless the client only had a plain HTTP request.
    async fn introduce(&self, client: Socket, target: Target) -> Outcome<Option<[Socket; 2]>> {
        let setup = &self.worker.setup;
        let target = setup.resolver.resolve(target).await?;
        client.introduce(&setup.dialect, &target.host, &target.addresses).await.map_err(|error| match error {
            IntroductionError::Client(error) => Failure::new(cause::PROTOCOL, format!("with the client, {error}")),
            IntroductionError::Server(error) => Failure::dialing(&target, &error),
        })
    }

    /// A script that can never work stops the proxy.
    fn report(&self, id: u64, failure: Failure) {
        let failure = self.worker.setup.masked_failure(&failure);
        if failure.cause == cause::BAD_SCRIPT {
            self.worker.shared.abort(failure);
        } else {
            tracing::warn!("connection {id}: {}", text::printable(&failure.message));
        }
    }
}
