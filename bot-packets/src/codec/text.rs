//! Text in any encoding that a field can name. The encoding library reads UTF-16, but does not write it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// `None` if the encoding lacks one of the characters.
#[inline]
pub(super) fn encode<'t>(text: &'t str, encoding: &'static Encoding) -> Option<Cow<'t, [u8]>> {
    if encoding == UTF_8 {
        return Some(text.as_bytes().into());
    } else if let Some(bytes_of) = utf16_order(encoding) {
        return Some(text.encode_utf16().flat_map(bytes_of).collect());
    }
    let (bytes, _, is_lacking) = encoding.encode(text);
    (!is_lacking).then_some(bytes)
}

/// For UTF-16, whose texts end at a whole unit: the two bytes of that unit.
pub(super) fn wide_end(end: u8, encoding: &'static Encoding) -> Option<[u8; 2]> {
    utf16_order(encoding).map(|bytes_of| bytes_of(end.into()))
}

fn utf16_order(encoding: &'static Encoding) -> Option<fn(u16) -> [u8; 2]> {
    if encoding == UTF_16LE {
        Some(u16::to_le_bytes)
    } else if encoding == UTF_16BE {
        Some(u16::to_be_bytes)
    } else {
        None
    }
}
