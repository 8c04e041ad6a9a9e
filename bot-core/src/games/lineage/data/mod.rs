//! What the server's own tables say of items, NPCs, skills and sprites. They are read once, for all bots.

mod items;
mod npcs;
mod skills;
mod sprites;
pub mod sql;
mod teleporters;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use self::items::ItemFacts;
pub(super) use self::skills::SkillTarget;
use self::sql::Row;
pub(super) use self::teleporters::read_teleporters;
use super::read_text;
use crate::SetupError;

/// Empty where the user has no tables, so that every look-up gives `None`.
#[derive(Debug, Default)]
pub(super) struct Data {
    items: items::Items,
    npcs: npcs::Npcs,
    skills: skills::Skills,
    sprites: sprites::Sprites,
}

impl Data {
    pub fn read(tables: Tables) -> Result<Data, SetupError> {
        let skills = skills::Skills::read(tables)?;
        Ok(Data {
            items: items::Items::read(tables, &skills)?,
            npcs: npcs::Npcs::read(tables)?,
            sprites: sprites::Sprites::read(tables)?,
            skills,
        })
    }

    /// Each reference such as `$67` with the server's own words for it. Of two for one reference the first is better.
    pub fn words(&self) -> impl Iterator<Item = (&str, &str)> {
        let identified = self.items.all.iter().map(|it| (&*it.identified, &*it.name));
        let npcs = self.npcs.all.iter().map(|it| (&*it.reference, &*it.name));
        let skills = self.skills().map(|it| (&*it.reference, &*it.name));
        let unidentified = self.items.all.iter().map(|it| (&*it.unidentified, &*it.name));
        identified.chain(npcs).chain(skills).chain(unidentified)
    }
}

/// A folder with a dump of each table, named after it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tables<'a>(pub &'a Path);

impl Tables<'_> {
    pub fn path(self, table: &str) -> PathBuf {
        self.0.join(format!("{table}.sql"))
    }

    /// A table that is not there has no rows.
    pub fn read(self, table: &str, visit: impl FnMut(Row) -> Result<(), String>) -> Result<(), SetupError> {
        let path = self.path(table);
        if !path.exists() {
            return Ok(());
        }
        let text = read_text(&path).map_err(SetupError::io(format!("cannot read {}", path.display())))?;
        sql::read_rows(&text, visit).map_err(|error| error.in_file(&path))
    }
}

/// The tables write "none" as a negative time.
fn milliseconds(count: i64) -> Duration {
    Duration::from_millis(count.try_into().unwrap_or_default())
}
