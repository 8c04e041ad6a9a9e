//! From a socket to packets and back: transport, framer, transforms, wire.
//!
//! Only [`Socket`], [`Listener`] and [`Connection`] do I/O. The other stages take bytes as arguments, so live bots,
//! servers and the decoding of recordings all run the same code. A [`Dialect`] is a protocol made ready for use, and a
//! [`Wire`] follows one connection that speaks it.
//!
//! # Cargo features
//!
//! All are on by default. A protocol that needs one that is off is refused as it loads.
//!
//! | Feature | Gives |
//! |---|---|
//! | `tls` | protocols with a `[tls]` table |
//! | `websocket` | protocols with `transport = "websocket"` |
//! | `reliable-udp` | protocols with `transport = "kcp"` or `"enet"` |
//! | `protobuf` | protocols with `.proto` files |
//! | `pcap` | `recording::read_traffic`, which reads packet captures, hex dumps and recordings from a file |

#![warn(missing_docs)]

mod dialect;
mod error;
mod frame;
pub mod games;
mod interest;
pub mod recording;
mod relay;
mod rules;
mod transform;
mod transport;
mod wire;

pub use dialect::{Dialect, ScriptLoaders};
pub use error::{FrameError, SendError};
pub use frame::{Envelope, Reassembly};
pub use interest::{Interest, Tally, Traffic};
pub use relay::{Relay, Relayed};
pub use transform::{
    Cipher, CipherFactory, CipherKey, CipherMaker, CipherScope, Inflater, Layer, LayerMaker, LayerOutput,
};
pub use transport::{
    Connection, ConnectionError, IntroductionError, Listener, MAX_DATAGRAM, MAX_UNSENT, Outbox, Socket, Streams,
    TransportError, Upgrade,
};
pub use wire::{Frame, KeptBody, Received, Sealed, Wire};
