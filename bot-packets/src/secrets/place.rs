//! Decides whether bytes that equal a secret are that secret, or only look like it.

use std::ops::Range;

/// What is being searched. The less it is like text, the longer a value must be to count there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Text,
    /// Bytes that the layout does not explain.
    Bytes,
    /// A whole packet, its numbers included.
    Packet,
    /// Everything counts. It tells whether a packet needs a closer look.
    Any,
}

/// From this length on a value always counts. No 32-bit number can equal it.
const DISTINCT: usize = 5;
/// Random bytes hold a value of this length once in 4 GiB.
const DISTINCT_IN_BYTES: usize = 4;

impl Place {
    /// Bytes that are all text are searched as text.
    pub(super) fn of(self, bytes: &[u8]) -> Place {
        let is_text = |text: &str| text.trim_end_matches('\0').chars().all(|it| !it.is_control() || it.is_whitespace());
        if self == Place::Bytes && bytes.len() > 2 && str::from_utf8(bytes).is_ok_and(is_text) {
            return Place::Text;
        }
        self
    }

    pub(super) fn counts(self, bytes: &[u8], found: &Range<usize>) -> bool {
        let before = &bytes[..found.start];
        let is_word = || ends_word(before.iter().rev()) && ends_word(bytes[found.end..].iter());
        match self {
            _ if found.len() >= DISTINCT => true,
            Place::Any => true,
            Place::Packet => false,
            Place::Text => is_word(),
            Place::Bytes => {
                let follows_its_length = found.len() > 1 && before.last() == Some(&(found.len() as u8));
                found.len() >= DISTINCT_IN_BYTES || follows_its_length || (follows_text(before) && is_word())
            }
        }
    }
}

/// `outward` leads away from the word. A dot joins what it stands between, as in an address or a fraction.
fn ends_word<'a>(mut outward: impl Iterator<Item = &'a u8>) -> bool {
    let neighbour = match outward.next() {
        Some(b'.') => outward.next(),
        other => other,
    };
    !neighbour.is_some_and(u8::is_ascii_alphanumeric)
}

/// Whether the bytes end as `login `, `pass=` and `"pw":"` do.
fn follows_text(before: &[u8]) -> bool {
    let Some([text @ .., separator]) = before.last_chunk::<5>() else { return false };
    b" =:\"'".contains(separator) && text.iter().all(|byte| (b' '..=b'~').contains(byte))
}
