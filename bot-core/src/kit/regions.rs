//! Which tiles of a map are joined by walks, so that a journey can tell at once where there is no way.

use super::route::{Tile, neighbour};
use crate::Direction;

/// What finding regions needs to know of a map.
pub(crate) trait Grid {
    /// The north-west and the south-east tile.
    fn corners(&self) -> (Tile, Tile);
    /// Whether a walk may stand there.
    fn is_ground(&self, tile: Tile) -> bool;
    fn can_step(&self, from: Tile, direction: Direction) -> bool;
}

/// Tiles between which one can walk share a number. What is not ground has 0.
#[derive(Debug)]
pub(crate) struct Regions {
    first: Tile,
    last: Tile,
    /// Row by row.
    numbers: Vec<u32>,
}

impl Regions {
    /// Looks at the whole map.
    pub fn find(grid: &impl Grid) -> Regions {
        let (first, last) = grid.corners();
        let mut regions = Regions { first, last, numbers: vec![0; tiles_between(first, last).count()] };
        let mut number = 0;
        for (index, tile) in tiles_between(first, last).enumerate() {
            if regions.numbers[index] == 0 && grid.is_ground(tile) {
                number += 1;
                regions.numbers[index] = number;
                regions.spread(grid, tile, number);
            }
        }
        regions
    }

    fn spread(&mut self, grid: &impl Grid, from: Tile, number: u32) {
        let mut edge = vec![from];
        while let Some(tile) = edge.pop() {
            for (_, direction) in Direction::ALL {
                let next = neighbour(tile, direction);
                if let Some(index) = self.index(next)
                    && self.numbers[index] == 0
                    && grid.can_step(tile, direction)
                {
                    self.numbers[index] = number;
                    edge.push(next);
                }
            }
        }
    }

    fn index(&self, (x, y): Tile) -> Option<usize> {
        let Regions { first, last, .. } = *self;
        let is_inside = (first.0..=last.0).contains(&x) && (first.1..=last.1).contains(&y);
        let width = last.0.abs_diff(first.0) as usize + 1;
        is_inside.then(|| y.abs_diff(first.1) as usize * width + x.abs_diff(first.0) as usize)
    }

    fn number(&self, tile: Tile) -> Option<u32> {
        self.index(tile).map(|index| self.numbers[index]).filter(|&number| number != 0)
    }

    /// Whether a walk from one of `starts` leads to within `reach` steps of a tile.
    pub fn join(&self, starts: impl IntoIterator<Item = Tile>, (x, y): Tile, reach: u32) -> bool {
        let own: Vec<u32> = starts.into_iter().filter_map(|tile| self.number(tile)).collect();
        let first =
            (x.saturating_sub_unsigned(reach).max(self.first.0), y.saturating_sub_unsigned(reach).max(self.first.1));
        let last =
            (x.saturating_add_unsigned(reach).min(self.last.0), y.saturating_add_unsigned(reach).min(self.last.1));
        tiles_between(first, last).any(|tile| self.number(tile).is_some_and(|number| own.contains(&number)))
    }
}

/// Row by row, both corners included.
fn tiles_between(first: Tile, last: Tile) -> impl Iterator<Item = Tile> {
    (first.1..=last.1).flat_map(move |y| (first.0..=last.0).map(move |x| (x, y)))
}
