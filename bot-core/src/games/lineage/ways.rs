//! All that the bots know of getting about, and the choice of portals and teleporters for a journey.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pathfinding::prelude::dijkstra_all;
use rustc_hash::{FxHashMap, FxHashSet};

use super::background::Background;
use super::portals::{Passage, Place};
use super::terrain::Atlas;
use crate::route::steps_between;
use crate::{Failure, Outcome, Tile, cause};

/// Going to another map counts as this many steps. It is high, so that few maps off the way have to be read.
const PASSAGE_COST: u64 = 500;
/// Twice as many as a stock server has.
const MOST_REMEMBERED: usize = 4_000;

/// Shared by all bots.
#[derive(Debug, Default)]
pub(super) struct Ways {
    pub atlas: Option<Arc<Atlas>>,
    pub background: Background,
    /// The most adena that one walk may spend.
    pub teleport_gold: i64,
    listed: Vec<Passage>,
    /// The portals that bots have gone through. `None` where a table lists them.
    remembered: Option<Mutex<Vec<Passage>>>,
}

/// What a journey is planned for.
pub(super) struct Trip {
    pub from: Place,
    pub goal: Place,
    /// How many steps short of the goal will do.
    pub reach: u32,
    /// Those that were tried and did nothing.
    pub closed: Vec<Passage>,
    /// `None` for a bot that does not track the world, and so cannot find an NPC.
    pub customer: Option<Customer>,
}

#[derive(Clone, Copy)]
pub(super) struct Customer {
    pub level: i64,
    pub gold: i64,
    /// What is left of `teleport_gold`.
    pub allowance: i64,
}

impl Trip {
    /// Why the bot may not take this passage, if with it the fares come to that much.
    fn objection(&self, passage: &Passage, fares: i64) -> Option<String> {
        if self.closed.contains(passage) {
            return Some("is shut".into());
        }
        let teleporter = passage.teleporter.as_ref()?;
        let Some(Customer { level, gold, allowance }) = self.customer else {
            return Some("can be found only by a bot that tracks the world; call bot:track()".into());
        };
        if !teleporter.levels.contains(&level) {
            Some(format!("does not take characters of level {level}"))
        } else if fares > allowance {
            Some(format!("brings the fares to {fares} adena, and `teleport_gold` allows {allowance}"))
        } else {
            (fares > gold).then(|| format!("brings the fares to {fares} adena, and the bot has {gold}"))
        }
    }

    pub fn blocked(&self, why: &str) -> Failure {
        Failure::new(cause::BLOCKED, format!("cannot walk to map {}: {why}", self.goal.map))
    }
}

/// Where a journey comes out after some passages.
#[derive(Clone, Copy)]
struct Stage<'a> {
    at: Place,
    steps: u64,
    fares: i64,
    /// The index of the stage before it, and the passage from there.
    before: Option<(usize, &'a Passage)>,
}

impl Ways {
    pub fn new(atlas: Option<Atlas>, listed: Vec<Passage>, teleport_gold: i64) -> Ways {
        let has_portals = listed.iter().any(|passage| passage.teleporter.is_none());
        let remembered = (!has_portals).then(Mutex::default);
        Ways { atlas: atlas.map(Arc::new), background: Background::default(), teleport_gold, listed, remembered }
    }

    fn remembered(&self) -> Option<MutexGuard<'_, Vec<Passage>>> {
        Some(self.remembered.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// A step onto one place has taken a bot to the other.
    pub fn remember(&self, from: Place, to: Place) {
        self.forget(from);
        if let Some(mut portals) = self.remembered().filter(|portals| portals.len() < MOST_REMEMBERED) {
            portals.push(Passage { from, to, teleporter: None });
        }
    }

    /// What was taken for a portal may have been a scroll that was read during a step.
    pub fn forget(&self, from: Place) {
        if let Some(mut portals) = self.remembered() {
            portals.retain(|portal| portal.from != from);
        }
    }

    /// The passage to take next, or `None` if a walk leads to the goal from here. It may read many maps.
    pub fn plan(&self, trip: &Trip) -> Outcome<Option<Passage>> {
        let remembered = self.remembered().as_deref().cloned().unwrap_or_default();
        let passages: Vec<&Passage> = self.listed.iter().chain(&remembered).collect();
        if passages.is_empty() && trip.from.map != trip.goal.map {
            return Err(trip.blocked("no portals are known; set `maps`, and if need be `portal_table`"));
        }
        // The search passes over a map that cannot be read, but the user should hear of this one.
        if let Some(atlas) = &self.atlas {
            atlas.map(trip.from.map)?;
        }
        if let Some(way) = self.search(trip, &passages, |passage, fares| trip.objection(passage, fares).is_none()) {
            return Ok(way.first().map(|&(passage, _)| passage.clone()));
        }
        let forbidden = self.search(trip, &passages, |_, _| true).unwrap_or_default();
        let objection = forbidden.iter().find_map(|&(it, fares)| Some(format!("{it} {}", trip.objection(it, fares)?)));
        let (x, y) = trip.goal.tile;
        Err(trip.blocked(&match (trip.closed.last(), objection) {
            (Some(passage), _) => format!("{passage} is shut"),
            (None, Some(objection)) => objection,
            (None, None) if trip.reach == u32::MAX => "no portals lead there".into(),
            (None, None) => format!("no portals lead to where {x}, {y} can be reached"),
        }))
    }

    /// Without maps, every tile of a map is taken to be joined to every other.
    fn joins(&self, from: Place, to: Tile, reach: u32) -> bool {
        self.atlas.as_ref().is_none_or(|atlas| atlas.map(from.map).is_ok_and(|map| map.joins(from.tile, to, reach)))
    }

    /// A* over the passages. Gives those of the way in order, each with the fares so far. An adena counts as a step.
    fn search<'a>(
        &self,
        trip: &Trip,
        passages: &[&'a Passage],
        allows: impl Fn(&Passage, i64) -> bool,
    ) -> Option<Vec<(&'a Passage, i64)>> {
        let least_costs = least_costs(passages, trip.goal.map);
        let mut stages = vec![Stage { at: trip.from, steps: 0, fares: 0, before: None }];
        let mut frontier = BinaryHeap::from([Reverse((0, 0))]);
        // A place is worth coming to again only with more left for fares.
        let mut least_fares = FxHashMap::default();
        while let Some(Reverse((_, index))) = frontier.pop() {
            let Stage { at, steps, fares, .. } = stages[index];
            if least_fares.get(&at).is_some_and(|&least| least <= fares) {
                continue;
            }
            least_fares.insert(at, fares);
            if at.map == trip.goal.map && self.joins(at, trip.goal.tile, trip.reach) {
                return Some(way_to(&stages, index));
            }
            for &passage in passages.iter().filter(|passage| passage.from.map == at.map) {
                let Some(least_cost) = least_costs.get(&passage.to.map) else { continue };
                let fares = fares + passage.fare();
                // Only a step onto a portal opens it, so coming out on one is of no use.
                let is_under_foot = passage.from == at && passage.teleporter.is_none();
                if !is_under_foot && allows(passage, fares) && self.joins(at, passage.from.tile, passage.reach()) {
                    let steps = steps + u64::from(steps_between(at.tile, passage.from.tile)) + PASSAGE_COST;
                    frontier.push(Reverse((steps + fares.unsigned_abs() + least_cost, stages.len())));
                    stages.push(Stage { at: passage.to, steps, fares, before: Some((index, passage)) });
                }
            }
        }
        None
    }
}

fn way_to<'a>(stages: &[Stage<'a>], mut index: usize) -> Vec<(&'a Passage, i64)> {
    let mut way = Vec::new();
    while let Some((before, passage)) = stages[index].before {
        way.push((passage, stages[index].fares));
        index = before;
    }
    way.reverse();
    way
}

/// For each map from which passages lead to this one, the least that they cost.
fn least_costs(passages: &[&Passage], goal: i64) -> FxHashMap<i64, u64> {
    let mut sources: FxHashMap<i64, FxHashSet<i64>> = FxHashMap::default();
    for passage in passages {
        sources.entry(passage.to.map).or_default().insert(passage.from.map);
    }
    let costs = dijkstra_all(&goal, |map| sources.get(map).into_iter().flatten().map(|&map| (map, PASSAGE_COST)));
    costs.into_iter().map(|(map, (_, cost))| (map, cost)).chain([(goal, 0)]).collect()
}
