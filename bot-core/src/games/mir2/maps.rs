//! The walls and doors of the user's `.map` files, in the nine formats that Crystal reads.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::kit::background::Background;
use crate::kit::files::read_at_most;
use crate::kit::regions::{Grid, Regions};
use crate::kit::route::{neighbour, steps_between};
use crate::{Direction, Failure, Link, Outcome, SetupError, Tile, cause};

/// Enough for 2,000 x 2,000 cells in the widest format.
const LARGEST_FILE: u64 = 160 << 20;

/// What a tile of a map is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    /// It can be walked on.
    Open,
    /// It cannot be walked on.
    Wall,
    /// Open once the server has been asked to open the door of this index.
    Door(u8),
}

/// Why a `.map` file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum MapError {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is larger than any real map.
    #[error("it is larger than any map")]
    TooLarge,
    /// It is too short for a header.
    #[error("it has no map header")]
    NoHeader,
    /// It holds fewer tiles than its header says.
    #[error("{width} x {height} cells need {needed} bytes, but it has {found}")]
    Cut {
        /// In tiles.
        width: usize,
        /// In tiles.
        height: usize,
        /// The bytes that those take.
        needed: usize,
        /// The bytes that there are.
        found: usize,
    },
}

/// One map's cells.
#[derive(Debug)]
pub struct Terrain {
    height: usize,
    /// Column by column.
    cells: Vec<Cell>,
    /// Found when a journey first needs them.
    regions: OnceLock<Regions>,
}

/// A cell is a wall if `cell[offset] & mask == value`.
struct WallTest {
    offset: usize,
    mask: u8,
    value: u8,
}

fn bit_set(offset: usize, mask: u8) -> WallTest {
    WallTest { offset, mask, value: mask }
}

fn bit_clear(offset: usize, mask: u8) -> WallTest {
    WallTest { offset, mask, value: 0 }
}

struct Format {
    width: usize,
    height: usize,
    /// The header's size in bytes.
    header: usize,
    /// A cell's size in bytes.
    cell: usize,
    /// Any one of these makes a wall.
    walls: Vec<WallTest>,
    /// Where in a cell its door is.
    door: Option<usize>,
}

impl Format {
    /// No format names itself, so they are told apart by the letters of their titles, in the server's order.
    fn of(file: &[u8]) -> Option<Format> {
        let has = |marks: &[(usize, u8)]| marks.iter().all(|&(offset, byte)| file.get(offset) == Some(&byte));
        let word = |offset: usize| Some(i16::from_le_bytes(*file.get(offset..)?.first_chunk()?));
        let size = |width, height, key: i16| {
            usize::try_from(word(width)? ^ key).ok().zip(usize::try_from(word(height)? ^ key).ok())
        };
        let format = |(width, height), header, cell, walls, door| Format { width, height, header, cell, walls, door };
        // Most formats mark a wall by the top bit of an image's 16-bit index.
        let top_bits = |images: &[usize]| images.iter().map(|image| bit_set(image + 1, 0x80)).collect();
        let walk_flags = vec![bit_clear(0, 1), bit_clear(0, 2)];

        let crystal = has(&[(2, b'C'), (3, b'#')]);
        let wemade_mir3 = has(&[(0, 0)]);
        let shanda_mir3 = has(&[(0, 15), (5, b'S'), (14, b'3')]);
        let anti_hack = has(&[(0, 21), (4, b'2'), (6, b'A'), (19, b'1')]);
        let wemade_2010 = has(&[(0, 16), (2, b'a'), (7, b'1'), (14, b'1')]);
        let shanda = has(&[(4, 15)]) || has(&[(4, 3), (18, b'\r'), (19, b'\n')]);
        let heroes = has(&[(0, 13), (1, b'L'), (7, b' '), (11, b'm')]);
        Some(if crystal {
            let version_1 = size(4, 6, 0).filter(|_| word(0) == Some(1))?;
            format(version_1, 8, 26, vec![bit_set(5, 0x20), bit_set(13, 0x80)], Some(14))
        } else if wemade_mir3 {
            let (width, height) = size(22, 24, 0)?;
            format((width, height), 28 + 3 * width.div_ceil(2) * (height / 2), 14, walk_flags, None)
        } else if shanda_mir3 {
            format(size(16, 18, 0)?, 40, 20, walk_flags, None)
        } else if anti_hack {
            format(size(31, 35, word(33)?)?, 64, 12, top_bits(&[0, 2]), Some(6))
        } else if wemade_2010 {
            // Its cells are masked, which inverts the first wall bit always and the second if the key is negative.
            let key = word(23)?;
            let second = if key < 0 { bit_clear(7, 0x80) } else { bit_set(7, 0x80) };
            format(size(21, 25, key)?, 54, 15, vec![bit_clear(3, 0x20), second], Some(8))
        } else if shanda {
            let (width, height) = size(0, 2, 0)?;
            let cell = if file.len() > 52 + width * height * 14 { 36 } else { 14 };
            format((width, height), 52, cell, top_bits(&[0, 2, 4]), Some(6))
        } else if heroes {
            format(size(21, 25, 0)?, 54, 15, top_bits(&[0, 6]), Some(8))
        } else {
            format(size(0, 2, 0)?, 52, 12, top_bits(&[0, 2, 4]), Some(8))
        })
    }

    fn read_cell(&self, cell: &[u8]) -> Cell {
        if self.walls.iter().any(|test| cell[test.offset] & test.mask == test.value) {
            return Cell::Wall;
        }
        match self.door.map(|offset| cell[offset]) {
            Some(door @ 1..) => Cell::Door(door & 0x7f),
            _ => Cell::Open,
        }
    }
}

impl Terrain {
    /// Reads the bytes of a `.map` file.
    pub fn parse(file: &[u8]) -> Result<Terrain, MapError> {
        let format = Format::of(file).filter(|it| it.width > 0 && it.height > 0).ok_or(MapError::NoHeader)?;
        let Format { width, height, header, cell, .. } = format;
        let needed = (width * height).saturating_mul(cell).saturating_add(header);
        let cells = file.get(header..needed).ok_or(MapError::Cut { width, height, needed, found: file.len() })?;
        let cells = cells.chunks_exact(cell).map(|it| format.read_cell(it)).collect();
        Ok(Terrain { height, cells, regions: OnceLock::new() })
    }

    /// Reads a `.map` file.
    pub fn read(path: &Path) -> Result<Terrain, MapError> {
        match read_at_most(path, LARGEST_FILE) {
            Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => Err(MapError::TooLarge),
            file => Terrain::parse(&file?),
        }
    }

    /// Beyond the edges is wall.
    #[inline]
    pub fn cell(&self, tile: Tile) -> Cell {
        self.index(tile).map_or(Cell::Wall, |index| self.cells[index])
    }

    #[inline]
    fn index(&self, (x, y): Tile) -> Option<usize> {
        let (Ok(x), Ok(y)) = (usize::try_from(x), usize::try_from(y)) else { return None };
        let index = x * self.height + y;
        (y < self.height && index < self.cells.len()).then_some(index)
    }

    /// Whether a walk leads to within `reach` steps of a tile. The first call looks at the whole map.
    pub(super) fn joins(&self, from: Tile, to: Tile, reach: u32) -> bool {
        let regions = self.regions.get_or_init(|| Regions::find(self));
        // The server does not put a player on a wall, so an exit that leads onto one does nothing.
        self.is_ground(from) && (steps_between(from, to) <= reach || regions.join([from], to, reach))
    }
}

impl Grid for Terrain {
    fn corners(&self) -> (Tile, Tile) {
        let width = self.cells.len() / self.height.max(1);
        ((0, 0), (width as i32 - 1, self.height as i32 - 1))
    }

    fn is_ground(&self, tile: Tile) -> bool {
        self.cell(tile) != Cell::Wall
    }

    fn can_step(&self, from: Tile, direction: Direction) -> bool {
        self.is_ground(neighbour(from, direction))
    }
}

#[derive(Debug)]
struct MapFile {
    path: PathBuf,
    terrain: OnceLock<Result<Terrain, MapError>>,
    is_requested: AtomicBool,
}

impl MapFile {
    fn read(&self) -> &Result<Terrain, MapError> {
        self.terrain.get_or_init(|| Terrain::read(&self.path))
    }
}

/// A folder of maps, each read when the first bot walks on it. A server can only name files that were listed here.
#[derive(Debug)]
pub(super) struct Maps {
    folder: String,
    /// By name in lower case, since servers run on Windows.
    files: FxHashMap<String, Arc<MapFile>>,
}

impl Maps {
    pub fn list(folder: &str) -> Result<Maps, SetupError> {
        let entries = std::fs::read_dir(folder).map_err(SetupError::io(format!("cannot read maps from {folder}")))?;
        let mut files = FxHashMap::default();
        for entry in entries.flatten() {
            let file_name = entry.file_name().to_string_lossy().to_lowercase();
            if let Some(name) = file_name.strip_suffix(".map") {
                let file = MapFile { path: entry.path(), terrain: OnceLock::new(), is_requested: false.into() };
                files.insert(name.to_owned(), Arc::new(file));
            }
        }
        if files.is_empty() {
            return Err(SetupError::Setting(format!("{folder} holds no .map files")));
        }
        Ok(Maps { folder: folder.into(), files })
    }

    /// `None` while the file is being read in the background.
    pub fn terrain_if_read(&self, name: &str, link: &Link) -> Option<Outcome<&Terrain>> {
        if let Some(file) = self.files.get(&name.to_lowercase()) {
            if file.terrain.get().is_none() && !file.is_requested.swap(true, Ordering::Relaxed) {
                let file = file.clone();
                Background::start(link, move || file.read().is_ok());
            }
            file.terrain.get()?;
        }
        Some(self.terrain(name))
    }

    /// It waits for the file to be read.
    pub fn terrain(&self, name: &str) -> Outcome<&Terrain> {
        let unusable = |message| Failure::new(cause::BAD_MAP, message);
        let Some(file) = self.files.get(&name.to_lowercase()) else {
            return Err(unusable(format!("the bot is on {name}.map, which is not in {}", self.folder)));
        };
        file.read().as_ref().map_err(|error| unusable(format!("cannot use {}: {error}", file.path.display())))
    }
}
