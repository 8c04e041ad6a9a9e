//! The four sides by which a map is left.

use crate::games::dofus::grid::{CELLS, Cell};

const ROW: u16 = 14;
/// Two staggered rows make up each line of diamonds across the screen.
const LINE: u16 = 2 * ROW;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::games::dofus) enum Side {
    Top,
    Bottom,
    Left,
    Right,
}

impl Side {
    /// In the order of a map file's neighbours.
    pub const ALL: [Side; 4] = [Side::Top, Side::Bottom, Side::Left, Side::Right];

    pub fn word(self) -> &'static str {
        match self {
            Side::Top => "top",
            Side::Bottom => "bottom",
            Side::Left => "left",
            Side::Right => "right",
        }
    }

    /// How many rows or half columns lie between a cell and this side.
    fn depth(self, cell: Cell) -> u16 {
        let row = cell.id() / ROW;
        let half_column = cell.id() % ROW * 2 + row % 2;
        match self {
            Side::Top => row,
            Side::Bottom => CELLS / ROW - 1 - row,
            Side::Left => half_column,
            Side::Right => LINE - 1 - half_column,
        }
    }

    /// The side along which these cells lie, if they do.
    pub(super) fn of(cells: &[Cell]) -> Option<Side> {
        let sides = Side::ALL.into_iter().filter(|side| cells.iter().all(|&cell| side.depth(cell) <= 1));
        sides.min_by_key(|side| cells.iter().map(|&cell| side.depth(cell)).max())
    }

    /// Whether a cell with these exit bits leads this way. The two diagonals count only on the outermost cells.
    pub(super) fn is_exit(self, cell: Cell, bits: u8) -> bool {
        let straight: u8 = match self {
            Side::Right => 1,
            Side::Bottom => 4,
            Side::Left => 16,
            Side::Top => 64,
        };
        let diagonals = straight.rotate_left(1) | straight.rotate_right(1);
        bits & straight != 0 || (bits & diagonals != 0 && self.depth(cell) == 0)
    }

    /// The cell of the next map that faces an exit.
    pub(super) fn arrival(self, exit: Cell) -> Option<Cell> {
        let id = i64::from(exit.id());
        Cell::new(match self {
            Side::Top => id + i64::from(CELLS - LINE),
            Side::Bottom => id - i64::from(CELLS - LINE),
            Side::Left => id + i64::from(ROW - 1),
            Side::Right => id - i64::from(ROW - 1),
        })
    }
}
