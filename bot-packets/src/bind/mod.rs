//! Named views of packets, which are checked against the loaded schema at start-up.
//!
//! Code that serves many versions and forks of a protocol cannot use generated structs. It declares what it reads and
//! sends with [`packets!`](crate::packets), and calls [`check`] once. After that, no field can be missing or of
//! another type.
//!
//! ```
//! use bot_packets::bind::{PacketView, check};
//! use bot_packets::{Codec, Protocol, Tape};
//!
//! bot_packets::packets! {
//!     server Hurt = "Damage" { amount: i64, by: Option<&str> = "attacker" [optional] }
//! }
//!
//! let protocol = Protocol::from_text("", "server packet Damage = 1 { amount: u8 }")?;
//! check(&protocol, PACKETS)?;
//!
//! let mut tape = Tape::default();
//! let packet = Codec::new(&protocol.schema).decode(&protocol.schema.packets()[0], &[7], &mut tape)?;
//! let hurt = Hurt::of(&packet);
//! assert_eq!((hurt.amount(), hurt.by()), (7, None));
//!
//! let fork = Protocol::from_text("", "server packet Damage = 1 { amounts: u8 }")?;
//! assert!(check(&fork, PACKETS).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod layout;
mod macros;
mod read;
mod send;
mod spec;

pub use check::{Mismatch, check};
pub use read::{Either, Field, List, PacketView, RecordView, Whole, read_field};
pub use send::{Outgoing, Supply};
pub use spec::{Declared, FieldSpec, Kind, Role, Rule, Spec, spec_of};
