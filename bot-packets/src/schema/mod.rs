//! The schema language: `protocol.toml` and `.wire` files in, a linked [`Protocol`] out.
//!
//! This module uses nothing else in the crate, so that `build.rs` can include it.

mod builtin;
mod check;
pub mod codegen;
mod conditions;
mod connections;
mod describe;
mod error;
mod formula;
mod lexer;
mod link;
mod load;
pub mod manifest;
mod model;
mod overlay;
mod parser;
pub mod protobuf;
mod requests;
mod secret_names;
mod symbols;
mod syntax;
pub mod text_file;
mod transports;
mod types;
mod widths;

pub use builtin::{Builtin, builtins};
pub use conditions::{Condition, Constant, Probe, Test};
pub use error::{SchemaError, SourceFile, did_you_mean, toml_error};
pub use formula::{Formula, FormulaId, Operator};
pub(crate) use lexer::parse_number;
pub use load::Protocol;
pub use model::{PacketDef, PacketIndex, Schema, Side, StateId};
pub use requests::Requests;
pub use secret_names::is_secret_name;
pub use symbols::{NBT_TAGS, Sym};
pub use types::*;
