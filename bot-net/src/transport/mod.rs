//! Moves bytes over TCP, UDP, TLS, WebSocket, KCP and ENet. This is the only folder that does network I/O.

mod connection;
mod error;
#[cfg(any(feature = "reliable-udp", feature = "websocket"))]
mod inbox;
mod introduction;
mod layers;
mod listener;
mod outbox;
#[cfg_attr(not(feature = "reliable-udp"), path = "without_reliable.rs")]
mod reliable;
mod socket;
mod stream;
#[cfg_attr(not(feature = "tls"), path = "without_tls.rs")]
mod tls;
mod udp;
mod upgrade;
#[cfg_attr(not(feature = "websocket"), path = "without_websocket.rs")]
mod websocket;

pub use connection::{Connection, ConnectionError};
pub use error::TransportError;
pub use introduction::IntroductionError;
pub(crate) use layers::Layers;
pub use listener::Listener;
pub use outbox::{MAX_UNSENT, Outbox};
pub(crate) use reliable::ReliableUdp;
pub use socket::Socket;
pub use stream::Streams;
pub use udp::MAX_DATAGRAM;
pub use upgrade::Upgrade;
#[cfg(feature = "pcap")]
pub(crate) use websocket::Captured;
