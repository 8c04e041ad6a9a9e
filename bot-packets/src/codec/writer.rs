//! Appends numbers and byte runs to a buffer.

use crate::schema::{ByteOrder, Int};

/// Values are written by their low bits: callers check ranges first.
#[derive(Debug)]
pub struct Writer<'a> {
    /// The buffer, with whatever it held before.
    pub bytes: &'a mut Vec<u8>,
}

impl<'a> Writer<'a> {
    /// Goes on at the end of `bytes`.
    #[inline]
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Writer { bytes }
    }

    /// Bytes as they are, with no length.
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// One byte, 0 or 1.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.bytes.push(value.into());
    }

    /// An integer of that type; a varint in its shortest form.
    #[inline]
    pub fn int(&mut self, int: Int, value: i64) {
        let word = match int.order {
            None => return self.padded_varint(int, value, 1),
            Some(ByteOrder::Big) => (value << (64 - int.bits)).to_be_bytes(),
            Some(ByteOrder::Little) => value.to_le_bytes(),
        };
        // A whole word and a cut is quicker than a copy of unknown length.
        let end = self.bytes.len() + usize::from(int.bits / 8);
        self.put(&word);
        self.bytes.truncate(end);
    }

    /// A varint of at least `width` bytes.
    #[inline]
    pub fn padded_varint(&mut self, int: Int, value: i64, mut width: u8) {
        let mut raw = Int { signed: false, ..int }.extend(value as u64) as u64;
        while raw >= 0x80 || width > 1 {
            self.bytes.push(raw as u8 | 0x80);
            raw >>= 7;
            width = width.saturating_sub(1);
        }
        self.bytes.push(raw as u8);
    }

    /// An IEEE 754 number of four bytes.
    #[inline]
    pub fn f32(&mut self, order: ByteOrder, value: f32) {
        self.int(Int { bits: 32, signed: false, order: Some(order) }, value.to_bits().into());
    }

    /// An IEEE 754 number of eight bytes.
    #[inline]
    pub fn f64(&mut self, order: ByteOrder, value: f64) {
        self.int(Int { bits: 64, signed: false, order: Some(order) }, value.to_bits() as i64);
    }
}
