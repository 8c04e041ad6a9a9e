//! WebSocket frames to messages and back, without I/O, for live connections and for captures.
//!
//! The library's own stream keeps buffers for every connection, cannot read a capture and has no compression. So only
//! its frame header is used.

use std::borrow::Cow;
use std::io::Cursor;

use bot_packets::Side;
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{Control, Data, OpCode};

use super::deflate::{Inflater, Terms};
use crate::TransportError;
use crate::TransportError::Malformed;
use crate::frame::LONGEST_HEADER;

const LONGEST_CONTROL: u64 = 125;

/// The protocol's `max_frame` and `max_inflated`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    pub frame: usize,
    pub inflated: usize,
}

pub(super) enum Event<'a> {
    Message { is_text: bool, data: Cow<'a, [u8]> },
    Control(Control, &'a [u8]),
}

/// Reads what one side sends. It holds no memory between two messages, but for the context of compression.
#[derive(Debug)]
pub(super) struct Reader {
    from: Side,
    max_frame: usize,
    inflater: Option<Inflater>,
    held: Vec<u8>,
    consumed: usize,
    unfinished: Option<Unfinished>,
}

/// A message whose last fragment is yet to come.
#[derive(Debug)]
struct Unfinished {
    is_text: bool,
    is_deflated: bool,
    data: Vec<u8>,
}

impl Reader {
    pub fn new(from: Side, limits: Limits, terms: Option<Terms>) -> Reader {
        let inflater = terms.map(|terms| Inflater::new(terms, from, limits.inflated));
        Reader { from, max_frame: limits.frame, inflater, held: Vec::new(), consumed: 0, unfinished: None }
    }

    /// Call [`Reader::next`] until it has no more.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.held.extend_from_slice(bytes);
    }

    /// Checks that the stream may end here.
    pub fn finish(&self) -> Result<(), TransportError> {
        match self.held.len() - self.consumed + self.unfinished.as_ref().map_or(0, |it| it.data.len()) {
            0 => Ok(()),
            bytes => Err(TransportError::Cut(bytes)),
        }
    }

    /// The next whole message or control frame. Nothing can be read after an error.
    pub fn next(&mut self) -> Result<Option<Event<'_>>, TransportError> {
        loop {
            let Some((header, start)) = self.cut()? else {
                if self.consumed > 0 {
                    self.held = self.held.split_off(std::mem::take(&mut self.consumed));
                }
                return Ok(None);
            };
            let payload = start..self.consumed;
            let is_text = header.opcode == OpCode::Data(Data::Text);
            let mut message = match (header.opcode, self.unfinished.take_if(|_| !is_control(&header))) {
                (OpCode::Control(kind), _) => return Ok(Some(Event::Control(kind, &self.held[payload]))),
                (OpCode::Data(Data::Continue), Some(message)) => message,
                (OpCode::Data(Data::Continue), None) | (_, Some(_)) => {
                    return Err(Malformed("the fragments of a WebSocket message are out of order"));
                }
                _ if header.is_final && !header.rsv1 => return checked(is_text, self.held[payload].into()),
                _ => Unfinished { is_text, is_deflated: header.rsv1, data: Vec::new() },
            };
            message.data.extend_from_slice(&self.held[payload]);
            if header.is_final {
                let data = match &mut self.inflater {
                    Some(inflater) if message.is_deflated => inflater.inflate(message.data)?,
                    _ => message.data,
                };
                return checked(message.is_text, data.into());
            }
            self.unfinished = Some(message);
        }
    }

    /// Consumes and unmasks the next frame if all of it is there, and returns where its payload starts.
    fn cut(&mut self) -> Result<Option<(FrameHeader, usize)>, TransportError> {
        let mut cursor = Cursor::new(&self.held[self.consumed..]);
        let parsed = FrameHeader::parse(&mut cursor).map_err(|_| Malformed("a WebSocket frame is of no known kind"))?;
        let Some((header, length)) = parsed else { return Ok(None) };
        let start = self.consumed + cursor.position() as usize;
        self.check(&header, length)?;
        let Some(payload) = self.held[start..].get_mut(..length as usize) else { return Ok(None) };
        apply_mask(header.mask, payload);
        self.consumed = start + payload.len();
        Ok(Some((header, start)))
    }

    /// A length is refused as soon as it is stated.
    fn check(&self, header: &FrameHeader, length: u64) -> Result<(), TransportError> {
        let may_be_deflated =
            self.inflater.is_some() && matches!(header.opcode, OpCode::Data(Data::Text | Data::Binary));
        let earlier = self.unfinished.as_ref().map_or(0, |it| it.data.len());
        if header.rsv2 || header.rsv3 || (header.rsv1 && !may_be_deflated) {
            Err(Malformed("a WebSocket frame uses an extension that was not agreed on"))
        } else if header.mask.is_some() != (self.from == Side::Client) {
            Err(Malformed("a client must mask its WebSocket frames, and a server must not"))
        } else if is_control(header) && (!header.is_final || length > LONGEST_CONTROL) {
            Err(Malformed("a WebSocket control frame is split, or too long"))
        } else if !is_control(header) && length > (self.max_frame + LONGEST_HEADER - earlier) as u64 {
            Err(TransportError::TooLong { limit: self.max_frame, setting: "max_frame" })
        } else {
            Ok(())
        }
    }
}

fn is_control(header: &FrameHeader) -> bool {
    matches!(header.opcode, OpCode::Control(_))
}

fn checked(is_text: bool, data: Cow<[u8]>) -> Result<Option<Event>, TransportError> {
    if is_text && str::from_utf8(&data).is_err() {
        return Err(Malformed("a WebSocket text message is not UTF-8"));
    }
    Ok(Some(Event::Message { is_text, data }))
}

fn apply_mask(mask: Option<[u8; 4]>, payload: &mut [u8]) {
    let Some(mask) = mask else { return };
    let (words, rest) = payload.as_chunks_mut();
    for word in words {
        *word = (u32::from_ne_bytes(*word) ^ u32::from_ne_bytes(mask)).to_ne_bytes();
    }
    for (byte, key) in rest.iter_mut().zip(mask) {
        *byte ^= key;
    }
}

/// Appends a message or a control frame, in one piece.
pub(super) fn put_frame(sender: Side, opcode: OpCode, is_deflated: bool, payload: &[u8], out: &mut Vec<u8>) {
    let mask = (sender == Side::Client).then(|| fastrand::u32(..).to_ne_bytes());
    let header = FrameHeader { opcode, rsv1: is_deflated, mask, ..FrameHeader::default() };
    out.reserve(header.len(payload.len() as u64) + payload.len());
    header.format(payload.len() as u64, out).expect("writing to memory cannot fail");
    let start = out.len();
    out.extend_from_slice(payload);
    apply_mask(mask, &mut out[start..]);
}

/// What a close frame says. One without a code says nothing.
pub(super) fn stated_close(payload: &[u8]) -> Option<TransportError> {
    let (code, reason) = payload.split_first_chunk()?;
    Some(TransportError::Closed { code: u16::from_be_bytes(*code), reason: String::from_utf8_lossy(reason).into() })
}
