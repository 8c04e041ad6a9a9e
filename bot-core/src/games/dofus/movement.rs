//! Walks: the request, the server's echo, the time that the stock client takes, and the confirmation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::atlas::Atlas;
use super::grid::{self, Cell};
use super::number;
use super::route::{Ground, Leg, Walk, blocked};
use crate::{Attempt, Failure, Goal, Link, Outcome, Position};

/// The packets with which a script can move the bot itself.
pub(super) const WATCHED: &[&str] =
    &["GameMapMovementRequestMessage", "GameMapMovementConfirmMessage", "GameMapMovementCancelMessage"];

/// Stump ignores a request that it does not like.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// A path of more cells than this is run.
const LONGEST_WALK: usize = 3;
const CLOSED_OBSTACLE: i64 = 2;

#[derive(Default)]
enum Motion {
    #[default]
    Still,
    /// `path` is empty if the behaviour no longer wants that walk.
    Asked { since: Instant, path: Vec<Cell> },
    /// The bot reaches `path[next]` at `due`.
    Moving { path: Vec<Cell>, next: usize, due: Instant },
    /// The bot stands on an exit, and has asked for the next map.
    Leaving { since: Instant },
    /// The behaviour sent the request, so the confirmation is its own to send. The server's answer gives the end.
    Scripted { end: Option<Cell> },
}

#[derive(Default)]
pub(super) struct Movement {
    atlas: Arc<Atlas>,
    map: i64,
    obstacles: Vec<Cell>,
    cell: Option<Cell>,
    is_changing_map: bool,
    is_fighting: bool,
    /// Giny follows a map's contents with a GameMapNoMovementMessage that answers no request.
    expects_denial: bool,
    motion: Motion,
    /// Times the request of [`Motion::Asked`].
    attempt: Option<Attempt>,
    walk: Option<Box<Walk>>,
}

fn keyed_path(packet: &Packet) -> Vec<Cell> {
    grid::expand(packet.get("keyMovements").children().map(number))
}

impl Movement {
    pub fn new(atlas: Arc<Atlas>) -> Movement {
        Movement { atlas, ..Movement::default() }
    }

    pub fn map(&self) -> i64 {
        self.map
    }

    pub fn position(&self) -> Option<Position> {
        self.cell.map(|cell| cell.position(self.map))
    }

    pub fn due(&self) -> Option<Instant> {
        match self.motion {
            Motion::Asked { since, .. } | Motion::Leaving { since } => Some(since + ANSWER_TIMEOUT),
            Motion::Moving { due, .. } => Some(due),
            Motion::Still | Motion::Scripted { .. } => None,
        }
    }

    fn end(&mut self, outcome: Outcome, link: &mut Link) {
        if self.walk.take().is_some() {
            link.arrived(outcome);
        }
    }

    fn interrupt(&mut self, why: &str, link: &mut Link) {
        self.motion = Motion::Still;
        self.attempt = None;
        self.end(Err(Failure::walk_cancelled(why)), link);
    }

    pub fn left_map(&mut self, link: &mut Link) {
        self.is_changing_map = true;
        self.obstacles.clear();
        match (std::mem::take(&mut self.motion), &mut self.walk) {
            (Motion::Leaving { .. }, Some(walk)) => walk.changed_map(),
            _ => self.interrupt("the bot changed maps", link),
        }
    }

    /// Takes a packet that has `obstacles`.
    pub fn note_obstacles(&mut self, packet: &Packet) {
        for obstacle in packet.get("obstacles").children() {
            let cell = Cell::new(number(obstacle.get("obstacleCellId")));
            self.obstacles.retain(|&known| Some(known) != cell);
            self.obstacles.extend(cell.filter(|_| number(obstacle.get("state")) == CLOSED_OBSTACLE));
        }
    }

    pub fn set_fighting(&mut self, is_fighting: bool, link: &mut Link) {
        self.is_fighting = is_fighting;
        if is_fighting {
            self.interrupt("a fight began", link);
        }
    }

    /// The map's contents have come. If a script asks for them again in mid-walk, they hold where that walk began.
    pub fn entered_map(&mut self, map: i64, cell: Option<Cell>, link: &mut Link) -> Outcome {
        self.expects_denial = true;
        if !matches!(self.motion, Motion::Still) {
            return Ok(());
        }
        (self.map, self.cell, self.is_changing_map) = (map, cell, false);
        self.go_on(link)
    }

    pub fn teleported(&mut self, cell: Option<Cell>, link: &mut Link) -> Outcome {
        (self.cell, self.motion) = (cell, Motion::Still);
        self.go_on(link)
    }

    pub fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        self.walk = goal.map(|goal| Box::new(Walk::new(goal)));
        match self.motion {
            Motion::Asked { ref mut path, .. } => {
                path.clear();
                Ok(())
            }
            Motion::Leaving { .. } => Ok(()),
            Motion::Moving { .. } | Motion::Scripted { end: Some(_) } => self.stop_here(link),
            Motion::Still | Motion::Scripted { end: None } => self.go_on(link),
        }
    }

    fn stop_here(&mut self, link: &mut Link) -> Outcome {
        link.send_named("GameMapMovementCancelMessage", fields! { cellId: self.cell.map(Cell::id) })?;
        self.go_on(link)
    }

    /// The bot stands still: ends its walk, or asks for the rest of it.
    fn go_on(&mut self, link: &mut Link) -> Outcome {
        self.motion = Motion::Still;
        self.attempt = None;
        let Some(walk) = &mut self.walk else { return Ok(()) };
        let leg = match self.cell {
            _ if self.is_fighting => Err(blocked("the bot is in a fight, where only packets can move it")),
            _ if self.is_changing_map => return Ok(()),
            Some(start) => walk.next(start, Ground { atlas: &self.atlas, map: self.map, obstacles: &self.obstacles }),
            None => Err(blocked("the server has not said on which cell the bot stands")),
        };
        match leg {
            Ok(Leg::ChangeMap(next)) => {
                self.motion = Motion::Leaving { since: link.now() };
                link.send_named("ChangeMapMessage", fields! { mapId: next })
            }
            Ok(Leg::Path(path)) => {
                let keys = grid::compress(&path);
                self.motion = Motion::Asked { since: link.now(), path };
                self.attempt = Some(link.attempt("move"));
                link.send_named("GameMapMovementRequestMessage", fields! { keyMovements: keys, mapId: self.map })
            }
            outcome => {
                self.end(outcome.map(drop), link);
                Ok(())
            }
        }
    }

    /// The server moves the bot along a path, which may be shorter than the one asked for, or not asked for at all.
    pub fn granted(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let path = keyed_path(packet);
        let Some((&start, &end)) = path.first().zip(path.last()) else { return Ok(()) };
        if self.is_fighting {
            self.cell = Some(end);
            return Ok(());
        }
        (self.cell, self.expects_denial) = (Some(start), false);
        match &mut self.motion {
            Motion::Scripted { end: scripted } => {
                *scripted = Some(end);
                return Ok(());
            }
            Motion::Asked { path: asked, .. } => {
                self.attempt.take().map(Attempt::answered);
                if asked.is_empty() {
                    return self.stop_here(link);
                }
                let denied = asked.windows(2).find(|pair| pair[0] == end);
                self.walk.iter_mut().zip(denied).for_each(|(walk, pair)| walk.refused(pair[0], pair[1]));
            }
            _ => {}
        }
        self.motion = Motion::Moving { path, next: 0, due: link.now() };
        self.tick(link)
    }

    /// The server has refused the path. 2.68 also says where it has the bot.
    pub fn denied(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let stated = packet.get("cellX").as_i64().zip(packet.get("cellY").as_i64());
        if std::mem::take(&mut self.expects_denial) && stated.is_some() {
            return Ok(());
        }
        let stated = stated.and_then(|(x, y)| Cell::at((x as i32, y as i32))).or(self.cell);
        let was_misplaced = std::mem::replace(&mut self.cell, stated) != stated;
        if let Motion::Asked { path, .. } = &self.motion {
            self.attempt.take().map(Attempt::answered);
            match (&mut self.walk, &path[..]) {
                (Some(walk), &[from, to]) if !was_misplaced => walk.refused(from, to),
                (Some(walk), [_, ..]) if !was_misplaced => walk.is_cautious = true,
                _ => {}
            }
        }
        self.go_on(link)
    }

    pub fn tick(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        if self.due().is_none_or(|due| due > now) {
            return Ok(());
        }
        let Motion::Moving { path, next, due } = &mut self.motion else {
            let request =
                if matches!(std::mem::take(&mut self.motion), Motion::Leaving { .. }) { "change maps" } else { "move" };
            match self.attempt.take() {
                Some(attempt) => attempt.failed(),
                None => link.record("move", None),
            }
            self.end(Err(blocked(format!("the server did not answer the request to {request}"))), link);
            return Ok(());
        };
        while *due <= now {
            let here = path[*next];
            (self.cell, *next) = (Some(here), *next + 1);
            let Some(&ahead) = path.get(*next) else {
                link.send_named("GameMapMovementConfirmMessage", fields! {})?;
                return self.go_on(link);
            };
            *due += here.time_to(ahead, path.len() > LONGEST_WALK);
        }
        Ok(())
    }

    /// The behaviour has sent one of [`WATCHED`].
    pub fn script_sent(&mut self, packet: &Packet, link: &mut Link) {
        let end = match &self.motion {
            Motion::Scripted { end } => *end,
            Motion::Moving { path, .. } => path.last().copied(),
            _ => None,
        };
        self.interrupt("the script moved the bot itself", link);
        match &*packet.def.name {
            "GameMapMovementRequestMessage" if !self.is_fighting => self.motion = Motion::Scripted { end: None },
            "GameMapMovementConfirmMessage" => self.cell = end.or(self.cell),
            "GameMapMovementCancelMessage" => self.cell = Cell::new(number(packet.get("cellId"))).or(self.cell),
            _ => {}
        }
    }
}
