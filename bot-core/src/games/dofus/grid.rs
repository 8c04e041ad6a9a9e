//! A map's 560 diamond cells, and paths over them.

use std::time::Duration;

use crate::{Direction, Position, Tile};

pub(super) const CELLS: u16 = 560;
const COLUMNS: i32 = 14;
const ROWS: i32 = 40;
const CELL_BITS: u16 = 12;

/// A step to a neighbouring cell, and the time that the stock client takes for it.
struct Step {
    offset: Tile,
    walking_ms: u64,
    running_ms: u64,
}

/// By the game's direction, which runs clockwise from the screen's east.
const STEPS: [Step; 8] = [
    Step { offset: (1, 1), walking_ms: 510, running_ms: 255 },
    Step { offset: (1, 0), walking_ms: 480, running_ms: 170 },
    Step { offset: (1, -1), walking_ms: 425, running_ms: 150 },
    Step { offset: (0, -1), walking_ms: 480, running_ms: 170 },
    Step { offset: (-1, -1), walking_ms: 510, running_ms: 255 },
    Step { offset: (-1, 0), walking_ms: 480, running_ms: 170 },
    Step { offset: (-1, 1), walking_ms: 425, running_ms: 150 },
    Step { offset: (0, 1), walking_ms: 480, running_ms: 170 },
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Cell(u16);

impl TryFrom<i64> for Cell {
    type Error = String;

    fn try_from(id: i64) -> Result<Cell, String> {
        Cell::new(id).ok_or_else(|| format!("there is no cell {id}; they go from 0 to {}", CELLS - 1))
    }
}

impl Cell {
    pub fn new(id: i64) -> Option<Cell> {
        u16::try_from(id).ok().filter(|&id| id < CELLS).map(Cell)
    }

    pub fn at((x, y): Tile) -> Option<Cell> {
        let row = x.checked_sub(y)?;
        let diagonal = x.checked_add(y)?;
        let is_on_map = (0..ROWS).contains(&row) && (0..2 * COLUMNS).contains(&diagonal);
        is_on_map.then(|| Cell((row * COLUMNS + y + row / 2) as u16))
    }

    pub fn id(self) -> u16 {
        self.0
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn all() -> impl Iterator<Item = Cell> {
        (0..CELLS).map(Cell)
    }

    /// In steps between cells that share a side, as fights count it.
    pub fn distance(self, other: Cell) -> u32 {
        let (x, y) = self.tile();
        let (to_x, to_y) = other.tile();
        x.abs_diff(to_x) + y.abs_diff(to_y)
    }

    /// The cells that share a side with it.
    pub fn neighbours(self) -> impl Iterator<Item = Cell> {
        [(1, 0), (0, -1), (-1, 0), (0, 1)].into_iter().filter_map(move |offset| Cell::at(self.plus(offset)))
    }

    pub fn tile(self) -> Tile {
        let row = i32::from(self.0) / COLUMNS;
        let column = i32::from(self.0) % COLUMNS;
        (column + (row + 1) / 2, column - row / 2)
    }

    pub fn position(self, map: i64) -> Position {
        let (x, y) = self.tile();
        Position { map: Some(map), cell: Some(self.0.into()), ..Position::at(x, y) }
    }

    /// The tile next to this cell, in a direction as seen on the screen.
    pub fn beside(self, direction: Direction) -> Tile {
        let heading = (direction as usize + 8 - Direction::East as usize) % 8;
        self.plus(STEPS[heading].offset)
    }

    pub fn plus(self, (dx, dy): Tile) -> Tile {
        let (x, y) = self.tile();
        (x + dx, y + dy)
    }

    /// The game's direction that leads towards another cell.
    fn heading(self, other: Cell) -> usize {
        let (x, y) = self.tile();
        let (to_x, to_y) = other.tile();
        let offset = ((to_x - x).signum(), (to_y - y).signum());
        STEPS.iter().position(|step| step.offset == offset).unwrap_or_default()
    }

    pub fn time_to(self, next: Cell, is_running: bool) -> Duration {
        let step = &STEPS[self.heading(next)];
        Duration::from_millis(if is_running { step.running_ms } else { step.walking_ms })
    }
}

/// The keys of a path of neighbouring cells: its start, each turn and its end.
pub(super) fn compress(path: &[Cell]) -> Vec<u16> {
    let key = |cell: Cell, heading: usize| (heading as u16) << CELL_BITS | cell.0;
    let mut keys = Vec::new();
    let mut last_heading = None;
    for pair in path.windows(2) {
        let heading = pair[0].heading(pair[1]);
        if last_heading.replace(heading) != Some(heading) {
            keys.push(key(pair[0], heading));
        }
    }
    if let (Some(&end), Some(heading)) = (path.last(), last_heading) {
        keys.push(key(end, heading));
    }
    keys
}

pub(super) fn keyed_cell(key: i64) -> Option<Cell> {
    Cell::new(key & ((1 << CELL_BITS) - 1))
}

/// Every cell of a path, given its keys or, as Stump sends it, all its cells. It is cut at a map's worth of cells.
pub(super) fn expand(keys: impl Iterator<Item = i64>) -> Vec<Cell> {
    let mut path: Vec<Cell> = Vec::new();
    for corner in keys.filter_map(keyed_cell).take(CELLS.into()) {
        while path.last() != Some(&corner) && path.len() < CELLS.into() {
            let next = path.last().and_then(|at| Cell::at(at.plus(STEPS[at.heading(corner)].offset)));
            path.push(next.unwrap_or(corner));
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_and_coordinates_are_stumps() {
        for (id, tile) in [(0, (0, 0)), (13, (13, 13)), (14, (1, 0)), (300, (17, -4)), (559, (33, -6))] {
            assert_eq!(Cell(id).tile(), tile);
        }
        assert!((0..CELLS).map(Cell).all(|cell| Cell::at(cell.tile()) == Some(cell)));
        assert_eq!([(-1, 0), (14, 14), (0, 1), (34, -6), (i32::MAX, i32::MIN)].map(Cell::at), [None; 5]);
    }

    #[test]
    fn directions_are_those_of_the_screen() {
        let steps =
            |from: u16| Direction::ALL.map(|it| Cell::at(Cell(from).beside(it.1)).unwrap().0 as i32 - from as i32);
        assert_eq!(steps(286), [-28, -14, 1, 14, 28, 13, -1, -15]);
        assert_eq!(steps(300), [-28, -13, 1, 15, 28, 14, -1, -14]);
    }

    #[test]
    fn a_path_and_its_keys_give_each_other() {
        let cells = [300, 301, 302, 303, 318, 332, 360, 388];
        let keys = [0x012c, 0x112f, 0x214c, 0x2184];
        assert_eq!(compress(&cells.map(Cell)), keys);
        assert_eq!(expand(keys.into_iter().map(i64::from)), cells.map(Cell));
        assert_eq!(expand(cells.into_iter().map(i64::from)), cells.map(Cell));
    }
}
