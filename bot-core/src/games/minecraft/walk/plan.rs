//! From where a bot stands to a way that it can follow: the search, and the waits for chunks that it needs.

use std::time::{Duration, Instant};

use super::aim::Target;
use super::follow::Follower;
use super::ground::{CORNERS, Ground, Place, SIDES};
use super::moves::{Abilities, JUMP_HEIGHT, SAFE_DROP};
use super::order::{Order, Scope};
use super::search::{Found, MOST_PLACES, Obstacle, Refusal, SHORT_SEARCH, Search};
use super::steer::Flat;
use crate::games::minecraft::physics::{Point, STEP_HEIGHT};
use crate::games::minecraft::terrain::{CHUNK_PATIENCE, Change, Terrain, cell as cell_of};

/// The other bots of the thread have it between two slices of a search.
const SLICE_EVERY: Duration = Duration::from_millis(2);
/// Chunks come in batches, so a search is not begun again for each.
const SEARCH_AGAIN_AFTER: Duration = Duration::from_millis(250);
/// A step that takes more moves than this is a walk.
const MOST_MOVES_A_STEP: usize = 2;

/// Why a goal cannot be reached.
pub(super) type Reason = &'static str;

const NO_TERRAIN: Reason = "the server has sent no terrain that leads there";

pub(super) struct Plan {
    pub follower: Follower,
    /// Otherwise it only leads nearer.
    pub is_whole: bool,
}

/// A plan in the making.
pub(super) struct Planner {
    /// Where the bot waits meanwhile.
    pub start: Place,
    abilities: Abilities,
    /// Of the terrain, when it was last looked at for new chunks.
    revision: u64,
    state: State,
}

enum State {
    Searching {
        search: Box<Search>,
        next_slice: Instant,
    },
    /// If none has come by `until`, the walk fails for this reason.
    AwaitingChunks {
        since: Instant,
        until: Instant,
        reason: Reason,
    },
}

impl Planner {
    pub fn new(
        at: Point,
        order: &Order,
        abilities: Abilities,
        terrain: &Terrain,
        now: Instant,
    ) -> Result<Planner, Reason> {
        let ground = Ground { view: terrain.view() };
        let start = start(at, &ground).ok_or("the bot is stuck in a block or a crevice")?;
        let state = State::searching(start, order, abilities, &ground, now);
        Ok(Planner { start, abilities, revision: terrain.revision(), state })
    }

    /// When the next slice of the search is due.
    pub fn due(&self) -> Option<Instant> {
        match self.state {
            State::Searching { next_slice, .. } => Some(next_slice),
            State::AwaitingChunks { .. } => None,
        }
    }

    /// Does what is due. `None` until there is a plan.
    pub fn advance(
        &mut self,
        order: &Order,
        refusals: &[Refusal],
        terrain: &Terrain,
        now: Instant,
    ) -> Result<Option<Plan>, Reason> {
        let ground = Ground { view: terrain.view() };
        let (search, next_slice) = match &mut self.state {
            State::Searching { next_slice, .. } if now < *next_slice => return Ok(None),
            State::Searching { search, next_slice } => (search, next_slice),
            State::AwaitingChunks { since, .. } if now < *since + SEARCH_AGAIN_AFTER => return Ok(None),
            &mut State::AwaitingChunks { until, reason, .. } => {
                if self.has_new_chunks(terrain) {
                    self.state = State::searching(self.start, order, self.abilities, &ground, now);
                } else if now >= until {
                    return Err(reason);
                }
                self.revision = terrain.revision();
                return Ok(None);
            }
        };
        *next_slice = now + SLICE_EVERY;
        match search.advance(&ground, refusals) {
            None => Ok(None),
            Some(Found::Way(steps)) if order.scope == Scope::Step && steps.len() > 1 + MOST_MOVES_A_STEP => {
                Err("something is in the way")
            }
            Some(Found::Way(steps)) => {
                let end = search.target.end(steps[steps.len() - 1].to, &ground);
                Ok(Some(Plan { follower: Follower::new(steps, end, &ground), is_whole: true }))
            }
            Some(Found::Stage(steps)) if steps.len() > 1 => {
                let end = steps[steps.len() - 1].to.middle();
                Ok(Some(Plan { follower: Follower::new(steps, end, &ground), is_whole: false }))
            }
            Some(Found::Stage(_)) => {
                self.state = State::AwaitingChunks { since: now, until: now + CHUNK_PATIENCE, reason: NO_TERRAIN };
                Ok(None)
            }
            Some(Found::Nothing(obstacle)) => {
                let reason = reason(obstacle, order);
                let until = self.hope(obstacle, terrain, now).ok_or(reason)?;
                self.state = State::AwaitingChunks { since: now, until, reason };
                Ok(None)
            }
        }
    }

    fn has_new_chunks(&self, terrain: &Terrain) -> bool {
        let is_new_chunk = |change| matches!(change, Change::Chunk { x, z } if terrain.is_loaded(x << 4, z << 4));
        terrain.changes_since(self.revision).is_none_or(|mut changes| changes.any(is_new_chunk))
    }

    /// Until when chunks that are evidently still on their way could open a way.
    fn hope(&self, obstacle: Obstacle, terrain: &Terrain, now: Instant) -> Option<Instant> {
        let [x, _, z] = self.start.cell;
        if obstacle != (Obstacle::NoWay { met_missing_chunks: true }) {
            None
        } else if terrain.lacks_neighbour([x, z]) || self.has_new_chunks(terrain) {
            Some(now + CHUNK_PATIENCE)
        } else {
            terrain.end_of_lull().filter(|&until| until > now)
        }
    }
}

impl State {
    fn searching(start: Place, order: &Order, abilities: Abilities, ground: &Ground, now: Instant) -> State {
        let target = Target::new(order.aim, start, abilities, ground);
        let most_places = if order.scope == Scope::Anywhere { MOST_PLACES } else { SHORT_SEARCH };
        State::Searching { search: Box::new(Search::new(start, target, abilities, most_places)), next_slice: now }
    }
}

fn reason(obstacle: Obstacle, order: &Order) -> Reason {
    match obstacle {
        Obstacle::NoPlace if matches!(order.aim, super::Aim::Block { .. }) => {
            "there is nowhere safe to stand from which that block can be seen and reached"
        }
        Obstacle::NoPlace => "there is nowhere safe to stand there",
        Obstacle::Enclosed => "it is walled in, or too high or too deep to get to",
        Obstacle::NoWay { .. } => "no way leads there",
        Obstacle::TooFar if order.scope == Scope::Anywhere => "no way leads there over the nearest 300,000 places",
        Obstacle::TooFar => "no way leads there from nearby",
    }
}

/// The place that a body is in. On the edge of a block, or beside a post, it is the nearest that it can walk to.
fn start(at @ [x, y, z]: Point, ground: &Ground) -> Option<Place> {
    let own = Place::on_floor([x, y, z].map(cell_of));
    let near = |heading, down: f64, up: f64| ground.places(own.beside(heading, 1), y - down, y + up);
    let around = |down: f64, up: f64| {
        let places = [[0, 0]].into_iter().chain(SIDES).chain(CORNERS).flat_map(|heading| near(heading, down, up));
        let distance = |place: &Place| Flat::between(at, place.middle()).length() + (place.y() - y).abs() / 2.0;
        let is_safe = |place: &Place| !place.is_harmful || place.beside([0, 0], 0) == own.beside([0, 0], 0);
        let reachable = places.filter(is_safe).filter(|place| ground.is_clear(at, place.middle()));
        reachable.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    };
    let is_plainly_there = |place: &Place| !place.has_floor || (place.y() - y).abs() < 0.01;
    let inside = ground.place(own.cell).filter(is_plainly_there);
    inside.or_else(|| around(STEP_HEIGHT, STEP_HEIGHT)).or_else(|| around(SAFE_DROP, JUMP_HEIGHT))
}
