//! What following someone else's connection needs of a wire.

use bot_packets::{Side, StateId};

use super::{Frame, Lane, Wire};
use crate::framing::read_id;
use crate::shape::Id;
use crate::{CipherScope, Envelope, FrameError};

impl Wire {
    pub(crate) fn threshold(&self) -> Option<u32> {
        self.threshold
    }

    /// For traffic that begins in the middle of a connection.
    pub(crate) fn enter(&mut self, state: StateId) {
        self.lanes.iter_mut().for_each(|lane| lane.state = state);
    }

    /// The input that was left over will not be shown again.
    pub(crate) fn forget_input(&mut self, from: Side) {
        let lane = &mut self.lanes[from as usize];
        (lane.deciphered, lane.searched) = (0, 0);
    }

    /// Appends a frame as another wire deciphered it, so that its header and compression stay as they were.
    pub(crate) fn forward(&mut self, frame: Frame, deciphered: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
        let (lane, start) = (&mut self.lanes[frame.from as usize], out.len());
        lane.sequence = frame.envelope.sequence.unwrap_or_default();
        out.extend_from_slice(deciphered);
        if let (Some(cipher), Some(shape)) = (&mut lane.cipher, &self.dialect.shape) {
            let covered = shape.enciphered(frame.from, deciphered, cipher.scope());
            cipher.encrypt(&mut out[start..][covered])?;
        } else if let Some(cipher) = &mut lane.cipher {
            let cut = self.dialect.framing.cut(frame.from, deciphered)?;
            let payload = cut.filter(|_| cipher.scope() == CipherScope::Payload).map(|cut| cut.start..cut.end);
            cipher.encrypt(&mut out[start..][payload.unwrap_or(0..deciphered.len())])?;
        }
        self.follow(self.index_of(frame.from, frame.id), frame.body, None)
    }

    pub(crate) fn begins_with_frame(&self, from: Side, bytes: &[u8]) -> bool {
        match self.dialect.shape {
            Some(_) => matches!(Lane::default().take(&self.dialect, from, &mut &mut bytes.to_vec()[..]), Ok(Some(_))),
            None => matches!(self.dialect.framing.cut(from, bytes), Ok(Some(_))),
        }
    }

    /// Reads an id and a body that have no header and no cipher, as servers log them.
    pub(crate) fn read_unframed<'f>(&mut self, from: Side, payload: &'f [u8]) -> Result<Frame<'f>, FrameError> {
        let (id, body) = match self.dialect.shape.as_ref().map(|shape| shape.id) {
            None => Some(self.dialect.framing.split_id(None, payload)?)
                .filter(|it| it.1.len() < payload.len())
                .ok_or(FrameError::NoId)?,
            Some(Id::InPayload(int) | Id::InHeader(int, _)) => read_id(int, payload)?,
            Some(Id::Oneof) => (self.oneof_member(from, payload), payload),
            Some(Id::Absent) => (0, payload),
        };
        let (index, envelope) = (self.index_of(from, id), Envelope::default());
        let frame = Frame { from, state: self.state(from), id, index, body, envelope, encoding: self.encoding };
        self.follow(index, body, None).map(|()| frame)
    }
}
