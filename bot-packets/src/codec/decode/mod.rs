//! Bytes to a tape, by a packet's layout.

mod bitstream;
mod counts;
mod document;
mod marking;
mod naming;
mod partial;
mod protobuf;

use std::ops::Range;

use super::error::{DecodeError, DecodeFault, Decoded, Within};
use super::scope::Bound;
use super::tape::{Data, Node, Packet, Tape, Value};
use super::{Codec, MAX_DEPTH, MAX_VALUES, Reader};
use crate::schema::{
    Bits, Condition, Count, Enum, Field, Holder, Int, Native, PacketDef, Presence, RecordId, Sym, Type,
};
use crate::{Encoding, native};

impl<'a> Codec<'a> {
    /// Decodes a body. Bytes after the last field are kept as `_tail`.
    pub fn decode<'t>(self, def: &'t PacketDef, body: &[u8], tape: &'t mut Tape) -> Result<Packet<'t>, DecodeError>
    where
        'a: 't,
    {
        let mut decoder = Decoder::new(self, body, tape);
        let outcome = decoder.record_with_tail(Sym::NONE, def.record);
        let (irregular, offset) = (decoder.reader.irregular, decoder.reader.position());
        match outcome {
            Ok(()) => Ok(Packet { def, fields: Value { schema: self.schema, tape, node: 0 }, irregular }),
            Err(trail) => Err(DecodeError { packet: def.name.clone(), path: trail.path, offset, fault: trail.fault }),
        }
    }
}

pub(crate) struct Decoder<'a> {
    codec: Codec<'a>,
    pub reader: Reader<'a>,
    tape: &'a mut Tape,
    depth: usize,
    /// The tape's entries that hold the start of the protobuf message which is read next.
    earlier_parts: Range<usize>,
    /// The position after the first byte of the last `chained` item.
    chain_byte_end: usize,
    /// Fields are being marked, or read from a bit stream. One test of this keeps both out of the usual loop.
    is_unusual: bool,
    stream: Option<bitstream::Stream>,
    /// While a frame is being named: the only keys of the packet that are asked about.
    probed: Option<&'a [Condition]>,
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    fn new(codec: Codec<'a>, body: &'a [u8], tape: &'a mut Tape) -> Self {
        tape.clear();
        Decoder {
            codec,
            reader: Reader::new(body),
            is_unusual: tape.marks.is_some(),
            tape,
            depth: 0,
            earlier_parts: 0..0,
            chain_byte_end: 0,
            stream: None,
            probed: None,
        }
    }

    /// A packet, or a struct of a stated size. The reader stays before the tail.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record_with_tail(&mut self, key: Sym, record: RecordId) -> Decoded {
        self.container(key, self.data_of(record), |decoder| {
            decoder.fields_of(record)?;
            if let tail @ [_, ..] = decoder.reader.rest() {
                decoder.push_bytes(Sym::TAIL, tail);
            }
            Ok(())
        })
    }

    /// A record that can have any key is a map to those who read it.
    #[inline(always)]
    fn data_of(&self, record: RecordId) -> Data {
        if self.codec.schema.record(record).is_open { Data::Map } else { Data::Record(record) }
    }

    /// Pushes a number, which switches and counts can then consult.
    pub fn push_integer(&mut self, key: Sym, number: Option<i64>) {
        self.bind(Sym::NONE, key, || Bound { number, label: None });
        self.push(key, number.map_or(Data::Null, Data::Int));
    }

    #[inline(always)]
    pub fn push(&mut self, key: Sym, data: Data) {
        self.tape.nodes.push(Node { key, span: 0, data });
    }

    pub fn push_text(&mut self, key: Sym, text: &str) {
        let start = self.tape.text.len();
        self.tape.text.push_str(text);
        self.push(key, Data::Text(narrow(start..self.tape.text.len())));
    }

    pub fn push_bytes(&mut self, key: Sym, bytes: &[u8]) {
        let start = self.tape.bytes.len();
        self.tape.bytes.extend_from_slice(bytes);
        self.push(key, Data::Bytes(narrow(start..self.tape.bytes.len())));
    }

    #[inline(always)]
    fn bind(&mut self, owner: Sym, key: Sym, value: impl FnOnce() -> Bound) {
        if self.codec.schema.is_consulted(key) {
            self.tape.scope.bind(owner, key, value());
        }
    }

    /// Pushes a container whose children are what `fill` pushes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn container(&mut self, key: Sym, data: Data, fill: impl FnOnce(&mut Self) -> Decoded) -> Decoded {
        let (node, mark) = (self.tape.nodes.len(), self.tape.scope.mark());
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(DecodeFault::TooDeep.into());
        }
        self.push(key, data);
        if let Err(trail) = fill(self) {
            self.abandon(node);
            return Err(trail);
        }
        self.tape.nodes[node].span = (self.tape.nodes.len() - node - 1) as u32;
        self.tape.scope.unwind(mark);
        self.depth -= 1;
        self.check_size()
    }

    #[inline(always)]
    pub fn check_size(&self) -> Decoded {
        if self.tape.nodes.len() > MAX_VALUES { Err(DecodeFault::TooManyValues.into()) } else { Ok(()) }
    }

    #[inline(always)]
    fn fields_of(&mut self, record: RecordId) -> Decoded {
        self.fields(&self.codec.schema.record(record).fields)
    }

    fn fields(&mut self, fields: &[Field]) -> Decoded {
        let schema = self.codec.schema;
        if self.is_unusual {
            return fields.iter().try_for_each(|field| self.unusual_field(field));
        }
        for field in fields {
            let outcome =
                if field.name == Sym::NONE { self.merged(&field.ty) } else { self.value(field.name, &field.ty) };
            outcome.map_err(|trail| trail.in_field(schema.name(field.name)))?;
        }
        Ok(())
    }

    fn merged(&mut self, ty: &Type) -> Decoded {
        match ty {
            Type::Record(id) => self.fields_of(*id),
            Type::Bits(bits) => self.bits(Sym::NONE, bits),
            Type::Protobuf(message) => self.message(message),
            Type::Switch(switch) => self.merged(self.tape.scope.arm(switch)),
            Type::Optional(_, inner) => self.merged_trailing(inner),
            Type::Enclosed(enclosed) => self.enclosed(None, enclosed.0, &enclosed.1),
            Type::Native(Native::Document(format)) => self.merged_object(*format),
            Type::Items(format, id) => self.named_items(*format, *id),
            Type::Literal(text) => self.literal(*text),
            _ => Ok(()),
        }
    }

    /// Numbers are handled in line, since most fields are numbers. Unoptimised, that would overflow the stack.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&mut self, key: Sym, ty: &Type) -> Decoded {
        let data = match ty {
            Type::Bool => {
                let value = self.reader.bool()?;
                self.bind(Sym::NONE, key, || Bound::number(value.into()));
                Data::Bool(value)
            }
            Type::Int(int) => {
                let value = self.reader.int(*int)?;
                let is_chain_byte = self.reader.position() == self.chain_byte_end;
                self.bind(Sym::NONE, key, || Bound::number(if is_chain_byte { value & 0x7f } else { value }));
                integer(*int, value)
            }
            Type::F32(order) => Data::F32(self.reader.f32(*order)?),
            Type::F64(order) => Data::F64(self.reader.f64(*order)?),
            _ => return self.compound(key, ty),
        };
        self.push(key, data);
        Ok(())
    }

    fn compound(&mut self, key: Sym, ty: &Type) -> Decoded {
        match ty {
            Type::Text(count) => return self.text(key, *count),
            Type::Bytes(count) => self.run(*count).map(|bytes| self.push_bytes(key, bytes))?,
            Type::List(list) => return self.list(key, &list.0, list.1),
            Type::Optional(presence, inner) => return self.optional(key, *presence, inner),
            Type::Record(id) => return self.container(key, self.data_of(*id), |decoder| decoder.fields_of(*id)),
            Type::Enum(enumeration) => {
                let number = self.reader.int(enumeration.int)?;
                return self.push_enum(key, enumeration, number);
            }
            Type::Bits(bits) => {
                let node = self.tape.nodes.len();
                self.push(key, Data::Record(bits.record));
                self.bits(key, bits)?;
                self.tape.nodes[node].span = (self.tape.nodes.len() - node - 1) as u32;
            }
            Type::Switch(switch) => return self.any(key, self.tape.scope.arm(switch)),
            Type::Poly(tag, base) => return self.poly(key, *tag, *base),
            Type::Holder(holder) => return self.holder(key, holder),
            Type::Protobuf(it) => return self.container(key, Data::Record(it.record), |decoder| decoder.message(it)),
            Type::Native(native) => return native::decode(self, key, *native),
            Type::Items(format, id) => return self.item_record(key, *format, *id),
            Type::EncodedText(text) => return self.encoded_text(key, text.0, text.1),
            Type::Enclosed(enclosed) => return self.enclosed(Some(key), enclosed.0, &enclosed.1),
            _ => {
                self.bind(Sym::NONE, key, Bound::default);
                self.push(key, Data::Null);
            }
        }
        Ok(())
    }

    /// [`Self::value`] out of line, which keeps recursive frames small.
    #[inline(never)]
    fn any(&mut self, key: Sym, ty: &Type) -> Decoded {
        self.value(key, ty)
    }

    #[inline(always)]
    fn push_enum(&mut self, key: Sym, enumeration: &Enum, number: i64) -> Decoded {
        let label = enumeration.label(number);
        if label.is_none() && enumeration.closed {
            return Err(DecodeFault::UnknownKind(number).into());
        }
        self.bind(Sym::NONE, key, || Bound { number: Some(number), label });
        self.push(key, label.map_or(integer(enumeration.int, number), |label| Data::Label(label, number)));
        Ok(())
    }

    #[inline(never)]
    fn literal(&mut self, text: Sym) -> Decoded {
        let text = self.codec.schema.name(text).as_bytes();
        if !self.reader.rest().starts_with(text) {
            return Err(DecodeFault::NoLiteral.into());
        }
        Ok(self.reader.take(text.len()).map(drop)?)
    }

    fn text(&mut self, key: Sym, count: Count) -> Decoded {
        self.run(count).map(|bytes| self.push_decoded(key, bytes, self.codec.encoding))
    }

    #[inline]
    fn push_decoded(&mut self, key: Sym, bytes: &[u8], encoding: &'static Encoding) {
        let schema = self.codec.schema;
        let (text, broken) = encoding.decode_without_bom_handling(bytes);
        // Legacy encodings spell some characters in two ways.
        let respelt = || {
            encoding != encoding_rs::UTF_8
                && !bytes.is_ascii()
                && super::text::encode(&text, encoding).as_deref() != Some(bytes)
        };
        self.reader.irregular |= broken || respelt();
        self.bind(Sym::NONE, key, || Bound { number: None, label: schema.symbol(&text) });
        self.push_text(key, &text);
    }

    fn optional(&mut self, key: Sym, presence: Presence, inner: &Type) -> Decoded {
        let node = self.tape.nodes.len();
        let read = |decoder: &mut Self| decoder.any(key, inner);
        let present = match presence {
            Presence::Trailing => self.trailing(read)?,
            _ if self.reader.bool()? == matches!(presence, Presence::Flagged) => read(self).map(|()| true)?,
            _ => false,
        };
        if !present {
            self.any(key, &Type::Void)?;
        }
        self.note_if_hollow(present, node);
        Ok(())
    }

    fn merged_trailing(&mut self, inner: &Type) -> Decoded {
        let node = self.tape.nodes.len();
        let present = self.trailing(|decoder| decoder.merged(inner))?;
        self.note_if_hollow(present, node);
        Ok(())
    }

    /// What is present but has only null values, from `first` on, would be encoded as absent.
    #[inline]
    fn note_if_hollow(&mut self, present: bool, first: usize) {
        self.reader.irregular |= present && self.tape.nodes[first..].iter().all(|it| matches!(it.data, Data::Null));
    }

    /// Reads a value if bytes are left, and says whether it did. Zeros too few to hold it are padding.
    fn trailing(&mut self, read: impl FnOnce(&mut Self) -> Decoded) -> Decoded<bool> {
        if self.reader.rest().is_empty() {
            return Ok(false);
        }
        let (reader, depth) = (self.reader.clone(), self.depth);
        let (nodes, mark) = (self.tape.nodes.len(), self.tape.scope.mark());
        match read(self) {
            Err(_) if reader.rest().iter().all(|&byte| byte == 0) => {
                (self.reader, self.depth) = (reader, depth);
                self.tape.nodes.truncate(nodes);
                self.tape.scope.unwind(mark);
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }

    fn bits(&mut self, owner: Sym, bits: &Bits) -> Decoded {
        let raw = self.reader.int(bits.int)? as u64;
        for run in &bits.members {
            let value = run.int.unwrap_or(Int::big(1, false)).extend(raw >> run.shift);
            self.bind(owner, run.name, || Bound::number(value));
            self.push(run.name, run.int.map_or(Data::Bool(value != 0), |int| integer(int, value)));
        }
        if raw & bits.unnamed != 0 {
            self.push(Sym::REST, integer(bits.int, (raw & bits.unnamed) as i64));
        }
        Ok(())
    }

    fn poly(&mut self, key: Sym, int: Int, base: RecordId) -> Decoded {
        let (schema, tag) = (self.codec.schema, self.reader.int(int)?);
        let unknown = || DecodeFault::UnknownStruct { tag, base: schema.record(base).name.clone() };
        let id = schema.descendant_by_tag(base, tag).ok_or_else(unknown)?;
        self.container(key, self.data_of(id), |decoder| {
            decoder.push(Sym::CONCRETE, Data::Label(schema.record(id).tag.map_or(Sym::NONE, |it| it.1), tag));
            decoder.fields_of(id)
        })
    }

    fn holder(&mut self, key: Sym, holder: &Holder) -> Decoded {
        self.container(key, Data::Record(holder.record), |decoder| match decoder.reader.int(Int::VARINT)? {
            0 => {
                let node = decoder.tape.nodes.len();
                decoder.fields(std::slice::from_ref(&holder.inline))?;
                decoder.note_if_hollow(true, node);
                Ok(())
            }
            count if holder.many => {
                let count = decoder.checked_count(count - 1)?;
                decoder.list(holder.reference, &Type::Int(Int::VARINT), Count::Fixed(count))
            }
            id => {
                decoder.reader.irregular |= id < 0;
                decoder.push(holder.reference, Data::Int(id - 1));
                Ok(())
            }
        })
    }
}

#[inline(always)]
fn integer(int: Int, value: i64) -> Data {
    if value < 0 && !int.signed { Data::U64(value as u64) } else { Data::Int(value) }
}

fn narrow(range: Range<usize>) -> Range<u32> {
    range.start as u32..range.end as u32
}
