//! Packets as data: a schema language, one engine that decodes and encodes by it, and the built-in games.
//!
//! ```
//! use bot_packets::{Codec, Fit, Protocol, Side, Tape, fields};
//!
//! let protocol = Protocol::from_text("", "client packet Say = 7 { channel: u8, line: text(u16) }")?;
//! let say = protocol.schema.by_name(Default::default(), Side::Client, "Say").unwrap();
//! let codec = Codec::new(&protocol.schema);
//!
//! let mut body = Vec::new();
//! codec.encode(say, &fields! { channel: 2, line: "hi" }, Fit::Exact, &mut body)?;
//! assert_eq!(body, b"\x02\x00\x02hi");
//!
//! let mut tape = Tape::default();
//! assert_eq!(codec.decode(say, &body, &mut tape)?.get("line").as_str(), Some("hi"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

// Generated code names this crate as its users do.
extern crate self as bot_packets;

pub mod bind;
mod codec;
pub mod games;
mod native;
#[cfg_attr(not(feature = "protobuf"), path = "without_protobuf.rs")]
mod proto_files;
pub mod schema;
mod secrets;
pub mod typed;

pub use codec::*;
pub use encoding_rs::Encoding;
pub use schema::{Format, PacketDef, PacketIndex, Protocol, Schema, SchemaError, Side, StateId, text_file};
pub use secrets::Secrets;
