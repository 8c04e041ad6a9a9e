//! Finds the way from map to map. A search may go over all of a world's maps, so it runs in the background.

use std::sync::Arc;

use pathfinding::prelude::dijkstra;

use super::terrain::{NO_ZONE, Zone};
use super::{Atlas, Door, Exit};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::route::blocked;
use crate::kit::background::Background;
use crate::{Link, Outcome};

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

/// What a journey does next.
pub(in crate::games::dofus) enum Next {
    /// The bot is on one of the goals.
    Arrived,
    /// Ask again soon.
    Searching,
    Take(Hop),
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
    planner: Planner,
    /// With the spot that it starts from.
    search: Option<(Spot, Background<Outcome<Hop>>)>,
}

/// All that a search needs to know of its journey.
#[derive(Clone)]
struct Planner {
    goals: Vec<i64>,
    /// The maps with a zaap. With `None` the journey uses no element at all, and so no door.
    zaaps: Option<Vec<i64>>,
    /// No hop is tried twice from one map, so a journey ends even if the files are wrong about the server.
    tried: Vec<(i64, Hop)>,
}

impl Journey {
    /// It keeps to exits until it is told otherwise.
    pub fn new(goals: Vec<i64>) -> Journey {
        Journey { planner: Planner { goals, zaaps: None, tried: Vec::new() }, search: None }
    }

    /// From now on it may take doors, and zaaps between these maps.
    pub fn use_elements(&mut self, zaaps: Vec<i64>) {
        self.planner.zaaps = Some(zaaps);
    }

    pub fn next(&mut self, atlas: &Arc<Atlas>, map: i64, cell: Cell, link: &Link) -> Outcome<Next> {
        if self.planner.goals.contains(&map) {
            return Ok(Next::Arrived);
        }
        let start = (map, atlas.terrain(map).zone(cell));
        let under_way = self.search.take().filter(|(from, _)| *from == start).map(|(_, search)| search);
        let search = under_way.unwrap_or_else(|| {
            let planner = self.planner.clone();
            let atlas = atlas.clone();
            Background::start(link, move || planner.plan(&atlas, start))
        });
        let Some(hop) = search.take().transpose()? else {
            self.search = Some((start, search));
            return Ok(Next::Searching);
        };
        self.planner.tried.push((map, hop.clone()));
        Ok(Next::Take(hop))
    }
}

impl Planner {
    fn plan(&self, atlas: &Atlas, start: Spot) -> Outcome<Hop> {
        if let Some(first) = self.first_hop(atlas, start) {
            return Ok(first.hop());
        }
        let (map, _) = start;
        if let Some(Candidate::Exit(exit)) = self.first_hop(atlas, (map, NO_ZONE)) {
            return Err(blocked(format!("no way over map {map} leads to an exit to map {}", exit.to)));
        }
        let goals = self.goals.iter().map(i64::to_string).collect::<Vec<_>>().join(" or ");
        let advice = "list them in --game maps=FILE";
        Err(blocked(format!("no known exits lead from map {map} to map {goals}; {advice}")))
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
