//! Finds a way over terrain, from the middle of one block to the middle of the next.

use std::cell::Cell;

use pathfinding::directed::{astar::astar, bfs::bfs_reach};

use super::body::{STEP_HEIGHT, Surface, footprint};
use super::rough::Block;
use super::{Point, Terrain, cell};
use crate::Direction;

/// A jump peaks at 1.25 blocks.
const JUMP_HEIGHT: f64 = 1.125;
/// A longer fall hurts.
const SAFE_DROP: f64 = 3.0;
/// A search stalls the other bots of its thread, so it stops after this many places and the bot walks what it found.
const MAX_SEARCHED: usize = 4000;
/// Enough for most ways, and for seeing that a goal is on a pillar or in a pen.
const QUICK_SEARCH: usize = 300;
/// The farthest that the middle of a block is from a point on it.
const LEAST_REACH: f64 = 0.75;
/// The cost of a straight step.
const STEP_COST: f64 = 100.0;

/// Somewhere to stand: a block's x and z, and a height in sixteenths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in super::super) struct Place {
    x: i32,
    z: i32,
    sixteenths: i32,
}

impl Place {
    fn y(self) -> f64 {
        f64::from(self.sixteenths) / 16.0
    }

    pub fn middle(self) -> Point {
        [f64::from(self.x) + 0.5, self.y(), f64::from(self.z) + 0.5]
    }

    fn around(self) -> impl Iterator<Item = (i32, i32)> {
        Direction::ALL.into_iter().map(move |(_, way)| (self.x + way.offset().0, self.z + way.offset().1))
    }
}

#[derive(Debug, Clone, Copy)]
pub(in super::super) struct Aim {
    pub point: Point,
    /// Anywhere this near will do. With `None` it must be that very x and z.
    pub reach: Option<f64>,
    /// Whether y was asked for. Even so it counts only if one can stand there.
    pub has_height: bool,
}

impl Aim {
    pub fn is_within_reach(&self, [x, y, z]: Point) -> bool {
        let distance = (x - self.point[0]).hypot(z - self.point[2]).hypot(y - self.point[1]);
        self.reach.is_some_and(|reach| distance <= reach.max(LEAST_REACH))
    }

    /// In steps, leaving height aside.
    fn remaining(&self, place: Place) -> f64 {
        let [dx, dz] = [place.x - cell(self.point[0]), place.z - cell(self.point[2])].map(|it| f64::from(it.abs()));
        (dx.max(dz) + 0.41 * dx.min(dz) - self.reach.unwrap_or_default()).max(0.0)
    }
}

pub(in super::super) struct Plan {
    /// Last first, ending with where the bot stands.
    pub places: Vec<Place>,
    /// Otherwise it only leads nearer.
    pub is_whole: bool,
}

/// How a search ended without reaching its goal.
struct Shortfall {
    nearest: Place,
    /// There was nowhere left to look.
    is_exhaustive: bool,
}

impl Terrain {
    fn standing(&self, x: i32, z: i32, surface: Surface) -> Option<Place> {
        let place = Place { x, z, sixteenths: (surface.height * 16.0) as i32 };
        let is_firm = match surface.block {
            Block::Solid(_) => !self.is_submerged(place.middle()),
            other => other == Block::Water,
        };
        (is_firm && self.fits(place.middle())).then_some(place)
    }

    fn places(&self, x: i32, z: i32, lowest: f64, highest: f64) -> impl Iterator<Item = Place> {
        self.surfaces(x, z, lowest..=highest).filter_map(move |surface| self.standing(x, z, surface))
    }

    /// Where going to a neighbouring stack leads, and at what cost.
    fn step(&self, from: Place, (x, z): (i32, i32)) -> Option<(Place, u64)> {
        let is_diagonal = x != from.x && z != from.z;
        let down = if is_diagonal { STEP_HEIGHT } else { SAFE_DROP };
        let up = if is_diagonal { STEP_HEIGHT } else { JUMP_HEIGHT };
        let surface = self.surfaces(x, z, from.y() - down..=from.y() + up).next()?;
        let to = self.standing(x, z, surface)?;
        let start = from.middle();
        let end = to.middle();
        let climb = to.y() - from.y();
        // Half-way, a body is in both stacks, and on a diagonal in the two beside them.
        let between = [(start[0] + end[0]) / 2.0, start[1].max(end[1]), (start[2] + end[2]) / 2.0];
        let length = if is_diagonal { 1.41 } else { 1.0 };
        let slowness = if surface.block == Block::Water { 3.0 } else { 1.0 };
        let cost = STEP_COST * (length * slowness + climb.abs() / 2.0);
        self.fits(between).then_some((to, cost as u64))
    }

    pub fn can_step(&self, from: Place, to: Place) -> bool {
        self.step(from, (to.x, to.z)).is_some_and(|(reached, _)| reached == to)
    }

    /// The place that the bot is on, or failing that, one beside it to get out to.
    fn start(&self, at @ [x, y, z]: Point) -> Option<Place> {
        let own = Place { x: cell(x), z: cell(z), sixteenths: 0 };
        let near = |(x, z), rise| self.places(x, z, y - 0.1, y + rise).last();
        let under = [(own.x, own.z)].into_iter().chain(footprint(at)).find_map(|stack| near(stack, STEP_HEIGHT));
        under.or_else(|| own.around().find_map(|stack| near(stack, JUMP_HEIGHT)))
    }

    /// The places that would do; `None` if that is not known yet, or they are too many to list.
    fn goals(&self, start: Place, aim: &Aim) -> Option<Vec<Place>> {
        let [x, y, z] = aim.point;
        match aim.reach.map(|reach| reach.max(LEAST_REACH)) {
            _ if !self.has_chunk_at(aim.point) => None,
            None => {
                let within = |y: f64, span: f64| self.places(cell(x), cell(z), y - span, y + span).collect::<Vec<_>>();
                let exact = Some(within(y, 0.9)).filter(|exact| aim.has_height && !exact.is_empty());
                // Caves far below a near goal are not what was meant.
                Some(exact.unwrap_or_else(|| within(start.y(), (16.0 + aim.remaining(start)).min(512.0))))
            }
            Some(reach @ ..=4.0) => {
                let span = |axis: f64| cell(axis - reach)..=cell(axis + reach);
                let stacks = span(x).flat_map(|x| span(z).map(move |z| (x, z)));
                let places = stacks.flat_map(|(x, z)| self.places(x, z, y - reach, y + reach));
                Some(places.filter(|place| aim.is_within_reach(place.middle())).collect())
            }
            Some(_) => None,
        }
    }

    /// Whether the goals can be reached from only a few places, none of which is `start`.
    fn is_cut_off(&self, goals: &[Place], start: Place) -> bool {
        // The search goes backwards from `None`, which stands for all of the goals at once.
        let sources = |place: &Option<Place>| -> Vec<Option<Place>> {
            let Some(to) = *place else { return goals.iter().copied().map(Some).collect() };
            let near = to.around().flat_map(|(x, z)| self.places(x, z, to.y() - JUMP_HEIGHT, to.y() + SAFE_DROP));
            near.filter(|&from| self.can_step(from, to)).map(Some).collect()
        };
        let may_lead_on =
            |place: Place| place == start || place.around().any(|(x, z)| !self.has_chunk_at([x.into(), 0.0, z.into()]));
        !bfs_reach(None, sources).flatten().enumerate().any(|(count, place)| count > QUICK_SEARCH || may_lead_on(place))
    }

    fn search(
        &self,
        start: Place,
        aim: &Aim,
        is_goal: impl Fn(Place) -> bool,
        refused: &[Place],
        limit: usize,
    ) -> Result<Vec<Place>, Shortfall> {
        let searched = Cell::new(0);
        let mut nearest = start;
        let steps = |&from: &Place| {
            searched.set(searched.get() + 1);
            if aim.remaining(from) < aim.remaining(nearest) {
                nearest = from;
            }
            from.around().filter_map(move |stack| self.step(from, stack)).filter(|(to, _)| !refused.contains(to))
        };
        // Overestimating a little makes ways up to a fifth longer, and searches many times shorter.
        let estimate = |&place: &Place| (1.2 * STEP_COST * aim.remaining(place)) as u64;
        match astar(&start, steps, estimate, |&place| is_goal(place) || searched.get() >= limit) {
            Some((way, _)) if way.last().is_some_and(|&end| is_goal(end)) => Ok(way.into_iter().rev().collect()),
            cut_short => Err(Shortfall { nearest, is_exhaustive: cut_short.is_none() }),
        }
    }

    /// A way that leaves `refused` out, or why there is none.
    pub fn plan(&self, from: Point, aim: &Aim, refused: &[Place]) -> Result<Plan, &'static str> {
        let start = self.start(from).ok_or("the bot is stuck in a block or under water")?;
        let goals = self.goals(start, aim);
        if goals.as_ref().is_some_and(Vec::is_empty) {
            return Err("there is nowhere safe to stand there");
        }
        let is_goal = |place: Place| match (aim.reach, &goals) {
            (None, Some(goals)) => goals.contains(&place),
            _ => aim.is_within_reach(place.middle()),
        };
        let found = match self.search(start, aim, is_goal, refused, QUICK_SEARCH) {
            Err(Shortfall { is_exhaustive: false, .. }) => {
                if goals.as_ref().is_some_and(|goals| self.is_cut_off(goals, start)) {
                    return Err("it is walled in, or too high or too deep to get to");
                }
                self.search(start, aim, is_goal, refused, MAX_SEARCHED)
            }
            ended => ended,
        };
        let Shortfall { nearest, is_exhaustive } = match found {
            Ok(places) => return Ok(Plan { places, is_whole: true }),
            Err(shortfall) => shortfall,
        };
        let is_loaded = self.has_chunk_at(aim.point);
        if aim.remaining(nearest) + 4.0 > aim.remaining(start) || (is_exhaustive && is_loaded) {
            return Err(if !is_loaded {
                "the server has sent no terrain that leads there"
            } else if is_exhaustive {
                "no way leads there"
            } else {
                "no way was found nearby; walk there in shorter stretches"
            });
        }
        let stage = Aim { point: nearest.middle(), reach: None, has_height: true };
        let places = self.search(start, &stage, |place| place == nearest, refused, MAX_SEARCHED);
        places.map(|places| Plan { places, is_whole: false }).map_err(|_| "no way was found nearby")
    }
}
