//! Behaviours written in Lua: one VM a thread, with each bot's globals kept apart.

mod api;
mod driver;
mod host;
mod script;
mod source;
mod store;
mod vm;
mod world_api;

pub(crate) use host::{Host, Loaded};
pub use script::Script;
