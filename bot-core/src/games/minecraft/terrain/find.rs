//! Finds the nearest blocks of some kind, a slice of work at a time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bot_packets::games::minecraft::tables::{State, StateSet};

use super::chunk::Depth;
use super::columns::{Area, ChunkPlace};
use super::sections::SECTION;
use super::view::Opened;
use super::{Cell, Terrain, View, cell, chunk_of};

/// No server sends chunks further away, in blocks.
const FURTHEST: f64 = 33.0 * 16.0;

// What steps cost, in about as many microseconds.
const SLICE: u32 = 1000;
const OPENING_COST: u32 = 80;
const SCANNING_COST: u32 = 5;
const HITS_PER_COST: u32 = 32;

/// A squared distance. The bits of a positive float sort as it does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance(u64);

impl Distance {
    fn of(offset: [f64; 3]) -> Distance {
        Distance(offset.iter().map(|axis| axis * axis).sum::<f64>().to_bits())
    }
}

/// A part of the world that has yet to be looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Region {
    /// Of its nearest block.
    distance: Distance,
    place: ChunkPlace,
    /// Which section, from the bottom. `None` for the whole chunk.
    level: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    distance: Distance,
    cell: Cell,
}

/// How far a search has got.
#[derive(Debug, PartialEq)]
pub(in super::super) enum Progress {
    Done,
    /// It has used its share of the thread.
    Paused,
    /// It needs the chunk with this block, which has not come.
    Missing {
        x: i32,
        z: i32,
    },
}

pub(in super::super) struct BlockSearch<'s> {
    states: &'s StateSet,
    from: [f64; 3],
    within: Distance,
    count: usize,
    regions: BinaryHeap<Reverse<Region>>,
    /// The furthest on top.
    found: BinaryHeap<Found>,
}

impl<'s> BlockSearch<'s> {
    /// For up to `count` blocks whose middles are `within` that far of a point.
    pub fn new(states: &'s StateSet, from: [f64; 3], within: f64, count: usize) -> BlockSearch<'s> {
        let mut search = BlockSearch {
            states,
            from,
            within: Distance::of([within, 0.0, 0.0]),
            count,
            regions: BinaryHeap::new(),
            found: BinaryHeap::new(),
        };
        if !states.is_empty() {
            for place in Area::around([cell(from[0]), cell(from[2])], within.min(FURTHEST) as i32 + 1).places() {
                search.queue(place, None, 0);
            }
        }
        search
    }

    /// Goes on for about a millisecond. It stops for a missing chunk that is at most `awaited` chunks away.
    pub fn advance(&mut self, terrain: &Terrain, awaited: Option<u32>) -> Progress {
        let view = terrain.view();
        let bottom = terrain.heights().start;
        let own = chunk_of(cell(self.from[0]), cell(self.from[2]));
        let mut cost = 0;
        while let Some(&Reverse(region)) = self.regions.peek().filter(|next| next.0.distance <= self.limit()) {
            if cost + OPENING_COST * view.chunks_opened() > SLICE {
                return Progress::Paused;
            }
            let [x, z] = region.place.map(|axis| axis << 4);
            let away = region.place[0].abs_diff(own[0]).max(region.place[1].abs_diff(own[1]));
            if !terrain.is_loaded(x, z) && awaited.is_some_and(|awaited| away <= awaited) {
                return Progress::Missing { x, z };
            }
            self.regions.pop();
            cost += 1;
            match (view.open(region.place, Depth::Whole), region.level) {
                (None, _) => {}
                (Some(chunk), Some(level)) => cost += self.scan(chunk, [x, bottom, z], level, &view),
                (Some(chunk), None) => {
                    for level in 0..terrain.heights().len().div_ceil(16) {
                        let is_changed = chunk.changes.is_some_and(|it| it.in_section(level).next().is_some());
                        if is_changed || chunk.stack.section(level).may_hold(|state| self.may_be(state, &view)) {
                            self.queue(region.place, Some(level), bottom);
                        }
                    }
                }
            }
        }
        Progress::Done
    }

    /// Nearest first. Those that have changed since they were found are left out.
    pub fn finish(self, terrain: &Terrain) -> Vec<Cell> {
        let view = terrain.view();
        let cells = self.found.into_sorted_vec().into_iter().map(|found| found.cell);
        cells.filter(|&cell| self.states.contains(view.block(cell).state())).collect()
    }

    /// Nothing further away is of interest any more.
    fn limit(&self) -> Distance {
        self.found.peek().filter(|_| self.found.len() >= self.count).map_or(self.within, |worst| worst.distance)
    }

    fn queue(&mut self, place: ChunkPlace, level: Option<usize>, bottom: i32) {
        let gap = |axis: usize, start: i32| {
            let first = f64::from(start) + 0.5;
            self.from[axis] - self.from[axis].clamp(first, first + 15.0)
        };
        let rise = level.map_or(0.0, |level| gap(1, bottom + 16 * level as i32));
        let distance = Distance::of([gap(0, place[0] << 4), rise, gap(2, place[1] << 4)]);
        if distance <= self.limit() {
            self.regions.push(Reverse(Region { distance, place, level }));
        }
    }

    fn may_be(&self, state: State, view: &View) -> bool {
        self.states.contains(state) || view.blocks.get(state).depends_on_neighbours()
    }

    /// Looks through one section of the chunk whose least corner is `origin`, and returns what that has cost.
    fn scan(&mut self, chunk: Opened, origin: Cell, level: usize, view: &View) -> u32 {
        let mut indexes = Vec::new();
        chunk
            .stack
            .section(level)
            .find(|state| self.may_be(state, view), |index| indexes.push(level * SECTION + index));
        indexes.extend(chunk.changes.into_iter().flat_map(|it| it.in_section(level)).map(|(index, _)| index as usize));
        if chunk.changes.is_some() {
            indexes.sort();
            indexes.dedup();
        }
        for &index in &indexes {
            let offset = [index % 16, index / 256, index / 16 % 16];
            let cell = [0, 1, 2].map(|axis| origin[axis] + offset[axis] as i32);
            let distance = Distance::of([0, 1, 2].map(|axis| f64::from(cell[axis]) + 0.5 - self.from[axis]));
            if distance <= self.limit() && self.states.contains(view.block(cell).state()) {
                self.found.push(Found { distance, cell });
                if self.found.len() > self.count {
                    self.found.pop();
                }
            }
        }
        SCANNING_COST + indexes.len() as u32 / HITS_PER_COST
    }
}
