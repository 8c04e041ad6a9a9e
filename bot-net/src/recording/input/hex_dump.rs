//! Gathers the lines of hex dumps into blocks, and works out who sent each and what it holds.

use std::sync::Arc;

use bot_packets::Side;
use pcap_parser::Linktype;

use super::flows::Flows;
use super::hex_line::{HexLine, parse};
use super::segment::Segment;
use super::{Hints, InputError, Piece, Sink};
use crate::recording::Origin;
use crate::{Dialect, Wire};

/// A longer dump is passed on in pieces, and a `*` line may stand for no more than this.
const LONGEST_BLOCK: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Stream,
    Unframed,
    /// Whole packets, as Wireshark shows them.
    Captured(Linktype),
}

pub(super) struct Dumps {
    dialect: Arc<Dialect>,
    hints: Hints,
    /// Decided by the first block.
    content: Option<Content>,
    /// The sender that the last label named.
    labelled: Option<Side>,
    block: Option<Block>,
    has_server_lines: bool,
    last_line: u64,
}

struct Block {
    line: u64,
    /// Wireshark's Follow Stream indents what the server sent.
    is_indented: bool,
    bytes: Vec<u8>,
    /// Of the next byte, if the lines have offsets.
    offset: Option<usize>,
    last_row: usize,
    repeats: bool,
}

fn states(offset: &str, expected: usize) -> bool {
    [16, 10].into_iter().any(|radix| usize::from_str_radix(offset, radix) == Ok(expected))
}

impl Dumps {
    pub fn new(dialect: &Arc<Dialect>, hints: Hints) -> Dumps {
        let (dialect, content) = (dialect.clone(), hints.unframed.then_some(Content::Unframed));
        Dumps { dialect, hints, content, labelled: None, block: None, has_server_lines: false, last_line: 0 }
    }

    pub fn line(&mut self, number: u64, text: &str, flows: &mut Flows, sink: &mut Sink) -> Result<(), InputError> {
        self.last_line = number;
        let is_expected = |offset: &str| {
            self.block.as_ref().is_some_and(|it| it.offset.is_some_and(|next| it.repeats || states(offset, next)))
        };
        let (offset, row) = match parse(text, is_expected) {
            HexLine::Bytes(offset, row) => (offset, row),
            HexLine::Repeats => {
                self.block.iter_mut().for_each(|block| block.repeats = true);
                return Ok(());
            }
            HexLine::Label(None, _) if looks_like_bytes(text) => {
                return Err(InputError::Invalid(number, "these are not whole bytes in hexadecimal".into()));
            }
            HexLine::Label(sender, row) => {
                self.end_block(flows, sink)?;
                self.labelled = sender.or(self.labelled);
                (None, row)
            }
        };
        if offset.is_some_and(|it| it.len() == 7) && text.split_whitespace().nth(1).is_some_and(|it| it.len() == 4) {
            return Err(InputError::Invalid(number, "plain `hexdump` swaps bytes; use `hexdump -C` or `xxd`".into()));
        }
        let is_indented = text.starts_with([' ', '\t'])
            && offset.is_some_and(|it| it.len() == 8 && text.trim_start().starts_with(&format!("{it}  ")));
        let is_other = |block: &Block| block.is_indented != is_indented || block.bytes.len() > LONGEST_BLOCK;
        self.has_server_lines |= is_indented;
        if offset.is_some_and(|it| states(it, 0)) || self.block.as_ref().is_some_and(is_other) {
            self.end_block(flows, sink)?;
        }
        if row.is_empty() && self.block.is_none() {
            return Ok(());
        }
        let fresh = Block { line: number, is_indented, bytes: Vec::new(), offset: None, last_row: 0, repeats: false };
        self.block.get_or_insert(fresh).add(offset, row).map_err(|message| InputError::Invalid(number, message))
    }

    pub fn finish(mut self, flows: &mut Flows, sink: &mut Sink) -> Result<(), InputError> {
        self.end_block(flows, sink)?;
        match self.content {
            Some(Content::Captured(_)) => flows.finish(self.last_line, sink),
            Some(_) => Ok(()),
            None => Err(InputError::Invalid(1, "this is not a recording, a hex dump, pcap or pcapng".into())),
        }
    }

    fn end_block(&mut self, flows: &mut Flows, sink: &mut Sink) -> Result<(), InputError> {
        let Some(Block { line, is_indented, mut bytes, .. }) = self.block.take() else { return Ok(()) };
        let named = self.labelled.or(is_indented.then_some(Side::Server)).or(self.hints.from);
        let origin = Origin { t_ms: None, conn: None, dir: named.unwrap_or(Side::Client) };
        let content = self.content.unwrap_or_else(|| self.guess(origin.dir, &bytes));
        if self.content.replace(content).is_none() {
            if content == Content::Unframed {
                sink(line, Piece::Note("this is no whole frame, so each dump is read as an id and a body".into()))?;
            }
            if named.is_none() && !self.has_server_lines && !matches!(content, Content::Captured(_)) {
                sink(line, Piece::Note("no sender is named, so it is the client; see --from".into()))?;
            }
        }
        match content {
            Content::Stream => sink(line, Piece::Bytes(origin, &mut bytes)),
            Content::Unframed => sink(line, Piece::Unframed(origin, &bytes)),
            Content::Captured(link) => match Segment::parse(link, &bytes) {
                Ok(Some(segment)) => flows.feed(line, None, segment, sink),
                _ => Ok(()),
            },
        }
    }

    fn guess(&self, from: Side, bytes: &[u8]) -> Content {
        let holds_segment = |link: &Linktype| matches!(Segment::parse(*link, bytes), Ok(Some(_)));
        let mut wire = Wire::new(self.dialect.clone());
        let is_known = |frame: crate::Frame| frame.index != self.dialect.schema().unknown_index();
        match [Linktype::ETHERNET, Linktype::NULL].into_iter().find(holds_segment) {
            Some(link) => Content::Captured(link),
            None if wire.begins_with_frame(from, bytes) => Content::Stream,
            None if wire.read_unframed(from, bytes).is_ok_and(is_known) => Content::Unframed,
            None => Content::Stream,
        }
    }
}

/// A line of bytes with a slip in it must not pass for a comment.
fn looks_like_bytes(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_hexdigit).count();
    digits >= 5 && digits + 1 >= text.bytes().filter(|it| !it.is_ascii_whitespace()).count()
}

impl Block {
    fn add(&mut self, offset: Option<&str>, row: Vec<u8>) -> Result<(), String> {
        if let Some(text) = offset {
            let stated = usize::from_str_radix(text, 16).unwrap_or_default();
            let mut next = self.offset.unwrap_or(stated);
            while self.repeats && self.last_row > 0 && next < stated && self.bytes.len() <= 2 * LONGEST_BLOCK {
                self.bytes.extend_from_within(self.bytes.len() - self.last_row..);
                next += self.last_row;
            }
            if !states(text, next) {
                return Err(format!("the offset is {text}, but the lines before it end at {next:x}"));
            }
            self.offset = Some(next + row.len());
        }
        (self.last_row, self.repeats) = (row.len(), false);
        self.bytes.extend(row);
        Ok(())
    }
}
