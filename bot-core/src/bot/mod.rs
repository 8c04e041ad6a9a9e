//! What a behaviour does with its [`Bot`](crate::Bot), as async methods. Scripts reach the same ones.

mod behaviour;
mod clock;
mod environment;
mod looking;
mod meeting;
mod moving;
mod packets;
mod rate;
mod requesting;
mod topics;
pub(crate) mod verb;
mod waiting;
mod web;

pub use behaviour::Behaviour;
pub(crate) use behaviour::RustDriver;
pub use meeting::Meeting;
pub use packets::{NamedPacket, PacketNames};
pub use rate::Rate;
pub use waiting::Waiting;
