//! From a socket to packets and back: socket, reassembly buffer, transforms, deserializer.
//!
//! Only [`Socket`], [`Listener`] and [`Connection`] do I/O. The other stages take bytes as arguments, so live bots,
//! servers and the decoding of recordings all run the same code.

mod connection;
mod datagram;
mod dialect;
mod effect;
mod error;
mod framing;
pub mod games;
mod interest;
mod layers;
mod listener;
mod parts;
mod reassembly;
pub mod recording;
mod relay;
mod shape;
mod socket;
mod transform;
mod wire;

pub use connection::{Connection, ConnectionError};
pub use datagram::MAX_DATAGRAM;
pub use dialect::{Dialect, ScriptLoader};
pub use error::{FrameError, SendError};
pub use framing::Envelope;
pub use interest::{Interest, Tally, Traffic};
pub use listener::Listener;
pub use parts::Parts;
pub use reassembly::Reassembly;
pub use relay::{Relay, Relayed};
pub use socket::{MAX_UNSENT, Outbox, Socket};
pub use transform::{Cipher, CipherFactory, CipherKey, CipherMaker, CipherScope, Inflater};
pub use wire::{Frame, Wire};
