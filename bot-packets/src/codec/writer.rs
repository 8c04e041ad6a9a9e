//! Appends numbers and byte runs to a buffer.

use crate::schema::{ByteOrder, Int};

/// Values are written by their low bits: callers check ranges first.
#[derive(Debug)]
pub struct Writer<'a> {
    /// The buffer, with whatever it held before.
    pub bytes: &'a mut Vec<u8>,
    /// Set within a bit stream, where nothing starts at a byte's edge.
    pub(crate) packing: Option<Packing>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Packing {
    pub order: ByteOrder,
    /// How many bits of the last byte are still to be written.
    pub free: u8,
}

impl<'a> Writer<'a> {
    /// Goes on at the end of `bytes`.
    #[inline]
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Writer { bytes, packing: None }
    }

    /// Bytes as they are, with no length.
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        if self.packing.is_some() {
            return bytes.iter().for_each(|&byte| self.pack(byte.into(), 8));
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// One byte, 0 or 1.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        if self.packing.is_some() { self.pack(value.into(), 1) } else { self.bytes.push(value.into()) }
    }

    /// An integer of that type; a varint in its shortest form.
    #[inline]
    pub fn int(&mut self, int: Int, value: i64) {
        let word = match int.order {
            None => return self.padded_varint(int, value, 1),
            Some(_) if self.packing.is_some() => return self.pack(value as u64, int.bits),
            Some(ByteOrder::Big) => (value << (64 - int.bits)).to_be_bytes(),
            Some(ByteOrder::Little) => value.to_le_bytes(),
        };
        // A whole word and a cut is quicker than a copy of unknown length.
        let end = self.bytes.len() + usize::from(int.bits / 8);
        self.bytes.extend_from_slice(&word);
        self.bytes.truncate(end);
    }

    /// A varint of at least `width` bytes.
    #[inline]
    pub fn padded_varint(&mut self, int: Int, value: i64, mut width: u8) {
        let mut raw = Int { signed: false, ..int }.extend(value as u64) as u64;
        while raw >= 0x80 || width > 1 {
            self.put(&[raw as u8 | 0x80]);
            raw >>= 7;
            width = width.saturating_sub(1);
        }
        self.put(&[raw as u8]);
    }

    /// Adds the low `count` bits of `value` to the bit stream.
    #[cold]
    #[inline(never)]
    fn pack(&mut self, value: u64, count: u8) {
        let Some(Packing { order, free }) = &mut self.packing else { return };
        for index in 0..count {
            if *free == 0 {
                self.bytes.push(0);
                *free = 8;
            }
            *free -= 1;
            let (from, to) = if *order == ByteOrder::Big { (count - 1 - index, *free) } else { (index, 7 - *free) };
            let last = self.bytes.len() - 1;
            self.bytes[last] |= ((value >> from & 1) as u8) << to;
        }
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
