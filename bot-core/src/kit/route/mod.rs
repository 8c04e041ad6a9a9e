//! Finds a way over a grid of tiles, learning of walls from refused steps.

mod search;

use std::time::Duration;

use pathfinding::prelude::bfs_reach;
use rustc_hash::FxHashSet;

use self::search::{Found, Search};
use crate::{Direction, Failure, Goal, Outcome, Position, cause};

/// East and south are positive.
pub type Tile = (i32, i32);

/// The other bots of the thread have it for this long between two slices of a search.
pub(crate) const SLICE_EVERY: Duration = Duration::from_millis(1);
/// Why a walk fails that cannot succeed later either.
pub(crate) const NO_WAY: &str = "no way leads there";
const LARGEST_POCKET: usize = 1_000;
const MAX_REFUSALS: usize = 64;
/// A long way that is barred is joined again this many steps on, rather than searched for afresh.
const DETOUR: usize = 24;

/// A walk in progress, in a game with eight directions.
#[derive(Debug)]
pub struct TileRoute {
    target: Target,
    is_single_step: bool,
    refused: FxHashSet<Tile>,
    /// The tiles to come, last first, ending with the one the bot stands on.
    ahead: Vec<Tile>,
    search: Option<Box<Search>>,
}

/// What a walk does next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NextStep {
    /// One tile that way.
    Go(Direction),
    /// The search has used its share of the thread. Ask again soon.
    Searching,
    /// The bot is at its goal.
    Arrived,
}

#[derive(Debug, Clone, Copy)]
struct Target {
    tile: Tile,
    /// How many steps short of it will do.
    reach: u32,
}

impl Target {
    fn is_met(self, tile: Tile) -> bool {
        steps_between(tile, self.tile) <= self.reach
    }
}

/// On open ground.
pub(crate) fn steps_between(first: Tile, second: Tile) -> u32 {
    first.0.abs_diff(second.0).max(first.1.abs_diff(second.1))
}

pub(crate) fn neighbour((x, y): Tile, direction: Direction) -> Tile {
    (x.saturating_add(direction.offset().0), y.saturating_add(direction.offset().1))
}

fn opposite(direction: Direction) -> Direction {
    Direction::ALL[(direction as usize + 4) % 8].1
}

/// The eight steps that end on a tile, each with the tile it starts from.
fn approaches(to: Tile) -> impl Iterator<Item = (Tile, Direction)> {
    Direction::ALL.into_iter().map(move |(_, direction)| (neighbour(to, opposite(direction)), direction))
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
            target: Target { tile, reach: if let Goal::Near(_, reach) = goal { reach as u32 } else { 0 } },
            is_single_step: matches!(goal, Goal::Step(_)),
            refused: FxHashSet::default(),
            ahead: Vec::new(),
            search: None,
        }
    }

    /// The next step from `at`, or `None` at the goal. `is_open` is what is known of the map. It searches for as long
    /// as that takes; on a large map, use [`TileRoute::advance`].
    pub fn next(&mut self, at: Tile, is_open: impl Fn(Tile) -> bool) -> Outcome<Option<Direction>> {
        self.next_by(at, |from, direction| is_open(neighbour(from, direction)))
    }

    /// As [`TileRoute::next`], for a map with walls between its tiles.
    pub fn next_by(&mut self, at: Tile, can_step: impl Fn(Tile, Direction) -> bool) -> Outcome<Option<Direction>> {
        loop {
            match self.advance(at, &can_step, |_| false)? {
                NextStep::Go(direction) => return Ok(Some(direction)),
                NextStep::Arrived => return Ok(None),
                NextStep::Searching => {}
            }
        }
    }

    /// The next step from `at`, if about a millisecond of searching finds it. `can_step` is what the map allows, and
    /// `is_taken` tells where somebody stands for now.
    pub fn advance(
        &mut self,
        at: Tile,
        can_step: impl Fn(Tile, Direction) -> bool,
        is_taken: impl Fn(Tile) -> bool,
    ) -> Outcome<NextStep> {
        if self.is_goal(at) {
            return Ok(NextStep::Arrived);
        } else if !self.follow(at, &can_step, &is_taken) {
            self.plan(at, &can_step, &is_taken)?;
        }
        Ok(match self.ahead[..] {
            [.., next, _] => direction_to(at, next).map_or(NextStep::Searching, NextStep::Go),
            _ => NextStep::Searching,
        })
    }

    /// The tile that it leads to, or near to.
    pub fn goal(&self) -> Tile {
        self.target.tile
    }

    /// How many steps short of the goal will do.
    pub fn reach(&self) -> u32 {
        self.target.reach
    }

    /// Whether a search is under way.
    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Whether the step after the one that it last gave goes this way.
    pub fn goes_on(&self, direction: Direction) -> bool {
        matches!(self.ahead[..], [.., after, next, _] if neighbour(next, direction) == after)
    }

    /// The server did not let the bot take this step.
    pub fn refused(&mut self, at: Tile, direction: Direction) {
        self.refused.insert(neighbour(at, direction));
    }

    /// Whether the walk is over on that tile.
    pub fn is_goal(&self, tile: Tile) -> bool {
        self.target.is_met(tile)
    }

    /// The failure of a walk that cannot get to its goal.
    pub fn blocked(&self, why: &str) -> Failure {
        let (x, y) = self.target.tile;
        Failure::new(cause::BLOCKED, format!("cannot walk to {x}, {y}: {why}"))
    }

    /// Moves on along the way that was found, or round what bars it. Returns whether that gives a next step.
    fn follow(
        &mut self,
        at: Tile,
        can_step: &impl Fn(Tile, Direction) -> bool,
        is_taken: &impl Fn(Tile) -> bool,
    ) -> bool {
        let is_free = |tile| !is_taken(tile) && !self.refused.contains(&tile);
        let can_step = |from, direction| can_step(from, direction) && is_free(neighbour(from, direction));
        let Some(index @ 1..) = self.ahead.iter().rposition(|&tile| tile == at) else { return false };
        if direction_to(at, self.ahead[index - 1]).is_some_and(|direction| can_step(at, direction)) {
            self.ahead.truncate(index + 1);
            return true;
        }
        let Some(rejoin) = index.checked_sub(DETOUR).filter(|_| self.refused.len() <= MAX_REFUSALS) else {
            return false;
        };
        let target = Target { tile: self.ahead[rejoin], reach: 0 };
        let Found::Way(detour) = Search::new(at, target).advance(&can_step, &|_| false) else { return false };
        self.ahead.truncate(rejoin);
        self.ahead.extend(detour);
        true
    }

    /// Does a slice of the search. `ahead` is empty until a way is found.
    fn plan(
        &mut self,
        at: Tile,
        can_step: &impl Fn(Tile, Direction) -> bool,
        is_taken: &impl Fn(Tile) -> bool,
    ) -> Outcome {
        self.ahead.clear();
        let under_way = self.search.take().filter(|search| search.from == at);
        let is_new = under_way.is_none();
        let allows = |from, direction| can_step(from, direction) && !self.refused.contains(&neighbour(from, direction));
        if is_new {
            if self.target.reach == 0 && !approaches(self.goal()).any(|(from, direction)| allows(from, direction)) {
                return Err(self.blocked("that tile is blocked"));
            } else if self.target.reach == 0 && is_taken(self.goal()) {
                return Err(self.blocked("somebody stands there for now"));
            } else if self.refused.len() > MAX_REFUSALS || (self.is_single_step && !self.refused.is_empty()) {
                return Err(self.blocked("the server refuses the steps"));
            }
        }
        let allows_now = |from, direction| allows(from, direction) && !is_taken(neighbour(from, direction));
        let mut search = under_way.unwrap_or_else(|| Box::new(Search::new(at, self.target)));
        let ignores_crowd = search.ignores_crowd();
        let found = match search.advance(&allows, is_taken) {
            Found::Paused if is_new && self.is_walled_in(at, &allows_now) => {
                if self.is_walled_in(at, &allows) {
                    return Err(self.blocked(NO_WAY));
                }
                Found::Nothing
            }
            found => found,
        };
        match found {
            Found::Way(_) if ignores_crowd => return Err(self.blocked("somebody stands in the only way for now")),
            Found::Way(way) => self.ahead = way,
            Found::Paused => self.search = Some(search),
            Found::Nothing if ignores_crowd => return Err(self.blocked(NO_WAY)),
            Found::Nothing => {
                search.ignore_crowd();
                self.search = Some(search);
            }
            Found::TooFar => return Err(self.blocked("it is further away than any map is wide")),
        }
        Ok(())
    }

    /// Searching from the goal's side tells cheaply that it is walled in, which the other way round takes longest.
    fn is_walled_in(&self, from: Tile, can_step: &impl Fn(Tile, Direction) -> bool) -> bool {
        let before = |&to: &Tile| {
            let steps = approaches(to).filter(|&(tile, direction)| self.is_goal(tile) || can_step(tile, direction));
            steps.map(|(tile, _)| tile)
        };
        let pocket: Vec<Tile> = bfs_reach(self.goal(), before).take(LARGEST_POCKET).collect();
        pocket.len() < LARGEST_POCKET && !pocket.contains(&from)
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
            assert!(asked.get() < 10_000, "{asked:?}");
        }
    }

    #[test]
    fn a_way_is_found_however_much_of_the_map_has_to_be_tried() {
        // The only gap in the wall is at its far end, so half a million tiles come first.
        let is_open = |(x, y): Tile| (0..1000).contains(&x) && (0..1000).contains(&y) && (x != 500 || y == 999);
        let can_step = |from, direction| is_open(neighbour(from, direction));
        let mut route = TileRoute::new((499, 0), Goal::To(Position::at(501, 0)));
        let slices =
            (0..).take_while(|_| route.advance((499, 0), can_step, |_| false) == Ok(NextStep::Searching)).count();
        assert!(slices > 100, "{slices}");
        assert_eq!(route.ahead.len(), 2 * 999 + 1);
    }

    #[test]
    fn somebody_on_a_long_way_is_passed_without_searching_all_of_it_again() {
        let mut route = TileRoute::new((0, 0), Goal::To(Position::at(9000, 0)));
        assert_eq!(route.next((0, 0), |_| true), Ok(Some(Direction::East)));
        let step = route.advance((1, 0), |_, _| true, |tile| tile == (2, 0));
        assert!(matches!(step, Ok(NextStep::Go(Direction::NorthEast | Direction::SouthEast))), "{step:?}");
        assert_eq!(route.ahead.len(), 9000);
    }

    #[test]
    fn never_is_told_from_not_now() {
        let reason = |door: i32, taken: Tile| {
            let is_open = |(x, y): Tile| x.abs().max(y.abs()) < 200 && (x != 3 || y == door);
            let mut route = TileRoute::new((0, 0), Goal::To(Position::at(5, 0)));
            let mut advance = || route.advance((0, 0), |from, to| is_open(neighbour(from, to)), |tile| tile == taken);
            std::iter::repeat_with(&mut advance).find(|it| *it != Ok(NextStep::Searching)).unwrap().unwrap_err().message
        };
        assert_eq!(reason(9, (3, 9)), "cannot walk to 5, 0: somebody stands in the only way for now");
        assert_eq!(reason(9, (5, 0)), "cannot walk to 5, 0: somebody stands there for now");
        assert_eq!(reason(999, (1, 1)), "cannot walk to 5, 0: no way leads there");
    }

    #[test]
    fn a_search_that_fails_tries_no_tile_twice() {
        for taken in [(1, 1), (999, 999)] {
            let asked = std::cell::Cell::new(0);
            let can_step = |from, direction| {
                let (x, y) = neighbour(from, direction);
                asked.set(asked.get() + usize::from((from, (x, y)) == ((2, 150), (3, 150))));
                x.abs().max(y.abs()) < 200 && x != 3
            };
            let mut route = TileRoute::new((0, 0), Goal::To(Position::at(5, 0)));
            while route.advance((0, 0), can_step, |tile| tile == taken).is_ok() {}
            assert_eq!(asked.get(), 1);
        }
    }

    #[test]
    fn a_goal_beyond_any_map_is_refused() {
        let failure = TileRoute::new((0, 0), Goal::To(Position::at(1e12, 0))).next((0, 0), |_| true).unwrap_err();
        assert!(failure.message.ends_with("further away than any map is wide"), "{failure}");
    }

    #[test]
    fn fails_with_a_reason() {
        let reason = |goal, is_wall: fn(Tile) -> bool| walk(goal, is_wall).unwrap_err().message;
        assert_eq!(reason(Goal::Step(Direction::East), |_| true), "cannot walk to 1, 0: that tile is blocked");
        assert_eq!(reason(Goal::To(Position::at(5, 0)), |_| true), "cannot walk to 5, 0: no way leads there");
    }
}
