//! Decodes JSON and msgpack. Their parsers show each value to a visitor, which puts it straight on the tape.

use std::fmt::{self, Write};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Decoder, narrow};
use crate::codec::document::EXTENSION;
use crate::codec::scope::Bound;
use crate::codec::{Codec, Data, DecodeFault, Decoded, MAX_DOCUMENT_DEPTH, MAX_VALUES, Tape, Value};
use crate::schema::{Condition, Format, RecordId, Sym, Test};

/// The keys of an object that are wanted. `None` is all of them, and otherwise no list's items are.
type Wanted<'a> = Option<&'a [Condition]>;

/// The wanted keys within a member, if that member is wanted at all.
fn wanted_within(conditions: &[Condition], is_it: impl Fn(Sym) -> bool) -> Option<&[Condition]> {
    conditions
        .iter()
        .find(|it| is_it(it.key))
        .map(|it| if let Test::Within(inner) = &it.test { &inner[..] } else { &[] })
}

impl Codec<'_> {
    /// Returns how many bytes the value took.
    pub(in crate::codec) fn read_document(self, format: Format, bytes: &[u8], tape: &mut Tape) -> Decoded<usize> {
        let mut decoder = Decoder::new(self, bytes, tape);
        decoder.document(Sym::NONE, format)?;
        Ok(decoder.reader.position())
    }
}

impl<'a> Decoder<'a> {
    #[inline(never)]
    pub fn document(&mut self, key: Sym, format: Format) -> Decoded {
        let wanted = self.wanted().map(|keys| wanted_within(keys, |it| it == key).unwrap_or_default());
        self.parse(format, Shape::Any(key), wanted)
    }

    #[inline(never)]
    pub(super) fn merged_object(&mut self, format: Format) -> Decoded {
        self.parse(format, Shape::Object, self.wanted())
    }

    #[inline(never)]
    pub(super) fn named_items(&mut self, format: Format, record: RecordId) -> Decoded {
        self.parse(format, Shape::Items(&self.codec.schema.record(record).keys), self.wanted())
    }

    #[inline(never)]
    pub(super) fn item_record(&mut self, key: Sym, format: Format, record: RecordId) -> Decoded {
        self.container(key, Data::Record(record), |decoder| decoder.named_items(format, record))
    }

    /// Values in structs within the packet are few, and are read whole.
    fn wanted(&self) -> Wanted<'a> {
        self.probed.filter(|_| self.depth == 1)
    }

    fn parse(&mut self, format: Format, shape: Shape<'a>, wanted: Wanted<'a>) -> Decoded {
        // Spaces, escapes and the widths of numbers are not kept.
        self.reader.irregular = true;
        let bytes = self.reader.rest();
        let first_node = self.tape.nodes.len();
        let mut reading = Reading { decoder: self, may_stop: format == Format::Json, has_stopped: false };
        let visitor = Fill { reading: &mut reading, shape, wanted, depth: 0 };
        let outcome = match format {
            Format::Json => {
                // Checking all the text at once is quicker than checking each string. A packet whose text breaks off
                // can still be named by its start.
                let (text, broken) = match str::from_utf8(bytes) {
                    Ok(text) => (text, None),
                    Err(error) => (str::from_utf8(&bytes[..error.valid_up_to()]).unwrap_or_default(), Some(error)),
                };
                let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
                match (visitor.deserialize(&mut parser).and_then(|()| parser.end()), broken) {
                    _ if reading.has_stopped => Ok(bytes.len()),
                    (_, Some(error)) => Err(format!("it is not UTF-8 from byte {}", error.valid_up_to())),
                    (parsed, None) => parsed.map(|()| bytes.len()).map_err(|error| error.to_string()),
                }
            }
            Format::Msgpack => {
                let mut rest = bytes;
                let mut parser = rmp_serde::Deserializer::new(&mut rest);
                // This is for the values that are skipped, which the visitor never sees.
                parser.set_max_depth(MAX_DOCUMENT_DEPTH + 3);
                visitor.deserialize(&mut parser).map(|()| bytes.len() - rest.len()).map_err(msgpack_problem)
            }
        };
        match outcome {
            Ok(length) => Ok(self.reader.take(length).map(drop)?),
            Err(problem) => {
                self.tape.nodes.truncate(first_node);
                Err(DecodeFault::BadDocument(format, problem).into())
            }
        }
    }

    fn push_key(&mut self, key: impl fmt::Display, data: fn(std::ops::Range<u32>) -> Data) {
        let start = self.tape.text.len();
        let _ = write!(self.tape.text, "{key}");
        self.push(Sym::NONE, data(narrow(start..self.tape.text.len())));
    }

    /// Lets switches and counts consult the value that was just pushed at `node`.
    fn bind_pushed(&mut self, key: Sym, node: usize) {
        let schema = self.codec.schema;
        if schema.is_consulted(key) {
            let value = Value { schema, tape: self.tape, node };
            let number =
                value.as_i64().or(matches!(self.tape.nodes[node].data, Data::Bool(_)).then(|| value.is_true().into()));
            let label = value.as_str().and_then(|text| schema.symbol(text));
            self.tape.scope.bind(Sym::NONE, key, Bound { number, label });
        }
    }
}

fn msgpack_problem(error: rmp_serde::decode::Error) -> String {
    use rmp_serde::decode::Error::{InvalidDataRead, InvalidMarkerRead, TypeMismatch};
    match error {
        InvalidDataRead(_) | InvalidMarkerRead(_) => "the bytes end within the value".into(),
        TypeMismatch(marker) => format!("the byte {:#04x} begins no value", marker.to_u8()),
        other => other.to_string(),
    }
}

struct Reading<'d, 'a> {
    decoder: &'d mut Decoder<'a>,
    /// It is known where the value ends without reading it all.
    may_stop: bool,
    /// All that was wanted has been read, so the parser's complaint about the rest is no fault.
    has_stopped: bool,
}

/// What the next value must be, and where it goes.
#[derive(Clone, Copy)]
enum Shape<'a> {
    /// Anything, under this key.
    Any(Sym),
    /// An object, whose entries join the record that is being read.
    Object,
    /// A list, whose items join that record under these keys. The last is for a list of any others.
    Items(&'a [Sym]),
}

struct Fill<'r, 'd, 'a> {
    reading: &'r mut Reading<'d, 'a>,
    shape: Shape<'a>,
    wanted: Wanted<'a>,
    depth: usize,
}

impl<'d, 'a> Fill<'_, 'd, 'a> {
    fn inner(&mut self, key: Sym, wanted: Wanted<'a>) -> Fill<'_, 'd, 'a> {
        Fill { reading: self.reading, shape: Shape::Any(key), wanted, depth: self.depth + 1 }
    }

    /// The key of a value that need not be of one kind. The error quotes no value, which might be a secret.
    fn key<E: Error>(&self) -> Result<Sym, E> {
        match self.shape {
            Shape::Any(key) => Ok(key),
            Shape::Object => Err(E::custom("expected an object")),
            Shape::Items(_) => Err(E::custom("expected a list")),
        }
    }

    fn scalar<E: Error>(self, data: Data) -> Result<(), E> {
        self.key().map(|key| self.reading.decoder.push(key, data))
    }

    /// Pushes a list or an object, which `fill` gives its children and its final form.
    fn container<E: Error>(&mut self, key: Sym, fill: impl FnOnce(&mut Self) -> Result<Data, E>) -> Result<(), E> {
        if self.depth >= MAX_DOCUMENT_DEPTH {
            return Err(E::custom(format_args!("values nest more than {MAX_DOCUMENT_DEPTH} deep")));
        }
        let node = self.reading.decoder.tape.nodes.len();
        self.reading.decoder.push(key, Data::Map);
        let data = fill(self)?;
        let nodes = &mut self.reading.decoder.tape.nodes;
        nodes[node].span = (nodes.len() - node - 1) as u32;
        nodes[node].data = data;
        Ok(())
    }

    fn list<'de, A: SeqAccess<'de>>(&mut self, key: Sym, mut items: A) -> Result<(), A::Error> {
        self.container(key, |fill| {
            let mut length = 0;
            if fill.wanted.is_some() {
                while items.next_element::<IgnoredAny>()?.is_some() {}
            } else {
                while items.next_element_seed(fill.inner(Sym::NONE, None))?.is_some() {
                    length += 1;
                }
            }
            Ok(if length == 0 { Data::EmptyList } else { Data::List(length) })
        })
    }

    fn named_items<'de, A: SeqAccess<'de>>(&mut self, keys: &[Sym], mut items: A) -> Result<(), A::Error> {
        let mut unseen = self.wanted.map(|wanted| wanted.iter().filter(|it| keys.contains(&it.key)).count());
        for &key in &keys[..keys.len() - 1] {
            if self.stops_at(unseen) {
                return Ok(());
            }
            let within = self.wanted.map(|wanted| wanted_within(wanted, |it| it == key));
            unseen = unseen.map(|unseen| unseen - usize::from(within.flatten().is_some()));
            if items.next_element_seed(self.inner(key, within.map(Option::unwrap_or_default)))?.is_none() {
                self.reading.decoder.push_integer(key, None);
            }
        }
        if !self.stops_at(unseen) {
            self.list(Sym::REST, items)?;
            self.reading.decoder.tape.nodes.pop_if(|it| it.key == Sym::REST && matches!(it.data, Data::EmptyList));
        }
        Ok(())
    }

    fn entries<'de, A: MapAccess<'de>>(&mut self, mut entries: A) -> Result<(), A::Error> {
        let schema = self.reading.decoder.codec.schema;
        let mut unseen = self.wanted.map(<[_]>::len);
        while !self.stops_at(unseen) && entries.next_key_seed(Key(self.reading.decoder))?.is_some() {
            let Some(wanted) = self.wanted else {
                entries.next_value_seed(self.inner(Sym::NONE, None))?;
                continue;
            };
            let tape = &mut *self.reading.decoder.tape;
            let name = Value { schema, tape, node: tape.nodes.len() - 1 }.as_str();
            if let Some(within) = wanted_within(wanted, |key| name == Some(schema.name(key))) {
                entries.next_value_seed(self.inner(Sym::NONE, Some(within)))?;
                unseen = unseen.map(|unseen| unseen.saturating_sub(1));
            } else {
                tape.nodes.pop();
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    /// Whether the outermost value can be left here, with that many of its wanted keys still to come.
    fn stops_at(&mut self, unseen: Option<usize>) -> bool {
        let stops = unseen == Some(0) && self.depth == 0 && self.reading.may_stop;
        self.reading.has_stopped |= stops;
        stops
    }
}

impl<'de> DeserializeSeed<'de> for Fill<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        let Fill { reading, shape, wanted, depth } = self;
        let node = reading.decoder.tape.nodes.len();
        if node > MAX_VALUES {
            return Err(D::Error::custom(format_args!("there are more than {MAX_VALUES} values")));
        }
        parser.deserialize_any(Fill { reading: &mut *reading, shape, wanted, depth })?;
        if let Shape::Any(key) = shape
            && key != Sym::NONE
        {
            reading.decoder.bind_pushed(key, node);
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Fill<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.scalar(Data::Nil)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.scalar(Data::Bool(value))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.scalar(Data::Int(number))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.scalar(i64::try_from(number).map_or(Data::Wide(number), Data::Int))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.scalar(Data::F64(number))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.key().map(|key| self.reading.decoder.push_text(key, text))
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<(), E> {
        self.key().map(|key| self.reading.decoder.push_bytes(key, bytes))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, items: A) -> Result<(), A::Error> {
        match self.shape {
            Shape::Items(keys) => self.named_items(keys, items),
            _ => self.list(self.key()?, items),
        }
    }

    fn visit_map<A: MapAccess<'de>>(mut self, entries: A) -> Result<(), A::Error> {
        match self.shape {
            Shape::Object => self.entries(entries),
            _ => self.container(self.key()?, |fill| fill.entries(entries).map(|()| Data::Map)),
        }
    }

    /// This is how the msgpack parser shows an extension: as a list of its type and its bytes.
    fn visit_newtype_struct<D: Deserializer<'de>>(mut self, extension: D) -> Result<(), D::Error> {
        self.container(self.key()?, |fill| {
            fill.reading.decoder.push_key(EXTENSION, Data::Key);
            fill.inner(Sym::NONE, None).deserialize(extension).map(|()| Data::Map)
        })
    }
}

/// Pushes an object's key.
struct Key<'d, 'a>(&'d mut Decoder<'a>);

impl<'de> DeserializeSeed<'de> for Key<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl Visitor<'_> for Key<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key that is text or an integer")
    }

    fn visit_str<E>(self, key: &str) -> Result<(), E> {
        let start = self.0.tape.text.len();
        self.0.tape.text.push_str(key);
        self.0.push(Sym::NONE, Data::Key(narrow(start..start + key.len())));
        Ok(())
    }

    fn visit_i64<E>(self, key: i64) -> Result<(), E> {
        self.0.push_key(key, Data::NumberKey);
        Ok(())
    }

    fn visit_u64<E>(self, key: u64) -> Result<(), E> {
        self.0.push_key(key, Data::NumberKey);
        Ok(())
    }
}
