//! Frames whose bodies stay as they came, for a reader that needs only their start now and may never need the rest.

use std::alloc::System;

use allocator_api2::SliceExt;
use allocator_api2::vec::Vec;
use bot_packets::PacketIndex;

use super::Frame;
use super::lane::Incoming;
use super::read::Head;
use crate::{FrameError, Inflater};

/// What [`Wire::read_sealed`](super::Wire::read_sealed) gives.
pub enum Received<'f> {
    /// A frame whose body is ready to decode.
    Open(Frame<'f>),
    /// One of those that were asked for as they came.
    Sealed(Sealed<'f>),
}

/// A frame that has been inflated only as far as its id.
pub struct Sealed<'f> {
    /// Which packet it is.
    pub index: PacketIndex,
    contents: Contents<'f>,
}

enum Contents<'f> {
    Plain(&'f [u8]),
    Deflated { incoming: Incoming<'f>, head: Head, inflater: &'f mut Inflater },
}

/// A copy of a [`Sealed`] frame's bytes, to inflate later.
#[derive(Debug)]
pub struct KeptBody {
    /// Most of a swarm's memory is these. The system's allocator fits them exactly, where those that are quicker round
    /// each up by as much as a quarter.
    bytes: Vec<u8, System>,
    head: Head,
}

impl<'f> Sealed<'f> {
    /// For a body that needs no inflating.
    pub fn plain(index: PacketIndex, body: &'f [u8]) -> Self {
        Sealed { index, contents: Contents::Plain(body) }
    }

    pub(super) fn deflated(index: PacketIndex, incoming: Incoming<'f>, head: Head, inflater: &'f mut Inflater) -> Self {
        Sealed { index, contents: Contents::Deflated { incoming, head, inflater } }
    }

    /// Whether [`Sealed::bytes`] are compressed.
    pub fn is_deflated(&self) -> bool {
        matches!(self.contents, Contents::Deflated { .. })
    }

    /// As they came.
    pub fn bytes(&self) -> &[u8] {
        match &self.contents {
            Contents::Plain(body) => body,
            Contents::Deflated { incoming, .. } => incoming.payload(),
        }
    }

    /// The length that the frame states for its body.
    pub fn body_size(&self) -> usize {
        match &self.contents {
            Contents::Plain(body) => body.len(),
            Contents::Deflated { head, .. } => head.inflated_size - head.id_width,
        }
    }

    /// The first `length` bytes of the body, or all of a shorter one.
    pub fn start(&mut self, length: usize) -> Result<&[u8], FrameError> {
        let length = length.min(self.body_size());
        match &mut self.contents {
            Contents::Plain(body) => Ok(&body[..length]),
            Contents::Deflated { incoming, head, inflater } => {
                Ok(&inflater.extend(incoming.payload(), head.id_width + length)?[head.id_width..])
            }
        }
    }

    /// The whole body.
    pub fn open(self) -> Result<&'f [u8], FrameError> {
        match self.contents {
            Contents::Plain(body) => Ok(body),
            Contents::Deflated { incoming, head, inflater } => {
                Ok(&inflater.finish(incoming.payload(), head.inflated_size)?[head.id_width..])
            }
        }
    }

    /// Copies it.
    pub fn keep(&self) -> KeptBody {
        KeptBody { bytes: SliceExt::to_vec_in(self.bytes(), System), head: self.head() }
    }

    /// Whether `kept` is a copy of the same bytes.
    pub fn is_same(&self, kept: &KeptBody) -> bool {
        self.head() == kept.head && *self.bytes() == *kept.bytes
    }

    fn head(&self) -> Head {
        match &self.contents {
            Contents::Plain(_) => Head::default(),
            Contents::Deflated { head, .. } => *head,
        }
    }
}

impl KeptBody {
    /// As they came.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The whole body.
    pub fn open<'a>(&'a self, inflater: &'a mut Inflater) -> Result<&'a [u8], FrameError> {
        if self.head.inflated_size == 0 {
            return Ok(&self.bytes);
        }
        Ok(&inflater.whole(&self.bytes, self.head.inflated_size)?[self.head.id_width..])
    }
}
