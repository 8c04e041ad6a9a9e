//! What is known of the maps, since servers send neither walls nor exits. It is read once, for all bots.

mod client;
mod journey;
mod side;
mod terrain;
mod typed;

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

pub(super) use self::journey::{Hop, Journey, Next};
pub(super) use self::side::Side;
pub(super) use self::terrain::Terrain;
use self::terrain::{NO_ZONE, Zone};
use super::grid::Cell;
use crate::SetupError;

/// A way off a map over its edge.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Exit {
    /// The map on which the bot arrives.
    pub to: i64,
    /// The map that the client asks for, which a server may replace with another.
    pub ask: i64,
    pub cells: Vec<Cell>,
    side: Option<Side>,
    /// The zone of its cells, and the one that they face.
    zones: (Zone, Zone),
}

impl Exit {
    fn new(to: i64, ask: i64, side: Option<Side>, cells: Vec<Cell>) -> Exit {
        Exit { to, ask, cells, side, zones: (NO_ZONE, NO_ZONE) }
    }
}

/// An interactive element that leads to another map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Door {
    pub to: i64,
    pub element: i64,
}

/// Where a map lies. Caves and houses share the coordinates of the land around them.
#[derive(Debug, Clone, Copy)]
struct Place {
    coordinates: (i64, i64),
    world: Option<i64>,
    is_outdoor: bool,
}

#[derive(Debug, Default)]
struct Map {
    terrain: Terrain,
    exits: Vec<Exit>,
    doors: Vec<Door>,
    place: Option<Place>,
}

/// A map that is not in it is open everywhere, and leads nowhere.
#[derive(Debug, Default)]
pub(super) struct Atlas {
    maps: FxHashMap<i64, Map>,
    zaaps: Vec<i64>,
}

impl Atlas {
    /// `maps` is an archive, or a file of the user's that adds to the client's maps. `data` is the client's folder.
    pub fn read(maps: Option<&Path>, data: Option<&Path>, key: &str) -> Result<Atlas, SetupError> {
        let mut atlas = Atlas::default();
        let archive = maps.filter(|path| has_extension(path, "d2p"));
        let beside_data = data.map(|data| data.join("../content/maps/maps0.d2p")).filter(|path| path.exists());
        if let Some(first) = archive.or(beside_data.as_deref()) {
            client::read_archives(&mut atlas, first, key)?;
        }
        if let Some(data) = data {
            client::read_tables(&mut atlas, data)?;
        }
        if let (Some(path), None) = (maps, archive) {
            typed::read(&mut atlas, path)?;
        }
        atlas.split_exits();
        Ok(atlas)
    }

    /// Leaves one exit for each pair of zones that it joins, so that a journey need not look at cells.
    fn split_exits(&mut self) {
        let terrains: FxHashMap<i64, Terrain> = self.maps.iter().map(|(&id, map)| (id, map.terrain.clone())).collect();
        for map in self.maps.values_mut() {
            for exit in std::mem::take(&mut map.exits) {
                let beyond = terrains.get(&exit.to).cloned().unwrap_or_default();
                let mut parts: BTreeMap<(Zone, Zone), Vec<Cell>> = BTreeMap::new();
                for &cell in exit.cells.iter().filter(|&&cell| map.terrain.is_open(cell)) {
                    let arrival = exit.side.and_then(|side| side.arrival(cell));
                    let zones = (map.terrain.zone(cell), arrival.map_or(NO_ZONE, |cell| beyond.zone(cell)));
                    parts.entry(zones).or_default().push(cell);
                }
                map.exits.extend(parts.into_iter().map(|(zones, cells)| Exit { zones, cells, ..exit }));
            }
        }
    }

    pub fn terrain(&self, map: i64) -> Terrain {
        self.maps.get(&map).map(|map| map.terrain.clone()).unwrap_or_default()
    }

    /// The maps that the files say have a zaap.
    pub fn zaaps(&self) -> &[i64] {
        &self.zaaps
    }

    fn place(&self, map: i64) -> Option<Place> {
        self.maps.get(&map)?.place
    }

    pub fn coordinates(&self, map: i64) -> Option<(i64, i64)> {
        Some(self.place(map)?.coordinates)
    }

    /// The maps that a player on the map `from` means by these coordinates: outdoors and in the same world, if any are.
    pub fn maps_at(&self, coordinates: (i64, i64), from: i64) -> Vec<i64> {
        let world = self.place(from).and_then(|place| place.world);
        let places = self.maps.iter().filter_map(|(&id, map)| Some((id, map.place?)));
        let ranked: Vec<_> = places
            .filter(|(_, place)| place.coordinates == coordinates)
            .map(|(id, place)| (id, (id == from, place.is_outdoor, place.world == world)))
            .collect();
        let best = ranked.iter().map(|&(_, rank)| rank).max();
        ranked.into_iter().filter(|&(_, rank)| Some(rank) == best).map(|(id, _)| id).collect()
    }

    fn exits_from(&self, map: i64, zone: Zone) -> impl Iterator<Item = &Exit> {
        let exits = self.maps.get(&map).into_iter().flat_map(|map| &map.exits);
        exits.filter(move |exit| zone == NO_ZONE || exit.zones.0 == zone)
    }

    /// The exit on one side that can be reached from a cell. Of several it is the widest that faces open ground.
    pub fn exit_on(&self, side: Side, map: i64, from: Cell) -> Option<&Exit> {
        let exits = self.exits_from(map, self.terrain(map).zone(from)).filter(|exit| exit.side == Some(side));
        exits.max_by_key(|exit| (exit.zones.1 != NO_ZONE, exit.cells.len()))
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
