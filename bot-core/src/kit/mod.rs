//! What the games' sessions share, so that they behave alike.

mod keep_alive;
mod pulse;

pub use keep_alive::KeepAlive;
pub use pulse::Pulse;
