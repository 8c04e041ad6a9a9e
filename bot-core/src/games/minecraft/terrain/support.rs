//! What a new block can be placed against, and which blocks bear a player.

use bot_packets::games::minecraft::tables::Facing;

use super::{Cell, Sighting, View, cell as cell_of};
use crate::games::minecraft::physics::Point;

pub(in crate::games::minecraft) const SIDES: [Facing; 4] = [Facing::North, Facing::South, Facing::West, Facing::East];

/// The neighbour of an empty cell, and a point on the face that it turns to that cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::games::minecraft) struct Support {
    pub cell: Cell,
    pub sighting: Sighting,
}

pub(in crate::games::minecraft) fn beside(cell: Cell, side: Facing) -> Cell {
    [0, 1, 2].map(|axis| cell[axis].saturating_add(side.offset()[axis]))
}

pub(in crate::games::minecraft) fn raised([x, y, z]: Cell, levels: i32) -> Cell {
    [x, y + levels, z]
}

pub(in crate::games::minecraft) fn floor_under([x, y, z]: Point) -> Cell {
    [x, y - 0.01, z].map(cell_of)
}

impl View<'_> {
    /// Whether it is solid, with room for a player on it.
    pub fn is_floor(&self, cell: Cell) -> bool {
        self.block(cell).has_collision() && (1..=2).all(|levels| !self.block(raised(cell, levels)).has_collision())
    }

    /// Whether one climbs from it to a higher floor. Without it, that climb would be too high.
    pub fn is_step(&self, cell: Cell) -> bool {
        self.is_floor(cell) && SIDES.into_iter().any(|side| self.is_floor(raised(beside(cell, side), 1)))
    }

    fn is_support(&self, cell: Cell) -> bool {
        let block = self.block(cell);
        block.has_collision() && !block.is_replaceable() && !block.is_unloaded()
    }

    /// Whether any neighbour of a cell is solid.
    pub fn has_support(&self, cell: Cell) -> bool {
        Facing::ALL.into_iter().any(|side| self.is_support(beside(cell, side)))
    }

    /// A face that eyes at `eyes` can click within `reach` to fill a cell.
    pub fn support(&self, eyes: Point, cell: Cell, reach: f64) -> Option<Support> {
        let mut sides = Facing::ALL;
        // A chest needs sneaking, and a slab may be completed by what was meant to lie on it.
        sides.sort_by_key(|&side| {
            let block = self.block(beside(cell, side));
            (block.is_interactive(), !block.is_full_cube())
        });
        sides.into_iter().find_map(|side| {
            let cell = Some(beside(cell, side)).filter(|&neighbour| self.is_support(neighbour))?;
            let sighting = self.sighting_of_faces(eyes, cell, reach, |face| face == side.opposite())?;
            Some(Support { cell, sighting })
        })
    }

    /// Whether a cell lies next to the block that feet at `feet` stand on, whose side one sees by leaning out.
    pub fn adjoins_floor(&self, feet: Point, cell: Cell) -> bool {
        let floor = floor_under(feet);
        floor[1] == cell[1] && floor[0].abs_diff(cell[0]) + floor[2].abs_diff(cell[2]) == 1 && self.is_support(floor)
    }
}
