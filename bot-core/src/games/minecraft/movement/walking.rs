//! Movement's side of a walk: asking it for the keys, or going in a straight line where there is no terrain.

use std::time::{Duration, Instant};

use super::{Movement, loaded_at};
use crate::games::minecraft::physics::{Controls, Input, Physics, yaw_towards};
use crate::games::minecraft::terrain::Terrain;
use crate::games::minecraft::walk::{Steering, Walk};
use crate::{Failure, Goal, Link, Outcome, cause};

/// How long a walk waits for the chunk that the bot stands in, or to be let off a vehicle.
const PATIENCE: Duration = Duration::from_secs(5);
/// A walk that ends this near its target ends exactly on it.
const SNAP: f64 = 0.01;

pub(super) struct Walking {
    pub walk: Walk,
    /// Since when it has been unable to go.
    held_up: Option<Instant>,
}

impl Walking {
    /// Begins or goes on with a wait. Returns false once it has lasted too long.
    pub fn waits(&mut self, now: Instant) -> bool {
        now < *self.held_up.get_or_insert(now) + PATIENCE
    }
}

impl Movement {
    /// Starts a walk, which releases the script's keys of movement. `None` only stops one.
    pub fn walk(&mut self, goal: Option<Goal>, link: &Link) {
        self.walk = goal.map(|goal| Box::new(Walking { walk: Walk::new(goal, self.body.at), held_up: None }));
        if self.walk.is_some() {
            self.keys = Controls { sneak: self.keys.sneak, use_item: self.keys.use_item, ..Controls::default() };
            self.wake(link);
        }
    }

    pub(super) fn end_walk(&mut self, outcome: Outcome, link: &mut Link) {
        self.walk = None;
        link.arrived(outcome);
    }

    /// The bot has been sent where its walk and the middle of its wandering mean nothing.
    pub fn relocate(&mut self, why: &str, link: &mut Link) {
        let failure = link.relocated(why);
        if self.walk.is_some() {
            self.end_walk(Err(failure), link);
        }
    }

    /// What the walk does in this tick, if there is one and it goes on.
    pub(super) fn steer(&mut self, physics: &Physics, terrain: Option<&Terrain>, link: &mut Link) -> Option<Input> {
        let held = self.held();
        let head = Input { controls: Controls::default(), ..held };
        let now = link.now();
        let walking = self.walk.as_mut()?;
        let steering = if let Some(terrain) = loaded_at(terrain, self.body.at) {
            walking.held_up = None;
            walking.walk.steer(&self.body, physics, head, terrain, now)
        } else if terrain.is_some_and(|it| it.is_described() && !(it.is_empty() && self.has_waited))
            && walking.waits(now)
        {
            Ok(Steering::Go(head))
        } else if terrain.is_some_and(|terrain| terrain.is_described() && !terrain.is_empty()) {
            Err(Failure::new(cause::BLOCKED, "cannot walk: the server has sent no terrain around the bot"))
        } else {
            self.has_waited = true;
            return self.go_straight(physics, head, link);
        };
        match steering {
            Ok(Steering::Go(mut input)) => {
                input.controls.use_item |= held.controls.use_item;
                input.controls.sneak |= self.is_sneaking;
                return Some(input);
            }
            Ok(Steering::Arrived) => {
                let [x, _, z] = walking.walk.target();
                let [own_x, y, own_z] = self.body.at;
                if (x - own_x).hypot(z - own_z) < SNAP {
                    self.body.at = [x, y, z];
                    self.body.velocity = [0.0, self.body.velocity[1], 0.0];
                }
                self.end_walk(Ok(()), link);
            }
            Err(failure) => self.end_walk(Err(failure), link),
        }
        None
    }

    /// Moves the body by a walker's step, at the same height.
    fn go_straight(&mut self, physics: &Physics, head: Input, link: &mut Link) -> Option<Input> {
        let walk = &self.walk.as_ref()?.walk;
        let [x, _, z] = walk.target();
        let [own_x, y, own_z] = self.body.at;
        let distance = (x - own_x).hypot(z - own_z);
        let share = physics.walking_pace() / distance;
        self.body.at =
            if share < 1.0 { [own_x + (x - own_x) * share, y, own_z + (z - own_z) * share] } else { [x, y, z] };
        self.body.is_sprinting = false;
        let has_arrived = share >= 1.0 || walk.is_within_reach(self.body.at);
        if has_arrived {
            self.end_walk(Ok(()), link);
        }
        if distance == 0.0 {
            return Some(head);
        }
        let controls = Controls { forward: !has_arrived, ..Controls::default() };
        Some(Input { controls, yaw: yaw_towards(x - own_x, z - own_z), ..Input::default() })
    }
}
