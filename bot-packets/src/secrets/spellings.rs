//! Turns escaped text and UTF-16 back into plain UTF-8, and remembers where each byte came from.

use std::ops::Range;

/// Text in its plain spelling.
#[derive(Default)]
pub(super) struct Plain {
    pub bytes: Vec<u8>,
    /// For each byte, what spelt it.
    sources: Vec<Range<usize>>,
}

impl Plain {
    fn push(&mut self, bytes: &[u8], source: Range<usize>) {
        self.bytes.extend_from_slice(bytes);
        self.sources.resize(self.bytes.len(), source);
    }

    /// Where a range that is not empty was spelt.
    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        self.sources[range.start].start..self.sources[range.end - 1].end
    }
}

/// A way to write characters with others.
#[derive(Clone, Copy)]
pub(super) enum Escapes {
    /// `\"` and `\u00e9`.
    Json,
    /// `%22`.
    Percent,
}

impl Escapes {
    /// `None` if the text has no such escape.
    pub fn undo(self, text: &[u8]) -> Option<Plain> {
        let mut buffer = [0; 4];
        (0..text.len()).find(|&at| self.read(&text[at..], &mut buffer).is_some())?;
        let mut plain = Plain::default();
        let mut at = 0;
        while at < text.len() {
            let (bytes, length) = self.read(&text[at..], &mut buffer).unwrap_or((&text[at..=at], 1));
            plain.push(bytes, at..at + length);
            at += length;
        }
        Some(plain)
    }

    /// What the escape at the start of `text` stands for, and its length.
    fn read<'a>(self, text: &[u8], buffer: &'a mut [u8; 4]) -> Option<(&'a [u8], usize)> {
        let (byte, length) = match (self, text) {
            (Escapes::Percent, [b'%', high, low, ..]) => (hex::decode_to_array::<_, 1>([*high, *low]).ok()?[0], 3),
            (Escapes::Json, [b'\\', b'u', ..]) => {
                let units = text.chunks(6).map_while(escaped_unit);
                let character = char::decode_utf16(units).next()?.ok()?;
                return Some((character.encode_utf8(buffer).as_bytes(), 6 * character.len_utf16()));
            }
            (Escapes::Json, [b'\\', itself @ (b'"' | b'\'' | b'\\' | b'/'), ..]) => (*itself, 2),
            (Escapes::Json, [b'\\', b'n', ..]) => (b'\n', 2),
            (Escapes::Json, [b'\\', b'r', ..]) => (b'\r', 2),
            (Escapes::Json, [b'\\', b't', ..]) => (b'\t', 2),
            _ => return None,
        };
        buffer[0] = byte;
        Some((&buffer[..1], length))
    }
}

fn escaped_unit(escape: &[u8]) -> Option<u16> {
    hex::decode_to_array(escape.strip_prefix(b"\\u")?).ok().map(u16::from_be_bytes)
}

/// Shows `visit` each run of two or more UTF-16 units that `is_wanted`, at even offsets and at odd ones.
pub(super) fn utf16_runs(
    bytes: &[u8],
    read_unit: impl Fn([u8; 2]) -> u16,
    is_wanted: impl Fn(u16) -> bool,
    mut visit: impl FnMut(&Plain),
) {
    let mut plain = Plain::default();
    for first in 0..bytes.len().min(2) {
        let mut next_run = first;
        for run in bytes[first..].as_chunks().0.split(|&pair| !is_wanted(read_unit(pair))) {
            let mut at = next_run;
            next_run += 2 * (run.len() + 1);
            if run.len() < 2 {
                continue;
            }
            plain.bytes.clear();
            plain.sources.clear();
            for character in char::decode_utf16(run.iter().map(|&pair| read_unit(pair))) {
                let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
                let end = at + 2 * character.len_utf16();
                plain.push(character.encode_utf8(&mut [0; 4]).as_bytes(), at..end);
                at = end;
            }
            visit(&plain);
        }
    }
}
