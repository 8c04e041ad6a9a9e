//! One dump: its bytes, checked against the offsets of its rows.

use super::columns::reverse_groups;
use super::row::Row;

/// A longer dump is passed on in pieces, and its `*` lines may stand for no more than this.
const LONGEST_BLOCK: usize = 32 << 20;

pub(super) struct Block {
    pub line: u64,
    /// Wireshark's Follow Stream indents what the server sent.
    pub is_indented: bool,
    pub is_od: bool,
    /// The offset of its first row, if it has offsets.
    pub first_offset: Option<String>,
    /// As written, without the rows that `*` stands for.
    bytes: Vec<u8>,
    word_size: Option<usize>,
    /// One for each base that all offsets so far fit, the likeliest first.
    readings: Vec<Reading>,
    last_row: usize,
    /// Whether the last line was a `*`.
    repeats: bool,
}

/// What the offsets mean in one base.
#[derive(Clone)]
struct Reading {
    radix: u32,
    start: usize,
    next: usize,
    repeats: Vec<Repeat>,
    /// The sum of the repeats' lengths.
    repeated: usize,
}

/// The `row` bytes before `position` go on for `length` more.
#[derive(Clone, PartialEq)]
struct Repeat {
    position: usize,
    row: usize,
    length: usize,
}

impl Block {
    pub fn new(line: u64, is_indented: bool) -> Block {
        Block {
            line,
            is_indented,
            is_od: false,
            first_offset: None,
            bytes: Vec::new(),
            word_size: None,
            readings: Vec::new(),
            last_row: 0,
            repeats: false,
        }
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() > LONGEST_BLOCK && !self.repeats
    }

    /// The offsets at which it starts, in each base that it may be written in.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        self.readings.iter().map(|it| it.start)
    }

    pub fn ends(&self) -> impl Iterator<Item = usize> {
        self.readings.iter().map(|it| it.next)
    }

    /// Whether a row with this offset could come next.
    pub fn expects(&self, offset: &str) -> bool {
        self.readings.iter().any(|reading| self.stated(reading, offset, true).is_some())
    }

    /// The value of the next offset, if it fits. The closing one leaves out what filled up the last word.
    fn stated(&self, reading: &Reading, offset: &str, is_closing: bool) -> Option<usize> {
        let stated = usize::from_str_radix(offset, reading.radix).ok()?;
        let fits = match stated.checked_sub(reading.next) {
            Some(gap) if self.repeats => is_closing || gap.is_multiple_of(self.last_row),
            Some(gap) => gap == 0,
            None => is_closing && reading.next - stated < self.word_size.unwrap_or(1),
        };
        fits.then_some(stated)
    }

    pub fn add_plain(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    pub fn add_repeat(&mut self) -> Result<(), String> {
        if self.last_row == 0 {
            return Err("without offsets there is no telling how many rows `*` stands for; use `od -v`".into());
        }
        self.repeats = true;
        Ok(())
    }

    pub fn add_row(&mut self, row: Row) -> Result<(), String> {
        if self.first_offset.is_none() {
            self.begin(&row);
        }
        let expected = self.readings.first().map_or(0, |it| it.next);
        let radix = self.readings.first().map_or(16, |it| it.radix);
        for mut reading in std::mem::take(&mut self.readings) {
            let Some(stated) = self.stated(&reading, &row.offset, row.bytes.is_empty()) else { continue };
            if stated > reading.next {
                let length = stated - reading.next;
                reading.repeats.push(Repeat { position: self.bytes.len(), row: self.last_row, length });
                reading.repeated = reading.repeated.saturating_add(length);
            }
            reading.next = stated.saturating_add(row.bytes.len());
            self.readings.push(reading);
        }
        if self.readings.is_empty() {
            let end = match radix {
                8 => format!("{expected:o}"),
                10 => expected.to_string(),
                _ => format!("{expected:x}"),
            };
            return Err(format!("the offset is {}, but the lines before it end at {end}", row.offset));
        }
        self.word_size = self.word_size.or(row.word_size);
        self.last_row = row.bytes.len();
        self.repeats = false;
        self.bytes.extend(row.bytes);
        Ok(())
    }

    fn begin(&mut self, row: &Row) {
        let radices = if row.is_od && row.offset.len() == 7 { [8, 16, 10] } else { [16, 10, 8] };
        for radix in radices {
            if let Ok(start) = usize::from_str_radix(&row.offset, radix) {
                self.readings.push(Reading { radix, start, next: start, repeats: Vec::new(), repeated: 0 });
            }
        }
        self.first_offset = Some(row.offset.clone());
        self.is_od = row.is_od;
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>, String> {
        if self.repeats {
            return Err("this dump ends in `*`, with no offset to say how many rows that stands for".into());
        }
        let Some(reading) = self.readings.first() else { return Ok(self.bytes) };
        // `od -x` and `hexdump` print the same but for the base of their offsets.
        let hexadecimal = self.readings.iter().find(|it| it.radix == 16);
        if self.word_size == Some(2) && hexadecimal.is_some_and(|it| it.repeats != reading.repeats) {
            return Err("the offsets after `*` could be octal or hexadecimal; print the dump with `-v`".into());
        } else if reading.repeated > LONGEST_BLOCK {
            return Err(format!("the `*` lines of this dump stand for over {} MiB", LONGEST_BLOCK >> 20));
        }
        reverse_groups(&mut self.bytes, self.word_size.unwrap_or(1));
        let mut bytes = Vec::with_capacity(self.bytes.len() + reading.repeated);
        let mut copied = 0;
        for Repeat { position, row, length } in &reading.repeats {
            bytes.extend(&self.bytes[copied..*position]);
            bytes.extend(self.bytes[position - row..*position].iter().cycle().take(*length));
            copied = *position;
        }
        bytes.extend(&self.bytes[copied..]);
        bytes.truncate(reading.next - reading.start.min(reading.next));
        Ok(bytes)
    }
}
