//! Imports Minecraft's packet definitions and tables from minecraft-data.

mod additions;
mod corrections;
mod facts;
mod protodef;
mod releases;
pub mod tables;
mod wire_text;

pub use releases::{ImportError, Imported, import};
