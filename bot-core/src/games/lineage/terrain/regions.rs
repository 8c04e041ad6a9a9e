//! Which places of a map are joined, as far as walls go.

use std::num::NonZeroU32;

use super::{Bounds, Map};
use crate::route::{neighbour, steps_between};
use crate::{Direction, Tile};

/// Tiles between which one can walk share a number. Walls and portals have none.
pub(super) type Region = Option<NonZeroU32>;

impl Map {
    /// Whether a walk leads to within `reach` steps of a tile. A portal is reached from the tiles beside it.
    pub(in super::super) fn joins(&self, from: Tile, to: Tile, reach: u32) -> bool {
        let reach = if self.is_portal(to) { reach.max(1) } else { reach };
        if steps_between(from, to) <= reach {
            return true;
        }
        let regions = self.regions.get_or_init(|| self.find_regions());
        let region = |tile| self.index(tile).and_then(|index| regions[index]);
        // A portal may have put the bot on a wall or on another portal, from where it can step to several regions.
        let own: Vec<_> = self.steps_from(from).chain([from]).filter_map(region).collect();
        let Bounds { origin, width, height } = self.bounds;
        let span = |middle: i32, first: i32, length: usize| {
            middle.saturating_sub_unsigned(reach).max(first)
                ..middle.saturating_add_unsigned(reach).saturating_add(1).min(first + length as i32)
        };
        let mut near = span(to.1, origin.1, height).flat_map(|y| span(to.0, origin.0, width).map(move |x| (x, y)));
        near.any(|tile| region(tile).is_some_and(|it| own.contains(&it)))
    }

    fn steps_from(&self, tile: Tile) -> impl Iterator<Item = Tile> {
        Direction::ALL.into_iter().filter(move |it| self.can_step(tile, it.1)).map(move |it| neighbour(tile, it.1))
    }

    fn find_regions(&self) -> Vec<Region> {
        let Bounds { origin, width, height } = self.bounds;
        let mut regions: Vec<Region> = vec![None; self.tiles.len()];
        let mut region = NonZeroU32::MIN;
        let tiles = (0..height as i32).flat_map(|y| (0..width as i32).map(move |x| (origin.0 + x, origin.1 + y)));
        for (index, first) in tiles.enumerate() {
            if regions[index].is_some() || !self.is_ground(first) {
                continue;
            }
            regions[index] = Some(region);
            let mut edge = vec![first];
            while let Some(tile) = edge.pop() {
                for (_, direction) in Direction::ALL {
                    let next = neighbour(tile, direction);
                    if let Some(index) = self.index(next)
                        && regions[index].is_none()
                        && self.can_step(tile, direction)
                    {
                        regions[index] = Some(region);
                        edge.push(next);
                    }
                }
            }
            region = region.saturating_add(1);
        }
        regions
    }
}
