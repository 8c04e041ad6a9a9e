//! The ways from one map to another: the portals of the server's `dungeon` table, and its teleporting NPCs.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use super::data::sql;
use super::read_text;
use crate::SetupError;
use crate::kit::travel;
pub(super) use crate::kit::travel::Place;

/// A portal, unless it has a teleporter.
pub(super) type Passage = travel::Passage<Option<Arc<Teleporter>>>;

/// One offer of an NPC.
#[derive(Debug, PartialEq)]
pub(super) struct Teleporter {
    pub name: Box<str>,
    /// With the name as the server sends it, this tells the NPC among the entities.
    pub gfx: i64,
    pub sent_name: Box<str>,
    pub action: Box<str>,
    pub levels: RangeInclusive<i64>,
}

pub(super) fn portal(from: Place, to: Place) -> Passage {
    Passage { from, reach: 0, to_map: to.map, to_tile: Some(to.tile), fare: 0, how: None }
}

/// For messages.
pub(super) fn describe(passage: &Passage) -> String {
    let Place { map, tile: (x, y) } = passage.from;
    match &passage.how {
        Some(teleporter) => format!("the teleporter {} at {x}, {y} of map {map}", teleporter.name),
        None => format!("the portal at {x}, {y} of map {map}"),
    }
}

pub(super) fn read_portals(path: &Path) -> Result<Vec<Passage>, SetupError> {
    let text = read_text(path).map_err(SetupError::io(format!("cannot read the portals in {}", path.display())))?;
    let mut portals = Vec::new();
    for row in sql::number_rows(&text).map_err(|error| error.in_file(path))? {
        if let [x, y, map, to_x, to_y, to_map] = row.into_iter().take(6).flatten().collect::<Vec<_>>()[..] {
            let from = Place { map: map.into(), tile: (x, y) };
            portals.push(portal(from, Place { map: to_map.into(), tile: (to_x, to_y) }));
        }
    }
    if portals.is_empty() {
        let advice = "set portal_table to the server's dungeon.sql, or to lines of `x,y,map,to_x,to_y,to_map`";
        return Err(SetupError::Setting(format!("{} lists no portals; {advice}", path.display())));
    }
    Ok(portals)
}
