//! The `[game]` and `[limits]` tables. docs/lineage.md describes them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bot_packets::Protocol;
use serde::{Deserialize, Deserializer};

use super::data::{Data, Tables, read_teleporters};
use super::names::Names;
use super::portals::read_portals;
use super::terrain::Atlas;
use super::ways::Ways;
use crate::games::read_settings;
use crate::{SetupError, Vars};

// From the `maps` folder of an L1J-TW server.
const STOCK_TABLES: &str = "../db/Taiwan";
const STOCK_NPC_ACTIONS: &str = "../data/xml/NpcActions";

#[derive(Debug, Deserialize)]
pub(super) struct Settings {
    pub create_character: bool,
    pub class: Class,
    pub sex: Sex,
    pub code_page: u32,
    /// Seconds; 0 for never.
    pub keep_alive_every: u32,
    pub stay_active: bool,
    pub auto_respawn: bool,
    pub stock_limits: bool,
    maps: String,
    map_table: String,
    portal_table: String,
    tables: String,
    npc_actions: String,
    teleport_gold: u32,
    #[serde(rename = "names")]
    names_file: String,
    #[serde(skip)]
    pub limits: Limits,
    #[serde(skip)]
    pub ways: Arc<Ways>,
    #[serde(skip)]
    pub names: Names,
    #[serde(skip)]
    pub data: Data,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limits {
    pub online: u64,
    #[serde(rename = "connect_gap_ms", deserialize_with = "milliseconds")]
    pub connect_gap: Duration,
    #[serde(rename = "step_ms", deserialize_with = "milliseconds")]
    pub step: Duration,
    #[serde(rename = "swing_ms", deserialize_with = "milliseconds")]
    pub swing: Duration,
    #[serde(rename = "chat_gap_ms", deserialize_with = "milliseconds")]
    pub chat_gap: Duration,
}

fn milliseconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    u32::deserialize(deserializer).map(|count| Duration::from_millis(count.into()))
}

impl Settings {
    pub fn read(protocol: &Protocol, settings: Vars) -> Result<Settings, SetupError> {
        let settings: Settings = read_settings(settings)?;
        let folder = settings.tables_folder()?;
        let tables = Tables(&folder);
        let has_tables = !settings.maps.is_empty() || !settings.tables.is_empty();
        let data = if has_tables { Data::read(tables)? } else { Data::default() };
        let names = given(&settings.names_file).map(Names::read).transpose()?.unwrap_or_default();
        Ok(Settings {
            limits: read_settings(protocol.manifest.limits.clone())?,
            ways: Arc::new(settings.ways(tables, &data)?),
            names: names.with_words_of(&data),
            data,
            ..settings
        })
    }

    fn ways(&self, tables: Tables, data: &Data) -> Result<Ways, SetupError> {
        let maps = given(&self.maps);
        let given_or = |setting: &str, stock: PathBuf| {
            given(setting).map(PathBuf::from).or_else(|| (maps.is_some() && stock.exists()).then_some(stock))
        };
        let portal_table = given_or(&self.portal_table, tables.path("dungeon"));
        let mut passages = portal_table.as_deref().map(read_portals).transpose()?.unwrap_or_default();
        let map_table = given(&self.map_table).map_or_else(|| tables.path("mapids"), Into::into);
        let atlas = maps.map(|maps| Atlas::open(maps, &map_table, &passages)).transpose()?;
        if let Some(folder) = given_or(&self.npc_actions, Path::new(&self.maps).join(STOCK_NPC_ACTIONS)) {
            passages.extend(read_teleporters(&folder, tables, data)?);
        }
        Ok(Ways::new(atlas, passages, self.teleport_gold.into()))
    }

    fn tables_folder(&self) -> Result<PathBuf, SetupError> {
        if let Some(folder) = given(&self.tables) {
            folder.read_dir().map_err(SetupError::io(format!("cannot open the tables folder {}", folder.display())))?;
            return Ok(folder.into());
        }
        let beside_map_table = given(&self.map_table).and_then(Path::parent);
        Ok(beside_map_table.map_or_else(|| Path::new(&self.maps).join(STOCK_TABLES), Into::into))
    }
}

fn given(path: &str) -> Option<&Path> {
    (!path.is_empty()).then(|| Path::new(path))
}

/// In the order of their numbers on the wire.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Class {
    Royal,
    Knight,
    Elf,
    Wizard,
    DarkElf,
    DragonKnight,
    Illusionist,
}

impl Class {
    pub fn from_number(number: i64) -> Option<Class> {
        use Class::{DarkElf, DragonKnight, Elf, Illusionist, Knight, Royal, Wizard};
        let classes = [Royal, Knight, Elf, Wizard, DarkElf, DragonKnight, Illusionist];
        classes.into_iter().find(|&class| class as i64 == number)
    }

    /// Str, dex, con, wis, cha and int: at least the class's minimum, and 75 in all.
    pub fn starting_stats(self) -> [u8; 6] {
        match self {
            Class::Royal => [18, 10, 13, 11, 13, 10],
            Class::Knight => [20, 12, 14, 9, 12, 8],
            Class::Elf => [11, 18, 13, 12, 9, 12],
            Class::Wizard => [8, 7, 18, 16, 8, 18],
            Class::DarkElf => [18, 15, 12, 10, 9, 11],
            Class::DragonKnight => [18, 11, 15, 12, 8, 11],
            Class::Illusionist => [18, 10, 15, 12, 8, 12],
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sex {
    Male,
    Female,
}
