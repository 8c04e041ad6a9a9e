//! L1J's text maps: a line a row, and a number a tile. Where each map lies is in a separate table.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::data::sql;
use super::portals::{Passage, Place};
use super::read_text;
use crate::kit::regions::{Grid, Regions};
use crate::route::{neighbour, steps_between};
use crate::{Direction, Failure, Outcome, SetupError, Tile, cause};

const EAST_IS_OPEN: u8 = 1;
const NORTH_IS_OPEN: u8 = 2;
const IS_OPEN: u8 = EAST_IS_OPEN | NORTH_IS_OPEN;
/// Our own bit, in place of those of the file that say nothing of walls.
const IS_PORTAL: u8 = 4;
/// Five times the mainland.
const MAX_TILES: usize = 16 << 20;

/// The part of the world that one map's file covers.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    origin: Tile,
    width: usize,
    height: usize,
}

/// Which steps are possible on one map.
#[derive(Debug)]
pub struct Map {
    bounds: Bounds,
    tiles: Vec<u8>,
    /// Worked out when a walk first needs them.
    regions: OnceLock<Regions>,
}

#[derive(Debug)]
struct ListedMap {
    bounds: Bounds,
    /// Read when a bot first walks on it, and then shared by all.
    map: OnceLock<Outcome<Arc<Map>>>,
}

#[derive(Debug)]
pub(super) struct Atlas {
    folder: PathBuf,
    maps: FxHashMap<i64, ListedMap>,
    portals: Vec<Place>,
}

impl Atlas {
    pub fn open(folder: &Path, table: &Path, portals: &[Passage]) -> Result<Atlas, SetupError> {
        folder.read_dir().map_err(SetupError::io(format!("cannot open the maps folder {}", folder.display())))?;
        let advice = "set map_table to the server's mapids.sql, or to lines of `id,startX,endX,startY,endY`";
        let text = read_text(table)
            .map_err(|error| SetupError::Setting(format!("cannot read {}: {error}; {advice}", table.display())))?;
        let maps: FxHashMap<_, _> = sql::number_rows(&text)
            .map_err(|error| error.in_file(table))?
            .iter()
            .filter_map(|row| table_row(row))
            .map(|(id, bounds)| (id, ListedMap { bounds, map: OnceLock::new() }))
            .collect();
        if maps.is_empty() {
            return Err(SetupError::Setting(format!("{} lists no maps; {advice}", table.display())));
        }
        Ok(Atlas { folder: folder.into(), maps, portals: portals.iter().map(|portal| portal.from).collect() })
    }

    /// Never waits.
    pub fn map_if_read(&self, id: i64) -> Option<Outcome<Arc<Map>>> {
        self.maps.get(&id)?.map.get().cloned()
    }

    /// The first call for a map reads it, which for the mainland is too long for a thread with bots on it.
    pub fn map(&self, id: i64) -> Outcome<Arc<Map>> {
        let unusable = |why: String| Failure::new(cause::BAD_MAP, format!("cannot walk on map {id}: {why}"));
        let ListedMap { bounds, map } =
            self.maps.get(&id).ok_or_else(|| unusable("map_table does not list it".into()))?;
        let read = || {
            let path = self.folder.join(format!("{id}.txt"));
            let map = read_text(&path).map_err(|error| error.to_string()).and_then(|text| Map::parse(&text, *bounds));
            let mut map = map.map_err(|why| unusable(format!("{}: {why}", path.display())))?;
            for portal in self.portals.iter().filter(|portal| portal.map == id) {
                if let Some(index) = map.index(portal.tile) {
                    map.tiles[index] |= IS_PORTAL;
                }
            }
            Ok(Arc::new(map))
        };
        map.get_or_init(read).clone()
    }
}

/// A row with the id, perhaps a name, and the four bounds.
pub fn table_row(row: &[Option<i32>]) -> Option<(i64, Bounds)> {
    let mut numbers = row.iter().copied();
    let id = numbers.next()??;
    let [left, right, top, bottom] = numbers.flatten().take(4).collect::<Vec<_>>()[..] else { return None };
    let length = |first: i32, last: i32| usize::try_from(last - first).ok().map(|it| it + 1);
    Some((id.into(), Bounds { origin: (left, top), width: length(left, right)?, height: length(top, bottom)? }))
}

impl Map {
    /// As on the server, tiles that the file leaves out are walls.
    pub fn parse(text: &str, bounds: Bounds) -> Result<Map, String> {
        let Bounds { width, height, .. } = bounds;
        if width.saturating_mul(height) > MAX_TILES {
            return Err(format!("map_table makes it {width} x {height}, which is over {MAX_TILES} tiles"));
        }
        let mut tiles = vec![0; width * height];
        let rows = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        for (y, (line_number, line)) in rows.enumerate() {
            for (x, cell) in line.split(',').map(str::trim).filter(|cell| !cell.is_empty()).enumerate() {
                if x >= width || y >= height {
                    return Err(format!("line {line_number} is outside the {width} x {height} tiles in map_table"));
                }
                let bits: u8 =
                    cell.parse().map_err(|_| format!("tile {} of line {line_number} is not a number to 255", x + 1))?;
                tiles[y * width + x] = bits & IS_OPEN;
            }
        }
        if tiles.iter().all(|&tile| tile == 0) {
            Err("it has no tiles".into())
        } else {
            Ok(Map { bounds, tiles, regions: OnceLock::new() })
        }
    }

    fn index(&self, (x, y): Tile) -> Option<usize> {
        let Bounds { origin, width, height } = self.bounds;
        let column = x.wrapping_sub(origin.0) as usize;
        let row = y.wrapping_sub(origin.1) as usize;
        (column < width && row < height).then(|| row * width + column)
    }

    fn has(&self, tile: Tile, bits: u8) -> bool {
        self.index(tile).is_some_and(|index| self.tiles[index] & bits != 0)
    }

    /// A portal can be entered from any side, although a third of them are walls in the map.
    pub(super) fn is_portal(&self, tile: Tile) -> bool {
        self.has(tile, IS_PORTAL)
    }

    /// Whether a walk leads to within `reach` steps of a tile. A portal is reached from the tiles beside it.
    pub(super) fn joins(&self, from: Tile, to: Tile, reach: u32) -> bool {
        let reach = if self.is_portal(to) { reach.max(1) } else { reach };
        // A portal may have put the bot on a wall or on another portal, from where it can step to several regions.
        let steps = Direction::ALL.into_iter().filter(|it| self.can_step(from, it.1)).map(|it| neighbour(from, it.1));
        steps_between(from, to) <= reach
            || self.regions.get_or_init(|| Regions::find(self)).join(steps.chain([from]), to, reach)
    }

    /// A tile holds its own north and east edges. A diagonal step needs one of the two ways round its corner. It
    /// keeps off portals.
    pub fn can_step(&self, from: Tile, direction: Direction) -> bool {
        let to = neighbour(from, direction);
        let along_row = |y: i32| from.0 == to.0 || self.has((from.0.min(to.0), y), EAST_IS_OPEN);
        let along_column = |x: i32| from.1 == to.1 || self.has((x, from.1.max(to.1)), NORTH_IS_OPEN);
        self.is_ground(to) && ((along_row(from.1) && along_column(to.0)) || (along_column(from.0) && along_row(to.1)))
    }
}

impl Grid for Map {
    fn corners(&self) -> (Tile, Tile) {
        let Bounds { origin, width, height } = self.bounds;
        (origin, (origin.0 + (width as i32 - 1), origin.1 + (height as i32 - 1)))
    }

    fn is_ground(&self, tile: Tile) -> bool {
        self.has(tile, IS_OPEN) && !self.is_portal(tile)
    }

    fn can_step(&self, from: Tile, direction: Direction) -> bool {
        Map::can_step(self, from, direction)
    }
}
