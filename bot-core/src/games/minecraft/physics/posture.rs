//! What the keys make of a player: how hard they push, and whether it sprints, crouches or swims.

use super::collision::Bounds;
use super::{Controls, HEIGHT, Input, Physics, Tick, cell_of, sin_cos};
use crate::games::minecraft::release::*;

/// A key that is fully pressed pushes with this much.
pub(super) const KEY_PUSH: f64 = 0.98f32 as f64;
/// What is left of that while the player eats, blocks or draws a bow.
const USING_PUSH: f64 = 0.2;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Pose {
    #[default]
    Standing,
    /// Sneaking in 1.8, which lowers only the eyes.
    Peering,
    /// Sneaking from 1.9 to 1.13.
    Stooping,
    Crouching,
    /// Swimming, or crawling where there is no room to crouch.
    Lying,
}

impl Pose {
    pub fn height(self) -> f64 {
        match self {
            Pose::Standing | Pose::Peering => HEIGHT,
            Pose::Stooping => f64::from(1.65f32),
            Pose::Crouching => 1.5,
            Pose::Lying => f64::from(0.6f32),
        }
    }

    pub fn eye_height(self) -> f64 {
        match self {
            Pose::Standing => 1.62,
            Pose::Peering | Pose::Stooping => 1.54,
            Pose::Crouching => 1.27,
            Pose::Lying => 0.4,
        }
    }
}

impl Physics {
    /// Where the keys push, east and south. It is at most 1 long.
    pub(super) fn push(&self, input: Input, is_creeping: bool) -> [f64; 2] {
        let keys = input.controls;
        let mut strength = KEY_PUSH * (1.0 - input.ease);
        if is_creeping {
            strength *= self.sneaking_speed;
        }
        if keys.use_item {
            strength *= USING_PUSH;
        }
        let ahead = (f64::from(keys.forward) - f64::from(keys.back)) * strength;
        let left = (f64::from(keys.left) - f64::from(keys.right)) * strength;
        if ahead == 0.0 && left == 0.0 {
            return [0.0; 2];
        }
        let length = ahead.hypot(left).max(1.0);
        let (sin, cos) = sin_cos(input.yaw);
        [(left * cos - ahead * sin) / length, (ahead * cos + left * sin) / length]
    }

    /// Whether these keys make a sprint, if nothing is in the way.
    pub(super) fn sprints(&self, keys: Controls, is_creeping: bool) -> bool {
        self.can_sprint && keys.sprint && keys.forward && !keys.back && !is_creeping && !keys.use_item
    }
}

impl Tick<'_, '_> {
    fn has_room_for(&self, pose: Pose) -> bool {
        self.obstacles().is_free(Bounds::of_player(self.body.at, pose.height()))
    }

    fn is_creeping(&self) -> bool {
        if !self.since(V1_14) {
            return self.input.controls.sneak;
        }
        // These releases go by the pose, which is a tick behind the key. 1.14 looks at the key as well.
        let sneaks = self.body.was_sneaking || (!self.since(V1_15) && self.input.controls.sneak);
        match self.body.pose {
            _ if self.body.is_swimming => false,
            Pose::Lying => !self.body.in_water,
            Pose::Crouching => sneaks || !self.has_room_for(Pose::Standing),
            _ => sneaks,
        }
    }

    pub(super) fn read_keys(&mut self) {
        let can_dive = || self.body.eyes_in_water && self.blocks.block(cell_of(self.body.at)).is_water();
        self.body.is_swimming =
            self.since(V1_13) && self.body.is_sprinting && self.body.in_water && (self.body.is_swimming || can_dive());

        let keys = self.input.controls;
        let is_creeping = self.is_creeping();
        self.push = self.physics.push(self.input, is_creeping);

        let is_wading = self.since(V1_13) && self.body.in_water && !self.body.eyes_in_water;
        let is_hindered = is_wading || (self.body.hit_wall && !self.body.grazed_wall);
        self.body.is_sprinting = self.physics.sprints(keys, is_creeping) && (self.body.is_swimming || !is_hindered);
        self.body.was_sneaking = keys.sneak;
    }

    /// Takes the pose that the keys ask for, or a lower one if there is no room for that.
    pub(super) fn take_pose(&mut self) {
        let wanted = match self.physics.release {
            _ if self.body.is_swimming => Pose::Lying,
            _ if !self.input.controls.sneak => Pose::Standing,
            V1_14.. => Pose::Crouching,
            V1_9.. => Pose::Stooping,
            _ => Pose::Peering,
        };
        let choices: &[Pose] = if self.since(V1_14) { &[wanted, Pose::Crouching, Pose::Lying] } else { &[wanted] };
        if let Some(&pose) = choices.iter().find(|&&pose| self.has_room_for(pose)) {
            self.body.pose = pose;
        }
    }
}
