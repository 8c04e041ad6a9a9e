//! The ways from one map to another: the portals of the server's `dungeon` table, and its teleporting NPCs.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::data::sql;
use super::read_text;
use crate::{SetupError, Tile};

/// A tile of a map.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub map: i64,
    pub tile: Tile,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Passage {
    /// The portal's tile, or the one on which the teleporter stands.
    pub from: Place,
    pub to: Place,
    /// `None` for a portal.
    pub teleporter: Option<Arc<Teleporter>>,
}

/// One offer of an NPC.
#[derive(Debug, PartialEq)]
pub(super) struct Teleporter {
    pub name: Box<str>,
    /// With the name as the server sends it, this tells the NPC among the entities.
    pub gfx: i64,
    pub sent_name: Box<str>,
    pub action: Box<str>,
    /// In adena.
    pub fare: i64,
    pub levels: RangeInclusive<i64>,
}

impl Passage {
    /// How many steps short of `from` a walk to it ends.
    pub fn reach(&self) -> u32 {
        if self.teleporter.is_some() { 2 } else { 0 }
    }

    pub fn fare(&self) -> i64 {
        self.teleporter.as_ref().map_or(0, |it| it.fare)
    }
}

impl std::fmt::Display for Passage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Place { map, tile: (x, y) } = self.from;
        match &self.teleporter {
            Some(teleporter) => write!(formatter, "the teleporter {} at {x}, {y} of map {map}", teleporter.name),
            None => write!(formatter, "the portal at {x}, {y} of map {map}"),
        }
    }
}

pub(super) fn read_portals(path: &Path) -> Result<Vec<Passage>, SetupError> {
    let text = read_text(path).map_err(SetupError::io(format!("cannot read the portals in {}", path.display())))?;
    let mut portals = Vec::new();
    for row in sql::number_rows(&text).map_err(|error| error.in_file(path))? {
        if let [x, y, map, to_x, to_y, to_map] = row.into_iter().take(6).flatten().collect::<Vec<_>>()[..] {
            let from = Place { map: map.into(), tile: (x, y) };
            portals.push(Passage { from, to: Place { map: to_map.into(), tile: (to_x, to_y) }, teleporter: None });
        }
    }
    if portals.is_empty() {
        let advice = "set portal_table to the server's dungeon.sql, or to lines of `x,y,map,to_x,to_y,to_map`";
        return Err(SetupError::Setting(format!("{} lists no portals; {advice}", path.display())));
    }
    Ok(portals)
}
