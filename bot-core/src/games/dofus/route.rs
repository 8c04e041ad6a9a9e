//! Plans a walk: what to ask the server for next, over one map or several.

use std::sync::Arc;

use super::atlas::{Atlas, Exit, Hop, Journey, Next, Terrain};
use super::grid::Cell;
use super::groups::Groups;
use crate::{Direction, Failure, Goal, Link, Outcome, Position, Tile, TileRoute, cause};

/// Ends a walk that the server keeps sending elsewhere.
const MAX_REQUESTS: u16 = 1000;

pub(super) fn blocked(message: impl Into<String>) -> Failure {
    Failure::new(cause::BLOCKED, message)
}

/// The map that the bot is on.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub atlas: &'a Arc<Atlas>,
    pub map: i64,
    /// The cells of closed doors and the like.
    pub obstacles: &'a [Cell],
    pub terrain: &'a Terrain,
    pub groups: &'a Groups,
}

pub(super) enum Leg {
    Done,
    /// The way to the next map is being searched for.
    Wait,
    /// From the cell that the bot stands on.
    Path(Vec<Cell>),
    ChangeMap(i64),
}

/// The default goes nowhere, and is over as soon as the bot stands on a map.
#[derive(Default)]
pub(super) struct Walk {
    goal: Option<Goal>,
    /// Any free cell near this place will do as the goal.
    stroll: Option<Position>,
    /// The way to a goal on another map.
    journey: Option<Journey>,
    /// By which the bot is leaving the current map.
    exit: Option<Exit>,
    /// The way over the current map.
    route: Option<TileRoute>,
    /// A refusal does not say which cell is in the way, so after one the bot asks for a step at a time.
    is_cautious: bool,
    requests: u16,
}

fn at((x, y): Tile) -> Position {
    Position::at(x, y)
}

/// The goal in coordinates, and on a map.
fn resolve(goal: Goal, start: Cell, map: i64) -> Outcome<Goal> {
    let (place, reach) = match goal {
        Goal::Step(direction) => (at(start.beside(direction)), 0.0),
        Goal::To(place) => (place, 0.0),
        Goal::Near(place, reach) => (place, reach),
    };
    let x = place.x.round() as i32;
    let y = place.y.round() as i32;
    let cell = match place.cell {
        Some(id) => Cell::new(id.into()).ok_or_else(|| blocked("a map's cells go from 0 to 559"))?,
        None => Cell::at((x, y)).ok_or_else(|| blocked(format!("cannot walk to {x}, {y}: that is off the map")))?,
    };
    Ok(Goal::Near(cell.position(place.map.unwrap_or(map)), reach))
}

/// The cell nearest to a place, which may be off the map, on which a walk from `start` can end without a fight.
fn free_cell_near(place: Position, start: Cell, ground: Ground) -> Outcome<Cell> {
    let gap = |cell: &Cell| (f64::from(cell.tile().0) - place.x).hypot(f64::from(cell.tile().1) - place.y);
    let is_free = |&cell: &Cell| {
        ground.terrain.joins(start, cell) && !ground.obstacles.contains(&cell) && !ground.groups.stand_on(cell)
    };
    let cells = Cell::all().filter(is_free).filter(|cell| *cell != start || gap(cell) < 1.0);
    cells.min_by(|one, other| gap(one).total_cmp(&gap(other))).ok_or_else(|| blocked("no free cell can be reached"))
}

/// The cells from `start` to the end of a route.
fn trace(route: &mut TileRoute, start: Cell, ground: Ground) -> Outcome<Vec<Cell>> {
    // A walk that has a choice of ends leaves out those on which it would start a fight.
    let is_shunned = |cell: &Cell| route.reach() > 0 && route.is_goal(cell.tile());
    let shunned: Vec<Cell> = ground.groups.cells().filter(is_shunned).collect();
    let is_open = |tile| {
        Cell::at(tile).is_some_and(|cell| {
            ground.terrain.is_open(cell) && !ground.obstacles.contains(&cell) && !shunned.contains(&cell)
        })
    };
    // The stock client does not slip between two blocked cells that touch at a corner.
    let can_step = |(x, y): Tile, direction: Direction| {
        let (dx, dy) = direction.offset();
        is_open((x + dx, y + dy)) && (dx == 0 || dy == 0 || is_open((x + dx, y)) || is_open((x, y + dy)))
    };
    let mut path = vec![start];
    let mut here = start;
    while let Some(direction) = route.next_by(here.tile(), can_step)?
        && let Some(next) = Cell::at(here.plus(direction.offset()))
    {
        here = next;
        path.push(next);
    }
    Ok(path)
}

impl Walk {
    pub fn new(goal: Goal) -> Walk {
        Walk { goal: Some(goal), ..Walk::default() }
    }

    /// A walk for which a goal nearby would do as well.
    pub fn stroll(goal: Goal) -> Walk {
        match goal {
            Goal::To(place) => Walk { stroll: Some(place), ..Walk::default() },
            other => Walk::new(other),
        }
    }

    /// It ends on whichever map the exit leads to.
    pub fn through(exit: Exit) -> Walk {
        Walk { exit: Some(exit), ..Walk::default() }
    }

    pub fn is_stroll(&self) -> bool {
        self.stroll.is_some()
    }

    /// Whether it can end elsewhere if a monster group takes the cell that it is heading for.
    pub fn has_other_ends(&self) -> bool {
        self.is_stroll() || self.exit.as_ref().is_some_and(|exit| exit.cells.len() > 1)
    }

    pub fn next(&mut self, start: Cell, ground: Ground, link: &Link) -> Outcome<Leg> {
        self.aim(start, ground)?;
        if let Some(map) = self.goal.and_then(Goal::map).filter(|&map| map != ground.map)
            && self.exit.is_none()
        {
            let journey = self.journey.get_or_insert_with(|| Journey::new(vec![map]));
            match journey.next(ground.atlas, ground.map, start, link)? {
                Next::Searching => return Ok(Leg::Wait),
                Next::Take(Hop::Exit(exit)) => self.exit = Some(exit),
                // The goal is on another map, and this journey has not been told to use elements.
                Next::Arrived | Next::Take(Hop::Door(_) | Hop::Zaap(_)) => {}
            }
        }
        self.requests += 1;
        if self.requests > MAX_REQUESTS {
            return Err(blocked("the server keeps putting the bot elsewhere"));
        }
        let (mut path, then) = match (self.exit.clone(), self.goal) {
            (Some(exit), _) => (self.leave(&exit, start, ground)?, Leg::ChangeMap(exit.ask)),
            (None, Some(goal)) => {
                let route = self.route.get_or_insert_with(|| TileRoute::new(start.tile(), goal));
                (trace(route, start, ground)?, Leg::Done)
            }
            (None, None) => return Ok(Leg::Done),
        };
        if self.is_cautious {
            path.truncate(2);
        }
        Ok(if path.len() > 1 { Leg::Path(path) } else { then })
    }

    /// Settles on the goal's cell.
    fn aim(&mut self, start: Cell, ground: Ground) -> Outcome {
        let end = self.route.as_ref().and_then(|route| Cell::at(route.goal()));
        if self.has_other_ends() && end.is_some_and(|end| end != start && ground.groups.stand_on(end)) {
            self.route = None;
        }
        if let (Some(place), None) = (self.stroll, &self.route) {
            self.goal = Some(Goal::To(free_cell_near(place, start, ground)?.position(ground.map)));
        }
        self.goal = self.goal.map(|goal| resolve(goal, start, ground.map)).transpose()?;
        Ok(())
    }

    /// The path to the nearest of an exit's cells that can be reached. Those under a monster group come last.
    fn leave(&mut self, exit: &Exit, start: Cell, ground: Ground) -> Outcome<Vec<Cell>> {
        let mut cells = exit.cells.clone();
        cells.sort_by_key(|&cell| (cell != start && ground.groups.stand_on(cell), cell.distance(start)));
        let fresh = cells.into_iter().map(|cell| TileRoute::new(start.tile(), Goal::To(at(cell.tile()))));
        for mut route in self.route.take().into_iter().chain(fresh) {
            if let Ok(path) = trace(&mut route, start, ground) {
                self.route = Some(route);
                return Ok(path);
            }
        }
        Err(blocked(format!("no way over map {} leads to an exit to map {}", ground.map, exit.to)))
    }

    pub fn changed_map(&mut self) {
        self.route = None;
        self.exit = None;
        self.is_cautious = false;
    }

    /// The server has refused a whole path. Only one of a single step shows which cell is in the way.
    pub fn path_refused(&mut self, path: &[Cell]) {
        match *path {
            [] => {}
            [from, to] => self.refused(from, to),
            _ => self.is_cautious = true,
        }
    }

    /// The server does not let the bot step between these neighbours.
    pub fn refused(&mut self, from: Cell, to: Cell) {
        let Some(route) = &mut self.route else { return };
        for (_, direction) in Direction::ALL {
            if from.plus(direction.offset()) == to.tile() {
                route.refused(from.tile(), direction);
            }
        }
    }
}
