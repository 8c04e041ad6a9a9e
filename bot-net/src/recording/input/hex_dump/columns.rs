//! The bytes in a line, told apart from the text column or remark that may follow them.

/// The widest row that `xxd` prints. Longer lines have no text column.
const WIDEST_ROW: usize = 256;

/// A run of bytes, and what came after it.
#[derive(Debug, Default)]
pub(super) struct Columns<'a> {
    pub bytes: Vec<u8>,
    /// The bytes in each group, if the line shows that groups are little-endian, as in `xxd -e`.
    pub reversed_groups: Option<usize>,
    /// Without a text column that was recognised.
    pub rest: &'a str,
}

pub(super) fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|it| it.is_ascii_hexdigit())
}

/// A word of bytes, such as `0a0b`, `0a:0b`, `{0x0a,0xb}` or `\x0a\x0b`. One of separators alone has none.
pub(super) fn word_bytes(word: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for group in word.split(|it| ",:-\\{}[]\"';".contains(it)).filter(|it| !it.is_empty()) {
        match ["0x", "0X", "x", "$"].iter().find_map(|prefix| group.strip_prefix(prefix)) {
            Some(digit) if digit.len() == 1 => bytes.push(u8::from_str_radix(digit, 16).ok()?),
            Some("") => return None,
            digits => bytes.extend(hex::decode(digits.unwrap_or(group)).ok()?),
        }
    }
    Some(bytes)
}

/// Whether `text` is what a dump's last column would show for these bytes.
fn shows(text: &str, bytes: &[u8]) -> bool {
    let is_telling = |it: &u8| it.is_ascii_graphic() && *it != b'.';
    let fits = |text: &str| {
        // Programs differ in what they show for the other bytes, and spaces at the ends are lost.
        let always_shown = bytes.iter().filter(|it| **it < 0x7f && **it != b' ').count();
        let marks = text.chars().filter(|it| *it != ' ').count();
        (always_shown..=bytes.len()).contains(&marks)
            && text.bytes().filter(is_telling).eq(bytes.iter().copied().filter(is_telling))
    };
    if text.len() > 4 * bytes.len() + 4 {
        return false;
    }
    let unwrapped = [("|", "|"), (">", "<"), ("# ", ""), ("; ", ""), ("| ", "")]
        .into_iter()
        .filter_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    unwrapped.chain([text]).any(fits)
}

/// Whether each character of a text column stands at the place of its byte.
fn lines_up(text: &str, bytes: &[u8]) -> bool {
    let shown = bytes.iter().map(|&it| if it.is_ascii_graphic() || it == b' ' { it } else { b'.' });
    shown.collect::<Vec<u8>>().trim_ascii() == text.as_bytes()
}

/// Reverses each group of `size` bytes.
pub(super) fn reverse_groups(bytes: &mut [u8], size: usize) {
    for group in bytes.chunks_mut(size) {
        group.reverse();
    }
}

/// Reads bytes up to the first word that is none, or up to a text column, which may itself look like hexadecimal.
pub(super) fn columns(text: &str) -> Columns<'_> {
    let mut found = Columns { rest: text, ..Columns::default() };
    let mut group_size = 0;
    loop {
        let rest = found.rest.trim_start();
        let gap = found.rest.len() - rest.len();
        let is_set_off = gap > 1 || found.rest.starts_with('\t');
        let count = found.bytes.len();
        if !rest.is_empty() && (1..=WIDEST_ROW).contains(&count) && (is_set_off || count.is_multiple_of(8)) {
            let mut reversed = found.bytes.clone();
            reverse_groups(&mut reversed, group_size);
            let is_forward = shows(rest, &found.bytes);
            let is_reversed = shows(rest, &reversed)
                && (!is_forward || (lines_up(rest, &reversed) && !lines_up(rest, &found.bytes) && group_size > 2));
            if is_forward || is_reversed {
                return Columns {
                    rest: "",
                    reversed_groups: found.reversed_groups.or(is_reversed.then_some(group_size)),
                    ..found
                };
            }
        }
        let word = rest.split(char::is_whitespace).next().unwrap_or_default();
        let Some(bytes) = word_bytes(word).filter(|_| !word.is_empty()) else { return found };
        // A remark such as `; be quick` or `-- 13 bytes` starts here, unlike the dash in the middle of some rows.
        let starts_remark = count > 0 && (matches!(word, ";" | "--") || word.starts_with(['[', '"', '\'']));
        if starts_remark || (count > 0 && is_first_word_of_remark(word, &rest[word.len()..], group_size, is_set_off)) {
            return found;
        }
        if group_size == 0 {
            group_size = bytes.len();
        } else if group_size >= 4 && (1..group_size).contains(&bytes.len()) && gap + word.len() == 1 + 2 * group_size {
            // Only little-endian groups are filled up on the left.
            found.reversed_groups = Some(group_size);
        }
        found.bytes.extend(bytes);
        found.rest = &rest[word.len()..];
    }
}

/// Finds the `dead` of `0a 0b dead monster` and the `13` of `0a 0b   13 bytes`, which could pass for bytes.
fn is_first_word_of_remark(word: &str, after: &str, group_size: usize, is_set_off: bool) -> bool {
    let next = after.strip_prefix(' ').unwrap_or_default().split(' ').next().unwrap_or_default();
    let is_before_prose = next.len() > 2 && next.chars().all(char::is_alphabetic) && !is_hex(next);
    let is_unlike_bytes = word.len() != 2 * group_size && word.chars().all(char::is_alphabetic);
    is_before_prose && (is_unlike_bytes || (is_set_off && after.split_whitespace().count() < 4) || next == "bytes")
}

/// Whether a text that was not read as bytes looks as if it held some.
pub(super) fn holds_bytes(text: &str) -> bool {
    let mut run = 0;
    text.split(|it: char| it.is_whitespace() || ",\\{}[]()\"'=".contains(it)).filter(|it| !it.is_empty()).any(|word| {
        let count = word_bytes(word).map_or(0, |bytes| bytes.len());
        run = if count == 1 { run + 1 } else { 0 };
        run >= 3 || (count >= 4 && word.contains(|it: char| it.is_ascii_alphabetic())) || count >= 6
    })
}

/// Whether a text is bytes but for one character, so that it must not pass for a remark.
pub(super) fn has_slip(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_hexdigit).count();
    let has_number = text.contains(|it: char| it.is_ascii_digit());
    has_number && digits >= 5 && digits + 1 >= text.bytes().filter(|it| !it.is_ascii_whitespace()).count()
}

/// Whether a word could be a byte that was typed wrongly, such as `1O` or `d`.
pub(super) fn is_mistyped_byte(word: &str) -> bool {
    let word = word.trim_end_matches(',');
    let digits = word.strip_prefix("0x").unwrap_or(word);
    let has_digit = word.contains(|it: char| it.is_ascii_digit());
    let is_one_digit = digits.len() == 1 && is_hex(digits);
    digits.chars().all(char::is_alphanumeric) && (is_one_digit || (has_digit && (digits.len() <= 3 || is_hex(digits))))
}
