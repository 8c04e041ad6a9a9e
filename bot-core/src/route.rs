//! Finds a way over a grid of tiles, learning of walls from refused steps.

use rustc_hash::FxHashSet;

use crate::{Direction, Failure, Goal, Position, cause};

/// East and south are positive.
pub type Tile = (i32, i32);

/// How far a way may stray outside the box around its two ends.
const DETOUR: i32 = 24;
/// A search stalls the other bots of its thread, so it gives up after this many tiles.
const MAX_SEARCHED: usize = 50_000;
const MAX_REFUSALS: usize = 64;

/// A walk in progress, in a game with eight directions.
#[derive(Debug)]
pub struct TileRoute {
    goal: Tile,
    /// How many steps short of the goal will do.
    reach: u32,
    is_single_step: bool,
    refused: FxHashSet<Tile>,
    /// The tiles to come, last first, ending with the one the bot stands on.
    ahead: Vec<Tile>,
}

pub(crate) fn neighbour((x, y): Tile, direction: Direction) -> Tile {
    (x.saturating_add(direction.offset().0), y.saturating_add(direction.offset().1))
}

impl TileRoute {
    pub fn new(from: Tile, goal: Goal) -> TileRoute {
        let tile = match goal {
            Goal::Step(direction) => neighbour(from, direction),
            Goal::To(Position { x, y, .. }) | Goal::Near(Position { x, y, .. }, _) => {
                (x.round() as i32, y.round() as i32)
            }
        };
        TileRoute {
            goal: tile,
            reach: if let Goal::Near(_, reach) = goal { reach as u32 } else { 0 },
            is_single_step: matches!(goal, Goal::Step(_)),
            refused: FxHashSet::default(),
            ahead: Vec::new(),
        }
    }

    /// The next step from `at`, or `None` at the goal. `is_open` is what is known of the map.
    pub fn next(&mut self, at: Tile, is_open: impl Fn(Tile) -> bool) -> Result<Option<Direction>, Failure> {
        if self.is_goal(at) {
            return Ok(None);
        }
        match self.ahead.iter().rposition(|&tile| tile == at) {
            Some(index @ 1..) if is_open(self.ahead[index - 1]) => self.ahead.truncate(index + 1),
            _ => self.ahead = self.plan(at, is_open)?,
        }
        let next = self.ahead[self.ahead.len() - 2];
        Ok(Direction::ALL.iter().map(|it| it.1).find(|&direction| neighbour(at, direction) == next))
    }

    pub fn goal(&self) -> Tile {
        self.goal
    }

    /// Whether the step after the one that [`TileRoute::next`] gave goes this way.
    pub fn goes_on(&self, direction: Direction) -> bool {
        matches!(self.ahead[..], [.., after, next, _] if neighbour(next, direction) == after)
    }

    /// The server did not let the bot take this step.
    pub fn refused(&mut self, at: Tile, direction: Direction) {
        self.refused.insert(neighbour(at, direction));
        self.ahead.clear();
    }

    fn is_goal(&self, tile: Tile) -> bool {
        tile.0.abs_diff(self.goal.0).max(tile.1.abs_diff(self.goal.1)) <= self.reach
    }

    fn plan(&self, from: Tile, is_open: impl Fn(Tile) -> bool) -> Result<Vec<Tile>, Failure> {
        let goal = self.goal;
        let blocked = |why: &str| Failure::new(cause::BLOCKED, format!("cannot walk to {}, {}: {why}", goal.0, goal.1));
        let is_open = |tile| !self.refused.contains(&tile) && is_open(tile);
        if self.reach == 0 && !is_open(goal) {
            return Err(blocked("that tile is blocked"));
        } else if self.refused.len() > MAX_REFUSALS || (self.is_single_step && !self.refused.is_empty()) {
            return Err(blocked("the server refuses the steps"));
        }
        let span = |a: i32, b: i32| a.min(b).saturating_sub(DETOUR)..=a.max(b).saturating_add(DETOUR);
        let (columns, rows) = (span(from.0, goal.0), span(from.1, goal.1));
        let mut searched = 0;
        // A diagonal takes no longer, but costs a little more so that ways come out straight.
        let cost = |dx: u32, dy: u32| 10 * u64::from(dx.max(dy)) + u64::from(dx.min(dy));
        let successors = |&tile: &Tile| {
            searched += 1;
            let steps = Direction::ALL.iter().take(if searched < MAX_SEARCHED { 8 } else { 0 });
            let steps = steps.map(move |it| (neighbour(tile, it.1), 10 + it.1 as u64 % 2));
            steps.filter(|(next, _)| columns.contains(&next.0) && rows.contains(&next.1) && is_open(*next))
        };
        let estimate = |tile: &Tile| cost(tile.0.abs_diff(goal.0), tile.1.abs_diff(goal.1));
        let way = pathfinding::directed::astar::astar(&from, successors, estimate, |&tile| self.is_goal(tile));
        Ok(way.ok_or_else(|| blocked("no way leads there"))?.0.into_iter().rev().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Walks on a map that only the server knows. Returns the number of steps tried.
    fn walk(goal: Goal, is_wall: impl Fn(Tile) -> bool) -> Result<usize, Failure> {
        let (mut route, mut at, mut tried) = (TileRoute::new((0, 0), goal), (0, 0), 0);
        while let Some(direction) = route.next(at, |_| true)? {
            tried += 1;
            match neighbour(at, direction) {
                next if is_wall(next) => route.refused(at, direction),
                next => at = next,
            }
        }
        Ok(tried)
    }

    #[test]
    fn goes_straight_or_around_what_it_bumps_into() {
        assert_eq!(walk(Goal::To(Position::at(9, -4)), |_| false), Ok(9));
        assert!(walk(Goal::To(Position::at(6, 0)), |(x, y)| x == 3 && y.abs() < 3).is_ok_and(|tried| tried < 20));
    }

    #[test]
    fn fails_with_a_reason() {
        let reason = |goal, is_wall: fn(Tile) -> bool| walk(goal, is_wall).unwrap_err().message;
        assert_eq!(reason(Goal::Step(Direction::East), |_| true), "cannot walk to 1, 0: that tile is blocked");
        assert_eq!(reason(Goal::To(Position::at(5, 0)), |_| true), "cannot walk to 5, 0: no way leads there");
    }
}
