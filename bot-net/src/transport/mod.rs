//! Moves bytes over TCP, UDP, TLS and WebSocket. This is the only folder that does network I/O.

mod connection;
mod layers;
mod listener;
mod outbox;
mod socket;
#[cfg_attr(not(feature = "tls"), path = "without_tls.rs")]
mod tls;
mod udp;
#[cfg_attr(not(feature = "websocket"), path = "without_websocket.rs")]
mod websocket;

pub use connection::{Connection, ConnectionError};
pub(crate) use layers::Layers;
pub use listener::Listener;
pub use outbox::{MAX_UNSENT, Outbox};
pub use socket::Socket;
pub use udp::MAX_DATAGRAM;
