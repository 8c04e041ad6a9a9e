//! Finds the way from map to map.

use pathfinding::prelude::dijkstra;

use super::terrain::{NO_ZONE, Zone};
use super::{Atlas, Door, Exit};
use crate::Outcome;
use crate::games::dofus::grid::Cell;
use crate::games::dofus::route::blocked;

const CROSSING_COST: u32 = 2;
/// An exit that faces a wall leaves it to the server where the bot lands.
const BLIND_CROSSING_COST: u32 = 3;
/// A zaap costs kamas, so it has to save more than three maps.
const ZAAP_COST: u32 = 7;

/// One change of maps.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::games::dofus) enum Hop {
    Exit(Exit),
    Door(Door),
    /// To this map.
    Zaap(i64),
}

/// A [`Hop`] that a search is considering.
#[derive(Clone, Copy)]
enum Candidate<'a> {
    Exit(&'a Exit),
    Door(Door),
    Zaap(i64),
}

type Spot = (i64, Zone);

impl Candidate<'_> {
    fn arrival_and_cost(self) -> (Spot, u32) {
        match self {
            Candidate::Exit(exit) if exit.zones.1 == NO_ZONE => ((exit.to, NO_ZONE), BLIND_CROSSING_COST),
            Candidate::Exit(exit) => ((exit.to, exit.zones.1), CROSSING_COST),
            Candidate::Door(door) => ((door.to, NO_ZONE), CROSSING_COST),
            Candidate::Zaap(map) => ((map, NO_ZONE), ZAAP_COST),
        }
    }

    fn hop(self) -> Hop {
        match self {
            Candidate::Exit(exit) => Hop::Exit(exit.clone()),
            Candidate::Door(door) => Hop::Door(door),
            Candidate::Zaap(map) => Hop::Zaap(map),
        }
    }
}

/// A way to any of some maps. It is searched for anew on each map, as a server may put the bot on another than expected.
pub(in crate::games::dofus) struct Journey {
    goals: Vec<i64>,
    /// The maps with a zaap. With `None` the journey uses no element at all, and so no door.
    zaaps: Option<Vec<i64>>,
    /// No hop is tried twice from one map, so a journey ends even if the files are wrong about the server.
    tried: Vec<(i64, Hop)>,
}

impl Journey {
    /// It keeps to exits until it is told otherwise.
    pub fn new(goals: Vec<i64>) -> Journey {
        Journey { goals, zaaps: None, tried: Vec::new() }
    }

    /// From now on it may take doors, and zaaps between these maps.
    pub fn use_elements(&mut self, zaaps: Vec<i64>) {
        self.zaaps = Some(zaaps);
    }

    /// What to do next, or `None` on a map that is a goal.
    pub fn next(&mut self, atlas: &Atlas, map: i64, cell: Cell) -> Outcome<Option<Hop>> {
        if self.goals.contains(&map) {
            return Ok(None);
        }
        let Some(first) = self.first_hop(atlas, (map, atlas.terrain(map).zone(cell))) else {
            if let Some(Candidate::Exit(exit)) = self.first_hop(atlas, (map, NO_ZONE)) {
                return Err(blocked(format!("no way over map {map} leads to an exit to map {}", exit.to)));
            }
            let goals = self.goals.iter().map(i64::to_string).collect::<Vec<_>>().join(" or ");
            let advice = "list them in --game maps=FILE";
            return Err(blocked(format!("no known exits lead from map {map} to map {goals}; {advice}")));
        };
        self.tried.push((map, first.hop()));
        Ok(Some(first.hop()))
    }

    fn first_hop<'a>(&self, atlas: &'a Atlas, start: Spot) -> Option<Candidate<'a>> {
        let onwards = |&spot: &Spot| self.candidates(atlas, spot).map(Candidate::arrival_and_cost);
        let (way, _) = dijkstra(&start, onwards, |(map, _)| self.goals.contains(map))?;
        let next = *way.get(1)?;
        let leading_there = self.candidates(atlas, start).filter(|it| it.arrival_and_cost().0 == next);
        leading_there.min_by_key(|it| it.arrival_and_cost().1)
    }

    fn candidates<'a>(&self, atlas: &'a Atlas, (map, zone): Spot) -> impl Iterator<Item = Candidate<'a>> {
        let exits = atlas.exits_from(map, zone).map(Candidate::Exit);
        let doors = atlas.maps.get(&map).filter(|_| self.zaaps.is_some()).into_iter().flat_map(|map| &map.doors);
        let zaaps = self.zaaps.iter().filter(move |zaaps| zaaps.contains(&map)).flatten();
        let all = exits.chain(doors.map(|&door| Candidate::Door(door))).chain(zaaps.map(|&to| Candidate::Zaap(to)));
        all.filter(move |candidate| !self.was_tried(map, *candidate))
    }

    fn was_tried(&self, map: i64, candidate: Candidate) -> bool {
        self.tried.iter().any(|(from, hop)| match (hop, candidate) {
            // A zaap that one list lacks is missing from every other too.
            (Hop::Zaap(tried), Candidate::Zaap(to)) => *tried == to,
            _ => *from == map && *hop == candidate.hop(),
        })
    }
}
