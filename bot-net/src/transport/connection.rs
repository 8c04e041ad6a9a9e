//! The whole pipeline behind two async calls, for a single exchange such as a status request.

use std::future::poll_fn;
use std::sync::Arc;

use bot_packets::{Codec, DecodeError, Fit, Packet, Side, Source, Tape};

use crate::{Dialect, FrameError, Inflater, Interest, MAX_DATAGRAM, Outbox, SendError, Socket, Tally, Wire};

/// Why a [`Connection`] could not send or receive a packet.
#[derive(Debug, thiserror::Error)]
pub enum ConnectionError {
    /// The socket failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The stream ended between two frames.
    #[error("the other side closed the connection")]
    Closed,
    /// The stream cannot be followed any further.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// A packet does not fit its layout. The next one can still be received.
    #[error(transparent)]
    Decode(#[from] DecodeError),
    /// A packet could not be made, and nothing of it was sent.
    #[error(transparent)]
    Send(#[from] SendError),
}

/// One end of a connection, with buffers of its own. A swarm shares those between its bots instead.
pub struct Connection {
    socket: Socket,
    side: Side,
    dialect: Arc<Dialect>,
    wire: Wire,
    outbox: Outbox,
    received: Vec<u8>,
    consumed: usize,
    inflater: Inflater,
    tape: Tape,
}

impl Connection {
    /// `side` is the role that this end plays.
    pub fn new(socket: Socket, dialect: Arc<Dialect>, side: Side) -> Self {
        Connection {
            socket,
            side,
            wire: Wire::new(dialect.clone()),
            dialect,
            outbox: Outbox::default(),
            received: Vec::new(),
            consumed: 0,
            inflater: Inflater::default(),
            tape: Tape::default(),
        }
    }

    /// Queues a packet until the next [`Connection::flush`] or [`Connection::receive`].
    pub fn send(&mut self, name: &str, fields: &impl Source, fit: Fit) -> Result<(), ConnectionError> {
        self.wire.send(self.side, name, fields, fit, &mut self.outbox.bytes)?;
        self.outbox.end_frame(&self.dialect);
        while let Some(bytes) = self.wire.next_transmission(self.side) {
            self.outbox.put(&bytes, &self.dialect);
        }
        Ok(())
    }

    /// Writes what is queued. A failure shows in the next [`Connection::receive`].
    pub async fn flush(&mut self) {
        poll_fn(|cx| self.socket.poll_flush(cx, &mut self.outbox)).await;
    }

    /// The next packet that the protocol defines. It is safe to cancel.
    pub async fn receive(&mut self) -> Result<Packet<'_>, ConnectionError> {
        self.flush().await;
        let schema = self.dialect.schema();
        let mut tally = Tally::new(schema);
        let mut known = Interest::none(schema);
        known.extend(schema.packets().iter().map(|def| def.index));
        let (index, encoding, body) = loop {
            let total = self.received.len();
            let mut input = &mut self.received[self.consumed..];
            let frame = self.wire.read(self.side.other(), &mut input, &known, &mut tally, &mut self.inflater)?;
            self.consumed = total - input.len();
            if let Some(frame) = frame {
                break (frame.index, frame.encoding, frame.body.to_vec());
            }
            self.received.drain(..std::mem::take(&mut self.consumed));
            let count = poll_fn(|cx| {
                let mut buffer = [0; MAX_DATAGRAM];
                self.socket.poll_read(cx, &mut buffer).map_ok(|count| {
                    self.received.extend_from_slice(&buffer[..count]);
                    count
                })
            });
            match (count.await?, self.received.len()) {
                (0, 0) => return Err(ConnectionError::Closed),
                (0, unfinished) => return Err(FrameError::Cut(unfinished).into()),
                _ => {}
            }
        };
        Ok(Codec { schema, encoding }.decode(schema.packet(index), &body, &mut self.tape)?)
    }
}
