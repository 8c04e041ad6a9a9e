//! What the user has told about maps, since servers send neither walls nor exits.

use std::collections::BTreeMap;
use std::path::Path;

use bot_packets::text_file;
use rustc_hash::FxHashMap;

use super::grid::Cell;
use crate::SetupError;

#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Map {
    /// Sorted once read.
    blocked: Vec<Cell>,
    /// By neighbouring map, the cells from which it is reached.
    exits: BTreeMap<MapId, Vec<Cell>>,
}

/// A key of a table, which is text in both TOML and JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
struct MapId(i64);

impl TryFrom<String> for MapId {
    type Error = String;

    fn try_from(text: String) -> Result<MapId, String> {
        text.parse().map(MapId).map_err(|_| format!("`{text}` is not a map's number"))
    }
}

/// A map that is not in it is open everywhere, and leads nowhere.
#[derive(Debug, Default)]
pub(super) struct Atlas(FxHashMap<MapId, Map>);

impl Atlas {
    pub fn read(path: &Path) -> Result<Atlas, SetupError> {
        let text = text_file::read(path).map_err(SetupError::io(format!("cannot read {}", path.display())))?;
        let invalid = |error: &dyn std::fmt::Display| SetupError::Setting(format!("{}: {error}", path.display()));
        let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        let mut maps: FxHashMap<MapId, Map> = if is_json {
            serde_json::from_str(&text).map_err(|error| invalid(&error))?
        } else {
            toml::from_str(&text).map_err(|error| invalid(&error))?
        };
        for map in maps.values_mut() {
            map.blocked.sort();
        }
        Ok(Atlas(maps))
    }

    pub fn is_open(&self, map: i64, cell: Cell) -> bool {
        self.0.get(&MapId(map)).is_none_or(|map| map.blocked.binary_search(&cell).is_err())
    }

    /// The first map on the shortest way from one to another, and the cells that lead there.
    pub fn exit_towards(&self, from: i64, to: i64) -> Option<(i64, &[Cell])> {
        let neighbours = |map: &MapId| self.0.get(map).into_iter().flat_map(|map| map.exits.keys().copied());
        let way = pathfinding::directed::bfs::bfs(&MapId(from), neighbours, |map| map.0 == to)?;
        let next = way.get(1)?;
        let cells = self.0.get(&MapId(from))?.exits.get(next)?;
        Some((next.0, cells))
    }
}
