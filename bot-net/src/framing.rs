//! Finds where frames begin and end, and writes their headers.

use bot_packets::schema::Int;
use bot_packets::{DecodeFault, Reader, Side, Writer};

use crate::FrameError;
use crate::error::within;

const PACKED_HEADER: Int = Int::big(16, false);
const SEQUENCE: Int = Int::big(32, false);
const LONGEST_PACKED_ID: u32 = (1 << 14) - 1;
/// What UDP can carry over IPv4.
pub(crate) const LONGEST_DATAGRAM: usize = 65_507;
/// Stands for a datagram without the prefix or an id, or with this very id.
/// All of it is the body, so it costs nothing else and is kept.
pub(crate) const FOREIGN_ID: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Prefixed {
        length: Int,
        counts_itself: bool,
        id: Int,
    },
    PackedHeader {
        client_sequence: bool,
    },
    /// `prefixes` are by sender.
    Datagram {
        prefixes: [Prefix; 2],
        id: Int,
    },
    /// Any other, which the dialect's [`Shape`](crate::shape::Shape) cuts and writes instead.
    Shaped,
}

/// The constant bytes that open a datagram.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Prefix {
    bytes: [u8; 8],
    length: u8,
}

impl Prefix {
    pub fn new(bytes: &[u8]) -> Option<Prefix> {
        let mut prefix = Prefix { length: bytes.len() as u8, ..Prefix::default() };
        prefix.bytes.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(prefix)
    }

    fn get(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    /// Reads the prefix if an id follows it.
    fn header(self, id: Int, reader: &mut Reader) -> Result<(i64, Option<u32>, Envelope), DecodeFault> {
        if reader.rest().is_empty() {
            return Err(DecodeFault::Short { needed: 1, left: 0 });
        }
        let stated = reader.rest().strip_prefix(self.get()).and_then(|rest| read_id(id, rest).ok());
        let is_ours = stated.is_some_and(|it| it.0 != FOREIGN_ID);
        reader.take(if is_ours { self.get().len() } else { 0 })?;
        Ok((reader.rest().len() as i64, (!is_ours).then_some(FOREIGN_ID), Envelope::default()))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Framing {
    pub layout: Layout,
    pub max_frame: usize,
}

/// What a frame's header holds besides its id and length.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Envelope {
    /// The width of a length that took more bytes than it needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length_bytes: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<u32>,
    /// The frame came out of the container packet before it, so it has no bytes of its own on the wire.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contained: bool,
}

/// A whole frame at the front of a buffer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cut {
    /// Where the payload starts. Ciphers and compression cover the payload.
    pub start: usize,
    pub end: usize,
    /// Set if the id is in the header; otherwise it opens the payload.
    pub id: Option<u32>,
    pub envelope: Envelope,
}

fn packed_width(length: usize) -> u8 {
    (usize::BITS - length.leading_zeros()).div_ceil(8) as u8
}

impl Framing {
    /// `None` until the whole frame is there. The length is checked as soon as it can be read.
    #[inline(always)]
    pub fn cut(self, from: Side, bytes: &[u8]) -> Result<Option<Cut>, FrameError> {
        Ok(self.measure(from, bytes)?.filter(|cut| cut.end <= bytes.len()))
    }

    /// `None` until the header is there.
    #[inline(always)]
    pub fn measure(self, from: Side, bytes: &[u8]) -> Result<Option<Cut>, FrameError> {
        let mut reader = Reader::new(bytes);
        let (length, id, envelope) = match self.header(from, &mut reader) {
            Ok(header) => header,
            Err(DecodeFault::Short { .. }) => return Ok(None),
            Err(_) => return Err(FrameError::BadLength),
        };
        let length = within(self.max_frame, length.try_into().map_err(|_| FrameError::BadLength)?)?;
        let (start, end) = (reader.position(), reader.position() + length);
        Ok(Some(Cut { start, end, id, envelope }))
    }

    #[inline(always)]
    fn header(self, from: Side, reader: &mut Reader) -> Result<(i64, Option<u32>, Envelope), DecodeFault> {
        match self.layout {
            Layout::Prefixed { length, counts_itself, .. } => {
                let (length, width) = (reader.int(length)?, reader.position());
                let length_bytes = reader.is_irregular().then_some(width as u8);
                let envelope = Envelope { length_bytes, ..Envelope::default() };
                Ok((length.saturating_sub(if counts_itself { width as i64 } else { 0 }), None, envelope))
            }
            Layout::PackedHeader { client_sequence } => {
                let header = reader.int(PACKED_HEADER)?;
                let sequenced = client_sequence && from == Side::Client;
                let sequence = if sequenced { Some(reader.int(SEQUENCE)? as u32) } else { None };
                let width = (header & 3) as u8;
                let length = if width == 0 { 0 } else { reader.int(Int::big(8 * width, false))? };
                let length_bytes = (width != packed_width(length as usize)).then_some(width);
                Ok((length, Some(header as u32 >> 2), Envelope { length_bytes, sequence, contained: false }))
            }
            Layout::Datagram { prefixes, id } => prefixes[from as usize].header(id, reader),
            Layout::Shaped => Err(DecodeFault::LongVarint),
        }
    }

    /// The id, and the body after it.
    #[inline(always)]
    pub fn split_id(self, header_id: Option<u32>, payload: &[u8]) -> Result<(u32, &[u8]), FrameError> {
        let id = match (self.layout, header_id) {
            (Layout::Prefixed { id, .. }, _) | (Layout::Datagram { id, .. }, None) => id,
            _ => return Ok((header_id.unwrap_or_default(), payload)),
        };
        read_id(id, payload)
    }

    /// Writes the id, if it belongs in the payload.
    #[inline]
    pub fn put_id(self, id: u32, writer: &mut Writer) -> Result<(), FrameError> {
        match self.layout {
            Layout::Datagram { .. } if id == FOREIGN_ID => {}
            Layout::Prefixed { id: int, .. } | Layout::Datagram { id: int, .. } => put_id(int, id, writer)?,
            Layout::PackedHeader { .. } if id <= LONGEST_PACKED_ID => {}
            _ => return Err(FrameError::BadId(id)),
        }
        Ok(())
    }

    pub fn is_sequenced(self, from: Side) -> bool {
        from == Side::Client && self.layout == Layout::PackedHeader { client_sequence: true }
    }

    /// Writes the header of a payload of `length` bytes.
    #[inline]
    pub fn put_header(
        self,
        from: Side,
        id: u32,
        length: usize,
        envelope: Envelope,
        writer: &mut Writer,
    ) -> Result<(), FrameError> {
        within(self.max_frame, length as u64)?;
        let least_width = envelope.length_bytes.unwrap_or(0);
        match self.layout {
            Layout::Prefixed { length: int @ Int { order: None, .. }, .. } => {
                writer.padded_varint(int, length as i64, least_width.min(int.bits.div_ceil(7)));
            }
            Layout::Prefixed { length: int, counts_itself, .. } => {
                writer.int(int, length as i64 + if counts_itself { i64::from(int.bits / 8) } else { 0 });
            }
            Layout::PackedHeader { .. } => {
                let width = packed_width(length).max(least_width.min(3));
                writer.int(PACKED_HEADER, i64::from(id << 2 | u32::from(width)));
                envelope.sequence.into_iter().for_each(|sequence| writer.int(SEQUENCE, sequence.into()));
                if width > 0 {
                    writer.int(Int::big(8 * width, false), length as i64);
                }
            }
            Layout::Datagram { .. } if id == FOREIGN_ID => {}
            Layout::Datagram { prefixes, .. } => writer.put(prefixes[from as usize].get()),
            Layout::Shaped => return Err(FrameError::BadLength),
        }
        Ok(())
    }
}

impl Layout {
    /// The longest payload that the header can state.
    pub fn longest_payload(self) -> usize {
        match self {
            Layout::Prefixed { length, counts_itself, .. } => {
                let own = if counts_itself { usize::from(length.bits / 8) } else { 0 };
                usize::try_from(*length.range().end()).unwrap_or(usize::MAX) - own
            }
            Layout::PackedHeader { .. } => (1 << 24) - 1,
            Layout::Datagram { .. } => LONGEST_DATAGRAM,
            Layout::Shaped => usize::MAX,
        }
    }
}

#[inline(always)]
pub(crate) fn put_id(int: Int, id: u32, writer: &mut Writer) -> Result<(), FrameError> {
    if u64::from(id) >> int.bits != 0 {
        return Err(FrameError::BadId(id));
    }
    writer.int(int, id.into());
    Ok(())
}

/// The id at the front of `bytes`, and what follows it.
#[inline(always)]
pub(crate) fn read_id(int: Int, bytes: &[u8]) -> Result<(u32, &[u8]), FrameError> {
    let mut reader = Reader::new(bytes);
    let id = reader.int(Int { signed: false, ..int }).map_err(|_| FrameError::NoId)?;
    Ok((id as u32, reader.rest()))
}
