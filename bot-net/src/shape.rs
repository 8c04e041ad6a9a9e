//! Framing by any mix of settings. The layouts in `framing.rs` are the common mixes, made quick.
//!
//! A frame is a prefix, a header, a payload and a delimiter, any of which may be empty. Ciphers and compression cover
//! the payload. Header bytes that are neither length nor id open the body, so packets declare them as fields.

use std::ops::Range;

use bot_packets::schema::Int;
use bot_packets::schema::manifest::{Compression, FramingKind, LengthCounts, Manifest, Transport};
use bot_packets::{DecodeFault, Reader, Side, Writer};

use crate::dialect::int_setting;
use crate::framing::put_id;
use crate::{CipherScope, Envelope, FrameError};

#[derive(Debug)]
pub(crate) struct Shape {
    /// By sender.
    prefixes: [Vec<u8>; 2],
    pub bound: Bound,
    pub id: Id,
    pub compression: Option<Compression>,
}

/// How the end of a frame is known.
#[derive(Debug)]
pub(crate) enum Bound {
    Length(Length),
    Delimiter(Vec<u8>),
    Datagram,
    /// A WebSocket message, before which the socket puts its length.
    Message,
}

#[derive(Debug)]
pub(crate) struct Length {
    int: Int,
    offset: usize,
    counts: LengthCounts,
    adjustment: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Id {
    /// Every frame has the id 0.
    Absent,
    InPayload(Int),
    InHeader(Int, usize),
    /// The body is a protobuf message, and the id the number of the field in it that names a packet.
    Oneof,
}

/// Where the parts of a header lie, after the prefix.
pub(crate) struct Header {
    length: Range<usize>,
    id: Range<usize>,
}

pub(crate) fn frames_are_messages(manifest: &Manifest) -> bool {
    let settings = &manifest.framing;
    let has_own_end = settings.length.is_some() || settings.delimiter.is_some();
    manifest.transport == Some(Transport::WebSocket) && !has_own_end && settings.kind != Some(FramingKind::PackedHeader)
}

/// Where the message at the front of `bytes` starts, and its size.
pub(crate) fn split_message(bytes: &[u8]) -> Option<(usize, usize)> {
    bytes.first_chunk().map(|length| (length.len(), u32::from_be_bytes(*length) as usize))
}

/// A varint counts as the one byte that it has at least.
fn width(int: Int) -> usize {
    if int.order.is_some() { usize::from(int.bits / 8) } else { 1 }
}

impl Header {
    pub fn end(&self) -> usize {
        self.length.end.max(self.id.end)
    }

    /// The places of the bytes that belong to the body.
    pub fn spare(&self) -> impl Iterator<Item = usize> {
        (0..self.end()).filter(|at| !self.length.contains(at) && !self.id.contains(at))
    }
}

impl Length {
    fn of(manifest: &Manifest) -> Result<Length, String> {
        let settings = &manifest.framing;
        let int = int_setting(manifest, "length", &settings.length)?;
        let counts = settings.length_counts.unwrap_or(LengthCounts::Rest);
        let counts_itself = settings.length_counts_itself == Some(true);
        if counts_itself && settings.length_counts.is_some() {
            return Err("give `framing.length_counts` or `framing.length_counts_itself`, not both".into());
        } else if int.order.is_none() && (counts_itself || counts == LengthCounts::Frame) {
            return Err("a varint length cannot count itself".into());
        }
        let own = if counts_itself { width(int) as i64 } else { 0 };
        let adjustment = i64::from(settings.length_adjustment.unwrap_or(0)) - own;
        Ok(Length { int, offset: settings.length_offset.unwrap_or(0).into(), counts, adjustment })
    }
}

impl Shape {
    /// `None` if a layout of `framing.rs` does all that the settings ask for.
    pub fn of(manifest: &Manifest) -> Result<Option<Shape>, String> {
        let (settings, is_udp) = (&manifest.framing, manifest.transport == Some(Transport::Udp));
        let prefixes = [&settings.client_prefix, &settings.server_prefix].map(|it| it.clone().unwrap_or_default());
        let shapes_length = settings.length_offset.is_some()
            || settings.length_counts.is_some()
            || settings.length_adjustment.is_some();
        let is_shaped = shapes_length
            || frames_are_messages(manifest)
            || settings.id_offset.is_some()
            || settings.delimiter.is_some()
            || settings.compression.is_some()
            || matches!(settings.id.as_deref(), Some("none" | "oneof"))
            || (!is_udp && prefixes.iter().any(|it| !it.is_empty()));
        if !is_shaped {
            return Ok(None);
        }
        let bound = match settings.delimiter.as_deref() {
            None if frames_are_messages(manifest) && !shapes_length => Bound::Message,
            None if !is_udp => Bound::Length(Length::of(manifest)?),
            _ if shapes_length || settings.length.is_some() => {
                return Err("frames that end at a delimiter or with their datagram have no `framing.length`".into());
            }
            None => Bound::Datagram,
            Some(text) if is_udp || text.is_empty() => {
                return Err("`framing.delimiter` needs at least one character, and is not for UDP".into());
            }
            Some(text) => {
                let bytes: Result<_, _> = text.chars().map(u8::try_from).collect();
                Bound::Delimiter(bytes.map_err(|_| "each character of `framing.delimiter` is a byte, up to \\u00ff")?)
            }
        };
        let id = match (settings.id.as_deref(), settings.id_offset) {
            (Some("none"), None) => Id::Absent,
            (Some("oneof"), None) => Id::Oneof,
            (_, None) => Id::InPayload(int_setting(manifest, "id", &settings.id)?),
            (_, Some(offset)) => Id::InHeader(int_setting(manifest, "id", &settings.id)?, offset.into()),
        };
        let shape = Shape { prefixes, bound, id, compression: settings.compression };
        shape.check(manifest).map(|()| Some(shape)).map_err(String::from)
    }

    fn check(&self, manifest: &Manifest) -> Result<(), &'static str> {
        let mut rules = manifest.rules.iter();
        if manifest.framing.kind == Some(FramingKind::PackedHeader) {
            return Err("a packed header takes no offsets, prefix, delimiter or compression");
        } else if rules.any(|it| it.gzip || it.compress_from.is_some() || it.frames_in.is_some() || it.parts.is_some())
        {
            return Err(
                "the rules `compress_from`, `gzip`, `frames_in` and `parts` need frames of just length, id and body",
            );
        }
        let Header { length, id } = self.header(None);
        match (&self.bound, self.id) {
            (_, Id::InHeader(Int { order: None, .. }, _)) => Err("an id at `framing.id_offset` cannot be a varint"),
            _ if id.start < length.end && length.start < id.end => Err("the id and the length overlap"),
            (Bound::Length(it), _) if it.int.order.is_none() && id.start > length.start => {
                Err("an id has no fixed offset behind a varint length")
            }
            (Bound::Length(Length { counts: LengthCounts::Body, .. }), Id::InPayload(int))
                if int.order.is_none() || self.compression.is_some() =>
            {
                Err("a length that leaves the id out needs one of fixed width, and `framing.id_offset` if compressed")
            }
            _ => Ok(()),
        }
    }

    pub fn prefix(&self, from: Side) -> &[u8] {
        &self.prefixes[from as usize]
    }

    pub fn payload_id_width(&self) -> usize {
        if let Id::InPayload(int @ Int { order: Some(_), .. }) = self.id { width(int) } else { 0 }
    }

    /// `length_width` is that of a varint, once it is known.
    pub fn header(&self, length_width: Option<usize>) -> Header {
        let length = match &self.bound {
            Bound::Length(it) => it.offset..it.offset + length_width.unwrap_or(width(it.int)),
            _ => 0..0,
        };
        Header { length, id: if let Id::InHeader(int, at) = self.id { at..at + width(int) } else { 0..0 } }
    }

    /// The bytes of a frame that its length does not count.
    fn uncounted(&self, from: Side, length: &Length, header: &Header) -> i64 {
        let skipped = match length.counts {
            LengthCounts::Rest => self.prefix(from).len() + header.length.end,
            LengthCounts::Body => self.prefix(from).len() + header.end() + self.payload_id_width(),
            LengthCounts::Frame => 0,
        };
        skipped as i64 + length.adjustment
    }

    /// The header and size of the frame at the front of `bytes`; `None` until they can be read.
    pub fn measure(
        &self,
        from: Side,
        length: &Length,
        bytes: &[u8],
    ) -> Result<Option<(Header, u64, Envelope)>, FrameError> {
        let prefix = self.prefix(from);
        if prefix.iter().zip(bytes).any(|(wanted, found)| wanted != found) {
            return Err(FrameError::NoPrefix);
        }
        let mut reader = Reader::new(bytes.get(prefix.len() + length.offset..).unwrap_or_default());
        let stated = match reader.int(length.int) {
            Ok(stated @ 0..) => stated,
            Err(DecodeFault::Short { .. }) => return Ok(None),
            _ => return Err(FrameError::BadLength),
        };
        let header = self.header(Some(reader.position()));
        let size = stated + self.uncounted(from, length, &header);
        if size < (prefix.len() + header.end()) as i64 {
            return Err(FrameError::BadLength);
        }
        let length_bytes = reader.is_irregular().then_some(reader.position() as u8);
        Ok(Some((header, size as u64, Envelope { length_bytes, ..Envelope::default() })))
    }

    /// The part of a whole, deciphered frame that a cipher covers.
    pub fn enciphered(&self, from: Side, frame: &[u8], scope: CipherScope) -> Range<usize> {
        let (mut start, mut end, mut header) = (0, frame.len(), self.header(None));
        match &self.bound {
            Bound::Message => start = split_message(frame).map_or(end, |it| it.0),
            Bound::Delimiter(delimiter) if scope == CipherScope::Payload => end -= delimiter.len(),
            Bound::Length(length) => {
                header = self.measure(from, length, frame).ok().flatten().map_or(header, |it| it.0)
            }
            _ => {}
        }
        match scope {
            CipherScope::Stream => start..end,
            _ if frame[start..].starts_with(self.prefix(from)) => {
                end.min(start + self.prefix(from).len() + header.end())..end
            }
            _ => 0..0,
        }
    }

    /// Writes all that goes before a payload of `size` bytes. `spare` has a byte for each of [`Header::spare`].
    pub fn put_header(
        &self,
        from: Side,
        (id, spare): (u32, &[u8]),
        size: usize,
        envelope: Envelope,
        out: &mut Vec<u8>,
    ) -> Result<(), FrameError> {
        let (header, mut spare, mut writer) = (self.header(None), spare.iter(), Writer::new(out));
        writer.put(self.prefix(from));
        for at in 0..header.end() {
            match (&self.bound, self.id) {
                (Bound::Length(length), _) if at == length.offset => {
                    let uncounted = self.uncounted(from, length, &header);
                    let stated = (self.prefix(from).len() + header.end() + size) as i64 - uncounted;
                    if stated < 0 || i128::from(stated) > *length.int.range().end() {
                        return Err(FrameError::Unwritable("its length does not fit `framing.length`"));
                    } else if length.int.order.is_some() {
                        writer.int(length.int, stated);
                    } else {
                        let least = envelope.length_bytes.unwrap_or(0).min(length.int.bits.div_ceil(7));
                        writer.padded_varint(length.int, stated, least);
                    }
                }
                (_, Id::InHeader(int, offset)) if at == offset => put_id(int, id, &mut writer)?,
                _ if header.length.contains(&at) || header.id.contains(&at) => {}
                _ => writer.bytes.extend(spare.next()),
            }
        }
        Ok(())
    }
}
