//! Packets that are named by what they hold, and how much of a frame must be read to tell which one it is.

use std::cmp::Reverse;

use super::error::Problem;
use super::model::{MERGE_ADVICE, PacketDef, PacketIndex, Schema};
use super::symbols::Sym;
use super::syntax::Name;
use super::types::{Native, RecordId, Type};

/// What one field, or one key of a JSON or msgpack object, must be for a frame to be a certain packet.
#[derive(Debug, Clone)]
pub struct Condition {
    /// The name of the field or key.
    pub key: Sym,
    /// What is asked of its value.
    pub test: Test,
}

/// What a [`Condition`] asks.
#[derive(Debug, Clone)]
pub enum Test {
    /// It is there, if only as a null.
    Present,
    /// It has this value, which senders need not give.
    Equals(Constant),
    /// Its own members meet these.
    Within(Vec<Condition>),
}

/// The value in a [`Test::Equals`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Text, or an enum's label.
    Text(Sym),
}

/// Packets that begin with the same fields, so that one reading of those tells them all apart.
#[derive(Debug)]
pub struct Probe {
    /// The layout of one of them.
    pub record: RecordId,
    /// How many of its fields are read.
    pub fields: usize,
    /// Every key that one of the packets asks about. All else in a JSON or msgpack value is skipped.
    pub keys: Vec<Condition>,
    /// With their numbers of conditions. The one that wins comes first.
    pub packets: Vec<(usize, PacketIndex)>,
}

/// Adds a condition, in place of any earlier one on the same value.
pub(super) fn insert(conditions: &mut Vec<Condition>, new: Condition) {
    let Some(known) = conditions.iter_mut().find(|known| known.key == new.key) else { return conditions.push(new) };
    match (&mut known.test, new.test) {
        (Test::Within(known), Test::Within(inner)) => {
            for condition in inner {
                insert(known, condition);
            }
        }
        (Test::Within(_), _) => {}
        (known, test) => *known = test,
    }
}

/// A key that must have a value counts for more than one that must only be there.
fn weight(conditions: &[Condition]) -> usize {
    let of_one = |condition: &Condition| match &condition.test {
        Test::Present => 1,
        Test::Equals(_) => 2,
        Test::Within(inner) => 1 + weight(inner),
    };
    conditions.iter().map(of_one).sum()
}

impl Schema {
    /// Checks that a path from a packet's fields can lead somewhere. Inside JSON and msgpack any key can.
    pub(super) fn check_path(&self, record: RecordId, path: &[Name]) -> Result<(), Problem> {
        let mut holder = &Type::Record(record);
        for (index, name) in path.iter().enumerate() {
            let key = self.symbol(name.text).unwrap_or(Sym::NONE);
            let (record, is_open) = match holder.unwrapped() {
                Type::Native(Native::Document(_)) => return Ok(()),
                Type::Record(id) | Type::Items(_, id) => (*id, self.record(*id).is_open),
                Type::Bits(bits) => (bits.record, false),
                _ => return name.place.problem(format!("`{}` has no members to name", path[index - 1].text)),
            };
            holder = match self.member_type(holder, key) {
                Some(ty) => ty,
                None if self.record(record).keys.contains(&key) => {
                    return name.place.problem(format!("`{}` is in a `switch` or a protobuf message", name.text));
                }
                None if is_open => return Ok(()),
                None => {
                    let hint = self.nearest_field(record, name.text);
                    let advice = if hint.is_empty() { MERGE_ADVICE } else { "" };
                    return name.place.problem(format!("there is no field `{}`{hint}{advice}", name.text));
                }
            };
        }
        Ok(())
    }

    fn member_type(&self, holder: &Type, key: Sym) -> Option<&Type> {
        match holder.unwrapped() {
            Type::Record(id) => self.record(*id).fields.iter().find_map(|field| match field.name {
                Sym::NONE => self.member_type(&field.ty, key),
                name => (name == key).then_some(&field.ty),
            }),
            Type::Bits(bits) if self.record(bits.record).keys.contains(&key) => Some(&Type::Bool),
            Type::Items(_, id) if self.record(*id).keys.contains(&key) => {
                Some(&Type::Native(Native::Document(super::Format::Json)))
            }
            _ => None,
        }
    }

    /// How many bytes of literal text a merged type always has.
    fn literal_bytes(&self, ty: &Type) -> usize {
        match ty {
            Type::Literal(text) => self.name(*text).len(),
            Type::Enclosed(enclosed) => self.literal_bytes(&enclosed.1),
            Type::Record(id) => {
                let merged = self.record(*id).fields.iter().filter(|field| field.name == Sym::NONE);
                merged.map(|field| self.literal_bytes(&field.ty)).sum()
            }
            _ => 0,
        }
    }

    /// How many of a packet's fields it takes to reach all of its literals and conditions.
    fn probed_fields(&self, def: &PacketDef) -> usize {
        let record = self.record(def.record);
        if def.conditions.iter().any(|it| !record.keys.contains(&it.key)) {
            // The key is in a merged object, after which little can come.
            return record.fields.len();
        }
        let last = record.fields.iter().rposition(|field| match field.name {
            Sym::NONE => {
                self.literal_bytes(&field.ty) > 0
                    || def.conditions.iter().any(|it| self.member_type(&field.ty, it.key).is_some())
            }
            name => def.conditions.iter().any(|it| it.key == name),
        });
        last.map_or(0, |last| last + 1)
    }

    /// Sorts each lane's packets into probes, with the one that can find the best match first.
    pub(super) fn plan_probes(&mut self) {
        for at in 0..self.lanes.len() * 2 {
            let mut probes: Vec<Probe> = Vec::new();
            let mut by_layout = rustc_hash::FxHashMap::default();
            let of_lane = |def: &&PacketDef| (usize::from(def.state.0), def.side as usize) == (at / 2, at % 2);
            for def in self.packets.iter().filter(of_lane) {
                let fields = self.probed_fields(def);
                let layout = self.describe_fields(&self.record(def.record).fields[..fields]);
                let index = *by_layout.entry(layout).or_insert_with(|| {
                    probes.push(Probe { record: def.record, fields, keys: Vec::new(), packets: Vec::new() });
                    probes.len() - 1
                });
                let probe = &mut probes[index];
                for condition in &def.conditions {
                    insert(&mut probe.keys, condition.clone());
                }
                let literals = self.literal_bytes(&Type::Record(def.record));
                probe.packets.push((2 * literals + weight(&def.conditions), def.index));
            }
            for probe in &mut probes {
                probe.packets.sort_by_key(|&packet| Reverse(packet));
            }
            probes.sort_by_key(|probe| Reverse(probe.packets[0]));
            self.lanes[at / 2][at % 2].probes = probes;
        }
    }
}
