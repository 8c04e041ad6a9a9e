//! A [`Source`] to bytes, by a packet's layout.

mod conditions;
mod convert;
mod counts;
mod document;
mod limits;
mod protobuf;

pub(crate) use convert::out_of_range;

use super::error::{EncodeFault, Encoded, Trail, Within};
use super::scope::{Bound, Scope};
use super::{Arg, Codec, Input, Source, Writer};
use crate::native;
use crate::schema::{
    Bits, Condition, Count, Enclosure, Enum, Field, Holder, Int, Literal, Native, Presence, RecordId, Sym, Type,
    did_you_mean,
};

/// How closely the values given must match the layout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// A missing or undeclared field is an error.
    Exact,
    /// A missing field is zero or empty, and an undeclared one is ignored. One set of values then serves many versions.
    Loose,
}

pub(crate) struct Encoder<'a> {
    codec: Codec<'a>,
    fit: Fit,
    pub writer: Writer<'a>,
    scope: Scope,
    budget: limits::Budget,
    /// What the packet's name says of the members of the value that is being written.
    conditions: &'a [Condition],
    /// The innermost record, whose own keys a merged object leaves out.
    record: RecordId,
}

impl Encoder<'_> {
    /// A packet, or a struct of a stated size.
    fn record_with_tail<S: Source>(&mut self, record: RecordId, source: &S) -> Encoded {
        self.record(record, source, |encoder| {
            let used = encoder.fields(record, source)?;
            let tail = encoder.member(source, Sym::TAIL);
            if tail.input() == Input::Absent {
                return Ok(used);
            }
            encoder.value(Sym::NONE, &Type::Bytes(Count::Rest), &tail).map_err(|trail| trail.in_field("_tail"))?;
            Ok(used + 1)
        })
    }

    #[inline]
    pub fn member<S: Source>(&self, source: &S, key: Sym) -> S {
        source.member(key, self.codec.schema.name(key))
    }

    /// Runs `write`, which returns how many members it found, and refuses any member that `record` lacks.
    pub fn record<S: Source>(
        &mut self,
        record: RecordId,
        source: &S,
        write: impl FnOnce(&mut Self) -> Encoded<usize>,
    ) -> Encoded {
        self.expect_record(source)?;
        let outer = std::mem::replace(&mut self.record, record);
        let outcome = self.nested(write);
        self.record = outer;
        // A mistyped name is also a missing field, and is the better thing to report.
        let schema = self.codec.schema;
        if self.fit == Fit::Exact
            && !schema.record(record).is_open
            && !outcome.as_ref().is_ok_and(|&used| used == source.member_count())
            && let Some((name, _)) = source.members().iter().find(|it| !schema.declares(record, &it.0))
        {
            return Err(EncodeFault::UnknownName(schema.no_such_field(record, name)).into());
        }
        outcome.map(drop)
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> Encoded<T>) -> Encoded<T> {
        let mark = self.scope.mark();
        let outcome = write(self);
        self.scope.unwind(mark);
        outcome
    }

    #[inline]
    fn bind(&mut self, owner: Sym, key: Sym, value: impl FnOnce() -> Bound) {
        if self.codec.schema.is_consulted(key) {
            self.scope.bind(owner, key, value());
        }
    }

    pub fn bind_number(&mut self, key: Sym, number: Option<i64>) {
        self.bind(Sym::NONE, key, || Bound { number, label: None });
    }

    fn fields<S: Source>(&mut self, record: RecordId, source: &S) -> Encoded<usize> {
        self.fields_from(record, source, &mut 0)
    }

    fn fields_from<S: Source>(&mut self, record: RecordId, source: &S, cursor: &mut usize) -> Encoded<usize> {
        let mut used = 0;
        for field in &self.codec.schema.record(record).fields {
            used += match (field.name, &field.ty) {
                (Sym::NONE, Type::Record(id)) => self.fields_from(*id, source, cursor)?,
                (Sym::NONE, ty) => self.merged(ty, source)?,
                (name, _) => self.field(field, source.next_member(name, self.codec.schema.name(name), cursor))?,
            };
        }
        Ok(used)
    }

    #[inline(always)]
    fn field(&mut self, field: &Field, member: impl Source) -> Encoded<usize> {
        let given = member.input() != Input::Absent;
        let outcome = match field.default {
            _ if !self.conditions.is_empty() => self.field_under_conditions(field, &member),
            Some(default) if !given => self.default(field, default),
            _ => self.value(field.name, &field.ty, &member),
        };
        outcome.map(|()| given.into()).map_err(|trail| self.blame(field, trail))
    }

    #[cold]
    fn blame(&self, field: &Field, mut trail: Box<Trail<EncodeFault>>) -> Box<Trail<EncodeFault>> {
        if field.secret && matches!(trail.fault, EncodeFault::OutOfRange { .. } | EncodeFault::UnknownName(_)) {
            trail.fault = EncodeFault::Secret;
        }
        trail.in_field(self.codec.schema.name(field.name))
    }

    /// A default of 0 is the zero or empty value of any type.
    fn default(&mut self, field: &Field, default: Literal) -> Encoded {
        let input = match (default, &field.ty) {
            (Literal::Int(0), _) => Input::Absent,
            (Literal::Int(_), Type::Bool) => Input::Bool(true),
            (Literal::Int(number), _) => Input::Int(number.into()),
            (Literal::Text(text), _) => Input::Text(self.codec.schema.name(text)),
        };
        let fit = std::mem::replace(&mut self.fit, Fit::Loose);
        let outcome = self.value(field.name, &field.ty, &Arg::Plain(input));
        self.fit = fit;
        outcome
    }

    fn merged<S: Source>(&mut self, ty: &Type, source: &S) -> Encoded<usize> {
        match ty {
            Type::Record(id) => self.fields(*id, source),
            Type::Bits(bits) => self.bits(Sym::NONE, bits, source),
            Type::Protobuf(message) => self.message(message, source),
            Type::Switch(switch) => self.merged(self.scope.arm(switch), source),
            Type::Optional(_, inner) if self.offers(inner, source) => self.merged(inner, source),
            Type::Enclosed(enclosed) => self.enclosed(enclosed.0, |encoder| encoder.merged(&enclosed.1, source)),
            Type::Native(Native::Document(format)) => self.merged_object(*format, source).map(|()| 0),
            Type::Items(format, id) => self.named_items(*format, *id, source),
            Type::Literal(text) => self.run(self.codec.schema.name(*text).as_bytes(), Count::Rest).map(|()| 0),
            _ => Ok(0),
        }
    }

    /// Whether the source has any of the fields that merging `ty` would write.
    fn offers<S: Source>(&self, ty: &Type, source: &S) -> bool {
        let record = match ty {
            Type::Record(id) | Type::Items(_, id) => *id,
            Type::Native(Native::Document(_)) => return self.has_undeclared(source),
            Type::Enclosed(enclosed) => return self.offers(&enclosed.1, source),
            Type::Bits(bits) => bits.record,
            Type::Protobuf(message) => message.record,
            Type::Switch(switch) => return self.offers(self.scope.arm(switch), source),
            Type::Optional(_, inner) => return self.offers(inner, source),
            _ => return false,
        };
        let record = self.codec.schema.record(record);
        let is_offered = |key: &Sym| self.member(source, *key).input() != Input::Absent || self.test_of(*key).is_some();
        record.keys.iter().any(is_offered) || (record.is_open && self.has_undeclared(source))
    }

    /// Most fields are integers, which are written without a call.
    #[inline(always)]
    pub fn value<S: Source>(&mut self, key: Sym, ty: &Type, source: &S) -> Encoded {
        if let Type::Int(int) = ty { self.int(key, *int, source) } else { self.any(key, ty, source) }
    }

    #[inline(always)]
    fn int(&mut self, key: Sym, int: Int, source: &impl Source) -> Encoded {
        let value = self.integer(int, source)?;
        self.bind(Sym::NONE, key, || Bound::number(value));
        self.writer.int(int, value);
        Ok(())
    }

    fn any<S: Source>(&mut self, key: Sym, ty: &Type, source: &S) -> Encoded {
        match ty {
            Type::Void | Type::Literal(_) => self.bind(Sym::NONE, key, Bound::default),
            Type::Bool => {
                let value = self.boolean(source)?;
                self.bind(Sym::NONE, key, || Bound::number(value.into()));
                self.writer.bool(value);
            }
            Type::Int(int) => self.int(key, *int, source)?,
            Type::F32(order) => self.single(source).map(|value| self.writer.f32(*order, value))?,
            Type::F64(order) => self.double(source).map(|value| self.writer.f64(*order, value))?,
            Type::Text(count) => self.text(key, *count, self.codec.encoding, source)?,
            Type::EncodedText(text) => self.text(key, text.0, text.1, source)?,
            Type::Enclosed(enclosed) => self.enclosed(enclosed.0, |encoder| match &**enclosed {
                (Enclosure::Sized(_), Type::Record(id)) => encoder.scoped(|it| it.record_with_tail(*id, source)),
                (_, inner) => encoder.value(key, inner, source),
            })?,
            Type::Items(format, id) => {
                self.record(*id, source, |it| it.scoped(|it| it.named_items(*format, *id, source)))?;
            }
            Type::Bytes(count) if source.input() == Input::Absent && self.fit == Fit::Loose => {
                self.list(&Type::Int(Int::U8), *count, source)?;
            }
            Type::Bytes(count) => self.bytes(source).and_then(|bytes| self.run(&bytes, *count))?,
            Type::List(list) => self.list(&list.0, list.1, source)?,
            Type::Optional(presence, inner) => self.optional(key, *presence, inner, source)?,
            Type::Record(id) => self.record(*id, source, |it| it.scoped(|it| it.fields(*id, source)))?,
            Type::Enum(enumeration) => self.enumeration(key, enumeration, source)?,
            Type::Bits(bits) if matches!(source.input(), Input::Int(_)) => {
                self.integer(bits.int, source).map(|raw| self.put_bits(key, bits, raw as u64))?;
            }
            Type::Bits(bits) => self.record(bits.record, source, |encoder| encoder.bits(key, bits, source))?,
            Type::Switch(switch) => self.value(key, self.scope.arm(switch), source)?,
            Type::Poly(tag, base) => self.poly(*tag, *base, source)?,
            Type::Holder(holder) => self.record(holder.record, source, |encoder| encoder.holder(holder, source))?,
            Type::Protobuf(it) => self.record(it.record, source, |encoder| encoder.message(it, source))?,
            Type::Native(native) => native::encode(self, key, *native, source)?,
        }
        Ok(())
    }

    fn optional<S: Source>(&mut self, key: Sym, presence: Presence, inner: &Type, source: &S) -> Encoded {
        let present = match source.input() {
            Input::Absent => false,
            Input::Null => matches!(inner.unwrapped(), Type::Native(Native::Document(_))),
            // Lua lists mark an empty slot with `false`.
            Input::Bool(false) => can_be_false(inner),
            _ => true,
        };
        match presence {
            Presence::Flagged => self.writer.bool(present),
            Presence::Inverted => self.writer.bool(!present),
            Presence::Trailing => {}
        }
        self.value(key, if present { inner } else { &Type::Void }, source)
    }

    fn enum_number(&self, enumeration: &Enum, source: &impl Source) -> Encoded<i64> {
        let schema = self.codec.schema;
        Ok(if let Input::Text(_) | Input::Bytes(_) = source.input() {
            let name = self.string(source)?;
            let labels = || enumeration.labels.iter().map(|&(number, label)| (number, schema.name(label)));
            let unknown = || format!("there is no label `{name}`{}", did_you_mean(name, labels().map(|it| it.1)));
            labels().find(|it| it.1 == name).ok_or_else(|| EncodeFault::UnknownName(unknown()))?.0
        } else {
            self.integer(enumeration.int, source)?
        })
    }

    fn enumeration(&mut self, key: Sym, enumeration: &Enum, source: &impl Source) -> Encoded {
        let number = self.enum_number(enumeration, source)?;
        self.bind(Sym::NONE, key, || Bound { number: Some(number), label: enumeration.label(number) });
        self.writer.int(enumeration.int, number);
        Ok(())
    }

    /// A flag that is left out is clear.
    fn bits<S: Source>(&mut self, owner: Sym, bits: &Bits, source: &S) -> Encoded<usize> {
        let (mut raw, mut used) = (0, 0);
        for run in &bits.members {
            let member = self.member(source, run.name);
            let given = member.input() != Input::Absent;
            let value = self.stand_in(run.name, member.input()).and_then(|constant| match constant {
                Some(constant) => self.bit_run(run.int, &constant),
                None => self.bit_run(run.int, &member),
            });
            raw |= (value.map_err(|trail| trail.in_field(self.codec.schema.name(run.name)))? as u64) << run.shift;
            used += usize::from(given);
        }
        let rest = (bits.unnamed != 0).then(|| self.member(source, Sym::REST));
        if let Some(rest) = rest.filter(|rest| rest.input() != Input::Absent) {
            raw |= self.integer(bits.int, &rest).map_err(|trail| trail.in_field("_rest"))? as u64 & bits.unnamed;
            used += 1;
        }
        self.put_bits(owner, bits, raw);
        Ok(used)
    }

    fn bit_run(&self, int: Option<Int>, member: &impl Source) -> Encoded<i64> {
        match int {
            Some(int) => self.integer(int, member).map(|it| Int { signed: false, ..int }.extend(it as u64)),
            None if member.input() == Input::Absent => Ok(0),
            None => self.boolean(member).map(i64::from),
        }
    }

    fn put_bits(&mut self, owner: Sym, bits: &Bits, raw: u64) {
        for run in &bits.members {
            self.bind(owner, run.name, || {
                Bound::number(run.int.unwrap_or(Int::big(1, false)).extend(raw >> run.shift))
            });
        }
        self.writer.int(bits.int, raw as i64);
    }

    /// Without `_type`, the value is of the field's own struct.
    fn poly<S: Source>(&mut self, int: Int, base: RecordId, source: &S) -> Encoded {
        self.expect_record(source)?;
        let (schema, concrete) = (self.codec.schema, self.member(source, Sym::CONCRETE));
        let given = concrete.input() != Input::Absent;
        let name = if given { self.string(&concrete)? } else { &schema.record(base).name };
        let Some(id) = schema.descendant_by_name(base, name) else {
            let hint = did_you_mean(name, schema.descendants(base).map(|it| it.1.name.as_str()));
            return Err(EncodeFault::UnknownName(format!("`_type` cannot be `{name}` here{hint}")).into());
        };
        self.writer.int(int, schema.record(id).tag.map_or(0, |tag| tag.0));
        self.record(id, source, |it| Ok(it.scoped(|it| it.fields(id, source))? + usize::from(given)))
    }

    fn holder<S: Source>(&mut self, holder: &Holder, source: &S) -> Encoded<usize> {
        let inline = self.member(source, holder.inline.name);
        if inline.input() != Input::Absent {
            self.writer.int(Int::VARINT, 0);
            return self.scoped(|encoder| encoder.field(&holder.inline, inline));
        }
        let reference = self.member(source, holder.reference);
        let outcome = if holder.many {
            self.writer.int(Int::VARINT, reference.items().len() as i64 + 1);
            self.list(&Type::Int(Int::VARINT), Count::Rest, &reference)
        } else {
            self.integer(Int::big(31, false), &reference).map(|id| self.writer.int(Int::VARINT, id + 1))
        };
        outcome.map(|()| 1).map_err(|trail| trail.in_field(self.codec.schema.name(holder.reference)))
    }
}

fn can_be_false(ty: &Type) -> bool {
    match ty {
        Type::Optional(_, inner) => can_be_false(inner),
        Type::Enclosed(enclosed) => can_be_false(&enclosed.1),
        _ => matches!(ty, Type::Bool | Type::Switch(_) | Type::Native(Native::Document(_))),
    }
}
