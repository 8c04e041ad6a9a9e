//! Where the bot is. The server neither confirms nor corrects a step, so the bot counts its own.

use std::time::Instant;

use super::packets::{Object, Step, Stepped};
use super::portals::Place;
use super::speed::Speed;
use super::walk::Walk;
use super::{Settings, doors};
use crate::route::neighbour;
use crate::{Direction, Goal, Link, NextStep, Outcome, Position, Tile};

const TAIWAN: i64 = 3;
const TAIWAN_HEADING_MASK: u8 = 0x49;

#[derive(Default)]
pub(super) struct Movement {
    /// The map that the server is describing. The bot's own place follows a moment later.
    pub map: i64,
    at: Option<Place>,
    pub heading: u8,
    heading_mask: u8,
    /// False between a map packet and the position that follows it, and while dead.
    is_placed: bool,
    pub is_held: bool,
    pub speed: Speed,
    /// When the last step ends.
    pub busy_until: Option<Instant>,
    walk: Option<Box<Walk>>,
    /// The server has named a map, and has yet to say where on it the bot is.
    is_arriving: bool,
}

impl Movement {
    pub fn position(&self) -> Option<Position> {
        self.at.map(|Place { map, tile: (x, y) }| Position { map: Some(map), ..Position::at(x, y) })
    }

    pub fn set_language(&mut self, language: i64) {
        self.heading_mask = if language == TAIWAN { TAIWAN_HEADING_MASK } else { 0 };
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

    /// The server is about to put the bot somewhere.
    pub fn enter_map(&mut self, map: i64) {
        self.map = map;
        self.is_placed = false;
        self.is_arriving = true;
    }

    /// The bot's own `S_CHARPACK`. One that only changes its looks may have crossed a step on the way.
    pub fn shown(&mut self, own: Object, settings: &Settings, link: &mut Link) {
        let left = self.at;
        if !self.is_placed || !self.is_stepping(link) {
            self.at = Some(Place { map: self.map, tile: (own.x() as i32, own.y() as i32) });
            self.heading = own.heading() as u8;
        }
        self.is_placed = true;
        self.speed.shown(own);
        if std::mem::take(&mut self.is_arriving) {
            self.teleported(left, settings, link);
        }
    }

    /// A walk ends, unless it was to go through this portal and on. It ends well if the portal was its goal.
    fn teleported(&mut self, left: Option<Place>, settings: &Settings, link: &mut Link) {
        let failure = link.relocated("the server moved the bot");
        let walk = self.walk.take();
        let (Some(left), Some(reached)) = (left, self.at) else { return };
        if left.map != reached.map && self.is_stepping(link) {
            settings.ways.remember(left, reached);
        }
        let Some(mut walk) = walk else { return };
        if walk.goes_on(left, reached) {
            self.walk = Some(walk);
        } else {
            link.arrived(if walk.ends_at(left) { Ok(()) } else { Err(failure) });
        }
    }

    pub fn walk(&mut self, goal: Option<Goal>) {
        self.walk = goal.map(|goal| Box::new(Walk::new(self.at.unwrap_or_default(), goal)));
    }

    pub fn is_searching(&self) -> bool {
        self.walk.as_ref().is_some_and(|walk| walk.is_searching())
    }

    fn can_walk(&self) -> bool {
        self.walk.is_some() && self.is_placed && !self.is_held
    }

    fn is_stepping(&self, link: &Link) -> bool {
        self.busy_until.is_some_and(|time| time > link.now())
    }

    pub fn due(&self) -> Option<Instant> {
        self.busy_until.max(self.walk.as_ref()?.resumes_at).filter(|_| self.can_walk())
    }

    pub fn tick(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        if !self.can_walk() || self.due().is_some_and(|time| time > link.now()) {
            return Ok(());
        }
        let (Some(walk), Some(at)) = (&mut self.walk, self.at) else { return Ok(()) };
        match walk.next(at, &settings.ways, link) {
            Ok(NextStep::Go(direction)) => {
                let (x, y) = at.tile;
                self.stepped(at.tile, direction, settings, link);
                doors::open_at(neighbour(at.tile, direction), link)?;
                return link.send(Step { x, y, heading: self.heading ^ self.heading_mask });
            }
            Ok(NextStep::Searching) => {}
            ending => {
                self.walk = None;
                link.arrived(ending.map(drop));
            }
        }
        Ok(())
    }

    /// The pace counts from now, so that steps never bunch up after a stall.
    fn stepped(&mut self, from: Tile, direction: Direction, settings: &Settings, link: &Link) {
        self.at = Some(Place { map: self.at.map_or(self.map, |at| at.map), tile: neighbour(from, direction) });
        self.heading = direction as u8;
        self.busy_until = Some(link.now() + self.speed.step(settings));
    }

    /// The script has sent `C_MOVECHAR` itself. A Taiwan server ignores its coordinates, and the others believe them.
    pub fn script_stepped(&mut self, step: Stepped, settings: &Settings, link: &Link) {
        let stated = (step.x() as i32, step.y() as i32);
        let from = self.at.filter(|_| self.heading_mask != 0).map_or(stated, |at| at.tile);
        let heading = step.heading() as u8 ^ self.heading_mask;
        if let Some(&(_, direction)) = Direction::ALL.get(usize::from(heading)) {
            self.stepped(from, direction, settings, link);
        }
    }
}
