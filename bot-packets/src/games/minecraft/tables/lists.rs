//! The text of a `tables.txt`: named lists of words, each written as its difference from the version before.
//!
//! `[name]` opens a list, and each word after it is the next entry. `word*3` is three entries, and `@4-9` copies
//! entries 4 to 9 of the same list in the version before. A list that is left out stays as it was. An entry's fields
//! are joined by colons, and empty ones at its end are left out.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::str::FromStr;
use std::sync::Arc;

use super::TablesError;

/// What one file may expand to, in bytes. It is far more than any version has.
const MAX_EXPANDED: usize = 8 << 20;
/// What an entry counts for beside its text.
const ENTRY_OVERHEAD: usize = 16;
const LINE: usize = 120;

pub(in super::super) type Entry = Arc<str>;

#[derive(Debug, Default, Clone, PartialEq)]
pub(in super::super) struct Lists(BTreeMap<String, Vec<Entry>>);

impl Lists {
    pub fn get(&self, name: &str) -> &[Entry] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn set(&mut self, name: &str, entries: Vec<String>) {
        self.0.insert(name.into(), entries.into_iter().map(Entry::from).collect());
    }

    /// The place of an entry in a list that only ever grows, so that places stay the same from version to version.
    pub fn intern(&mut self, name: &str, entry: &str) -> usize {
        let entries = self.0.entry(name.into()).or_default();
        entries.iter().position(|known| **known == *entry).unwrap_or_else(|| {
            entries.push(entry.into());
            entries.len() - 1
        })
    }

    pub fn retain(&mut self, names: &[&str]) {
        self.0.retain(|name, _| names.contains(&name.as_str()));
    }

    /// Reads each entry of a list, and names the first that `read` refuses.
    pub fn parse<T>(&self, name: &str, mut read: impl FnMut(&str) -> Option<T>) -> Result<Vec<T>, TablesError> {
        self.get(name).iter().map(|entry| read(entry).ok_or_else(|| TablesError::damaged(entry))).collect()
    }

    /// Lays the text of a version's file over the lists of the version before.
    pub fn apply(&mut self, text: &str) -> Result<(), TablesError> {
        let mut list = "";
        let mut before = Vec::new();
        let mut room = MAX_EXPANDED;
        for word in text.lines().filter(|line| !line.starts_with("//")).flat_map(str::split_whitespace) {
            if let Some(name) = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                list = name;
                before = self.0.insert(name.into(), Vec::new()).unwrap_or_default();
                continue;
            }
            let added = self.0.get_mut(list).and_then(|entries| expand(word, &before, entries, &mut room));
            added.ok_or_else(|| TablesError::damaged(word))?;
        }
        Ok(())
    }

    /// The text that turns `older` into these.
    pub fn write_over(&self, older: &Lists) -> String {
        let mut out = String::new();
        for (name, entries) in self.0.iter().filter(|(name, entries)| older.get(name) != *entries) {
            let _ = write!(out, "[{name}]");
            let mut rest = &entries[..];
            let mut column = LINE;
            while !rest.is_empty() {
                let (word, covered) = next_word(rest, older.get(name));
                if column + 1 + word.len() > LINE {
                    out.push('\n');
                    column = word.len();
                } else {
                    out.push(' ');
                    column += 1 + word.len();
                }
                out.push_str(&word);
                rest = &rest[covered..];
            }
            out.push('\n');
        }
        out
    }
}

fn expand(word: &str, before: &[Entry], entries: &mut Vec<Entry>, room: &mut usize) -> Option<()> {
    let mut add = |entry: &Entry| {
        *room = room.checked_sub(entry.len() + ENTRY_OVERHEAD)?;
        entries.push(entry.clone());
        Some(())
    };
    if let Some(range) = word.strip_prefix('@') {
        let (first, last) = range.split_once('-')?;
        before.get(first.parse().ok()?..=last.parse().ok()?)?.iter().try_for_each(add)
    } else {
        let (entry, count) = word.split_once('*').unwrap_or((word, "1"));
        let entry = Entry::from(entry);
        (0..count.parse::<u16>().ok()?).try_for_each(|_| add(&entry))
    }
}

/// The word that covers the most of `entries`, and how many that is.
fn next_word(entries: &[Entry], before: &[Entry]) -> (String, usize) {
    let shared = |start: usize| entries.iter().zip(&before[start..]).take_while(|(a, b)| a == b).count();
    let (copied, start) = (0..before.len()).map(|start| (shared(start), start)).max().unwrap_or_default();
    let repeated = entries.iter().take_while(|entry| **entry == entries[0]).count();
    if copied > repeated || (copied == repeated && entries[0].len() > 10) {
        (format!("@{start}-{}", start + copied - 1), copied)
    } else if repeated == 1 {
        (entries[0].to_string(), 1)
    } else {
        (format!("{}*{repeated}", entries[0]), repeated)
    }
}

/// Makes an entry of its fields.
pub(in super::super) fn join(fields: &[&str]) -> String {
    fields.join(":").trim_end_matches(':').into()
}

/// The first `N` fields of an entry.
pub(super) fn fields<const N: usize>(entry: &str) -> [&str; N] {
    let mut given = entry.split(':');
    std::array::from_fn(|_| given.next().unwrap_or_default())
}

/// A number, or `default` for an empty field.
pub(super) fn number_or<T: FromStr>(field: &str, default: T) -> Option<T> {
    if field.is_empty() { Some(default) } else { field.parse().ok() }
}

#[test]
fn differences_give_the_newer_lists_back() {
    let lists = |words: &str| {
        let mut lists = Lists::default();
        lists.set("names", words.split(' ').map(String::from).collect());
        lists
    };
    let mut older = lists("a b c d");
    let newer = lists("x x b c d a");
    assert_eq!(newer.write_over(&older), "[names]\nx*2 @1-3 a\n");
    older.apply(&newer.write_over(&older)).unwrap();
    assert_eq!(older, newer);
}
