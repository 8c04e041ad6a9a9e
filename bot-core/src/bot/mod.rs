//! What a behaviour does with its [`Bot`](crate::Bot), as async methods. Scripts reach the same ones.

mod behaviour;
mod looking;
pub(crate) mod verb;

pub use behaviour::Behaviour;
pub(crate) use behaviour::RustDriver;
