//! Bots: game sessions, behaviours in Lua and Rust, the swarm that runs them, and what it measures.
//!
//! [`Setup`] says what to connect to, a [`Role`] what a bot does, and [`Swarm`] how many there are and when.
//! `examples/` has two whole programs.

mod accounts;
mod alarm;
mod allowance;
mod attempt;
mod behaviour;
mod bot;
pub mod cause;
mod chat_queue;
mod descriptors;
mod doubt;
mod event;
mod failure;
pub mod games;
pub mod kit;
mod link;
mod lua;
mod mailbox;
pub mod metrics;
mod post;
mod prefetch;
mod proxy;
pub mod query;
mod recorded;
mod resolver;
mod route;
mod secrets;
mod server;
mod session;
mod setup;
mod shared;
pub mod shell;
mod simulation;
pub mod store;
mod swarm;
mod target;
pub mod text;
mod verb_table;
pub mod verdict;
mod worker;
pub mod world;

pub use accounts::Accounts;
pub use allowance::Allowance;
pub use async_trait::async_trait;
pub use attempt::Attempt;
pub use behaviour::Behaviour;
pub use bot::verb::{
    Acting, Answer, Argument, Arguments, Call, Count, EntityId, ItemChoice, Part, Slot, Verb, VerbOutput,
};
pub use bot::{Bot, DEFAULT_TIMEOUT};
pub use cause::Cause;
pub use chat_queue::ChatPace;
pub use doubt::Doubt;
pub use event::{Direction, Event, EventKind, Goal, Position};
pub use failure::{Failure, SetupError};
pub use kit::{Handlers, Need, Routes};
pub use link::Link;
pub use lua::{CounterNames, Script, Tracking, annotations, load_protocol, repl};
pub use mailbox::Subscription;
pub use proxy::{Proxy, Watcher};
pub use resolver::Resolver;
pub use route::{Tile, TileRoute};
pub use secrets::{PASSWORD_VARIABLE, masked_toml_error};
pub use server::Server;
pub use session::{Admission, Game, Outcome, Session, Wants};
pub use setup::{Notice, Program, Role, Setup, Vars};
pub use simulation::{Dialed, Simulation};
pub use swarm::{Peer, Rehearsal, Replay, Report, Run, Sample, Schedule, Shard, Stage, Stopper, Swarm};
pub use target::Target;
pub use verb_table::{Parameter, VerbRules, VerbSpec, Verbs};
