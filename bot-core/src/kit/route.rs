//! Finds a way over a grid of tiles, learning of walls from refused steps.

use pathfinding::prelude::{astar, bfs_reach};
use rustc_hash::FxHashSet;

use crate::{Direction, Failure, Goal, Outcome, Position, cause};

/// East and south are positive.
pub type Tile = (i32, i32);

/// In tiles. A search stalls the other bots of its thread, so even the long one gives up.
const SHORT_SEARCH: usize = 1_000;
const LONG_SEARCH: usize = 50_000;
const LARGEST_POCKET: usize = 1_000;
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

/// The eight steps that end on a tile, each with the tile it starts from.
fn approaches(to: Tile) -> impl Iterator<Item = (Tile, Direction)> {
    (0..8).map(move |index| (neighbour(to, Direction::ALL[(index + 4) % 8].1), Direction::ALL[index].1))
}

/// The direction of the first step on a straight way. `None` if the two are one tile.
pub(crate) fn direction_to(from: Tile, to: Tile) -> Option<Direction> {
    let offset = (to.0.cmp(&from.0) as i32, to.1.cmp(&from.1) as i32);
    Direction::ALL.iter().map(|it| it.1).find(|direction| direction.offset() == offset)
}

impl TileRoute {
    /// The way is not searched for until the first step is asked for.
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
        self.next_by(at, |from, direction| is_open(neighbour(from, direction)))
    }

    /// As [`TileRoute::next`], for a map with walls between its tiles.
    pub fn next_by(&mut self, at: Tile, can_step: impl Fn(Tile, Direction) -> bool) -> Outcome<Option<Direction>> {
        if self.is_goal(at) {
            return Ok(None);
        }
        let is_clear = |to| direction_to(at, to).is_some_and(|direction| can_step(at, direction));
        match self.ahead.iter().rposition(|&tile| tile == at) {
            Some(index @ 1..) if is_clear(self.ahead[index - 1]) => self.ahead.truncate(index + 1),
            _ => self.ahead = self.plan(at, can_step)?,
        }
        Ok(direction_to(at, self.ahead[self.ahead.len() - 2]))
    }

    /// The tile that it leads to, or near to.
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

    /// Whether the walk is over on that tile.
    pub fn is_goal(&self, tile: Tile) -> bool {
        tile.0.abs_diff(self.goal.0).max(tile.1.abs_diff(self.goal.1)) <= self.reach
    }

    fn plan(&self, from: Tile, can_step: impl Fn(Tile, Direction) -> bool) -> Result<Vec<Tile>, Failure> {
        let goal = self.goal;
        let blocked = |why: &str| Failure::new(cause::BLOCKED, format!("cannot walk to {}, {}: {why}", goal.0, goal.1));
        let can_step =
            |tile, direction| can_step(tile, direction) && !self.refused.contains(&neighbour(tile, direction));
        if self.reach == 0 && !approaches(goal).any(|(tile, direction)| can_step(tile, direction)) {
            return Err(blocked("that tile is blocked"));
        } else if self.refused.len() > MAX_REFUSALS || (self.is_single_step && !self.refused.is_empty()) {
            return Err(blocked("the server refuses the steps"));
        }
        // Searching from the goal's side tells cheaply that it is walled in, which the other way round takes longest.
        let is_walled_in = || {
            let before = |&to: &Tile| {
                let steps = approaches(to).filter(|&(tile, direction)| self.is_goal(tile) || can_step(tile, direction));
                steps.map(|(tile, _)| tile)
            };
            let pocket: Vec<Tile> = bfs_reach(goal, before).take(LARGEST_POCKET).collect();
            pocket.len() < LARGEST_POCKET && !pocket.contains(&from)
        };
        let way = self.search(from, &can_step, SHORT_SEARCH);
        let way = way.or_else(|| (!is_walled_in()).then(|| self.search(from, &can_step, LONG_SEARCH))?);
        way.ok_or_else(|| blocked("no way leads there"))
    }

    /// The way, last tile first, unless it takes looking at more than `budget` tiles.
    fn search(&self, from: Tile, can_step: &impl Fn(Tile, Direction) -> bool, budget: usize) -> Option<Vec<Tile>> {
        // With an estimate that overrates, A* would go through a tile again for each slightly better way to it.
        let mut searched = FxHashSet::default();
        let successors = |&tile: &Tile| {
            let steps =
                Direction::ALL.iter().take(if searched.len() < budget && searched.insert(tile) { 8 } else { 0 });
            // A diagonal takes no longer, but costs a little more so that ways come out straight.
            steps.filter(move |it| can_step(tile, it.1)).map(move |it| (neighbour(tile, it.1), 10 + it.1 as u64 % 2))
        };
        // Overrating what is left by a fifth spares most of the search, for a way at most that much longer.
        let estimate = |tile: &Tile| {
            let dx = tile.0.abs_diff(self.goal.0);
            let dy = tile.1.abs_diff(self.goal.1);
            12 * u64::from(dx.max(dy)) + u64::from(dx.min(dy))
        };
        let (way, _) = astar(&from, successors, estimate, |&tile| self.is_goal(tile))?;
        Some(way.into_iter().rev().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Walks on a map that only the server knows. Returns the number of steps tried.
    fn walk(goal: Goal, is_wall: impl Fn(Tile) -> bool) -> Result<usize, Failure> {
        let mut route = TileRoute::new((0, 0), goal);
        let mut at = (0, 0);
        let mut tried = 0;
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
    fn a_known_map_allows_long_detours_and_walls_between_tiles() {
        let crosses_fence = |(x, y): Tile, direction| (x < 3) != (neighbour((x, y), direction).0 < 3) && y.abs() < 60;
        let mut route = TileRoute::new((0, 0), Goal::To(Position::at(3, 0)));
        let mut at = (0, 0);
        let mut steps = 0;
        while let Some(direction) = route.next_by(at, |from, direction| !crosses_fence(from, direction)).unwrap() {
            assert!(!crosses_fence(at, direction));
            at = neighbour(at, direction);
            steps += 1;
        }
        assert_eq!((at, steps), ((3, 0), 120));
    }

    #[test]
    fn a_walled_in_goal_is_given_up_early() {
        for goal in [Goal::To(Position::at(50, 0)), Goal::Near(Position::at(50, 0), 1.0)] {
            let asked = std::cell::Cell::new(0);
            let is_open = |(x, y): Tile| {
                asked.set(asked.get() + 1);
                (x - 50).abs().max(y.abs()) != 4
            };
            assert!(TileRoute::new((0, 0), goal).next((0, 0), is_open).is_err());
            assert!(asked.get() < 10 * SHORT_SEARCH, "{asked:?}");
        }
    }

    #[test]
    fn fails_with_a_reason() {
        let reason = |goal, is_wall: fn(Tile) -> bool| walk(goal, is_wall).unwrap_err().message;
        assert_eq!(reason(Goal::Step(Direction::East), |_| true), "cannot walk to 1, 0: that tile is blocked");
        assert_eq!(reason(Goal::To(Position::at(5, 0)), |_| true), "cannot walk to 5, 0: no way leads there");
    }
}
