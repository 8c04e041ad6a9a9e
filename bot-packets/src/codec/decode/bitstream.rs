//! Decodes values that are packed bit by bit. It is apart from the usual walk, which so pays nothing for it.

use super::{Decoder, integer};
use crate::codec::scope::Bound;
use crate::codec::{Data, DecodeFault, Decoded, Reader};
use crate::schema::{ByteOrder, Count, Int, Presence, Sym, Type};

/// The part of a byte that the reader has passed, and the stream has not.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stream {
    order: ByteOrder,
    /// The bits that have been read are shifted out of it.
    byte: u8,
    left: u8,
}

const FLAG: Int = Int::big(1, false);

impl Decoder<'_> {
    /// It ends with its last byte, whose other bits are padding.
    pub(super) fn bit_stream(&mut self, key: Option<Sym>, order: ByteOrder, inner: &Type) -> Decoded {
        self.stream = Some(Stream { order, byte: 0, left: 0 });
        let was_unusual = std::mem::replace(&mut self.is_unusual, true);
        let outcome = match key {
            Some(key) => self.packed(key, inner),
            None => self.merged(inner),
        };
        self.is_unusual = was_unusual;
        self.reader.irregular |= self.stream.take().is_some_and(|stream| stream.byte != 0);
        outcome
    }

    /// An integer from the bit stream, if one is being read, and otherwise from the bytes.
    pub fn int(&mut self, int: Int) -> Decoded<i64> {
        let Some(stream) = &mut self.stream else { return Ok(self.reader.int(int)?) };
        if int.order.is_none() {
            return self.packed_varint(int);
        }
        let mut raw = 0;
        for index in 0..int.bits {
            if stream.left == 0 {
                [stream.byte] = self.reader.array()?;
                stream.left = 8;
            }
            stream.left -= 1;
            if stream.order == ByteOrder::Big {
                raw = raw << 1 | u64::from(stream.byte >> 7);
                stream.byte <<= 1;
            } else {
                raw |= u64::from(stream.byte & 1) << index;
                stream.byte >>= 1;
            }
        }
        Ok(int.extend(raw))
    }

    fn packed_varint(&mut self, int: Int) -> Decoded<i64> {
        let mut groups = [0; 10];
        for group in &mut groups[..usize::from(int.bits).div_ceil(7)] {
            *group = self.int(Int::U8)? as u8;
            if *group < 0x80 {
                break;
            }
        }
        let mut reader = Reader::new(&groups);
        let number = reader.int(int)?;
        self.reader.irregular |= reader.irregular;
        Ok(number)
    }

    /// Refuses a count that the rest of the packet could not hold at that many bits an item.
    fn packed_count(&mut self, count: Count, bits_each: usize) -> Decoded<usize> {
        let count = match count {
            Count::Prefix(int) => self.int(int)?,
            other => self.known_count(other)?.unwrap_or(0),
        };
        let left = self.reader.rest().len();
        let most = (8 * left + self.stream.map_or(0, |stream| stream.left.into())) / bits_each;
        Ok(usize::try_from(count).ok().filter(|&count| count <= most).ok_or(DecodeFault::BadCount { count, left })?)
    }

    fn packed_bytes(&mut self, count: Count) -> Decoded<Vec<u8>> {
        (0..self.packed_count(count, 8)?).map(|_| Ok(self.int(Int::U8)? as u8)).collect()
    }

    fn packed_float(&mut self, bits: u8) -> Decoded<Data> {
        let bytes = (self.int(Int::big(bits, false))? << (64 - bits)).to_be_bytes();
        let mut reader = Reader::new(&bytes);
        let order = ByteOrder::Big;
        let data = if bits == 32 { Data::F32(reader.f32(order)?) } else { Data::F64(reader.f64(order)?) };
        self.reader.irregular |= reader.irregular;
        Ok(data)
    }

    /// The schema lets only these types into a bit stream.
    pub(super) fn packed(&mut self, key: Sym, ty: &Type) -> Decoded {
        match ty {
            Type::Bool | Type::Int(_) => {
                let int = if let Type::Int(int) = ty { Some(*int) } else { None };
                let number = self.int(int.unwrap_or(FLAG))?;
                self.bind(Sym::NONE, key, || Bound::number(number));
                self.push(key, int.map_or(Data::Bool(number != 0), |int| integer(int, number)));
            }
            Type::F32(_) => self.packed_float(32).map(|data| self.push(key, data))?,
            Type::F64(_) => self.packed_float(64).map(|data| self.push(key, data))?,
            Type::Enum(it) => self.int(it.int).and_then(|number| self.push_enum(key, it, number))?,
            Type::Bytes(count) => self.packed_bytes(*count).map(|bytes| self.push_bytes(key, &bytes))?,
            Type::Text(count) => {
                self.packed_bytes(*count).map(|it| self.push_decoded(key, &it, self.codec.encoding))?
            }
            Type::EncodedText(text) => self.packed_bytes(text.0).map(|it| self.push_decoded(key, &it, text.1))?,
            Type::List(list) => {
                let length = self.packed_count(list.1, 1)?;
                self.items(key, |decoder, index| {
                    if index < length { decoder.packed(Sym::NONE, &list.0).map(|()| true) } else { Ok(false) }
                })?;
            }
            Type::Optional(presence, inner) => {
                let node = self.tape.nodes.len();
                let is_present = (self.int(FLAG)? != 0) == (*presence == Presence::Flagged);
                self.packed(key, if is_present { inner } else { &Type::Void })?;
                self.note_if_hollow(is_present, node);
            }
            Type::Switch(switch) => self.packed(key, self.tape.scope.arm(switch))?,
            // A struct's fields come back here one by one, and a zigzag number reads the stream itself.
            _ => self.any(key, ty)?,
        }
        Ok(())
    }
}
