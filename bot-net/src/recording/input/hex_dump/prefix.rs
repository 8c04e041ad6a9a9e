//! Tells the times, lengths and senders at the start of a line from the bytes that follow them.

use super::columns::{is_hex, is_mistyped_byte};
use super::label::{self, is_among};

/// Bytes are looked for behind at most this many words.
pub(super) const LONGEST_PREFIX: usize = 24;
/// In characters, on average.
const LONGEST_WORD: usize = 16;
/// A number after one of these is its value, and not a byte.
const KEYS: &str =
    "len length size id opcode op port conn connection seq type jan feb mar apr may jun jul aug sep oct nov dec";

/// What a log gives running numbers to.
const COUNTED: &str = "packet pkt frame message msg";

/// Where bytes could start: after a space, or directly after a label such as `[S]` or `s2c:`.
pub(super) fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut word = 0;
    let mut previous = ' ';
    let mut depth = 0_usize;
    let starts = text.char_indices().take(LONGEST_PREFIX * LONGEST_WORD).filter_map(move |(at, character)| {
        let follows_label = match previous {
            ':' => !text[word..at].contains(|it: char| it.is_ascii_digit()) || text[word..at].contains(['s', 'S']),
            _ => previous.is_whitespace() || "])>=".contains(previous),
        };
        let is_start = follows_label && depth == 0 && !character.is_whitespace();
        match character {
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = character;
        if is_start {
            word = at;
        }
        is_start.then_some(at)
    });
    starts.take(LONGEST_PREFIX)
}

/// Whether a word is a date or a time of day. Some of those are also bytes with separators between them.
pub(super) fn is_time(word: &str) -> bool {
    let word = word.trim_matches(['[', ']', '(', ')', ':', ',']);
    let shape: String = word.chars().take(40).map(|it| if it.is_ascii_digit() { '9' } else { it }).collect();
    matches!(shape.as_str(), "99:99" | "99:99:99" | "99:99:99,999" | "99:99:99:999" | "9999-99-99" | "99-99-9999")
}

/// In seconds, milliseconds or microseconds.
fn is_unix_time(word: &str) -> bool {
    matches!(word.len(), 10 | 13 | 16) && word.starts_with('1') && word.parse::<u64>().is_ok()
}

/// Whether the text's first word, which reads as bytes, is rather part of a prefix.
pub(super) fn belongs_to_prefix(prefix: &str, text: &str) -> bool {
    let mut words = text.split_whitespace();
    let word = words.next().unwrap_or_default();
    let next = words.next().unwrap_or_default();
    let key =
        prefix.trim_end_matches([' ', ':', '=']).rsplit(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
    let is_short_number = word.len() <= 6 && word.parse::<u32>().is_ok();
    let is_value = prefix.ends_with('=') || (next.is_empty() && is_among(COUNTED, key));
    let is_bracketed_number = word.starts_with('[') && word.ends_with(']') && !word.contains(',');
    // Among bytes that have colons between them, only a longer word shows that this one is a time.
    let is_like_next = is_time(next) && next.len() == word.len();
    (is_time(word) && !is_like_next)
        || (is_unix_time(word) && next.len() == 2)
        || (is_short_number && is_value && !is_among("data hex payload raw", key))
        || word.ends_with(':')
        || is_bracketed_number
        || is_among(KEYS, key)
        || is_among("byte bytes", next.trim_end_matches([':', ')', ',']))
}

/// Whether a text that is nearly all hexadecimal starts with a sender or a time, or is only a label's number.
pub(super) fn starts_like_prefix(prefix: &str, text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_number = !prefix.is_empty() && text.len() < 8 && text.parse::<u32>().is_ok();
    let is_sender = text.split_whitespace().take(2).any(label::mentions_a_side);
    is_number || is_sender || first.contains('.') || is_unix_time(first)
}

/// False if the prefix's last word could be a mistyped first byte.
pub(super) fn ends_like_prefix(prefix: &str) -> bool {
    let prefix = prefix.trim_end();
    let (before, last) = prefix.rsplit_once(char::is_whitespace).unwrap_or(("", prefix));
    let previous = before.split_whitespace().next_back().unwrap_or_default();
    let is_pair = |word: &str| word.len() == 2 && is_hex(word);
    if label::mentions_a_side(last) {
        // A lone C is a digit too.
        return last != "c" && !(last == "C" && is_pair(previous));
    }
    let is_group = last.starts_with(|it: char| it.is_ascii_digit()) && last.chars().all(char::is_alphanumeric);
    let is_byte = is_mistyped_byte(last) || is_pair(last) || (is_group && !last.ends_with("ms"));
    let is_counted = is_among(COUNTED, previous) && last.len() != 2 && last.parse::<u32>().is_ok();
    !is_byte || is_counted || is_unix_time(last) || belongs_to_prefix(before, last)
}
