//! The user's own file of maps, in TOML or JSON.

use std::collections::BTreeMap;
use std::path::Path;

use bot_packets::text_file;
use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Atlas, Door, Exit, Place, Side, has_extension};
use crate::SetupError;
use crate::games::dofus::grid::Cell;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TypedMap {
    blocked: Vec<Cell>,
    /// By the map on which they arrive.
    exits: BTreeMap<MapId, AnyExit>,
    /// The element that leads to each map.
    doors: BTreeMap<MapId, i64>,
    coordinates: Option<(i64, i64)>,
    zaap: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TypedExit {
    /// If there are none, those that the client's map has on that side.
    cells: Vec<Cell>,
    ask: Option<i64>,
    side: Option<Side>,
}

/// An exit in full, or only its cells. An untagged enum would hide what is wrong with either.
struct AnyExit(TypedExit);

impl<'de> Deserialize<'de> for AnyExit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<AnyExit, D::Error> {
        deserializer.deserialize_any(ExitVisitor).map(AnyExit)
    }
}

struct ExitVisitor;

impl<'de> Visitor<'de> for ExitVisitor {
    type Value = TypedExit;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list of cells, or a table of `cells`, `side` and `ask`")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, cells: A) -> Result<TypedExit, A::Error> {
        Ok(TypedExit { cells: Vec::deserialize(SeqAccessDeserializer::new(cells))?, ..TypedExit::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<TypedExit, A::Error> {
        TypedExit::deserialize(MapAccessDeserializer::new(fields))
    }
}

/// A key of a table, which is text in both TOML and JSON.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct MapId(i64);

impl TryFrom<String> for MapId {
    type Error = String;

    fn try_from(text: String) -> Result<MapId, String> {
        text.parse().map(MapId).map_err(|_| format!("`{text}` is not a map's number"))
    }
}

pub(super) fn read(atlas: &mut Atlas, path: &Path) -> Result<(), SetupError> {
    let text = text_file::read(path).map_err(SetupError::io(format!("cannot read {}", path.display())))?;
    let invalid = |error: &dyn std::fmt::Display| SetupError::Setting(format!("{}: {error}", path.display()));
    let maps: BTreeMap<MapId, TypedMap> = if has_extension(path, "json") {
        serde_json::from_str(&text).map_err(|error| invalid(&error))?
    } else {
        toml::from_str(&text).map_err(|error| invalid(&error))?
    };
    for (MapId(id), typed) in maps {
        if typed.zaap {
            atlas.zaaps.push(id);
        }
        let map = atlas.maps.entry(id).or_default();
        map.terrain = map.terrain.with_walls(&typed.blocked);
        if let Some(coordinates) = typed.coordinates {
            map.place = Some(Place { coordinates, world: map.place.and_then(|place| place.world), is_outdoor: true });
        }
        map.doors.extend(typed.doors.into_iter().map(|(MapId(to), element)| Door { to, element }));
        let mut exits = Vec::new();
        for (MapId(to), AnyExit(exit)) in typed.exits {
            if !exit.cells.is_empty() {
                let side = exit.side.or_else(|| Side::of(&exit.cells));
                exits.push(Exit::new(to, exit.ask.unwrap_or(to), side, exit.cells));
                continue;
            }
            if exit.side.is_none() {
                continue;
            }
            let Some(known) = map.exits.iter().find(|known| known.side == exit.side) else {
                return Err(invalid(&format!("map {id} has no exit on that side, so the one to {to} needs `cells`")));
            };
            exits.push(Exit::new(to, exit.ask.unwrap_or(known.ask), known.side, known.cells.clone()));
        }
        // What the user says of a side replaces what the client does.
        map.exits.retain(|known| exits.iter().all(|exit| exit.side != known.side));
        map.exits.extend(exits);
    }
    Ok(())
}
