//! Movement's side of a walk: asking it for the keys, or going in a straight line where there is no terrain.

use std::time::{Duration, Instant};

use super::{Movement, loaded_at};
use crate::games::minecraft::click_block::{Hand, click_block};
use crate::games::minecraft::physics::{Controls, Input, Physics, yaw_towards};
use crate::games::minecraft::terrain::Terrain;
use crate::games::minecraft::walk::{Chore, Order, Situation, Steering, Walk};
use crate::{Link, Outcome};

/// How long a walk waits to be let off a vehicle.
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
        self.waits_for(PATIENCE, now)
    }

    fn waits_for(&mut self, patience: Duration, now: Instant) -> bool {
        now < *self.held_up.get_or_insert(now) + patience
    }
}

impl Movement {
    /// Starts a walk in place of any other, which releases the script's keys of movement.
    pub fn begin_walk(&mut self, order: Order, link: &Link) {
        self.stop_walking();
        self.walk = Some(Box::new(Walking { walk: Walk::new(order), held_up: None }));
        self.keys = Controls { sneak: self.keys.sneak, use_item: self.keys.use_item, ..Controls::default() };
        self.wake(link);
    }

    pub fn stop_walking(&mut self) {
        if let Some(walking) = self.walk.take()
            && !self.body.on_ground
            && let Some(landing) = walking.walk.into_landing()
        {
            self.landing = Some(Box::new(landing));
        }
    }

    pub fn take_chore(&mut self) -> Option<Chore> {
        self.walk.as_mut()?.walk.take_chore()
    }

    pub fn is_walk_busy(&self) -> bool {
        self.walk.as_ref().is_some_and(|walking| walking.walk.is_busy() || walking.held_up.is_some())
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
    pub(super) fn steer(
        &mut self,
        physics: &Physics,
        terrain: Option<&Terrain>,
        link: &mut Link,
    ) -> Outcome<Option<Input>> {
        let held = self.held();
        let head = Input { controls: Controls::default(), ..held };
        let Some(terrain) = loaded_at(terrain, self.body.at) else {
            return Ok(self.steer_without_ground(physics, head, terrain, link));
        };
        let situation =
            Situation { body: self.body, physics, head, is_well_fed: !self.is_peckish, terrain, now: link.now() };
        if let Some(input) = self.landing.as_mut().and_then(|landing| landing.steer(situation)) {
            return Ok(Some(input));
        }
        self.landing = None;
        let Some(walking) = &mut self.walk else { return Ok(None) };
        walking.held_up = None;
        match walking.walk.steer(situation) {
            Ok(Steering::Go(mut input)) => {
                input.controls.use_item |= held.controls.use_item;
                input.controls.sneak |= self.is_sneaking;
                return Ok(Some(input));
            }
            Ok(Steering::Click(door, sighting)) => {
                // As the game's client does, it clicks first and tells of its turn at the end of the tick.
                click_block(door, sighting, Hand::default(), link)?;
                return Ok(Some(self.head_towards(sighting.point)));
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
        Ok(None)
    }

    /// Waits for the bot's own chunk, or goes straight if the server sends none at all.
    fn steer_without_ground(
        &mut self,
        physics: &Physics,
        head: Input,
        terrain: Option<&Terrain>,
        link: &mut Link,
    ) -> Option<Input> {
        let walking = self.walk.as_mut()?;
        if let Some(terrain) = terrain.filter(|it| it.is_described() && !(it.is_empty() && self.has_waited)) {
            if walking.waits_for(terrain.patience_for_ground(), link.now()) {
                return Some(head);
            } else if !terrain.is_empty() {
                let failure = walking.walk.blocked("the server has sent no terrain around the bot");
                self.end_walk(Err(failure), link);
                return None;
            }
        }
        walking.held_up = None;
        self.has_waited = true;
        self.go_straight(physics, head, link)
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
