//! Imports Minecraft's packet definitions and tables from minecraft-data.

mod facts;
mod protodef;
mod releases;
pub mod tables;

pub use releases::{ImportError, import};
