//! The schema language: `protocol.toml` and `.wire` files in, a linked [`Protocol`] out.
//!
//! This module uses nothing else in the crate, so that `build.rs` can include it.

mod builtin;
mod check;
pub mod codegen;
mod connections;
mod describe;
mod error;
mod lexer;
mod link;
mod load;
pub mod manifest;
mod model;
mod overlay;
mod parser;
pub mod protobuf;
mod secret_names;
mod symbols;
mod syntax;
pub mod text_file;
mod transports;
mod types;

pub use builtin::{Builtin, builtins};
pub use error::{SchemaError, SourceFile, did_you_mean, toml_error};
pub(crate) use lexer::parse_number;
pub use load::Protocol;
pub use model::{PacketDef, PacketIndex, Schema, Side, StateId};
pub use secret_names::is_secret_name;
pub use symbols::{NBT_TAGS, Sym};
pub use types::*;
