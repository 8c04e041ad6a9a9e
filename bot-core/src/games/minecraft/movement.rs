//! Where the bot is, and the position packets that say so.

use std::time::{Duration, Instant};

use bot_packets::bind::Either;

use super::packets::movement::{
    Look, Move, MoveAndLook, MovementFlags, ScriptLooked, ScriptMoved, Still, Teleport, TeleportConfirm, TickEnd,
};
use super::release;
use super::terrain::{Body, Terrain};
use super::walk::Walk;
use crate::{Goal, Link, Outcome, Position};

const TICK: Duration = Duration::from_millis(50);
/// A client that stands still repeats its position every 20 ticks.
const STILL_REPEAT: Duration = Duration::from_secs(1);
const TICKS_PER_REPEAT: u8 = 20;
/// A server that corrects a step moves a player a few blocks. Beyond this, it has sent the player elsewhere.
const FAR_TELEPORT: f64 = 32.0;
/// Less than this is the rounding of the server's coordinates.
const LEAST_CORRECTION: f64 = 0.04;
/// How far the eyes are above where one looks at a mob.
const EYES_ABOVE_TARGET: f64 = 0.7;

#[derive(Default)]
pub(super) struct Movement {
    body: Body,
    /// In degrees.
    pub yaw: f64,
    pub pitch: f64,
    is_known: bool,
    /// When the next position is due. `None` while the server has not placed the bot.
    due: Option<Instant>,
    walk: Option<Box<Walk>>,
    script_ends_ticks: bool,
    /// Reports without a position since the last with one.
    still_reports: u8,
}

/// What a packet of movement tells the server.
#[derive(Clone, Copy)]
pub(super) enum Report {
    Move,
    Look,
    MoveAndLook,
    Still,
}

/// One coordinate after a teleport. A value that is no number counts as zero.
pub(super) fn shifted(old: f64, given: f64, is_relative: bool) -> f64 {
    let given = if given.is_finite() { given } else { 0.0 };
    if is_relative { old + given } else { given }
}

/// A 1.8 server ticks a player once for each packet of movement: without them, no meal ends and no potion wears off.
fn reports_every_tick(link: &Link) -> bool {
    release::of(link.protocol()) < release::V1_9
}

/// The yaw that faces along this offset.
fn yaw_towards(dx: f64, dz: f64) -> f64 {
    (-dx).atan2(dz).to_degrees()
}

impl Movement {
    pub fn position(&self) -> Option<Position> {
        let [x, y, z] = self.body.at;
        self.is_known.then(|| Position { z: Some(z), ..Position::at(x, y) })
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
    pub fn teleported(&mut self, packet: Teleport, link: &mut Link) -> Outcome {
        let [relative_x, relative_y, relative_z, relative_yaw, relative_pitch] = match packet.relative() {
            Either::Left(bits) => [0, 1, 2, 3, 4].map(|bit| bits >> bit & 1 != 0),
            Either::Right(axes) => [axes.x(), axes.y(), axes.z(), axes.yaw(), axes.pitch()],
        };
        let x = shifted(self.body.at[0], packet.x(), relative_x);
        let y = shifted(self.body.at[1], packet.y(), relative_y);
        let z = shifted(self.body.at[2], packet.z(), relative_z);
        let [old_x, old_y, old_z] = self.body.at;
        let distance = (x - old_x).hypot(z - old_z).hypot(y - old_y);
        self.body = Body { at: [x, y, z], rise: None };
        self.yaw = shifted(self.yaw, packet.yaw(), relative_yaw);
        self.pitch = shifted(self.pitch, packet.pitch(), relative_pitch);
        if self.is_known && distance > FAR_TELEPORT {
            self.relocate("the server moved the bot far away", link);
        }
        self.is_known = true;

        if let Some(id) = packet.id() {
            link.send_if_known(TeleportConfirm { id, x, y, z, yaw: self.yaw, pitch: self.pitch })?;
        }
        self.report(Report::MoveAndLook, link)?;
        if let Some(walk) = &mut self.walk
            && distance >= LEAST_CORRECTION
            && let Err(failure) = walk.put_back(link.now())
        {
            self.end_walk(Err(failure), link);
        }
        Ok(())
    }

    /// The bot has been sent where its walk and the middle of its wandering mean nothing.
    pub fn relocate(&mut self, why: &str, link: &mut Link) {
        let failure = link.relocated(why);
        if self.walk.is_some() {
            self.end_walk(Err(failure), link);
        }
    }

    pub fn walk(&mut self, goal: Option<Goal>, link: &Link) {
        if self.walk.is_none() {
            self.tick_soon(link);
        }
        self.walk = goal.map(|goal| Box::new(Walk::new(goal, self.body.at)));
    }

    pub fn face(&mut self, target: Position, link: &mut Link) -> Outcome {
        let [x, y, z] = self.body.at;
        let dx = target.x - x;
        let dz = target.z.unwrap_or(z) - z;
        self.yaw = yaw_towards(dx, dz);
        self.pitch = (y + EYES_ABOVE_TARGET - target.y).atan2(dx.hypot(dz)).to_degrees();
        if self.is_placed() { self.report(Report::MoveAndLook, link) } else { Ok(()) }
    }

    fn end_walk(&mut self, outcome: Outcome, link: &mut Link) {
        self.walk = None;
        link.arrived(outcome);
    }

    fn tick_soon(&mut self, link: &Link) {
        self.due = self.due.map(|due| due.min(link.now() + TICK));
    }

    /// The bot or the blocks have been moved, so it may have to fall.
    pub fn check_footing(&mut self, terrain: &Terrain, link: &Link) {
        let mut settled = self.body;
        settled.settle(terrain);
        if settled != self.body {
            self.tick_soon(link);
        }
    }

    pub fn tick(&mut self, now: Instant, terrain: Option<&Terrain>, link: &mut Link) -> Outcome {
        let Some(due) = self.due.filter(|&due| due <= now) else { return Ok(()) };
        let before = self.body.at;
        let was_walking = self.walk.is_some();
        if let Some(walk) = &mut self.walk {
            match walk.tick(&mut self.body, terrain, now) {
                Ok(false) => {}
                Ok(true) => self.end_walk(Ok(()), link),
                Err(failure) => self.end_walk(Err(failure), link),
            }
        } else if let Some(terrain) = terrain {
            self.body.settle(terrain);
        }
        let dx = self.body.at[0] - before[0];
        let dz = self.body.at[2] - before[2];
        if dx != 0.0 || dz != 0.0 {
            self.yaw = yaw_towards(dx, dz);
            self.pitch = 0.0;
        }
        let is_still = self.body.at == before && self.still_reports + 1 < TICKS_PER_REPEAT;
        let report = if was_walking {
            Report::MoveAndLook
        } else if is_still && reports_every_tick(link) {
            Report::Still
        } else {
            Report::Move
        };
        self.report(report, link)?;
        // Keep to the rhythm, but never hurry to make up for a stall.
        if self.needs_every_tick(link) && due + TICK > now {
            self.due = Some(due + TICK);
        }
        Ok(())
    }

    fn needs_every_tick(&self, link: &Link) -> bool {
        self.walk.is_some() || self.body.rise.is_some() || reports_every_tick(link)
    }

    pub fn report(&mut self, report: Report, link: &mut Link) -> Outcome {
        let Movement { body: Body { at: [x, y, z], rise }, yaw, pitch, .. } = *self;
        let on_ground = rise.is_none();
        let flags = MovementFlags { on_ground };
        match report {
            Report::Move => link.send(Move { x, y, z, on_ground, flags })?,
            Report::Look => link.send(Look { yaw, pitch, on_ground, flags })?,
            Report::MoveAndLook => link.send(MoveAndLook { x, y, z, yaw, pitch, on_ground, flags })?,
            Report::Still => link.send(Still { on_ground, flags })?,
        }
        self.still_reports = if let Report::Still = report { self.still_reports + 1 } else { 0 };
        self.due = Some(link.now() + if self.needs_every_tick(link) { TICK } else { STILL_REPEAT });
        link.send_if_known(TickEnd {})
    }

    /// The script has moved the bot itself, so the session must not take it back to where it was.
    pub fn script_moved(&mut self, packet: ScriptMoved, link: &Link) {
        self.body.at = [packet.x(), packet.y(), packet.z()];
        if self.is_placed() && self.walk.is_none() {
            // A script that reports each tick itself must not be doubled when it is a little late.
            let pause = if reports_every_tick(link) { 2 * TICK } else { STILL_REPEAT };
            self.due = Some(link.now() + pause);
        }
    }

    pub fn script_looked(&mut self, packet: ScriptLooked) {
        self.yaw = packet.yaw();
        self.pitch = packet.pitch();
    }

    /// Ends the tick of the script's packet, unless the script has shown that it does so itself.
    pub fn script_reported(&self, link: &mut Link) -> Outcome {
        if self.script_ends_ticks { Ok(()) } else { link.send_if_known(TickEnd {}) }
    }

    pub fn script_ended_tick(&mut self) {
        self.script_ends_ticks = true;
    }
}
