//! Gathers the lines of hex dumps into blocks, and works out who sent each and what it holds.

mod block;
mod columns;
mod label;
mod line;
mod prefix;
mod row;
mod source_code;

use std::collections::BTreeMap;
use std::sync::Arc;

use bot_packets::Side;
use pcap_parser::Linktype;

use self::block::Block;
use self::label::Sender;
use self::line::{Content, Line, LineReader, Unread};
use self::row::Row;
use super::flows::Flows;
use super::segment::{Segment, link_of};
use super::tally::Tally;
use super::{Hints, InputError, Piece, Sink};
use crate::recording::Origin;
use crate::{Dialect, Wire};

/// What the dumps hold.
#[derive(Clone, Copy, PartialEq)]
enum Layer {
    Stream,
    Unframed,
    /// Whole packets, as tcpdump and Wireshark show them, with the link of the last one.
    Captured(Linktype),
}

pub(super) struct Dumps {
    dialect: Arc<Dialect>,
    hints: Hints,
    flows: Flows,
    reader: LineReader,
    /// Decided by the first block.
    layer: Option<Layer>,
    /// The sender that the last label named.
    labelled: Option<Side>,
    /// Whose log it is, once a label has said only "sent" or "received".
    writer: Option<Side>,
    block: Option<Block>,
    /// Whether a blank line or text has come since the block's last row.
    is_paused: bool,
    /// The offsets at which each sender's last block ended.
    ends: [Vec<usize>; 2],
    has_server_lines: bool,
    /// Whether tcpdump or tshark describes each packet above its dump.
    has_headings: bool,
    /// Whether tshark's `follow,tcp,raw` printed this. It indents the server's lines, and has no offsets.
    is_raw_follow: bool,
    unread: BTreeMap<Unread, Tally>,
    late_starts: Tally,
    /// A guess to report with the block that it concerns.
    guess: Option<String>,
    last_line: u64,
}

impl Dumps {
    pub fn new(dialect: &Arc<Dialect>, hints: Hints) -> Dumps {
        Dumps {
            dialect: dialect.clone(),
            hints,
            flows: Flows::new(dialect, hints.port),
            reader: LineReader::default(),
            layer: hints.unframed.then_some(Layer::Unframed),
            labelled: None,
            writer: None,
            block: None,
            is_paused: false,
            ends: Default::default(),
            has_server_lines: false,
            has_headings: false,
            is_raw_follow: false,
            unread: BTreeMap::new(),
            late_starts: Tally::default(),
            guess: None,
            last_line: 0,
        }
    }

    pub fn line(&mut self, number: u64, text: &str, sink: &mut Sink) -> Result<(), InputError> {
        self.last_line = number;
        self.is_raw_follow |= text.starts_with("Follow: ") && text.ends_with(",raw");
        let invalid = |message| InputError::Invalid(number, message);
        let line = self.read(text).map_err(invalid)?;
        if let Some(unread) = line.unread {
            self.unread.entry(unread).or_default().add(number);
        }
        let is_indented = self.is_server_indent(text, &line.content);
        let side = line.sender.map(|sender| self.side_of(sender));
        if self.ends_block(&line, side, is_indented) {
            self.end_block(sink)?;
        }
        self.labelled = side.or(self.labelled);
        let fresh = || Block::new(number, is_indented);
        match line.content {
            Content::Row(row) if row.bytes.is_empty() && self.block.is_none() => {}
            Content::Row(row) => {
                self.is_paused = false;
                self.block.get_or_insert_with(fresh).add_row(row).map_err(invalid)?;
            }
            Content::Bytes(bytes) if bytes.is_empty() => {}
            Content::Bytes(bytes) => self.block.get_or_insert_with(fresh).add_plain(&bytes),
            Content::Repeats => match &mut self.block {
                Some(block) => block.add_repeat().map_err(invalid)?,
                None => self.unread.entry(Unread::Text).or_default().add(number),
            },
            Content::PacketHeading => {
                self.has_headings = true;
                self.layer.get_or_insert(Layer::Captured(Linktype::RAW));
            }
            Content::Nothing | Content::Blank => self.is_paused = true,
        }
        Ok(())
    }

    fn read(&mut self, text: &str) -> Result<Line, String> {
        let block = self.block.as_ref();
        let is_expected = |offset: &str| block.is_some_and(|block| block.expects(offset));
        let is_under_od_row = block.is_some_and(|it| it.is_od) && !self.is_paused && text.starts_with("       ");
        let is_commentary =
            matches!(self.layer, Some(Layer::Captured(_))) && self.has_headings && !row::resembles(text);
        let as_text = Line { unread: Some(Unread::Text), ..Line::default() };
        match self.reader.read(text, &is_expected) {
            // With two formats, `od` prints each row again below.
            Err(_) | Ok(Line { content: Content::Bytes(_) | Content::Nothing, .. }) if is_under_od_row => Ok(as_text),
            // What tcpdump and tshark say about a packet is full of numbers.
            Err(_) | Ok(Line { unread: Some(_), .. }) if is_commentary => Ok(Line::default()),
            other => other,
        }
    }

    /// Whether the line is indented as Follow Stream indents what the server sent.
    fn is_server_indent(&mut self, text: &str, content: &Content) -> bool {
        let is_indented = match content {
            Content::Row(Row { offset, .. }) => {
                let inside = text.strip_prefix("    ").or(text.strip_prefix('\t')).unwrap_or_default();
                offset.len() == 8 && inside.trim_start().starts_with(&format!("{offset}  "))
            }
            Content::Bytes(_) => self.is_raw_follow && text.starts_with('\t'),
            _ => false,
        };
        self.has_server_lines |= is_indented;
        is_indented
    }

    fn side_of(&mut self, sender: Sender) -> Side {
        let is_writer = match sender {
            Sender::Side(side) => return side,
            relative => relative == Sender::Writer,
        };
        let writer = *self.writer.get_or_insert_with(|| {
            let writer = self.hints.from.map_or(Side::Client, |first| if is_writer { first } else { first.other() });
            self.guess = Some(format!("the labels only say sent or received, so this is read as the {writer}'s log"));
            writer
        });
        if is_writer { writer } else { writer.other() }
    }

    fn ends_block(&self, line: &Line, side: Option<Side>, is_indented: bool) -> bool {
        let Some(block) = &self.block else { return false };
        let has_offsets = block.first_offset.is_some();
        if block.is_full() || (side.is_some() && side != self.labelled) {
            return true;
        }
        match &line.content {
            Content::Row(row) => {
                let starts_elsewhere = self.is_paused && !block.expects(&row.offset) && self.may_start_anywhere();
                !has_offsets || row.is_first() || block.is_indented != is_indented || starts_elsewhere
            }
            Content::Bytes(_) => has_offsets || line.starts_dump || block.is_indented != is_indented,
            Content::Repeats => false,
            Content::PacketHeading => true,
            // The next offset shows whether the dump goes on after a remark or an empty line.
            Content::Nothing | Content::Blank => line.starts_dump && (!has_offsets || side.is_some()),
        }
    }

    /// A stream may be shown in parts, but a packet only as a whole.
    fn may_start_anywhere(&self) -> bool {
        matches!(self.layer, None | Some(Layer::Stream))
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<(), InputError> {
        self.end_block(sink)?;
        if let Some(message) = self.reader.unclosed() {
            return Err(InputError::Invalid(self.last_line, message.into()));
        }
        let Some(layer) = self.layer else {
            return Err(match self.unread.get(&Unread::Bytes).and_then(Tally::first) {
                Some(line) => InputError::Invalid(line, "these bytes are among text that is not understood".into()),
                None => InputError::Invalid(1, "this is not a recording, a hex dump, pcap or pcapng".into()),
            });
        };
        for (unread, lines) in &self.unread {
            let what = match unread {
                Unread::Bytes => "left out, as bytes in a comment or among text that is not understood",
                Unread::Text => "left out, as text that is neither bytes nor a sender",
                Unread::Remark => "the text after the bytes is taken for a remark",
            };
            sink(self.last_line, Piece::Note(format!("{what}: {}", lines.describe("line"))))?;
        }
        if self.late_starts.first().is_some() {
            let lines = self.late_starts.describe("line");
            let note = format!("the first number is taken for an offset, but no bytes lead up to it: {lines}");
            sink(self.last_line, Piece::Note(note))?;
        }
        match layer {
            Layer::Captured(_) => self.flows.finish(self.last_line, "line", sink),
            _ => Ok(()),
        }
    }

    fn end_block(&mut self, sink: &mut Sink) -> Result<(), InputError> {
        let Some(block) = self.block.take() else { return Ok(()) };
        let line = block.line;
        let named = self.labelled.or(block.is_indented.then_some(Side::Server)).or(self.hints.from);
        let origin = Origin { t_ms: None, conn: None, dir: named.unwrap_or(Side::Client) };
        let ends = &mut self.ends[origin.dir as usize];
        if block.first_offset.is_some() && !block.starts().any(|start| start == 0 || ends.contains(&start)) {
            self.late_starts.add(line);
        }
        *ends = block.ends().collect();
        let mut bytes = block.into_bytes().map_err(|message| InputError::Invalid(line, message))?;
        let layer = self.layer.unwrap_or_else(|| self.guess_layer(origin.dir, &bytes));
        let is_captured = matches!(layer, Layer::Captured(_));
        if self.layer.replace(layer).is_none() {
            if layer == Layer::Unframed {
                sink(line, Piece::Note("this is no whole frame, so each dump is read as an id and a body".into()))?;
            }
            if named.is_none() && !self.has_server_lines && !is_captured {
                sink(line, Piece::Note("no sender is named, so it is the client; see --from".into()))?;
            }
        }
        if let Some(guess) = self.guess.take().filter(|_| !is_captured) {
            sink(line, Piece::Note(guess))?;
        }
        match layer {
            Layer::Stream => sink(line, Piece::Bytes(origin, &mut bytes)),
            Layer::Unframed => sink(line, Piece::Unframed(origin, &bytes)),
            Layer::Captured(last_link) => {
                let link = link_of(&bytes).unwrap_or(last_link);
                self.layer = Some(Layer::Captured(link));
                self.flows.feed(line, None, Segment::parse(link, &bytes, false), sink)
            }
        }
    }

    fn guess_layer(&self, from: Side, bytes: &[u8]) -> Layer {
        let mut wire = Wire::new(self.dialect.clone());
        let is_known = |frame: crate::Frame| frame.index != self.dialect.schema().unknown_index();
        match link_of(bytes) {
            Some(link) => Layer::Captured(link),
            None if wire.begins_with_frame(from, bytes) => Layer::Stream,
            None if wire.read_unframed(from, bytes).is_ok_and(is_known) => Layer::Unframed,
            None => Layer::Stream,
        }
    }
}
