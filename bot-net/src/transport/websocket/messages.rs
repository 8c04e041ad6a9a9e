//! An open WebSocket as a stream of bytes. Where a message is a frame, the stream has its length before it.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bot_packets::Side;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tungstenite::protocol::frame::coding::{CloseCode, Control, Data, OpCode};

use super::WebSocket;
use super::deflate::Terms;
use super::frames::{Event, Reader, put_frame, stated_close};
use crate::transport::inbox::Inbox;
use crate::transport::layers::{Stream, poll_write_all};
use crate::{Outbox, TransportError};

/// Frames are made until this much waits for the socket. A peer that leaves as much unread gets no more pongs.
const BATCH: usize = 64 << 10;

pub(in crate::transport) struct Messages {
    stream: Box<dyn Stream>,
    /// The side that this end plays.
    role: Side,
    /// The usual kind of message.
    is_text: bool,
    frames_are_messages: bool,
    terms: Option<Terms>,
    reader: Reader,
    inbox: Inbox,
    /// Frames that the socket has yet to take.
    sending: Outbox,
    is_reading_over: bool,
    /// Why reading is over. It is told once, after the messages that came before it.
    error: Option<io::Error>,
    has_sent_close: bool,
    relayed: Option<Box<Relayed>>,
}

/// What a proxy's end keeps for the other end, rather than answer it itself.
#[derive(Default)]
struct Relayed {
    /// Frames do not say which kind of message they came in, so they go on in that of the latest.
    follows_latest_kind: bool,
    sends_text: Option<bool>,
    /// Pings and pongs that have come.
    signals: Vec<(Control, Vec<u8>)>,
    /// The payload of the close frame that has come.
    close: Option<Vec<u8>>,
    was_last_text: Option<bool>,
    /// How the other end's peer left, and so how this end will.
    parting: Parting,
}

#[derive(Default)]
enum Parting {
    #[default]
    Undecided,
    Close(Vec<u8>),
    Abrupt,
}

impl Messages {
    /// `early` is what came in the same read as the handshake.
    pub(super) fn new(
        settings: &WebSocket,
        role: Side,
        terms: Option<Terms>,
        stream: Box<dyn Stream>,
        early: &[u8],
    ) -> Messages {
        let mut reader = Reader::new(role.other(), settings.limits, terms);
        reader.feed(early);
        Messages {
            stream,
            role,
            is_text: settings.is_text,
            frames_are_messages: settings.frames_are_messages,
            terms,
            reader,
            inbox: Inbox::new(settings.frames_are_messages),
            sending: Outbox::default(),
            is_reading_over: false,
            error: None,
            has_sent_close: false,
            relayed: None,
        }
    }

    /// Makes it one end of a proxy, which must call [`Messages::pass_signals`] after reading.
    pub(super) fn relayed(self, settings: &WebSocket) -> Messages {
        let follows_latest_kind = !settings.frames_are_messages || settings.has_layer;
        Messages { relayed: Some(Box::new(Relayed { follows_latest_kind, ..Relayed::default() })), ..self }
    }

    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        loop {
            if let Err(error) = self.unwrap_frames(buffer.len()) {
                let is_too_long = matches!(error, TransportError::TooLong { .. });
                self.send_close(&code(if is_too_long { CloseCode::Size } else { CloseCode::Protocol }));
                self.end_reading(Some(error.into()));
            }
            if !self.sending.unsent().is_empty() {
                // A pong or a goodbye must leave though the caller has nothing to write.
                let _ = self.poll_send(cx);
            }
            if !self.inbox.unread().is_empty() {
                return Poll::Ready(Ok(self.inbox.read(buffer)));
            } else if self.is_reading_over {
                return Poll::Ready(self.error.take().map_or(Ok(0), Err));
            }
            let mut fresh = ReadBuf::new(buffer);
            match ready!(Pin::new(&mut self.stream).poll_read(cx, &mut fresh)) {
                Ok(()) if !fresh.filled().is_empty() => self.reader.feed(fresh.filled()),
                outcome => self.end_reading(self.reader.finish().map_err(io::Error::from).and(outcome).err()),
            }
        }
    }

    /// Stops when the inbox holds `enough`, as one read can inflate to many long messages.
    fn unwrap_frames(&mut self, enough: usize) -> Result<(), TransportError> {
        while !self.is_reading_over && self.inbox.unread().len() < enough {
            match self.reader.next()? {
                None => break,
                Some(Event::Message { is_text, data }) => {
                    self.inbox.push(&data, is_text != self.is_text);
                    if let Some(relayed) = &mut self.relayed {
                        relayed.was_last_text = Some(is_text);
                    }
                }
                Some(Event::Control(kind, payload)) => {
                    let payload = payload.to_vec();
                    self.take_control(kind, payload);
                }
            }
        }
        Ok(())
    }

    fn take_control(&mut self, kind: Control, payload: Vec<u8>) {
        const MAX_SIGNALS: usize = 64;
        if kind == Control::Close {
            self.end_reading(stated_close(&payload).map(io::Error::from));
        }
        match (&mut self.relayed, kind) {
            (Some(relayed), Control::Close) => relayed.close = Some(payload),
            (Some(relayed), _) if relayed.signals.len() < MAX_SIGNALS => relayed.signals.push((kind, payload)),
            (None, Control::Close) => self.send_close(payload.get(..2).unwrap_or_default()),
            (None, Control::Ping) => self.send_signal(Control::Pong, &payload),
            _ => {}
        }
    }

    fn end_reading(&mut self, error: Option<io::Error>) {
        self.is_reading_over = true;
        self.error = error;
    }

    fn send_signal(&mut self, kind: Control, payload: &[u8]) {
        if !self.has_sent_close && self.sending.unsent().len() < 2 * BATCH {
            put_frame(self.role, OpCode::Control(kind), false, payload, &mut self.sending.bytes);
        }
    }

    fn send_close(&mut self, payload: &[u8]) {
        if !std::mem::replace(&mut self.has_sent_close, true) {
            put_frame(self.role, OpCode::Control(Control::Close), false, payload, &mut self.sending.bytes);
        }
    }

    /// Hands the proxy's other end what has come besides messages.
    pub fn pass_signals(&mut self, other: &mut Messages) {
        let Some(own) = &mut self.relayed else { return };
        for (kind, payload) in own.signals.drain(..) {
            other.send_signal(kind, &payload);
        }
        let Some(other) = &mut other.relayed else { return };
        other.sends_text = own.was_last_text.filter(|_| own.follows_latest_kind);
        if self.is_reading_over {
            other.parting = own.close.clone().map_or(Parting::Abrupt, Parting::Close);
        }
    }

    /// Each frame leaves as a message of its own.
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<io::Result<()>> {
        loop {
            while self.sending.unsent().len() < BATCH
                && let Some((message, other_kind)) = outbox.next_message(self.frames_are_messages)
            {
                let followed = self.relayed.as_ref().and_then(|it| it.sends_text);
                self.put_message(message, followed.unwrap_or(self.is_text != other_kind));
                outbox.drop_message(self.frames_are_messages);
            }
            ready!(self.poll_send(cx))?;
            if outbox.next_message(self.frames_are_messages).is_none() {
                return Poll::Ready(Ok(()));
            }
        }
    }

    fn put_message(&mut self, message: &[u8], is_text: bool) {
        if self.has_sent_close {
            return;
        }
        let kind = if is_text && str::from_utf8(message).is_ok() { Data::Text } else { Data::Binary };
        let deflated = self.terms.and_then(|terms| terms.deflate(self.role, message));
        let payload = deflated.as_deref().unwrap_or(message);
        put_frame(self.role, OpCode::Data(kind), deflated.is_some(), payload, &mut self.sending.bytes);
    }

    fn poll_send(&mut self, cx: &mut Context) -> Poll<io::Result<()>> {
        let outcome = ready!(poll_write_all(&mut self.stream, cx, &mut self.sending));
        if outcome.is_err() {
            self.sending = Outbox::default();
        }
        Poll::Ready(outcome)
    }

    /// Says goodbye. The stream stays open until the peer has too, since some servers take its end for a failure.
    pub fn poll_close(&mut self, cx: &mut Context) -> Poll<()> {
        let payload = match self.relayed.as_ref().map(|it| &it.parting) {
            Some(Parting::Close(payload)) => Some(payload.clone()),
            Some(Parting::Abrupt) => None,
            Some(Parting::Undecided) | None => Some(code(CloseCode::Normal).into()),
        };
        if let Some(payload) = &payload {
            self.send_close(payload);
        }
        let _ = ready!(self.poll_send(cx));
        if payload.is_none() || self.is_reading_over {
            let _ = ready!(Pin::new(&mut self.stream).poll_shutdown(cx));
        }
        Poll::Ready(())
    }
}

fn code(code: CloseCode) -> [u8; 2] {
    u16::from(code).to_be_bytes()
}
