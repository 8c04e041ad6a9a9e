//! A fork's `patch`: Lua handlers around a session that otherwise goes on as it is.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use bot_net::Dialect;
use bot_packets::{Packet, PacketIndex, Protocol, Schema};
use futures::future::LocalBoxFuture;
use mlua::Value;

use super::game::{HANDLER_PARTS, SessionScript};
use super::session::LuaSession;
use crate::{
    Admission, Allowance, Bot, ChatPace, Doubt, Failure, Game, Goal, Handlers, Link, Need, Outcome, Position, Routes,
    Session, SetupError, Target, Vars, Verbs, WalkOptions, store,
};

/// The game of a protocol that has a `patch`.
pub(crate) struct PatchedGame {
    base: Box<dyn Game>,
    script: Arc<SessionScript>,
    handled_before: Vec<(Need, String)>,
    handled_after: Vec<(Need, String)>,
}

struct PatchedSession {
    base: Box<dyn Session>,
    patch: LuaSession,
    /// The packet that `before` has last seen, if it kept that one from the base.
    withheld: Option<PacketIndex>,
    has_logged_in: bool,
}

impl PatchedGame {
    /// Runs the patch's chunk, so that a mistake in it shows before any bot starts.
    pub fn load(
        dialect: &Arc<Dialect>,
        path: &str,
        settings: Vars,
        base: Option<Box<dyn Game>>,
    ) -> Result<Box<dyn Game>, SetupError> {
        let script = SessionScript::read(path, settings, true)?;
        let no_base = "there is no session to patch; extend a built-in game, or name this file as `session`";
        Ok(Box::new(PatchedGame {
            base: base.ok_or_else(|| script.mistake(no_base))?,
            handled_before: script.handled(&[("before", Need::Always)], dialect)?,
            handled_after: script.handled(HANDLER_PARTS, dialect)?,
            script,
        }))
    }
}

// A method that was left to its default would hide the base's.
#[deny(clippy::missing_trait_methods)]
impl Game for PatchedGame {
    fn session(&self) -> Box<dyn Session> {
        let patch = LuaSession::new(self.script.clone());
        Box::new(PatchedSession { base: self.base.session(), patch, withheld: None, has_logged_in: false })
    }

    fn routes(&self, schema: &Schema) -> Routes {
        Handlers::new(schema)
            .on_named(&self.handled_before, PatchedSession::before)
            .include(self.base.routes(schema), PatchedSession::base_for)
            .on_named(&self.handled_after, PatchedSession::after)
            .finish()
    }

    fn admit(&self, bots: u64) -> Result<Admission, SetupError> {
        self.base.admit(bots)
    }

    fn prepare(&self, protocol: &Protocol) {
        self.base.prepare(protocol)
    }

    fn logins_in_flight(&self) -> Option<std::num::NonZeroUsize> {
        self.base.logins_in_flight()
    }

    fn signs_in(&self) -> bool {
        self.base.signs_in()
    }

    fn writes(&self) -> Option<Allowance> {
        self.base.writes()
    }

    fn verbs(&self) -> &Verbs {
        self.base.verbs()
    }

    fn chat_pace(&self) -> ChatPace {
        self.base.chat_pace()
    }

    fn closes_after_client(&self) -> bool {
        self.base.closes_after_client()
    }

    fn answers_anew(&self, target: &Target) -> LocalBoxFuture<'static, bool> {
        self.base.answers_anew(target)
    }

    fn permit(&self, id: u32, body: &[u8], link: &Link) -> Outcome {
        self.base.permit(id, body, link)
    }

    fn text(&self, component: &serde_json::Value) -> Option<String> {
        self.base.text(component)
    }

    fn calls(&self) -> &[String] {
        self.base.calls()
    }

    fn start_call(
        &self,
        bot: Bot,
        name: &str,
        arguments: Vec<Option<store::Value>>,
    ) -> LocalBoxFuture<'static, Outcome<Vec<Option<store::Value>>>> {
        self.base.start_call(bot, name, arguments)
    }

    fn events(&self) -> &[String] {
        self.base.events()
    }

    fn call(&self, function: &str, arguments: &[&[u8]], protocol: &Protocol) -> Option<Outcome<Vec<u8>>> {
        self.base.call(function, arguments, protocol)
    }
}

/// A patch's function returns `false` to take the place of the base's.
fn lets_base_go_on(returned: &Value) -> bool {
    !matches!(returned, Value::Boolean(false))
}

impl PatchedSession {
    fn before(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let returned = self.patch.show("before", packet, link)?;
        self.withheld = if lets_base_go_on(&returned) { None } else { Some(packet.def.index) };
        self.tell_base_what_was_sent(link)
    }

    fn base_for(&mut self, packet: PacketIndex) -> Option<&mut dyn Session> {
        if self.withheld == Some(packet) { None } else { Some(&mut *self.base) }
    }

    fn after(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        self.patch.received(packet, link)?;
        self.tell_base_what_was_sent(link)
    }

    /// The base hears of the patch's packets as it does of a script's, so that it keeps the game's pace.
    fn tell_base_what_was_sent(&mut self, link: &mut Link) -> Outcome {
        let worker = link.worker.clone();
        for sent in std::mem::take(&mut self.patch.live(link)?.kept.sent) {
            worker.show_sent(self, sent.index, &sent.body, link)?;
        }
        Ok(())
    }
}

#[deny(clippy::missing_trait_methods)]
impl Session for PatchedSession {
    fn sign_in(&mut self, link: &mut Link) -> Outcome {
        self.base.sign_in(link)
    }

    fn login(&mut self, link: &mut Link) -> Outcome {
        // The base has moved to another server, where the patch starts again without its timers.
        if std::mem::replace(&mut self.has_logged_in, true) {
            self.patch.turn(link, "clear_timers", ())?;
        }
        let returned = self.patch.turn(link, "login", ())?;
        self.tell_base_what_was_sent(link)?;
        if lets_base_go_on(&returned) { self.base.login(link) } else { Ok(()) }
    }

    fn wrapped(&mut self) -> Option<&mut dyn Session> {
        Some(&mut *self.base)
    }

    fn wrapper_timer(&mut self, link: &mut Link) -> Outcome {
        self.patch.timer(link)?;
        self.tell_base_what_was_sent(link)
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        self.base.probe(link)?;
        self.patch.probe(link)
    }

    fn doubt(&self, ended_at: Instant) -> Option<Doubt> {
        Doubt::first([self.base.doubt(ended_at), self.patch.doubt(ended_at)])
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.base.timer(link)
    }

    fn resumed(&mut self, value: Box<dyn Any>, link: &mut Link) -> Outcome {
        self.base.resumed(value, link)
    }

    fn check_line(&self, text: &str, link: &Link) -> Outcome {
        self.base.check_line(text, link)
    }

    fn can_speak(&self) -> bool {
        self.base.can_speak()
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        self.base.say(text, link)
    }

    fn position(&self) -> Option<Position> {
        self.base.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        self.base.walk(goal, link)
    }

    fn walk_with(&mut self, goal: Goal, options: WalkOptions, link: &mut Link) -> Outcome {
        self.base.walk_with(goal, options, link)
    }

    fn is_walk_busy(&self) -> bool {
        self.base.is_walk_busy()
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        self.base.leave(link)
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        self.base.explain(failure, link);
    }
}
