//! How a player speeds up and slows down: on land, in the air, on a ladder, in water and in lava.

use bot_packets::games::minecraft::tables::Kind;

use super::fluids::SHALLOW;
use super::posture::KEY_PUSH;
use super::{Body, Input, Physics, Tick, cell_of, sin_cos};
use crate::games::minecraft::release::*;
use crate::games::minecraft::terrain::View;

/// What is left of the speed up or down after a tick in the air.
pub(super) const AIR_DRAG: f64 = 0.98f32 as f64;
/// What is left of the speed sideways.
const AIR_INERTIA: f64 = 0.91f32 as f64;
/// The same on ordinary ground.
const LAND_INERTIA: f64 = 0.546;
const AIR_ACCELERATION: f64 = 0.02;
const FLUID_ACCELERATION: f64 = 0.02;
const SPRINT_FACTOR: f64 = 1.3;
/// What a jump adds to a sprint.
const LEAP: f64 = 0.2;
const JUMP_DELAY: u8 = 10;
/// What the keys add to the speed up or down in a fluid.
const STROKE: f64 = 0.04;
const CLIMB_SPEED: f64 = 0.2;
/// The fastest that one slides down a ladder, or moves along it.
const LADDER_SPEED: f64 = 0.15;
/// The speed with which a swimmer comes up onto a bank.
const HAUL_OUT_SPEED: f64 = 0.3;

/// How a body answers the keys, on land or in the air.
#[derive(Debug, Clone, Copy)]
pub(in super::super) struct Grip {
    /// A key adds 0.98 times this to the velocity, before the move.
    pub acceleration: f64,
    /// What is left of the speed sideways, after the move.
    pub inertia: f64,
}

fn sprint_factor(is_sprinting: bool) -> f64 {
    if is_sprinting { SPRINT_FACTOR } else { 1.0 }
}

impl Physics {
    /// The grip that the body has where it is.
    pub fn grip(&self, body: &Body, blocks: &View) -> Grip {
        let sprint = sprint_factor(body.is_sprinting);
        if !body.on_ground {
            return Grip { acceleration: AIR_ACCELERATION * sprint, inertia: AIR_INERTIA };
        }
        let slipperiness = self.ground(body, blocks).slipperiness();
        let traction = f64::from(0.216_000_02 / slipperiness.powi(3));
        Grip { acceleration: self.speed * sprint * traction, inertia: f64::from(slipperiness * AIR_INERTIA as f32) }
    }

    /// How far a player walks in a tick on ordinary ground, once it is up to speed.
    pub fn walking_pace(&self) -> f64 {
        self.speed * KEY_PUSH / (1.0 - LAND_INERTIA)
    }

    /// Stands in for a tick where there are no blocks: the keys move the body on the level, at a player's pace.
    pub fn glide(&self, body: &mut Body, input: Input) {
        body.is_sprinting = self.sprints(input.controls, input.controls.sneak);
        let pace = self.walking_pace() / KEY_PUSH * sprint_factor(body.is_sprinting);
        let [east, south] = self.push(input, input.controls.sneak);
        body.at[0] += east * pace;
        body.at[2] += south * pace;
    }
}

impl Tick<'_, '_> {
    pub(super) fn dive(&mut self) {
        if self.since(V1_13) && self.body.in_water && self.input.controls.sneak {
            self.body.velocity[1] -= STROKE;
        }
    }

    pub(super) fn drop_small_speeds(&mut self) {
        let least = if self.since(V1_9) { 0.003 } else { 0.005 };
        let [east, up, south] = self.body.velocity;
        let level = east.hypot(south);
        let sizes = if self.since(V1_21_5) { [level, up.abs(), level] } else { self.body.velocity.map(f64::abs) };
        for (speed, size) in self.body.velocity.iter_mut().zip(sizes) {
            if size < least {
                *speed = 0.0;
            }
        }
    }

    pub(super) fn jump(&mut self) {
        self.body.jump_delay = self.body.jump_delay.saturating_sub(1);
        if !self.input.controls.jump {
            self.body.jump_delay = 0;
            return;
        }
        let is_in_fluid = self.body.in_water || self.body.in_lava;
        if is_in_fluid && (!self.body.on_ground || self.depth > SHALLOW) {
            self.body.velocity[1] += STROKE;
        } else if self.body.on_ground && self.body.jump_delay == 0 {
            self.body.jump_delay = JUMP_DELAY;
            self.leave_ground();
        }
    }

    fn leave_ground(&mut self) {
        let strength = self.physics.jump_strength * self.factor_underfoot(|block| block.jump_factor());
        let rise = strength + 0.1 * f64::from(self.physics.jump_boost);
        if rise <= 1e-5 {
            return;
        }
        self.body.velocity[1] = if self.since(V1_21_2) { rise.max(self.body.velocity[1]) } else { rise };
        if self.body.is_sprinting {
            let (sin, cos) = sin_cos(self.input.yaw);
            self.body.velocity[0] -= sin * LEAP;
            self.body.velocity[2] += cos * LEAP;
        }
    }

    fn accelerate(&mut self, acceleration: f64) {
        self.body.velocity[0] += self.push[0] * acceleration;
        self.body.velocity[2] += self.push[1] * acceleration;
    }

    fn is_climbing(&self) -> bool {
        self.physics.is_climbing(self.body, self.blocks)
    }

    pub(super) fn travel(&mut self, was_sprinting: bool) {
        if self.body.is_swimming {
            self.swim_by_pitch();
        }
        let is_drifting = self.physics.slow_falling && self.body.velocity[1] <= 0.0;
        let gravity = if is_drifting { self.physics.gravity.min(0.01) } else { self.physics.gravity };
        let start = self.body.at[1];
        if self.body.in_water {
            self.travel_in_water(gravity);
        } else if self.body.in_lava {
            self.travel_in_lava(gravity);
        } else {
            return self.travel_in_air(gravity, was_sprinting);
        }
        if self.body.hit_wall {
            let [east, up, south] = self.body.velocity;
            let above = self.bounds().moved([east, up + 0.6 + start - self.body.at[1], south]);
            if self.obstacles().is_free(above) && !self.has_fluid(above) {
                self.body.velocity[1] = HAUL_OUT_SPEED;
            }
        }
    }

    fn travel_in_air(&mut self, gravity: f64, was_sprinting: bool) {
        let mut grip = self.physics.grip(self.body, self.blocks);
        if !self.body.on_ground && !self.since(V1_19_4) {
            // These releases work it out at the end of a tick, for the next.
            grip.acceleration = AIR_ACCELERATION * sprint_factor(was_sprinting);
        }
        self.accelerate(grip.acceleration);
        if self.is_climbing() {
            self.hold_ladder();
        }
        self.advance();

        let wants_up = self.body.hit_wall || (self.since(V1_14) && self.input.controls.jump);
        let mut rise = if wants_up && self.is_climbing() { CLIMB_SPEED } else { self.body.velocity[1] };
        match self.physics.levitation {
            0 => rise -= gravity,
            level => rise += (0.05 * f64::from(level) - rise) * 0.2,
        }
        self.body.velocity[1] = rise * AIR_DRAG;
        self.scale_level_speed(grip.inertia);
    }

    fn hold_ladder(&mut self) {
        let is_scaffolding = self.blocks.block(cell_of(self.body.at)).kind() == Kind::Scaffolding;
        let slowest = if self.input.controls.sneak && !is_scaffolding { 0.0 } else { -LADDER_SPEED };
        let [east, up, south] = self.body.velocity;
        let limit = |speed: f64| speed.clamp(-LADDER_SPEED, LADDER_SPEED);
        self.body.velocity = [limit(east), up.max(slowest), limit(south)];
        self.body.fall_distance = 0.0;
    }

    /// A swimmer goes where it looks, but does not rise out of the water by that alone.
    fn swim_by_pitch(&mut self) {
        let [x, y, z] = self.body.at;
        let upward = -sin_cos(self.input.pitch).0;
        let is_submerged = self.blocks.block(cell_of([x, y + 0.9, z])).fluid().is_some();
        if upward <= 0.0 || self.input.controls.jump || is_submerged {
            let eagerness = if upward < -0.2 { 0.085 } else { 0.06 };
            self.body.velocity[1] += (upward - self.body.velocity[1]) * eagerness;
        }
    }

    fn travel_in_water(&mut self, gravity: f64) {
        const DRAG: f64 = 0.8f32 as f64;
        let efficiency = self.physics.water_efficiency * if self.body.on_ground { 1.0 } else { 0.5 };
        let mut inertia = if self.since(V1_13) && self.body.is_sprinting { 0.9 } else { DRAG };
        inertia += (LAND_INERTIA - inertia) * efficiency;
        if self.physics.dolphins_grace {
            inertia = 0.96;
        }
        let on_land = self.physics.speed * sprint_factor(self.body.is_sprinting);
        self.accelerate(FLUID_ACCELERATION + (on_land - FLUID_ACCELERATION) * efficiency);
        self.advance();

        if self.since(V1_14) && self.body.hit_wall && self.is_climbing() {
            self.body.velocity[1] = CLIMB_SPEED;
        }
        self.scale_level_speed(inertia);
        self.body.velocity[1] *= DRAG;
        if !self.since(V1_13) {
            self.body.velocity[1] -= 0.02;
        } else if !self.body.is_sprinting {
            self.sink(gravity);
        }
    }

    fn sink(&mut self, gravity: f64) {
        let rise = self.body.velocity[1];
        let slower = rise - gravity / 16.0;
        // With slow falling, so small a speed would be dropped in each tick, and the player would never sink.
        let would_hang = gravity < self.physics.gravity && (rise - 0.005).abs() >= 0.003 && slower.abs() < 0.003;
        self.body.velocity[1] = if would_hang { -0.003 } else { slower };
    }

    fn travel_in_lava(&mut self, gravity: f64) {
        self.accelerate(FLUID_ACCELERATION);
        self.advance();
        self.scale_level_speed(0.5);
        if self.depth > SHALLOW {
            self.body.velocity[1] *= 0.5;
        } else {
            self.body.velocity[1] *= 0.8;
            if !self.body.is_sprinting {
                self.sink(gravity);
            }
        }
        self.body.velocity[1] -= gravity / 4.0;
    }
}
