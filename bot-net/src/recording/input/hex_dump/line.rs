//! Works out what one line of a hex dump is, whichever program or person wrote it.

use super::columns::{columns, has_slip, holds_bytes, is_mistyped_byte, word_bytes};
use super::label::{self, Sender};
use super::prefix::{LONGEST_PREFIX, belongs_to_prefix, ends_like_prefix, is_time, starts_like_prefix, word_starts};
use super::row::{self, NOT_BYTES, Row};
use super::source_code::{array_elements, array_start, string_literal, uncomment};

#[derive(Debug, Default)]
pub(super) enum Content {
    /// A label, a comment or a program's punctuation.
    #[default]
    Nothing,
    Blank,
    Row(Row),
    Bytes(Vec<u8>),
    /// The mark for rows that are the same as the one before.
    Repeats,
    /// What tcpdump or tshark prints above a packet.
    PacketHeading,
}

/// What a line holds that was passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unread {
    Bytes,
    Text,
    Remark,
}

#[derive(Debug, Default)]
pub(super) struct Line {
    pub content: Content,
    pub sender: Option<Sender>,
    /// Whether it ends a dump that has no offsets.
    pub starts_dump: bool,
    pub unread: Option<Unread>,
}

impl Line {
    fn of(content: Content) -> Line {
        Line { content, ..Line::default() }
    }

    /// Adds what the text before the bytes says.
    fn after(self, prefix: &str) -> Line {
        Line {
            sender: label::sender(prefix),
            starts_dump: prefix.contains(char::is_alphanumeric) || prefix.contains(['<', '>']),
            ..self
        }
    }
}

/// Keeps what carries over from one line to the next.
#[derive(Default)]
pub(super) struct LineReader {
    in_comment: bool,
    in_array: bool,
}

impl LineReader {
    /// What is still open, if the input ends here.
    pub fn unclosed(&self) -> Option<&'static str> {
        self.in_comment.then_some("a `/*` comment is never closed")
    }

    /// `is_expected` says whether an offset is the one that comes next.
    pub fn read(&mut self, whole: &str, is_expected: &dyn Fn(&str) -> bool) -> Result<Line, String> {
        let text = whole.trim();
        if !self.in_comment
            && !self.in_array
            && let Some(line) = printed_line(whole, is_expected)?
        {
            return Ok(line);
        }
        if !self.in_comment
            && let Some(line) = literal_line(text)
        {
            self.in_array = false;
            return Ok(line);
        }
        let parts = uncomment(text, self.in_comment);
        self.in_comment = parts.ends_in_comment;
        let code = parts.code.trim();
        if code.is_empty() {
            return Ok(self.comment_line(&parts.comment));
        }
        let mut line = match self.array_line(code)? {
            Some(line) => line,
            None => plain_line(code, text)?,
        };
        line.sender = line.sender.or_else(|| label::bare_direction(&parts.comment));
        line.starts_dump |= line.sender.is_some();
        Ok(line)
    }

    fn comment_line(&self, comment: &str) -> Line {
        let sender = label::sender_in_comment(comment);
        let unread = if holds_bytes(comment) {
            Some(Unread::Bytes)
        } else {
            (sender.is_none() && label::mentions_a_side(comment)).then_some(Unread::Text)
        };
        let starts_dump = sender.is_some() || (!self.in_array && !comment.is_empty());
        Line { content: Content::Nothing, sender, starts_dump, unread }
    }

    fn array_line(&mut self, code: &str) -> Result<Option<Line>, String> {
        let mut line = Line::default();
        let mut elements = code;
        if !self.in_array {
            let Some(start) = array_start(code) else { return Ok(None) };
            elements = start.elements;
            line.sender = label::sender_in_name(start.declaration).or_else(|| label::sender(start.declaration));
            line.starts_dump = true;
        }
        let elements = array_elements(elements)?;
        self.in_array = !elements.is_last;
        Ok(Some(Line { content: Content::Bytes(elements.bytes), ..line }))
    }
}

/// A line of a program that prints offsets. Its text column may look like a comment or a string.
fn printed_line(whole: &str, is_expected: &dyn Fn(&str) -> bool) -> Result<Option<Line>, String> {
    let text = whole.trim();
    if text.is_empty() {
        return Ok(Some(Line { starts_dump: true, ..Line::of(Content::Blank) }));
    } else if text == "*" {
        return Ok(Some(Line::of(Content::Repeats)));
    } else if let Some(row) = row::parse(text, is_expected) {
        return Ok(Some(Line::of(Content::Row(row?))));
    } else if is_packet_heading(text) {
        return Ok(Some(Line::of(Content::PacketHeading)));
    } else if is_ruler(whole) {
        return Ok(Some(Line { unread: Some(Unread::Text), ..Line::default() }));
    }
    // A logger may put its prefix before each row.
    for at in word_starts(text).skip(1).take_while(|at| !holds_bytes(&text[..*at])) {
        let prefix = &text[..at];
        if let Some(Ok(row)) = row::parse(&text[at..], is_expected)
            && (row.is_first() || is_expected(&row.offset))
            && ends_like_prefix(prefix)
            && uncomment(prefix, false).code == prefix
            && label::introduces_bytes(prefix)
        {
            return Ok(Some(Line::of(Content::Row(row)).after(prefix)));
        }
    }
    Ok(None)
}

/// Whether the line only numbers the columns.
fn is_ruler(whole: &str) -> bool {
    let numbers = whole.split([' ', '|']).filter(|it| !it.is_empty()).map(|it| u8::from_str_radix(it, 16).ok());
    whole.starts_with("        ") && numbers.eq((0..16).map(Some))
}

fn is_packet_heading(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().take(LONGEST_PREFIX).collect();
    let is_address = |word: &str| word.contains(['.', ':']) && !is_time(word);
    (0..words.len()).any(|at| match words[at..] {
        // tcpdump's.
        ["IP" | "IP6", _, ">", ..] | ["IP" | "IP6", "(tos" | "(flowlabel" | "(hlim", ..] => true,
        ["ethertype" | "ARP,", ..] => true,
        // tshark's, with `-P` and with `-V`.
        [source, "→", _, _, length, ..] => at == 2 && is_address(source) && length.parse::<u32>().is_ok(),
        ["bytes", "on", "wire", ..] => true,
        _ => false,
    })
}

fn literal_line(text: &str) -> Option<Line> {
    let literal = string_literal(text)?;
    let is_assigned = literal.before.trim_end().ends_with(['=', '(']);
    if !is_assigned && !label::introduces_bytes(literal.before) {
        return None;
    }
    let unread = uncomment(literal.after, false).code.contains(char::is_alphanumeric).then_some(Unread::Bytes);
    let line = Line { unread, ..Line::of(Content::Bytes(literal.bytes)) }.after(literal.before);
    Some(Line { sender: line.sender.or_else(|| label::sender_in_name(literal.before)), ..line })
}

/// Bytes without an offset, with whatever stands before and after them. `whole` still has its comments.
fn plain_line(code: &str, whole: &str) -> Result<Line, String> {
    if !code.contains(char::is_alphanumeric) && label::sender(code).is_none() {
        return Ok(Line::default());
    }
    for at in word_starts(code) {
        let (prefix, text) = code.split_at(at);
        if belongs_to_prefix(prefix, text) || !ends_like_prefix(prefix) || !label::introduces_bytes(prefix) {
            continue;
        }
        let first_word = text.split_whitespace().next().unwrap_or_default();
        if word_bytes(first_word).is_some_and(|it| it.is_empty()) && !first_word.starts_with(['{', '[']) {
            continue;
        }
        // A text column may hold what looks like the start of a comment.
        let with_comments = whole.strip_prefix(prefix).map(columns).filter(|it| it.rest.is_empty());
        let found = with_comments.unwrap_or_else(|| columns(text));
        let remark = found.rest.trim();
        let is_set_off = found.rest.starts_with("  ") || found.rest.starts_with('\t');
        let is_enough = found.bytes.len() >= 3 || remark.is_empty() || (is_set_off && prefix.is_empty());
        if found.bytes.is_empty() || !is_enough {
            if has_slip(text) && !starts_like_prefix(prefix, text) {
                return Err(NOT_BYTES.into());
            }
            continue;
        }
        let next = remark.split_whitespace().next().unwrap_or_default();
        let is_prose = remark.contains("byte") || (next.eq_ignore_ascii_case("a") && remark.len() > 4);
        let is_label = label::bare_direction(remark).is_some();
        if holds_bytes(remark) || (!is_set_off && !is_label && !is_prose && is_mistyped_byte(next)) {
            return Err(NOT_BYTES.into());
        }
        let unread = (!remark.is_empty() && !is_label).then_some(Unread::Remark);
        let line = Line { unread, ..Line::of(Content::Bytes(found.bytes)) }.after(prefix);
        return Ok(Line { sender: line.sender.or_else(|| label::bare_direction(remark)), ..line });
    }
    Ok(text_line(code))
}

fn text_line(code: &str) -> Line {
    let sender = label::sender(code);
    // As `xxd -i` ends.
    let is_length = code.starts_with("unsigned int ") && code.contains("_len = ");
    let unread =
        if holds_bytes(code) { Some(Unread::Bytes) } else { (sender.is_none() && !is_length).then_some(Unread::Text) };
    Line { content: Content::Nothing, sender, starts_dump: true, unread }
}
