//! The server role: a script that is run for each connection.

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use bot_net::{Dialect, Listener, Socket};
use bot_packets::Side;

use crate::engine::{Shared, Worker};
use crate::lua::Host;
use crate::metrics::Metrics;
use crate::run::swarm::LoadedRole;
use crate::run::{check_not_aborted, script_error};
use crate::system::{descriptors, on_local_runtime};
use crate::{Bot, Script, Setup, SetupError, Stopper, Vars, engine, text};

const LOG_INTERVAL: Duration = Duration::from_millis(250);
const ACCEPT_RETRY: Duration = Duration::from_millis(250);
const EXPECTED_SOCKETS: u64 = 30_000;

/// A scripted server on a thread of its own. Dropping it stops it.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<std::io::Result<Metrics>>>,
}

impl Server {
    /// Listens on `setup.target`, whose port may be 0 for any.
    pub fn start(setup: Setup, script: Script, vars: Vars) -> Result<Server, SetupError> {
        Server::launch(setup, move |worker| open(worker, &Arc::new(script), &vars), serve)
    }

    /// On a new thread, `open` starts to listen and `serve` goes on until stopped. If `open` fails, it gets nothing.
    pub(crate) fn launch<Doors: Default>(
        setup: Setup,
        open: impl FnOnce(&Rc<Worker>) -> Result<(SocketAddr, Doors), SetupError> + Send + 'static,
        serve: impl AsyncFnOnce(&Rc<Worker>, Doors) -> Metrics + Send + 'static,
    ) -> Result<Server, SetupError> {
        descriptors::make_room(EXPECTED_SOCKETS)?;
        let shared = Shared::new(None, Duration::ZERO);
        let (report, listening) = mpsc::channel();
        let own = shared.clone();
        let serve = move || {
            on_local_runtime(async {
                let worker = Worker::new(Arc::new(setup), own, Side::Server, Arc::default());
                let (address, doors) = match open(&worker) {
                    Ok((address, doors)) => (Ok(address), doors),
                    Err(error) => (Err(error), Doors::default()),
                };
                let _ = report.send(address);
                serve(&worker, doors).await
            })
        };
        let thread = std::thread::Builder::new()
            .name("server".into())
            .spawn(serve)
            .map_err(SetupError::io("cannot start a thread"))?;
        let address =
            listening.recv().map_err(|_| SetupError::Limit("the server's thread could not start".into()))??;
        Ok(Server { address, shared, thread: Some(thread) })
    }

    /// Where it listens, with the port that the system picked if it was given 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A way to stop it from another thread.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.shared.clone())
    }

    /// Returns when something has told it to stop, such as a script that cannot work.
    pub async fn stopped(&self) {
        self.shared.stopped().await;
    }

    /// Waits until it has been stopped, and returns what it counted.
    pub fn wait(mut self) -> Result<Metrics, SetupError> {
        let outcome =
            self.thread.take().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        check_not_aborted(&self.shared)?;
        outcome.transpose().map(Option::unwrap_or_default).map_err(SetupError::io("the server failed"))
    }

    /// Closes its connections, and returns what it counted.
    pub fn stop(self) -> Result<Metrics, SetupError> {
        self.stopper().stop();
        self.wait()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopper().stop();
    }
}

/// One function of the script.
struct Door {
    listener: Listener,
    dialect: Arc<Dialect>,
    role: LoadedRole,
}

/// The script's `main` function gets the address asked for, and any other a free port beside it. One with the name of
/// one of the protocol's `[connections]` speaks that, on its `port` if it has one.
fn open(worker: &Rc<Worker>, script: &Arc<Script>, vars: &Vars) -> Result<(SocketAddr, Vec<Door>), SetupError> {
    let host = Host::new(worker.clone()).map_err(script_error)?;
    let (functions, listeners) = host.load_server(script, vars).map_err(script_error)?;
    let target = &worker.setup.target;
    let mut main = *target.addresses.first().ok_or_else(|| SetupError::Target(format!("{target} is not resolved")))?;
    let mut doors = Vec::new();
    for (name, loaded) in functions {
        let connection = worker.setup.connections.get(&name);
        let own_port = connection.and_then(|dialect| dialect.protocol.manifest.port);
        let wanted = SocketAddr::new(main.ip(), if name == "main" { main.port() } else { own_port.unwrap_or(0) });
        let dialect = connection.unwrap_or(&worker.setup.dialect).clone();
        let (address, listener) = listen_on(&dialect, wanted)?;
        if name == "main" {
            main = address;
        }
        host.publish(&listeners, &name, address).map_err(script_error)?;
        doors.push(Door { listener, dialect, role: LoadedRole::Lua(host.clone(), loaded) });
    }
    Ok((main, doors))
}

/// Also returns the address, with the port that the system picked if `wanted` has 0.
pub(crate) fn listen_on(dialect: &Arc<Dialect>, wanted: SocketAddr) -> Result<(SocketAddr, Listener), SetupError> {
    let bound = Listener::bind(dialect, wanted).and_then(|listener| Ok((listener.address()?, listener)));
    bound.map_err(SetupError::io(format!("cannot listen on {wanted}")))
}

/// Waits out errors, such as having no descriptor left.
pub(crate) async fn next_connection(listener: &Listener) -> (Socket, SocketAddr) {
    loop {
        match listener.accept().await {
            Ok(connection) => return connection,
            Err(error) => tracing::warn!("cannot accept a connection: {error}"),
        }
        tokio::time::sleep(ACCEPT_RETRY).await;
    }
}

async fn serve(worker: &Rc<Worker>, doors: Vec<Door>) -> Metrics {
    let last_id = std::cell::Cell::new(0);
    let mut total = Metrics::default();
    let accept = async |Door { listener, dialect, role }: &Door| {
        loop {
            let (socket, peer) = next_connection(listener).await;
            last_id.update(|id| id + 1);
            let client = Bot::new(worker.clone(), last_id.get(), None);
            client.set_address(peer.into());
            client.speak(dialect);
            engine::spawn(role.engine(client), Some(socket));
        }
    };
    let mut collect = || {
        worker.flush_traffic();
        let fresh = std::mem::take(&mut *worker.metrics());
        total.add_and_tell(&fresh, |message| tracing::warn!("server: {}", text::printable(message)));
    };
    let log = async {
        loop {
            tokio::time::sleep(LOG_INTERVAL).await;
            collect();
        }
    };
    tokio::select! {
        _ = futures::future::join_all(doors.iter().map(accept)) => {}
        () = worker.shared.stopped() => {}
        () = log => {}
    }
    drop(doors);
    worker.interrupt_all().await;
    collect();
    total
}
