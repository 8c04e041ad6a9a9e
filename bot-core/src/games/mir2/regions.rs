//! Which tiles of a map are joined by walks.

use super::maps::{Cell, Terrain};
use crate::kit::route::{neighbour, steps_between};
use crate::{Direction, Tile};

/// For each tile, the number of the region that it is in, or 0 for a wall.
#[derive(Debug)]
pub(super) struct Regions(Vec<u16>);

impl Regions {
    pub fn find(terrain: &Terrain) -> Regions {
        let mut regions = vec![0; terrain.tiles().count()];
        let mut region = 0_u16;
        for (index, first) in terrain.tiles().enumerate() {
            if regions[index] != 0 || terrain.cell(first) == Cell::Wall {
                continue;
            }
            // Regions that share the last number seem joined, and the walk then finds out that they are not.
            region = region.saturating_add(1);
            regions[index] = region;
            let mut edge = vec![first];
            while let Some(tile) = edge.pop() {
                for (_, direction) in Direction::ALL {
                    let next = neighbour(tile, direction);
                    if let Some(index) = terrain.index(next)
                        && regions[index] == 0
                        && terrain.cell(next) != Cell::Wall
                    {
                        regions[index] = region;
                        edge.push(next);
                    }
                }
            }
        }
        Regions(regions)
    }

    /// Whether a walk leads to within `reach` steps of a tile.
    pub fn joins(&self, terrain: &Terrain, from: Tile, to: Tile, reach: u32) -> bool {
        let region = |tile| terrain.index(tile).map(|index| self.0[index]).filter(|&region| region != 0);
        // The server does not put a player on a wall, so an exit that leads onto one does nothing.
        let Some(own) = region(from) else { return false };
        let span = |middle: i32| {
            middle.saturating_sub_unsigned(reach).max(0)..=middle.saturating_add_unsigned(reach).min(i16::MAX.into())
        };
        let column = |x| span(to.1).map(move |y| (x, y)).take_while(|&tile| terrain.index(tile).is_some());
        steps_between(from, to) <= reach || span(to.0).flat_map(column).any(|tile| region(tile) == Some(own))
    }
}
