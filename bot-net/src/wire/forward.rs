//! What following someone else's connection needs of a wire.

use bot_packets::{Side, StateId};

use super::{Frame, Wire};
use crate::frame::{FOREIGN_ID, Header, Id, read_id};
use crate::{Envelope, FrameError, Inflater};

/// A frame, and what it would take to pass it on without compressing it anew.
pub(crate) struct Overheard<'f> {
    pub frame: Frame<'f>,
    /// Deciphered. A contained frame and a foreign datagram have none.
    pub payload: Option<Vec<u8>>,
}

impl Wire {
    pub(crate) fn threshold(&self) -> Option<u32> {
        self.threshold
    }

    /// Follows a recording, which may begin in any state. Split messages are then read as their parts arrived.
    pub(crate) fn enter(&mut self, state: StateId) {
        for lane in &mut self.lanes {
            lane.state = state;
            lane.ignores_parts = true;
        }
    }

    /// The input that was left over will not be shown again.
    pub(crate) fn forget_input(&mut self, from: Side) {
        self.lanes[from as usize].forget_input();
    }

    /// Like [`Wire::read`], but returns every frame as it arrives.
    pub(crate) fn overhear<'i: 'f, 'f>(
        &mut self,
        from: Side,
        input: &mut &'i mut [u8],
        inflater: &'f mut Inflater,
    ) -> Result<Option<Overheard<'f>>, FrameError> {
        let Some(mut incoming) = self.take(from, input)? else { return Ok(None) };
        let payload = incoming.bytes.get(incoming.payload_at..).map(<[u8]>::to_vec);
        let head = self.identify(from, &mut incoming, inflater)?;
        let frame = self.deliver(from, incoming, head, self.index_of(from, head.id), inflater)?;
        let is_foreign = frame.id == FOREIGN_ID && self.dialect.is_udp();
        Ok(Some(Overheard { frame, payload: payload.filter(|_| !is_foreign && !frame.envelope.contained) }))
    }

    /// Appends a frame with the payload that another wire overheard, so that its compression stays as it was.
    pub(crate) fn forward(&mut self, frame: Frame, payload: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
        let start = out.len();
        out.extend_from_slice(payload);
        let spare = &frame.body[..self.dialect.framer(frame.from).spare.len()];
        let header = Header { id: frame.id, spare, envelope: frame.envelope };
        self.seal(frame.from, header, start, out).inspect_err(|_| out.truncate(start))?;
        self.follow(self.index_of(frame.from, frame.id), frame.body, None)
    }

    #[cfg(feature = "pcap")]
    pub(crate) fn begins_with_frame(&self, from: Side, bytes: &[u8]) -> bool {
        matches!(self.dialect.framer(from).cut(bytes, &mut 0), Ok(Some(_)))
    }

    /// Reads an id and a body that have no header and no cipher, as servers log them.
    pub(crate) fn read_unframed<'f>(&mut self, from: Side, payload: &'f [u8]) -> Result<Frame<'f>, FrameError> {
        let (id, id_width) = match self.dialect.framer(from).id {
            Id::InPayload(int) | Id::InHeader { int, .. } => read_id(int, payload)?,
            Id::Oneof | Id::Matched => (self.id_in_body(from, payload), 0),
            Id::Masked(masked) => (masked.read_from_body(payload)?, 0),
            Id::Absent => (0, 0),
            Id::Packed => return Err(FrameError::NoId),
        };
        let body = &payload[id_width..];
        let index = self.index_of(from, id);
        let envelope = Envelope::default();
        let frame = Frame { from, state: self.state(from), id, index, body, envelope, encoding: self.encoding };
        self.follow(index, body, None).map(|()| frame)
    }
}
