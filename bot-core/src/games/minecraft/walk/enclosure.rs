//! Looks backwards from a goal, to see early that it is on a pillar, in a pen or in a sealed cave.
//!
//! The search itself would learn that only by trying every other place in view.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::aim::Target;
use super::ground::{Ground, Place, SIDES};
use super::moves::{Abilities, LONGEST_LEAP};
use super::search::Obstacle;
use crate::games::minecraft::terrain::Cell;

/// Anything larger is left to the search.
const LARGEST_ENCLOSURE: usize = 2_000;
/// Finding what leads to a place takes as long as searching this many.
const EFFORT_A_PLACE: u32 = 4;

pub(super) enum Finding {
    /// `effort` is counted in places searched.
    Unfinished {
        effort: u32,
    },
    /// There may well be a way.
    Open,
    Closed(Obstacle),
}

pub(super) struct Enclosure {
    /// Those in which the goal may be met at more places.
    columns: Vec<[i32; 2]>,
    /// From this level up, the last of them has been looked at.
    listed_from: i32,
    /// The places that lead to the goal.
    seen: FxHashSet<Cell>,
    pending: VecDeque<Place>,
}

impl Enclosure {
    pub fn new(target: &Target) -> Option<Enclosure> {
        Some(Enclosure {
            columns: target.columns()?,
            listed_from: i32::MAX,
            seen: FxHashSet::default(),
            pending: VecDeque::new(),
        })
    }

    /// Looks at one more column or place. `is_reached` says whether the search has found a way to a block.
    pub fn advance(
        &mut self,
        target: &Target,
        abilities: Abilities,
        ground: &Ground,
        is_reached: impl Fn(Cell) -> bool,
    ) -> Finding {
        // One open place settles it, and that is mostly the first. Listing all would unpack the depths of their chunks.
        let Some(place) = self.pending.pop_front() else { return self.list_next(target, ground) };
        let is_loaded = |[x, z]: [i32; 2]| ground.view.is_loaded(x, z);
        let is_all_known = SIDES.into_iter().all(|side| is_loaded(place.beside(side, LONGEST_LEAP)));
        if is_reached(place.cell) || !is_all_known || self.seen.len() > LARGEST_ENCLOSURE {
            return Finding::Open;
        }
        ground.sources(place, abilities, |source| self.add(source));
        Finding::Unfinished { effort: EFFORT_A_PLACE }
    }

    /// Adds the next place at which the goal is met.
    fn list_next(&mut self, target: &Target, ground: &Ground) -> Finding {
        let Some(&column @ [x, z]) = self.columns.last() else {
            return Finding::Closed(if self.seen.is_empty() { Obstacle::NoPlace } else { Obstacle::Enclosed });
        };
        if !ground.view.is_loaded(x, z) {
            return Finding::Open;
        }
        if let Some(place) = target.place_below(column, self.listed_from, ground) {
            self.listed_from = place.cell[1];
            self.add(place);
        } else {
            self.listed_from = i32::MAX;
            self.columns.pop();
        }
        Finding::Unfinished { effort: target.effort_a_column() }
    }

    fn add(&mut self, place: Place) {
        if self.seen.insert(place.cell) {
            self.pending.push_back(place);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bot_packets::games::minecraft::tables::Tables;

    use super::*;
    use crate::games::minecraft::terrain::Terrain;
    use crate::games::minecraft::walk::Aim;

    /// The heights of the places that it lists for a goal among these floating blocks, and whether it finds a way out.
    /// The search has reached those at `reached_y`.
    fn look(stones: &[Cell], reached_y: i32) -> (Vec<i32>, bool) {
        let dialect = bot_net::Dialect::load("minecraft@26.1").unwrap();
        let tables = Arc::new(Tables::of(&dialect.protocol).unwrap());
        let stone = tables.blocks().of_wire(1);
        let terrain = Terrain::of_blocks(tables, -1..=1, stones.iter().map(|&cell| (cell, stone)));
        let ground = Ground { view: terrain.view() };
        let abilities = Abilities::default();
        let aim = Aim::near([0.5, 0.0, 0.5], false, 2.0);
        let target = Target::new(aim, Place::on_floor([20, 0, 0]), abilities, &ground);
        let mut enclosure = Enclosure::new(&target).unwrap();
        assert_eq!(enclosure.columns.len(), 13, "a square's corners are out of reach");
        let is_open = loop {
            match enclosure.advance(&target, abilities, &ground, |cell| cell[1] == reached_y) {
                Finding::Unfinished { .. } => {}
                finding => break matches!(finding, Finding::Open),
            }
        };
        let mut heights: Vec<i32> = enclosure.seen.iter().map(|cell| cell[1]).collect();
        heights.sort();
        (heights, is_open)
    }

    #[test]
    fn a_goals_places_are_listed_from_the_top_until_one_is_open() {
        let stones = [[0, 10, 0], [0, 0, 0], [0, -10, 0]];
        assert_eq!(look(&stones, 11), (vec![11], true));
        assert_eq!(look(&stones, 1), (vec![1, 11], true));
        assert_eq!(look(&stones, 99), (vec![-9, 1, 11], false));
    }
}
