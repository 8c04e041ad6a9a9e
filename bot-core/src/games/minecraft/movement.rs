//! Where the bot is, and the position packets that say so.

use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::terrain::{Body, Terrain};
use super::walk::Walk;
use crate::{Goal, Link, Outcome, Position};

const TICK: Duration = Duration::from_millis(50);
/// A client that stands still repeats its position every 20 ticks.
const STILL_REPEAT: Duration = Duration::from_secs(1);
/// How far the eyes are above where one looks at a mob.
const EYES_ABOVE_TARGET: f64 = 0.7;
const AXES: [&str; 5] = ["x", "y", "z", "yaw", "pitch"];

#[derive(Default)]
pub(super) struct Movement {
    /// In the order of [`AXES`].
    pose: [f64; 5],
    is_known: bool,
    /// When the next position is due. `None` while the server has not placed the bot.
    due: Option<Instant>,
    walk: Option<Box<Walk>>,
    /// As in [`Body`].
    rise: Option<f64>,
    script_ends_ticks: bool,
}

impl Movement {
    pub fn position(&self) -> Option<Position> {
        self.is_known.then(|| Position { z: Some(self.pose[2]), ..Position::at(self.pose[0], self.pose[1]) })
    }

    fn body(&self) -> Body {
        Body { at: [self.pose[0], self.pose[1], self.pose[2]], rise: self.rise }
    }

    pub fn is_placed(&self) -> bool {
        self.due.is_some()
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// The bot is dead or between worlds, and must not move until it is placed again.
    pub fn unplace(&mut self) {
        self.due = None;
    }

    /// The server has put the bot somewhere.
    pub fn teleported(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let flags = packet.get("flags");
        for (bit, (axis, value)) in AXES.into_iter().zip(&mut self.pose).enumerate() {
            let is_relative = flags.as_i64().map_or(flags.get(axis).is_true(), |bits| bits >> bit & 1 != 0);
            let given = packet.get(axis).as_f64().filter(|it| it.is_finite()).unwrap_or_default();
            *value = if is_relative { *value + given } else { given };
        }
        let [x, y, z, yaw, pitch] = self.pose;
        if link.can_send_named("teleport_confirm") {
            link.send_named(
                "teleport_confirm",
                fields! { teleportId: packet.get("teleportId"), x: x, y: y, z: z, yaw: yaw, pitch: pitch },
            )?;
        }
        (self.is_known, self.rise) = (true, None);
        self.report("position_look", link)?;
        if let Some(Err(failure)) = self.walk.as_mut().map(|walk| walk.set_back()) {
            self.end_walk(Err(failure), link);
        }
        Ok(())
    }

    pub fn walk(&mut self, goal: Option<Goal>, link: &Link) {
        if self.walk.is_none() {
            self.tick_soon(link);
        }
        self.walk = goal.map(|goal| Box::new(Walk::new(goal, self.body().at)));
    }

    /// Walks onto a place for the session's own ends.
    pub fn run_errand(&mut self, to: Position, link: &Link) {
        self.walk(Some(Goal::Near(to, 0.0)), link);
        self.walk.iter_mut().for_each(|walk| walk.is_errand = true);
    }

    pub fn stop_errand(&mut self) {
        self.walk.take_if(|walk| walk.is_errand);
    }

    /// Yaw and pitch.
    pub fn angles(&self) -> [f64; 2] {
        [self.pose[3], self.pose[4]]
    }

    pub fn face(&mut self, target: Position, link: &mut Link) -> Outcome {
        let [x, y, z, yaw, pitch] = &mut self.pose;
        let (dx, dz) = (target.x - *x, target.z.unwrap_or(*z) - *z);
        *yaw = (-dx).atan2(dz).to_degrees();
        *pitch = (*y + EYES_ABOVE_TARGET - target.y).atan2(dx.hypot(dz)).to_degrees();
        if self.is_placed() { self.report("position_look", link) } else { Ok(()) }
    }

    fn end_walk(&mut self, outcome: Outcome, link: &mut Link) {
        if self.walk.take().is_some_and(|walk| !walk.is_errand) {
            link.arrived(outcome);
        }
    }

    fn tick_soon(&mut self, link: &Link) {
        self.due = self.due.map(|due| due.min(link.now() + TICK));
    }

    /// The bot or the blocks have been moved, so it may have to fall.
    pub fn check_footing(&mut self, terrain: &Terrain, link: &Link) {
        let mut body = self.body();
        body.settle(terrain);
        if body != self.body() {
            self.tick_soon(link);
        }
    }

    pub fn tick(&mut self, now: Instant, terrain: Option<&Terrain>, link: &mut Link) -> Outcome {
        let Some(due) = self.due.filter(|&due| due <= now) else { return Ok(()) };
        let (mut body, packet) = (self.body(), if self.walk.is_some() { "position_look" } else { "position" });
        match self.walk.as_mut().map(|walk| walk.tick(&mut body, terrain, now)) {
            None => terrain.into_iter().for_each(|terrain| body.settle(terrain)),
            Some(Ok(false)) => {}
            Some(ended) => self.end_walk(ended.map(drop), link),
        }
        let (dx, dz) = (body.at[0] - self.pose[0], body.at[2] - self.pose[2]);
        if dx != 0.0 || dz != 0.0 {
            (self.pose[3], self.pose[4]) = ((-dx).atan2(dz).to_degrees(), 0.0);
        }
        self.pose[..3].copy_from_slice(&body.at);
        self.rise = body.rise;
        self.report(packet, link)?;
        // Keep to the rhythm, but never hurry to make up for a stall.
        if self.is_moving() && due + TICK > now {
            self.due = Some(due + TICK);
        }
        Ok(())
    }

    fn is_moving(&self) -> bool {
        self.walk.is_some() || self.rise.is_some()
    }

    pub fn report(&mut self, packet: &str, link: &mut Link) -> Outcome {
        let ([x, y, z, yaw, pitch], on_ground) = (self.pose, self.rise.is_none());
        let flags = fields! { onGround: on_ground };
        link.send_named(
            packet,
            fields! { x: x, y: y, z: z, yaw: yaw, pitch: pitch, onGround: on_ground, flags: flags },
        )?;
        self.due = Some(link.now() + if self.is_moving() { TICK } else { STILL_REPEAT });
        end_tick(link)
    }

    /// The script has sent a packet of movement, so the session must not take the bot back to where it was.
    pub fn script_sent(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        self.script_ends_ticks |= packet.def.name == "tick_end";
        for (name, value) in packet.entries() {
            if let Some(index) = AXES.iter().position(|&axis| axis == name) {
                self.pose[index] = value.as_f64().unwrap_or_default();
            }
        }
        if packet.def.name.starts_with("position") && self.walk.is_none() {
            self.due = self.due.map(|_| link.now() + STILL_REPEAT);
        }
        if self.script_ends_ticks { Ok(()) } else { end_tick(link) }
    }
}

fn end_tick(link: &mut Link) -> Outcome {
    if link.can_send_named("tick_end") { link.send_named("tick_end", fields! {}) } else { Ok(()) }
}
