//! Ways to run bots: a swarm on threads or on a virtual clock, a scripted server, and a proxy.

#[cfg(feature = "lua")]
mod proxy;
mod role;
mod server;
mod setup;
mod swarm;

#[cfg(feature = "lua")]
pub use proxy::{Proxy, Watcher};
pub use role::{Program, Role};
pub use server::Server;
pub use swarm::{
    Dialed, Gauges, Peer, Rehearsal, Replay, Report, Run, Sample, Schedule, Shard, Simulation, Stage, Stopper, Swarm,
};

use crate::engine::Shared;
use crate::{Failure, SetupError};

fn script_error(failure: Failure) -> SetupError {
    SetupError::Script(failure.message)
}

/// Fails with the mistake that has stopped a run or a server, if there was one.
fn check_not_aborted(shared: &Shared) -> Result<(), SetupError> {
    shared.fatal.get().cloned().map(script_error).map_or(Ok(()), Err)
}
