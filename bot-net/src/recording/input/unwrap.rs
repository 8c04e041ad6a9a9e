//! Takes WebSocket off a capture's TCP streams, and sets aside those that are TLS.

use std::collections::HashMap;

use bot_packets::Side;

use super::{InputError, Piece, Sink};
use crate::Dialect;
use crate::recording::Origin;
use crate::transport::Captured;

const IS_TLS: &str = "it is TLS, which cannot be read from a capture; record it with `sockbot proxy`";

pub(super) struct Unwrapper<'a> {
    dialect: &'a Dialect,
    connections: HashMap<u64, Wrapping<'a>>,
}

enum Wrapping<'a> {
    None,
    Tls,
    WebSocket(Box<Captured<'a>>),
}

impl<'a> Unwrapper<'a> {
    pub fn new(dialect: &'a Dialect) -> Unwrapper<'a> {
        Unwrapper { dialect, connections: HashMap::new() }
    }

    /// Hands `sink` what a recording would hold in place of this piece.
    pub fn take(&mut self, number: u64, piece: Piece, sink: &mut Sink) -> Result<(), InputError> {
        match piece {
            Piece::Bytes(origin, bytes) if !self.dialect.is_udp() => self.take_bytes(number, origin, bytes, sink),
            Piece::Lost(ref origin, _) => match self.connections.get_mut(&origin.connection()) {
                Some(Wrapping::Tls) => Ok(()),
                Some(Wrapping::WebSocket(captured)) => {
                    // The gap is reason enough for an unfinished message.
                    let _ = captured.end(origin.dir);
                    sink(number, piece)
                }
                _ => sink(number, piece),
            },
            Piece::Closed(conn) => {
                if let Some(Wrapping::WebSocket(mut captured)) = self.connections.remove(&conn) {
                    for dir in Side::BOTH {
                        if let Err(error) = captured.end(dir) {
                            sink(number, Piece::Lost(Origin { t_ms: None, conn: Some(conn), dir }, error.to_string()))?;
                        }
                    }
                }
                sink(number, piece)
            }
            _ => sink(number, piece),
        }
    }

    fn take_bytes(&mut self, number: u64, origin: Origin, bytes: &mut [u8], sink: &mut Sink) -> Result<(), InputError> {
        let conn = origin.connection();
        if !self.connections.contains_key(&conn) && is_tls(bytes, self.dialect.protocol.manifest.tls.is_some()) {
            self.connections.insert(conn, Wrapping::Tls);
            return sink(number, Piece::Lost(origin, IS_TLS.into()));
        }
        let usual = || Captured::new(self.dialect).map_or(Wrapping::None, |it| Wrapping::WebSocket(Box::new(it)));
        let captured = match self.connections.entry(conn).or_insert_with(usual) {
            Wrapping::None => return sink(number, Piece::Bytes(origin, bytes)),
            Wrapping::Tls => return Ok(()),
            Wrapping::WebSocket(captured) => captured,
        };
        let mut next = captured.feed(origin.dir, bytes).and_then(|()| captured.next(origin.dir));
        while let Ok(Some(mut message)) = next {
            sink(number, Piece::Bytes(origin.clone(), &mut message))?;
            next = captured.next(origin.dir);
        }
        for note in captured.take_notes() {
            sink(number, Piece::Note(format!("connection {conn}: {note}")))?;
        }
        next.map_or_else(|error| sink(number, Piece::Lost(origin, error.to_string())), |_| Ok(()))
    }
}

/// Whether a connection's first bytes are a hello, or any record of TLS where the protocol says that it has TLS.
fn is_tls(bytes: &[u8], is_expected: bool) -> bool {
    const HANDSHAKE: u8 = 22;
    match *bytes {
        // A hello's kind is followed by its length in 3 bytes, and by a version again.
        [HANDSHAKE, 3, 0..=4, _, _, 1 | 2, 0, _, _, 3, 0..=4, ..] => true,
        [20..=23, 3, 1..=3, ..] => is_expected,
        _ => false,
    }
}
