//! Reads traffic in whatever form it was kept: a recording, a hex dump, pcap or pcapng.

mod flows;
mod hex_dump;
mod lines;
mod pcap;
mod segment;
mod stream;
mod tally;
mod unwrap;

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use bot_packets::{Side, text_file};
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

/// One thing that [`read_traffic`] has found.
#[derive(Debug)]
pub enum Piece<'a> {
    /// The next bytes of a stream, or a datagram.
    Bytes(Origin, &'a mut [u8]),
    /// An id and a body.
    Unframed(Origin, &'a [u8]),
    /// Why nothing more of this direction will come.
    Lost(Origin, String),
    /// The connection of this number has ended.
    Closed(u64),
    /// A guess that was made, or something left out.
    Note(String),
}

/// Why reading traffic stopped before its end.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    /// The source could not be read.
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

/// Tells the format by its first bytes, and streams it in memory that does not grow with its length. Only UTF-16 is
/// read whole.
pub fn read_traffic(
    mut source: impl Read,
    dialect: &Arc<Dialect>,
    hints: Hints,
    mut each: impl FnMut(u64, Piece) -> io::Result<()>,
) -> Result<(), InputError> {
    let sink = &mut |place, piece: Piece| each(place, piece).map_err(InputError::Stopped);
    let mut head = Vec::new();
    (&mut source).take(4).read_to_end(&mut head)?;
    let mut source = BufReader::with_capacity(BUFFER, (&head[..]).chain(source));
    match head[..] {
        _ if pcap::recognises(&head) => read_capture(source, dialect, hints, sink),
        [0x1f, 0x8b, ..] => Err(InputError::Invalid(1, "this is gzip; unpack it".into())),
        // As PowerShell redirects output.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            let mut utf_16 = Vec::new();
            source.read_to_end(&mut utf_16)?;
            read_text(text_file::decode_lossy(&utf_16).as_bytes(), dialect, hints, sink)
        }
        _ => read_text(source, dialect, hints, sink),
    }
}

fn read_capture(source: impl BufRead, dialect: &Dialect, hints: Hints, sink: &mut Sink) -> Result<(), InputError> {
    if dialect.reliable.is_some() {
        let refusal = "KCP and ENet are not taken off a packet capture; record the traffic with `sockbot proxy`";
        return Err(InputError::Invalid(1, refusal.into()));
    }
    let mut unwrapper = unwrap::Unwrapper::new(dialect);
    let sink = &mut |number, piece: Piece| unwrapper.take(number, piece, sink);
    pcap::read(source, &mut flows::Flows::new(dialect, hints.port), sink)
}

/// Reads a recording or hex dumps, as the first line that is not blank shows.
fn read_text(source: impl BufRead, dialect: &Arc<Dialect>, hints: Hints, sink: &mut Sink) -> Result<(), InputError> {
    let mut lines = Lines::new(source);
    let mut dumps = None;
    let mut is_recording = false;
    let mut bytes = Vec::new();
    // The lines so far that ended in a carriage return alone.
    let mut returns = 0;
    while let Some((number, line)) = lines.next_line()? {
        is_recording |= dumps.is_none() && is_json(line);
        if is_recording {
            lines::read_recorded(number, line, &mut bytes, sink)?;
        } else if dumps.is_some() || !line.trim_ascii().is_empty() {
            let dumps = dumps.get_or_insert_with(|| hex_dump::Dumps::new(dialect, hints));
            // Web pages and chat programs keep columns in line with no-break spaces.
            let text = String::from_utf8_lossy(line).replace('\u{a0}', " ");
            for (index, part) in text.split('\r').enumerate() {
                returns += u64::from(index > 0);
                dumps.line(number + returns, part, sink)?;
            }
        }
    }
    dumps.map_or(Ok(()), |dumps| dumps.finish(sink))
}

/// An array in C begins with a brace too.
fn is_json(line: &[u8]) -> bool {
    line.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}
