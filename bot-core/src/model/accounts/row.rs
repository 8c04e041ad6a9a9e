//! One line of an accounts file. No message here quotes a cell, since any of them may be a password.

use super::header::column_name;

pub(super) const SEPARATORS: [char; 3] = [',', ';', '\t'];
pub(super) const UNCLOSED_QUOTE: &str = "a quote opens on this line and does not close on it";
pub(super) const STRAY_QUOTE: &str =
    "this row has a stray quote; if a cell really holds one, double it and put the whole cell in quotes";

pub(super) struct Row<'a> {
    pub number: u64,
    line: &'a str,
    separator: char,
    cells: csv::StringRecord,
}

pub(super) struct Cell {
    pub value: String,
    pub is_quoted: bool,
}

/// Those that are not blank.
pub(super) fn rows(text: &str, separator: char) -> impl Iterator<Item = Row<'_>> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.delimiter(separator as u8).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.into_records().map_while(move |cells| {
        let cells = cells.ok()?;
        // A record's position is before the empty lines that lead up to it.
        let start = cells.position()?;
        let rest = text.get(start.byte() as usize..)?;
        let skipped = rest.len() - rest.trim_start_matches('\n').len();
        Some(Row { number: start.line() + skipped as u64, line: rest[skipped..].lines().next()?, separator, cells })
    });
    rows.filter(|row| row.cells.iter().any(|cell| !cell.trim().is_empty()))
}

impl Row<'_> {
    /// As a header.
    pub fn columns(&self) -> Vec<String> {
        self.cells.iter().map(column_name).collect()
    }

    pub fn has_unclosed_quote(&self) -> bool {
        self.cells.iter().any(|cell| cell.contains('\n'))
    }

    /// The CSV reader makes the best of any quotes, so each cell is compared with how it was written.
    pub fn cells(&self) -> Result<Vec<Cell>, &'static str> {
        if self.has_unclosed_quote() {
            return Err(UNCLOSED_QUOTE);
        }
        let mut rest = self.line;
        let mut cells = Vec::new();
        for text in &self.cells {
            let is_quoted = rest.starts_with('"');
            let (value, length) = if is_quoted { quoted(rest, text)? } else { (text.trim(), text.len()) };
            if value.contains(|it: char| it.is_control() && it != '\t') {
                return Err("this row holds a control character");
            }
            // Files that were joined keep their byte order marks.
            cells.push(Cell { value: value.trim_start_matches('\u{feff}').into(), is_quoted });
            rest = rest.get(length + 1..).unwrap_or_default();
        }
        Ok(cells)
    }

    /// A separator other than the file's that this row seems to use. `username` is the place of that cell.
    pub fn other_separator(&self, cells: &[Cell], width: usize, username: usize) -> Option<char> {
        let count = |cell: &Cell, separator| if cell.is_quoted { 0 } else { cell.value.matches(separator).count() };
        let is_whole_line = width > 1 && cells.len() == 1;
        let mut others = SEPARATORS.into_iter().filter(|it| *it != self.separator);
        let usual = others.find(|&separator| {
            // A password may hold any character, so elsewhere it counts only if it makes up for the missing cells.
            let total: usize = cells.iter().map(|cell| count(cell, separator)).sum();
            let is_in_username = cells.get(username).is_some_and(|cell| count(cell, separator) > 0);
            is_in_username || (total > 0 && (is_whole_line || cells.len() + total == width))
        });
        usual.or_else(|| ['|', ':', ' '].into_iter().find(|it| is_whole_line && count(&cells[0], *it) > 0))
    }

    /// A separator other than the file's that comes after a closing quote, as in `"ann";"007"`.
    pub fn separator_after_quote(&self) -> Option<char> {
        let (_, after) = self.line.strip_prefix('"')?.split_once('"')?;
        after.chars().next().filter(|it| *it != self.separator && SEPARATORS.contains(it))
    }
}

/// The value of the quoted cell at the start of `written`, and how long it is there. The reader gave `read` for it.
fn quoted<'a>(written: &str, read: &'a str) -> Result<(&'a str, usize), &'static str> {
    let mut end = 1;
    let mut doubled = 0;
    loop {
        end += written[end..].find('"').ok_or(UNCLOSED_QUOTE)? + 1;
        if !written[end..].starts_with('"') {
            break;
        }
        end += 1;
        doubled += 1;
    }
    match read.split_at_checked(end - 2 - doubled) {
        Some((value, after)) if after.trim().is_empty() => Ok((value, end + after.len())),
        _ => Err(STRAY_QUOTE),
    }
}
