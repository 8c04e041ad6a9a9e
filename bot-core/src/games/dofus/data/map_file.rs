//! The client's .dlm files, one for each map. Of their pictures, only those that can be used are kept.

use std::io::Read as _;

use bot_packets::Reader;
use flate2::read::ZlibDecoder;

use super::files::{FileError, Read, int};
use crate::games::dofus::grid::CELLS;

const MAGIC: u8 = b'M';
const NEWEST_VERSION: u8 = 11;
/// Real maps inflate to some tens of kilobytes.
pub(super) const MAX_MAP_SIZE: usize = 4 << 20;
const FIXTURE_SIZE: usize = 18;
const PICTURE: u8 = 2;
const SOUND: u8 = 33;
const SOUND_SIZE: usize = 18;
/// The height of a cell that is not there.
const NO_FLOOR: u8 = 0x80;

/// What a map file says of one cell.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CellFacts {
    /// One can stand on it outside fights.
    pub is_open: bool,
    /// One can stand on it in a fight.
    pub is_open_in_fight: bool,
    /// It does not block a line of sight.
    pub is_see_through: bool,
    /// A bit for each of the game's directions in which it leads off the map.
    pub exits: u8,
}

/// One map.
#[derive(Debug)]
pub struct MapFile {
    /// Its number.
    pub id: i64,
    /// The maps to ask for at the top, bottom, left and right.
    pub neighbours: [i64; 4],
    /// All 560.
    pub cells: Vec<CellFacts>,
    /// The id of each interactive element, and its cell.
    pub elements: Vec<(i64, i64)>,
}

fn byte(reader: &mut Reader) -> Read<u8> {
    Ok(u8::from_be_bytes(reader.array()?))
}

fn short(reader: &mut Reader) -> Read<u16> {
    Ok(u16::from_be_bytes(reader.array()?))
}

fn unsigned(reader: &mut Reader) -> Read<u32> {
    Ok(u32::from_be_bytes(reader.array()?))
}

fn inflate(file: &[u8]) -> Read<Vec<u8>> {
    let mut plain = Vec::new();
    match ZlibDecoder::new(file).take(MAX_MAP_SIZE as u64 + 1).read_to_end(&mut plain) {
        Ok(_) => Ok(plain),
        // Giny's map editor leaves out the checksum. A map that lacks more than that fails as it is read.
        Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => Ok(plain),
        Err(_) => Err(FileError::NotMap),
    }
}

impl MapFile {
    /// `key` is needed only if the map is encrypted.
    pub fn read(file: &[u8], key: &[u8]) -> Read<MapFile> {
        let mut plain = if file.first() == Some(&MAGIC) { file.to_vec() } else { inflate(file)? };
        if plain.len() > MAX_MAP_SIZE {
            return Err(FileError::HugeMap);
        }
        let mut header = Reader::new(&plain);
        if byte(&mut header)? != MAGIC {
            return Err(FileError::NotMap);
        }
        let version = byte(&mut header)?;
        if version > NEWEST_VERSION {
            return Err(FileError::MapVersion(version));
        }
        let id = unsigned(&mut header)?.into();
        let mut is_encrypted = false;
        if version >= 7 {
            is_encrypted = header.bool()?;
            let _scheme_and_length = header.take(5)?;
        }
        let start = header.position();
        let body = &mut plain[start..];
        if is_encrypted {
            for (byte, mask) in body.iter_mut().zip(key.iter().cycle()) {
                *byte ^= mask;
            }
        }
        // Later clients dropped the sound settings without a new version, and only the right form fits to the end.
        let read = |has_sound| MapFile::read_body(body, id, version, has_sound);
        let usually_has_sound = version < NEWEST_VERSION;
        let map = read(usually_has_sound).or_else(|error| read(!usually_has_sound).map_err(|_| error));
        map.map_err(|error| if is_encrypted { FileError::WrongKey } else { error })
    }

    fn read_body(body: &[u8], id: i64, version: u8, has_sound: bool) -> Read<MapFile> {
        let reader = &mut Reader::new(body);
        let _place_kind_and_area = reader.take(9)?;
        let mut neighbours = [0; 4];
        for neighbour in &mut neighbours {
            *neighbour = int(reader)?.into();
        }
        skip_scenery(reader, version, has_sound)?;
        let elements = read_elements(reader, version)?;
        let cells = (0..CELLS).map(|_| read_cell(reader, version)).collect::<Read<_>>()?;
        if !reader.rest().is_empty() {
            return Err(FileError::NotMap);
        }
        Ok(MapFile { id, neighbours, cells, elements })
    }
}

fn skip_scenery(reader: &mut Reader, version: u8, has_sound: bool) -> Read<()> {
    let _shadow = int(reader)?;
    let _colours_and_zoom = reader.take(match version {
        0..=2 => 0,
        3 => 3,
        4..=8 => 9,
        9..=10 => 14,
        11.. => 18,
    })?;
    if has_sound {
        let _is_muffled = byte(reader)?;
        if byte(reader)? == 1 {
            let _echo = int(reader)?;
        }
    }
    for _ in ["background", "foreground"] {
        let fixtures = usize::from(byte(reader)?);
        reader.take(fixtures * FIXTURE_SIZE)?;
    }
    let _checksums = reader.take(8)?;
    Ok(())
}

fn read_elements(reader: &mut Reader, version: u8) -> Read<Vec<(i64, i64)>> {
    let mut elements = Vec::new();
    for _ in 0..byte(reader)? {
        let _layer = reader.take(if version >= 9 { 1 } else { 4 })?;
        for _ in 0..short(reader)? {
            let cell = short(reader)?;
            for _ in 0..short(reader)? {
                if let Some(id) = read_element(reader, version)? {
                    elements.push((id.into(), cell.into()));
                }
            }
        }
    }
    Ok(elements)
}

/// Its id, if it is interactive.
fn read_element(reader: &mut Reader, version: u8) -> Read<Option<u32>> {
    match byte(reader)? {
        SOUND => {
            reader.take(SOUND_SIZE)?;
            Ok(None)
        }
        PICTURE => {
            let _look = reader.take(if version >= 5 { 15 } else { 13 })?;
            Ok(Some(unsigned(reader)?).filter(|&id| id != 0))
        }
        other => Err(FileError::Undefined(other.into())),
    }
}

fn read_cell(reader: &mut Reader, version: u8) -> Read<CellFacts> {
    if byte(reader)? == NO_FLOOR {
        return Ok(CellFacts::default());
    }
    let flags = if version >= 9 { short(reader)? } else { byte(reader)?.into() };
    let has = |bit: u16| flags & bit != 0;
    let _speed = byte(reader)?;
    let exits = byte(reader)?;
    if version >= 6 {
        let _zone = byte(reader)?;
    }
    if version == 8 {
        let _arrows = byte(reader)?;
    }
    if version < 9 {
        let is_ground = has(1);
        return Ok(CellFacts {
            is_open: is_ground && !has(128),
            is_open_in_fight: is_ground && !has(4),
            is_see_through: has(2),
            exits,
        });
    }
    let is_ground = !has(1);
    let is_paddock = has(128);
    if version >= 11 && is_ground && !is_paddock {
        let _linked_zones = byte(reader)?;
    }
    Ok(CellFacts {
        is_open: is_ground && !has(4),
        is_open_in_fight: is_ground && !has(2),
        is_see_through: !has(8),
        exits,
    })
}
