//! Which keys to press, and where to look, to take a body towards a point.

use super::ground::Ground;
use crate::games::minecraft::physics::{Body, Controls, Input, Physics, Point, yaw_towards};

/// The share of the grip that a fully pressed key gives.
const KEY_STRENGTH: f64 = 0.98;
/// What a swimmer gains in a tick, and a walker in the air.
const LEAST_ACCELERATION: f64 = 0.02;

/// A vector on the ground: east and south.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Flat {
    pub x: f64,
    pub z: f64,
}

impl Flat {
    pub fn between(from: Point, to: Point) -> Flat {
        Flat { x: to[0] - from[0], z: to[2] - from[2] }
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn dot(self, other: Flat) -> f64 {
        self.x * other.x + self.z * other.z
    }

    /// Of length one, or else zero.
    pub fn direction(self) -> Flat {
        let length = self.length();
        if length > 1e-9 { self.times(1.0 / length) } else { Flat::default() }
    }

    pub fn times(self, factor: f64) -> Flat {
        Flat { x: self.x * factor, z: self.z * factor }
    }

    pub fn minus(self, other: Flat) -> Flat {
        Flat { x: self.x - other.x, z: self.z - other.z }
    }

    /// The point that is this far from another.
    pub fn from(self, [x, y, z]: Point) -> Point {
        [x + self.x, y, z + self.z]
    }
}

/// A bot as it is at the start of a tick.
#[derive(Clone, Copy)]
pub(super) struct Walker<'a> {
    pub body: Body,
    pub physics: &'a Physics,
    pub ground: &'a Ground<'a>,
    /// Where it looks, with no key pressed.
    pub head: Input,
}

impl Walker<'_> {
    pub fn velocity(&self) -> Flat {
        Flat::between([0.0; 3], self.body.velocity)
    }

    pub fn is_in_fluid(&self) -> bool {
        self.body.in_water || self.body.in_lava
    }

    pub fn is_climbing(&self) -> bool {
        self.physics.is_climbing(&self.body, &self.ground.view)
    }

    /// Whether it is anything but in mid-air.
    pub fn is_held(&self) -> bool {
        self.body.on_ground || self.is_in_fluid() || self.is_climbing()
    }

    /// Whether it would slide far if it let go of the keys.
    pub fn is_sliding(&self) -> bool {
        self.physics.grip(&self.body, &self.ground.view).inertia > 0.6
    }

    /// Plays a tick ahead of time.
    pub fn play(&mut self, input: Input) {
        self.physics.tick(&mut self.body, input, &self.ground.view);
        self.head.yaw = input.yaw;
    }

    /// Heads for a point as fast as it can while still able to stop within `room`.
    pub fn head_for(&self, point: Point, room: f64, sprint: bool) -> Input {
        let direction = Flat::between(self.body.at, point).direction();
        let velocity = self.velocity();
        let walking = self.acceleration(false);
        // Friction helps with the braking, which makes up for ticks being steps rather than a slope.
        let limit = room.min((2.0 * walking * room).sqrt());
        // Braking ends a sprint, so one is kept only while there is no need to.
        let sprint =
            sprint && self.physics.can_sprint && !self.is_in_fluid() && limit > velocity.dot(direction) + walking;
        let strength = if sprint { self.acceleration(true) } else { walking };
        let wanted = direction.times(limit.min(velocity.dot(direction).max(0.0) + strength));
        let push = wanted.minus(velocity);
        if push.length() < 1e-6 {
            return self.head;
        }
        // A player slows down by walking backwards, not by turning round.
        let facing = if room > 0.3 { direction } else { facing(self.head.yaw) };
        let back = push.dot(facing) < 0.0;
        let look = if back { push.times(-1.0) } else { push };
        Input {
            controls: Controls { forward: !back, back, sprint: sprint && !back, ..Controls::default() },
            yaw: yaw_towards(look.x, look.z),
            pitch: 0.0,
            ease: (1.0 - push.length() / strength).max(0.0),
        }
    }

    /// Comes to rest at a point.
    pub fn stop_at(&self, point: Point) -> Input {
        self.head_for(point, Flat::between(self.body.at, point).length(), false)
    }

    /// Stays where it is, afloat or clinging if need be.
    pub fn stay(&self, point: Point) -> Input {
        let mut input = self.stop_at(point);
        input.controls.jump = self.body.eyes_in_water || (self.is_in_fluid() && !self.body.on_ground);
        input.controls.sneak = !self.body.on_ground && !self.is_in_fluid() && self.is_climbing();
        input
    }

    /// What a fully pressed key adds to the speed in this tick.
    fn acceleration(&self, is_sprinting: bool) -> f64 {
        if self.is_in_fluid() {
            return KEY_STRENGTH * LEAST_ACCELERATION;
        }
        let mut body = self.body;
        body.is_sprinting = is_sprinting;
        (KEY_STRENGTH * self.physics.grip(&body, &self.ground.view).acceleration).max(1e-6)
    }
}

fn facing(yaw: f64) -> Flat {
    let (sine, cosine) = yaw.to_radians().sin_cos();
    Flat { x: -sine, z: cosine }
}
