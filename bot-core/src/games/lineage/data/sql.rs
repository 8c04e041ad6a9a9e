//! The rows of a MySQL dump of one table, as Navicat and `mysqldump` write it.

use std::borrow::Cow;
use std::path::Path;

use crate::SetupError;

/// What is wrong with a dump, and where.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {problem}")]
pub struct SqlError {
    /// Counted from 1.
    pub line: usize,
    /// In words for the user.
    pub problem: String,
}

impl SqlError {
    pub(in super::super) fn in_file(self, path: &Path) -> SetupError {
        SetupError::Setting(format!("{}:{self}", path.display()))
    }
}

/// One row of an `INSERT`.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    /// Empty if the dump does not name them.
    columns: &'a [&'a str],
    /// In the table's order. `NULL` is empty.
    pub cells: &'a [Cow<'a, str>],
}

impl<'a> Row<'a> {
    fn cell(self, column: &str) -> Option<&'a str> {
        let index = self.columns.iter().position(|it| it.eq_ignore_ascii_case(column))?;
        self.cells.get(index).map(|cell| cell.trim())
    }

    /// Empty if the table lacks the column, as those of forks and older versions may.
    pub fn text(self, column: &str) -> &'a str {
        self.cell(column).unwrap_or_default()
    }

    /// Zero for `NULL` and for a column that the table lacks.
    pub fn number(self, column: &str) -> Result<i64, String> {
        match self.text(column) {
            "" => Ok(0),
            text => text.parse::<i32>().map(i64::from).map_err(|_| format!("`{column}` is not a whole number")),
        }
    }

    /// A number without which the row means nothing.
    pub fn key(self, column: &str) -> Result<i64, String> {
        self.cell(column).ok_or_else(|| format!("no column `{column}`; dump the table with its CREATE TABLE"))?;
        self.number(column)
    }
}

/// Hands over each row in turn. The visitor's complaint ends the reading, and is given the row's line.
pub fn read_rows(text: &str, mut visit: impl FnMut(Row) -> Result<(), String>) -> Result<(), SqlError> {
    let mut reader = Reader { rest: text };
    reader.statements(&mut visit).map_err(|problem| {
        let read = &text[..text.len() - reader.rest.len()];
        SqlError { line: read.matches('\n').count() + 1, problem }
    })
}

enum Token<'a> {
    /// A keyword or a number.
    Word(&'a str),
    /// Between backticks.
    Name(&'a str),
    Text(Cow<'a, str>),
    Mark(char),
}

impl Token<'_> {
    fn is(&self, keyword: &str) -> bool {
        matches!(self, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

const CUT_SHORT: &str = "the file ends in the middle of a statement";

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn statements(&mut self, visit: &mut impl FnMut(Row) -> Result<(), String>) -> Result<(), String> {
        let mut columns = Vec::new();
        let mut listed = None;
        let mut is_insert = false;
        let mut is_create = false;
        while let Some(token) = self.token()? {
            match token {
                Token::Mark(';') => {
                    is_insert = false;
                    is_create = false;
                }
                Token::Mark('(') if is_insert => listed = Some(self.column_names()?),
                Token::Mark('(') if std::mem::take(&mut is_create) => columns = self.column_names()?,
                _ if token.is("CREATE") => is_create = true,
                _ if token.is("INSERT") || token.is("REPLACE") => is_insert = true,
                _ if token.is("VALUES") && std::mem::take(&mut is_insert) => {
                    self.rows(listed.take().as_ref().unwrap_or(&columns), visit)?;
                }
                _ => {}
            }
        }
        if is_insert { Err(CUT_SHORT.into()) } else { Ok(()) }
    }

    /// The name that begins each entry of a list in brackets. Keys and constraints begin with a keyword instead.
    fn column_names(&mut self) -> Result<Vec<&'a str>, String> {
        const NOT_COLUMNS: [&str; 6] = ["PRIMARY", "KEY", "UNIQUE", "INDEX", "CONSTRAINT", "FULLTEXT"];
        let mut names = Vec::new();
        let mut depth = 1_usize;
        let mut is_first = true;
        while depth > 0 {
            let token = self.token()?.ok_or(CUT_SHORT)?;
            match token {
                Token::Mark('(') => depth += 1,
                Token::Mark(')') => depth -= 1,
                Token::Name(name) | Token::Word(name) if is_first && !NOT_COLUMNS.iter().any(|it| token.is(it)) => {
                    names.push(name);
                }
                _ => {}
            }
            is_first = depth == 1 && matches!(token, Token::Mark(','));
        }
        Ok(names)
    }

    fn rows(&mut self, columns: &[&str], visit: &mut impl FnMut(Row) -> Result<(), String>) -> Result<(), String> {
        let mut cells = Vec::new();
        loop {
            if !matches!(self.token()?.ok_or(CUT_SHORT)?, Token::Mark('(')) {
                return Err("a row must begin with `(`".into());
            }
            self.cells(&mut cells)?;
            if !columns.is_empty() && cells.len() != columns.len() {
                return Err(format!("the row has {} values for {} columns", cells.len(), columns.len()));
            }
            visit(Row { columns, cells: &cells })?;
            // People who write rows by hand leave out the semicolon, so anything but a comma ends the statement.
            self.skip_blanks()?;
            let Some(rest) = self.rest.strip_prefix(',') else { return Ok(()) };
            self.rest = rest;
        }
    }

    fn cells(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<(), String> {
        cells.clear();
        loop {
            cells.push(match self.token()?.ok_or(CUT_SHORT)? {
                token if token.is("NULL") => Cow::Borrowed(""),
                Token::Word(word) => word.into(),
                Token::Text(text) => text,
                Token::Name(_) | Token::Mark(_) => return Err("a value is missing".into()),
            });
            match self.token()?.ok_or(CUT_SHORT)? {
                Token::Mark(',') => {}
                Token::Mark(')') => return Ok(()),
                _ => return Err("a value must be followed by `,` or `)`".into()),
            }
        }
    }

    fn skip_blanks(&mut self) -> Result<(), String> {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with("--") || self.rest.starts_with('#') {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                self.rest = comment.split_once("*/").ok_or("a comment is never closed")?.1;
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<Option<Token<'a>>, String> {
        self.skip_blanks()?;
        let is_in_word = |it: char| it.is_alphanumeric() || "_.+-".contains(it);
        let Some(first) = self.rest.chars().next() else { return Ok(None) };
        let after = &self.rest[first.len_utf8()..];
        let (token, rest) = match first {
            '\'' | '"' => quoted(after, first).map(|(text, rest)| (Token::Text(text), rest)),
            '`' => after.split_once('`').map(|(name, rest)| (Token::Name(name), rest)),
            _ if is_in_word(first) => {
                let (word, rest) = self.rest.split_at(self.rest.find(|it| !is_in_word(it)).unwrap_or(self.rest.len()));
                Some((Token::Word(word), rest))
            }
            _ => Some((Token::Mark(first), after)),
        }
        .ok_or("a quote is never closed")?;
        self.rest = rest;
        Ok(Some(token))
    }
}

/// The text up to the closing quote, and what follows that.
fn quoted(mut rest: &str, quote: char) -> Option<(Cow<'_, str>, &str)> {
    let mut unescaped = String::new();
    loop {
        let (plain, from_mark) = rest.split_at(rest.find([quote, '\\'])?);
        let mut after = from_mark[1..].chars();
        if from_mark.starts_with(quote) && !after.as_str().starts_with(quote) {
            let text = if unescaped.is_empty() { plain.into() } else { (unescaped + plain).into() };
            return Some((text, after.as_str()));
        }
        unescaped.push_str(plain);
        unescaped.push(match after.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        });
        rest = after.as_str();
    }
}

/// The rows of a table of numbers, from a dump or from lines of CSV, with `None` for cells that are not numbers.
pub fn number_rows(text: &str) -> Result<Vec<Vec<Option<i32>>>, SqlError> {
    let number = |cell: &str| {
        let bare = cell.trim_matches(|it: char| it.is_whitespace() || "\"'();".contains(it));
        bare.parse::<u16>().ok().map(i32::from)
    };
    if !text.contains("VALUES") {
        return Ok(text.lines().map(|line| line.split(',').map(number).collect()).collect());
    }
    let mut rows = Vec::new();
    read_rows(text, |row| {
        rows.push(row.cells.iter().map(|cell| number(cell)).collect());
        Ok(())
    })?;
    Ok(rows)
}
