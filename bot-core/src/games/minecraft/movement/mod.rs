//! Where the bot is. Each tick takes the keys from the script or the walk, runs the physics, and reports the result.
//!
//! A body at rest is not ticked: its timer only repeats its position, until something wakes it.

mod condition;
mod forces;
mod report;
mod riding;
mod routes;
mod walking;

use std::time::{Duration, Instant};

use self::condition::Condition;
pub(super) use self::condition::{Effect, value_of};
pub(super) use self::forces::shifted;
pub(super) use self::report::Report;
use self::report::Told;
pub(super) use self::routes::routes;
use self::walking::Walking;
use super::packets::movement::{ScriptLooked, ScriptMoved};
use super::physics::{Body, Controls, Input, Physics, Point, yaw_towards};
use super::release;
use super::terrain::{Terrain, View, cell};
use super::walk::Landing;
use crate::{Link, Outcome, Position};

const TICK: Duration = Duration::from_millis(50);
/// A client that stands still repeats its position every 20 ticks.
const STILL_REPEAT: Duration = Duration::from_secs(1);
/// How far above its feet one looks at a mob.
const CHEST_HEIGHT: f64 = 0.9;

#[derive(Default)]
pub(super) struct Movement {
    body: Body,
    /// In degrees.
    pub yaw: f64,
    pub pitch: f64,
    /// The bot's own entity.
    id: i32,
    is_known: bool,
    /// When the next tick or repeat is due. `None` while the server has not placed the bot.
    due: Option<Instant>,
    state: State,
    /// What the script holds.
    keys: Controls,
    /// The script holds the right mouse button, whether or not that slows the bot.
    pub is_use_pressed: bool,
    /// A verb holds the sneak key.
    is_sneaking: bool,
    /// A verb is eating, or using something else that slows the bot.
    is_using: bool,
    told: Told,
    walk: Option<Box<Walking>>,
    /// What is left of a walk that was stopped in mid-air.
    landing: Option<Box<Landing>>,
    /// `None` for a plain player, which most bots are.
    condition: Option<Box<Condition>>,
    script_ends_ticks: bool,
    /// A walk in this world has waited in vain for a first chunk, so later ones need not.
    has_waited: bool,
    /// The bot has no food to spare for sprinting.
    is_peckish: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum State {
    /// Another tick would change nothing.
    #[default]
    Resting,
    Moving,
    /// The script has sent a position of its own, and the physics must not contradict it.
    Scripted,
    /// The entity of this id carries the bot.
    Riding(i32),
}

/// A 1.8 server ticks a player once for each packet of movement: without them, no meal ends and no potion wears off.
fn reports_every_tick(link: &Link) -> bool {
    release::of(link.protocol()) < release::V1_9
}

/// The terrain, if the chunk of that point has come. Until then a body stays where it is.
fn loaded_at(terrain: Option<&Terrain>, [x, _, z]: Point) -> Option<&Terrain> {
    terrain.filter(|terrain| terrain.is_loaded(cell(x), cell(z)))
}

impl Movement {
    pub fn position(&self) -> Option<Position> {
        let [x, y, z] = self.body.at;
        self.is_known.then(|| Position { z: Some(z), ..Position::at(x, y) })
    }

    pub fn body(&self) -> &Body {
        &self.body
    }

    pub fn eyes(&self) -> Point {
        self.body.eyes()
    }

    pub fn is_placed(&self) -> bool {
        self.due.is_some()
    }

    /// Of the next tick or repeat, or of a search's next slice.
    pub fn due(&self) -> Option<Instant> {
        let slice = self.walk.as_ref().and_then(|walking| walking.walk.due());
        self.due.map(|tick| slice.map_or(tick, |slice| slice.min(tick)))
    }

    /// The bot is dead or between worlds, and must not move until it is placed again.
    pub fn unplace(&mut self) {
        self.due = None;
        self.state = State::Resting;
    }

    /// What the script holds.
    pub fn keys(&self) -> Controls {
        self.keys
    }

    pub fn hold(&mut self, keys: Controls, link: &Link) {
        if keys != self.keys {
            self.keys = keys;
            self.landing.take_if(|_| keys.moves());
            self.wake(link);
        }
    }

    /// Presses or releases the sneak key for a verb, and tells the server at once.
    pub fn set_sneaking(&mut self, is_sneaking: bool, link: &mut Link) -> Outcome {
        self.is_sneaking = is_sneaking;
        self.wake(link);
        if self.is_placed() { self.tell_keys(self.held().controls, link) } else { Ok(()) }
    }

    /// Slows the bot while a verb eats or drinks.
    pub fn set_using(&mut self, is_using: bool) {
        self.is_using = is_using;
    }

    /// Turns the head to a point. The server is told at once, or by the next tick if the bot is under way.
    pub fn look_at(&mut self, point: Point, link: &mut Link) -> Outcome {
        let head = self.head_towards(point);
        self.yaw = head.yaw;
        self.pitch = head.pitch;
        if self.is_placed() { self.report_look(link) } else { Ok(()) }
    }

    /// The angles at which the eyes see a point, with no key pressed.
    fn head_towards(&self, [x, y, z]: Point) -> Input {
        let [own_x, own_y, own_z] = self.eyes();
        let across = (x - own_x).hypot(z - own_z);
        let yaw = if across > 0.0 { yaw_towards(x - own_x, z - own_z) } else { self.yaw };
        Input { yaw, pitch: (own_y - y).atan2(across).to_degrees(), ..Input::default() }
    }

    /// Looks at the chest of someone whose feet are there.
    pub fn face(&mut self, target: Position, link: &mut Link) -> Outcome {
        self.look_at([target.x, target.y + CHEST_HEIGHT, target.z.unwrap_or(self.body.at[2])], link)
    }

    fn wake(&mut self, link: &Link) {
        if !matches!(self.state, State::Riding(_)) {
            self.state = State::Moving;
        }
        self.due = self.due.map(|due| due.min(link.next_beat(TICK)));
    }

    /// The bot or the blocks have been moved, so it may have to fall.
    pub fn check_footing(&mut self, terrain: &Terrain, link: &Link) {
        if self.state == State::Resting && !self.would_rest(terrain, link) {
            self.wake(link);
        }
    }

    fn would_rest(&self, terrain: &Terrain, link: &Link) -> bool {
        if loaded_at(Some(terrain), self.body.at).is_none() || self.is_flying() {
            return true;
        }
        let blocks = terrain.view();
        let input = self.unsteered(&blocks);
        let mut body = self.body;
        self.physics(Some(terrain), link).tick(&mut body, input, &blocks);
        body.come_to_rest(self.body.at, input.controls) && self.body.on_ground
    }

    /// The keys of the script and its verbs, and the head as it is.
    fn held(&self) -> Input {
        let sneak = self.keys.sneak || self.is_sneaking;
        let use_item = self.keys.use_item || self.is_using;
        Input { controls: Controls { sneak, use_item, ..self.keys }, yaw: self.yaw, pitch: self.pitch, ease: 0.0 }
    }

    /// What the bot does when it has no walk. Left to itself in deep water, it keeps its head up.
    fn unsteered(&self, blocks: &View) -> Input {
        const CHIN_HEIGHT: f64 = 1.2;
        let mut input = self.held();
        let [x, y, z] = self.body.at;
        let chin = [x, y + CHIN_HEIGHT, z].map(cell);
        if !input.controls.moves() && !input.controls.sneak && blocks.block(chin).is_water() {
            input.controls.jump = true;
        }
        input
    }

    fn physics(&self, terrain: Option<&Terrain>, link: &Link) -> Physics {
        let physics =
            self.condition.as_ref().map_or_else(|| Physics::new(release::of(link.protocol())), |it| it.physics());
        Physics { is_ultrawarm: terrain.is_some_and(Terrain::is_ultrawarm), ..physics }
    }

    pub fn tick(&mut self, now: Instant, mut terrain: Option<&mut Terrain>, link: &mut Link) -> Outcome {
        if let (Some(walking), Some(terrain)) = (&mut self.walk, &terrain) {
            walking.walk.think(terrain, now);
        }
        if self.due.is_none_or(|due| now < due) {
            return Ok(());
        }
        // A bot that walks too is the session's again once the script has stopped sending.
        if self.state == State::Scripted && link.walks() {
            self.state = State::Resting;
            if terrain.as_deref().is_some_and(|terrain| !self.would_rest(terrain, link)) {
                self.state = State::Moving;
            }
        }
        match self.state {
            State::Resting | State::Scripted => self.repeat(link)?,
            State::Moving => self.step(terrain.as_deref(), link)?,
            State::Riding(_) => self.ride(link)?,
        }
        if let Some(terrain) = &mut terrain {
            terrain.follow(self.body.at);
        }
        self.due = Some(self.next_report(link));
        Ok(())
    }

    /// Ticks that a stall has cost are not made up for.
    fn next_report(&self, link: &Link) -> Instant {
        link.next_beat(TICK) + (self.pause(link) - TICK)
    }

    /// The time from one report to the next.
    fn pause(&self, link: &Link) -> Duration {
        let is_still = matches!(self.state, State::Resting | State::Scripted);
        if is_still && !reports_every_tick(link) { STILL_REPEAT } else { TICK }
    }

    /// One tick of a body that is not at rest.
    fn step(&mut self, terrain: Option<&Terrain>, link: &mut Link) -> Outcome {
        if self.walk.is_some() || self.keys.moves() {
            self.stop_flying(link)?;
        }
        let before = self.body;
        let physics = self.physics(terrain, link);
        let steered = self.steer(&physics, terrain, link)?;
        let mut input = steered.unwrap_or_else(|| self.held());
        let is_at_rest = if self.is_flying() {
            true
        } else if let Some(terrain) = loaded_at(terrain, before.at) {
            let blocks = terrain.view();
            if steered.is_none() {
                input = self.unsteered(&blocks);
            }
            let start = self.body.at;
            physics.tick(&mut self.body, input, &blocks);
            self.body.come_to_rest(start, input.controls)
        } else {
            // Where there is no terrain at all, the ground is taken to be level with the feet.
            if steered.is_none() && terrain.is_none_or(Terrain::is_empty) {
                physics.glide(&mut self.body, input);
            }
            !input.controls.moves()
        };
        if is_at_rest && self.walk.is_none() {
            self.state = State::Resting;
        }
        self.report_tick(&before, input, link)
    }

    /// The script has moved the bot itself, so the session must not take it back to where it was.
    fn script_moved(&mut self, packet: ScriptMoved, link: &Link) {
        self.body = Body::standing_at([packet.x(), packet.y(), packet.z()]);
        if self.is_placed() && self.walk.is_none() && !self.keys.moves() && !matches!(self.state, State::Riding(_)) {
            self.state = State::Scripted;
            // A script that reports each tick itself must not be doubled when it is a little late.
            let pause = if reports_every_tick(link) { 2 * TICK } else { STILL_REPEAT };
            self.due = Some(link.now() + pause);
        }
    }

    fn script_looked(&mut self, packet: ScriptLooked) {
        self.yaw = packet.yaw();
        self.pitch = packet.pitch();
    }
}
