//! Takes WebSocket off the two streams of a captured connection, which leaves what a recording would hold.

use bot_packets::Side;
use tungstenite::protocol::frame::coding::Control;

use super::deflate::Terms;
use super::frames::{Event, Reader, stated_close};
use super::head::Head;
use super::{WebSocket, refusal};
use crate::transport::inbox::Inbox;
use crate::{Dialect, TransportError};

/// How the requests of a web back end begin, and every response. No WebSocket frame does.
const HTTP_STARTS: [&[u8]; 8] = [b"GET ", b"POST ", b"PUT ", b"HEAD ", b"PATCH ", b"DELETE ", b"OPTIONS ", b"HTTP/"];

pub(crate) struct Captured<'a> {
    settings: &'a WebSocket,
    /// By sender.
    stages: [Stage; 2],
    notes: Vec<String>,
}

enum Stage {
    /// The first bytes, until they show whether the capture has the handshake.
    Opening(Vec<u8>),
    Head(Vec<u8>),
    /// The body of plain HTTP, which lasts until a segment begins with the next head.
    Body,
    Frames(Reader),
    Over,
}

impl<'a> Captured<'a> {
    /// `None` for a protocol of another transport.
    pub fn new(dialect: &'a Dialect) -> Option<Captured<'a>> {
        let settings = dialect.layers.as_ref()?.websocket.as_ref()?;
        Some(Captured { settings, stages: Side::BOTH.map(|_| Stage::Opening(Vec::new())), notes: Vec::new() })
    }

    /// Takes a stream's next bytes. Call [`Captured::next`] until it has no more.
    pub fn feed(&mut self, from: Side, bytes: &[u8]) -> Result<(), TransportError> {
        let is_http = |bytes: &[u8]| HTTP_STARTS.iter().any(|start| bytes.starts_with(start));
        self.stages[from as usize] = match std::mem::replace(&mut self.stages[from as usize], Stage::Over) {
            Stage::Opening(mut held) => {
                held.extend_from_slice(bytes);
                if is_http(&held) {
                    self.read_head(from, held)?
                } else if HTTP_STARTS.iter().any(|start| start.starts_with(&held)) {
                    Stage::Opening(held)
                } else {
                    self.begin_frames(from, &held)
                }
            }
            Stage::Head(mut held) => {
                held.extend_from_slice(bytes);
                self.read_head(from, held)?
            }
            Stage::Body if is_http(bytes) => self.read_head(from, bytes.to_vec())?,
            Stage::Frames(mut reader) => {
                reader.feed(bytes);
                Stage::Frames(reader)
            }
            unchanged => unchanged,
        };
        Ok(())
    }

    fn read_head(&mut self, from: Side, held: Vec<u8>) -> Result<Stage, TransportError> {
        let Some((head, size)) = Head::parse(from, &held)? else { return Ok(Stage::Head(held)) };
        if head.is_upgrade() {
            return Ok(self.begin_frames(from, &held[size..]));
        }
        let client = &mut self.stages[Side::Client as usize];
        if from == Side::Client {
            self.notes.push("a plain HTTP request and its answer are left out".into());
        } else if let Stage::Frames(_) = client {
            *client = Stage::Body;
            self.notes.push(refusal(&head, &[]).to_string());
        }
        Ok(Stage::Body)
    }

    fn begin_frames(&self, from: Side, early: &[u8]) -> Stage {
        let mut reader = Reader::new(from, self.settings.limits, Some(Terms::WIDEST));
        reader.feed(early);
        Stage::Frames(reader)
    }

    /// The next message, as a recording has it. After an error, nothing more comes of that direction.
    pub fn next(&mut self, from: Side) -> Result<Option<Vec<u8>>, TransportError> {
        let stage = &mut self.stages[from as usize];
        let mut inbox = Inbox::new(self.settings.frames_are_messages);
        while let Stage::Frames(reader) = stage {
            match reader.next() {
                Ok(None) => break,
                Ok(Some(Event::Message { is_text, data })) => {
                    inbox.push(&data, is_text != self.settings.is_text);
                    return Ok(Some(inbox.unread().to_vec()));
                }
                Ok(Some(Event::Control(Control::Close, payload))) => {
                    self.notes.extend(stated_close(payload).map(|close| format!("the {from} closes with {close}")));
                    *stage = Stage::Over;
                }
                Ok(Some(Event::Control(..))) => {}
                Err(error) => {
                    *stage = Stage::Over;
                    return Err(error);
                }
            }
        }
        Ok(None)
    }

    /// What has been seen besides messages since the last call.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    /// Ends a direction, and checks that it may end here.
    pub fn end(&mut self, from: Side) -> Result<(), TransportError> {
        match std::mem::replace(&mut self.stages[from as usize], Stage::Over) {
            Stage::Frames(reader) => reader.finish(),
            _ => Ok(()),
        }
    }
}
