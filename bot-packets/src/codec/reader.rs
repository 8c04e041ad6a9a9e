//! Reads numbers and byte runs, never past the end.

use super::DecodeFault;
use crate::schema::{ByteOrder, Int};

/// A cursor over bytes. A read that fails leaves it where it was.
#[derive(Debug, Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    pub(crate) irregular: bool,
}

impl<'a> Reader<'a> {
    /// Starts at the first byte.
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Reader { bytes, at: 0, irregular: false }
    }

    /// How many bytes have been read.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.at
    }

    /// The bytes that have not been read.
    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    /// A reader of part of the same bytes, whose positions are the same too.
    pub(crate) fn window(&self, range: std::ops::Range<usize>) -> Reader<'a> {
        Reader { bytes: &self.bytes[..range.end], at: range.start, irregular: self.irregular }
    }

    /// Whether something read so far was not in the form that a writer would give it.
    pub fn is_irregular(&self) -> bool {
        self.irregular
    }

    /// The next `count` bytes, without a copy.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], DecodeFault> {
        let rest = self.rest();
        let Some(taken) = rest.get(..count) else { return Err(DecodeFault::Short { needed: count, left: rest.len() }) };
        self.at += count;
        Ok(taken)
    }

    /// The next `N` bytes.
    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], DecodeFault> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N)?);
        Ok(array)
    }

    /// One byte, of which any value but 0 is true.
    #[inline(always)]
    pub fn bool(&mut self) -> Result<bool, DecodeFault> {
        let [byte] = self.array()?;
        self.irregular |= byte > 1;
        Ok(byte != 0)
    }

    /// An unsigned 64-bit value comes back as its bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn int(&mut self, int: Int) -> Result<i64, DecodeFault> {
        let raw = match (int.order, int.bits) {
            (None, _) => match self.bytes.get(self.at) {
                Some(&byte) if byte < 0x80 => {
                    self.at += 1;
                    return Ok(byte.into());
                }
                _ => self.long_varint(int)?,
            },
            (Some(order), 8) => self.fixed::<1>(order)?,
            (Some(order), 16) => self.fixed::<2>(order)?,
            (Some(order), 24) => self.fixed::<3>(order)?,
            (Some(order), 32) => self.fixed::<4>(order)?,
            (Some(order), _) => self.fixed::<8>(order)?,
        };
        Ok(int.extend(raw))
    }

    /// An IEEE 754 number of four bytes.
    #[inline(always)]
    pub fn f32(&mut self, order: ByteOrder) -> Result<f32, DecodeFault> {
        let value = f32::from_bits(self.fixed::<4>(order)? as u32);
        self.irregular |= value.is_nan() && value.to_bits() != f32::NAN.to_bits();
        Ok(value)
    }

    /// An IEEE 754 number of eight bytes.
    #[inline(always)]
    pub fn f64(&mut self, order: ByteOrder) -> Result<f64, DecodeFault> {
        let value = f64::from_bits(self.fixed::<8>(order)?);
        self.irregular |= value.is_nan() && value.to_bits() != f64::NAN.to_bits();
        Ok(value)
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self, order: ByteOrder) -> Result<u64, DecodeFault> {
        let mut word = [0; 8];
        word[..N].copy_from_slice(self.take(N)?);
        Ok(match order {
            ByteOrder::Big => u64::from_be_bytes(word) >> (64 - 8 * N),
            ByteOrder::Little => u64::from_le_bytes(word),
        })
    }

    #[inline(always)]
    fn long_varint(&mut self, int: Int) -> Result<u64, DecodeFault> {
        let (rest, longest) = (self.rest(), usize::from(int.bits).div_ceil(7));
        let mut raw = 0;
        for (index, &byte) in rest.iter().take(longest).enumerate() {
            raw |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                let spare_bits = index + 1 == longest && byte >> (usize::from(int.bits) - 7 * index) != 0;
                self.irregular |= byte == 0 || spare_bits;
                self.at += index + 1;
                return Ok(raw);
            }
        }
        let left = rest.len();
        Err(if left < longest { DecodeFault::Short { needed: left + 1, left } } else { DecodeFault::LongVarint })
    }
}
