//! One bot's session: its parts, and the answers that keep it connected.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::data::Data;
use super::dialogue::Dialogue;
use super::elements::Elements;
use super::fight::{self, Fights};
use super::grid::Cell;
use super::login::Login;
use super::movement::Movement;
use super::packets::login::{CharacterSelected, Hello, IdentityRefused};
use super::packets::playing::{
    AskForMap, ContextCreated, Latency, LifeStatus, MapChanged, MapContents, Moved, Ping, Say, Sequence, Teleported,
};
use super::party::Company;
use super::refusals;
use super::regeneration::Regeneration;
use super::route::Walk;
use super::settings::Settings;
use crate::kit::KeepAlive;
use crate::{Doubt, Event, Failure, Goal, Link, Outcome, Position, Session, WalkOptions, cause};

pub(super) const FIGHT_CONTEXT: i64 = 2;
const TOMBSTONE: i64 = 1;

pub(super) struct DofusSession {
    pub settings: Arc<Settings>,
    /// Dropped once the bot is in the world.
    pub login: Option<Box<Login>>,
    pub movement: Movement,
    pub dialogue: Dialogue,
    pub fights: Fights,
    pub is_dead: bool,
    pub elements: Elements,
    pub company: Company,
    pub regeneration: Regeneration,
    /// The character's id, which is also its id as an actor.
    pub actor: Option<i64>,
    sequence_number: u16,
    ping: Option<KeepAlive>,
    latency: Option<Duration>,
}

impl DofusSession {
    pub fn new(settings: Arc<Settings>) -> Self {
        DofusSession {
            login: Some(Box::new(Login::new(settings.clone()))),
            movement: Movement::new(settings.atlas.clone()),
            dialogue: Dialogue::default(),
            fights: Fights::default(),
            is_dead: false,
            elements: Elements::default(),
            company: Company::default(),
            regeneration: Regeneration::default(),
            settings,
            actor: None,
            sequence_number: 0,
            ping: None,
            latency: None,
        }
    }

    pub fn data(&self) -> &Data {
        &self.settings.data
    }

    pub fn is_own(&self, actor: i64) -> bool {
        self.actor == Some(actor)
    }

    pub fn require_alive(&self) -> Outcome {
        if self.is_dead { Err(Failure::dead()) } else { Ok(()) }
    }

    /// Sets the timer for whatever is due first.
    pub fn arm(&self, link: &mut Link) {
        link.wake_at_first([
            self.movement.due(),
            self.regeneration.due(),
            self.fights.due(),
            self.ping.as_ref().map(KeepAlive::due),
        ]);
    }

    /// `None` only stops the bot.
    pub fn start_walk(&mut self, walk: Option<Walk>, link: &mut Link) -> Outcome {
        if walk.is_some() {
            self.require_alive()?;
            self.dialogue.leave(link)?;
        }
        self.movement.walk(walk, link)?;
        self.arm(link);
        Ok(())
    }

    pub fn greeted(&mut self, hello: Hello, link: &mut Link) -> Outcome {
        match &mut self.login {
            Some(login) => login.greeted(hello, link),
            None => Ok(()),
        }
    }

    /// A game server sends this too, to a bot that it throws out.
    pub fn refused(&mut self, refusal: IdentityRefused, link: &mut Link) -> Outcome {
        if let Some(login) = &mut self.login {
            login.heard_answer();
            if !link.is_managed() {
                return Ok(());
            }
        }
        Err(refusals::identification(refusal))
    }

    pub fn character_selected(&mut self, packet: CharacterSelected, link: &mut Link) {
        let character = packet.character();
        self.actor = Some(character.id());
        link.set_character(character.name());
    }

    fn enter_world(&mut self, link: &mut Link) {
        if self.login.take().is_none() {
            return;
        }
        link.phase("placed");
        link.emit(Event::Joined);
        if let Some(every) = self.settings.ping_interval {
            let delay = if self.settings.ping_every > 0 { Duration::ZERO } else { every };
            self.ping = Some(KeepAlive::new(link.now() + delay, every));
        }
    }

    pub fn context_created(&mut self, packet: ContextCreated, link: &mut Link) {
        let is_fighting = packet.context() == FIGHT_CONTEXT;
        self.movement.set_fighting(is_fighting, link);
        // A character that left in a fight comes back into it, and is sent no map.
        if is_fighting {
            self.regeneration.end();
            self.enter_world(link);
        }
    }

    pub fn map_changed(&mut self, packet: MapChanged, link: &mut Link) -> Outcome {
        self.dialogue.forget(link);
        self.elements.left_map();
        self.movement.left_map(link);
        if link.is_managed() || self.login.is_none() {
            link.send(AskForMap { map: packet.map() })?;
        }
        Ok(())
    }

    pub fn map_shown(&mut self, contents: MapContents, link: &mut Link) -> Outcome {
        let own = contents.actors().find(|actor| self.is_own(actor.id()));
        let cell = own.and_then(|actor| Cell::new(actor.disposition().cell()));
        self.movement.note_obstacles(contents.obstacles());
        self.movement.groups.shown(contents.actors());
        self.movement.entered_map(contents.map(), cell, link)?;
        self.enter_world(link);
        Ok(())
    }

    #[inline]
    pub fn moved(&mut self, packet: Moved, link: &mut Link) -> Outcome {
        if self.is_own(packet.actor()) {
            self.movement.granted(packet, link)?;
            self.arm(link);
        } else {
            self.movement.groups.moved(packet);
        }
        Ok(())
    }

    pub fn teleported(&mut self, packet: Teleported, link: &mut Link) -> Outcome {
        if self.is_own(packet.actor()) {
            self.movement.teleported(Cell::new(packet.cell()), link)?;
        }
        Ok(())
    }

    pub fn life_status(&mut self, packet: LifeStatus, link: &mut Link) {
        let was_dead = self.is_dead;
        self.is_dead = packet.state() == TOMBSTONE;
        if let Some(world) = link.world_mut() {
            world.status.dead = self.is_dead;
        }
        if self.is_dead && !was_dead {
            link.emit(Event::Death);
        }
    }

    pub fn send_sequence(&mut self, link: &mut Link) -> Outcome {
        self.sequence_number = self.sequence_number.wrapping_add(1);
        let unsigned = Sequence { number: self.sequence_number.into() };
        if link.check_sendable(unsigned.clone()).is_ok() {
            return link.send(unsigned);
        }
        // 2.68 carries the same 16 bits in a signed field.
        link.send(Sequence { number: (self.sequence_number as i16).into() })
    }

    pub fn send_latency(&self, link: &mut Link) -> Outcome {
        let latency = self.latency.unwrap_or_default();
        link.send(Latency {
            milliseconds: i16::try_from(latency.as_millis()).unwrap_or(i16::MAX),
            samples: u8::from(self.latency.is_some()),
            most_samples: 1,
        })
    }

    pub fn pong(&mut self) {
        if let Some(round_trip) = self.ping.as_mut().and_then(|ping| ping.answered(0)) {
            self.latency = Some(round_trip);
        }
    }
}

impl Session for DofusSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        // Both servers speak first, but a missing password is better told at once.
        link.password()?;
        match &mut self.login {
            Some(login) => login.resume(link),
            None => Ok(()),
        }
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.regeneration.tick(link);
        self.movement.tick(link)?;
        fight::tick(self, link)?;
        if let Some(ping) = &mut self.ping
            && ping.take_turn(link.now())
        {
            link.send(Ping { quiet: true })?;
            ping.sent(0, link);
        }
        self.arm(link);
        Ok(())
    }

    fn check_line(&self, text: &str, link: &Link) -> Outcome {
        link.check_sendable(Say { text, channel: self.settings.channel })
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        link.send(Say { text, channel: self.settings.channel })
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        let Some(ping) = &mut self.ping else { return Ok(()) };
        ping.hurry(link);
        self.timer(link)
    }

    fn doubt(&self, _: Instant) -> Option<Doubt> {
        self.ping.as_ref()?.doubt()
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        self.start_walk(goal.map(Walk::new), link)
    }

    fn walk_with(&mut self, goal: Goal, options: WalkOptions, link: &mut Link) -> Outcome {
        self.start_walk(Some(if options.is_stroll { Walk::stroll(goal) } else { Walk::new(goal) }), link)
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        match &self.login {
            Some(login) if link.is_managed() => login.explain(failure),
            None if failure.cause == cause::CLOSED => {
                failure.message += ", giving no reason; it does that too when the account logs in elsewhere";
            }
            _ => {}
        }
    }
}
