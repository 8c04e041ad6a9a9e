//! Finds a way over terrain: A*, in slices that are short enough not to hold up the other bots of a thread.
//!
//! Slices are measured in places rather than in time, so that a search takes the same course on every machine.

use std::cell::Cell as Counter;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::aim::Target;
use super::enclosure::{Enclosure, Finding};
use super::ground::{Ground, Place, SIDES};
use super::moves::{Abilities, Move, STEP_COST, Step, least_cost};
use crate::games::minecraft::terrain::Cell;

/// How many places a slice looks at. That takes about half a millisecond.
const SLICE: u32 = 300;
/// The first look into a chunk unpacks it, which takes as long as this many places.
const EFFORT_A_CHUNK: u32 = 50;
/// A place takes about 50 bytes.
pub(super) const MOST_PLACES: usize = 300_000;
/// A search that holds more places than this is a long one.
pub(super) const SHORT_SEARCH: usize = 4_000;
/// How many long searches a thread runs at once. The others wait, which bounds a swarm's memory.
const MOST_LONG_SEARCHES: u8 = 4;
/// How many blocks a bot swims on one breath. That takes two thirds of its air.
const BREATH: u8 = 20;
/// A bot that starts under water takes the quickest way out, however long.
const DROWNING: u8 = u8::MAX;

thread_local! {
    static LONG_SEARCHES: Counter<u8> = const { Counter::new(0) };
}

/// The right to run a long search.
struct Turn;

impl Turn {
    fn take() -> Option<Turn> {
        let running = LONG_SEARCHES.get();
        (running < MOST_LONG_SEARCHES).then(|| {
            LONG_SEARCHES.set(running + 1);
            Turn
        })
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        LONG_SEARCHES.set(LONG_SEARCHES.get().saturating_sub(1));
    }
}

/// Something that has not worked, and is left out of later searches.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Refusal {
    /// The server has put the bot back as it went there.
    Place(Cell),
    /// It does not open.
    Door(Cell),
    Step {
        from: Cell,
        to: Cell,
    },
}

impl Refusal {
    fn bars(self, start: Cell, end: Cell) -> bool {
        match self {
            Refusal::Step { from, to } => from == start && to == end,
            Refusal::Door(cell) => cell == end,
            Refusal::Place(cell) => {
                let corners = [[start[0], end[1], end[2]], [end[0], end[1], start[2]]];
                cell == end || (cell != start && corners.contains(&cell))
            }
        }
    }
}

/// The result of a search.
pub(super) enum Found {
    /// From the place where the bot is, to the goal.
    Way(Vec<Step>),
    /// It only leads nearer: to the edge of the chunks that have come, or as far as a search may look.
    Stage(Vec<Step>),
    Nothing(Obstacle),
}

/// Why there is no way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    /// The goal is met nowhere.
    NoPlace,
    /// The few places that lead to the goal cannot be got to.
    Enclosed,
    /// Every place that can be got to has been looked at.
    NoWay { met_missing_chunks: bool },
    /// The search has looked at as many places as it may.
    TooFar,
}

#[derive(Clone, Copy)]
struct Node {
    step: Step,
    cost: u32,
    /// Where the step comes from, relative to where it leads. Zero at the start.
    back: [i8; 3],
    /// How many blocks the head has been under water.
    breath: u8,
    is_closed: bool,
}

/// One map for each chunk, because a single one would take milliseconds whenever it grew.
#[derive(Default)]
struct Nodes {
    by_chunk: FxHashMap<[i32; 2], FxHashMap<i32, Node>>,
    count: usize,
}

impl Nodes {
    fn key([x, y, z]: Cell) -> i32 {
        y << 8 | (z & 15) << 4 | x & 15
    }

    fn get(&self, cell: Cell) -> Option<&Node> {
        self.by_chunk.get(&[cell[0] >> 4, cell[2] >> 4])?.get(&Nodes::key(cell))
    }

    fn entry(&mut self, cell: Cell) -> Entry<'_, i32, Node> {
        self.by_chunk.entry([cell[0] >> 4, cell[2] >> 4]).or_default().entry(Nodes::key(cell))
    }

    /// Returns the node unless it has been closed before.
    fn close(&mut self, cell: Cell) -> Option<Node> {
        let Entry::Occupied(entry) = self.entry(cell) else { return None };
        let node = entry.into_mut();
        let was_closed = std::mem::replace(&mut node.is_closed, true);
        (!was_closed).then_some(*node)
    }

    fn way_to(&self, mut cell: Cell) -> Vec<Step> {
        let mut steps = Vec::new();
        while let Some(node) = self.get(cell) {
            steps.push(node.step);
            if node.back == [0; 3] {
                break;
            }
            cell = [0, 1, 2].map(|axis| cell[axis] + i32::from(node.back[axis]));
        }
        steps.reverse();
        steps
    }
}

pub(super) struct Search {
    pub target: Target,
    abilities: Abilities,
    most_places: usize,
    start: Place,
    nearest: Place,
    nodes: Nodes,
    /// By the estimated cost of the whole way.
    open: BinaryHeap<Reverse<(u64, Cell)>>,
    /// `None` once it has nothing to tell.
    enclosure: Option<Enclosure>,
    slices: u32,
    met_missing_chunks: bool,
    turn: Option<Turn>,
}

impl Search {
    pub fn new(start: Place, target: Target, abilities: Abilities, most_places: usize) -> Search {
        let mut search = Search {
            enclosure: if abilities.digs || abilities.bridges { None } else { Enclosure::new(&target) },
            target,
            abilities,
            most_places,
            start,
            nearest: start,
            nodes: Nodes::default(),
            open: BinaryHeap::new(),
            slices: 0,
            met_missing_chunks: false,
            turn: None,
        };
        let step = Step { by: Move::Walk, to: start };
        let breath = if start.is_submerged { DROWNING } else { 0 };
        search.offer(Node { step, cost: 0, back: [0; 3], breath, is_closed: false });
        search
    }

    /// Searches for one slice. `None` if that was not enough.
    pub fn advance(&mut self, ground: &Ground, refusals: &[Refusal]) -> Option<Found> {
        if self.nodes.count > SHORT_SEARCH && self.most_places > SHORT_SEARCH && self.turn.is_none() {
            self.turn = Some(Turn::take()?);
        }
        self.slices += 1;
        let chunks_before = ground.view.chunks_opened();
        let unpacking = || (ground.view.chunks_opened() - chunks_before) * EFFORT_A_CHUNK;
        let mut effort = 0;
        while effort + unpacking() < SLICE {
            // Most ways are found in the first slice. After it, every other one looks from the goal's side.
            if self.slices.is_multiple_of(2)
                && let Some(enclosure) = &mut self.enclosure
            {
                let is_reached = |cell| self.nodes.get(cell).is_some();
                match enclosure.advance(&self.target, self.abilities, ground, is_reached) {
                    Finding::Unfinished { effort: spent } => effort += spent,
                    Finding::Open => self.enclosure = None,
                    Finding::Closed(obstacle) => return Some(Found::Nothing(obstacle)),
                }
            } else if let Some(found) = self.expand_best(ground, refusals, &mut effort) {
                return Some(found);
            }
        }
        None
    }

    fn expand_best(&mut self, ground: &Ground, refusals: &[Refusal], effort: &mut u32) -> Option<Found> {
        let Some(Reverse((_, cell))) = self.open.pop() else {
            return Some(Found::Nothing(Obstacle::NoWay { met_missing_chunks: self.met_missing_chunks }));
        };
        *effort += 1;
        let node = self.nodes.close(cell)?;
        let from = node.step.to;
        if self.target.distance(from) <= 2.0 {
            *effort += self.target.effort_a_place();
        }
        if self.target.is_met(from, ground) {
            return Some(Found::Way(self.nodes.way_to(cell)));
        } else if self.is_at_edge(from, ground) {
            return Some(Found::Stage(self.nodes.way_to(cell)));
        } else if self.nodes.count > self.most_places {
            let has_gained = self.estimate(self.nearest) + u64::from(8 * STEP_COST) < self.estimate(self.start);
            let stage = has_gained.then(|| Found::Stage(self.nodes.way_to(self.nearest.cell)));
            return stage.or(Some(Found::Nothing(Obstacle::TooFar)));
        }
        if from.is_restful() && self.estimate(from) < self.estimate(self.nearest) {
            self.nearest = from;
        }

        let abilities = self.abilities;
        let is_allowed = |step: Step| !refusals.iter().any(|refusal| refusal.bars(cell, step.to.cell));
        ground.steps(from, abilities, |step| {
            // A step's whole cost takes a look at all that is around its end.
            let least = node.cost.saturating_add(least_cost(from, step.to));
            let is_no_gain = self.nodes.get(step.to.cell).is_some_and(|known| known.is_closed || known.cost <= least);
            if !is_no_gain && is_allowed(step) {
                self.offer_step(&node, step, ground.cost(from, step));
            }
        });
        if abilities.digs || abilities.bridges {
            *effort += 1;
            ground.works(from, abilities, |step, cost| {
                if is_allowed(step) {
                    self.offer_step(&node, step, cost);
                }
            });
        }
        None
    }

    /// Whether the way to a goal in a missing chunk leaves the known terrain here.
    fn is_at_edge(&mut self, place: Place, ground: &Ground) -> bool {
        let is_missing = |&[x, z]: &[i32; 2]| !ground.view.is_loaded(x, z);
        let is_on_border = [0, 2].iter().any(|&axis| matches!(place.cell[axis] & 15, 0 | 15));
        if !is_on_border {
            return false;
        }
        SIDES.into_iter().filter(|&side| is_missing(&place.beside(side, 1))).any(|side| {
            let column = place.beside(side, 1);
            self.met_missing_chunks = true;
            // A server may leave a chunk out for good. One with more land behind it is walked round, like a wall.
            let goal = self.target.aim.column();
            let is_hole = !is_missing(&place.beside(side, 17)) && column.map(|it| it >> 4) != goal.map(|it| it >> 4);
            place.is_restful()
                && is_missing(&goal)
                && !is_hole
                && self.target.distance_of(column) < self.target.distance(place)
        })
    }

    /// Overestimating a little makes ways up to a fifth longer, and searches many times shorter. A bot that digs could
    /// go anywhere, and needs more of a pull towards its goal.
    fn estimate(&self, place: Place) -> u64 {
        let [along, up] = if self.abilities.digs { [2.0, 4.0] } else { [1.2, 0.6] };
        (f64::from(STEP_COST) * (along * self.target.distance(place) + up * self.target.climb(place))) as u64
    }

    fn offer_step(&mut self, from: &Node, step: Step, cost: u32) {
        let breath = if step.to.is_submerged { from.breath.saturating_add(1) } else { 0 };
        if breath <= BREATH || breath == DROWNING {
            let back = [0, 1, 2].map(|axis| (from.step.to.cell[axis] - step.to.cell[axis]) as i8);
            self.offer(Node { step, cost: from.cost.saturating_add(cost), back, breath, is_closed: false });
        }
    }

    fn offer(&mut self, node: Node) {
        let place = node.step.to;
        match self.nodes.entry(place.cell) {
            Entry::Occupied(known) if known.get().is_closed || known.get().cost <= node.cost => return,
            Entry::Occupied(mut known) => *known.get_mut() = node,
            Entry::Vacant(entry) => {
                entry.insert(node);
                self.nodes.count += 1;
            }
        }
        self.open.push(Reverse((u64::from(node.cost) + self.estimate(place), place.cell)));
    }
}
