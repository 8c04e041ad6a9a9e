//! Whole messages that have arrived, as the stream of bytes that the framer reads.

use crate::frame::message_prefix;

/// Holds no memory when all has been read.
#[derive(Debug)]
pub(crate) struct Inbox {
    /// Each message is a frame, and so has its length before it.
    frames_are_messages: bool,
    bytes: Vec<u8>,
    read: usize,
}

impl Inbox {
    pub fn new(frames_are_messages: bool) -> Inbox {
        Inbox { frames_are_messages, bytes: Vec::new(), read: 0 }
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.read..]
    }

    pub fn push(&mut self, message: &[u8], other_kind: bool) {
        let prefix = message_prefix(message.len(), other_kind);
        self.bytes.reserve(prefix.len() + message.len());
        if self.frames_are_messages {
            self.bytes.extend_from_slice(&prefix);
        }
        self.bytes.extend_from_slice(message);
    }

    /// Moves as much as fits into `buffer`.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        let count = self.unread().len().min(buffer.len());
        buffer[..count].copy_from_slice(&self.unread()[..count]);
        self.read += count;
        if self.read >= self.bytes.len() / 2 {
            self.bytes = self.bytes.split_off(std::mem::take(&mut self.read));
        }
        count
    }
}
