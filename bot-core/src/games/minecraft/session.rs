//! One bot's state, and how it enters, changes and leaves a world. `routes` says which packet comes where.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::chat::{self, Chat};
use super::chunk_delay::ChunkDelay;
use super::login::{Login, send_brand, send_settings, server_state};
use super::movement::{Movement, Report};
use super::online::RenewedKey;
use super::packets::login::{ConfigurationAcknowledged, Transfer};
use super::packets::movement::Teleport;
use super::packets::play::{
    ClientCommand, GameStateChange, Health, JoinGame, PingRequest, PingResponse, PlayerLoaded, Respawned,
};
use super::screen::Screen;
use super::terrain::Terrain;
use super::tick_rate::TickRate;
use super::walk::Order;
use super::world::Tracker;
use super::{Common, release};
use crate::kit::{KeepAlive, Pulse};
use crate::{Doubt, Event, Failure, Goal, Link, Outcome, Position, Session, WalkOptions, cause};

/// The id of the session's own pings. An answer with another is to the script's.
const PING_ID: i64 = 0;
/// The change of game state that shows the credits.
const WIN_GAME: i64 = 4;

pub(super) struct MinecraftSession {
    pub common: Arc<Common>,
    pub movement: Movement,
    pub terrain: Option<Box<Terrain>>,
    chunk_delay: Option<Box<ChunkDelay>>,
    pub chat: Chat,
    pub login: Login,
    tracker: Option<Box<Tracker>>,
    pub screen: Option<Box<Screen>>,
    /// Placed since the last `login` packet.
    pub is_in_world: bool,
    /// A hash of the world's name, which is smaller than the name.
    world: u32,
    pub is_dead: bool,
    has_looked: bool,
    pub was_asked_for_account: bool,
    ping: Option<Box<KeepAlive>>,
    /// The game's own thread sends keep-alives and the time, whereas another answers pings and closes connections.
    pub pulse: Pulse,
    pub tick_rate: TickRate,
}

impl MinecraftSession {
    pub fn new(common: Arc<Common>) -> Self {
        MinecraftSession {
            common,
            movement: Movement::default(),
            terrain: None,
            chunk_delay: None,
            chat: Chat::default(),
            login: Login::default(),
            tracker: None,
            screen: None,
            is_in_world: false,
            world: 0,
            is_dead: false,
            has_looked: false,
            was_asked_for_account: false,
            ping: None,
            pulse: Pulse::default(),
            tick_rate: TickRate::default(),
        }
    }

    /// Once a script has done its own login, later server switches are the session's again.
    pub fn leads_login(&self, link: &Link) -> bool {
        link.is_managed() || self.movement.position().is_some()
    }

    /// For a bot that tracks its world. It is made when it is first needed.
    pub fn tracker(&mut self, link: &Link) -> Outcome<&mut Tracker> {
        let tracker = match &mut self.tracker {
            Some(tracker) => tracker,
            none => none.insert(Box::new(Tracker::new(self.common.tables(link.protocol())?, &self.common))),
        };
        Ok(tracker)
    }

    /// Changes what the bot knows of its world.
    pub fn track(&mut self, link: &mut Link, change: impl FnOnce(&mut Tracker, &mut Link)) -> Outcome {
        change(self.tracker(link)?, link);
        Ok(())
    }

    /// `None` if the settings turn it off, or before the server has described its worlds.
    pub fn terrain(&self) -> Option<&Terrain> {
        self.terrain.as_deref()
    }

    /// Changes the terrain, after which the bot may have to fall.
    pub fn survey(&mut self, link: &mut Link, change: impl FnOnce(&mut Terrain, &Link)) -> Outcome {
        let terrain = match &mut self.terrain {
            Some(terrain) => terrain,
            none => none.insert(Box::new(Terrain::new(self.common.chunks(link.protocol())?, link.walks()))),
        };
        let revision = terrain.revision();
        change(terrain, link);
        if terrain.revision() != revision {
            self.check_footing(link);
        }
        Ok(())
    }

    /// A whole chunk has come, and is about to be loaded.
    pub fn time_chunk(&mut self, place: [i32; 2], link: &mut Link) {
        if let Some(delay) = &mut self.chunk_delay
            && !self.terrain.as_ref().is_some_and(|terrain| terrain.has_chunk(place))
        {
            link.record("chunk_delay", Some(delay.of(place, link.now())));
        }
    }

    fn note_position(&mut self, link: &Link) {
        if let Some(delay) = &mut self.chunk_delay
            && let Some(position) = self.movement.position().filter(|_| self.movement.is_placed())
        {
            delay.moved_to(position, link.now());
        }
    }

    /// Wakes a bot that can no longer rest where it is.
    pub fn check_footing(&mut self, link: &mut Link) {
        if let Some(terrain) = &self.terrain
            && self.movement.is_placed()
        {
            self.movement.check_footing(terrain, link);
            self.arm(link);
        }
    }

    fn leave_world(&mut self, link: &mut Link) {
        self.movement.relocate("the bot was sent to another server", link);
        self.is_in_world = false;
        self.is_dead = false;
        self.ping = None;
        self.pulse = Pulse::default();
        self.movement.unplace();
    }

    pub fn joined(&mut self, packet: JoinGame, link: &mut Link) -> Outcome {
        self.leave_world(link);
        self.begin_world(packet.destination().world_hash(), link);
        // Later releases are told these during configuration.
        if self.common.release < release::V1_20_2 {
            send_settings(&self.common.settings, link)?;
            send_brand(link)?;
        }
        Ok(())
    }

    fn begin_world(&mut self, world: u32, link: &Link) {
        self.world = world;
        // Each world has an age of its own.
        self.tick_rate = TickRate::default();
        let gets_chunks = link.walks() && self.common.settings.terrain;
        self.chunk_delay = gets_chunks.then(|| Box::new(ChunkDelay::new(link.now())));
    }

    pub fn reconfigure(&mut self, link: &mut Link) -> Outcome {
        self.leave_world(link);
        link.phase_began = link.now();
        link.send(ConfigurationAcknowledged {})?;
        send_settings(&self.common.settings, link)
    }

    pub fn transferred(&mut self, packet: Transfer, link: &mut Link) -> Outcome {
        self.leave_world(link);
        self.login.follow_transfer(packet, link)
    }

    /// Plugins also send this to show a new skin, and then put the bot where it was.
    pub fn respawned(&mut self, packet: Respawned, link: &mut Link) {
        let world = packet.destination().world_hash();
        if world != self.world {
            self.movement.relocate("the bot was sent to another world", link);
        }
        self.begin_world(world, link);
        self.is_dead = false;
        self.movement.unplace();
    }

    pub fn health_changed(&mut self, packet: Health, link: &mut Link) -> Outcome {
        self.look_around(link)?;
        self.movement.fed(packet.food(), link);
        let was_dead = self.is_dead;
        self.is_dead = packet.health() <= 0.0;
        if self.is_dead && !was_dead {
            self.movement.died();
            link.emit(Event::Death);
            if self.common.settings.auto_respawn {
                ask_to_respawn(link)?;
            }
        }
        Ok(())
    }

    /// flying-squid sends only the nearest chunks until a client, once in play, gives its settings and turns its head.
    fn look_around(&mut self, link: &mut Link) -> Outcome {
        let needs_chunks =
            self.movement.is_placed() && self.terrain.as_ref().is_some_and(|it| it.keeps_all() && it.is_described());
        if needs_chunks && !self.has_looked {
            self.has_looked = true;
            send_settings(&self.common.settings, link)?;
            self.movement.report(Report::Look, link)?;
        }
        Ok(())
    }

    pub fn placed(&mut self, packet: Teleport, link: &mut Link) -> Outcome {
        let is_spawn = !self.movement.is_placed();
        self.movement.teleported(packet, self.terrain.as_deref_mut(), link)?;
        self.note_position(link);
        if is_spawn {
            link.send_if_known(PlayerLoaded {})?;
        }
        if !self.is_in_world {
            self.enter_world(link);
        }
        self.arm(link);
        Ok(())
    }

    fn enter_world(&mut self, link: &mut Link) {
        self.is_in_world = true;
        link.phase("placed");
        link.emit(Event::Joined);
        let every = Duration::from_secs(self.common.settings.ping_every.into());
        if !every.is_zero() && link.can_send::<PingRequest>() {
            self.ping = Some(Box::new(KeepAlive::new(link.now(), every)));
        }
    }

    pub fn ping_answered(&mut self, packet: PingResponse) {
        if let Some(ping) = &mut self.ping {
            ping.answered(packet.id());
        }
    }

    pub fn begin_walk(&mut self, order: Order, link: &mut Link) -> Outcome {
        if self.is_dead {
            return Err(is_dead());
        }
        self.movement.begin_walk(order, link);
        self.arm(link);
        Ok(())
    }

    /// Sets the timer for whatever is due first.
    pub fn arm(&self, link: &mut Link) {
        link.wake_at_first([self.movement.due(), self.ping.as_ref().map(|ping| ping.due())]);
    }
}

/// A player who leaves the End is in no world until the client has closed the credits.
pub(super) fn skip_credits(change: GameStateChange, link: &mut Link) -> Outcome {
    if change.reason() == WIN_GAME { ask_to_respawn(link) } else { Ok(()) }
}

pub(super) fn ask_to_respawn(link: &mut Link) -> Outcome {
    link.send(ClientCommand { action: "perform_respawn" })
}

pub(super) fn is_dead() -> Failure {
    Failure::new(cause::DEAD, "the bot is dead")
}

impl Session for MinecraftSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        // After a transfer, nothing of the old connection's chat holds.
        self.chat = Chat::default();
        self.login.begin(&self.common, link)
    }

    fn resumed(&mut self, value: Box<dyn Any>, link: &mut Link) -> Outcome {
        match value.downcast::<RenewedKey>() {
            Ok(renewed) => self.chat.renew_key(*renewed, link),
            Err(value) => self.login.resumed(value, &self.common, &mut self.chat, link),
        }
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        self.movement.tick(now, self.terrain.as_deref_mut(), link)?;
        self.note_position(link);
        if let Some(ping) = &mut self.ping
            && ping.take_turn(now)
        {
            link.send(PingRequest { id: PING_ID })?;
            ping.sent(PING_ID, link);
        }
        self.arm(link);
        Ok(())
    }

    fn check_line(&self, text: &str, link: &Link) -> Outcome {
        chat::check_line(text, link)
    }

    fn can_speak(&self) -> bool {
        self.is_in_world
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        self.chat.say(text, link)
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        let Some(ping) = &mut self.ping else { return Ok(()) };
        ping.hurry(link);
        self.timer(link)
    }

    fn doubt(&self, ended_at: Instant) -> Option<Doubt> {
        Doubt::first([self.ping.as_ref().and_then(|ping| ping.doubt()), self.pulse.doubt(ended_at)])
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        let Some(goal) = goal else {
            self.movement.stop_walking();
            self.arm(link);
            return Ok(());
        };
        self.walk_with(goal, WalkOptions::default(), link)
    }

    fn walk_with(&mut self, goal: Goal, options: WalkOptions, link: &mut Link) -> Outcome {
        if goal.map().is_some() {
            return Err(Failure::new(cause::UNSUPPORTED, "Minecraft has no `map`, and a walk stays in its world"));
        }
        self.begin_walk(Order::new(goal, options, self.movement.body().at), link)
    }

    fn is_walk_busy(&self) -> bool {
        self.movement.is_walk_busy()
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        if self.screen.as_ref().is_some_and(|screen| screen.dialogs.explain(failure, link)) {
            return;
        }
        match (failure.cause, server_state(link)) {
            (cause::CLOSED, "login") => {
                let ours = &link.protocol().name;
                failure.message += &format!(
                    " during login, giving no reason; it may run another version than {ours}, or be BungeeCord with \
                     a connection_throttle in its config.yml"
                );
            }
            (cause::TIMEOUT | cause::STILL_JOINING, "play") => {
                failure.message += ": it accepted the login, but sent no position";
            }
            (cause::CLOSED | cause::TIMEOUT | cause::STILL_JOINING, state @ ("login" | "configuration")) => {
                failure.message += &format!(" (in the {state} state)");
            }
            _ => {}
        }
    }
}
