//! Reads traffic in whatever form it was kept: a recording, a hex dump, pcap or pcapng.

mod flows;
mod hex_dump;
mod hex_line;
mod lines;
mod pcap;
mod segment;
mod stream;

use std::io::{self, BufReader, Read};

use bot_packets::Side;
pub use lines::{Lines, parse_line};

use super::Origin;
use crate::Dialect;

const BUFFER: usize = 256 << 10;

/// What the input cannot say for itself.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hints {
    /// Who sent the hex dumps that name no direction.
    pub from: Option<Side>,
    /// Each hex dump is an id and a body, with no header and no cipher.
    pub unframed: bool,
    /// The server's port in a packet capture. Other ports are left out.
    pub port: Option<u16>,
}

#[derive(Debug)]
pub enum Piece<'a> {
    /// The next bytes of a stream, or a datagram.
    Bytes(Origin, &'a mut [u8]),
    /// An id and a body.
    Unframed(Origin, &'a [u8]),
    /// Why nothing more of this direction will come.
    Lost(Origin, String),
    Closed(u64),
    /// A guess that was made, or something left out.
    Note(String),
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error(transparent)]
    Read(#[from] io::Error),
    /// With the number of the line or packet.
    #[error("{0}: {1}")]
    Invalid(u64, String),
    /// The caller's own.
    #[error(transparent)]
    Stopped(io::Error),
}

/// Takes each piece with the number of its line or packet.
type Sink<'a> = dyn FnMut(u64, Piece) -> Result<(), InputError> + 'a;

/// Tells the format by its first bytes, and streams it in memory that does not grow with its length.
pub fn read_traffic(
    mut source: impl Read,
    dialect: &std::sync::Arc<Dialect>,
    hints: Hints,
    mut each: impl FnMut(u64, Piece) -> io::Result<()>,
) -> Result<(), InputError> {
    let sink = &mut |place, piece: Piece| each(place, piece).map_err(InputError::Stopped);
    let mut head = Vec::new();
    (&mut source).take(4).read_to_end(&mut head)?;
    let source = BufReader::with_capacity(BUFFER, (&head[..]).chain(source));
    let mut flows = flows::Flows::new(dialect, hints.port);
    if pcap::recognises(&head) {
        return pcap::read(source, &mut flows, sink);
    } else if head.starts_with(&[0x1f, 0x8b]) || head.starts_with(&[0xff, 0xfe]) {
        return Err(InputError::Invalid(1, "this is gzip or UTF-16; unpack it, or save it as UTF-8".into()));
    }
    let (mut lines, mut dumps) = (Lines::new(source), None);
    let (mut is_recording, mut bytes) = (false, Vec::new());
    while let Some((number, line)) = lines.next_line()? {
        is_recording |= dumps.is_none() && is_json(line);
        if is_recording {
            lines::read_recorded(number, line, &mut bytes, sink)?;
        } else if dumps.is_some() || !line.trim_ascii().is_empty() {
            let dumps = dumps.get_or_insert_with(|| hex_dump::Dumps::new(dialect, hints));
            dumps.line(number, &String::from_utf8_lossy(line), &mut flows, sink)?;
        }
    }
    dumps.map_or(Ok(()), |dumps| dumps.finish(&mut flows, sink))
}

/// An array in C begins with a brace too.
fn is_json(line: &[u8]) -> bool {
    line.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| !rest.trim_ascii_start().starts_with(b"0x"))
}
