//! Words for references such as `$67`, which point into the game client's text table.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::chat::plain;
use super::data::{Data, ItemFacts};
use super::read_text;
use crate::SetupError;

/// No name in the stock tables is made of more references.
const LONGEST_RUN: usize = 4;

/// The client's strings, which the server refers to by number.
#[derive(Debug, Default)]
pub struct Names {
    users: FxHashMap<u32, Box<str>>,
    /// By the whole name that the server sends.
    servers: FxHashMap<Box<str>, Box<str>>,
}

impl Names {
    /// Reads the client's file of them.
    pub fn read(path: &Path) -> Result<Names, SetupError> {
        let text = read_text(path).map_err(SetupError::io(format!("cannot read the names in {}", path.display())))?;
        Names::parse(&text).map_err(|error| SetupError::Setting(format!("{}:{error}", path.display())))
    }

    /// Lines of a number, a comma, semicolon or tab, and the name.
    pub fn parse(text: &str) -> Result<Names, String> {
        let mut names = FxHashMap::default();
        for (line_number, line) in (1..).zip(text.lines()) {
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            let (number, name) = line.split_once([',', ';', '\t']).unwrap_or_default();
            let Ok(number) = number.trim().trim_matches('"').trim_start_matches('$').parse() else {
                return Err(format!("{line_number}: write a number and a name, as in `67,Candle`"));
            };
            if name.contains(char::REPLACEMENT_CHARACTER) {
                return Err(format!("{line_number}: save the file as UTF-8"));
            }
            names.insert(number, name.trim().trim_matches('"').into());
        }
        Ok(Names { users: names, ..Names::default() })
    }

    /// Adds the server's own words, for the references that the user has none for.
    pub(super) fn with_words_of(mut self, data: &Data) -> Names {
        for (reference, name) in data.words() {
            if reference.contains('$') && !name.is_empty() && !self.is_named_by_user(reference) {
                self.servers.entry(reference.into()).or_insert_with(|| name.into());
            }
        }
        self
    }

    fn is_named_by_user(&self, text: &str) -> bool {
        text.match_indices('$').any(|(start, _)| self.users_word(&text[start..]).is_some())
    }

    /// Plain text. A reference that nobody has words for stays as it is.
    pub fn resolve(&self, text: &str) -> String {
        let text = plain(text);
        if let Some(name) = self.servers.get(text.as_str()) {
            return name.to_string();
        }
        let mut resolved = String::new();
        let mut rest = text.as_str();
        while let Some(start) = rest.find('$') {
            let (before, reference) = rest.split_at(start);
            let found = self.users_word(reference).or_else(|| self.servers_words(reference));
            let (words, after) = found.unwrap_or_else(|| reference.split_at(1));
            resolved.extend([before, words]);
            rest = after;
        }
        resolved + rest
    }

    /// As [`Names::resolve`], but tells apart items that share a reference.
    pub(super) fn resolve_item(&self, text: &str, facts: Option<&ItemFacts>) -> String {
        match facts.and_then(|facts| Some((facts, facts.split(text)?))) {
            Some((facts, [before, own, after])) if !self.is_named_by_user(own) => {
                [&self.resolve(before), &*facts.name, &self.resolve(after)].concat()
            }
            _ => self.resolve(text),
        }
    }

    /// For the reference that the text begins with. Also returns what follows it.
    fn users_word<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (number, rest) = split_reference(text)?;
        Some((self.users.get(&number)?, rest))
    }

    /// For the longest run of references that the text begins with, such as `$1487 $1459`, and what follows it.
    fn servers_words<'a>(&'a self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let after = |text: &'a str| split_reference(text.trim_start()).map(|(_, rest)| rest);
        let rests = std::iter::successors(after(text), |&rest| after(rest)).take(LONGEST_RUN);
        rests.filter_map(|rest| Some((&**self.servers.get(&text[..text.len() - rest.len()])?, rest))).last()
    }
}

/// The number of the reference that the text begins with, and what follows it.
fn split_reference(text: &str) -> Option<(u32, &str)> {
    let digits = text.strip_prefix('$')?;
    let rest = digits.trim_start_matches(|it: char| it.is_ascii_digit());
    Some((digits[..digits.len() - rest.len()].parse().ok()?, rest))
}
