//! Packets to bytes.

use bot_packets::schema::Int;
use bot_packets::{Fit, PacketDef, PacketIndex, Side, Source, Writer};

use super::Wire;
use crate::error::within;
use crate::frame::{FOREIGN_ID, Header, Id};
use crate::transform::{Compression, compress};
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
        self.codec().encode_within(def, fields, fit, self.dialect.longest_body(def.side), body)?;
        if self.dialect.pad_to > 1 {
            let id_width = self.dialect.framer(def.side).id.fixed_width_in_payload();
            body.resize((id_width + body.len()).next_multiple_of(self.dialect.pad_to) - id_width, 0);
        }
        Ok(id)
    }

    /// Appends the frame of a ready body to `out`, which is left as it was on failure. A `contained` frame adds
    /// nothing, as its container has already been written. Nor does one that goes to a
    /// [layer](crate::Dialect::has_layer).
    pub fn write(
        &mut self,
        from: Side,
        id: u32,
        body: &[u8],
        envelope: Envelope,
        out: &mut Vec<u8>,
    ) -> Result<PacketIndex, FrameError> {
        let start = out.len();
        let index = self.index_of(from, id);
        let written = if envelope.contained { Ok(()) } else { self.put_frame(from, id, index, body, envelope, out) };
        written.and_then(|()| self.follow(index, body, None)).inspect_err(|_| out.truncate(start))?;
        Ok(index)
    }

    #[inline(always)]
    fn put_frame(
        &mut self,
        from: Side,
        id: u32,
        index: PacketIndex,
        body: &[u8],
        envelope: Envelope,
        out: &mut Vec<u8>,
    ) -> Result<(), FrameError> {
        let framer = self.dialect.framer(from);
        if id == FOREIGN_ID && framer.is_datagram() {
            return self.put_foreign(from, body, out);
        }
        let with_id = if let Id::Masked(masked) = framer.id { Some(masked.set_in(body, id)?) } else { None };
        let body = with_id.as_deref().unwrap_or(body);
        let Some((spare, body)) = body.split_at_checked(framer.spare.len()) else {
            return Err(FrameError::Unwritable("its first fields must fill the gaps in the header"));
        };
        let start = out.len();
        if self.threshold.is_some() {
            // The inflated size of a payload that is not deflated.
            out.push(0);
        }
        framer.put_id(id, out)?;
        if self.dialect.rules(index).is_gzipped {
            compress(Compression::Gzip, body, out)?;
        } else {
            out.extend_from_slice(body);
            if self.threshold.is_some_and(|threshold| out.len() - start > threshold as usize) {
                let plain = &out.split_off(start)[1..];
                Writer::new(out).int(Int::VARINT, plain.len() as i64);
                self.put_compressed(Compression::Zlib, plain, out)?;
            }
        }
        if let Some(compression) = framer.compression {
            let plain = out.split_off(start);
            self.put_compressed(compression, &plain, out)?;
        }
        self.seal(from, Header { id, spare, envelope }, start, out)
    }

    fn put_compressed(&self, compression: Compression, plain: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
        within(self.dialect.max_inflated, plain.len() as u64)?;
        compress(compression, plain, out)
    }

    /// Enciphers and frames the payload that fills `out` from `start` on.
    #[inline(always)]
    pub(super) fn seal(
        &mut self,
        from: Side,
        mut header: Header,
        start: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), FrameError> {
        let framer = self.dialect.framer(from);
        let lane = &mut self.lanes[from as usize];
        if lane.scope == Some(CipherScope::Payload) {
            // A frame that is refused before the cipher has seen it leaves the connection usable.
            within(framer.max_payload, (out.len() - start) as u64)?;
            lane.encipher(CipherScope::Payload, start, out)?;
        }
        let sequence = header.envelope.sequence.unwrap_or(lane.sequence.wrapping_add(1));
        header.envelope.sequence = framer.is_sequenced().then_some(sequence);
        framer.enclose(header, start, out)?;
        lane.sequence = sequence;
        lane.encipher(CipherScope::Stream, start, out)?;
        if self.dialect.has_layer() {
            self.send_layered(from, start, out)
        } else {
            framer.hand_over(start, header.envelope.other_kind, out)
        }
    }

    /// Writes a datagram that was kept whole, enciphered as far as it was deciphered.
    #[cold]
    fn put_foreign(&mut self, from: Side, datagram: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
        let framer = self.dialect.framer(from);
        let lane = &mut self.lanes[from as usize];
        let start = out.len();
        out.extend_from_slice(datagram);
        if let Ok(header) = framer.check_header(datagram) {
            lane.encipher(CipherScope::Payload, start + header, out)?;
        }
        lane.encipher(CipherScope::Stream, start, out)?;
        if self.dialect.has_layer() { self.send_layered(from, start, out) } else { framer.hand_over(start, false, out) }
    }
}
