//! How the game's client moves its player: one tick at a time, from the keys that are held and the blocks around.
//!
//! Nothing here allocates or does I/O, so a [`Body`] can be copied and ticked to see where a move would end.
//! Distances are in blocks, and speeds in blocks a tick.

mod collision;
mod contact;
mod fluids;
mod posture;
#[cfg(test)]
mod reference;
mod travel;

use self::posture::Pose;
use super::release::V1_21_2;
use super::terrain::{Cell, View, cell as floor};

/// x, y and z. A player's is the middle of the soles.
pub(super) type Point = [f64; 3];

// The game keeps these as 32-bit numbers, and a server checks a position against exactly those.
pub(super) const HALF_WIDTH: f64 = 0.3f32 as f64;
pub(super) const HEIGHT: f64 = 1.8f32 as f64;
/// What a player walks up without jumping.
pub(super) const STEP_HEIGHT: f64 = 0.6f32 as f64;

const GRAVITY: f64 = 0.08;
/// Gravity acts after the move, so a player who stands begins each tick with this speed.
const STANDING_SPEED: f64 = -GRAVITY * travel::AIR_DRAG;
/// A tick looks at every block on its way, so a server's push is limited to this. A fall reaches 3.92.
const MAX_SPEED: f64 = 32.0;

/// The keys that are held.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Controls {
    pub forward: bool,
    pub back: bool,
    pub left: bool,
    pub right: bool,
    pub jump: bool,
    pub sneak: bool,
    pub sprint: bool,
    /// An item that slows its user is in use, such as food or a bow.
    pub use_item: bool,
}

impl Controls {
    /// Whether any key is held that moves the player.
    pub fn moves(self) -> bool {
        self.forward || self.back || self.left || self.right || self.jump
    }
}

/// What the player does in one tick.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Input {
    pub controls: Controls,
    /// In degrees: 0 faces south (+z), and 90 west (-x).
    pub yaw: f64,
    /// In degrees: 90 faces down.
    pub pitch: f64,
    /// The share of the keys' push that is held back, as with a controller's stick. 0 is a key fully pressed.
    pub ease: f64,
}

/// All that one tick hands to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Body {
    pub at: Point,
    pub velocity: Point,
    pub on_ground: bool,
    /// Something stopped the last tick's move sideways.
    pub hit_wall: bool,
    pub in_water: bool,
    pub in_lava: bool,
    pub eyes_in_water: bool,
    pub is_sprinting: bool,
    /// It hit the wall at so flat an angle that a sprint goes on.
    grazed_wall: bool,
    /// It is sprinting under water, which steers by the pitch too.
    is_swimming: bool,
    was_sneaking: bool,
    pose: Pose,
    /// Ticks until a held key jumps again.
    jump_delay: u8,
    /// What it touched in the last tick that hinders this one.
    snare: Option<contact::Snare>,
    /// Where the block that carries it is, east and south of the one under its middle.
    support: [i8; 2],
    fall_distance: f32,
}

impl Body {
    /// At rest on the ground.
    pub fn standing_at(at: Point) -> Body {
        Body { at, velocity: [0.0, STANDING_SPEED, 0.0], on_ground: true, ..Body::default() }
    }

    pub fn eyes(&self) -> Point {
        let [x, y, z] = self.at;
        [x, y + self.pose.eye_height(), z]
    }

    /// Whether it is on the ground with no speed sideways.
    pub fn is_still(&self) -> bool {
        self.on_ground && self.velocity[0] == 0.0 && self.velocity[2] == 0.0
    }

    /// After a tick that began at `start`: whether more like it would leave the body where it is.
    pub fn come_to_rest(&mut self, start: Point, controls: Controls) -> bool {
        let is_at_rest = self.at == start && self.is_still() && self.velocity[1] <= 0.0 && !controls.moves();
        if is_at_rest {
            // On slime the game's player bounces for ever, by too little to move.
            self.velocity[1] = STANDING_SPEED;
        }
        is_at_rest
    }

    /// Puts it somewhere else, with no speed.
    pub fn place(&mut self, at: Point) {
        self.at = at;
        self.velocity = [0.0; 3];
        self.support = [0; 2];
        self.fall_distance = 0.0;
    }
}

/// A release's rules, and what the server has said of one player: its attributes, effects and hunger.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Physics {
    /// The protocol number.
    pub release: i32,
    /// The attribute `movement_speed`, without sprinting. Speed and slowness are in it.
    pub speed: f64,
    pub sneaking_speed: f64,
    pub jump_strength: f64,
    pub gravity: f64,
    pub step_height: f64,
    /// From 0 to 1, how far moving in water is like moving on land. Depth strider gives it.
    pub water_efficiency: f64,
    /// From 0 to 1, how little the ground slows the player. Soul speed gives it.
    pub ground_efficiency: f64,
    /// The effect's level, or 0.
    pub jump_boost: u8,
    /// The effect's level, or 0.
    pub levitation: u8,
    pub slow_falling: bool,
    pub dolphins_grace: bool,
    /// The player is neither hungry nor blind.
    pub can_sprint: bool,
    /// Lava flows faster here, as in the Nether.
    pub is_ultrawarm: bool,
}

impl Physics {
    /// For a player with no effects.
    pub fn new(release: i32) -> Physics {
        Physics {
            release,
            speed: f64::from(0.1f32),
            sneaking_speed: 0.3,
            jump_strength: f64::from(0.42f32),
            gravity: GRAVITY,
            step_height: STEP_HEIGHT,
            water_efficiency: 0.0,
            ground_efficiency: 0.0,
            jump_boost: 0,
            levitation: 0,
            slow_falling: false,
            dolphins_grace: false,
            can_sprint: true,
            is_ultrawarm: false,
        }
    }

    /// One tick of the game's client.
    pub fn tick(&self, body: &mut Body, input: Input, blocks: &View) {
        body.velocity =
            body.velocity.map(|speed| if speed.is_nan() { 0.0 } else { speed.clamp(-MAX_SPEED, MAX_SPEED) });
        let mut tick = Tick { physics: self, body, input, blocks, push: [0.0; 2], depth: 0.0 };
        tick.feel_fluids();
        let was_sprinting = tick.body.is_sprinting;
        tick.read_keys();
        tick.leave_solid_blocks();
        tick.dive();
        tick.drop_small_speeds();
        tick.jump();
        tick.travel(was_sprinting);
        if self.release >= V1_21_2 {
            tick.ride_bubbles();
        }
        tick.take_pose();
    }
}

/// A tick in progress. Each file of this folder has some of its steps.
struct Tick<'a, 'w> {
    physics: &'a Physics,
    body: &'a mut Body,
    input: Input,
    blocks: &'a View<'w>,
    /// Where the keys push, east and south. It is at most 1 long.
    push: [f64; 2],
    /// How deep the feet are in lava, or else in water.
    depth: f64,
}

impl Tick<'_, '_> {
    fn since(&self, release: i32) -> bool {
        self.physics.release >= release
    }
}

/// The yaw that faces along this offset.
pub(super) fn yaw_towards(dx: f64, dz: f64) -> f64 {
    (-dx).atan2(dz).to_degrees()
}

/// The sine and cosine of an angle in degrees. The game looks them up in a table, so it knows only 65,536 angles.
fn sin_cos(degrees: f64) -> (f64, f64) {
    const ANGLES: f64 = 65536.0;
    let index = (degrees as f32).to_radians() * (ANGLES / std::f64::consts::TAU) as f32;
    let look_up =
        |index: f32| f64::from((f64::from(index as i32 & 0xffff) / ANGLES * std::f64::consts::TAU).sin() as f32);
    (look_up(index), look_up(index + ANGLES as f32 / 4.0))
}

fn cell_of(point: Point) -> Cell {
    point.map(floor)
}
