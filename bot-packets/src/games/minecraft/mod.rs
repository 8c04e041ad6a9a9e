//! Imports Minecraft's packet definitions and tables from minecraft-data.

mod facts;
mod protodef;
mod releases;
pub mod tables;
mod wire_text;

pub use releases::{ImportError, import};
