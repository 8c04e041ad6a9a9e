//! Runs a protocol's [`Layer`] under a wire.
//!
//! A wire has an end of the layer for each side that it writes as, or whose peer it reads. An end that is first needed
//! by a read or a write is passive: it has no timers, and its answers to what it reads go nowhere. Whoever owns a socket
//! opens a live end beforehand, drives it after each turn, and sends its transmissions.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Instant;

use bot_packets::Side;

use super::Wire;
use super::lane::{Incoming, split_front};
use crate::error::within;
use crate::frame::{Framer, LONGEST_HEADER};
use crate::{FrameError, Layer, LayerOutput};

const MAX_TIMERS: usize = 10_000;

pub(super) struct LayerEnd {
    layer: Box<dyn Layer>,
    is_live: bool,
    output: LayerOutput,
    /// Transmissions as the transport takes them.
    ready: VecDeque<Vec<u8>>,
    timers: BinaryHeap<Reverse<(Instant, u64)>>,
    /// How much of the input the layer has been given, and how much of that it is done with. Input stays until its last
    /// frame has been taken, since callers know by what is left whether to read on, and whether a stream was cut.
    shown: usize,
    done: usize,
    /// It comes after the frames that were made before it.
    failure: Option<FrameError>,
}

impl LayerEnd {
    /// Readies what the last call has transmitted. If any of it cannot be sent, none is.
    fn hand_over(&mut self, framer: &Framer) -> Result<(), FrameError> {
        let mut pieces = std::mem::take(&mut self.output.transmissions);
        pieces.retain(|piece| !piece.is_empty());
        pieces.iter_mut().try_for_each(|piece| framer.hand_over(0, false, piece))?;
        self.ready.extend(pieces);
        Ok(())
    }

    fn next_frame(&mut self, framer: &Framer, input: &mut &mut [u8]) -> Result<Option<Vec<u8>>, FrameError> {
        loop {
            let frame = self.output.frames.pop_front();
            if frame.is_none()
                && let Some(failure) = self.failure.take()
            {
                return Err(failure);
            }
            if self.output.frames.is_empty() {
                self.shown -= self.done;
                split_front(input, std::mem::take(&mut self.done));
                self.output.frames = VecDeque::new();
            }
            if frame.is_some() || !self.show_next_piece(framer, input) {
                return Ok(frame);
            }
        }
    }

    /// Returns false if the input has no whole piece that the layer has not seen.
    fn show_next_piece(&mut self, framer: &Framer, input: &[u8]) -> bool {
        let fresh = &input[self.shown..];
        let Some(piece) = framer.next_piece(fresh) else { return false };
        self.shown += piece.end;
        let mut unfinished = 0;
        let outcome = self.layer.receive(&fresh[piece], &mut unfinished, &mut self.output);
        let held = outcome.and_then(|()| within(framer.max_payload + LONGEST_HEADER, unfinished as u64));
        self.done = if framer.is_stream() { self.shown.saturating_sub(unfinished) } else { self.shown };
        if !self.is_live {
            self.output.transmissions.clear();
        }
        self.failure = held.and_then(|_| self.hand_over(framer)).err();
        true
    }

    pub fn forget_input(&mut self) {
        self.shown = 0;
        self.done = 0;
        self.failure = None;
        self.output.frames.clear();
        self.layer.forget_input();
    }

    fn drive(&mut self, framer: &Framer, now: Instant) -> Result<(), FrameError> {
        while let Some(&Reverse((_, id))) = self.timers.peek().filter(|timer| timer.0.0 <= now) {
            self.timers.pop();
            self.layer.timer(id, &mut self.output)?;
        }
        // These are set last, so that a timer which sets itself again cannot keep this call from returning.
        let asked = self.output.timers.drain(..);
        self.timers.extend(asked.filter_map(|(delay, id)| Some(Reverse((now.checked_add(delay)?, id)))));
        if self.timers.len() > MAX_TIMERS {
            return Err(FrameError::Layer(format!("more than {MAX_TIMERS} timers are set")));
        }
        self.hand_over(framer)?;
        if !self.output.frames.is_empty() {
            return Ok(());
        }
        self.failure.take().or(self.output.is_closed.then_some(FrameError::LayerClosed)).map_or(Ok(()), Err)
    }
}

impl Wire {
    /// An end is kept with the lane that it reads.
    fn end_mut(&mut self, side: Side) -> Option<&mut LayerEnd> {
        self.lanes[side.other() as usize].backlog.as_mut()?.layer.as_deref_mut()
    }

    /// Shows `act` the end that plays `side`, which is made now if there is none.
    fn with_end<T>(
        &mut self,
        side: Side,
        is_live: bool,
        act: impl FnOnce(&mut LayerEnd, &Framer) -> Result<T, FrameError>,
    ) -> Result<T, FrameError> {
        let framer = self.dialect.framer(side);
        let end = match &mut self.lanes[side.other() as usize].backlog.get_or_insert_default().layer {
            Some(end) => end,
            empty => {
                let maker = self.dialect.layer.as_ref().expect("only a protocol with a layer gets here");
                let mut output = LayerOutput::default();
                let layer = maker.make(&self.dialect, side, is_live, &mut output)?;
                let (ready, timers) = Default::default();
                let mut end = LayerEnd { layer, is_live, output, ready, timers, shown: 0, done: 0, failure: None };
                end.hand_over(framer)?;
                empty.insert(Box::new(end))
            }
        };
        act(end, framer)
    }

    #[inline(never)]
    pub(super) fn take_layered(
        &mut self,
        from: Side,
        input: &mut &mut [u8],
    ) -> Result<Option<Incoming<'static>>, FrameError> {
        if let Some(frame) = self.lanes[from as usize].take_contained(self.dialect.framer(from))? {
            return Ok(Some(frame));
        }
        let frame = self.with_end(from.other(), false, |end, framer| end.next_frame(framer, input))?;
        frame.map(|frame| self.lanes[from as usize].take_whole(self.dialect.framer(from), frame)).transpose()
    }

    /// Moves the finished frame at `start` into the layer.
    #[inline(never)]
    pub(super) fn send_layered(&mut self, from: Side, start: usize, out: &mut Vec<u8>) -> Result<(), FrameError> {
        let frame = out.split_off(start);
        self.with_end(from, false, |end, framer| {
            end.layer.send(&frame, &mut end.output).inspect_err(|_| end.output.transmissions.clear())?;
            end.hand_over(framer)
        })
    }

    /// Starts the protocol's layer, if it has one, as the live end that plays `side`. Call it before any read or write.
    pub fn open_layer(&mut self, side: Side) -> Result<(), FrameError> {
        if self.dialect.has_layer() { self.with_end(side, true, |_, _| Ok(())) } else { Ok(()) }
    }

    /// Runs a live end's timers, and starts those that it has asked for since the last call. Any error ends the
    /// connection; [`FrameError::LayerClosed`] is the other end's goodbye.
    pub fn drive_layer(&mut self, side: Side, now: Instant) -> Result<(), FrameError> {
        if self.end_mut(side).is_none() {
            return Ok(());
        }
        self.with_end(side, true, |end, framer| end.drive(framer, now))
    }

    /// When [`Wire::drive_layer`] next has a timer to run.
    #[inline]
    pub fn layer_due(&self, side: Side) -> Option<Instant> {
        let end = self.lanes[side.other() as usize].backlog.as_ref()?.layer.as_ref()?;
        Some(end.timers.peek()?.0.0)
    }

    /// Lets a live end say goodbye, unless the other end has. The connection ends anyway, so a failure is not told.
    pub fn close_layer(&mut self, side: Side) {
        if self.end_mut(side).is_some_and(|end| end.is_live && !end.output.is_closed) {
            let _ = self.with_end(side, true, |end, framer| {
                end.layer.close(&mut end.output).and_then(|()| end.hand_over(framer))
            });
        }
    }

    /// The next bytes that the layer has for the transport: a datagram or a message, where it has those.
    pub fn next_transmission(&mut self, side: Side) -> Option<Vec<u8>> {
        self.end_mut(side)?.ready.pop_front()
    }
}
