//! Chooses the next exit or teleporter of a journey. It reads maps, so it runs in the background.

use std::sync::Arc;

use super::atlas::Atlas;
use super::dialogue::TALKING_REACH;
use super::maps::{Cell, Terrain};
use crate::kit::route::neighbour;
use crate::kit::travel::{Chart, Passage, Place, Start, Trip};
use crate::{Direction, Goal, Position, Tile};

/// How many maps the server is asked about at a time.
const MOST_QUESTIONS: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum How {
    Exit,
    /// Asking an NPC for these pages.
    Talk(Arc<[String]>),
}

pub(super) enum Plan {
    /// No more passages are needed.
    OnFoot,
    /// Walk to the goal, and take the passage.
    Take(Passage<How>, Goal),
    /// No way is known, but the server has yet to be asked for the exits of these maps.
    Ask(Vec<i64>),
    /// Only teleporters lead there, for more than may be spent.
    TooDear,
    NoWay,
}

pub(super) struct Planner {
    pub atlas: Arc<Atlas>,
    /// What has failed on this journey.
    pub closed: Vec<Passage<How>>,
    /// The maps that the server has been asked about on this journey.
    pub asked: Vec<i64>,
}

impl Planner {
    pub fn plan(&self, trip: Trip) -> Plan {
        match trip.plan(self) {
            Some(Start::OnFoot) => Plan::OnFoot,
            Some(Start::Through(passage)) => {
                let goal = self.approach(trip.from, &passage);
                Plan::Take(passage, goal)
            }
            None => {
                // A request for a map that does not exist crashes Crystal, so only those that it named are asked for.
                let is_unlisted = |map: &i64| !self.atlas.area(*map).is_listed && !self.asked.contains(map);
                let unlisted: Vec<i64> = trip.maps_in_reach(self).filter(is_unlisted).take(MOST_QUESTIONS).collect();
                if !self.atlas.has_database && !unlisted.is_empty() {
                    Plan::Ask(unlisted)
                } else if (Trip { budget: u64::MAX, ..trip }).plan(self).is_some() {
                    Plan::TooDear
                } else {
                    Plan::NoWay
                }
            }
        }
    }

    fn approach(&self, from: Place, passage: &Passage<How>) -> Goal {
        let position = |(x, y): Tile| Position::at(x, y);
        if passage.how != How::Exit {
            return Goal::Near(position(passage.from.tile), passage.reach.into());
        } else if passage.from != from {
            return Goal::To(position(passage.from.tile));
        }
        // Only a step onto an exit opens it, so a bot that stands on one steps off first.
        let exits = &self.atlas.area(from.map).exits;
        let is_open = |tile| self.terrain(from.map).is_none_or(|terrain| terrain.cell(tile) != Cell::Wall);
        let mut beside = Direction::ALL.into_iter().map(|(_, direction)| neighbour(from.tile, direction));
        Goal::To(position(beside.find(|&tile| is_open(tile) && !exits.contains_key(&tile)).unwrap_or(from.tile)))
    }

    fn terrain(&self, map: i64) -> Option<&Terrain> {
        self.atlas.terrain.as_ref()?.terrain(self.atlas.area(map).file.as_ref()?).ok()
    }
}

impl Chart for Planner {
    type How = How;

    fn passages(&self, map: i64) -> Vec<Passage<How>> {
        let area = self.atlas.area(map);
        let exits = area.exits.iter().map(|(&tile, exit)| Passage {
            from: Place { map, tile },
            reach: 0,
            to_map: exit.to_map,
            to_tile: exit.to_tile,
            fare: 0,
            how: How::Exit,
        });
        let teleports = area.teleports.iter().map(|teleport| Passage {
            from: Place { map, tile: teleport.npc },
            reach: TALKING_REACH,
            to_map: teleport.to_map,
            to_tile: teleport.to_tile,
            fare: teleport.fare,
            how: How::Talk(teleport.keys.clone()),
        });
        exits.chain(teleports).filter(|passage| !self.closed.contains(passage)).collect()
    }

    /// A map whose file is missing or damaged leads nowhere, since a walk on it would fail.
    fn joins(&self, from: Place, to: Tile, reach: u32) -> bool {
        let area = self.atlas.area(from.map);
        let (Some(maps), Some(file)) = (&self.atlas.terrain, &area.file) else { return true };
        maps.terrain(file).is_ok_and(|terrain| terrain.joins(from.tile, to, reach))
    }
}
