//! Finds the way from map to map.

use pathfinding::prelude::dijkstra;

use super::terrain::{NO_ZONE, Zone};
use super::{Atlas, Exit};
use crate::Outcome;
use crate::games::dofus::grid::Cell;
use crate::games::dofus::route::blocked;

const CROSSING_COST: u32 = 2;
/// An exit that faces a wall leaves it to the server where the bot lands.
const BLIND_CROSSING_COST: u32 = 3;

type Spot = (i64, Zone);

fn arrival(exit: &Exit) -> Spot {
    (exit.to, exit.zones.1)
}

fn cost(exit: &Exit) -> u32 {
    if exit.zones.1 == NO_ZONE { BLIND_CROSSING_COST } else { CROSSING_COST }
}

/// A way to any of some maps. It is searched for anew on each map, as a server may put the bot on another than expected.
pub(in crate::games::dofus) struct Journey {
    goals: Vec<i64>,
    /// No exit is tried twice from one map, so a journey ends even if the files are wrong about the server.
    tried: Vec<(i64, Exit)>,
}

impl Journey {
    pub fn new(goals: Vec<i64>) -> Journey {
        Journey { goals, tried: Vec::new() }
    }

    /// The exit to take next, or `None` on a map that is a goal.
    pub fn next(&mut self, atlas: &Atlas, map: i64, cell: Cell) -> Outcome<Option<Exit>> {
        if self.goals.contains(&map) {
            return Ok(None);
        }
        let Some(first) = self.first_exit(atlas, (map, atlas.terrain(map).zone(cell))) else {
            if let Some(exit) = self.first_exit(atlas, (map, NO_ZONE)) {
                return Err(blocked(format!("no way over map {map} leads to an exit to map {}", exit.to)));
            }
            let goals = self.goals.iter().map(i64::to_string).collect::<Vec<_>>().join(" or ");
            let advice = "list them in --game maps=FILE";
            return Err(blocked(format!("no known exits lead from map {map} to map {goals}; {advice}")));
        };
        self.tried.push((map, first.clone()));
        Ok(Some(first.clone()))
    }

    fn first_exit<'a>(&self, atlas: &'a Atlas, start: Spot) -> Option<&'a Exit> {
        let onwards = |&spot: &Spot| self.untried(atlas, spot).map(|exit| (arrival(exit), cost(exit)));
        let (way, _) = dijkstra(&start, onwards, |(map, _)| self.goals.contains(map))?;
        let next = *way.get(1)?;
        self.untried(atlas, start).find(|exit| arrival(exit) == next)
    }

    fn untried<'a>(&self, atlas: &'a Atlas, (map, zone): Spot) -> impl Iterator<Item = &'a Exit> {
        let exits = atlas.exits_from(map, zone);
        exits.filter(move |&exit| !self.tried.iter().any(|(from, tried)| *from == map && tried == exit))
    }
}
