//! JSON and msgpack on their own, outside any packet. They pass through the same tape and sources as fields do.

use std::sync::LazyLock;

use super::{Codec, DecodeFault, EncodeFault, Source, Tape, Value};
use crate::schema::{Format, Schema};

/// How deep the lists and objects of one JSON or msgpack value may nest, in either direction.
pub const MAX_DOCUMENT_DEPTH: usize = 100;
/// The only key of an object that stands for an integer, whose digits it holds. Lua has none above 2^63 - 1.
pub const WIDE_INTEGER: &str = "_integer";
/// The only key of an object that stands for msgpack's binary data.
pub(super) const BINARY: &str = "_bytes";
/// The only key of an object that stands for a msgpack extension. It holds a list of the type and the bytes.
pub(super) const EXTENSION: &str = "_extension";

/// Documents name no field and no struct.
static NO_SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::default);

/// Why a value could not be read from JSON or msgpack, or written as such.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    /// The bytes are not of the format, or are over a limit.
    #[error("{0}")]
    Unreadable(DecodeFault),
    /// The format cannot hold the value.
    #[error("cannot encode `value{path}`: {fault}")]
    Unwritable {
        /// As in `.items[2].name`.
        path: String,
        /// What is wrong there.
        fault: EncodeFault,
    },
}

impl Format {
    /// Reads the value at the start of `bytes`, and says how many of them it took. JSON must take them all.
    pub fn decode<'t>(self, bytes: &[u8], tape: &'t mut Tape) -> Result<(Value<'t>, usize), DocumentError> {
        let read = Codec::new(&NO_SCHEMA).read_document(self, bytes, tape);
        let length = read.map_err(|trail| DocumentError::Unreadable(trail.fault))?;
        Ok((Value { schema: &NO_SCHEMA, tape, node: 0 }, length))
    }

    /// Writes a value, and gives up soon after it has passed `limit` bytes.
    pub fn encode(self, value: &impl Source, limit: usize) -> Result<Vec<u8>, DocumentError> {
        let mut bytes = Vec::new();
        let written = Codec::new(&NO_SCHEMA).encoder(super::Fit::Exact, limit, &mut bytes).document(self, value);
        written.map_err(|trail| DocumentError::Unwritable { path: trail.path, fault: trail.fault })?;
        Ok(bytes)
    }
}
