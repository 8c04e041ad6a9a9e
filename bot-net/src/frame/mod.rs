//! Finds where frames begin and end, and writes what surrounds their payloads.
//!
//! A frame is a prefix, a header, a payload and a delimiter, any of which may be empty. Header bytes that are neither
//! length nor id are called spare. They open the body, so packets declare them as fields. Nothing here looks inside a
//! payload further than its id, which is why every cipher and compression works with every shape of frame.

mod masked;
mod packed;
mod reassembly;
mod settings;
mod skim;

use std::ops::Range;

use bot_packets::schema::Int;
use bot_packets::schema::manifest::Compression;
use bot_packets::{DecodeFault, Reader, Writer};
use memchr::memmem;
pub use reassembly::Reassembly;
pub(crate) use settings::frames_are_messages;
pub(crate) use skim::skim;

use crate::FrameError;
use crate::error::within;

/// What UDP can carry over IPv4.
const LONGEST_DATAGRAM: usize = 65_507;
/// `max_frame` counts only a payload, so whatever holds a whole frame may be this much longer.
pub(crate) const LONGEST_HEADER: usize = 1024;
/// No message is long enough to need this bit of its length.
const OTHER_KIND: u32 = 1 << 31;
/// Stands for a datagram without the prefix or an id, or with this very id.
/// All of it is the body, so it costs nothing else and is kept.
pub(crate) const FOREIGN_ID: u32 = u32::MAX;

/// What a frame's header holds besides its id and length.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Envelope {
    /// The width of a length that took more bytes than it needed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length_bytes: Option<u8>,
    /// The counter after a packed header. A frame that is written without one gets the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sequence: Option<u32>,
    /// The frame came out of the container packet before it, so it has no bytes of its own on the wire.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contained: bool,
    /// The frame is a WebSocket message of the other kind than `websocket.text` says: binary, not text, or the reverse.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub other_kind: bool,
}

/// The shape of the frames that one side sends. Every place in it counts from the start of the prefix.
#[derive(Debug)]
pub(crate) struct Framer {
    prefix: Vec<u8>,
    end: End,
    pub id: Id,
    /// The parts of the header, in order.
    fields: Vec<Field>,
    /// The places of the header's spare bytes.
    pub spare: Vec<usize>,
    /// The size of prefix and header. A length of varying width counts with its least.
    header: usize,
    /// The lower of `max_frame` and what the shape can carry.
    pub max_payload: usize,
    /// Of every payload.
    pub compression: Option<Compression>,
    /// A frame is just a varint length, a varint id and a body, so [`skim`] can read it.
    pub is_skimmable: bool,
}

/// How the end of a frame is known.
#[derive(Debug)]
enum End {
    Length(Length),
    Packed {
        is_sequenced: bool,
    },
    Delimiter(Vec<u8>),
    Datagram,
    /// A message of WebSocket, KCP or ENet, before which the transport puts its length.
    Message,
    /// Only a layer can tell.
    Stream,
}

#[derive(Debug)]
struct Length {
    int: Int,
    at: usize,
    /// The size of prefix and header, less that of the length itself.
    other_bytes: usize,
    /// Added to the stated length to get the payload's.
    bias: i64,
}

/// Where a frame's packet id is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Id {
    InPayload(Int),
    InHeader {
        int: Int,
        at: usize,
    },
    Packed,
    /// Every frame has the id 0.
    Absent,
    /// The body is a protobuf message, and the id the number of the field in it that names a packet.
    Oneof,
    /// The id does not travel: the body is matched against each packet's conditions.
    Matched,
    Masked(masked::MaskedId),
}

#[derive(Debug, Clone, Copy)]
enum Field {
    Length,
    Id(Int),
    Spare,
}

/// Where the frame at the front of a buffer lies.
#[derive(Debug)]
pub(crate) struct Cut {
    /// Prefix, header and payload.
    pub frame: Range<usize>,
    /// The size of prefix and header.
    pub header: usize,
    /// With the delimiter, or the length before a message.
    pub size: usize,
    pub other_kind: bool,
}

/// What goes into a header, but for the length.
#[derive(Clone, Copy)]
pub(crate) struct Header<'a> {
    pub id: u32,
    pub spare: &'a [u8],
    pub envelope: Envelope,
}

impl Framer {
    #[inline(always)]
    pub fn is_datagram(&self) -> bool {
        matches!(self.end, End::Datagram)
    }

    /// Whether the transport or a layer says where each frame ends, so that nothing need be deciphered to find out.
    #[inline(always)]
    pub fn is_cut_by_transport(&self) -> bool {
        matches!(self.end, End::Datagram | End::Message | End::Stream)
    }

    /// Whether a layer gets pieces of any size, rather than datagrams or messages.
    pub fn is_stream(&self) -> bool {
        matches!(self.end, End::Stream)
    }

    /// Where the next bytes for a layer lie, if they are all there.
    pub fn next_piece(&self, bytes: &[u8]) -> Option<Range<usize>> {
        match self.end {
            End::Message => split_message(bytes).filter(|message| message.end <= bytes.len()),
            _ => (!bytes.is_empty()).then_some(0..bytes.len()),
        }
    }

    pub fn is_sequenced(&self) -> bool {
        matches!(self.end, End::Packed { is_sequenced: true })
    }

    /// `None` until the whole frame is there, but its length is checked as soon as it can be read. `searched` remembers
    /// how much of an unfinished frame holds no delimiter.
    #[inline(always)]
    pub fn cut(&self, bytes: &[u8], searched: &mut usize) -> Result<Option<Cut>, FrameError> {
        Ok(self.measure(bytes, searched)?.filter(|cut| cut.size <= bytes.len()))
    }

    /// Cuts a frame of a container. No transport is there to end a datagram or message, so that takes all the rest.
    pub fn cut_contained(&self, bytes: &[u8]) -> Result<Option<Cut>, FrameError> {
        if self.is_cut_by_transport() { self.spanning(0..bytes.len(), 0).map(Some) } else { self.cut(bytes, &mut 0) }
    }

    /// The least size of the frame that begins with `head`. A broken header needs no more bytes to be refused.
    pub fn least_size(&self, head: &[u8], searched: &mut usize) -> usize {
        match self.measure(head, searched) {
            Ok(Some(cut)) => cut.size,
            Ok(None) => head.len() + 1,
            Err(_) => head.len(),
        }
    }

    /// `None` until the frame's size is known.
    #[inline(always)]
    fn measure(&self, bytes: &[u8], searched: &mut usize) -> Result<Option<Cut>, FrameError> {
        let stated = match &self.end {
            End::Length(length) => length.read(bytes),
            End::Packed { is_sequenced } => packed::read(bytes, self.prefix.len(), *is_sequenced),
            _ => return self.measure_without_length(bytes, searched),
        };
        if !self.prefix.is_empty() && self.prefix.iter().zip(bytes).any(|(wanted, found)| wanted != found) {
            return Err(FrameError::NoPrefix);
        }
        match stated {
            Ok(Stated { header, payload: payload @ 0.., .. }) => {
                let size = header + within(self.max_payload, payload as u64)?;
                Ok(Some(Cut { frame: 0..size, header, size, other_kind: false }))
            }
            Err(DecodeFault::Short { .. }) => Ok(None),
            _ => Err(FrameError::BadLength),
        }
    }

    fn measure_without_length(&self, bytes: &[u8], searched: &mut usize) -> Result<Option<Cut>, FrameError> {
        match &self.end {
            End::Delimiter(delimiter) => {
                let start = bytes.len().min(*searched);
                let found = memmem::find(&bytes[start..], delimiter).map(|at| start + at);
                *searched = found.unwrap_or(bytes.len().saturating_sub(delimiter.len() - 1));
                let cut = self.spanning(0..*searched, delimiter.len())?;
                Ok(found.is_some().then_some(cut))
            }
            End::Message => split_message(bytes)
                .map(|message| Ok(Cut { other_kind: is_other_kind(bytes), ..self.spanning(message, 0)? }))
                .transpose(),
            _ if bytes.is_empty() => Ok(None),
            _ => self.spanning(0..bytes.len(), 0).map(Some),
        }
    }

    fn spanning(&self, frame: Range<usize>, delimiter: usize) -> Result<Cut, FrameError> {
        within(self.max_payload, frame.len().saturating_sub(self.header) as u64)?;
        Ok(Cut { size: frame.end + delimiter, frame, header: self.header, other_kind: false })
    }

    /// Checks that a frame has its prefix and a header, and returns their least size.
    #[inline(always)]
    pub fn check_header(&self, frame: &[u8]) -> Result<usize, FrameError> {
        if !self.prefix.is_empty() && !frame.starts_with(&self.prefix) {
            return Err(FrameError::NoPrefix);
        }
        if frame.len() < self.header { Err(FrameError::NoId) } else { Ok(self.header) }
    }

    /// Reads the header of a frame that has been cut once more. Most frames are skipped, and never need this.
    #[inline(always)]
    pub fn envelope(&self, frame: &[u8]) -> Envelope {
        let stated = match &self.end {
            // Only a varint of several bytes can be written in more than one way.
            End::Length(length) if length.int.order.is_none() && frame[length.at] >= skim::SHORT => length.read(frame),
            End::Packed { is_sequenced } => packed::read(frame, self.prefix.len(), *is_sequenced),
            _ => return Envelope::default(),
        };
        stated.map(|stated| stated.envelope).unwrap_or_default()
    }

    /// The id in a header that has been checked, or 0 if it has none.
    #[inline(always)]
    pub fn id_in_header(&self, frame: &[u8]) -> Result<u32, FrameError> {
        match self.id {
            Id::InHeader { int, at } => Ok(read_id(int, &frame[at..])?.0),
            Id::Packed => packed::read_id(&frame[self.prefix.len()..]),
            _ => Ok(0),
        }
    }

    /// Checks that the id fits, and writes it if it belongs in the payload.
    #[inline(always)]
    pub fn put_id(&self, id: u32, out: &mut Vec<u8>) -> Result<(), FrameError> {
        let bits = match self.id {
            Id::InPayload(int) | Id::InHeader { int, .. } => int.bits,
            Id::Packed => packed::ID_BITS,
            Id::Absent => 0,
            Id::Oneof | Id::Matched | Id::Masked(_) => u32::BITS as u8,
        };
        if u64::from(id) >> bits != 0 {
            return Err(FrameError::BadId(id));
        }
        if let Id::InPayload(int) = self.id {
            Writer::new(out).int(int, id.into());
        }
        Ok(())
    }

    /// Makes a frame of the payload that fills `out` from `start` on.
    #[inline(always)]
    pub fn enclose(&self, header: Header, start: usize, out: &mut Vec<u8>) -> Result<(), FrameError> {
        let payload = within(self.max_payload, (out.len() - start) as u64)?;
        let mut writer = Writer::new(out);
        if !self.prefix.is_empty() {
            writer.put(&self.prefix);
        }
        let mut spare = header.spare.iter();
        for field in &self.fields {
            match (field, &self.end) {
                (Field::Length, End::Length(length)) => length.write(payload, header.envelope, &mut writer)?,
                (Field::Length, _) => packed::write(header, payload, &mut writer),
                (Field::Id(int), _) => writer.int(*int, header.id.into()),
                (Field::Spare, _) => writer.bytes.extend(spare.next()),
            }
        }
        let size = out.len() - start;
        out[start..].rotate_right(size - payload);
        if let End::Delimiter(delimiter) = &self.end {
            out.extend_from_slice(delimiter);
            if memmem::find(&out[start..], delimiter) != Some(size) {
                return Err(FrameError::Unwritable("it holds the delimiter"));
            }
        }
        Ok(())
    }

    /// Readies the finished frame at `start` for its transport. No cipher covers what this adds, as it never travels.
    #[inline(always)]
    pub fn hand_over(&self, start: usize, other_kind: bool, out: &mut Vec<u8>) -> Result<(), FrameError> {
        let size = out.len() - start;
        match self.end {
            End::Datagram => _ = within(LONGEST_DATAGRAM, size as u64)?,
            End::Message => _ = out.splice(start..start, message_prefix(size, other_kind)),
            _ => {}
        }
        Ok(())
    }
}

/// What a header says of its frame.
struct Stated {
    header: usize,
    /// Negative if the length makes no sense.
    payload: i64,
    envelope: Envelope,
}

impl Length {
    #[inline(always)]
    fn read(&self, bytes: &[u8]) -> Result<Stated, DecodeFault> {
        let mut reader = Reader::new(bytes.get(self.at..).unwrap_or_default());
        let stated = reader.int(self.int)?;
        let length_bytes = reader.is_irregular().then_some(reader.position() as u8);
        Ok(Stated {
            header: self.other_bytes + reader.position(),
            payload: if stated < 0 { stated } else { stated + self.bias },
            envelope: Envelope { length_bytes, ..Envelope::default() },
        })
    }

    #[inline(always)]
    fn write(&self, payload: usize, envelope: Envelope, writer: &mut Writer) -> Result<(), FrameError> {
        let stated = payload as i64 - self.bias;
        if stated < 0 {
            return Err(FrameError::Unwritable("its length does not fit `framing.length`"));
        }
        if self.int.order.is_some() {
            writer.int(self.int, stated);
        } else {
            let width = envelope.length_bytes.map_or(0, |width| width.min(self.int.bits.div_ceil(7)));
            writer.padded_varint(self.int, stated, width);
        }
        Ok(())
    }
}

impl Id {
    /// How many bytes it takes of every payload; 0 for a varint.
    pub fn fixed_width_in_payload(self) -> usize {
        match self {
            Id::InPayload(int) if int.order.is_some() => usize::from(int.bits / 8),
            _ => 0,
        }
    }
}

/// Stands before a message: its length, with [`OTHER_KIND`] for its highest bit.
pub(crate) fn message_prefix(length: usize, other_kind: bool) -> [u8; 4] {
    (length as u32 | if other_kind { OTHER_KIND } else { 0 }).to_be_bytes()
}

/// Of the message at the front of `bytes`; see [`Envelope::other_kind`].
pub(crate) fn is_other_kind(bytes: &[u8]) -> bool {
    bytes.first_chunk().is_some_and(|prefix| u32::from_be_bytes(*prefix) & OTHER_KIND != 0)
}

/// Where the message at the front of `bytes` lies, after its length. It may not all be there yet.
pub(crate) fn split_message(bytes: &[u8]) -> Option<Range<usize>> {
    let length = bytes.first_chunk()?;
    Some(length.len()..length.len().saturating_add((u32::from_be_bytes(*length) & !OTHER_KIND) as usize))
}

/// The id at the front of `bytes`, and its width.
#[inline(always)]
pub(crate) fn read_id(int: Int, bytes: &[u8]) -> Result<(u32, usize), FrameError> {
    let mut reader = Reader::new(bytes);
    let id = reader.int(Int { signed: false, ..int }).map_err(|_| FrameError::NoId)?;
    Ok((id as u32, reader.position()))
}
