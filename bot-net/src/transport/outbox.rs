//! What has been framed, and not yet written to a socket.

use std::collections::VecDeque;

use crate::Dialect;

/// A peer that leaves this many bytes unread has stopped reading.
pub const MAX_UNSENT: usize = 32 << 20;
/// An outbox keeps a buffer up to this size, so that small answers allocate nothing.
const KEPT_CAPACITY: usize = 256;

/// Frames waiting to be written.
#[derive(Debug, Default)]
pub struct Outbox {
    /// Frames are appended here. Its front may have been written already; see [`Outbox::unsent`].
    pub bytes: Vec<u8>,
    sent: usize,
    datagrams: Option<Box<Boundaries>>,
}

/// Where the unsent datagrams end.
#[derive(Debug, Default)]
struct Boundaries {
    lengths: VecDeque<usize>,
    total: usize,
}

impl Outbox {
    /// Call it after each frame, so that each can leave as a datagram or a WebSocket message of its own.
    #[inline]
    pub fn end_frame(&mut self, dialect: &Dialect) {
        if dialect.needs_boundaries {
            let unsent = self.unsent().len();
            let known = self.datagrams.get_or_insert_default();
            // A frame that has gone to a layer has left nothing here.
            if unsent > known.total || !dialect.has_layer() {
                known.lengths.push_back(unsent - known.total);
            }
            known.total = unsent;
        }
    }

    /// Appends bytes that are to leave on their own, where the transport keeps them apart.
    pub fn put(&mut self, bytes: &[u8], dialect: &Dialect) {
        self.bytes.extend_from_slice(bytes);
        self.end_frame(dialect);
    }

    pub(super) fn next_datagram(&self) -> &[u8] {
        let length = self.datagrams.as_ref().and_then(|known| known.lengths.front().copied());
        length.map_or(self.unsent(), |length| &self.unsent()[..length])
    }

    pub(super) fn drop_datagram(&mut self) {
        let length = self.next_datagram().len();
        if let Some(known) = &mut self.datagrams {
            known.total -= known.lengths.pop_front().unwrap_or(0);
        }
        self.advance(length);
    }

    /// Takes the next frame where their ends are kept, and otherwise all that is waiting.
    pub fn take_next(&mut self) -> Vec<u8> {
        let next = self.next_datagram().to_vec();
        self.drop_datagram();
        next
    }

    /// The next message of a transport that has them, and whether it is of the other kind than usual.
    #[cfg(any(feature = "reliable-udp", feature = "websocket"))]
    pub(super) fn next_message(&self, frames_are_messages: bool) -> Option<(&[u8], bool)> {
        let unsent = self.unsent();
        if frames_are_messages {
            Some((unsent.get(crate::frame::split_message(unsent)?)?, crate::frame::is_other_kind(unsent)))
        } else {
            (!unsent.is_empty()).then(|| (self.next_datagram(), false))
        }
    }

    #[cfg(any(feature = "reliable-udp", feature = "websocket"))]
    pub(super) fn drop_message(&mut self, frames_are_messages: bool) {
        match crate::frame::split_message(self.unsent()).filter(|_| frames_are_messages) {
            Some(message) => self.advance(message.end),
            None => self.drop_datagram(),
        }
    }

    /// What has not been written yet.
    pub fn unsent(&self) -> &[u8] {
        &self.bytes[self.sent..]
    }

    /// Marks bytes as written.
    pub fn advance(&mut self, count: usize) {
        self.sent += count;
        if self.sent == self.bytes.len() && self.bytes.capacity() > KEPT_CAPACITY {
            *self = Outbox::default();
        } else if self.sent >= self.bytes.len() / 2 {
            self.bytes.drain(..std::mem::take(&mut self.sent));
        }
    }
}
