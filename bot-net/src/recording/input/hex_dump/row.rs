//! A line that starts with an offset, as `xxd`, `hexdump`, `od`, tcpdump and Wireshark print them.

use super::columns::{columns, holds_bytes, is_hex, is_mistyped_byte};

pub(super) const NOT_BYTES: &str = "these are not whole bytes in hexadecimal";
const NOT_OD: &str = "this form of `od` or `hexdump` cannot be read; use `od -t x1`, `hexdump -C` or `xxd`";

#[derive(Debug, Default)]
pub(super) struct Row {
    /// Its digits, in a base that only the other rows can tell.
    pub offset: String,
    pub bytes: Vec<u8>,
    /// The size of the little-endian words that the bytes are printed as.
    pub word_size: Option<usize>,
    /// Whether it is in the style of `od` and plain `hexdump`.
    pub is_od: bool,
}

impl Row {
    pub fn is_first(&self) -> bool {
        self.offset.bytes().all(|it| it == b'0')
    }
}

/// `None` if the text does not start with an offset. `is_expected` says whether an offset is the one that comes next.
pub(super) fn parse(text: &str, is_expected: &dyn Fn(&str) -> bool) -> Option<Result<Row, String>> {
    let (first, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    let unmarked = first.trim_start_matches('|').trim_end_matches([':', 'h', '|']);
    let offset = unmarked.strip_prefix("0x").unwrap_or(unmarked);
    let is_long = offset.len() == 16 && offset.starts_with("00000000");
    if !is_hex(offset) || !((4..=8).contains(&offset.len()) || is_long) {
        return None;
    }
    let row = Row { offset: offset.into(), ..Row::default() };
    let is_marked = first.ends_with([':', '|']);
    let is_likely = row.is_first() || is_expected(offset);
    let Some(second) = rest.split_whitespace().next() else {
        // The last line of `od` and `hexdump` is the length.
        return (is_marked || (offset.len() >= 6 && is_expected(offset))).then_some(Ok(row));
    };
    let is_od = first == offset && is_likely && matches!(offset.len(), 6 | 7);
    if is_od || (first == offset && offset.len() == 7 && offset.starts_with("00")) {
        return Some(od_row(row, rest));
    }
    // Without a colon, an offset looks like a group of bytes.
    let is_set_off = rest.starts_with("  ") || rest.starts_with('\t');
    let is_offset = match second.len() {
        _ if is_marked => true,
        2 => is_likely || (offset.ends_with('0') && is_set_off) || (offset.starts_with("00") && offset.len() > 4),
        _ => is_likely && is_set_off,
    };
    (is_offset && is_hex(&second.replace('-', ""))).then(|| hex_row(row, rest))
}

fn hex_row(row: Row, text: &str) -> Result<Row, String> {
    let is_binary = |word: &str| word.len() == 8 && word.bytes().all(|it| matches!(it, b'0' | b'1'));
    if text.split_whitespace().take_while(|it| is_binary(it)).count() == 6 && text.trim().len() <= 6 * 9 + 7 {
        return Err("these are bits; use `xxd` without `-b`".into());
    }
    let found = columns(text);
    // What is left is a comment or a text column of another style, unless it goes on where the bytes stopped.
    let next = found.rest.split_whitespace().next().unwrap_or_default();
    let is_adjacent = !found.rest.starts_with("  ") && !found.bytes.len().is_multiple_of(8);
    let is_comment = next.starts_with(['#', '/', ';', '|']);
    let is_too_long = found.rest.trim().chars().count() > found.bytes.len() + 2;
    let is_broken = is_adjacent && (is_mistyped_byte(next) || next.len() == 4 && next.contains(char::is_numeric));
    if found.bytes.is_empty() || (!is_comment && (is_broken || (is_too_long && holds_bytes(found.rest)))) {
        return Err(NOT_BYTES.into());
    }
    Ok(Row { bytes: found.bytes, word_size: found.reversed_groups, ..row })
}

/// The width of a number tells its base and size. Words are taken to be those of a little-endian machine.
fn od_row(row: Row, text: &str) -> Result<Row, String> {
    let numbers = text.split_once(" >").map_or(text, |it| it.0);
    let width = numbers.split_whitespace().next().map_or(0, str::len);
    let (radix, size) = match width {
        2 => return hex_row(Row { is_od: true, ..row }, text).map_err(|_| format!("{NOT_BYTES}, or {NOT_OD}")),
        3 => (8, 1),
        6 => (8, 2),
        11 => (8, 4),
        4 | 8 | 16 => (16, width / 2),
        _ => return Err(NOT_OD.into()),
    };
    let mut bytes = Vec::new();
    for number in numbers.split_whitespace() {
        let value = u64::from_str_radix(number, radix).ok().filter(|_| number.len() == width).ok_or(NOT_OD)?;
        let digits = value.to_be_bytes();
        let (surplus, word) = digits.split_at(8 - size);
        if surplus.iter().any(|it| *it != 0) {
            return Err(NOT_OD.into());
        }
        bytes.extend(word);
    }
    Ok(Row { bytes, word_size: Some(size), is_od: true, ..row })
}

/// Whether a line that was not read as a row may be a damaged one.
pub(super) fn resembles(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    first.starts_with("0x") || (first.len() >= 4 && is_hex(first) && holds_bytes(text))
}
