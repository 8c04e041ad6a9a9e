//! All that the bots know of getting about, and the choice of portals and teleporters for a journey.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pathfinding::prelude::dijkstra_all;
use rustc_hash::FxHashMap;

use super::portals::{Passage, Place, Teleporter, describe, portal};
use super::terrain::Atlas;
use crate::kit::travel::{Chart, Start, Trip};
use crate::{Failure, Outcome, Tile, cause};

/// Over twice as many as a stock server has.
const MOST_REMEMBERED: usize = 4_000;
/// A way that the bot may not take is followed this far, to find what forbids it.
const MOST_EXPLAINED: usize = 20;

pub(super) type Plan = Start<Option<Arc<Teleporter>>>;

/// Shared by all bots.
#[derive(Debug, Default)]
pub(super) struct Ways {
    pub atlas: Option<Arc<Atlas>>,
    /// The most adena that one walk may spend.
    pub teleport_gold: u64,
    listed: Vec<Passage>,
    /// The portals that bots have gone through. `None` where a table lists them.
    remembered: Option<Mutex<Vec<Passage>>>,
}

/// Whom a journey is planned for.
pub(super) struct Traveller {
    /// `None` for a bot that does not track the world, and so cannot find an NPC.
    pub level: Option<i64>,
    pub gold: u64,
    /// Those that it has tried, and that did nothing.
    pub closed: Vec<Passage>,
}

impl Traveller {
    /// Why it cannot take this passage, whatever it pays.
    fn objection(&self, passage: &Passage) -> Option<String> {
        if self.closed.contains(passage) {
            return Some("is shut".into());
        }
        let levels = &passage.how.as_ref()?.levels;
        match self.level {
            None => Some("can be found only by a bot that tracks the world; call bot:track()".into()),
            Some(level) => (!levels.contains(&level)).then(|| format!("does not take characters of level {level}")),
        }
    }
}

pub(super) fn blocked(goal: Place, why: &str) -> Failure {
    Failure::new(cause::BLOCKED, format!("cannot walk to map {}: {why}", goal.map))
}

impl Ways {
    pub fn new(atlas: Option<Atlas>, listed: Vec<Passage>, teleport_gold: u64) -> Ways {
        let has_portals = listed.iter().any(|passage| passage.how.is_none());
        Ways { atlas: atlas.map(Arc::new), teleport_gold, listed, remembered: (!has_portals).then(Mutex::default) }
    }

    fn remembered(&self) -> Option<MutexGuard<'_, Vec<Passage>>> {
        Some(self.remembered.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// A step onto one place has taken a bot to the other.
    pub fn remember(&self, from: Place, to: Place) {
        self.forget(from);
        if let Some(mut portals) = self.remembered().filter(|portals| portals.len() < MOST_REMEMBERED) {
            portals.push(portal(from, to));
        }
    }

    /// What was taken for a portal may have been a scroll that was read during a step.
    pub fn forget(&self, from: Place) {
        if let Some(mut portals) = self.remembered() {
            portals.retain(|portal| portal.from != from);
        }
    }

    /// It may read many maps, so it is not for a thread with bots.
    pub fn plan(&self, trip: Trip, traveller: &Traveller) -> Outcome<Plan> {
        // The search passes over a map that cannot be read, but the user should hear of this one.
        if let Some(atlas) = &self.atlas {
            atlas.map(trip.from.map)?;
        }
        let remembered = self.remembered().as_deref().cloned().unwrap_or_default();
        let known: Vec<&Passage> = self.listed.iter().chain(&remembered).collect();
        let usable = known.iter().copied().filter(|it| it.fare <= trip.budget && traveller.objection(it).is_none());
        if let Some(plan) = self.search(trip, &usable.collect::<Vec<_>>()) {
            return Ok(plan);
        }
        let (x, y) = trip.goal.tile;
        let shut = traveller.closed.last().map(|passage| format!("{} is shut", describe(passage)));
        let why = match shut.or_else(|| self.hindrance(trip, traveller, &known)) {
            Some(why) => why,
            None if known.is_empty() => "no portals are known; set `maps`, and if need be `portal_table`".into(),
            None if trip.reach == u32::MAX => "no portals lead there".into(),
            None => format!("no portals lead to where {x}, {y} can be reached"),
        };
        Err(blocked(trip.goal, &why))
    }

    /// The first thing that stops this traveller on the way that anybody else would take.
    fn hindrance(&self, trip: Trip, traveller: &Traveller, known: &[&Passage]) -> Option<String> {
        let mut from = trip.from;
        let mut fares = 0;
        for _ in 0..MOST_EXPLAINED {
            let rest = Trip { from, budget: u64::MAX, ..trip };
            let Start::Through(passage) = self.search(rest, known)? else { return None };
            fares += passage.fare;
            let limit = if trip.budget < traveller.gold || fares > self.teleport_gold {
                format!("`teleport_gold` is {}", self.teleport_gold)
            } else {
                format!("the bot has {}", traveller.gold)
            };
            let too_dear = (fares > trip.budget).then(|| format!("brings the fares to {fares} adena, and {limit}"));
            if let Some(why) = traveller.objection(&passage).or(too_dear) {
                return Some(format!("{} {why}", describe(&passage)));
            }
            from = Place { map: passage.to_map, tile: passage.to_tile? };
        }
        None
    }

    /// A server has hundreds of maps, so those off the most direct ways are read only if walls bar all of these.
    fn search(&self, trip: Trip, passages: &[&Passage]) -> Option<Plan> {
        let passages_left = passages_left(passages, trip.goal.map);
        let chart = |is_direct: bool| {
            let helps = |it: &Passage| {
                let left = passages_left.get(&it.to_map);
                left.is_some() && (!is_direct || left < passages_left.get(&it.from.map))
            };
            let passages = passages.iter().copied().filter(|it| helps(it)).collect();
            Selection { atlas: self.atlas.as_deref(), passages, goal: trip.goal }
        };
        trip.plan(&chart(true)).or_else(|| trip.plan(&chart(false)))
    }
}

/// For each map from which passages lead to this one, how few of them do.
fn passages_left(passages: &[&Passage], goal: i64) -> FxHashMap<i64, u32> {
    let mut sources: FxHashMap<i64, Vec<(i64, u32)>> = FxHashMap::default();
    for passage in passages {
        sources.entry(passage.to_map).or_default().push((passage.from.map, 1));
    }
    let counts = dijkstra_all(&goal, |map| sources.get(map).into_iter().flatten().copied());
    counts.into_iter().map(|(map, (_, count))| (map, count)).chain([(goal, 0)]).collect()
}

/// The passages that one search may use.
struct Selection<'a> {
    atlas: Option<&'a Atlas>,
    passages: Vec<&'a Passage>,
    goal: Place,
}

impl Chart for Selection<'_> {
    type How = Option<Arc<Teleporter>>;

    fn passages(&self, map: i64) -> Vec<Passage> {
        self.passages.iter().copied().filter(|passage| passage.from.map == map).cloned().collect()
    }

    fn joins(&self, from: Place, to: Tile, reach: u32) -> bool {
        // Only a step onto a portal opens it, so coming out on one is of no use.
        let is_on_portal = reach == 0 && from.tile == to && from != self.goal;
        let is_joined = |atlas: &Atlas| atlas.map(from.map).is_ok_and(|map| map.joins(from.tile, to, reach));
        !is_on_portal && self.atlas.is_none_or(is_joined)
    }
}
