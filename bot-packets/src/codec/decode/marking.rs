//! Reads fields in the slow way: noting which bytes each took, or out of a bit stream.

use super::Decoder;
use crate::codec::{Decoded, Mark, Within};
use crate::schema::{Field, Native, Sym, Type};

impl Decoder<'_> {
    #[cold]
    #[inline(never)]
    pub(super) fn unusual_field(&mut self, field: &Field) -> Decoded {
        let outcome = if self.tape.marks.is_some() { self.marked(field) } else { self.read_field(field) };
        outcome.map_err(|trail| trail.in_field(self.codec.schema.name(field.name)))
    }

    fn read_field(&mut self, field: &Field) -> Decoded {
        match field.name {
            Sym::NONE => self.merged(&field.ty),
            name if self.stream.is_some() => self.packed(name, &field.ty),
            name => self.any(name, &field.ty),
        }
    }

    fn marked(&mut self, field: &Field) -> Decoded {
        let (start, node, depth) = (self.reader.position(), self.tape.nodes.len(), self.depth);
        let first = self.tape.marks.as_ref().map_or(0, Vec::len);
        let outcome = self.read_field(field);
        let (end, nodes, marks) =
            (self.reader.position(), self.tape.nodes.len(), self.tape.marks.get_or_insert_default());
        if outcome.is_ok() {
            // A `trailing` value that turned out to be padding.
            let is_undone = |mark: &Mark| match mark.node {
                Some(node) => node >= nodes,
                // Literals and empty objects have no value of their own, even when they were read.
                None => mark.bytes.is_empty() || mark.bytes.end > end,
            };
            let undone = marks[first..].iter().position(is_undone);
            marks.truncate(undone.map_or(marks.len(), |at| first + at));
        }
        if field.name != Sym::NONE || (marks.len() == first && end > start) {
            let is_document = matches!(field.ty.unwrapped(), Type::Items(..) | Type::Native(Native::Document(_)));
            let merged = if is_document && field.name == Sym::NONE && outcome.is_ok() { node..nodes } else { 0..0 };
            let name = if let Type::Literal(text) = field.ty { text } else { field.name };
            let node = (outcome.is_ok() && node < nodes).then_some(node);
            marks.insert(first, Mark { name, bytes: start..end, depth, secret: field.secret, node, merged });
        }
        outcome
    }
}
