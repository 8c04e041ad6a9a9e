//! Finds the way from map to map, over exits and teleporters.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pathfinding::prelude::bfs_reach;
use rustc_hash::FxHashSet;

use super::route::{Tile, steps_between};

/// Taking a passage counts as this many steps, so that a walk does not go through houses to save a few.
const PASSAGE_STEPS: u64 = 20;
/// What a stretch counts as if its start is not known.
const UNKNOWN_STEPS: u64 = 100;

/// A tile of a map.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub map: i64,
    pub tile: Tile,
}

/// Something that moves a bot to another place.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Passage<How> {
    pub from: Place,
    /// From how many steps away it can be used.
    pub reach: u32,
    pub to_map: i64,
    /// `None` if it is not known, or differs each time.
    pub to_tile: Option<Tile>,
    /// In the game's money.
    pub fare: u64,
    /// What the game needs to know to take it.
    pub how: How,
}

/// What a game knows of its maps.
pub(crate) trait Chart {
    type How: Clone;

    /// The passages that may be taken from a map.
    fn passages(&self, map: i64) -> Vec<Passage<Self::How>>;

    /// Whether a walk leads to within `reach` steps of a tile of the same map. True if that is not known.
    fn joins(&self, from: Place, to: Tile, reach: u32) -> bool;
}

/// A way that is wanted.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trip {
    pub from: Place,
    pub goal: Place,
    /// How many steps short of the goal will do.
    pub reach: u32,
    /// The most that its fares may come to.
    pub budget: u64,
}

/// How a way begins.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Start<How> {
    /// A walk leads all the way.
    OnFoot,
    Through(Passage<How>),
}

/// Where some passages have led. Its order is that of the search.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stage {
    /// The fares if they count before the steps, or else 0.
    rank: u64,
    steps: u64,
    fares: u64,
    is_at_goal: bool,
    map: i64,
    tile: Option<Tile>,
    /// Which of the first map's passages it began with.
    first: Option<usize>,
}

impl Trip {
    /// The start of the shortest way within the budget. It may read many maps, so it is not for a thread with bots.
    pub fn plan<C: Chart>(&self, chart: &C) -> Option<Start<C::How>> {
        // This looks at no terrain, whereas a search that fails reads all of it.
        if !self.maps_in_reach(chart).any(|map| map == self.goal.map) {
            return None;
        }
        // A short way to a place may have spent what the rest needs. The cheapest way then shows whether any will do.
        self.search(chart, false).or_else(|| if self.budget > 0 { self.search(chart, true) } else { None })
    }

    /// The maps that passages lead to, whatever walls lie between them. The nearest come first.
    pub fn maps_in_reach<C: Chart>(&self, chart: &C) -> impl Iterator<Item = i64> {
        let budget = self.budget;
        bfs_reach(self.from.map, move |&map| {
            chart.passages(map).into_iter().filter(move |it| it.fare <= budget).map(|it| it.to_map)
        })
    }

    fn search<C: Chart>(&self, chart: &C, is_thrifty: bool) -> Option<Start<C::How>> {
        let first_passages = chart.passages(self.from.map);
        let Place { map, tile } = self.from;
        let start = Stage { rank: 0, steps: 0, fares: 0, is_at_goal: false, map, tile: Some(tile), first: None };
        let mut open = BinaryHeap::from([Reverse(start)]);
        let mut seen = FxHashSet::default();
        while let Some(Reverse(stage)) = open.pop() {
            if stage.is_at_goal {
                return Some(stage.first.map_or(Start::OnFoot, |index| Start::Through(first_passages[index].clone())));
            } else if !seen.insert((stage.map, stage.tile)) {
                continue;
            }
            let steps_after_walk = |to: Tile, reach: u32| {
                let Some(tile) = stage.tile else { return Some(stage.steps + UNKNOWN_STEPS) };
                let steps = stage.steps + u64::from(steps_between(tile, to).saturating_sub(reach));
                chart.joins(Place { map: stage.map, tile }, to, reach).then_some(steps)
            };
            if stage.map == self.goal.map
                && let Some(steps) = steps_after_walk(self.goal.tile, self.reach)
            {
                open.push(Reverse(Stage { steps, is_at_goal: true, ..stage }));
            }
            let passages = if stage.first.is_none() { first_passages.clone() } else { chart.passages(stage.map) };
            for (index, passage) in passages.into_iter().enumerate() {
                let fares = stage.fares.saturating_add(passage.fare);
                if fares <= self.budget
                    && let Some(steps) = steps_after_walk(passage.from.tile, passage.reach)
                {
                    open.push(Reverse(Stage {
                        rank: if is_thrifty { fares } else { 0 },
                        steps: steps + PASSAGE_STEPS,
                        fares,
                        is_at_goal: false,
                        map: passage.to_map,
                        tile: passage.to_tile,
                        first: stage.first.or(Some(index)),
                    }));
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Maps that are one row of tiles each, with a wall at x = 1000.
    struct Rows(Vec<Passage<&'static str>>);

    impl Chart for Rows {
        type How = &'static str;

        fn passages(&self, map: i64) -> Vec<Passage<&'static str>> {
            self.0.iter().filter(|it| it.from.map == map).cloned().collect()
        }

        fn joins(&self, from: Place, to: Tile, _: u32) -> bool {
            (from.tile.0 < 1000) == (to.0 < 1000)
        }
    }

    fn place((map, x): (i64, i32)) -> Place {
        Place { map, tile: (x, 0) }
    }

    fn passage(how: &'static str, from: (i64, i32), (to_map, x): (i64, i32), fare: u64) -> Passage<&'static str> {
        Passage { from: place(from), reach: 0, to_map, to_tile: Some((x, 0)), fare, how }
    }

    fn start(chart: &Rows, goal: (i64, i32), budget: u64) -> &'static str {
        match (Trip { from: place((1, 0)), goal: place(goal), reach: 0, budget }).plan(chart) {
            Some(Start::Through(passage)) => passage.how,
            Some(Start::OnFoot) => "on foot",
            None => "none",
        }
    }

    #[test]
    fn the_way_is_the_shortest_that_walls_allow() {
        let chart = Rows(vec![
            passage("near", (1, 5), (2, 0), 0),
            passage("far", (1, 50), (2, 900), 0),
            passage("round", (1, 500), (2, 1500), 0),
            passage("walled off", (1, 1001), (3, 0), 0),
        ]);
        let starts = [(1, 9), (2, 9), (2, 800), (2, 1001), (3, 0), (4, 0)].map(|goal| start(&chart, goal, 0));
        assert_eq!(starts, ["on foot", "near", "far", "round", "none", "none"]);
    }

    #[test]
    fn fares_add_up_and_stay_within_the_budget() {
        let chart = Rows(vec![
            passage("coach", (1, 5), (2, 0), 60),
            passage("road", (1, 900), (2, 0), 0),
            passage("ship", (2, 5), (3, 0), 50),
        ]);
        assert_eq!([110, 109, 49].map(|budget| start(&chart, (3, 0), budget)), ["coach", "road", "none"]);
    }
}
