//! Behaviours written in Lua: one VM a thread, with each bot's globals kept apart.

mod analysis;
mod annotations;
mod api;
mod channel;
mod crossing;
mod crowd;
mod driver;
mod filter;
mod host;
mod libraries;
mod message;
mod protocol;
pub mod repl;
mod screen_api;
mod script;
mod session_api;
mod store;
mod timer;
mod verbs;
mod vm;
mod web;
mod world_api;

pub use analysis::CounterNames;
pub use annotations::annotations;
pub(crate) use channel::Channel;
pub(crate) use filter::{Filter, FilterScript, Verdict};
pub(crate) use host::{Host, Loaded};
pub use protocol::load_protocol;
pub(crate) use protocol::{LuaGame, PatchedGame};
pub use script::Script;
