//! Reads the maps, monsters and NPCs of the server's `Server.MirDB`.
//!
//! Records have no lengths, so each field has to be passed over, and which fields there are depends on the version.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::Tile;
use crate::kit::files::read_at_most;

/// Those that Crystal itself loads.
const VERSIONS: RangeInclusive<i32> = 60..=117;
/// A database of 400 maps and 1,300 items has half a megabyte.
const LARGEST_FILE: u64 = 64 << 20;
const HEALTH_STAT: u8 = 12;

#[derive(Debug, thiserror::Error)]
pub(super) enum DatabaseError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it begins with version {found}; a Server.MirDB has {} to {}", VERSIONS.start(), VERSIONS.end())]
    Version { found: i32 },
    #[error("its {part} cannot be read at byte {offset}; it is damaged, or a fork has changed the format")]
    Damaged { part: &'static str, offset: usize },
}

type Parsed<T> = Result<T, DatabaseError>;

#[derive(Debug)]
pub(super) struct Database {
    pub maps: Vec<MapRecord>,
    pub monsters: Vec<MonsterRecord>,
    pub npcs: Vec<NpcRecord>,
}

#[derive(Debug)]
pub(super) struct MapRecord {
    pub index: i64,
    /// Without `.map`.
    pub file: String,
    pub spawns: Vec<Spawn>,
    pub exits: Vec<ExitRecord>,
}

#[derive(Debug)]
pub(super) struct Spawn {
    pub monster: i64,
    pub count: u16,
}

#[derive(Debug)]
pub(super) struct ExitRecord {
    pub tile: Tile,
    pub to_map: i64,
    pub to_tile: Tile,
    /// It needs a hole that a monster has dug, an NPC's script, or a guild that holds a castle.
    pub is_conditional: bool,
}

#[derive(Debug)]
pub(super) struct MonsterRecord {
    pub index: i64,
    pub name: String,
    pub image: i64,
    pub level: u16,
    pub health: i32,
}

#[derive(Debug)]
pub(super) struct NpcRecord {
    pub map: i64,
    pub tile: Tile,
    /// Its script's path in `Envir/NPCs`, without `.txt`.
    pub script: String,
}

impl Database {
    pub fn read(path: &Path) -> Parsed<Database> {
        let bytes = read_at_most(path, LARGEST_FILE)?;
        let mut file = Reader { bytes: &bytes, offset: 0, version: 0, part: "header" };
        file.version = file.int()?;
        if !VERSIONS.contains(&file.version) {
            return Err(DatabaseError::Version { found: file.version });
        }
        // A fork's own version, and the last index given to each kind of record.
        file.skip(24 + file.since(63, 4) + file.since(66, 4) + file.since(68, 4))?;
        file.part = "maps";
        let maps = file.list(Reader::map)?;
        file.part = "items";
        file.list(Reader::skip_item)?;
        file.part = "monsters";
        let monsters = file.list(Reader::monster)?;
        file.part = "NPCs";
        let npcs = file.list(Reader::npc)?;
        Ok(Database { maps, monsters, npcs })
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    offset: usize,
    version: i32,
    /// What is being read, for an error.
    part: &'static str,
}

impl<'a> Reader<'a> {
    fn damaged(&self) -> DatabaseError {
        DatabaseError::Damaged { part: self.part, offset: self.offset }
    }

    fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        let taken = self.bytes[self.offset..].get(..length).ok_or_else(|| self.damaged())?;
        self.offset += length;
        Ok(taken)
    }

    fn skip(&mut self, length: usize) -> Parsed<()> {
        self.take(length).map(drop)
    }

    /// The length of fields that came with a version.
    fn since(&self, version: i32, length: usize) -> usize {
        if self.version >= version { length } else { 0 }
    }

    fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| self.damaged())
    }

    fn byte(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn word(&mut self) -> Parsed<u16> {
        self.array().map(u16::from_le_bytes)
    }

    fn int(&mut self) -> Parsed<i32> {
        self.array().map(i32::from_le_bytes)
    }

    /// The server writes only 0 and 1, so anything else shows that the fields have slipped.
    fn flag(&mut self) -> Parsed<bool> {
        match self.byte()? {
            byte @ 0..=1 => Ok(byte == 1),
            _ => Err(self.damaged()),
        }
    }

    fn tile(&mut self) -> Parsed<Tile> {
        Ok((self.int()?, self.int()?))
    }

    /// Its length comes first, seven bits a byte.
    fn text(&mut self) -> Parsed<String> {
        let mut length = 0;
        for shift in [0, 7, 14] {
            let byte = self.byte()?;
            length |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(String::from_utf8_lossy(self.take(length)?).into_owned());
            }
        }
        Err(self.damaged())
    }

    fn list<T>(&mut self, mut element: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let count = usize::try_from(self.int()?).map_err(|_| self.damaged())?;
        (0..count).map(|_| element(self)).collect()
    }

    fn stats(&mut self) -> Parsed<Vec<(u8, i32)>> {
        self.list(|file| Ok((file.byte()?, file.int()?)))
    }

    fn map(&mut self) -> Parsed<MapRecord> {
        let index = self.int()?.into();
        let file = self.text()?;
        // The title, the pictures and the light, and the safe zones.
        self.text()?;
        self.skip(5)?;
        self.list(|file| file.skip(11))?;
        let spawns = self.list(Self::spawn)?;
        let exits = self.list(Self::exit)?;
        // The map's rules, with the name of another map and a list of mines among them.
        self.flag()?;
        self.flag()?;
        self.text()?;
        self.skip(21)?;
        self.list(|file| file.skip(11))?;
        self.skip(6 + self.since(78, 1) + self.since(79, 1))?;
        self.skip(self.since(110, 2) + self.since(111, 2) + self.since(114, 15))?;
        Ok(MapRecord { index, file, spawns, exits })
    }

    fn spawn(&mut self) -> Parsed<Spawn> {
        let monster = self.int()?.into();
        self.tile()?;
        let count = self.word()?;
        // How far and how often they appear, and the route that they patrol.
        self.skip(5)?;
        self.text()?;
        self.skip(self.since(68, 9))?;
        Ok(Spawn { monster, count })
    }

    fn exit(&mut self) -> Parsed<ExitRecord> {
        let to_map = self.int()?.into();
        let tile = self.tile()?;
        let to_tile = self.tile()?;
        let needs_hole = self.flag()?;
        let needs_script = self.flag()?;
        let needs_castle = self.version >= 69 && self.int()? > 0;
        self.skip(self.since(95, 5))?;
        Ok(ExitRecord { tile, to_map, to_tile, is_conditional: needs_hole || needs_script || needs_castle })
    }

    /// The server tells of items on the wire.
    fn skip_item(&mut self) -> Parsed<()> {
        self.int()?;
        self.text()?;
        if self.version >= 85 {
            self.skip(32)?;
            self.stats()?;
        } else {
            self.skip(71 + self.since(84, 1))?;
        }
        let has_tooltip = self.flag()?;
        if has_tooltip {
            self.text()?;
        }
        Ok(())
    }

    fn monster(&mut self) -> Parsed<MonsterRecord> {
        let index = self.int()?.into();
        let name = self.text()?;
        let image = self.word()?.into();
        // Its behaviour and its effect, then its level, then its sight.
        self.skip(2)?;
        let level = if self.version >= 62 { self.word()? } else { self.byte()?.into() };
        self.skip(2)?;
        let health = if self.version >= 85 {
            self.stats()?.into_iter().find(|&(stat, _)| stat == HEALTH_STAT).map_or(0, |(_, amount)| amount)
        } else {
            let health = self.int()?;
            self.skip(12 + self.since(62, 10))?;
            health
        };
        // Its light, speeds and experience, four flags, and the file of its drops.
        self.skip(12)?;
        self.flag()?;
        if self.version >= 89 {
            self.text()?;
        }
        self.skip(self.since(115, 1) + self.since(116, 1))?;
        Ok(MonsterRecord { index, name, image, level, health })
    }

    fn npc(&mut self) -> Parsed<NpcRecord> {
        self.int()?;
        let map = self.int()?.into();
        // The quests that it gives, and those that it ends.
        self.list(Self::int)?;
        self.list(Self::int)?;
        let script = self.text()?;
        self.text()?;
        let tile = self.tile()?;
        // Its picture and its prices, and then when and to whom it shows itself.
        self.skip(3 + self.since(72, 1))?;
        if self.version >= 64 {
            self.flag()?;
            self.skip(8)?;
            self.text()?;
            self.text()?;
            self.skip(5 + self.since(66, 3))?;
        }
        self.skip(self.since(96, 5) + self.since(97, 1) + self.since(107, 1))?;
        Ok(NpcRecord { map, tile, script })
    }
}
