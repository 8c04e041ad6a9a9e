//! Protobuf's wire format, below any message's layout.

use std::ops::Range;

use super::{DecodeFault, Reader};
use crate::schema::Int;
use crate::schema::protobuf::HIGHEST_NUMBER;

pub(crate) const VARINT: Int = Int { bits: 64, signed: false, order: None };
pub(crate) const DELIMITED: u8 = 2;
const GROUP_START: u8 = 3;
const GROUP_END: u8 = 4;

/// One field as it stands on the wire.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub number: u32,
    pub wire_type: u8,
    /// Of its tag.
    pub start: usize,
    /// Without its tag and length.
    pub value: Range<usize>,
}

impl Entry {
    pub fn read(reader: &mut Reader) -> Result<Entry, DecodeFault> {
        let entry = Entry::read_flat(reader)?;
        if entry.wire_type == GROUP_END {
            return Err(DecodeFault::BadTag(u64::from(entry.number) << 3 | u64::from(GROUP_END)));
        }
        let mut open_groups = usize::from(entry.wire_type == GROUP_START);
        while open_groups > 0 {
            match Entry::read_flat(reader)?.wire_type {
                GROUP_START => open_groups += 1,
                GROUP_END => open_groups -= 1,
                _ => {}
            }
        }
        Ok(entry)
    }

    /// Takes the start and the end of a group for fields.
    fn read_flat(reader: &mut Reader) -> Result<Entry, DecodeFault> {
        let (tag_start, tag) = (reader.position(), reader.int(VARINT)? as u64);
        let (wire_type, mut start) = (tag as u8 & 7, reader.position());
        match wire_type {
            _ if !(1..=HIGHEST_NUMBER as u64).contains(&(tag >> 3)) => return Err(DecodeFault::BadTag(tag)),
            0 => _ = reader.int(VARINT)?,
            1 => _ = reader.take(8)?,
            5 => _ = reader.take(4)?,
            DELIMITED => {
                let length = reader.int(VARINT)?;
                start = reader.position();
                reader.take(usize::try_from(length).unwrap_or(usize::MAX))?;
            }
            GROUP_START | GROUP_END => {}
            _ => return Err(DecodeFault::BadTag(tag)),
        }
        Ok(Entry { number: (tag >> 3) as u32, wire_type, start: tag_start, value: start..reader.position() })
    }
}

/// The numbers of a message's fields, as far as it can be read.
pub fn field_numbers(message: &[u8]) -> impl Iterator<Item = u32> {
    let mut reader = Reader::new(message);
    std::iter::from_fn(move || Entry::read(&mut reader).ok().map(|entry| entry.number))
}
