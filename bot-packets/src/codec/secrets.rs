//! Masks a packet: its `secret` fields, and known secrets wherever else they are in it.

use std::ops::Range;

use super::{Codec, Data, Fit, Marked, Tape, Value, View};
use crate::Secrets;
use crate::schema::{PacketDef, PacketIndex, Schema, Sym, Type};
use crate::secrets::{MASK, Place};

fn wide(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Returns where the text now is in `store`.
fn append(store: &mut String, text: &str) -> Range<u32> {
    let start = store.len();
    store.push_str(text);
    start as u32..store.len() as u32
}

impl Codec<'_> {
    /// For a packet [that can hold secrets](Schema::packets_with_secrets): the body with asterisks and zeros in its
    /// `secret` fields, whose values are added to `known`, and in its surplus bytes. `None` if it has neither. A body
    /// that does not fit its layout could have them anywhere, so all of it becomes zeros.
    pub fn mask(self, def: &PacketDef, body: &[u8], known: &Secrets) -> Option<Vec<u8>> {
        let Marked { marks, error, mut tape } = self.mark(def, body);
        if error.is_some() {
            return Some(vec![0; body.len()]);
        }
        let mut is_changed = blank_surplus(&mut tape);
        let mut nodes: Vec<_> = marks.iter().filter(|mark| mark.secret).filter_map(|mark| mark.node).collect();
        for path in &def.secret_paths {
            find(Value { schema: self.schema, tape: &tape, node: 0 }, path, &mut nodes);
        }
        for node in nodes {
            learn(Value { schema: self.schema, tape: &tape, node }, known);
            self.blank(&mut tape, node);
            is_changed = true;
        }
        is_changed.then(|| self.rebuild(def, &tape).unwrap_or_else(|| vec![0; body.len()]))
    }

    /// The body with asterisks over the `known` values in it, or `None` if it has none. `def` is `None` for an id that
    /// has no definition.
    pub fn mask_known(self, def: Option<&PacketDef>, body: &[u8], known: &Secrets) -> Option<Vec<u8>> {
        self.schema.field_encodings().iter().for_each(|encoding| known.meet(encoding));
        // Nearly every packet ends here, without being decoded.
        known.mask(body, self.encoding, Place::Any)?;
        let mut tape = Tape::default();
        let Some(def) = def.filter(|def| self.decode(def, body, &mut tape).is_ok()) else {
            return known.mask_bytes(body, self.encoding);
        };
        let mut is_changed = false;
        let mut equals_a_constant = false;
        for node in &mut tape.nodes {
            match &mut node.data {
                Data::Text(range) => {
                    let text = &tape.text[wide(range)];
                    let Some(masked) = known.mask_field(text, self.encoding) else { continue };
                    // The layout names this text and depends on it, so it is the protocol's word and not the user's.
                    if self.schema.is_consulted(node.key) && self.schema.symbol(text).is_some() {
                        equals_a_constant = true;
                    } else {
                        *range = append(&mut tape.text, &masked);
                        is_changed = true;
                    }
                }
                Data::Bytes(range) => {
                    let bytes = &mut tape.bytes[wide(range)];
                    if let Some(masked) = known.mask_bytes(bytes, self.encoding) {
                        bytes.copy_from_slice(&masked);
                        is_changed = true;
                    }
                }
                _ => {}
            }
        }
        let rebuilt = if is_changed { self.rebuild(def, &tape) } else { None };
        if is_changed && rebuilt.is_none() {
            return known.mask(body, self.encoding, Place::Any);
        } else if equals_a_constant {
            return rebuilt;
        }
        // With the wrong definitions, a password lies across fields of any type.
        known.mask(rebuilt.as_deref().unwrap_or(body), self.encoding, Place::Packet).or(rebuilt)
    }

    fn rebuild(self, def: &PacketDef, tape: &Tape) -> Option<Vec<u8>> {
        let mut body = Vec::new();
        self.encode(def, &Value { schema: self.schema, tape, node: 0 }, Fit::Loose, &mut body).ok()?;
        Some(body)
    }

    fn blank(self, tape: &mut Tape, first: usize) {
        let last = first + tape.nodes[first].span as usize;
        for node in &mut tape.nodes[first..=last] {
            match &mut node.data {
                Data::Text(range) => {
                    let text = &tape.text[wide(range)];
                    let blank = match uuid::Uuid::try_parse(text) {
                        Ok(_) => text.replace(|it: char| it.is_ascii_hexdigit(), "0"),
                        Err(_) => "*".repeat(self.encoding.encode(text).0.len()),
                    };
                    *range = append(&mut tape.text, &blank);
                }
                Data::Bytes(range) => tape.bytes[wide(range)].fill(MASK),
                // A zero could end the list.
                Data::Int(_) if node.key == Sym::NONE => node.data = Data::Int(MASK.into()),
                Data::Label(..) if node.key == Sym::CONCRETE => {}
                Data::Int(_) | Data::U64(_) | Data::Wide(_) | Data::F32(_) | Data::F64(_) | Data::Label(..) => {
                    node.data = Data::Int(0)
                }
                Data::Bool(it) => *it = false,
                _ => {}
            }
        }
    }
}

/// Masks what the layout does not explain, and says whether there was any.
fn blank_surplus(tape: &mut Tape) -> bool {
    let mut is_changed = false;
    for node in &mut tape.nodes {
        let Data::Bytes(range) = &mut node.data else { continue };
        if node.key == Sym::TAIL {
            // Zeros are padding.
            for byte in tape.bytes[wide(range)].iter_mut().filter(|byte| **byte != 0) {
                *byte = MASK;
                is_changed = true;
            }
        } else if node.key == Sym::UNKNOWN || node.key == Sym::ENVELOPE_UNKNOWN {
            // Asterisks would not be valid protobuf fields.
            range.end = range.start;
            is_changed = true;
        }
    }
    is_changed
}

/// Adds the values that `path` leads to. It passes through every item of a list, and every copy of a repeated key.
fn find(value: Value, path: &[Sym], nodes: &mut Vec<usize>) {
    let Some((&key, rest)) = path.split_first() else { return nodes.push(value.node) };
    if let View::List(_) = value.view() {
        return value.children().for_each(|item| find(item, path, nodes));
    }
    value.entries().filter(|entry| entry.0 == value.schema.name(key)).for_each(|entry| find(entry.1, rest, nodes));
}

/// Adds the value of a `secret` field to `known`.
fn learn(value: Value, known: &Secrets) {
    match value.view() {
        View::Text(text) => known.learn(text.trim_end_matches('\0').as_bytes()),
        View::Bytes(bytes) => known.learn(bytes),
        View::Int(number) => known.learn(number.to_string().as_bytes()),
        View::U64(number) => known.learn(number.to_string().as_bytes()),
        View::Map => value.entries().for_each(|entry| learn(entry.1, known)),
        _ => {
            let as_byte = |item: Value| item.as_i64().filter(|it| (-128..256).contains(it)).map(|it| it as u8);
            if let Some(bytes) = value.children().map(as_byte).collect::<Option<Vec<u8>>>() {
                return known.learn(&bytes);
            }
            for child in value.children() {
                learn(child, known);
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
        let holds_one = move |def: &&PacketDef| holders.own[def.record.0 as usize] || !def.secret_paths.is_empty();
        self.packets().iter().filter(holds_one).map(|def| def.index)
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
            Type::Enclosed(enclosed) => self.reach(&enclosed.1),
            Type::Switch(switch) => switch.types().any(|it| self.reach(it)),
            Type::Holder(holder) => holder.inline.secret || self.reach(&holder.inline.ty),
            _ => false,
        }
    }
}
