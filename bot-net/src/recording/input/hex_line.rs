//! One line of a hex dump, whichever program printed it.

use bot_packets::Side;

/// The usual number of bytes in a row that has a text column.
const ROW: usize = 16;

#[derive(Debug, PartialEq)]
pub(super) enum HexLine<'a> {
    /// With the offset that opened it, if one did.
    Bytes(Option<&'a str>, Vec<u8>),
    /// `hexdump`'s mark for rows that are the same as the one before.
    Repeats,
    /// Anything else, with the sender that it names and any plain bytes after that.
    Label(Option<Side>, Vec<u8>),
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|it| it.is_ascii_hexdigit())
}

/// Bytes with nothing but separators between them, as in `0a0b`, `0a:0b`, `{0x0a, 0xb}` or `"\x0a\x0b"`.
fn plain(text: &str) -> Option<Vec<u8>> {
    let words = text.split(|it: char| it.is_whitespace() || ",:-\\{}\"';".contains(it)).filter(|it| !it.is_empty());
    let bytes = words.map(|word| match word.strip_prefix("0x").or(word.strip_prefix('x')) {
        Some(digit) if digit.len() == 1 => u8::from_str_radix(digit, 16).ok().map(|byte| vec![byte]),
        digits => hex::decode(digits.unwrap_or(word)).ok(),
    });
    bytes.collect::<Option<Vec<_>>>().map(|it| it.concat()).filter(|it| !it.is_empty())
}

/// Whether `text` is what a dump's last column would show for these bytes.
fn shows(text: &str, bytes: &[u8]) -> bool {
    let text = text.strip_prefix('|').and_then(|it| it.strip_suffix('|')).unwrap_or(text);
    let is_telling = |it: &u8| it.is_ascii_graphic() && *it != b'.';
    text.chars().count() <= bytes.len() + bytes.len() / 8
        && text.bytes().filter(is_telling).eq(bytes.iter().copied().filter(is_telling))
}

/// The bytes after an offset. The text column may itself look like hexadecimal.
fn columns(mut rest: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let trimmed = rest.trim_start_matches([' ', '\t']);
        let gap = rest.len() - trimmed.len();
        let word = trimmed.split([' ', '\t']).next().unwrap_or_default();
        let is_all_bytes = || trimmed.split_whitespace().all(|it| it.len() == 2 && is_hex(it));
        let is_text = !bytes.is_empty()
            && (gap > 2 || (gap == 2 && shows(trimmed, &bytes)) || (bytes.len() == ROW && !is_all_bytes()));
        match hex::decode(word.replace('-', "")) {
            Ok(group) if !is_text && !word.is_empty() => bytes.extend(group),
            _ => return bytes,
        }
        rest = &trimmed[word.len()..];
    }
}

fn sender(label: &str) -> Option<Side> {
    let (label, mut is_receiver) = (label.to_ascii_lowercase(), false);
    for word in label.split(|it: char| !it.is_ascii_alphanumeric()) {
        let side = match word {
            "c2s" | "cs" => return Some(Side::Client),
            "s2c" | "sc" => return Some(Side::Server),
            "c" | "client" => Side::Client,
            "s" | "server" => Side::Server,
            _ => {
                is_receiver |= word == "to";
                continue;
            }
        };
        return Some(if is_receiver || label.contains("<-") { side.other() } else { side });
    }
    None
}

/// `is_expected` says whether an offset is the one that comes next.
pub(super) fn parse(line: &str, is_expected: impl Fn(&str) -> bool) -> HexLine<'_> {
    let line = line.trim();
    let (first, rest) = line.split_at(line.find([' ', '\t']).unwrap_or(line.len()));
    let offset = first.trim_start_matches("0x").trim_end_matches([':', 'h']);
    if is_hex(offset) && (4..=8).contains(&offset.len()) {
        let second = rest.split_whitespace().next();
        // Without a colon, an offset looks like a group of bytes.
        let is_offset = match second {
            _ if first.ends_with(':') => true,
            None => offset.len() >= 7 && is_expected(offset),
            Some(word) if word.len() == 2 => is_expected(offset) || offset.ends_with('0') || offset.starts_with("00"),
            Some(_) => offset.len() % 2 == 1,
        };
        if is_offset && second.is_none_or(is_hex) {
            return HexLine::Bytes(Some(offset), columns(rest));
        }
    }
    match plain(line) {
        _ if line == "*" => HexLine::Repeats,
        Some(bytes) => HexLine::Bytes(None, bytes),
        None => HexLine::Label(sender(line), plain(rest).filter(|_| sender(first).is_some()).unwrap_or_default()),
    }
}
