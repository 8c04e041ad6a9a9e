//! What the games' sessions share, so that they behave alike.

pub(crate) mod background;
pub(crate) mod choosing;
pub(crate) mod files;
mod keep_alive;
mod pulse;
#[cfg(any(feature = "lineage", feature = "mir2"))]
pub(crate) mod regions;
pub(crate) mod route;
pub(crate) mod travel;
pub mod verbs;

pub use keep_alive::KeepAlive;
pub use pulse::Pulse;
pub use route::{NextStep, Tile, TileRoute};

pub use crate::{Handlers, Need, Routes};
