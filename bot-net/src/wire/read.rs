//! Bytes to frames.

use bot_packets::schema::Int;
use bot_packets::{Reader, Side};

use super::{Frame, Wire};
use crate::framing::{Cut, Framing, Layout};
use crate::{CipherScope, FrameError, Inflater, Interest, Tally};

const VARINTS: Layout = Layout::Prefixed { length: Int::VARINT, counts_itself: false, id: Int::VARINT };

/// The size once inflated, 0 for a payload that is not deflated, and what follows that number.
#[inline(always)]
fn split_size(compressed: bool, payload: &[u8]) -> Result<(u64, &[u8]), FrameError> {
    let mut reader = Reader::new(payload);
    let size = if compressed { reader.int(Int::VARINT).map_err(|_| FrameError::NoId)? } else { 0 };
    Ok((size as u64, reader.rest()))
}

impl Wire {
    /// Takes frames off the front of `input` up to the first one in `wanted`, and returns that. `None` means that
    /// more bytes are needed: what is left of `input` must then come first in the next call. Every frame is counted.
    pub fn read<'i: 'f, 'f>(
        &mut self,
        from: Side,
        input: &mut &'i mut [u8],
        wanted: &Interest,
        tally: &mut Tally,
        inflater: &'f mut Inflater,
    ) -> Result<Option<Frame<'f>>, FrameError> {
        if self.lanes[from as usize].unpacked.is_some()
            && let Some(cut) = self.next_contained(from, wanted, tally)?
        {
            return self.read_contained(from, cut, inflater).map(Some);
        }
        let framing = self.dialect.framing;
        let (cut, id, index, size, payload) = loop {
            if self.lanes[from as usize].cipher.is_none() {
                let skipped = self.skim(from, input, wanted, tally);
                *input = &mut std::mem::take(input)[skipped..];
            }
            let Some((cut, payload)) = self.take_payload(from, input)? else { return Ok(None) };
            let (size, payload) = split_size(self.threshold.is_some(), payload)?;
            if size > self.dialect.max_inflated as u64 {
                return Err(FrameError::TooLong { length: size, limit: self.dialect.max_inflated });
            }
            let head = if size == 0 { payload } else { inflater.begin(payload, size as usize)? };
            let id = framing.split_id(cut.id, head)?.0;
            let index = self.index_of(from, id);
            tally.add(index, cut.end);
            if wanted.has(index) {
                break (cut, id, index, size as usize, payload);
            }
        };
        let body = match (size, self.dialect.gzipped.has(index)) {
            (0, false) => framing.split_id(cut.id, payload)?.1,
            (0, true) => inflater.gunzip(framing.split_id(cut.id, payload)?.1, self.dialect.max_inflated)?,
            (size, _) => framing.split_id(cut.id, inflater.finish(payload, size)?)?.1,
        };
        let frame =
            Frame { from, state: self.state(from), id, index, body, envelope: cut.envelope, encoding: self.encoding };
        self.follow(index, body, Some(from))?;
        Ok(Some(frame))
    }

    /// Cuts one frame off `input` and deciphers it.
    #[inline(always)]
    fn take_payload<'i>(
        &mut self,
        from: Side,
        input: &mut &'i mut [u8],
    ) -> Result<Option<(Cut, &'i [u8])>, FrameError> {
        let lane = &mut self.lanes[from as usize];
        if let Some(cipher) = lane.cipher.as_mut().filter(|it| it.scope() == CipherScope::Stream) {
            cipher.decrypt(&mut input[lane.deciphered..])?;
            lane.deciphered = input.len();
        }
        let Some(cut) = self.dialect.framing.cut(from, input)? else { return Ok(None) };
        let (frame, rest) = std::mem::take(input).split_at_mut(cut.end);
        *input = rest;
        lane.deciphered = lane.deciphered.saturating_sub(cut.end);
        let payload = &mut frame[cut.start..];
        if let Some(cipher) = lane.cipher.as_mut().filter(|it| it.scope() == CipherScope::Payload) {
            cipher.decrypt(payload)?;
        }
        Ok(Some((cut, payload)))
    }

    /// Counts the plain, unwanted frames at the front of `input` and returns their length.
    #[inline(always)]
    fn skim(&self, from: Side, input: &[u8], wanted: &Interest, tally: &mut Tally) -> usize {
        let framing = self.dialect.framing;
        // Constants let the compiler make a loop of a few instructions for the densest traffic.
        let varints = Framing { layout: VARINTS, ..framing };
        match (framing.layout == VARINTS, self.threshold.is_some()) {
            (true, false) => self.skim_as(varints, false, from, input, wanted, tally),
            (true, true) => self.skim_as(varints, true, from, input, wanted, tally),
            (false, compressed) => self.skim_as(framing, compressed, from, input, wanted, tally),
        }
    }

    #[inline(always)]
    fn skim_as(
        &self,
        framing: Framing,
        compressed: bool,
        from: Side,
        input: &[u8],
        wanted: &Interest,
        tally: &mut Tally,
    ) -> usize {
        let indexes = self.dialect.schema().id_table(self.state(from), from);
        let mut rest = input;
        while let Ok(Some(cut)) = framing.cut(from, rest)
            && let Ok((0, payload)) = split_size(compressed, &rest[cut.start..cut.end])
            && let Ok((id, _)) = framing.split_id(cut.id, payload)
            && let Some(&index) = indexes.get(id as usize)
            && !wanted.has(index)
        {
            tally.add(index, cut.end);
            rest = &rest[cut.end..];
        }
        input.len() - rest.len()
    }
}
