//! Frames that travel inside another packet, as one zlib stream.

use bot_packets::{Side, Value};

use super::{Frame, Lane, Wire};
use crate::framing::Cut;
use crate::transform::inflate;
use crate::{Envelope, FrameError, Inflater, Interest, Tally};

/// Kept with the connection, because others may use the shared [`Inflater`] between two of its frames.
pub(super) struct Unpacked {
    frames: Vec<u8>,
    read: usize,
}

impl Lane {
    pub(super) fn unpack(&mut self, field: Value, limit: usize) -> Result<(), FrameError> {
        // Nesting would multiply the limit by itself.
        if self.unpacked.is_some() {
            return Err(FrameError::Container("another container"));
        }
        let stream = field.as_bytes().ok_or(FrameError::Container("no bytes in the field that its rule names"))?;
        if !stream.is_empty() {
            self.unpacked = Some(Box::new(Unpacked { frames: inflate(stream, limit)?, read: 0 }));
        }
        Ok(())
    }

    fn unread(&self) -> &[u8] {
        self.unpacked.as_ref().map_or(&[], |it| &it.frames[it.read..])
    }

    fn pass(&mut self, cut: Cut) {
        self.unpacked.iter_mut().for_each(|it| it.read += cut.end);
    }
}

impl Wire {
    /// Whether [`Wire::read`] has frames of a container to give, even without more input.
    #[inline]
    pub fn holds_frames(&self, from: Side) -> bool {
        self.lanes[from as usize].unpacked.is_some()
    }

    /// Counts contained frames up to the first one in `wanted`. The container is let go when none is left.
    #[cold]
    pub(super) fn next_contained(
        &mut self,
        from: Side,
        wanted: &Interest,
        tally: &mut Tally,
    ) -> Result<Option<Cut>, FrameError> {
        let framing = self.dialect.framing;
        while let unread @ [_, ..] = self.lanes[from as usize].unread() {
            let cut = framing.cut(from, unread)?.ok_or(FrameError::Container("an unfinished frame"))?;
            let index = self.index_of(from, framing.split_id(cut.id, &unread[cut.start..cut.end])?.0);
            // Its bytes on the wire were counted with the container.
            tally.add(index, 0);
            if wanted.has(index) {
                return Ok(Some(cut));
            }
            self.lanes[from as usize].pass(cut);
        }
        self.lanes[from as usize].unpacked = None;
        Ok(None)
    }

    /// Takes the frame that [`Wire::next_contained`] stopped at.
    #[cold]
    pub(super) fn read_contained<'f>(
        &mut self,
        from: Side,
        cut: Cut,
        inflater: &'f mut Inflater,
    ) -> Result<Frame<'f>, FrameError> {
        let payload = &self.lanes[from as usize].unread()[cut.start..cut.end];
        let (id, body) = self.dialect.framing.split_id(cut.id, payload)?;
        let index = self.index_of(from, id);
        let body = match self.dialect.gzipped.has(index) {
            true => inflater.gunzip(body, self.dialect.max_inflated)?,
            false => inflater.hold(body),
        };
        self.lanes[from as usize].pass(cut);
        let envelope = Envelope { contained: true, ..cut.envelope };
        let frame = Frame { from, state: self.state(from), id, index, body, envelope, encoding: self.encoding };
        self.follow(index, body, Some(from)).map(|()| frame)
    }
}
