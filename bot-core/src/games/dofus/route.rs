//! Plans a walk: what to ask the server for next, over one map or several.

use super::atlas::Atlas;
use super::grid::Cell;
use crate::{Direction, Failure, Goal, Outcome, Position, Tile, TileRoute, cause};

/// Ends a walk that the server keeps sending elsewhere.
const MAX_REQUESTS: u16 = 1000;

pub(super) fn blocked(message: impl Into<String>) -> Failure {
    Failure::new(cause::BLOCKED, message)
}

/// The map that the bot is on.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub atlas: &'a Atlas,
    pub map: i64,
    /// The cells of closed doors and the like.
    pub obstacles: &'a [Cell],
}

pub(super) enum Leg {
    Done,
    /// From the cell that the bot stands on.
    Path(Vec<Cell>),
    ChangeMap(i64),
}

pub(super) struct Walk {
    goal: Goal,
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

/// The cells from `start` to the end of a route.
fn trace(route: &mut TileRoute, start: Cell, ground: Ground) -> Outcome<Vec<Cell>> {
    let is_open = |tile| {
        Cell::at(tile).is_some_and(|cell| ground.atlas.is_open(ground.map, cell) && !ground.obstacles.contains(&cell))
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
        Walk { goal, route: None, is_cautious: false, requests: 0 }
    }

    pub fn next(&mut self, start: Cell, ground: Ground) -> Outcome<Leg> {
        self.goal = resolve(self.goal, start, ground.map)?;
        self.requests += 1;
        if self.requests > MAX_REQUESTS {
            return Err(blocked("the server keeps putting the bot elsewhere"));
        }
        let (mut path, then) = match self.goal {
            Goal::Near(Position { map: Some(map), .. }, _) if map != ground.map => self.leave(map, start, ground)?,
            goal => {
                let route = self.route.get_or_insert_with(|| TileRoute::new(start.tile(), goal));
                (trace(route, start, ground)?, Leg::Done)
            }
        };
        if self.is_cautious {
            path.truncate(2);
        }
        Ok(if path.len() > 1 { Leg::Path(path) } else { then })
    }

    /// The path to the nearest exit that can be reached, of those that lead towards another map.
    fn leave(&mut self, map: i64, start: Cell, ground: Ground) -> Outcome<(Vec<Cell>, Leg)> {
        let (next, exits) = ground.atlas.exit_towards(ground.map, map).ok_or_else(|| {
            blocked(format!("no known exits lead from map {} to map {map}; list them in --game maps=FILE", ground.map))
        })?;
        let mut exits = exits.to_vec();
        exits.sort_by_key(|exit| exit.position(map).distance(start.position(map)) as u32);
        let fresh = exits.into_iter().map(|exit| TileRoute::new(start.tile(), Goal::To(at(exit.tile()))));
        for mut route in self.route.take().into_iter().chain(fresh) {
            if let Ok(path) = trace(&mut route, start, ground) {
                self.route = Some(route);
                return Ok((path, Leg::ChangeMap(next)));
            }
        }
        Err(blocked(format!("no way over map {} leads to an exit to map {next}", ground.map)))
    }

    pub fn changed_map(&mut self) {
        self.route = None;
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
