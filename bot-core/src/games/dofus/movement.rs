//! Walks: the request, the server's echo, the time that the stock client takes, and the confirmation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::atlas::{Atlas, Terrain};
use super::causes;
use super::grid::{self, Cell};
use super::groups::Groups;
use super::packets::playing::{
    AskToMove, CancelMove, ChangeMap, ConfirmMove, MoveDenied, Moved, Obstacle, ScriptCancelled,
};
use super::route::{Ground, Leg, Walk, blocked};
use crate::kit::background::LOOK_EVERY;
use crate::{Attempt, Failure, Link, Outcome, Position, cause};

/// The timing of each request for a path or for the next map.
const MOVE: &str = "move";
/// Stump ignores a request that it does not like.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// A path of more cells than this is run.
const LONGEST_WALK: usize = 3;
const CLOSED_OBSTACLE: i64 = 2;
/// A bot is stuck once this many strolls in a row have been blocked, over at least [`STUCK_AFTER`].
const STUCK_STROLLS: u32 = 3;
const STUCK_AFTER: Duration = Duration::from_secs(30);
/// The session plays a fight that the bot did not ask for, which takes longer.
const STUCK_IN_FIGHT_AFTER: Duration = Duration::from_secs(600);

/// The strolls that have been blocked since the bot last got anywhere.
struct Standstill {
    since: Instant,
    strolls: u32,
}

/// A motion that awaits the server owns its attempt, so whatever ends the motion has to say how that is counted.
#[derive(Default)]
enum Motion {
    #[default]
    Still,
    /// The bot stands until its walk has found the way to the next map, and looks for that at `due`.
    Planning { due: Instant },
    /// `path` is empty if the behaviour no longer wants that walk.
    Asked { attempt: Attempt, path: Vec<Cell> },
    /// The bot reaches `path[next]` at `due`.
    Moving { path: Vec<Cell>, next: usize, due: Instant },
    /// The bot stands on an exit, and has asked for the next map.
    Leaving { attempt: Attempt },
    /// The behaviour sent the request, so the confirmation is its own to send. The server's answer gives the end.
    Scripted { end: Option<Cell> },
}

impl Motion {
    /// Something other than its answer has ended it, so an open request has failed without being slow.
    fn abandon(self) {
        if let Motion::Asked { attempt, .. } | Motion::Leaving { attempt } = self {
            attempt.lost();
        }
    }
}

#[derive(Default)]
pub(super) struct Movement {
    atlas: Arc<Atlas>,
    map: i64,
    obstacles: Vec<Cell>,
    pub groups: Groups,
    standstill: Option<Box<Standstill>>,
    cell: Option<Cell>,
    is_changing_map: bool,
    is_fighting: bool,
    /// Giny follows a map's contents with a GameMapNoMovementMessage that answers no request.
    expects_denial: bool,
    motion: Motion,
    walk: Option<Box<Walk>>,
}

impl Movement {
    pub fn new(atlas: Arc<Atlas>) -> Movement {
        Movement { atlas, ..Movement::default() }
    }

    pub fn map(&self) -> i64 {
        self.map
    }

    pub fn terrain(&self) -> Terrain {
        self.atlas.terrain(self.map)
    }

    /// The cell from which a walk would start.
    pub fn start(&self) -> Outcome<Cell> {
        self.cell.ok_or_else(|| blocked("the server has not said on which cell the bot stands"))
    }

    pub fn position(&self) -> Option<Position> {
        self.cell.map(|cell| cell.position(self.map))
    }

    /// When [`Movement::tick`] must next be called.
    pub fn due(&self) -> Option<Instant> {
        match &self.motion {
            Motion::Asked { attempt, .. } | Motion::Leaving { attempt } => Some(attempt.began() + ANSWER_TIMEOUT),
            Motion::Moving { due, .. } | Motion::Planning { due } => Some(*due),
            Motion::Still | Motion::Scripted { .. } => None,
        }
    }

    /// Leaves the bot still.
    fn take_motion(&mut self) -> Motion {
        std::mem::take(&mut self.motion)
    }

    fn end(&mut self, outcome: Outcome, link: &mut Link) {
        let Some(walk) = self.walk.take() else { return };
        link.arrived(match outcome {
            Err(failure) if walk.is_stroll() && failure.cause == cause::BLOCKED => {
                Err(self.stroll_blocked(failure, link.now()))
            }
            other => other,
        });
    }

    /// Wandering passes over a blocked walk, so a bot that cannot move at all needs a failure of another kind.
    fn stroll_blocked(&mut self, failure: Failure, now: Instant) -> Failure {
        let standstill = self.standstill.get_or_insert_with(|| Box::new(Standstill { since: now, strolls: 0 }));
        standstill.strolls += 1;
        let time = now - standstill.since;
        let limit = if self.is_fighting { STUCK_IN_FIGHT_AFTER } else { STUCK_AFTER };
        if standstill.strolls < STUCK_STROLLS || time < limit {
            return failure;
        }
        Failure::new(causes::STUCK, format!("the bot has not moved for {} s: {}", time.as_secs(), failure.message))
    }

    fn interrupt(&mut self, why: &str, link: &mut Link) {
        self.take_motion().abandon();
        self.end(Err(Failure::walk_cancelled(why)), link);
    }

    pub fn left_map(&mut self, link: &mut Link) {
        self.is_changing_map = true;
        self.obstacles.clear();
        self.groups = Groups::default();
        self.standstill = None;
        match self.take_motion() {
            Motion::Leaving { attempt } => {
                attempt.answered();
                if let Some(walk) = &mut self.walk {
                    walk.changed_map();
                }
            }
            other => {
                other.abandon();
                let failure = link.relocated("the bot changed maps");
                self.end(Err(failure), link);
            }
        }
    }

    pub fn note_obstacles<'a>(&mut self, obstacles: impl Iterator<Item = Obstacle<'a>>) {
        for obstacle in obstacles {
            let Some(cell) = Cell::new(obstacle.cell()) else { continue };
            self.obstacles.retain(|&known| known != cell);
            if obstacle.state() == CLOSED_OBSTACLE {
                self.obstacles.push(cell);
            }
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
        if !matches!(self.motion, Motion::Still | Motion::Planning { .. }) {
            return Ok(());
        }
        self.map = map;
        self.cell = cell;
        self.is_changing_map = false;
        self.go_on(link)
    }

    /// A fight has put the bot on this cell.
    pub fn placed(&mut self, cell: Option<Cell>) {
        self.cell = cell.or(self.cell);
    }

    pub fn teleported(&mut self, cell: Option<Cell>, link: &mut Link) -> Outcome {
        self.cell = cell;
        self.go_on(link)
    }

    pub fn walk(&mut self, walk: Option<Walk>, link: &mut Link) -> Outcome {
        self.walk = walk.map(Box::new);
        match &mut self.motion {
            Motion::Asked { path, .. } => {
                path.clear();
                Ok(())
            }
            Motion::Leaving { .. } => Ok(()),
            Motion::Moving { .. } | Motion::Scripted { end: Some(_) } => self.stop_here(link),
            Motion::Still | Motion::Planning { .. } | Motion::Scripted { end: None } => self.go_on(link),
        }
    }

    fn stop_here(&mut self, link: &mut Link) -> Outcome {
        if let Some(cell) = self.cell {
            link.send(CancelMove { cell: cell.id() })?;
        }
        self.go_on(link)
    }

    /// The bot stands still: ends its walk, or asks for the rest of it.
    fn go_on(&mut self, link: &mut Link) -> Outcome {
        self.take_motion().abandon();
        let start = self.start();
        let Some(walk) = &mut self.walk else { return Ok(()) };
        let leg = if self.is_fighting {
            Err(blocked("the bot is in a fight, where `move_fighter` moves it"))
        } else if self.is_changing_map {
            return Ok(());
        } else {
            let terrain = &self.atlas.terrain(self.map);
            let ground =
                Ground { atlas: &self.atlas, map: self.map, obstacles: &self.obstacles, terrain, groups: &self.groups };
            start.and_then(|start| walk.next(start, ground, link))
        };
        match leg {
            Ok(Leg::ChangeMap(map)) => {
                link.send(ChangeMap { map })?;
                self.motion = Motion::Leaving { attempt: link.attempt(MOVE) };
            }
            Ok(Leg::Path(path)) => {
                link.send(AskToMove { keys: grid::compress(&path), map: self.map })?;
                self.motion = Motion::Asked { attempt: link.attempt(MOVE), path };
            }
            Ok(Leg::Wait) => self.motion = Motion::Planning { due: link.now() + LOOK_EVERY },
            Ok(Leg::Done) => self.end(Ok(()), link),
            Err(failure) => self.end(Err(failure), link),
        }
        Ok(())
    }

    /// The server moves the bot along a path, which may be shorter than the one asked for, or not asked for at all.
    pub fn granted(&mut self, packet: Moved, link: &mut Link) -> Outcome {
        let path = grid::expand(packet.keys());
        let (Some(&start), Some(&end)) = (path.first(), path.last()) else { return Ok(()) };
        if self.is_fighting {
            self.cell = Some(end);
            return Ok(());
        }
        self.cell = Some(start);
        self.expects_denial = false;
        match self.take_motion() {
            Motion::Scripted { .. } => {
                self.motion = Motion::Scripted { end: Some(end) };
                return Ok(());
            }
            Motion::Asked { attempt, path: asked } => {
                attempt.answered();
                if asked.is_empty() {
                    return self.stop_here(link);
                }
                // A path that was cut short ends before a cell that is in the way.
                if let Some(walk) = &mut self.walk
                    && let Some(step) = asked.windows(2).find(|step| step[0] == end)
                {
                    walk.refused(step[0], step[1]);
                }
            }
            other => other.abandon(),
        }
        self.motion = Motion::Moving { path, next: 0, due: link.now() };
        self.advance(link)
    }

    /// The server has refused the request. 2.68 also says where it has the bot.
    pub fn denied(&mut self, denial: MoveDenied, link: &mut Link) -> Outcome {
        let stated = denial.x().zip(denial.y());
        if std::mem::take(&mut self.expects_denial) && stated.is_some() {
            return Ok(());
        }
        let believed = self.cell;
        self.cell = stated.and_then(|(x, y)| Cell::at((x as i32, y as i32))).or(believed);
        match self.take_motion() {
            Motion::Asked { attempt, path } => {
                attempt.answered();
                // A path from the wrong cell is refused for that alone, and tells nothing of walls.
                if self.cell == believed
                    && let Some(walk) = &mut self.walk
                {
                    walk.path_refused(&path);
                }
            }
            Motion::Leaving { attempt } => {
                attempt.answered();
                if self.cell == believed {
                    self.end(Err(blocked("the server refuses to change maps there")), link);
                }
            }
            Motion::Still | Motion::Planning { .. } | Motion::Moving { .. } | Motion::Scripted { .. } => {}
        }
        self.go_on(link)
    }

    pub fn tick(&mut self, link: &mut Link) -> Outcome {
        if self.due().is_none_or(|due| due > link.now()) {
            return Ok(());
        }
        match self.take_motion() {
            Motion::Asked { attempt, .. } => self.give_up(attempt, "move", link),
            Motion::Leaving { attempt } => self.give_up(attempt, "change maps", link),
            Motion::Planning { .. } => self.go_on(link)?,
            other => self.motion = other,
        }
        self.advance(link)
    }

    fn give_up(&mut self, attempt: Attempt, request: &str, link: &mut Link) {
        attempt.failed();
        self.end(Err(blocked(format!("the server did not answer the request to {request}"))), link);
    }

    /// Moves the bot as far along its path as it has come by now, and confirms the walk at its end.
    fn advance(&mut self, link: &mut Link) -> Outcome {
        let Motion::Moving { path, next, due } = &mut self.motion else { return Ok(()) };
        while *due <= link.now() {
            let here = path[*next];
            self.cell = Some(here);
            *next += 1;
            let Some(&ahead) = path.get(*next) else {
                if path.len() > 1 {
                    self.standstill = None;
                }
                link.send(ConfirmMove {})?;
                return self.go_on(link);
            };
            // A group has taken the last cell since the walk began, so the bot stops short of it.
            let is_last_step = *next > 1 && *next + 1 == path.len();
            if is_last_step && self.groups.stand_on(ahead) && self.walk.as_ref().is_some_and(|it| it.has_other_ends()) {
                return self.stop_here(link);
            }
            *due += here.time_to(ahead, path.len() > LONGEST_WALK);
        }
        Ok(())
    }

    fn yield_to_script(&mut self, link: &mut Link) {
        self.interrupt("the script moved the bot itself", link);
    }

    pub fn script_asked(&mut self, link: &mut Link) {
        self.yield_to_script(link);
        // A move in a fight is not confirmed.
        if !self.is_fighting {
            self.motion = Motion::Scripted { end: None };
        }
    }

    pub fn script_confirmed(&mut self, link: &mut Link) {
        let end = match &self.motion {
            Motion::Scripted { end } => *end,
            Motion::Moving { path, .. } => path.last().copied(),
            _ => None,
        };
        self.yield_to_script(link);
        self.cell = end.or(self.cell);
    }

    pub fn script_cancelled(&mut self, packet: ScriptCancelled, link: &mut Link) {
        self.yield_to_script(link);
        self.cell = Cell::new(packet.cell()).or(self.cell);
    }
}
