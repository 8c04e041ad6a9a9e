//! Keeps what was read before a fault, for those who would rather have a part of a packet than none.

use super::Decoder;
use crate::codec::tape::{Data, Node, Packet, Tape, Value};
use crate::codec::{Codec, DecodeError};
use crate::schema::{PacketDef, Sym};

impl<'a> Codec<'a> {
    /// What [`Codec::decode`] had read into `tape` when it failed with `error`. `None` unless the fault lies inside a
    /// list or a struct, since a packet means nothing without the plain fields before those.
    ///
    /// The values around the fault are not [whole](Value::is_whole), and their unread fields are null. Such a list
    /// has the length that the packet states, but only the items up to the broken one.
    pub fn part_before<'t>(self, error: &DecodeError, def: &'t PacketDef, tape: &'t Tape) -> Option<Packet<'t>>
    where
        'a: 't,
    {
        let is_nested = error.path.matches(['.', '[']).count() > 1;
        is_nested.then_some(Packet { def, fields: Value { schema: self.schema, tape, node: 0 }, irregular: true })
    }
}

impl Value<'_> {
    /// False for a struct of a [part of a packet](Codec::part_before) that could not be read to its end.
    pub fn is_whole(self) -> bool {
        let last = self.tape.nodes.get(self.node.saturating_add(self.span()));
        !matches!(last, Some(Node { key: Sym::TAIL, data: Data::Null, .. }))
    }
}

impl Decoder<'_> {
    /// Closes the container at `node`, within which decoding has failed. A record ends with a null `_tail` as its mark.
    #[cold]
    #[inline(never)]
    pub(super) fn abandon(&mut self, node: usize) {
        self.close(node);
        let schema = self.codec.schema;
        let children = Value { schema, tape: self.tape, node }.children();
        match self.tape.nodes[node].data {
            Data::Record(record) => {
                let read: Vec<Sym> = children.map(Value::key).collect();
                for field in &schema.record(record).fields {
                    if field.name != Sym::NONE && !read.contains(&field.name) {
                        self.push(field.name, Data::Null);
                    }
                }
                self.push(Sym::TAIL, Data::Null);
                self.close(node);
            }
            Data::List(_) => {
                let length = children.count() as u32;
                self.tape.nodes[node].data = Data::List(length);
            }
            _ => {}
        }
    }

    /// Lets an abandoned list tell how many items it was to have.
    #[cold]
    pub(super) fn keep_stated_length(&mut self, node: usize, stated: usize) {
        if let Some(Node { data: Data::List(length), .. }) = self.tape.nodes.get_mut(node) {
            *length = (*length).max(stated as u32);
        }
    }

    fn close(&mut self, node: usize) {
        self.tape.nodes[node].span = (self.tape.nodes.len() - node - 1) as u32;
    }
}
