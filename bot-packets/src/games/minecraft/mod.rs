//! Imports Minecraft's packet definitions from minecraft-data's ProtoDef files.

mod protodef;
mod releases;

pub use releases::{ImportError, import};
