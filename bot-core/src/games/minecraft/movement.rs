//! Where the bot is, and the position packets that say so.

use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use crate::{Failure, Goal, Link, Outcome, Position, cause};

/// The packets with which a script can move the bot itself.
pub(super) const WATCHED: &[&str] = &["position", "position_look", "look", "flying", "tick_end"];

const TICK: Duration = Duration::from_millis(50);
/// A client that stands still repeats its position every 20 ticks.
const STILL_REPEAT: Duration = Duration::from_secs(1);
/// Walking speed.
const BLOCKS_PER_TICK: f64 = 4.317 / 20.0;
/// A walk that the server puts back this often is walking into something.
const MAX_SETBACKS: u8 = 3;
const AXES: [&str; 5] = ["x", "y", "z", "yaw", "pitch"];

#[derive(Default)]
pub(super) struct Movement {
    /// In the order of [`AXES`].
    pose: [f64; 5],
    is_known: bool,
    /// When the next position is due. `None` while the server has not placed the bot.
    due: Option<Instant>,
    /// The goal's x and z, and the setbacks on the way.
    walk: Option<([f64; 2], u8)>,
    script_ends_ticks: bool,
}

impl Movement {
    pub fn position(&self) -> Option<Position> {
        self.is_known.then(|| Position { z: Some(self.pose[2]), ..Position::at(self.pose[0], self.pose[1]) })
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
        if link.can_send("teleport_confirm") {
            link.send(
                "teleport_confirm",
                fields! { teleportId: packet.get("teleportId"), x: x, y: y, z: z, yaw: yaw, pitch: pitch },
            )?;
        }
        self.is_known = true;
        self.report("position_look", link)?;
        self.walk.iter_mut().for_each(|(_, setbacks)| *setbacks += 1);
        if let Some(([x, z], _)) = self.walk.take_if(|(_, setbacks)| *setbacks >= MAX_SETBACKS) {
            let message = format!("cannot walk to {x:.1}, {z:.1}: the server keeps putting the bot back");
            link.arrived(Err(Failure::new(cause::BLOCKED, message)));
        }
        Ok(())
    }

    pub fn walk(&mut self, goal: Option<Goal>, link: &Link) {
        let [x, y, z, ..] = self.pose;
        let was_walking = self.walk.is_some();
        self.walk = goal
            .map(|goal| match goal {
                Goal::Step(direction) => [x + f64::from(direction.offset().0), z + f64::from(direction.offset().1)],
                // A portable script has only x and y. Unless y is the height from `position`, it means the ground.
                Goal::To(place) | Goal::Near(place, _) => {
                    [place.x, place.z.unwrap_or(if place.y == y { z } else { place.y })]
                }
            })
            .map(|goal| (goal, 0));
        if !was_walking {
            self.due = self.due.map(|due| due.min(link.now() + TICK));
        }
    }

    pub fn tick(&mut self, now: Instant, link: &mut Link) -> Outcome {
        let Some(due) = self.due.filter(|&due| due <= now) else { return Ok(()) };
        let Some(([goal_x, goal_z], _)) = self.walk else { return self.report("position", link) };
        let [x, _, z, yaw, _] = &mut self.pose;
        let (dx, dz) = (goal_x - *x, goal_z - *z);
        let share = BLOCKS_PER_TICK / dx.hypot(dz);
        *yaw = (-dx).atan2(dz).to_degrees();
        if share < 1.0 {
            (*x, *z) = (*x + dx * share, *z + dz * share);
        } else {
            (*x, *z, self.walk) = (goal_x, goal_z, None);
            link.arrived(Ok(()));
        }
        self.report("position_look", link)?;
        // Keep to the rhythm, but never hurry to make up for a stall.
        if self.walk.is_some() && due + TICK > now {
            self.due = Some(due + TICK);
        }
        Ok(())
    }

    fn report(&mut self, packet: &str, link: &mut Link) -> Outcome {
        let [x, y, z, yaw, pitch] = self.pose;
        link.send(
            packet,
            fields! { x: x, y: y, z: z, yaw: yaw, pitch: pitch, onGround: true, flags: fields! { onGround: true } },
        )?;
        self.due = Some(link.now() + if self.walk.is_some() { TICK } else { STILL_REPEAT });
        end_tick(link)
    }

    /// The script has sent one of [`WATCHED`], so the session must not take the bot back to where it was.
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
    if link.can_send("tick_end") { link.send("tick_end", fields! {}) } else { Ok(()) }
}
