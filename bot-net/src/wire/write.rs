//! Packets to bytes.

use bot_packets::schema::Int;
use bot_packets::{Fit, PacketDef, PacketIndex, Side, Source, Writer};

use super::Wire;
use crate::error::within;
use crate::framing::Layout;
use crate::transform::{deflate, gzip};
use crate::{CipherScope, Envelope, FrameError, SendError};

impl Wire {
    /// Encodes a packet by name and appends its frame to `out`.
    pub fn send(
        &mut self,
        from: Side,
        name: &str,
        fields: &impl Source,
        fit: Fit,
        out: &mut Vec<u8>,
    ) -> Result<(), SendError> {
        let mut body = Vec::new();
        let id = self.encode(self.resolve(from, name)?, fields, fit, &mut body)?;
        self.write(from, id, &body, Envelope::default(), out)?;
        Ok(())
    }

    /// Fills `body` for [`Wire::write`], padded as the protocol asks, and returns the packet's id.
    #[inline]
    pub fn encode(
        &self,
        def: &PacketDef,
        fields: &impl Source,
        fit: Fit,
        body: &mut Vec<u8>,
    ) -> Result<u32, SendError> {
        let id = def.id.ok_or_else(|| SendError::Unnumbered(def.name.clone()))?;
        body.clear();
        self.codec().encode(def, fields, fit, body)?;
        if self.dialect.pad_to > 1 {
            let id_width = match self.dialect.framing.layout {
                Layout::Prefixed { id, .. } | Layout::Datagram { id, .. } if id.order.is_some() => {
                    usize::from(id.bits / 8)
                }
                _ => self.dialect.shape.as_ref().map_or(0, |shape| shape.payload_id_width()),
            };
            body.resize((id_width + body.len()).next_multiple_of(self.dialect.pad_to) - id_width, 0);
        }
        Ok(id)
    }

    /// Appends the frame of a ready body to `out`, which is left as it was on failure. A `contained` frame adds
    /// nothing, as its container has already been written.
    pub fn write(
        &mut self,
        from: Side,
        id: u32,
        body: &[u8],
        envelope: Envelope,
        out: &mut Vec<u8>,
    ) -> Result<PacketIndex, FrameError> {
        let (start, index) = (out.len(), self.index_of(from, id));
        let outcome = match envelope.contained {
            true => Ok(()),
            false if self.dialect.shape.is_some() => self.put_shaped(from, id, body, envelope, out),
            false => self.put_payload(id, index, body, out).and_then(|()| self.seal(from, id, envelope, start, out)),
        };
        outcome.and_then(|()| self.follow(index, body, None)).inspect_err(|_| out.truncate(start))?;
        Ok(index)
    }

    #[inline]
    fn put_payload(&self, id: u32, index: PacketIndex, body: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
        let start = out.len();
        out.extend(self.threshold.map(|_| 0));
        self.dialect.framing.put_id(id, &mut Writer::new(out))?;
        if self.dialect.gzipped.has(index) {
            return gzip(body, out);
        }
        out.extend_from_slice(body);
        if self.threshold.is_some_and(|threshold| out.len() - start > threshold as usize) {
            let plain = &out.split_off(start)[1..];
            within(self.dialect.max_inflated, plain.len() as u64)?;
            Writer::new(out).int(Int::VARINT, plain.len() as i64);
            deflate(plain, out)?;
        }
        Ok(())
    }

    /// Puts the header before the payload at `start`, and enciphers.
    #[inline]
    fn seal(
        &mut self,
        from: Side,
        id: u32,
        envelope: Envelope,
        start: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), FrameError> {
        let (framing, lane, end) = (self.dialect.framing, &mut self.lanes[from as usize], out.len());
        let sequence = framing.is_sequenced(from).then(|| envelope.sequence.unwrap_or(lane.sequence.wrapping_add(1)));
        framing.put_header(from, id, end - start, Envelope { sequence, ..envelope }, &mut Writer::new(out))?;
        lane.sequence = sequence.unwrap_or_default();
        let header = out.len() - end;
        out[start..].rotate_right(header);
        match &mut lane.cipher {
            Some(cipher) if cipher.scope() == CipherScope::Payload => cipher.encrypt(&mut out[start + header..]),
            Some(cipher) => cipher.encrypt(&mut out[start..]),
            None => Ok(()),
        }
    }
}
