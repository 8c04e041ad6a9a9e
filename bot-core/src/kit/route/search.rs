//! A* over tiles, a slice of work at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Target, Tile, neighbour, opposite};
use crate::Direction;

/// In tiles: well under a millisecond, after which the thread's other bots have their turn.
const SLICE: usize = 2_000;
/// Tiles are remembered in squares of this side, so that no table is ever copied in the middle of a slice.
const PAGE_SIDE: i32 = 32;
/// 16 MB, which holds any map of the built-in games.
const MOST_PAGES: usize = 4_096;

/// How far a search has got.
pub(super) enum Found {
    /// The way, last tile first, ending with the start.
    Way(Vec<Tile>),
    /// Every tile that can be reached has been tried.
    Nothing,
    TooFar,
    Paused,
}

/// The best way so far to one tile, packed into four bytes. Zero is a tile that has not been met.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Visit(u32);

impl Visit {
    const IS_MET: u32 = 8;
    const IS_DONE: u32 = 16;

    fn new(cost: u32, by: Direction) -> Visit {
        Visit(cost << 5 | Visit::IS_MET | by as u32)
    }

    fn cost(self) -> u32 {
        self.0 >> 5
    }

    fn last_step(self) -> Direction {
        Direction::ALL[self.0 as usize & 7].1
    }

    fn is_done(self) -> bool {
        self.0 & Visit::IS_DONE != 0
    }
}

#[derive(Debug, Default)]
struct Visits(FxHashMap<Tile, Box<[Visit]>>);

impl Visits {
    fn at(&mut self, (x, y): Tile) -> &mut Visit {
        let blank = || vec![Visit::default(); (PAGE_SIDE * PAGE_SIDE) as usize].into();
        let page = self.0.entry((x.div_euclid(PAGE_SIDE), y.div_euclid(PAGE_SIDE))).or_insert_with(blank);
        &mut page[(y.rem_euclid(PAGE_SIDE) * PAGE_SIDE + x.rem_euclid(PAGE_SIDE)) as usize]
    }
}

#[derive(Debug)]
pub(super) struct Search {
    pub from: Tile,
    target: Target,
    visits: Visits,
    /// By the estimated cost of the whole way.
    frontier: BinaryHeap<Reverse<(u64, Tile)>>,
    /// The steps that only somebody standing there has barred. `None` once the search ignores the crowd.
    held_up: Option<Vec<(Tile, Visit)>>,
}

impl Search {
    pub fn new(from: Tile, target: Target) -> Search {
        let mut visits = Visits::default();
        *visits.at(from) = Visit::new(0, Direction::North);
        Search { from, target, visits, frontier: [Reverse((0, from))].into(), held_up: Some(Vec::new()) }
    }

    pub fn ignores_crowd(&self) -> bool {
        self.held_up.is_none()
    }

    /// Goes on through those who stood in its way. No tile is tried twice.
    pub fn ignore_crowd(&mut self) {
        for (tile, visit) in self.held_up.take().unwrap_or_default() {
            if *self.visits.at(tile) == Visit::default() {
                self.meet(tile, visit);
            }
        }
    }

    pub fn advance(&mut self, can_step: &impl Fn(Tile, Direction) -> bool, is_taken: &impl Fn(Tile) -> bool) -> Found {
        for _ in 0..SLICE {
            let Some(Reverse((_, tile))) = self.frontier.pop() else { return Found::Nothing };
            if self.target.is_met(tile) {
                return Found::Way(self.way_to(tile));
            } else if self.visits.0.len() > MOST_PAGES {
                return Found::TooFar;
            }
            self.expand(tile, can_step, is_taken);
        }
        Found::Paused
    }

    fn expand(&mut self, tile: Tile, can_step: &impl Fn(Tile, Direction) -> bool, is_taken: &impl Fn(Tile) -> bool) {
        let visit = self.visits.at(tile);
        // With an estimate that overrates, A* would go through a tile again for each slightly better way to it.
        if visit.is_done() {
            return;
        }
        visit.0 |= Visit::IS_DONE;
        let cost_here = visit.cost();
        for (_, direction) in Direction::ALL {
            let to = neighbour(tile, direction);
            // A diagonal takes no longer, but costs a little more so that ways come out straight.
            let cost = cost_here + 10 + direction as u32 % 2;
            let known = self.visits.at(to);
            let is_better = *known == Visit::default() || (!known.is_done() && cost < known.cost());
            if is_better && can_step(tile, direction) {
                let visit = Visit::new(cost, direction);
                match &mut self.held_up {
                    Some(held_up) if is_taken(to) => held_up.push((to, visit)),
                    _ => self.meet(to, visit),
                }
            }
        }
    }

    fn meet(&mut self, tile: Tile, visit: Visit) {
        *self.visits.at(tile) = visit;
        self.frontier.push(Reverse((u64::from(visit.cost()) + self.estimate(tile), tile)));
    }

    /// Overrating what is left by a fifth spares most of the search, for a way at most that much longer.
    fn estimate(&self, (x, y): Tile) -> u64 {
        let dx = x.abs_diff(self.target.tile.0);
        let dy = y.abs_diff(self.target.tile.1);
        12 * u64::from(dx.max(dy)) + u64::from(dx.min(dy))
    }

    fn way_to(&mut self, end: Tile) -> Vec<Tile> {
        let before =
            |&tile: &Tile| (tile != self.from).then(|| neighbour(tile, opposite(self.visits.at(tile).last_step())));
        std::iter::successors(Some(end), before).collect()
    }
}
