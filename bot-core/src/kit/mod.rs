//! What the games' sessions share, so that they behave alike.

mod handlers;
mod keep_alive;
mod pulse;
pub mod verbs;

pub use handlers::{Handlers, Need, Routes};
pub use keep_alive::KeepAlive;
pub use pulse::Pulse;
