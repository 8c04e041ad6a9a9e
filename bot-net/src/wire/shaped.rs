//! Reads and writes the frames of a [`Shape`].

use bot_packets::protobuf::field_numbers;
use bot_packets::schema::manifest::Compression;
use bot_packets::{Side, Writer};
use memchr::memmem;

use super::{Frame, Lane, Wire};
use crate::error::within;
use crate::framing::{FOREIGN_ID, LONGEST_DATAGRAM, put_id, read_id};
use crate::shape::{Bound, Header, Id, Shape, split_message};
use crate::transform::{deflate, gzip};
use crate::{CipherScope, Dialect, Envelope, FrameError, Inflater, Interest, Tally};

/// A frame that has been cut off the input.
pub(super) struct Taken<'i> {
    /// Without its delimiter.
    bytes: &'i mut [u8],
    header: Header,
    envelope: Envelope,
}

fn shape_of(dialect: &Dialect) -> &Shape {
    dialect.shape.as_ref().expect("the layout is `Shaped`")
}

impl Lane {
    fn decrypt(&mut self, scope: CipherScope, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.cipher.as_mut().filter(|it| it.scope() == scope).map_or(Ok(()), |it| it.decrypt(bytes))
    }

    fn encrypt(&mut self, scope: CipherScope, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.cipher.as_mut().filter(|it| it.scope() == scope).map_or(Ok(()), |it| it.encrypt(bytes))
    }

    pub(super) fn take<'i>(
        &mut self,
        dialect: &Dialect,
        from: Side,
        input: &mut &'i mut [u8],
    ) -> Result<Option<Taken<'i>>, FrameError> {
        let (shape, limit) = (shape_of(dialect), dialect.framing.max_frame);
        // The length before a message never travelled, so no cipher covers it.
        let is_message = matches!(shape.bound, Bound::Message);
        if !is_message {
            self.decipher(dialect, from, input)?;
        }
        let (mut header, mut envelope) = (shape.header(None), Envelope::default());
        let mut start = 0;
        let (size, trailer) = match &shape.bound {
            Bound::Length(length) => {
                let Some(measured) = shape.measure(from, length, input)? else { return Ok(None) };
                (header, envelope) = (measured.0, measured.2);
                (within(limit, measured.1)?, 0)
            }
            Bound::Delimiter(delimiter) => {
                let found = memmem::find(&input[self.searched..], delimiter).map(|at| self.searched + at);
                let size = found.unwrap_or(input.len().saturating_sub(delimiter.len() - 1));
                self.searched = if found.is_some() { 0 } else { size };
                (within(limit, size as u64)?, delimiter.len())
            }
            Bound::Datagram => (within(limit, input.len() as u64)?, 0),
            Bound::Message => {
                let Some(message) = split_message(input) else { return Ok(None) };
                start = message.0;
                (start + within(limit, message.1 as u64)?, 0)
            }
        };
        if input.is_empty() || size + trailer > input.len() {
            return Ok(None);
        }
        let (frame, rest) = std::mem::take(input).split_at_mut(size + trailer);
        (*input, self.deciphered) = (rest, self.deciphered.saturating_sub(frame.len()));
        let bytes = &mut frame[start..size];
        if is_message {
            self.decrypt(CipherScope::Stream, bytes)?;
        }
        Ok(Some(Taken { bytes, header, envelope }))
    }

    /// Returns the frame's id, and leaves its body with `inflater`.
    fn open(
        &mut self,
        dialect: &Dialect,
        from: Side,
        frame: &mut Taken,
        inflater: &mut Inflater,
    ) -> Result<u32, FrameError> {
        let shape = shape_of(dialect);
        if !frame.bytes.starts_with(shape.prefix(from)) {
            return Err(FrameError::NoPrefix);
        }
        let rest = &mut frame.bytes[shape.prefix(from).len()..];
        let (header, payload) = rest.split_at_mut_checked(frame.header.end()).ok_or(FrameError::NoId)?;
        self.decrypt(CipherScope::Payload, payload)?;
        let plain = inflater.unpack(shape.compression, payload, dialect.max_inflated)?;
        let (id, width) = match shape.id {
            Id::Absent | Id::Oneof => (0, 0),
            Id::InPayload(int) => read_id(int, plain).map(|(id, body)| (id, plain.len() - body.len()))?,
            Id::InHeader(int, offset) => (read_id(int, &header[offset..])?.0, 0),
        };
        inflater.held().splice(..width, frame.header.spare().map(|at| header[at]));
        Ok(id)
    }
}

impl Wire {
    #[inline(never)]
    pub(super) fn read_shaped<'f>(
        &mut self,
        from: Side,
        input: &mut &mut [u8],
        wanted: &Interest,
        tally: &mut Tally,
        inflater: &'f mut Inflater,
    ) -> Result<Option<Frame<'f>>, FrameError> {
        let (id, index, envelope) = loop {
            let (lane, before) = (&mut self.lanes[from as usize], input.len());
            let Some(mut frame) = lane.take(&self.dialect, from, input)? else { return Ok(None) };
            let id = match lane.open(&self.dialect, from, &mut frame, inflater) {
                // The next datagram does not depend on this one.
                Ok(FOREIGN_ID) | Err(FrameError::NoPrefix | FrameError::NoId | FrameError::Compression(_))
                    if self.dialect.is_udp() =>
                {
                    inflater.hold(frame.bytes);
                    FOREIGN_ID
                }
                Ok(_) if shape_of(&self.dialect).id == Id::Oneof => self.oneof_member(from, inflater.held()),
                id => id?,
            };
            let index = self.index_of(from, id);
            tally.add(index, before - input.len());
            if wanted.has(index) {
                break (id, index, frame.envelope);
            }
        };
        let body = &inflater.held()[..];
        let frame = Frame { from, state: self.state(from), id, index, body, envelope, encoding: self.encoding };
        self.follow(index, body, Some(from)).map(|()| Some(frame))
    }

    /// As in protobuf, the last member counts. Where none is known, the last field stands for it.
    pub(super) fn oneof_member(&self, from: Side, envelope: &[u8]) -> u32 {
        let is_known = |id| self.dialect.schema().by_id(self.state(from), from, id).is_some();
        field_numbers(envelope).max_by_key(|&id| is_known(id)).unwrap_or(0)
    }

    #[inline(never)]
    pub(super) fn put_shaped(
        &mut self,
        from: Side,
        id: u32,
        body: &[u8],
        envelope: Envelope,
        out: &mut Vec<u8>,
    ) -> Result<(), FrameError> {
        let (shape, lane, start) = (shape_of(&self.dialect), &mut self.lanes[from as usize], out.len());
        if id == FOREIGN_ID && self.dialect.is_udp() {
            out.extend_from_slice(body);
            return Ok(());
        }
        let too_short = FrameError::Unwritable("its first fields must fill the gaps in the header");
        let (spare, body) = body.split_at_checked(shape.header(None).spare().count()).ok_or(too_short)?;
        put_payload(shape, id, body, self.dialect.max_inflated, out)?;
        let size = out.len() - start;
        shape.put_header(from, (id, spare), size, envelope, out)?;
        let header = out.len() - start - size;
        out[start..].rotate_right(header);
        let carried = if self.dialect.is_udp() { LONGEST_DATAGRAM } else { usize::MAX };
        within(self.dialect.framing.max_frame.min(carried), (header + size) as u64)?;
        lane.encrypt(CipherScope::Payload, &mut out[start + header..])?;
        if let Bound::Delimiter(delimiter) = &shape.bound {
            out.extend_from_slice(delimiter);
            if memmem::find(&out[start..], delimiter) != Some(header + size) {
                return Err(FrameError::Unwritable("it holds the delimiter"));
            }
        }
        lane.encrypt(CipherScope::Stream, &mut out[start..])?;
        if let Bound::Message = shape.bound {
            out.splice(start..start, ((header + size) as u32).to_be_bytes());
        }
        Ok(())
    }
}

fn put_payload(shape: &Shape, id: u32, body: &[u8], max_inflated: usize, out: &mut Vec<u8>) -> Result<(), FrameError> {
    let start = out.len();
    match shape.id {
        Id::InPayload(int) => put_id(int, id, &mut Writer::new(out))?,
        Id::Absent if id != 0 => return Err(FrameError::BadId(id)),
        _ => {}
    }
    out.extend_from_slice(body);
    let Some(compression) = shape.compression else { return Ok(()) };
    let plain = out.split_off(start);
    within(max_inflated, plain.len() as u64)?;
    if compression == Compression::Gzip { gzip(&plain, out) } else { deflate(&plain, out) }
}
