//! Chooses a walk's steps: over one map, or from portal to portal and then over the last.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::portals::Place;
use super::terrain::Atlas;
use crate::route::{NO_WAY, SLICE_EVERY, neighbour};
use crate::world::{Entity, Kind, World};
use crate::{Failure, Goal, Link, NextStep, Outcome, Position, Tile, TileRoute, cause};

/// A portal that has not moved the bot by then is shut, as a ship's is without a ticket.
const PORTAL_PATIENCE: Duration = Duration::from_secs(5);
/// No journey needs as many, unless the server's portals lead elsewhere than the table says.
const MOST_PORTALS: usize = 200;

pub(super) struct Walk {
    /// The map that it ends on.
    map: i64,
    /// Its last stretch.
    last: TileRoute,
    /// `None` unless it began on another map.
    journey: Option<Box<Journey>>,
    /// It has nothing to do before this.
    pub resumes_at: Option<Instant>,
}

#[derive(Default)]
struct Journey {
    leg: Leg,
    closed: Vec<Place>,
    portals_tried: usize,
}

#[derive(Default)]
enum Leg {
    #[default]
    Unplanned,
    ToPortal(Place, TileRoute),
    InPortal(Place),
    Last,
}

impl Walk {
    pub fn new(from: Place, goal: Goal) -> Walk {
        let map = goal.map().unwrap_or(from.map);
        let journey = (map != from.map).then(Box::default);
        Walk { map, last: TileRoute::new(from.tile, goal), journey, resumes_at: None }
    }

    pub fn is_searching(&self) -> bool {
        self.resumes_at.is_some()
    }

    pub fn ends_at(&self, place: Place) -> bool {
        place.map == self.map && self.last.is_goal(place.tile)
    }

    /// The server has taken the bot from this place. Returns whether the walk meant it to.
    pub fn goes_on_from(&mut self, left: Place) -> bool {
        let Some(journey) = &mut self.journey else { return false };
        self.resumes_at = None;
        matches!(std::mem::take(&mut journey.leg), Leg::ToPortal(portal, _) | Leg::InPortal(portal) if portal == left)
    }

    pub fn next(&mut self, at: Place, atlas: Option<&Atlas>, link: &Link) -> Outcome<NextStep> {
        let mut pause = SLICE_EVERY;
        let goal = Place { map: self.map, tile: self.last.goal() };
        let next = match self.journey.as_deref_mut() {
            None | Some(Journey { leg: Leg::Last, .. }) => next_step(&mut self.last, at, atlas, link)?,
            Some(journey) => {
                let next = journey.next(at, goal, self.last.reach(), atlas, link)?;
                if matches!(journey.leg, Leg::InPortal(_)) {
                    pause = PORTAL_PATIENCE;
                }
                next
            }
        };
        self.resumes_at = (next == NextStep::Searching).then(|| link.now() + pause);
        Ok(next)
    }
}

impl Journey {
    fn next(&mut self, at: Place, goal: Place, reach: u32, atlas: Option<&Atlas>, link: &Link) -> Outcome<NextStep> {
        match &mut self.leg {
            Leg::ToPortal(portal, route) => match next_step(route, at, atlas, link)? {
                NextStep::Arrived => self.leg = Leg::InPortal(*portal),
                next => return Ok(next),
            },
            &mut Leg::InPortal(portal) => {
                self.closed.push(portal);
                self.leg = Leg::Unplanned;
            }
            Leg::Unplanned | Leg::Last => self.leg = self.plan(at, goal, reach, atlas)?,
        }
        Ok(NextStep::Searching)
    }

    fn plan(&mut self, at: Place, goal: Place, reach: u32, atlas: Option<&Atlas>) -> Outcome<Leg> {
        let blocked = |why: &str| Failure::new(cause::BLOCKED, format!("cannot walk to map {}: {why}", goal.map));
        let atlas = atlas.filter(|atlas| !atlas.portals.is_empty());
        let atlas = atlas.ok_or_else(|| blocked("no portals are known; set `maps`, and if need be `portal_table`"))?;
        // The search passes over a map that cannot be read, but the user should hear of this one.
        atlas.map(at.map)?;
        self.portals_tried += 1;
        if self.portals_tried > MOST_PORTALS {
            return Err(blocked("the server's portals do not lead where portal_table says"));
        }
        let Some(portals) = atlas.portals_between(at, goal, reach, &self.closed) else {
            return Err(match self.closed.last() {
                Some(Place { map, tile: (x, y) }) => blocked(&format!("the portal at {x}, {y} of map {map} is shut")),
                None if reach == u32::MAX => blocked("no portals lead there"),
                None => blocked(&format!("no portals lead to where {}, {} can be reached", goal.tile.0, goal.tile.1)),
            });
        };
        Ok(portals.first().map_or(Leg::Last, |&portal| {
            Leg::ToPortal(portal, TileRoute::new(at.tile, Goal::To(Position::at(portal.tile.0, portal.tile.1))))
        }))
    }
}

/// The server lets a player through anything, so it is for the bot to go around what a real client would.
fn next_step(route: &mut TileRoute, at: Place, atlas: Option<&Atlas>, link: &Link) -> Outcome<NextStep> {
    let map = atlas.map(|atlas| atlas.map(at.map)).transpose()?;
    let portal = Some(route.goal()).filter(|&goal| map.as_ref().is_some_and(|map| map.is_portal(goal)));
    // Players do not count: all new ones stand on one tile.
    let blocks = |entity: &&Entity| !entity.dead && matches!(entity.kind, Kind::Monster | Kind::Npc);
    let in_the_way = link.world().into_iter().flat_map(World::entities).filter(blocks);
    let taken: FxHashSet<Tile> = in_the_way.map(|it| (it.position.x as i32, it.position.y as i32)).collect();
    let can_step = |from, direction| {
        let to = neighbour(from, direction);
        let is_on_grid = u16::try_from(to.0).is_ok() && u16::try_from(to.1).is_ok();
        is_on_grid && (Some(to) == portal || map.as_ref().is_none_or(|map| map.can_step(from, direction)))
    };
    let was_searching = route.is_searching();
    let next = route.advance(at.tile, can_step, |tile| taken.contains(&tile) && Some(tile) != portal)?;
    // A search would try a million tiles of the mainland to find that out.
    let is_long = next == NextStep::Searching && !was_searching;
    if is_long && map.is_some_and(|map| !map.joins(at.tile, route.goal(), route.reach())) {
        return Err(route.blocked(NO_WAY));
    }
    Ok(next)
}
