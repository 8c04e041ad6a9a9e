//! Bytes as programs hold them: arrays and string literals, and the comments between them.

use super::columns::word_bytes;
use super::label::is_among;

const BYTE_TYPES: &str = "char byte sbyte u8 uint8 uint8_t int8_t bytearray uint8array";

/// A line without its comments.
#[derive(Default)]
pub(super) struct Uncommented {
    pub code: String,
    pub comment: String,
    /// Whether a `/*` is still open at its end.
    pub ends_in_comment: bool,
}

/// Where the first comment starts, and the mark that starts it.
fn comment_start(text: &str) -> Option<(usize, &'static str)> {
    text.char_indices().find_map(|(at, _)| {
        let mark = ["/*", "//", "#", ";", "-- "].into_iter().find(|mark| text[at..].starts_with(mark))?;
        let before = text[..at].chars().next_back();
        let after = &text[at + mark.len()..];
        let is_comment = match mark {
            // As in `#2 s2c` and `[conn #2]`, but not `00 #2nd step`.
            "#" => !after.starts_with(|it: char| it.is_ascii_digit()),
            "//" => before != Some(':'),
            ";" | "-- " => before.is_none_or(char::is_whitespace),
            _ => true,
        };
        is_comment.then_some((at, mark))
    })
}

pub(super) fn uncomment(mut text: &str, starts_in_comment: bool) -> Uncommented {
    let mut line = Uncommented { ends_in_comment: starts_in_comment, ..Uncommented::default() };
    loop {
        if line.ends_in_comment {
            let Some((comment, rest)) = text.split_once("*/") else {
                line.comment.push_str(text);
                return line;
            };
            line.comment.push_str(comment);
            line.code.push(' ');
            text = rest;
        }
        let (at, mark) = comment_start(text).unwrap_or((text.len(), ""));
        line.code.push_str(&text[..at]);
        text = &text[at + mark.len()..];
        line.ends_in_comment = mark == "/*";
        if !line.ends_in_comment {
            line.comment.push_str(text);
            return line;
        }
    }
}

/// The start of an array, as in `unsigned char name[] = { 13, 0x00,`.
pub(super) struct ArrayStart<'a> {
    pub declaration: &'a str,
    pub elements: &'a str,
}

pub(super) fn array_start(code: &str) -> Option<ArrayStart<'_>> {
    let (declaration, value) = code.split_once('=').unwrap_or(("", code));
    let opening = value.find('{').or_else(|| value.rfind('['));
    let (before, elements) = opening.map_or((value, ""), |at| (&value[..at], &value[at + 1..]));
    let names_type =
        |text: &str| text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| is_among(BYTE_TYPES, it));
    let is_typed = names_type(declaration) || names_type(before) || before.trim() == "bytes(";
    let is_array = match opening {
        None => is_typed && value.trim().is_empty() && declaration.contains('['),
        // Without a type, `{13, 10}` is hexadecimal like any other dump. Only `{13, 0}` shows that it is not.
        Some(_) if declaration.is_empty() && before.trim().is_empty() => {
            elements.contains(',')
                && word_bytes(&elements.replace(' ', ",")).is_none()
                && array_elements(elements).is_ok()
        }
        Some(_) => {
            is_typed || (!declaration.is_empty() && elements.trim_start().starts_with("0x") && elements.contains(','))
        }
    };
    is_array.then_some(ArrayStart { declaration, elements })
}

/// One line's part of an array.
pub(super) struct Elements {
    pub bytes: Vec<u8>,
    pub is_last: bool,
}

pub(super) fn array_elements(code: &str) -> Result<Elements, String> {
    let (inside, after) = code.split_once(['}', ']']).unzip();
    if after.is_some_and(|after| after.contains(|it: char| it.is_ascii_digit())) {
        return Err("more follows the end of this array; give each array lines of its own".into());
    }
    let without_casts = inside.unwrap_or(code).replace("(byte)", " ").replace("(char)", " ");
    let mut bytes = Vec::new();
    for element in without_casts.split(|it: char| it.is_whitespace() || ",{[".contains(it)).filter(|it| !it.is_empty())
    {
        let number = element.trim_end_matches("u8").trim_end_matches(['u', 'U', '_']);
        let value = match number.as_bytes() {
            [b'0', b'x' | b'X', ..] => i16::from_str_radix(&number[2..], 16).ok(),
            [b'\'', character, b'\''] => Some((*character).into()),
            // Octal to a compiler, and more likely hexadecimal to whoever pasted it.
            [b'0', _, ..] => None,
            _ => number.parse().ok(),
        };
        // Java's bytes are signed.
        let value = value.filter(|it| (-128..=255).contains(it));
        bytes.push(value.ok_or("this array holds something that is not a byte, such as 0x0d or 13")? as u8);
    }
    Ok(Elements { bytes, is_last: inside.is_some() })
}

/// A string that has `\x` escapes, as C has it or Python prints it.
pub(super) struct Literal<'a> {
    pub before: &'a str,
    pub bytes: Vec<u8>,
    pub after: &'a str,
}

pub(super) fn string_literal(text: &str) -> Option<Literal<'_>> {
    let start = text.find(['"', '\'']).filter(|at| text[*at..].contains("\\x"))?;
    let before = &text[..start];
    if comment_start(before).is_some() {
        return None;
    }
    let source = text.as_bytes();
    let mut bytes = Vec::new();
    let mut at = start + 1;
    while *source.get(at)? != source[start] {
        let (byte, length) = match source[at..] {
            [b'\\', b'x', ..] => (u8::from_str_radix(text.get(at + 2..at + 4)?, 16).ok()?, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'0', next, ..] if !next.is_ascii_digit() => (0, 2),
            [b'\\', itself @ (b'\\' | b'"' | b'\''), ..] => (itself, 2),
            [b'\\', ..] => return None,
            _ => (source[at], 1),
        };
        bytes.push(byte);
        at += length;
    }
    Some(Literal { before: before.strip_suffix('b').unwrap_or(before), bytes, after: &text[at + 1..] })
}
