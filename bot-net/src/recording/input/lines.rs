//! Text a line at a time, and the lines of a recording.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use bot_packets::Side;

use super::{InputError, Piece, Sink};
use crate::recording::{FieldsLine, Origin};

/// Room for the longest frame in hexadecimal, beside its fields.
const LONGEST_LINE: u64 = 512 << 20;
/// Room for the deepest packet within its line.
const DEEPEST_LINE: usize = 2 * bot_packets::MAX_DEPTH;

/// Reads text a line at a time into one buffer, and counts the lines.
pub struct Lines<R> {
    source: R,
    line: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    /// Starts before line 1.
    pub fn new(source: R) -> Self {
        Lines { source, line: Vec::new(), number: 0 }
    }

    /// The next line and its number, without a byte order mark or the spaces at its end.
    pub fn next_line(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        self.line.clear();
        self.number += 1;
        let count = (&mut self.source).take(LONGEST_LINE).read_until(b'\n', &mut self.line)?;
        let line = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
        Ok((count > 0).then_some((self.number, line.trim_ascii_end())))
    }
}

fn parse<'a, T: serde::Deserialize<'a>>(number: u64, line: &'a [u8]) -> Result<T, InputError> {
    let invalid = |message: String| InputError::Invalid(number, message.replace(" line 1 column", " column"));
    let line = str::from_utf8(line).map_err(|_| invalid("the line is not UTF-8".into()))?;
    let mut parser = serde_json::Deserializer::from_str(line);
    // Its limit is below a packet's. `Recorded` does not recurse, and `parse_line` has a limit of its own.
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).and_then(|it| parser.end().map(|()| it)).map_err(|error| invalid(error.to_string()))
}

/// Reads a line as `decode --json` prints it.
pub fn parse_line(number: u64, line: &[u8]) -> Result<FieldsLine, InputError> {
    if memchr::memchr2_iter(b'[', b'{', line).nth(DEEPEST_LINE).is_some() && depth(line) > DEEPEST_LINE {
        return Err(InputError::Invalid(number, format!("the line nests over {DEEPEST_LINE} deep")));
    }
    parse(number, line)
}

fn depth(json: &[u8]) -> usize {
    let mut bytes = json.iter();
    let mut in_string = false;
    let mut level = 0_usize;
    let mut deepest = 0;
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => _ = bytes.next(),
            (false, b'[' | b'{') => {
                level += 1;
                deepest = deepest.max(level);
            }
            (false, b']' | b'}') => level = level.saturating_sub(1),
            _ => {}
        }
    }
    deepest
}

/// Not built from [`Origin`], since serde would then buffer every line.
#[derive(serde::Deserialize)]
struct Recorded<'a> {
    t_ms: Option<serde_json::Number>,
    conn: Option<u64>,
    dir: Side,
    #[serde(borrow)]
    wire: Option<Hex<'a>>,
    #[serde(borrow)]
    plain: Option<Hex<'a>>,
    #[serde(default)]
    closed: bool,
    lost: Option<String>,
}

#[derive(serde::Deserialize)]
struct Hex<'a>(#[serde(borrow)] Cow<'a, str>);

pub(super) fn read_recorded(number: u64, line: &[u8], bytes: &mut Vec<u8>, sink: &mut Sink) -> Result<(), InputError> {
    if line.is_empty() {
        return Ok(());
    }
    let Recorded { t_ms, conn, dir, wire, plain, closed, lost } = parse(number, line)?;
    let origin = Origin { t_ms, conn, dir };
    let is_framed = wire.is_some();
    let Hex(text) = wire.or(plain).ok_or_else(|| InputError::Invalid(number, "missing field `wire`".into()))?;
    bytes.resize(text.len() / 2, 0);
    hex::decode_to_slice(&*text, bytes)
        .map_err(|error| InputError::Invalid(number, format!("`wire` is not hexadecimal: {error}")))?;
    match lost {
        Some(reason) => sink(number, Piece::Lost(origin, format!("the recorder stopped here: {reason}")))?,
        None if bytes.is_empty() => {}
        None if is_framed => sink(number, Piece::Bytes(origin, bytes))?,
        None => sink(number, Piece::Unframed(origin, bytes))?,
    }
    if closed { sink(number, Piece::Closed(conn.unwrap_or(0))) } else { Ok(()) }
}
