//! Which bytes each field took, for showing a packet and for masking its secrets.

use std::ops::Range;

use super::{Children, Codec, DecodeError, Tape, Value};
use crate::schema::{PacketDef, Schema, Sym};

/// A field as it lay in a body.
#[derive(Debug, Clone)]
pub struct Mark {
    /// The field's name, or a literal's text.
    pub name: Sym,
    /// Its place in the body.
    pub bytes: Range<usize>,
    /// Greater for the fields inside this one, which follow it.
    pub depth: usize,
    /// Its value must not be shown.
    pub secret: bool,
    /// `None` if decoding failed within it.
    pub(crate) node: Option<usize>,
    /// Of merged JSON or msgpack: the nodes that it added to its record.
    pub(crate) merged: Range<usize>,
}

/// A packet that was decoded as far as it could be, with its fields in wire order.
pub struct Marked {
    /// One for each field that was begun.
    pub marks: Vec<Mark>,
    /// Why decoding stopped early, if it did.
    pub error: Option<DecodeError>,
    pub(super) tape: Tape,
}

impl Marked {
    /// What a field decoded to, or `None` if decoding failed within it.
    pub fn value<'a>(&'a self, schema: &'a Schema, mark: &Mark) -> Option<Value<'a>> {
        Some(Value { schema, tape: &self.tape, node: mark.node? })
    }

    /// The members that a mark's bytes gave to their record, if they are merged JSON or msgpack.
    pub fn members<'a>(
        &'a self,
        schema: &'a Schema,
        mark: &Mark,
    ) -> impl Iterator<Item = (&'a str, Value<'a>)> + use<'a> {
        Children::between(Value { schema, tape: &self.tape, node: mark.merged.start }, mark.merged.end).entries(true)
    }
}

impl Codec<'_> {
    /// Decodes as far as it can, and notes where each field lay. It is slower than [`Codec::decode`].
    pub fn mark(self, def: &PacketDef, body: &[u8]) -> Marked {
        let mut tape = Tape { marks: Some(Vec::new()), ..Tape::default() };
        let error = self.decode(def, body, &mut tape).err();
        Marked { marks: tape.marks.take().unwrap_or_default(), error, tape }
    }
}
