//! How the server moves the bot: teleports, knockback and explosions.

use bot_packets::bind::Either;

use super::{Movement, Report, State};
use crate::games::minecraft::packets::movement::{Explosion, Pushed, Teleport, TeleportConfirm, Turned, Vector};
use crate::games::minecraft::physics::{Body, Point};
use crate::games::minecraft::release;
use crate::games::minecraft::terrain::Terrain;
use crate::{Link, Outcome};

/// A server that corrects a step moves a player a few blocks. Beyond this, it has sent the player elsewhere.
const FAR_TELEPORT: f64 = 32.0;
/// Less than this is the rounding of the server's coordinates.
const LEAST_CORRECTION: f64 = 0.04;
/// Before 1.21.9, a velocity is in whole numbers of this many to a block.
const VELOCITY_UNITS: f64 = 8000.0;

/// One coordinate after a teleport. A value that is no number counts as zero.
pub(in super::super) fn shifted(old: f64, given: f64, is_relative: bool) -> f64 {
    let given = if given.is_finite() { given } else { 0.0 };
    if is_relative { old + given } else { given }
}

fn point_of(vector: Vector) -> Point {
    [vector.x(), vector.y(), vector.z()]
}

impl Movement {
    /// The server has put the bot somewhere.
    pub fn teleported(&mut self, packet: Teleport, mut terrain: Option<&mut Terrain>, link: &mut Link) -> Outcome {
        let [relative_x, relative_y, relative_z, relative_yaw, relative_pitch] = match packet.relative() {
            Either::Left(bits) => [0, 1, 2, 3, 4].map(|bit| bits >> bit & 1 != 0),
            Either::Right(axes) => [axes.x(), axes.y(), axes.z(), axes.yaw(), axes.pitch()],
        };
        let [old_x, old_y, old_z] = self.body.at;
        let x = shifted(old_x, packet.x(), relative_x);
        let y = shifted(old_y, packet.y(), relative_y);
        let z = shifted(old_z, packet.z(), relative_z);
        let distance = (x - old_x).hypot(z - old_z).hypot(y - old_y);
        // Before 1.21.2, a body keeps its speed along the axes that are relative.
        let flagged = packet.relative_speeds().and_then(|it| Some([it.x()?, it.y()?, it.z()?]));
        let keeps_speed = flagged.unwrap_or([relative_x, relative_y, relative_z]);
        let given = [packet.dx(), packet.dy(), packet.dz()].map(Option::unwrap_or_default);
        let velocity = [0, 1, 2].map(|axis| shifted(self.body.velocity[axis], given[axis], keeps_speed[axis]));
        self.yaw = shifted(self.yaw, packet.yaw(), relative_yaw);
        self.pitch = shifted(self.pitch, packet.pitch(), relative_pitch);
        if self.is_known && distance > FAR_TELEPORT {
            self.relocate("the server moved the bot far away", link);
        }
        self.is_known = true;
        self.landing = None;
        if let Some(terrain) = &mut terrain {
            terrain.follow([x, y, z]);
        }
        self.put([x, y, z], velocity, terrain.as_deref(), link);

        if let Some(id) = packet.id() {
            link.send_if_known(TeleportConfirm { id, x, y, z, yaw: self.yaw, pitch: self.pitch })?;
        }
        self.report(Report::MoveAndLook, link)?;
        // A server that repeats a teleport in every tick must not put the next tick off for ever.
        let next = self.next_report(link);
        self.due = Some(self.due.filter(|_| self.state == State::Moving).map_or(next, |due| due.min(next)));
        if let Some(walking) = &mut self.walk
            && distance >= LEAST_CORRECTION
            && let Err(failure) = walking.walk.put_back([x, y, z], link.now())
        {
            self.end_walk(Err(failure), link);
        }
        Ok(())
    }

    /// Places the body, and works out whether it stands there. Where the blocks are not known, it is taken to.
    fn put(&mut self, at: Point, velocity: Point, terrain: Option<&Terrain>, link: &Link) {
        self.body.place(at);
        if matches!(self.state, State::Riding(_)) {
            return;
        }
        let blocks = super::loaded_at(terrain, at).map(Terrain::view);
        self.body.on_ground = blocks.is_none_or(|blocks| self.body.is_supported(&blocks));
        self.body.velocity = velocity;
        if self.body.on_ground && velocity[1] == 0.0 {
            self.body.velocity[1] = Body::standing_at(at).velocity[1];
        }
        let is_busy = self.walk.is_some() || self.held().controls != Default::default() || self.body.is_sprinting;
        let is_unsettled = terrain.is_some_and(|terrain| !self.would_rest(terrain, link));
        self.state =
            if is_busy || is_unsettled || self.state == State::Moving { State::Moving } else { State::Resting };
    }

    /// The server has turned the bot's head.
    pub(super) fn turned(&mut self, packet: Turned, link: &mut Link) -> Outcome {
        self.yaw = shifted(self.yaw, packet.yaw(), packet.is_yaw_relative().unwrap_or(false));
        self.pitch = shifted(self.pitch, packet.pitch(), packet.is_pitch_relative().unwrap_or(false));
        if self.is_placed() { self.report(Report::Look, link) } else { Ok(()) }
    }

    /// Whether a push would move the bot. One that cannot see the blocks would go through them.
    fn yields(&self, terrain: Option<&Terrain>) -> bool {
        let is_free = matches!(self.state, State::Resting | State::Moving) && !self.is_flying();
        self.is_placed() && is_free && super::loaded_at(terrain, self.body.at).is_some()
    }

    /// Knockback, or any other velocity that the server sets. Returns whether it was the bot's.
    pub(super) fn pushed(&mut self, packet: Pushed, terrain: Option<&Terrain>, link: &Link) -> bool {
        let is_own = self.is_own(packet.id()) && self.yields(terrain);
        if is_own {
            let units = if release::of(link.protocol()) < release::V1_21_9 { VELOCITY_UNITS } else { 1.0 };
            self.body.velocity = point_of(packet.velocity()).map(|speed| speed / units);
            self.wake(link);
        }
        is_own
    }

    pub(super) fn exploded(&mut self, packet: Explosion, terrain: Option<&Terrain>, link: &Link) {
        let older = [packet.push_x(), packet.push_y(), packet.push_z()].map(Option::unwrap_or_default);
        let push = packet.push().map_or(older, point_of);
        if push != [0.0; 3] && self.yields(terrain) {
            self.body.velocity = [0, 1, 2].map(|axis| shifted(self.body.velocity[axis], push[axis], true));
            self.wake(link);
        }
    }
}
