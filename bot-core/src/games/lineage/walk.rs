//! Chooses a walk's steps: over one map, or by portals and teleporters and then over the last.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::packets::Choose;
use super::portals::{Passage, Place, Teleporter};
use super::terrain::Map;
use super::ways::{Plan, Traveller, Ways, blocked};
use crate::games::fields::raw_field;
use crate::kit::background::{Background, LOOK_EVERY};
use crate::kit::travel::{Start, Trip};
use crate::route::{NO_WAY, SLICE_EVERY, neighbour, steps_between};
use crate::world::{Entity, Kind, World};
use crate::{Direction, Goal, Link, NextStep, Outcome, Position, Tile, TileRoute};

/// A portal that has not moved the bot by then is shut, as a ship's is without a ticket.
const PORTAL_PATIENCE: Duration = Duration::from_secs(5);
/// No journey needs as many, unless the server's portals lead elsewhere than the table says.
const MOST_PORTALS: usize = 200;

pub(super) struct Walk {
    /// The map that it ends on.
    map: i64,
    last: Stretch,
    /// `None` unless it began on another map.
    journey: Option<Box<Journey>>,
    /// It has nothing to do before this.
    pub resumes_at: Option<Instant>,
}

enum Next {
    Go(Direction),
    Wait(Duration),
    Arrived,
}

#[derive(Default)]
struct Journey {
    leg: Leg,
    closed: Vec<Passage>,
    portals_tried: usize,
    fares_paid: u64,
}

#[derive(Default)]
enum Leg {
    #[default]
    Unplanned,
    Planning(Background<Outcome<Plan>>),
    To(Passage, Box<Stretch>),
    /// The NPC should come into view by that time.
    Seeking(Passage, Arc<Teleporter>, Instant),
    /// The server should move the bot now.
    In(Passage),
    Last,
}

impl Walk {
    pub fn new(from: Place, goal: Goal) -> Walk {
        let map = goal.map().unwrap_or(from.map);
        let journey = (map != from.map).then(Box::default);
        Walk { map, last: Stretch::new(from.tile, goal), journey, resumes_at: None }
    }

    pub fn is_searching(&self) -> bool {
        self.resumes_at.is_some()
    }

    pub fn ends_at(&self, place: Place) -> bool {
        place.map == self.map && self.last.route.is_goal(place.tile)
    }

    /// The server has taken the bot from one place to the other. Returns whether the walk meant it to.
    pub fn goes_on(&mut self, left: Place, reached: Place) -> bool {
        let Some(journey) = &mut self.journey else { return false };
        self.resumes_at = None;
        match std::mem::take(&mut journey.leg) {
            Leg::In(passage) => {
                journey.fares_paid += passage.fare;
                true
            }
            // Portals come in rows, and a bot that remembers only one of a row may step on another first.
            Leg::To(Passage { from, to_map, how: None, .. }, _) => {
                from == left || (to_map == reached.map && steps_between(from.tile, left.tile) == 1)
            }
            _ => false,
        }
    }

    pub fn next(&mut self, at: Place, ways: &Arc<Ways>, link: &mut Link) -> Outcome<NextStep> {
        let goal = Place { map: self.map, tile: self.last.route.goal() };
        let next = match self.journey.as_deref_mut() {
            None | Some(Journey { leg: Leg::Last, .. }) => self.last.next(at, ways, link)?,
            Some(journey) => journey.next(at, goal, self.last.route.reach(), ways, link)?,
        };
        self.resumes_at = None;
        Ok(match next {
            Next::Go(direction) => NextStep::Go(direction),
            Next::Arrived => NextStep::Arrived,
            Next::Wait(pause) => {
                self.resumes_at = Some(link.now() + pause);
                NextStep::Searching
            }
        })
    }
}

impl Journey {
    fn next(&mut self, at: Place, goal: Place, reach: u32, ways: &Arc<Ways>, link: &mut Link) -> Outcome<Next> {
        self.leg = match &mut self.leg {
            Leg::Unplanned | Leg::Last => self.plan(at, goal, reach, ways, link)?,
            Leg::Planning(task) => match task.take().transpose()? {
                None => return Ok(Next::Wait(LOOK_EVERY)),
                Some(Start::OnFoot) => Leg::Last,
                Some(Start::Through(passage)) => Leg::to(at.tile, passage.from.tile, passage),
            },
            Leg::To(passage, stretch) => match (stretch.next(at, ways, link)?, &passage.how) {
                (Next::Arrived, None) => Leg::In(passage.clone()),
                (Next::Arrived, Some(npc)) => Leg::Seeking(passage.clone(), npc.clone(), link.now() + PORTAL_PATIENCE),
                (next, _) => return Ok(next),
            },
            Leg::Seeking(passage, teleporter, until) => match find(teleporter, at.tile, link) {
                Some((object_id, tile)) if steps_between(at.tile, tile) <= passage.reach => {
                    link.send(Choose { object_id, action: &teleporter.action })?;
                    Leg::In(passage.clone())
                }
                Some((_, tile)) => Leg::to(at.tile, tile, passage.clone()),
                None if link.now() < *until => return Ok(Next::Wait(LOOK_EVERY)),
                None => {
                    self.closed.push(passage.clone());
                    Leg::Unplanned
                }
            },
            Leg::In(passage) => {
                ways.forget(passage.from);
                self.closed.push(passage.clone());
                Leg::Unplanned
            }
        };
        Ok(Next::Wait(if matches!(self.leg, Leg::In(_)) { PORTAL_PATIENCE } else { SLICE_EVERY }))
    }

    fn plan(&mut self, from: Place, goal: Place, reach: u32, ways: &Arc<Ways>, link: &Link) -> Outcome<Leg> {
        self.portals_tried += 1;
        if self.portals_tried > MOST_PORTALS {
            return Err(blocked(goal, "the server's portals do not lead where portal_table says"));
        }
        let status = link.world().map(|world| &world.status);
        let gold = status.and_then(|status| status.gold?.try_into().ok()).unwrap_or(0);
        let trip = Trip { from, goal, reach, budget: ways.teleport_gold.saturating_sub(self.fares_paid).min(gold) };
        let level = status.map(|status| status.level.unwrap_or(1));
        let traveller = Traveller { level, gold, closed: self.closed.clone() };
        let ways = ways.clone();
        Ok(Leg::Planning(Background::start(link, move || ways.plan(trip, &traveller))))
    }
}

impl Leg {
    fn to(from: Tile, (x, y): Tile, passage: Passage) -> Leg {
        let goal = Goal::Near(Position::at(x, y), passage.reach.into());
        Leg::To(passage, Box::new(Stretch::new(from, goal)))
    }
}

/// The id and the tile of the nearest such NPC in view.
fn find(teleporter: &Teleporter, at: Tile, link: &Link) -> Option<(i64, Tile)> {
    let is_it = |entity: &&Entity| {
        entity.kind != Kind::Player
            && raw_field(&entity.raw, "gfx").as_i64() == Some(teleporter.gfx)
            && raw_field(&entity.raw, "name").as_str().map(str::trim) == Some(&*teleporter.sent_name)
    };
    let found = link.world()?.entities().filter(is_it).map(|entity| (entity.id, entity.position.tile()));
    found.min_by_key(|&(_, tile)| steps_between(at, tile))
}

/// A walk over one map.
struct Stretch {
    route: TileRoute,
    reading: Option<Background<Outcome<Arc<Map>>>>,
    /// Whether walls leave any way, which a search of the mainland would try a million tiles to find out.
    checking: Option<Background<bool>>,
}

impl Stretch {
    fn new(from: Tile, goal: Goal) -> Stretch {
        Stretch { route: TileRoute::new(from, goal), reading: None, checking: None }
    }

    fn next(&mut self, at: Place, ways: &Ways, link: &Link) -> Outcome<Next> {
        let Some(atlas) = &ways.atlas else { return self.step(at.tile, None, link) };
        let map = match atlas.map_if_read(at.map).transpose()? {
            Some(map) => map,
            None => {
                let atlas = atlas.clone();
                let read = || Background::start(link, move || atlas.map(at.map));
                let Some(map) = self.reading.get_or_insert_with(read).take().transpose()? else {
                    return Ok(Next::Wait(LOOK_EVERY));
                };
                map
            }
        };
        self.reading = None;
        let was_searching = self.route.is_searching();
        let next = self.step(at.tile, Some(&map), link)?;
        if self.route.is_searching() && !was_searching {
            let goal = self.route.goal();
            let reach = self.route.reach();
            self.checking = Some(Background::start(link, move || map.joins(at.tile, goal, reach)));
        }
        match self.checking.as_ref().and_then(Background::take) {
            Some(false) if self.route.is_searching() => return Err(self.route.blocked(NO_WAY)),
            Some(_) => self.checking = None,
            None => {}
        }
        Ok(next)
    }

    /// The server lets a player through anything, so it is for the bot to go around what a real client would.
    fn step(&mut self, at: Tile, map: Option<&Map>, link: &Link) -> Outcome<Next> {
        let portal = Some(self.route.goal()).filter(|&goal| map.is_some_and(|map| map.is_portal(goal)));
        // Players do not count: all new ones stand on one tile.
        let blocks = |entity: &&Entity| !entity.dead && matches!(entity.kind, Kind::Monster | Kind::Npc);
        let in_the_way = link.world().into_iter().flat_map(World::entities).filter(blocks);
        let taken: FxHashSet<Tile> = in_the_way.map(|entity| entity.position.tile()).collect();
        let can_step = |from, direction| {
            let to = neighbour(from, direction);
            let is_on_grid = u16::try_from(to.0).is_ok() && u16::try_from(to.1).is_ok();
            is_on_grid && (Some(to) == portal || map.is_none_or(|map| map.can_step(from, direction)))
        };
        Ok(match self.route.advance(at, can_step, |tile| taken.contains(&tile) && Some(tile) != portal)? {
            NextStep::Go(direction) => Next::Go(direction),
            NextStep::Searching => Next::Wait(SLICE_EVERY),
            NextStep::Arrived => Next::Arrived,
        })
    }
}
