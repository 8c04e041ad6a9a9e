//! What a version's numbers stand for: block states, items and entities.
//!
//! In a `tables.txt`, `[name]` opens a table, and each word after it is the next entry. `word*3` is three entries, and
//! `@4-9` copies entries 4 to 9 of the same table in the version before. A table that is left out stays as it was.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::Protocol;

/// The name of the file, beside a version's `protocol.toml`, that holds its tables.
pub const FILE: &str = "tables.txt";
/// Stands for a number that nothing has.
pub(super) const GAP: &str = "-";
/// Follows the name of a hostile entity, or of an item that is eaten or drunk.
pub(super) const MARK: char = '!';
/// Far more than any version has, so that a damaged file cannot fill memory.
const MAX_ENTRIES: usize = 1 << 20;
const LINE: usize = 120;

/// Why a version's tables could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum TablesError {
    /// The file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] crate::SchemaError),
    /// The file has this text where it cannot be.
    #[error("a {FILE} is damaged at `{0}`; write it again with `sockbot import`")]
    Damaged(String),
}

/// What a block state is to someone walking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    /// Can be walked through, like air.
    Open,
    /// Can be swum in.
    Water,
    /// Hurts, traps or carries off whoever touches it.
    Hazard,
    /// Can be neither entered nor stood on.
    Obstacle,
    /// Can be stood on, at this many sixteenths of a block: from 1 to 24.
    Solid(u8),
    /// A thin wall, such as a door, along one side: 0 is north, and the rest follow clockwise.
    Panel(u8),
}

impl Block {
    const SIDES: &str = "NESW";

    pub(super) fn letter(self) -> char {
        match self {
            Block::Open => '.',
            Block::Water => '~',
            Block::Hazard => '!',
            Block::Obstacle => '#',
            Block::Solid(top) => (b'a' + top - 1).into(),
            Block::Panel(side) => Block::SIDES.as_bytes()[usize::from(side)].into(),
        }
    }

    fn of_letter(letter: char) -> Option<Block> {
        let plain = [Block::Open, Block::Water, Block::Hazard, Block::Obstacle].into_iter();
        plain.chain((1..=24).map(Block::Solid)).chain((0..4).map(Block::Panel)).find(|it| it.letter() == letter)
    }
}

/// What a version's numbers stand for: its blocks, items and entities.
#[derive(Debug, Default, PartialEq)]
pub struct Tables(pub(super) BTreeMap<String, Vec<String>>);

impl Tables {
    /// Reads the tables of every layer of a protocol, the base first.
    pub fn of(protocol: &Protocol) -> Result<Tables, TablesError> {
        let mut tables = Tables::default();
        protocol.companions(FILE)?.iter().try_for_each(|text| tables.apply(text))?;
        Ok(tables)
    }

    fn entries(&self, table: &str) -> &[String] {
        self.0.get(table).map_or(&[], Vec::as_slice)
    }

    /// The name of an entry of `items`, `entities` or `objects`, and whether it is food or hostile.
    pub fn name(&self, table: &str, id: i64) -> Option<(&str, bool)> {
        let entry = self.entries(table).get(usize::try_from(id).ok()?).filter(|entry| *entry != GAP)?;
        Some((entry.trim_end_matches(MARK), entry.ends_with(MARK)))
    }

    /// The English for a key such as `container.chest`.
    pub fn menu(&self, key: &str) -> Option<String> {
        let title = self.entries("menus").iter().find_map(|entry| entry.strip_prefix(key)?.strip_prefix('='))?;
        Some(title.replace('_', " "))
    }

    /// By state. Each entry of `blocks` is one block: a letter for each of its states, with `3p` for `ppp`.
    pub fn blocks(&self) -> Result<Vec<Block>, TablesError> {
        let mut states = Vec::new();
        for run in self.entries("blocks").iter().flat_map(|it| it.split_inclusive(|it: char| !it.is_ascii_digit())) {
            let mut letters = run.chars();
            let block = letters.next_back().and_then(Block::of_letter);
            let count = if letters.as_str().is_empty() { Some(1) } else { letters.as_str().parse::<u16>().ok() };
            let known = block.zip(count).filter(|_| states.len() < MAX_ENTRIES);
            let (block, count) = known.ok_or_else(|| TablesError::Damaged(run.into()))?;
            states.extend(std::iter::repeat_n(block, count.into()));
        }
        Ok(states)
    }

    /// Lays the text of a version's file over the tables of the version before.
    pub fn apply(&mut self, text: &str) -> Result<(), TablesError> {
        let (mut table, mut before) = ("", Vec::new());
        for word in text.lines().filter(|line| !line.starts_with("//")).flat_map(str::split_whitespace) {
            if let Some(name) = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                (table, before) = (name, self.0.insert(name.into(), Vec::new()).unwrap_or_default());
                continue;
            }
            let entries = self.0.get_mut(table).filter(|entries| entries.len() < MAX_ENTRIES);
            let added = entries.and_then(|entries| expand(word, &before, entries));
            added.ok_or_else(|| TablesError::Damaged(word.into()))?;
        }
        Ok(())
    }

    /// The text that turns `older` into these.
    pub(super) fn write_over(&self, older: &Tables) -> String {
        let mut out = String::new();
        for (table, entries) in self.0.iter().filter(|(table, entries)| older.entries(table) != *entries) {
            let _ = write!(out, "[{table}]");
            let (mut rest, mut column) = (&entries[..], LINE);
            while !rest.is_empty() {
                let (word, covered) = next_word(rest, older.entries(table));
                column = if column + 1 + word.len() > LINE { word.len() } else { column + 1 + word.len() };
                out.extend([if column == word.len() { "\n" } else { " " }, &word]);
                rest = &rest[covered..];
            }
            out.push('\n');
        }
        out
    }
}

fn expand(word: &str, before: &[String], entries: &mut Vec<String>) -> Option<()> {
    if let Some(range) = word.strip_prefix('@') {
        let (first, last) = range.split_once('-')?;
        entries.extend_from_slice(before.get(first.parse().ok()?..=last.parse().ok()?)?);
    } else {
        let (entry, count) = word.split_once('*').unwrap_or((word, "1"));
        entries.extend(std::iter::repeat_n(entry.to_owned(), count.parse::<u16>().ok()?.into()));
    }
    Some(())
}

/// The word that covers the most of `entries`, and how many that is.
fn next_word(entries: &[String], before: &[String]) -> (String, usize) {
    let shared = |start: usize| entries.iter().zip(&before[start..]).take_while(|(a, b)| a == b).count();
    let (copied, start) = (0..before.len()).map(|start| (shared(start), start)).max().unwrap_or_default();
    let repeated = entries.iter().take_while(|entry| **entry == entries[0]).count();
    match repeated {
        _ if copied > repeated || (copied == repeated && entries[0].len() > 10) => {
            (format!("@{start}-{}", start + copied - 1), copied)
        }
        1 => (entries[0].clone(), 1),
        _ => (format!("{}*{repeated}", entries[0]), repeated),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(version: &str) -> Tables {
        Tables::of(&Protocol::load(&format!("minecraft@{version}")).unwrap()).unwrap()
    }

    #[test]
    fn built_in_versions_know_their_numbers() {
        let (old, new) = (of("1.8.9"), of("26.1"));
        assert_eq!((old.name("entities", 54), old.name("items", 260)), (Some(("zombie", true)), Some(("apple", true))));
        assert_eq!(
            (new.name("entities", 150), new.name("entities", 30)),
            (Some(("zombie", true)), Some(("cow", false)))
        );
        assert_eq!((old.name("items", 2000), new.name("items", -1)), (None, None));
        assert_eq!(new.menu("container.chestDouble").as_deref(), Some("Large Chest"));
        let blocks = new.blocks().unwrap();
        assert_eq!(blocks.len(), 29873);
        // Air, stone, and an oak slab at the top, at the bottom and doubled.
        let expected = [Block::Open, Block::Solid(16), Block::Solid(16), Block::Solid(8), Block::Solid(16)];
        assert_eq!([0, 1, 13331, 13333, 13335].map(|state| blocks[state]), expected);
    }

    #[test]
    fn differences_give_the_newer_tables_back() {
        let (mut tables, newer) = (of("1.18"), of("1.21.4"));
        tables.apply(&newer.write_over(&tables)).unwrap();
        assert_eq!(tables, newer);
    }

    #[test]
    fn damage_is_named() {
        for (text, word) in [("stone", "stone"), ("[items] @0-5", "@0-5"), ("[items] a*99999999", "a*99999999")] {
            assert!(Tables::default().apply(text).unwrap_err().to_string().contains(word));
        }
    }
}
