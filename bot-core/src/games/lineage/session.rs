//! Keeps the bot alive and in the world.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::company::Company;
use super::entry::Entry;
use super::items::Appraiser;
use super::login::Login;
use super::movement::Movement;
use super::names::Names;
use super::packets::{
    AcceptTeleport, Animation, ConfirmEntry, Object, OwnStatus, Quit, Restart, Resurrection, Say, ServerMessage,
    StayAlive, TeleportOffer, Turn,
};
use super::settings::Class;
use super::skills::Learnt;
use super::speed::Speed;
use super::verbs::Pace;
use super::vitals::{self, Vitals};
use super::{DIES, Settings, causes, chat, inventory, messages};
use crate::kit::KeepAlive;
use crate::{Event, Failure, Goal, Link, Outcome, Position, Session, cause};

/// The server announces a death before it has finished with it.
const RESPAWN_DELAY: Duration = Duration::from_secs(2);

struct Death {
    restart_at: Instant,
    should_restart: bool,
    has_restarted: bool,
}

impl Death {
    fn due(&self) -> Option<Instant> {
        (self.should_restart && !self.has_restarted).then_some(self.restart_at)
    }
}

/// What only a bot that tracks its world, or does verbs, has to remember.
#[derive(Default)]
pub(super) struct Character {
    pub pace: Pace,
    pub skills: Learnt,
    pub company: Company,
    /// Until the bot has joined.
    pub entry: Option<Entry>,
}

pub(super) struct LineageSession {
    pub settings: Arc<Settings>,
    pub login: Login,
    pub movement: Movement,
    pub vitals: Vitals,
    character: Option<Box<Character>>,
    /// As its sprite showed when it was last not polymorphed.
    class: Class,
    own_id: Option<i64>,
    is_in_world: bool,
    was_too_fast: bool,
    death: Option<Death>,
    keep_alive: Option<KeepAlive>,
    /// Where the bot stood at the last keep-alive.
    stood_at: Option<Position>,
}

impl LineageSession {
    pub fn new(settings: Arc<Settings>) -> Self {
        LineageSession {
            class: settings.class,
            settings,
            login: Login::default(),
            movement: Movement::default(),
            vitals: Vitals::default(),
            character: None,
            own_id: None,
            is_in_world: false,
            was_too_fast: false,
            death: None,
            keep_alive: None,
            stood_at: None,
        }
    }

    pub fn names(&self) -> &Names {
        &self.settings.names
    }

    pub fn character(&mut self) -> &mut Character {
        self.character.get_or_insert_default()
    }

    pub fn appraiser(&self, link: &Link) -> Appraiser<'_> {
        let level = link.world().and_then(|world| world.status.level).unwrap_or(1);
        Appraiser { settings: &self.settings, class: self.class, level }
    }

    pub fn is_own(&self, object_id: i64) -> bool {
        self.own_id == Some(object_id)
    }

    pub fn identified(&mut self, status: OwnStatus, _: &mut Link) {
        self.own_id = Some(status.object_id());
    }

    /// The first time that the server shows the bot to itself, it has joined.
    pub fn shown(&mut self, object: Object, link: &mut Link) -> Outcome {
        if !self.is_own(object.object_id()) || object.pose() == DIES {
            return Ok(());
        }
        if let Some(status) = vitals::own_status(link) {
            status.name = Some(object.name().into());
        }
        self.movement.shown(object, &self.settings, link);
        self.revive(link);
        if self.is_in_world {
            return Ok(());
        }
        self.is_in_world = true;
        self.class = self.movement.speed.class().unwrap_or(self.class);
        inventory::appraise_again(self.appraiser(link), link);
        link.set_character(object.name());
        self.entered(link)
    }

    pub fn animated(&mut self, animation: Animation, link: &mut Link) {
        if !self.is_own(animation.object_id()) || animation.action() != DIES || self.death.is_some() {
            return;
        }
        vitals::died(link);
        self.movement.set_placed(false);
        self.death = Some(Death {
            restart_at: link.now() + RESPAWN_DELAY,
            should_restart: self.settings.auto_respawn,
            has_restarted: false,
        });
        link.emit(Event::Death);
    }

    pub fn resurrected(&mut self, resurrection: Resurrection, link: &mut Link) {
        if self.is_own(resurrection.object_id()) {
            self.movement.set_placed(true);
            self.revive(link);
        }
    }

    /// Does nothing unless the object is the bot.
    pub fn change_speed(&mut self, object_id: i64, change: impl FnOnce(&mut Speed)) {
        if self.is_own(object_id) {
            change(&mut self.movement.speed);
        }
    }

    pub fn teleport_offered(&mut self, offer: TeleportOffer, link: &mut Link) -> Outcome {
        if self.is_own(offer.object_id()) { link.send(AcceptTeleport {}) } else { Ok(()) }
    }

    /// A disconnection gives no reason, but the message before it may.
    pub fn told(&mut self, message: ServerMessage, _: &mut Link) {
        self.was_too_fast = message.message_id() == messages::TOO_FAST;
    }

    /// The script has gone back to the list of characters.
    pub fn left_world(&mut self) {
        self.movement.set_placed(false);
        self.own_id = None;
        self.character = None;
        self.is_in_world = false;
        self.death = None;
    }

    /// Has a dead bot restart in town as soon as the server will let it.
    pub fn ask_to_restart(&mut self, link: &mut Link) -> Outcome {
        if let Some(death) = &mut self.death {
            death.should_restart = true;
        }
        self.advance(link)
    }

    fn revive(&mut self, link: &mut Link) {
        self.vitals.alive(link);
        self.death = None;
    }

    pub fn require_alive(&self) -> Outcome {
        if self.death.is_some() { Err(Failure::dead()) } else { Ok(()) }
    }

    fn entered(&mut self, link: &mut Link) -> Outcome {
        self.login.entered();
        self.plan_keep_alive(link);
        link.phase("placed");
        match self.entry() {
            Some(entry) => entry.placed_at = Some(link.now()),
            None => link.emit(Event::Joined),
        }
        link.accepted();
        if link.is_managed() { link.send(ConfirmEntry {}) } else { Ok(()) }
    }

    pub fn entry(&mut self) -> Option<&mut Entry> {
        self.character.as_mut()?.entry.as_mut()
    }

    fn plan_keep_alive(&mut self, link: &Link) {
        let every = Duration::from_secs(self.settings.keep_alive_every.into());
        self.keep_alive = (!every.is_zero()).then(|| KeepAlive::new(link.now() + every, every));
        self.stood_at = self.movement.position();
    }

    /// Sends whatever is due, and asks to be woken for the rest.
    pub fn advance(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        if self.entry().and_then(|entry| entry.ends_at()).is_some_and(|time| time <= now) {
            self.character().entry = None;
            link.emit(Event::Joined);
        }
        self.movement.tick(&self.settings, link)?;
        if let Some(death) = &mut self.death
            && death.due().is_some_and(|time| time <= now)
        {
            death.has_restarted = true;
            link.send(Restart {})?;
        }
        if self.keep_alive.as_mut().is_some_and(|keep_alive| keep_alive.take_turn(now)) {
            let stood_at = std::mem::replace(&mut self.stood_at, self.movement.position());
            // The idle check ignores keep-alives. Facing the way the bot already faces counts, and changes nothing.
            // Never both: the server queues two packets, and would drop a chat line that came with them.
            if self.settings.stay_active && stood_at == self.movement.position() {
                link.send(Turn { heading: self.movement.heading })?;
            } else {
                link.send(StayAlive {})?;
            }
        }
        let due = [
            self.movement.due(),
            self.entry().and_then(|entry| entry.ends_at()),
            self.death.as_ref().and_then(Death::due),
            self.keep_alive.as_ref().map(KeepAlive::due),
        ];
        link.wake_at_first(due);
        Ok(())
    }

    pub fn dropped(&self) -> Failure {
        if self.was_too_fast {
            return Failure::new(
                causes::TOO_FAST,
                "the server's speed check dropped the bot; keep steps and blows apart, or turn off CheckMoveInterval \
                 and CheckAttackInterval in its config/server.properties",
            );
        }
        Failure::new(
            cause::KICKED,
            "the server dropped the bot and gave no reason: a kick, a shutdown, or the idle check (AutomaticKick in \
             its config/server.properties)",
        )
    }
}

impl Session for LineageSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.login.answer(&self.settings, link)
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.advance(link)
    }

    fn check_line(&self, text: &str, link: &Link) -> Outcome {
        chat::check_writable(text, link)
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        link.send(Say { text })
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        if goal.is_some() {
            self.require_alive()?;
        }
        self.movement.walk(goal);
        self.advance(link)
    }

    fn is_walk_busy(&self) -> bool {
        self.movement.is_searching()
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        // Before the key has come there is no cipher to send with.
        if self.is_in_world { link.send(Quit {}) } else { Ok(()) }
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        self.login.explain(failure, link);
    }
}
