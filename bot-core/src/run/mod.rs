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
