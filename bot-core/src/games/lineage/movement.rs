//! Where the bot is. The server neither confirms nor corrects a step, so the bot counts its own.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::Settings;
use super::packets::{Object, Step, Stepped};
use crate::route::neighbour;
use crate::world::{Entity, Kind, World};
use crate::{Direction, Goal, Link, Outcome, Position, Tile, TileRoute};

const TAIWAN: i64 = 3;
const TAIWAN_HEADING_MASK: u8 = 0x49;
const SLOWED: i64 = 2;

#[derive(Default)]
pub(super) struct Movement {
    pub map: i64,
    at: Option<Tile>,
    pub heading: u8,
    heading_mask: u8,
    /// False between a map packet and the position that follows it, and while dead.
    is_placed: bool,
    is_held: bool,
    is_slowed: bool,
    /// When the last step ends.
    pub busy_until: Option<Instant>,
    route: Option<Box<TileRoute>>,
}

impl Movement {
    pub fn position(&self) -> Option<Position> {
        self.at.map(|(x, y)| Position { map: Some(self.map), ..Position::at(x, y) })
    }

    pub fn set_language(&mut self, language: i64) {
        self.heading_mask = if language == TAIWAN { TAIWAN_HEADING_MASK } else { 0 };
    }

    pub fn set_speed(&mut self, speed: i64) {
        self.is_slowed = speed == SLOWED;
    }

    /// Follows `S_PARALYSIS`, whose kinds come in pairs: a start and its end.
    pub fn set_paralysis(&mut self, kind: i64) {
        if let 2..=5 | 10..=13 | 22..=25 = kind {
            self.is_held = kind % 2 == 0;
        }
    }

    pub fn set_placed(&mut self, is_placed: bool) {
        self.is_placed = is_placed;
        self.is_held = false;
    }

    /// The server is about to put the bot somewhere. A walk ends: well, if its last step was onto a portal.
    pub fn enter_map(&mut self, map: i64, link: &mut Link) {
        self.map = map;
        self.is_placed = false;
        let failure = link.relocated("the server moved the bot");
        let (Some(mut route), Some(at)) = (self.route.take(), self.at) else { return };
        let outcome = match route.next(at, |_| true) {
            Ok(None) => Ok(()),
            _ => Err(failure),
        };
        link.arrived(outcome);
    }

    /// The bot's own `S_CHARPACK`. One that only changes its looks may have crossed a step on the way.
    pub fn shown(&mut self, own: Object, link: &Link) {
        if !self.is_placed || !self.is_stepping(link) {
            self.at = Some((own.x() as i32, own.y() as i32));
            self.heading = own.heading() as u8;
        }
        self.is_placed = true;
        self.set_speed(own.speed());
    }

    pub fn walk(&mut self, goal: Option<Goal>) {
        self.route = goal.map(|goal| Box::new(TileRoute::new(self.at.unwrap_or_default(), goal)));
    }

    fn can_walk(&self) -> bool {
        self.route.is_some() && self.is_placed && !self.is_held
    }

    fn is_stepping(&self, link: &Link) -> bool {
        self.busy_until.is_some_and(|time| time > link.now())
    }

    pub fn due(&self) -> Option<Instant> {
        self.busy_until.filter(|_| self.can_walk())
    }

    pub fn tick(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        if !self.can_walk() || self.is_stepping(link) {
            return Ok(());
        }
        let (Some(route), Some((x, y))) = (&mut self.route, self.at) else { return Ok(()) };
        match next_step(route, (x, y), self.map, settings, link) {
            Ok(Some(direction)) => {
                self.stepped((x, y), direction, settings.limits.step, link);
                link.send(Step { x, y, heading: self.heading ^ self.heading_mask })
            }
            ending => {
                self.route = None;
                link.arrived(ending.map(drop));
                Ok(())
            }
        }
    }

    /// The pace counts from now, so that steps never bunch up after a stall.
    fn stepped(&mut self, from: Tile, direction: Direction, pace: Duration, link: &Link) {
        self.at = Some(neighbour(from, direction));
        self.heading = direction as u8;
        self.busy_until = Some(link.now() + if self.is_slowed { pace * 4 / 3 } else { pace });
    }

    /// The script has sent `C_MOVECHAR` itself. A Taiwan server ignores its coordinates, and the others believe them.
    pub fn script_stepped(&mut self, step: Stepped, settings: &Settings, link: &Link) {
        let stated = (step.x() as i32, step.y() as i32);
        let from = self.at.filter(|_| self.heading_mask != 0).unwrap_or(stated);
        let heading = step.heading() as u8 ^ self.heading_mask;
        if let Some(&(_, direction)) = Direction::ALL.get(usize::from(heading)) {
            self.stepped(from, direction, settings.limits.step, link);
        }
    }
}

/// The server lets a player through anything, so it is for the bot to go around what a real client would.
fn next_step(
    route: &mut TileRoute,
    at: Tile,
    map: i64,
    settings: &Settings,
    link: &Link,
) -> Outcome<Option<Direction>> {
    let map = settings.atlas.as_ref().map(|atlas| atlas.map(map)).transpose()?;
    // Players do not count: all new ones stand on one tile.
    let blocks = |entity: &&Entity| !entity.dead && matches!(entity.kind, Kind::Monster | Kind::Npc);
    let in_the_way = link.world().into_iter().flat_map(World::entities).filter(blocks);
    let occupied: FxHashSet<Tile> = in_the_way.map(|it| (it.position.x as i32, it.position.y as i32)).collect();
    route.next_by(at, |from, direction| {
        let to = neighbour(from, direction);
        let is_on_grid = u16::try_from(to.0).is_ok() && u16::try_from(to.1).is_ok();
        is_on_grid && !occupied.contains(&to) && map.as_ref().is_none_or(|map| map.can_step(from, direction))
    })
}
