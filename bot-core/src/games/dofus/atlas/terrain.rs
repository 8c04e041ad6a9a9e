//! The cells of one map: where one can stand and see, and which of them are joined.

use std::sync::Arc;

use crate::games::dofus::data::files::CellFacts;
use crate::games::dofus::grid::{CELLS, Cell};

const OPEN: u8 = 1;
const OPEN_IN_FIGHT: u8 = 2;
const SEE_THROUGH: u8 = 4;
const PLAIN: u8 = OPEN | OPEN_IN_FIGHT | SEE_THROUGH;

/// A part of a map within which one can walk. Cliffs and rivers split many maps into several.
pub(super) type Zone = u8;
/// Of a blocked cell, and of a place that is not known.
pub(super) const NO_ZONE: Zone = 0;
const FIRST_ZONE: Zone = 1;

#[derive(Debug, Clone)]
struct Layout {
    flags: [u8; CELLS as usize],
    zones: [Zone; CELLS as usize],
    elements: Vec<(i64, Cell)>,
}

/// All bots share it, so it is cheap to clone. The default is open everywhere.
#[derive(Debug, Clone, Default)]
pub(in crate::games::dofus) struct Terrain(Option<Arc<Layout>>);

impl Terrain {
    fn new(flags: [u8; CELLS as usize], elements: Vec<(i64, Cell)>) -> Terrain {
        let mut zones = [NO_ZONE; CELLS as usize];
        let mut zone = NO_ZONE;
        let mut reached = Vec::new();
        for seed in Cell::all() {
            if zones[seed.index()] != NO_ZONE || flags[seed.index()] & OPEN == 0 {
                continue;
            }
            zone = zone.saturating_add(1);
            reached.push(seed);
            while let Some(cell) = reached.pop() {
                if zones[cell.index()] == NO_ZONE && flags[cell.index()] & OPEN != 0 {
                    zones[cell.index()] = zone;
                    reached.extend(cell.neighbours());
                }
            }
        }
        Terrain(Some(Arc::new(Layout { flags, zones, elements })))
    }

    pub(super) fn of(cells: &[CellFacts], elements: Vec<(i64, Cell)>) -> Terrain {
        let mut flags = [0; CELLS as usize];
        let bit = |is_set, bit| if is_set { bit } else { 0 };
        for (flags, cell) in flags.iter_mut().zip(cells) {
            *flags = bit(cell.is_open, OPEN)
                | bit(cell.is_open_in_fight, OPEN_IN_FIGHT)
                | bit(cell.is_see_through, SEE_THROUGH);
        }
        Terrain::new(flags, elements)
    }

    /// The same, with these cells blocking both the way and the view.
    pub(super) fn with_walls(&self, walls: &[Cell]) -> Terrain {
        let (mut flags, elements) = match &self.0 {
            Some(layout) => (layout.flags, layout.elements.clone()),
            None => ([PLAIN; CELLS as usize], Vec::new()),
        };
        for wall in walls {
            flags[wall.index()] = 0;
        }
        Terrain::new(flags, elements)
    }

    fn has(&self, cell: Cell, flag: u8) -> bool {
        self.0.as_ref().is_none_or(|layout| layout.flags[cell.index()] & flag != 0)
    }

    /// Outside fights.
    pub fn is_open(&self, cell: Cell) -> bool {
        self.has(cell, OPEN)
    }

    pub fn is_open_in_fight(&self, cell: Cell) -> bool {
        self.has(cell, OPEN_IN_FIGHT)
    }

    pub fn is_see_through(&self, cell: Cell) -> bool {
        self.has(cell, SEE_THROUGH)
    }

    /// Where an interactive element stands.
    pub fn element_cell(&self, element: i64) -> Option<Cell> {
        self.0.as_ref()?.elements.iter().find(|(id, _)| *id == element).map(|&(_, cell)| cell)
    }

    pub(super) fn zone(&self, cell: Cell) -> Zone {
        self.0.as_ref().map_or(FIRST_ZONE, |layout| layout.zones[cell.index()])
    }

    /// Whether a walk can lead to a cell. A server may put the bot on a blocked one, from which any may be tried.
    pub fn joins(&self, from: Cell, to: Cell) -> bool {
        self.is_open(to) && [NO_ZONE, self.zone(to)].contains(&self.zone(from))
    }
}
