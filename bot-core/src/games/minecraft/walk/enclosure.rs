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
    /// Those whose places have yet to be listed.
    columns: Vec<[i32; 2]>,
    /// The places that lead to the goal.
    seen: FxHashSet<Cell>,
    pending: VecDeque<Place>,
}

impl Enclosure {
    pub fn new(target: &Target) -> Option<Enclosure> {
        Some(Enclosure { columns: target.columns()?, seen: FxHashSet::default(), pending: VecDeque::new() })
    }

    /// Looks at one more column or place. `is_reached` says whether the search has found a way to a block.
    pub fn advance(
        &mut self,
        target: &Target,
        abilities: Abilities,
        ground: &Ground,
        is_reached: impl Fn(Cell) -> bool,
    ) -> Finding {
        let is_loaded = |[x, z]: [i32; 2]| ground.view.is_loaded(x, z);
        if let Some(column) = self.columns.pop() {
            if !is_loaded(column) {
                return Finding::Open;
            }
            for place in target.places(column, ground) {
                self.add(place);
            }
            return Finding::Unfinished { effort: target.effort_a_column() };
        }
        let Some(place) = self.pending.pop_front() else {
            return Finding::Closed(if self.seen.is_empty() { Obstacle::NoPlace } else { Obstacle::Enclosed });
        };
        let is_all_known = SIDES.into_iter().all(|side| is_loaded(place.beside(side, LONGEST_LEAP)));
        if is_reached(place.cell) || !is_all_known || self.seen.len() > LARGEST_ENCLOSURE {
            return Finding::Open;
        }
        ground.sources(place, abilities, |source| self.add(source));
        Finding::Unfinished { effort: EFFORT_A_PLACE }
    }

    fn add(&mut self, place: Place) {
        if self.seen.insert(place.cell) {
            self.pending.push_back(place);
        }
    }
}
