//! Bytes to frames.

use bot_packets::schema::Int;
use bot_packets::{PacketIndex, Reader, Side};

use super::{Frame, Wire};
use crate::error::within;
use crate::framing::{Cut, Layout};
use crate::{CipherScope, FrameError, Inflater, Interest, Tally, Traffic};

const VARINTS: Layout = Layout::Prefixed { length: Int::VARINT, counts_itself: false, id: Int::VARINT };

/// A varint below this is one byte.
const SHORT: u8 = 0x80;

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
        if self.dialect.framing.layout == Layout::Shaped {
            return self.read_shaped(from, input, wanted, tally, inflater);
        }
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
            let size = within(self.dialect.max_inflated, size)?;
            let head = if size == 0 { payload } else { inflater.begin(payload, size)? };
            let id = framing.split_id(cut.id, head)?.0;
            let index = self.index_of(from, id);
            tally.add(index, cut.end);
            if wanted.has(index) {
                break (cut, id, index, size, payload);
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
        lane.decipher(&self.dialect, from, input)?;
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

    /// Counts the short, plain, unwanted frames at the front of `input` and returns their length.
    #[inline(always)]
    fn skim(&self, from: Side, input: &[u8], wanted: &Interest, tally: &mut Tally) -> usize {
        let (framing, indexes) = (&self.dialect.framing, self.dialect.schema().id_table(self.state(from), from));
        match (framing.layout == VARINTS && framing.max_frame >= SHORT.into(), self.threshold.is_some()) {
            (true, false) => skim_short::<1>(input, indexes, wanted, &mut tally.0),
            (true, true) => skim_short::<2>(input, indexes, wanted, &mut tally.0),
            (false, _) => 0,
        }
    }
}

/// A crowd sends millions of frames whose length and id are a byte each, with the id at `ID_AT`. Any other frame,
/// sound or not, is left to the general path. Out of line, this loop stays in registers.
#[inline(never)]
fn skim_short<const ID_AT: usize>(
    input: &[u8],
    indexes: &[PacketIndex],
    wanted: &Interest,
    tally: &mut [Traffic],
) -> usize {
    let (indexes, mut at) = (&indexes[..indexes.len().min(SHORT.into())], 0);
    while let Some(head) = input.get(at..at + ID_AT + 1)
        && (ID_AT as u8..SHORT).contains(&head[0])
        && (ID_AT == 1 || head[1] == 0)
        && let Some(&index) = indexes.get(usize::from(head[ID_AT]))
        && let size = usize::from(head[0]) + 1
        && at + size <= input.len()
        && !wanted.has(index)
    {
        tally[index.get()] += Traffic { packets: 1, bytes: size as u64 };
        at += size;
    }
    at
}
