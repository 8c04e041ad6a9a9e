//! The exits and teleporters of each map: those of the server's database, and those that the bots of a run have found.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::database::{Database, NpcRecord};
use super::facts::Facts;
use super::maps::Maps;
use super::npc_scripts::{NpcScript, find_file};
use crate::kit::travel::Place;
use crate::{SetupError, Tile};

/// What a server can make the bots remember is bounded. Real ones have 400 maps, and 100 exits on the largest.
const MOST_MAPS: usize = 4096;
const MOST_PASSAGES: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Atlas {
    pub terrain: Option<Maps>,
    pub facts: Facts,
    pub has_database: bool,
    /// By the index of the map.
    areas: RwLock<FxHashMap<i64, Arc<Area>>>,
}

/// What is known of one map.
#[derive(Debug, Clone, Default)]
pub(super) struct Area {
    /// Without `.map`.
    pub file: Option<Box<str>>,
    pub exits: BTreeMap<Tile, Exit>,
    pub teleports: Vec<Teleport>,
    /// Whether the server has listed the exits that it marks on the map.
    pub is_listed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Exit {
    pub to_map: i64,
    pub to_tile: Option<Tile>,
    /// It is only inferred from a step, and is forgotten if it fails.
    pub is_inferred: bool,
}

/// An offer of an NPC's.
#[derive(Debug, Clone)]
pub(super) struct Teleport {
    pub npc: Tile,
    /// The pages to ask for, in upper case.
    pub keys: Arc<[String]>,
    pub to_map: i64,
    pub to_tile: Option<Tile>,
    pub fare: u64,
}

impl Teleport {
    fn is_same_offer(&self, other: &Teleport) -> bool {
        self.npc == other.npc && self.keys == other.keys
    }
}

impl Atlas {
    /// Either path may be empty.
    pub fn read(map_folder: &str, database_file: &str) -> Result<Atlas, SetupError> {
        let terrain = (!map_folder.is_empty()).then(|| Maps::list(map_folder)).transpose()?;
        if database_file.is_empty() {
            return Ok(Atlas { terrain, ..Atlas::default() });
        }
        let path = Path::new(database_file);
        let unusable = |error| SetupError::Setting(format!("cannot use the database {database_file}: {error}"));
        let mut database = Database::read(path).map_err(unusable)?;
        let npcs = std::mem::take(&mut database.npcs);
        let mut areas = FxHashMap::default();
        let mut indices = FxHashMap::default();
        for map in &database.maps {
            let exits = map.exits.iter().filter(|exit| !exit.is_conditional);
            // Of two exits on one tile the server takes the first, and so it does with two maps of one file.
            let exits = exits
                .rev()
                .map(|exit| (exit.tile, Exit { to_map: exit.to_map, to_tile: Some(exit.to_tile), is_inferred: false }));
            let area = Area { file: Some(map.file.as_str().into()), exits: exits.collect(), ..Area::default() };
            areas.insert(map.index, Arc::new(area));
            indices.entry(map.file.to_lowercase()).or_insert(map.index);
        }
        let mut atlas = Atlas { terrain, facts: Facts::new(database), has_database: true, areas: RwLock::new(areas) };
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if let Some(scripts) = find_file(folder, "Envir/NPCs") {
            for npc in &npcs {
                atlas.read_script(npc, &scripts, &indices)?;
            }
        }
        Ok(atlas)
    }

    fn read_script(&mut self, npc: &NpcRecord, folder: &Path, maps: &FxHashMap<String, i64>) -> Result<(), SetupError> {
        // The server, too, starts with scripts missing.
        let Some(path) = find_file(folder, &format!("{}.txt", npc.script)) else { return Ok(()) };
        let script = NpcScript::read(&path).map_err(SetupError::io(format!("cannot read {}", path.display())))?;
        self.facts.services.insert(Place { map: npc.map, tile: npc.tile }, script.services());
        for offer in script.offers() {
            if let Some(&to_map) = maps.get(&offer.to.file) {
                let keys = offer.keys.into();
                let teleport = Teleport { npc: npc.tile, keys, to_map, to_tile: offer.to.tile, fare: offer.fare };
                self.add_teleport(npc.map, teleport);
            }
        }
        Ok(())
    }

    pub fn area(&self, map: i64) -> Arc<Area> {
        self.areas.read().unwrap_or_else(PoisonError::into_inner).get(&map).cloned().unwrap_or_default()
    }

    fn change(&self, map: i64, change: impl FnOnce(&mut Area)) {
        let mut areas = self.areas.write().unwrap_or_else(PoisonError::into_inner);
        if areas.len() < MOST_MAPS || areas.contains_key(&map) {
            change(Arc::make_mut(areas.entry(map).or_default()));
        }
    }

    pub fn name_file(&self, map: i64, file: &str) {
        if self.area(map).file.as_deref() != Some(file) {
            self.change(map, |area| area.file = Some(file.into()));
        }
    }

    /// A step over these tiles has led there. A run does not tell which of its two is the exit.
    pub fn exit_taken(&self, map: i64, tiles: &[Tile], to: Place) {
        let exit = Exit { to_map: to.map, to_tile: Some(to.tile), is_inferred: true };
        self.change(map, |area| {
            let known = tiles.iter().find(|tile| area.exits.contains_key(tile));
            if let Some(known) = known.and_then(|tile| area.exits.get_mut(tile)) {
                *known = Exit { is_inferred: known.is_inferred, ..exit };
            } else if area.exits.len() < MOST_PASSAGES {
                area.exits.extend(tiles.iter().map(|&tile| (tile, exit)));
            }
        });
    }

    /// A bot has stepped there and stayed.
    pub fn exit_failed(&self, place: Place) {
        self.change(place.map, |area| area.exits.retain(|&tile, exit| tile != place.tile || !exit.is_inferred));
    }

    /// The server has told which tiles lead to which maps.
    pub fn exits_listed(&self, map: i64, exits: impl Iterator<Item = (Tile, i64)>) {
        self.change(map, |area| {
            area.is_listed = true;
            for (tile, to_map) in exits.take(MOST_PASSAGES.saturating_sub(area.exits.len())) {
                area.exits.entry(tile).or_insert(Exit { to_map, to_tile: None, is_inferred: false });
            }
        });
    }

    pub fn knows_teleport(&self, map: i64, teleport: &Teleport) -> bool {
        self.area(map).teleports.iter().any(|known| known.is_same_offer(teleport))
    }

    /// An offer that is known already keeps the higher fare, since a bot must not spend more than it reckons with. One
    /// that is known to lead to a random tile stays so.
    pub fn add_teleport(&self, map: i64, teleport: Teleport) {
        self.change(map, |area| {
            if let Some(known) = area.teleports.iter_mut().find(|known| known.is_same_offer(&teleport)) {
                let to_tile = known.to_tile.and(teleport.to_tile);
                *known = Teleport { fare: known.fare.max(teleport.fare), to_tile, ..teleport };
            } else if area.teleports.len() < MOST_PASSAGES {
                area.teleports.push(teleport);
            }
        });
    }
}
