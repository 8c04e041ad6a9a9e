//! The keys that take a body through one step of its way.

use bot_packets::games::minecraft::tables::Kind;

use super::{Follower, LOOK_AHEAD};
use crate::games::minecraft::physics::{HALF_WIDTH, HEIGHT, Input, STEP_HEIGHT};
use crate::games::minecraft::walk::ground::{Area, Ground, Place, SLACK};
use crate::games::minecraft::walk::leap::Leap;
use crate::games::minecraft::walk::steer::{Flat, Walker};

/// From the middle of a block to that of a body that touches its side.
const TOUCHING: f64 = 0.5 + HALF_WIDTH;

impl Follower {
    /// How far the bot may overshoot the place that it is heading for.
    fn room_beyond(&self, walker: &Walker) -> f64 {
        let mut room = 0.0;
        for index in (self.index..).take(LOOK_AHEAD).take_while(|&index| self.can_pass(index, walker)) {
            let straightness = self.direction(index).dot(self.direction(index + 1));
            if straightness <= 0.99 {
                return room + (0.25 + 0.5 * straightness).max(0.0);
            }
            room += Flat::between(self.point(index), self.point(index + 1)).length();
        }
        room
    }

    pub(super) fn walk(&self, walker: &Walker, sprint: bool) -> Input {
        let from = self.from();
        let to = self.steps[self.index].to;
        let at = walker.body.at;
        let point = self.point(self.index);
        let direction = self.direction(self.index);
        let offset = Flat::between(at, to.middle());
        let is_afloat_or_hanging = !walker.body.on_ground && walker.is_held() || walker.is_in_fluid();
        if is_afloat_or_hanging && let Some(input) = self.line_up(walker) {
            return input;
        }

        // Aiming a little ahead on the line between the two middles keeps the body clear of corners.
        // Beside a ladder or a door there is only a hundredth of a block to spare, so a body that is caught aims nearer.
        let aside = offset.minus(direction.times(offset.dot(direction))).length();
        let ahead = if walker.body.hit_wall || !to.is_plain() { (0.1 + 2.0 * aside).min(0.8) } else { 0.8 };
        let short_by = (offset.dot(direction) - ahead).max(0.0);
        let aim = if short_by > 0.0 { direction.times(-short_by).from(to.middle()) } else { point };
        let room = Flat::between(at, point).length() + self.room_beyond(walker);
        let rise = to.y() - at[1];
        let is_jump = walker.body.on_ground && rise > STEP_HEIGHT;
        // A sprinter's jump throws it forward, further than it can take back where there is little room.
        let sprint = sprint && !self.is_risky && !from.is_harmful && (!is_jump || room > 1.5);
        let mut input = walker.head_for(aim, room, sprint);
        input.controls.jump = if walker.is_in_fluid() {
            self.needs_stroke(walker)
        } else if is_jump {
            let wall = offset.x.abs().max(offset.z.abs()) - TOUCHING;
            // The third tick of a jump is the first that clears a block, so it starts two ticks before the wall.
            let lead = 0.25 + walker.velocity().dot(direction).max(0.0) * if input.controls.sprint { 4.0 } else { 2.0 };
            walker.body.hit_wall || (wall < lead && !is_stair_up(walker.ground, to, direction))
        } else if walker.body.on_ground {
            // A step is not walked up under a low ceiling, or where the body has slipped off the place before.
            walker.body.hit_wall && rise > SLACK
        } else {
            rise > 0.0 && walker.is_climbing()
        };
        input
    }

    /// Brings a swimmer or a climber to the height at which it fits into the next place. `None` once it is there.
    fn line_up(&self, walker: &Walker) -> Option<Input> {
        let from = self.from();
        let to = self.steps[self.index].to;
        let at = walker.body.at;
        let has_left = Flat::between(from.middle(), at).dot(self.direction(self.index)) > 0.5;
        if self.index == 0 || has_left {
            return None;
        }
        let sill = from.y().max(to.y());
        if at[1] > sill && !fits(walker.ground, to, at[1]) {
            let mut input = walker.stop_at(from.middle());
            input.controls.sneak = walker.is_in_fluid() && !walker.body.on_ground && drifts_to(walker) > sill + 0.3;
            return Some(input);
        }
        let is_too_low = from.on_ladder && !walker.is_in_fluid() && at[1] < sill - 0.2;
        is_too_low.then(|| press_upwards(walker, from))
    }

    /// Whether a swimmer has to swim upwards in this tick.
    fn needs_stroke(&self, walker: &Walker) -> bool {
        let from = self.from();
        let to = self.steps[self.index].to;
        let height = walker.body.at[1];
        if to.has_floor && walker.body.on_ground && to.y() - height <= STEP_HEIGHT && !walker.body.hit_wall {
            return false;
        } else if !to.in_fluid {
            return height < to.y() - SLACK;
        }
        let is_surface = !to.has_floor && !to.is_submerged;
        let sill = if from.in_fluid { from.y().max(to.y()) } else { to.y() };
        (is_surface && fits(walker.ground, to, sill + 1.0)) || drifts_to(walker) < sill + 0.05
    }

    pub(super) fn climb(&self, walker: &Walker) -> Input {
        let to = self.steps[self.index].to;
        let is_up = walker.body.at[1] < to.y();
        if is_up && !to.in_fluid {
            return press_upwards(walker, to);
        }
        let mut input = walker.stop_at(self.point(self.index));
        input.controls.jump = is_up || (self.is_last() && self.is_at_height(walker));
        input.controls.sneak = !input.controls.jump && walker.is_in_fluid() && !walker.body.on_ground;
        input
    }

    pub(super) fn leap(&mut self, walker: &Walker) -> Input {
        let to = self.steps[self.index].to;
        let is_over = |leap: Leap| leap.has_taken_off() && walker.body.on_ground;
        let has_landed = walker.body.on_ground && Flat::between(walker.body.at, to.middle()).length() < TOUCHING;
        if has_landed {
            return walker.stop_at(self.point(self.index));
        }
        // Without a jump that lands, the bot waits in the middle of its block. From there one is found, or it stalls.
        if self.leap.is_none_or(is_over) && walker.body.on_ground && self.idle_ticks % 8 == 1 {
            self.leap = Leap::plan(*walker, to);
        }
        let from = self.from();
        match &mut self.leap {
            Some(leap) => leap.steer(walker, to),
            None => walker.stop_at(from.middle()),
        }
    }
}

/// Whether a body fits into the column of a place with its feet at a height.
fn fits(ground: &Ground, place: Place, height: f64) -> bool {
    ground.has_room(place.beside([0, 0], 0), Area::MIDDLE, height, height + HEIGHT, |_| false)
}

/// The height at which a swimmer would come to rest. Water takes a fifth of its speed each tick.
fn drifts_to(walker: &Walker) -> f64 {
    walker.body.at[1] + 4.0 * walker.body.velocity[1]
}

/// Climbs. Pressing against the wall does that in every version, and from 1.14 so does the jump key.
fn press_upwards(walker: &Walker, place: Place) -> Input {
    let mut input = match walker.ground.wall_of(place) {
        Some([east, south]) => {
            let wall = Flat { x: east.into(), z: south.into() }.from(place.middle());
            walker.head_for(wall, 1.0, false)
        }
        None => walker.stop_at(place.middle()),
    };
    input.controls.jump = true;
    input
}

/// Whether the floor of a place is a stair that is walked up in this direction.
fn is_stair_up(ground: &Ground, place: Place, direction: Flat) -> bool {
    let [x, y, z] = place.cell;
    let floor = ground.block([x, y - 1, z]);
    let rises_ahead = |[east, _, south]: [i32; 3]| Flat { x: east.into(), z: south.into() }.dot(direction) > 0.99;
    floor.kind() == Kind::Stairs && !floor.is_upper() && floor.facing().is_some_and(|it| rises_ahead(it.offset()))
}
