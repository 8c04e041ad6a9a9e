//! The engine. Decoding fills a [`Tape`], which JSON, Lua and typed Rust all read; encoding walks a [`Source`].

mod arg;
pub(crate) mod decode;
mod deserialize;
mod document;
pub(crate) mod encode;
mod error;
mod json;
mod marks;
pub mod protobuf;
mod reader;
mod scope;
mod secrets;
mod source;
mod tape;
mod text;
mod writer;

pub use arg::{Arg, Items, Members, ToArg};
pub use deserialize::TypedError;
pub use document::{DocumentError, MAX_DOCUMENT_DEPTH, WIDE_INTEGER};
pub use encode::Fit;
pub use error::{DecodeError, DecodeFault, EncodeError, EncodeFault};
pub use json::{write_json_plainly, write_json_text};
pub use marks::{Mark, Marked};
pub use reader::Reader;
pub use source::{Input, Source};
pub use tape::{Children, Packet, Special, Tape, Value, View};
pub use writer::Writer;

pub(crate) use error::{Decoded, Encoded, Within};
pub(crate) use tape::Data;

use crate::{Encoding, Schema};

/// How deep values may nest, in either direction.
pub const MAX_DEPTH: usize = 256;
/// How many values one packet may decode to.
pub const MAX_VALUES: usize = 1 << 22;

/// A schema with the text encoding of one connection.
#[derive(Debug, Clone, Copy)]
pub struct Codec<'a> {
    /// The layouts.
    pub schema: &'a Schema,
    /// Of `text` fields.
    pub encoding: &'static Encoding,
}

impl<'a> Codec<'a> {
    /// A codec for UTF-8 text.
    pub fn new(schema: &'a Schema) -> Self {
        Codec { schema, encoding: encoding_rs::UTF_8 }
    }
}
