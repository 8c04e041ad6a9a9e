//! The packed header: a u16 of 14 id bits and the width of the length, perhaps a counter, and then the length.

use bot_packets::schema::Int;
use bot_packets::{DecodeFault, Reader, Writer};

use super::{Envelope, Header, Stated};
use crate::FrameError;

pub(super) const ID_BITS: u8 = 14;
pub(super) const LEAST_SIZE: usize = 2;
pub(super) const LONGEST_PAYLOAD: usize = (1 << 24) - 1;
const ID_AND_WIDTH: Int = Int::big(16, false);
const SEQUENCE: Int = Int::big(32, false);

fn least_width(length: usize) -> u8 {
    (usize::BITS - length.leading_zeros()).div_ceil(8) as u8
}

#[inline(always)]
pub(super) fn read(bytes: &[u8], prefix: usize, is_sequenced: bool) -> Result<Stated, DecodeFault> {
    let mut reader = Reader::new(bytes);
    reader.take(prefix)?;
    let width = (reader.int(ID_AND_WIDTH)? & 3) as u8;
    let sequence = if is_sequenced { Some(reader.int(SEQUENCE)? as u32) } else { None };
    let payload = if width == 0 { 0 } else { reader.int(Int::big(8 * width, false))? };
    let length_bytes = (width != least_width(payload as usize)).then_some(width);
    Ok(Stated {
        header: reader.position(),
        payload,
        envelope: Envelope { length_bytes, sequence, ..Envelope::default() },
    })
}

#[inline(always)]
pub(super) fn read_id(header: &[u8]) -> Result<u32, FrameError> {
    Ok(super::read_id(ID_AND_WIDTH, header)?.0 >> 2)
}

pub(super) fn write(header: Header, payload: usize, writer: &mut Writer) {
    let width = header.envelope.length_bytes.unwrap_or(0).clamp(least_width(payload), 3);
    writer.int(ID_AND_WIDTH, i64::from(header.id << 2 | u32::from(width)));
    if let Some(sequence) = header.envelope.sequence {
        writer.int(SEQUENCE, sequence.into());
    }
    if width > 0 {
        writer.int(Int::big(8 * width, false), payload as i64);
    }
}
