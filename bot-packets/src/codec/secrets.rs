//! Finds the `secret` fields of packets, and masks them.

use super::{Codec, Data, Fit, Marked, Tape, Value};
use crate::schema::{PacketDef, PacketIndex, Schema, Sym, Type};

const MASK: u8 = b'*';

impl Codec<'_> {
    /// The body with asterisks and zeros in its `secret` fields, or `None` if it has none. A body that does not fit
    /// its layout could have them anywhere, so all of it becomes zeros.
    pub fn mask(self, def: &PacketDef, body: &[u8]) -> Option<Vec<u8>> {
        let Marked { marks, error, mut tape } = self.mark(def, body);
        let secrets: Vec<usize> = marks.iter().filter(|mark| mark.secret).filter_map(|mark| mark.node).collect();
        if error.is_none() && secrets.is_empty() {
            return None;
        }
        let mut masked = Vec::new();
        let is_encoded = error.is_none() && {
            secrets.into_iter().for_each(|node| self.blank(&mut tape, node));
            let fields = Value { schema: self.schema, tape: &tape, node: 0 };
            self.encode(def, &fields, Fit::Loose, &mut masked).is_ok()
        };
        Some(if is_encoded { masked } else { vec![0; body.len()] })
    }

    fn blank(self, tape: &mut Tape, first: usize) {
        let last = first + tape.nodes[first].span as usize;
        for node in &mut tape.nodes[first..=last] {
            match &mut node.data {
                Data::Text(range) => {
                    let text = &tape.text[range.start as usize..range.end as usize];
                    let blank = match uuid::Uuid::try_parse(text) {
                        Ok(_) => text.replace(|it: char| it.is_ascii_hexdigit(), "0"),
                        Err(_) => "*".repeat(self.encoding.encode(text).0.len()),
                    };
                    *range = tape.text.len() as u32..(tape.text.len() + blank.len()) as u32;
                    tape.text.push_str(&blank);
                }
                Data::Bytes(range) => tape.bytes[range.start as usize..range.end as usize].fill(MASK),
                // A zero could end the list.
                Data::Int(_) if node.key == Sym::NONE => node.data = Data::Int(MASK.into()),
                Data::Label(..) if node.key == Sym::CONCRETE => {}
                Data::Int(_) | Data::U64(_) | Data::F32(_) | Data::F64(_) | Data::Label(..) => node.data = Data::Int(0),
                Data::Bool(it) => *it = false,
                _ => {}
            }
        }
    }
}

impl Schema {
    /// The packets in which a `secret` field can occur, at any depth.
    pub fn packets_with_secrets(&self) -> impl Iterator<Item = PacketIndex> {
        let mut holders = Holders { own: vec![false; self.records().len()], kin: vec![false; self.records().len()] };
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (id, record) in self.records() {
                if !holders.own[id.0 as usize] && record.fields.iter().any(|it| it.secret || holders.reach(&it.ty)) {
                    (holders.own[id.0 as usize], has_grown) = (true, true);
                    self.lineage(id).for_each(|it| holders.kin[it.0 as usize] = true);
                }
            }
        }
        self.packets().iter().filter(move |def| holders.own[def.record.0 as usize]).map(|def| def.index)
    }
}

/// By record: whether it is known to hold a secret, and whether it or a descendant is.
struct Holders {
    own: Vec<bool>,
    kin: Vec<bool>,
}

impl Holders {
    fn reach(&self, ty: &Type) -> bool {
        match ty {
            Type::Record(id) => self.own[id.0 as usize],
            Type::Protobuf(message) => self.own[message.record.0 as usize],
            Type::Poly(_, base) => self.kin[base.0 as usize],
            Type::List(list) => self.reach(&list.0),
            Type::Optional(_, inner) => self.reach(inner),
            Type::Switch(switch) => switch.types().any(|it| self.reach(it)),
            Type::Holder(holder) => holder.inline.secret || self.reach(&holder.inline.ty),
            _ => false,
        }
    }
}
