//! Reads a connection's frames and writes them out again, changed or not. The proxy and the recorder are built on it.

mod layered;

use std::cell::RefCell;
use std::sync::Arc;

use bot_packets::{Encoding, PacketIndex, Side, StateId, Tape};

use crate::recording::{Masker, Origin, PacketLine, describe};
use crate::wire::Overheard;
use crate::{Cipher, Dialect, Envelope, Frame, FrameError, Inflater, Outbox, Wire};

/// A frame that has been read. It goes on only if it is given to [`Relay::pass`] or [`Relay::replace`].
#[derive(Debug)]
pub struct Relayed {
    /// Who sent it.
    pub from: Side,
    /// The packet id that it states.
    pub id: u32,
    /// [`Schema::unknown_index`](bot_packets::Schema::unknown_index) if the id has no definition.
    pub index: PacketIndex,
    /// The text encoding it was sent in.
    pub encoding: &'static Encoding,
    /// The bytes of the packet's fields.
    pub body: Vec<u8>,
    state: StateId,
    envelope: Envelope,
    threshold: Option<u32>,
    /// Deciphered, but still compressed; `None` if it must be made anew from the body.
    payload: Option<Vec<u8>>,
}

impl Relayed {
    fn borrowed(&self) -> Frame<'_> {
        let Relayed { from, state, id, index, envelope, encoding, .. } = *self;
        Frame { from, state, id, index, body: &self.body, envelope, encoding }
    }
}

/// Follows both directions of one connection, and writes what is to go on into an [`Outbox`] for each.
pub struct Relay {
    wires: [Wire; 2],
    /// By sender: the wire that reads it. The other one writes it.
    readers: [usize; 2],
    lanes: [Lane; 2],
    /// A key has been agreed on that no listener can know.
    is_opaque: bool,
}

#[derive(Default)]
struct Lane {
    /// As received, for passing on what cannot be read.
    raw: Vec<u8>,
    /// The same bytes, which reading deciphers in place.
    work: Vec<u8>,
    consumed: usize,
    lost: Option<String>,
    container: Option<Container>,
    /// Frames injected less frames dropped, by which sequence numbers move.
    shift: u32,
    is_edited: bool,
    out: Outbox,
}

/// Held until its frames have been seen. If any was edited, they go on one by one in its place.
struct Container {
    frame: Relayed,
    inner: Vec<(u32, Vec<u8>)>,
    is_edited: bool,
}

impl Relay {
    /// Stands between two peers, and keeps for each the state that it has been shown.
    pub fn between(dialect: &Arc<Dialect>) -> Relay {
        let wires = [Wire::new(dialect.clone()), Wire::new(dialect.clone())];
        Relay { wires, readers: [0, 1], lanes: Default::default(), is_opaque: false }
    }

    /// Makes a copy of a connection, which is consistent in itself whatever is changed in it.
    pub fn copying(dialect: &Arc<Dialect>) -> Relay {
        Relay { readers: [0, 0], ..Relay::between(dialect) }
    }

    /// The wire that reads what `from` sends.
    pub fn reader(&self, from: Side) -> &Wire {
        &self.wires[self.readers[from as usize]]
    }

    fn is_copying(&self) -> bool {
        self.readers == [0, 0]
    }

    /// Reads one direction through a cipher whose key did not travel in clear, and writes it without.
    pub fn decipher(&mut self, from: Side, cipher: Box<dyn Cipher>) {
        self.wires[self.readers[from as usize]].set_cipher(from, cipher);
        self.is_opaque = false;
    }

    /// What is ready to go on, of what `from` sent.
    pub fn outbox(&mut self, from: Side) -> &mut Outbox {
        &mut self.lanes[from as usize].out
    }

    /// Why this direction is no longer read, but passed on as it comes.
    pub fn lost(&self, from: Side) -> Option<&str> {
        self.lanes[from as usize].lost.as_deref()
    }

    /// Whether this direction is passed on as it comes, because it is lost or encrypted with an unknown key.
    pub fn is_unread(&self, from: Side) -> bool {
        self.is_opaque || self.lost(from).is_some()
    }

    /// Shows a frame as `decode` would, with its secrets masked.
    pub fn describe(&self, frame: &Relayed, origin: &Origin, masker: &Masker, show: impl FnOnce(&PacketLine)) {
        let wire = self.reader(frame.from);
        let masked = masker.mask(frame);
        let frame = Frame { body: masked.as_deref().unwrap_or(&frame.body), ..frame.borrowed() };
        show(&describe(origin, frame, wire, &mut Tape::default()));
    }

    /// Whether part of a frame is held, in a stream that could still go on without the relay.
    pub fn can_give_up(&self, from: Side) -> bool {
        let lane = &self.lanes[from as usize];
        !lane.raw.is_empty() && !lane.is_edited
    }

    /// Passes on what is held, and from now on all that comes. Over UDP that costs only the one datagram.
    pub fn give_up(&mut self, from: Side, reason: impl ToString) {
        self.wires[self.readers[from as usize]].forget_input(from);
        let lane = &mut self.lanes[from as usize];
        let dialect = self.wires[0].dialect();
        // A layer's datagram holds numbers that mean nothing on the other leg, and perhaps a piece of a secret.
        let is_dropped = dialect.is_udp() && dialect.has_layer();
        if let unread @ [_, ..] = &lane.raw[lane.consumed..]
            && !is_dropped
        {
            lane.out.bytes.extend_from_slice(unread);
            lane.out.end_frame(dialect);
            lane.lost = lane.lost.take().or_else(|| (!dialect.is_udp()).then(|| reason.to_string()));
        }
        lane.raw = Vec::new();
        lane.work = Vec::new();
        lane.consumed = 0;
    }

    /// Takes the bytes of one read. Call [`Relay::next`] until it has no more.
    pub fn feed(&mut self, from: Side, bytes: &[u8]) {
        let lane = &mut self.lanes[from as usize];
        lane.raw.extend_from_slice(bytes);
        lane.work.extend_from_slice(bytes);
    }

    /// The next whole frame. A container is not shown, but its frames are.
    pub fn next(&mut self, from: Side) -> Result<Option<Relayed>, FrameError> {
        loop {
            if self.is_unread(from) {
                self.give_up(from, "it is encrypted with a key that only the two ends know");
                return Ok(None);
            }
            let outcome = self.read(from);
            // The rest of a damaged container has not been looked at, so a copy must not keep it.
            if outcome.is_err() && self.is_copying() {
                self.note_edit(from, 0);
            }
            if !matches!(&outcome, Ok(Some(frame)) if frame.envelope.contained) {
                self.close_container(from)?;
            }
            match outcome {
                Ok(Some(frame)) if !frame.envelope.contained && self.reader(from).holds_frames(from) => {
                    self.lanes[from as usize].container = Some(Container { frame, inner: Vec::new(), is_edited: false })
                }
                Ok(frame) => return Ok(frame),
                Err(error) => {
                    self.give_up(from, error);
                    return Ok(None);
                }
            }
        }
    }

    fn read(&mut self, from: Side) -> Result<Option<Relayed>, FrameError> {
        thread_local! {
            static INFLATER: RefCell<Inflater> = RefCell::default();
        }
        let wire = &mut self.wires[self.readers[from as usize]];
        let lane = &mut self.lanes[from as usize];
        let threshold = wire.threshold();
        let total = lane.work.len();
        let mut input = &mut lane.work[lane.consumed..];
        let owned = |Overheard { frame, payload }: Overheard| {
            let Frame { id, index, encoding, body, state, envelope, .. } = frame;
            Relayed { from, id, index, encoding, body: body.to_vec(), state, envelope, threshold, payload }
        };
        let frame =
            INFLATER.with_borrow_mut(|inflater| wire.overhear(from, &mut input, inflater).map(|it| it.map(owned)))?;
        lane.consumed = total - input.len();
        let Some(frame) = frame else {
            if lane.consumed > 0 {
                lane.raw = lane.raw.split_off(lane.consumed);
                lane.work = lane.work.split_off(lane.consumed);
                lane.consumed = 0;
            }
            return Ok(None);
        };
        self.is_opaque |= wire.dialect().relay_rules(frame.index).any(|rule| rule.opaque);
        Ok(Some(frame))
    }

    /// Sends a frame on as it came.
    pub fn pass(&mut self, mut frame: Relayed) -> Result<(), FrameError> {
        let wire = &mut self.wires[1 - self.readers[frame.from as usize]];
        let lane = &mut self.lanes[frame.from as usize];
        if let Some(container) = &mut lane.container {
            container.inner.push((frame.id, frame.body));
            return Ok(());
        }
        frame.envelope.sequence = frame.envelope.sequence.map(|it| it.wrapping_add(lane.shift));
        let Some(payload) = frame.payload.as_ref().filter(|_| frame.threshold == wire.threshold()) else {
            return self.write(frame.from, frame.id, &frame.body, frame.envelope);
        };
        wire.forward(frame.borrowed(), payload, &mut lane.out.bytes)?;
        lane.out.end_frame(wire.dialect());
        Ok(())
    }

    /// Sends a frame on with another body.
    pub fn replace(&mut self, frame: Relayed, body: Vec<u8>) -> Result<(), FrameError> {
        self.note_edit(frame.from, 0);
        self.pass(Relayed { body, payload: None, ..frame })
    }

    /// Drops a frame, and closes the gap in the sequence numbers.
    pub fn discard(&mut self, frame: Relayed) {
        self.note_edit(frame.from, -1);
    }

    /// Adds a frame, as if `from` had sent it.
    pub fn inject(&mut self, from: Side, id: u32, body: Vec<u8>) -> Result<(), FrameError> {
        self.note_edit(from, 1);
        match &mut self.lanes[from as usize].container {
            Some(container) => container.inner.push((id, body)),
            None => self.write(from, id, &body, Envelope::default())?,
        }
        Ok(())
    }

    fn write(&mut self, from: Side, id: u32, body: &[u8], envelope: Envelope) -> Result<(), FrameError> {
        let wire = &mut self.wires[1 - self.readers[from as usize]];
        let out = &mut self.lanes[from as usize].out;
        wire.write(from, id, body, envelope, &mut out.bytes)?;
        if !envelope.contained {
            out.end_frame(wire.dialect());
        }
        Ok(())
    }

    fn note_edit(&mut self, from: Side, added: i32) {
        let lane = &mut self.lanes[from as usize];
        lane.is_edited = true;
        lane.shift = lane.shift.wrapping_add_signed(added);
        if let Some(container) = &mut lane.container {
            container.is_edited = true;
        }
    }

    fn close_container(&mut self, from: Side) -> Result<(), FrameError> {
        let Some(Container { frame, inner, is_edited }) = self.lanes[from as usize].container.take() else {
            return Ok(());
        };
        if !is_edited {
            self.pass(frame)?;
        }
        let envelope = Envelope { contained: !is_edited, ..Envelope::default() };
        inner.iter().try_for_each(|(id, body)| self.write(from, *id, body, envelope))
    }
}
