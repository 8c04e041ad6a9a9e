//! Bots: game sessions, behaviours in Lua and Rust, the swarm that runs them, and what it measures.
//!
//! [`Setup`] says what to connect to, a [`Role`] what a bot does, and [`Swarm`] how many there are and when.
//! [`Setup::run_one`] runs a single [`Bot`]. `examples/` has whole programs, and `docs/rust.md` explains them.
//!
//! # Cargo features
//!
//! All are on by default. A protocol that needs one that is off is refused.
//!
//! | Feature | Gives |
//! |---|---|
//! | `lua` | scripts, sessions and ciphers in Lua, servers and the proxy |
//! | `dofus`, `lineage`, `minecraft`, `mir2` | that game's session, actions and status query |
//! | `minecraft-online` | Minecraft servers in online mode, signing in, and signed chat |
//! | `http` | [`Bot::http`], with `tls` |
//! | `dns` | SRV records, and [`Resolver::at`] |
//! | `tls`, `websocket`, `reliable-udp`, `protobuf`, `pcap` | those of [`bot_net`] |

#![warn(missing_docs)]
// The shared layers hold what only Lua or one game uses. A build with all of those still finds what nothing uses.
#![cfg_attr(
    not(all(
        feature = "dofus",
        feature = "http",
        feature = "lineage",
        feature = "lua",
        feature = "minecraft-online",
        feature = "mir2"
    )),
    allow(dead_code, unused_imports)
)]

// The layers. Each uses only those above it, which `tests/product/layers.rs` checks.
mod model;

mod system;

pub mod metrics;

pub mod verdict;

pub mod store;

mod engine;

mod bot;

pub mod kit;

pub mod games;

#[cfg_attr(not(feature = "lua"), path = "lua/without_lua.rs")]
mod lua;

mod run;

pub use async_trait::async_trait;
pub use bot::verb::{Acting, Answer, Argument, Arguments, Call, Count, EntityId, ItemChoice, Part, Verb, VerbOutput};
pub use bot::{Behaviour, Meeting, NamedPacket, PacketNames, Rate, Waiting};
pub use bot_packets::{Arg, Fit, fields};
#[cfg(feature = "http")]
pub use engine::http::Endpoint;
pub use engine::{
    Admission, Attempt, Bot, ChatPace, Destination, Doubt, Game, Handlers, Link, Need, Notice, PASSWORD_VARIABLE,
    Parameter, Routes, Session, Setup, Subscription, VerbRules, VerbSpec, Verbs, masked_toml_error,
};
pub use games::query;
use kit::route;
pub use kit::{NextStep, Tile, TileRoute};
#[cfg(feature = "lua")]
pub use lua::{CounterNames, annotations, repl};
pub use lua::{Script, load_protocol};
pub use model::{
    Accounts, Allowance, Cause, ChatKind, DEFAULT_TIMEOUT, Direction, Event, EventKind, Failure, Goal, HttpRequest,
    HttpResponse, OfferKind, Outcome, Position, SetupError, Target, TitleKind, Topic, Tracking, Vars, WalkOptions,
    cause, screen, text, world,
};
use model::{LONGEST_WAIT, Topics};
pub use run::{
    Dialed, Gauges, Peer, Program, Rehearsal, Replay, Report, Role, Run, Sample, Schedule, Server, Shard, Simulation,
    Stage, Stopper, Swarm,
};
#[cfg(feature = "lua")]
pub use run::{Proxy, Watcher};
pub use system::{Resolver, shell};
