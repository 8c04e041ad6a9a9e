//! One direction of a connection: cuts its frames off the input, and deciphers them.

use std::borrow::Cow;
use std::collections::VecDeque;

use bot_packets::{StateId, Value};

use super::layered::LayerEnd;
use super::parts::{Messages, Part};
use crate::frame::{Cut, Framer};
use crate::transform::{Compression, decompress};
use crate::{Cipher, CipherScope, FrameError};

#[derive(Default)]
pub(super) struct Lane {
    pub state: StateId,
    /// The counter of the last frame written.
    pub sequence: u32,
    /// The parts of a split message are read as they arrive.
    pub ignores_parts: bool,
    cipher: Option<Box<dyn Cipher>>,
    /// The cipher's, kept here to save a call for each frame.
    pub scope: Option<CipherScope>,
    /// How much of the unconsumed input a stream cipher has already been through.
    deciphered: usize,
    /// How much of the unfinished frame is known to hold no start of a delimiter.
    searched: usize,
    pub backlog: Option<Box<Backlog>>,
}

/// What has been received, and is not to be found in the input. Most connections never have any. It cannot be left with
/// the shared [`Inflater`](crate::Inflater), which others may use between two frames.
#[derive(Default)]
pub(super) struct Backlog {
    /// The frames of a container packet.
    pub contained: Option<Unread>,
    /// What a stream cipher that changes the length has made of the input.
    resized: Option<Unread>,
    pub unfinished: Messages,
    /// The rest of a message whose parts are all in.
    pub ready: VecDeque<Part>,
    /// The end of the protocol's layer that reads this direction.
    pub layer: Option<Box<LayerEnd>>,
}

pub(super) struct Unread {
    bytes: Vec<u8>,
    at: usize,
}

/// A frame on its way from bytes to a body.
pub(super) struct Incoming<'i> {
    /// Prefix, header and payload, deciphered. They stay in the input unless a transform changes their length.
    pub bytes: Cow<'i, [u8]>,
    pub payload_at: usize,
    /// How much of the input it took.
    pub size: usize,
    pub is_contained: bool,
    pub other_kind: bool,
}

impl<'i> Incoming<'i> {
    #[inline(always)]
    fn new(bytes: Cow<'i, [u8]>, cut: &Cut) -> Self {
        Incoming { bytes, payload_at: cut.header, size: cut.size, is_contained: false, other_kind: cut.other_kind }
    }

    #[inline(always)]
    pub fn payload(&self) -> &[u8] {
        &self.bytes[self.payload_at..]
    }

    pub fn replace_payload(&mut self, payload: &[u8]) {
        self.bytes = [&self.bytes[..self.payload_at], payload].concat().into();
    }
}

impl Unread {
    fn new(bytes: Vec<u8>) -> Unread {
        Unread { bytes, at: 0 }
    }

    fn rest(&self) -> &[u8] {
        &self.bytes[self.at..]
    }

    fn append(&mut self, more: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.at));
        self.bytes.extend_from_slice(more);
    }

    fn take(&mut self, cut: &Cut) -> Vec<u8> {
        let frame = self.rest()[cut.frame.clone()].to_vec();
        self.at += cut.size;
        frame
    }
}

impl Backlog {
    fn is_empty(&self) -> bool {
        let holds_bytes = self.contained.is_some() || self.resized.is_some();
        !holds_bytes && self.unfinished.is_empty() && self.ready.is_empty() && self.layer.is_none()
    }
}

#[inline(always)]
pub(super) fn split_front<'i>(input: &mut &'i mut [u8], count: usize) -> &'i mut [u8] {
    let (front, rest) = std::mem::take(input).split_at_mut(count);
    *input = rest;
    front
}

impl Lane {
    pub fn set_cipher(&mut self, cipher: Option<Box<dyn Cipher>>) {
        self.scope = cipher.as_ref().map(|cipher| cipher.scope());
        self.cipher = cipher;
    }

    /// Whether the next frame lies in the input as it is.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.cipher.is_none() && self.backlog.is_none()
    }

    #[inline(always)]
    fn is_resized(&self) -> bool {
        self.backlog.as_ref().is_some_and(|backlog| backlog.resized.is_some())
    }

    /// The input that was left over will not be shown again.
    pub fn forget_input(&mut self) {
        self.deciphered = 0;
        self.searched = 0;
        if let Some(backlog) = &mut self.backlog {
            backlog.resized = None;
            if let Some(end) = &mut backlog.layer {
                end.forget_input();
            }
        }
    }

    /// Makes the frames in a container's `field` the next ones to be taken.
    pub fn unpack(&mut self, field: Value, limit: usize) -> Result<(), FrameError> {
        let contained = &mut self.backlog.get_or_insert_default().contained;
        // Nesting would multiply the limit by itself.
        if contained.is_some() {
            return Err(FrameError::Container("another container"));
        }
        let stream = field.as_bytes().ok_or(FrameError::Container("no bytes in the field that its rule names"))?;
        if !stream.is_empty() {
            let mut frames = Vec::new();
            decompress(Compression::Zlib, stream, limit, &mut frames)?;
            *contained = Some(Unread::new(frames));
        }
        Ok(())
    }

    /// The next whole frame, deciphered. With `can_rekey`, the frame after it may have another cipher.
    #[inline(always)]
    pub fn take<'i>(
        &mut self,
        framer: &Framer,
        can_rekey: bool,
        input: &mut &'i mut [u8],
    ) -> Result<Option<Incoming<'i>>, FrameError> {
        if self.backlog.is_some()
            && let Some(frame) = self.take_contained(framer)?
        {
            return Ok(Some(frame));
        }
        let is_behind = self.scope == Some(CipherScope::Stream) && self.deciphered < input.len();
        if is_behind && !framer.is_cut_by_transport() && !self.is_resized() {
            self.decipher_in_place(framer, can_rekey, input)?;
        }
        if self.is_resized() {
            return self.take_resized(framer, can_rekey, input);
        }

        let Some(cut) = framer.cut(input, &mut self.searched)? else { return Ok(None) };
        let bytes = &mut split_front(input, cut.size)[cut.frame.clone()];
        self.deciphered = self.deciphered.saturating_sub(cut.size);
        self.searched = 0;
        match self.decipher_frame(framer, cut.header, bytes)? {
            None => Ok(Some(Incoming::new(Cow::Borrowed(bytes), &cut))),
            Some(resized) => Ok(Some(Incoming::new(Cow::Owned(resized), &cut))),
        }
    }

    /// A frame that a layer has made, deciphered.
    pub fn take_whole(&mut self, framer: &Framer, mut frame: Vec<u8>) -> Result<Incoming<'static>, FrameError> {
        let cut = framer.cut_contained(&frame)?.ok_or(FrameError::NoId)?;
        let frame = self.decipher_frame(framer, cut.header, &mut frame)?.unwrap_or(frame);
        Ok(Incoming::new(frame.into(), &cut))
    }

    /// Deciphers what could not be before the frame was cut. Returns the frame anew if its length has changed.
    #[inline(always)]
    fn decipher_frame(
        &mut self,
        framer: &Framer,
        header: usize,
        frame: &mut [u8],
    ) -> Result<Option<Vec<u8>>, FrameError> {
        let Some(cipher) = &mut self.cipher else { return Ok(None) };
        let start = match self.scope {
            Some(CipherScope::Payload) if framer.check_header(frame).is_ok() => header,
            Some(CipherScope::Stream) if framer.is_cut_by_transport() => 0,
            _ => return Ok(None),
        };
        cipher.decrypt(&mut frame[start..])?;
        let Some(plain) = cipher.take_resized() else { return Ok(None) };
        Ok(Some([&frame[..start], &plain].concat()))
    }

    /// Runs a stream cipher over the input, up to the end of the first frame if the next may have another cipher.
    fn decipher_in_place(&mut self, framer: &Framer, can_rekey: bool, input: &mut [u8]) -> Result<(), FrameError> {
        let Some(cipher) = &mut self.cipher else { return Ok(()) };
        loop {
            let start = self.deciphered;
            let wanted = if can_rekey { framer.least_size(&input[..start], &mut self.searched) } else { usize::MAX };
            let end = wanted.min(input.len());
            if end <= start {
                return Ok(());
            }
            cipher.decrypt(&mut input[start..end])?;
            self.deciphered = end;
            if let Some(plain) = cipher.take_resized() {
                self.backlog.get_or_insert_default().resized = Some(Unread::new([&input[..start], &plain].concat()));
                return Ok(());
            }
        }
    }

    /// Takes a frame from what a stream cipher has made of the input, where that has another length.
    #[cold]
    fn take_resized<'i>(
        &mut self,
        framer: &Framer,
        can_rekey: bool,
        input: &mut &'i mut [u8],
    ) -> Result<Option<Incoming<'i>>, FrameError> {
        let Some(backlog) = &mut self.backlog else { return Ok(None) };
        let Some(plain) = &mut backlog.resized else { return Ok(None) };
        let cut = loop {
            if let Some(cut) = framer.cut(plain.rest(), &mut self.searched)? {
                break cut;
            }
            let fresh = &mut input[self.deciphered..];
            if fresh.is_empty() {
                return Ok(None);
            }
            // Only the cipher knows how many bytes finish the frame, so it may have to be given one at a time.
            let piece = if can_rekey { &mut fresh[..1] } else { fresh };
            self.deciphered += piece.len();
            let mut resized = None;
            if let Some(cipher) = self.cipher.as_mut().filter(|_| self.scope == Some(CipherScope::Stream)) {
                cipher.decrypt(piece)?;
                resized = cipher.take_resized();
            }
            plain.append(resized.as_deref().unwrap_or(piece));
        };
        let mut bytes = plain.take(&cut);
        self.searched = 0;
        // Callers know of an unfinished frame by the input that is left, so a byte of it stays while more is held here.
        let size = if plain.rest().is_empty() {
            backlog.resized = None;
            self.deciphered
        } else {
            self.deciphered.saturating_sub(1)
        };
        split_front(input, size);
        self.deciphered -= size;
        let bytes = self.decipher_frame(framer, cut.header, &mut bytes)?.unwrap_or(bytes);
        Ok(Some(Incoming { size, ..Incoming::new(bytes.into(), &cut) }))
    }

    /// The next frame of a container. This also lets go of a backlog that has been worked off.
    #[cold]
    pub fn take_contained(&mut self, framer: &Framer) -> Result<Option<Incoming<'static>>, FrameError> {
        let Some(backlog) = &mut self.backlog else { return Ok(None) };
        let Some(frames) = backlog.contained.as_mut().filter(|frames| !frames.rest().is_empty()) else {
            backlog.contained = None;
            if backlog.is_empty() {
                self.backlog = None;
            }
            return Ok(None);
        };
        let cut = framer.cut_contained(frames.rest())?.ok_or(FrameError::Container("an unfinished frame"))?;
        // Its bytes on the wire were counted with the container.
        Ok(Some(Incoming { size: 0, is_contained: true, ..Incoming::new(frames.take(&cut).into(), &cut) }))
    }

    /// Enciphers `out` from `start` on, if the cipher has that scope.
    #[inline(always)]
    pub fn encipher(&mut self, scope: CipherScope, start: usize, out: &mut Vec<u8>) -> Result<(), FrameError> {
        if self.scope == Some(scope)
            && let Some(cipher) = &mut self.cipher
        {
            cipher.encrypt(&mut out[start..])?;
            if let Some(resized) = cipher.take_resized() {
                out.truncate(start);
                out.extend_from_slice(&resized);
            }
        }
        Ok(())
    }
}
