//! Encodes a protobuf message. As in protobuf's own libraries, any field but a required one may be left out.

use super::{Encoder, Fit};
use crate::codec::protobuf::{DELIMITED, VARINT};
use crate::codec::{EncodeFault, Encoded, Input, Source, Within};
use crate::schema::protobuf::{Form, Label, Message, Tag};
use crate::schema::{Sym, Type};

impl Encoder<'_> {
    /// Returns how many members it found.
    #[inline(never)]
    pub(super) fn message<S: Source>(&mut self, message: &Message, source: &S) -> Encoded<usize> {
        let (schema, mut used) = (self.codec.schema, 0);
        message.oneofs.iter().try_for_each(|&oneof| self.check_oneof(message, oneof, source))?;
        for (field, &tag) in schema.record(message.record).fields.iter().zip(&message.tags) {
            if field.name == Sym::NONE {
                used += self.delimited(tag, |encoder| encoder.merged(&field.ty, source))?;
                continue;
            }
            let member = self.member(source, field.name);
            used += usize::from(member.input() != Input::Absent);
            self.tagged(tag, tag.item(&field.ty), &member).map_err(|trail| self.blame(field, trail))?;
        }
        let unknown = self.member(source, message.unknown);
        if unknown.input() != Input::Absent {
            let bytes = self.bytes(&unknown).map_err(|trail| trail.in_field(schema.name(message.unknown)))?;
            self.check_room(bytes.len())?;
            self.writer.put(&bytes);
            used += 1;
        }
        Ok(used)
    }

    /// A receiver would keep only the last of two members.
    fn check_oneof(&self, message: &Message, oneof: Sym, source: &impl Source) -> Encoded {
        let schema = self.codec.schema;
        let members =
            schema.record(message.record).fields.iter().zip(&message.tags).filter(|it| it.1.oneof == Some(oneof));
        let mut given = members.map(|it| it.0.name).filter(|&name| self.member(source, name).input() != Input::Absent);
        let (Some(first), Some(second)) = (given.next(), given.next()) else { return Ok(()) };
        let [first, second, oneof] = [first, second, oneof].map(|it| schema.name(it));
        Err(EncodeFault::Unwritable(format!("`{first}` and `{second}` are both of the oneof `{oneof}`; give one"))
            .into())
    }

    fn tagged<S: Source>(&mut self, tag: Tag, item: &Type, source: &S) -> Encoded {
        match (source.input(), tag.label) {
            (Input::Absent, Label::Required) if self.fit == Fit::Exact => Err(EncodeFault::Missing.into()),
            (_, Label::Required) => self.entry(tag, item, source),
            (Input::Absent, _) => Ok(()),
            (_, Label::Implicit | Label::Optional) => self.entry(tag, item, source),
            (_, Label::Repeated | Label::Expanded) => {
                self.expect_list(source)?;
                let each = |encoder: &mut Self| {
                    source.items().enumerate().try_for_each(|(index, value)| {
                        let outcome = match tag.is_packed() {
                            true => encoder.bare(tag.form, item, &value),
                            false => encoder.entry(tag, item, &value),
                        };
                        outcome.map_err(|trail| trail.in_item(index))
                    })
                };
                if tag.is_packed() && source.items().len() > 0 { self.delimited(tag, each) } else { each(self) }
            }
        }
    }

    /// Writes one value with its tag, unless it is a zero that goes without saying.
    fn entry<S: Source>(&mut self, tag: Tag, item: &Type, source: &S) -> Encoded {
        let start = self.writer.bytes.len();
        if tag.form == Form::Delimited {
            self.delimited(tag, |encoder| encoder.value(Sym::NONE, item, source))?;
        } else {
            self.put_tag(tag.number, tag.form.wire_type());
            self.bare(tag.form, item, source)?;
        }
        // A tag ends at its first byte without the top bit.
        let mut value = self.writer.bytes[start..].iter().skip_while(|&&byte| byte >= 0x80).skip(1);
        if tag.label == Label::Implicit && value.all(|&byte| byte == 0) {
            self.writer.bytes.truncate(start);
        }
        Ok(())
    }

    fn bare<S: Source>(&mut self, form: Form, ty: &Type, source: &S) -> Encoded {
        let number = match (form, ty) {
            (Form::Varint, Type::Int(int)) => self.integer(*int, source)?,
            (Form::Varint, Type::Enum(enumeration)) => self.enum_number(enumeration, source)?,
            (Form::ZigZag, Type::Int(int)) => self.integer(*int, source).map(crate::native::zigzag)?,
            _ => return self.value(Sym::NONE, ty, source),
        };
        self.writer.int(VARINT, number);
        Ok(())
    }

    fn put_tag(&mut self, number: u32, wire_type: u8) {
        self.writer.int(VARINT, i64::from(number) << 3 | i64::from(wire_type));
    }

    /// Puts the tag and a length before what `write` writes.
    fn delimited<T>(&mut self, tag: Tag, write: impl FnOnce(&mut Self) -> Encoded<T>) -> Encoded<T> {
        self.put_tag(tag.number, DELIMITED);
        let start = self.writer.bytes.len();
        let outcome = write(self)?;
        let end = self.writer.bytes.len();
        self.writer.int(VARINT, (end - start) as i64);
        let width = self.writer.bytes.len() - end;
        self.writer.bytes[start..].rotate_right(width);
        Ok(outcome)
    }
}
