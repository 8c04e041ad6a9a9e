//! Checks that integers of odd widths are used only in bit streams, and that those hold only what can be packed.

use rustc_hash::FxHashSet;

use super::error::{Place, Problem};
use super::model::Schema;
use super::types::{Count, Enclosure, Int, Native, Presence, RecordId, Type};

/// A record is checked once for each way in which it is used: in bytes, or in a bit stream.
struct Checker<'a> {
    schema: &'a Schema,
    seen: FxHashSet<(RecordId, bool)>,
    unchecked: Vec<(RecordId, bool)>,
}

pub fn check(schema: &Schema) -> Result<(), Problem> {
    let mut checker = Checker { schema, seen: FxHashSet::default(), unchecked: Vec::new() };
    for packet in &schema.packets {
        checker.reach(packet.record, false);
    }
    // A `poly` field can hold these without naming them.
    for (id, _) in schema.records().filter(|(_, record)| record.tag.is_some()) {
        checker.reach(id, false);
    }
    while let Some((record, in_bits)) = checker.unchecked.pop() {
        for field in &schema.record(record).fields {
            checker.ty(&field.ty, in_bits, field.place)?;
        }
    }
    Ok(())
}

fn width(int: Int, in_bits: bool, place: Place) -> Result<(), Problem> {
    if in_bits || [8, 16, 24, 32, 64].contains(&int.bits) {
        return Ok(());
    }
    place.problem(format!("there is no type `{int}` outside `bits` and `bitstream`"))
}

fn unpackable(place: Place) -> Result<(), Problem> {
    place
        .problem("a `bitstream` holds numbers, enums, text, bytes, lists, structs, `?` and `switch`, with known counts")
}

impl Checker<'_> {
    fn reach(&mut self, record: RecordId, in_bits: bool) {
        if self.seen.insert((record, in_bits)) {
            self.unchecked.push((record, in_bits));
        }
    }

    fn count(&self, count: Count, in_bits: bool, place: Place) -> Result<(), Problem> {
        match count {
            Count::Prefix(int) => width(int, in_bits, place),
            Count::Computed(id) => self.schema.formula(id).prefix().map_or(Ok(()), |int| width(int, in_bits, place)),
            Count::Rest | Count::Until(_) | Count::Chained if in_bits => unpackable(place),
            _ => Ok(()),
        }
    }

    fn ty(&mut self, ty: &Type, in_bits: bool, place: Place) -> Result<(), Problem> {
        match ty {
            Type::Void | Type::Bool | Type::F32(_) | Type::F64(_) => {}
            Type::Int(int) | Type::Native(Native::ZigZag(int)) => width(*int, in_bits, place)?,
            Type::Enum(enumeration) => width(enumeration.int, in_bits, place)?,
            Type::Text(count) | Type::Bytes(count) => self.count(*count, in_bits, place)?,
            Type::EncodedText(text) => self.count(text.0, in_bits, place)?,
            Type::List(list) => self.count(list.1, in_bits, place).and_then(|()| self.ty(&list.0, in_bits, place))?,
            Type::Optional(Presence::Flagged | Presence::Inverted, inner) => self.ty(inner, in_bits, place)?,
            Type::Switch(switch) => switch.types().try_for_each(|arm| self.ty(arm, in_bits, place))?,
            Type::Record(id) => self.reach(*id, in_bits),
            _ if in_bits => unpackable(place)?,
            Type::Optional(_, inner) => self.ty(inner, false, place)?,
            Type::Bits(bits) => width(bits.int, false, place)?,
            Type::Poly(tag, _) => width(*tag, false, place)?,
            Type::Holder(holder) => self.ty(&holder.inline.ty, false, place)?,
            Type::Protobuf(message) => self.reach(message.record, false),
            Type::Enclosed(enclosed) => match enclosed.0 {
                Enclosure::Sized(count) => {
                    self.count(count, false, place).and_then(|()| self.ty(&enclosed.1, false, place))?;
                }
                Enclosure::Bits(_) => self.ty(&enclosed.1, true, place)?,
            },
            Type::Native(_) | Type::Literal(_) | Type::Items(..) => {}
        }
        Ok(())
    }
}
