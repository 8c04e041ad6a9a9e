//! Decodes a protobuf message. Its fields may come in any order, and reach the tape in that of their numbers.

use std::ops::Range;

use super::{Decoder, integer};
use crate::codec::protobuf::{DELIMITED, Entry, VARINT};
use crate::codec::{Data, DecodeFault, Decoded, MAX_VALUES, Mark, Within};
use crate::schema::protobuf::{Form, Label, Message, Tag};
use crate::schema::{Field, Int, Sym, Type};

fn accepts(tag: Tag, entry: &Entry) -> bool {
    entry.wire_type == tag.form.wire_type() || (tag.label.is_list() && entry.wire_type == DELIMITED)
}

impl Decoder<'_> {
    #[inline(never)]
    pub(super) fn message(&mut self, message: &Message) -> Decoded {
        let (schema, first) = (self.codec.schema, self.tape.entries.len());
        let unknown = self.list_entries(message)?;
        self.drop_overridden(message, first);
        let (mut next, end) = (first, self.tape.entries.len());
        for (field, &tag) in schema.record(message.record).fields.iter().zip(&message.tags) {
            let count = self.tape.entries[next..end].partition_point(|it| it.number == tag.number);
            let (node, marks) = (self.tape.nodes.len(), self.tape.marks.as_ref().map(Vec::len));
            let depth = self.depth;
            let outcome = self.tagged(field, tag, next..next + count);
            if let (Some(at), Some(marks), true) = (marks, &mut self.tape.marks, count > 0 && field.name != Sym::NONE) {
                let bytes = self.tape.entries[next].start..self.tape.entries[next + count - 1].value.end;
                let node = outcome.is_ok().then_some(node);
                marks.insert(at, Mark { name: field.name, bytes, depth, secret: field.secret, node, merged: 0..0 });
            }
            outcome.map_err(|trail| trail.in_field(schema.name(field.name)))?;
            next += count;
        }
        self.tape.entries.truncate(first);
        if !unknown.is_empty() {
            self.push_bytes(message.unknown, &unknown);
        }
        Ok(())
    }

    /// Adds the declared fields to the tape's entries, by number, and returns the bytes of the others.
    fn list_entries(&mut self, message: &Message) -> Decoded<Vec<u8>> {
        let (first, mut unknown) = (self.tape.entries.len(), Vec::new());
        for part in std::mem::take(&mut self.earlier_parts) {
            let window = self.reader.window(self.tape.entries[part].value.clone());
            let last = std::mem::replace(&mut self.reader, window);
            self.list_part(message, &mut unknown)?;
            self.reader = last;
        }
        self.list_part(message, &mut unknown)?;
        if !self.tape.entries[first..].is_sorted_by_key(|it| it.number) {
            self.tape.entries[first..].sort_by_key(|it| it.number);
            self.reader.irregular = true;
        }
        Ok(unknown)
    }

    fn list_part(&mut self, message: &Message, unknown: &mut Vec<u8>) -> Decoded {
        while let rest @ [_, ..] = self.reader.rest() {
            let entry = Entry::read(&mut self.reader)?;
            if !message.tag(entry.number).is_some_and(|tag| accepts(tag, &entry)) {
                unknown.extend_from_slice(&rest[..rest.len() - self.reader.rest().len()]);
            } else if self.tape.entries.len() < MAX_VALUES {
                // Unknown fields are written last.
                self.reader.irregular |= !unknown.is_empty();
                self.tape.entries.push(entry);
            } else {
                return Err(DecodeFault::TooManyValues.into());
            }
        }
        Ok(())
    }

    /// A member of a `oneof` clears the others, so only what comes after the last entry of any other counts.
    fn drop_overridden(&mut self, message: &Message, first: usize) {
        for &oneof in &message.oneofs {
            let is_member = |it: &Entry| message.tag(it.number).is_some_and(|tag| tag.oneof == Some(oneof));
            let members = || self.tape.entries[first..].iter().filter(|it| is_member(it));
            let Some(winner) = members().max_by_key(|it| it.start) else { continue };
            if let Some(cleared) = members().filter(|it| it.number != winner.number).map(|it| it.start).max() {
                let kept: Vec<_> =
                    self.tape.entries.drain(first..).filter(|it| it.start > cleared || !is_member(it)).collect();
                self.tape.entries.extend(kept);
                self.reader.irregular = true;
            }
        }
    }

    fn tagged(&mut self, field: &Field, tag: Tag, entries: Range<usize>) -> Decoded {
        let item = tag.item(&field.ty);
        if tag.label.is_list() {
            return self.repeated(field.name, tag, item, entries);
        }
        self.reader.irregular |= entries.len() > 1 || (entries.is_empty() && tag.label == Label::Required);
        match (self.tape.entries[entries.clone()].last().map(|it| it.value.clone()), item) {
            (Some(mut value), _) => {
                let bytes = self.reader.window(value.clone()).rest();
                self.reader.irregular |= tag.label == Label::Implicit
                    && (bytes.is_empty() || tag.form != Form::Delimited && bytes.iter().all(|&byte| byte == 0));
                // The last value counts, but the occurrences of a message are merged.
                if entries.len() > 1 && self.is_message(item) {
                    self.earlier_parts = entries.start..entries.end - 1;
                }
                let key = Some(field.name).filter(|&name| name != Sym::NONE);
                return self.one_value(key, tag.form, item, &mut value);
            }
            (None, _) if field.name == Sym::NONE => {}
            (None, _) if tag.label == Label::Optional || matches!(item, Type::Record(_)) => {
                self.push(field.name, Data::Null)
            }
            (None, Type::Text(_)) => self.push_text(field.name, ""),
            (None, Type::Bytes(_)) => self.push_bytes(field.name, &[]),
            (None, _) => self.push_number(field.name, item, 0),
        }
        Ok(())
    }

    fn is_message(&self, ty: &Type) -> bool {
        let Type::Record(id) = ty else { return false };
        matches!(self.codec.schema.record(*id).fields[..], [Field { name: Sym::NONE, ty: Type::Protobuf(_), .. }])
    }

    fn repeated(&mut self, key: Sym, tag: Tag, item: &Type, mut entries: Range<usize>) -> Decoded {
        self.reader.irregular |= tag.is_packed() && entries.len() > 1;
        let mut left = 0..0;
        self.items(key, |decoder, _| {
            while left.is_empty() {
                let Some(index) = entries.next() else { return Ok(false) };
                let Entry { wire_type, value, .. } = decoder.tape.entries[index].clone();
                left = value;
                if tag.form == Form::Delimited {
                    break;
                }
                decoder.reader.irregular |= left.is_empty() || tag.is_packed() != (wire_type == DELIMITED);
            }
            decoder.one_value(Some(Sym::NONE), tag.form, item, &mut left)?;
            Ok(true)
        })
    }

    /// Reads a value off the front of `range`, and merges one without a key. On failure the reader stays where the fault is.
    fn one_value(&mut self, key: Option<Sym>, form: Form, ty: &Type, range: &mut Range<usize>) -> Decoded {
        let (is_merged, key) = (key.is_none(), key.unwrap_or(Sym::NONE));
        let window = self.reader.window(range.clone());
        let outer = std::mem::replace(&mut self.reader, window);
        match (form, ty) {
            (Form::Varint, _) => self.reader.int(VARINT).map(|number| self.push_number(key, ty, number))?,
            (Form::ZigZag, Type::Int(int)) => {
                let wide = self.reader.int(VARINT)?;
                // Cut to its width first, or a surplus bit would be shifted in.
                let raw = Int { signed: false, ..*int }.extend(wide as u64) as u64;
                self.reader.irregular |= raw != wide as u64;
                self.push_number(key, ty, crate::native::unzigzag(raw));
            }
            _ if is_merged => self.merged(ty)?,
            _ => self.any(key, ty)?,
        }
        let is_cut_short = form == Form::Delimited && !self.reader.rest().is_empty();
        range.start = if form == Form::Delimited { range.end } else { self.reader.position() };
        let inner = std::mem::replace(&mut self.reader, outer);
        self.reader.irregular |= inner.irregular || is_cut_short;
        Ok(())
    }

    fn push_number(&mut self, key: Sym, ty: &Type, number: i64) {
        let (data, kept) = match ty {
            Type::F32(_) => (Data::F32(0.0), 0),
            Type::F64(_) => (Data::F64(0.0), 0),
            Type::Int(int) => (integer(*int, int.extend(number as u64)), int.extend(number as u64)),
            Type::Enum(it) => {
                let kept = it.int.extend(number as u64);
                (it.label(kept).map_or(Data::Int(kept), |label| Data::Label(label, kept)), kept)
            }
            _ => (Data::Bool(number != 0), (number != 0).into()),
        };
        self.reader.irregular |= kept != number;
        self.push(key, data);
    }
}
