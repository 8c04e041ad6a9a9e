//! Encodes JSON and msgpack, straight from a source.

use rmp::encode as msgpack;

use super::{Encoder, out_of_range};
use crate::codec::document::{BINARY, EXTENSION};
use crate::codec::scope::Bound;
use crate::codec::{Arg, EncodeFault, Encoded, Input, MAX_DOCUMENT_DEPTH, Source, WIDE_INTEGER, Within};
use crate::codec::{write_json_plainly, write_json_text};
use crate::schema::{Format, Int, RecordId, Sym};

fn unwritable<T>(reason: impl Into<String>) -> Encoded<T> {
    Err(EncodeFault::Unwritable(reason.into()).into())
}

/// A key as text, if it is any.
fn name_of(key: Input<'_>) -> Option<&str> {
    match key {
        Input::Text(name) => Some(name),
        Input::Bytes(name) => str::from_utf8(name).ok(),
        _ => None,
    }
}

/// Where in a value the encoder is.
#[derive(Clone, Copy)]
struct Level {
    format: Format,
    depth: usize,
}

impl Level {
    fn deeper(self) -> Encoded<Level> {
        if self.depth == MAX_DOCUMENT_DEPTH {
            return unwritable(format!("values nest more than {MAX_DOCUMENT_DEPTH} deep, or hold themselves"));
        }
        Ok(Level { depth: self.depth + 1, ..self })
    }
}

impl Encoder<'_> {
    pub fn document(&mut self, format: Format, source: &impl Source) -> Encoded {
        self.any_value(Level { format, depth: 0 }, source)
    }

    /// Lets switches and counts consult a JSON or msgpack value.
    pub fn bind_input(&mut self, key: Sym, input: Input) {
        let schema = self.codec.schema;
        self.bind(Sym::NONE, key, || match input {
            Input::Bool(value) => Bound::number(value.into()),
            Input::Int(number) => Bound::number(number as i64),
            other => Bound { number: None, label: name_of(other).and_then(|text| schema.symbol(text)) },
        });
    }

    /// Whether a key belongs to a field of the innermost record, and so not to the object that is merged into it.
    fn is_declared(&self, name: &str) -> bool {
        let schema = self.codec.schema;
        schema.record(self.record).keys.iter().any(|&key| schema.name(key) == name)
    }

    pub(super) fn has_undeclared(&self, source: &impl Source) -> bool {
        let schema = self.codec.schema;
        let members = source.members();
        let conditions = self.conditions.iter().map(|it| schema.name(it.key));
        members.iter().map(|it| it.0.as_str()).chain(conditions).any(|name| !self.is_declared(name))
    }

    pub(super) fn merged_object(&mut self, format: Format, source: &impl Source) -> Encoded {
        self.object(Level { format, depth: 1 }, source, true)
    }

    /// Items that are absent at the end are left out, and the others are null. Returns how many members it found.
    pub(super) fn named_items<S: Source>(&mut self, format: Format, record: RecordId, source: &S) -> Encoded<usize> {
        let schema = self.codec.schema;
        let level = Level { format, depth: 1 };
        let keys = &schema.record(record).keys;
        let keys = &keys[..keys.len() - 1];
        let rest = self.member(source, Sym::REST);
        let has_rest = rest.input() != Input::Absent;
        if has_rest {
            self.expect_list(&rest).map_err(|trail| trail.in_field("_rest"))?;
        }
        let is_sent = |&key: &Sym| self.member(source, key).input() != Input::Absent || self.test_of(key).is_some();
        let named = if has_rest { keys.len() } else { keys.iter().rposition(is_sent).map_or(0, |last| last + 1) };
        self.open_list(format, named + rest.items().len());
        let mut used = usize::from(has_rest);
        for (index, &key) in keys.iter().enumerate() {
            let member = self.member(source, key);
            used += usize::from(member.input() != Input::Absent);
            let stand_in = self.stand_in(key, member.input()).map_err(|trail| trail.in_field(schema.name(key)))?;
            self.bind_input(key, stand_in.as_ref().map_or(member.input(), Source::input));
            if index < named {
                self.member_value(level, key, &member).map_err(|trail| trail.in_field(schema.name(key)))?;
                self.after_value(format);
            }
        }
        self.within(Sym::REST, |encoder| encoder.items_of(level, &rest)).map_err(|trail| trail.in_field("_rest"))?;
        self.close(format, b']');
        Ok(used)
    }

    fn member_value(&mut self, level: Level, key: Sym, member: &impl Source) -> Encoded {
        if self.conditions.is_empty() {
            return self.any_value(level, member);
        }
        let stand_in = self.stand_in(key, member.input())?;
        self.within(key, |encoder| match stand_in {
            Some(stand_in) => encoder.any_value(level, &stand_in),
            None => encoder.any_value(level, member),
        })
    }

    fn any_value<S: Source>(&mut self, level: Level, source: &S) -> Encoded {
        // A table is a list if its keys are just 1, 2, 3 and so on.
        let is_sequence = || source.items().len() > 0 && source.items().len() == source.member_count();
        match source.input() {
            Input::Record => self.nested(|encoder| encoder.object(level.deeper()?, source, false)),
            Input::Table if !is_sequence() => self.nested(|encoder| encoder.object(level.deeper()?, source, false)),
            other if !self.conditions.is_empty() => {
                Err(EncodeFault::WrongKind { expected: "named fields", found: other.kind() }.into())
            }
            Input::List | Input::Table => self.nested(|encoder| {
                encoder.open_list(level.format, source.items().len());
                encoder.items_of(level.deeper()?, source)?;
                encoder.close(level.format, b']');
                Ok(())
            }),
            Input::Bytes(bytes) if S::TEXT_IS_BYTES || level.format == Format::Json => {
                self.scalar(level.format, str::from_utf8(bytes).map_or(Input::Bytes(bytes), Input::Text))
            }
            other => self.scalar(level.format, other),
        }
    }

    fn items_of(&mut self, level: Level, list: &impl Source) -> Encoded {
        for (index, item) in list.items().enumerate() {
            self.any_value(level, &item).map_err(|trail| trail.in_item(index))?;
            self.after_value(level.format);
        }
        Ok(())
    }

    fn object<S: Source>(&mut self, level: Level, source: &S, is_merged: bool) -> Encoded {
        let schema = self.codec.schema;
        let start = self.writer.bytes.len();
        // For msgpack this only keeps a place, as the number of entries comes first.
        self.writer.put(b"{");
        let mut count = 0;
        let conditions = self.conditions;
        for key in conditions.iter().map(|condition| condition.key) {
            let name = schema.name(key);
            if !(is_merged && self.is_declared(name)) && self.member(source, key).input() == Input::Absent {
                self.key_and_value(level, Input::Text(name), &Arg::ABSENT)?;
                count += 1;
            }
        }
        let mut is_wrapper = false;
        source.each_entry(|key, value| match name_of(key) {
            Some(name) if is_merged && self.is_declared(name) => Ok(()),
            Some(name @ (WIDE_INTEGER | BINARY | EXTENSION))
                if !is_merged && count == 0 && source.member_count() == 1 =>
            {
                is_wrapper = true;
                self.writer.bytes.truncate(start);
                self.wrapped(level.format, name, value).map_err(|trail| trail.in_field(name))
            }
            name => {
                count += 1;
                self.key_and_value(level, name.map_or(key, Input::Text), value)
            }
        })?;
        match level.format {
            _ if is_wrapper => {}
            Format::Json => self.close(Format::Json, b'}'),
            Format::Msgpack => {
                let mut header = [0; 5];
                let mut room = &mut header[..];
                let _ = msgpack::write_map_len(&mut room, count);
                let length = 5 - room.len();
                self.writer.bytes.splice(start..=start, header[..length].iter().copied());
            }
        }
        Ok(())
    }

    fn key_and_value(&mut self, level: Level, key: Input, value: &impl Source) -> Encoded {
        match (key, level.format) {
            (Input::Int(number), Format::Json) => self.scalar(Format::Json, Input::Text(&number.to_string()))?,
            (Input::Int(_) | Input::Text(_), format) => self.scalar(format, key)?,
            _ => return unwritable(format!("a key must be UTF-8 text or an integer, not {}", key.kind())),
        }
        if level.format == Format::Json {
            self.writer.put(b":");
        }
        let schema = self.codec.schema;
        let condition = self.conditions.iter().find(|it| key == Input::Text(schema.name(it.key)));
        let written = self.member_value(level, condition.map_or(Sym::NONE, |it| it.key), value);
        self.after_value(level.format);
        written.map_err(|trail| match key {
            Input::Int(number) => trail.in_field(&number.to_string()),
            other => trail.in_field(name_of(other).unwrap_or_default()),
        })
    }

    /// Writes the value that an object with only this key stands for.
    fn wrapped(&mut self, format: Format, key: &str, value: &impl Source) -> Encoded {
        match (key, format) {
            (WIDE_INTEGER, _) => match self.string(value)?.parse() {
                Ok(number) => self.scalar(format, Input::Int(number)),
                Err(_) => unwritable("expected the digits of an integer"),
            },
            (_, Format::Json) => unwritable("only msgpack has binary data and extensions"),
            (BINARY, _) => self.scalar(format, Input::Bytes(&self.bytes(value)?)),
            _ => {
                let mut items = value.items();
                let (Some(kind), Some(data), None) = (items.next(), items.next(), items.next()) else {
                    return unwritable("an extension is a list of its type and its bytes");
                };
                let kind = self.integer(Int::big(8, true), &kind)?;
                let data = self.bytes(&data)?;
                self.check_room(data.len())?;
                let _ = msgpack::write_ext_meta(self.writer.bytes, data.len() as u32, kind as i8);
                self.writer.put(&data);
                Ok(())
            }
        }
    }

    /// Writing to memory does not fail, so the msgpack library's results are dropped here and above.
    fn scalar(&mut self, format: Format, value: Input) -> Encoded {
        self.check_room(match value {
            Input::Text(text) => text.len(),
            Input::Bytes(bytes) => bytes.len(),
            _ => 0,
        })?;
        let out = &mut *self.writer.bytes;
        match (value, format) {
            (Input::Int(number), _) if !(i64::MIN.into()..=u64::MAX.into()).contains(&number) => {
                return out_of_range(number, i64::MIN, u64::MAX);
            }
            (Input::Absent | Input::Null, Format::Json) => out.extend_from_slice(b"null"),
            (Input::Bool(value), Format::Json) => write_json_plainly(&value, out),
            (Input::Int(number @ 0..), Format::Json) => write_json_plainly(&(number as u64), out),
            (Input::Int(number), Format::Json) => write_json_plainly(&(number as i64), out),
            (Input::Float(number), Format::Json) if number.is_finite() => write_json_plainly(&number, out),
            (Input::Float(_), Format::Json) => return unwritable("JSON has no NaN and no infinity"),
            (Input::Text(text), Format::Json) => write_json_text(text, out),
            (Input::Bytes(_), Format::Json) => return unwritable("JSON holds only text that is UTF-8"),
            (Input::Absent | Input::Null, _) => _ = msgpack::write_nil(out),
            (Input::Bool(value), _) => _ = msgpack::write_bool(out, value),
            (Input::Int(number @ 0..), _) => _ = msgpack::write_uint(out, number as u64),
            (Input::Int(number), _) => _ = msgpack::write_sint(out, number as i64),
            (Input::Float(number), _) => _ = msgpack::write_f64(out, number),
            (Input::Text(text), _) => _ = msgpack::write_str(out, text),
            (Input::Bytes(bytes), _) => _ = msgpack::write_bin(out, bytes),
            (other, _) => return unwritable(format!("{format} cannot hold {}", other.kind())),
        }
        Ok(())
    }

    fn open_list(&mut self, format: Format, length: usize) {
        match format {
            Format::Json => self.writer.put(b"["),
            Format::Msgpack => _ = msgpack::write_array_len(self.writer.bytes, length as u32),
        }
    }

    fn after_value(&mut self, format: Format) {
        if format == Format::Json {
            self.writer.put(b",");
        }
    }

    /// In JSON, the bracket takes the place of the last comma.
    fn close(&mut self, format: Format, bracket: u8) {
        if format == Format::Json {
            self.writer.bytes.pop_if(|last| *last == b',');
            self.writer.put(&[bracket]);
        }
    }
}
