//! A game whose session is written in Lua.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use bot_net::Dialect;
use bot_packets::{Schema, Side};
use futures::future::LocalBoxFuture;
use mlua::Value;

use super::session::LuaSession;
use super::{ProtocolVm, calls, verbs};
use crate::{Bot, EventKind, Game, Handlers, Need, Outcome, Routes, Script, Session, SetupError, Vars, Verbs, store};

/// The parts of a session or a patch that hold its handlers, with the bots that each is for.
pub(super) const HANDLER_PARTS: &[(&str, Need)] =
    &[("on", Need::Always), ("on_login", Need::Always), ("on_chat", Need::Chat), ("on_world", Need::World)];

/// The file of a `session` or a `patch`, which all the bots of a run share.
pub(super) struct SessionScript {
    script: Arc<Script>,
    /// What it sees as `session.game`.
    pub settings: toml::Value,
    pub is_patch: bool,
}

impl SessionScript {
    pub fn read(path: &str, settings: Vars, is_patch: bool) -> Result<Arc<SessionScript>, SetupError> {
        let script = Arc::new(Script::read(Path::new(path))?);
        Ok(Arc::new(SessionScript { script, settings: settings.into(), is_patch }))
    }

    /// The table that the file returns.
    pub fn module(&self, vm: &Rc<ProtocolVm>) -> Outcome<Value> {
        vm.module(&self.script, if self.is_patch { "check_patch" } else { "check_session" })
    }

    /// The names under which one of its parts holds functions, or that it lists.
    fn names_in(&self, part: &str, dialect: &Arc<Dialect>) -> Result<Vec<String>, SetupError> {
        let names = ProtocolVm::of(dialect).and_then(|vm| vm.call("names_in", (self.module(&vm)?, part)));
        names.map_err(|failure| SetupError::Script(failure.message))
    }

    fn has_part(&self, part: &str, dialect: &Arc<Dialect>) -> Result<bool, SetupError> {
        let module = ProtocolVm::of(dialect).and_then(|vm| self.module(&vm));
        let module = module.map_err(|failure| SetupError::Script(failure.message))?;
        Ok(module.as_table().is_some_and(|parts| parts.contains_key(part).unwrap_or_default()))
    }

    /// The packets that these parts have handlers for.
    pub fn handled(&self, parts: &[(&str, Need)], dialect: &Arc<Dialect>) -> Result<Vec<(Need, String)>, SetupError> {
        let schema = dialect.schema();
        let mut handled = Vec::new();
        for &(part, need) in parts {
            for name in self.names_in(part, dialect)? {
                if schema.family(Side::Server, &name).next().is_none() {
                    return Err(self.mistake(&schema.no_such_packet(Side::Server, &name)));
                }
                handled.push((need, name));
            }
        }
        Ok(handled)
    }

    pub fn mistake(&self, message: &str) -> SetupError {
        SetupError::Script(format!("{}: {message}", self.script.name))
    }
}

/// The game of a protocol that has a `session`.
pub(crate) struct LuaGame {
    script: Arc<SessionScript>,
    handled: Vec<(Need, String)>,
    verbs: Verbs,
    calls: Vec<String>,
    events: Vec<String>,
    signs_in: bool,
}

impl LuaGame {
    /// Runs the session's chunk, so that a mistake in it shows before any bot starts.
    pub fn load(dialect: &Arc<Dialect>, path: &str, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
        let script = SessionScript::read(path, settings, false)?;
        let handled = script.handled(HANDLER_PARTS, dialect)?;
        let verbs = verbs::table(&script.names_in("verbs", dialect)?).map_err(|message| script.mistake(&message))?;
        let calls = script.names_in("calls", dialect)?;
        let events = script.names_in("events", dialect)?;
        if let Some(taken) = events.iter().find(|name| EventKind::ALL.iter().any(|kind| kind.0 == *name)) {
            return Err(script.mistake(&format!("`{taken}` is the name of one of sockbot's own events")));
        }
        let signs_in = script.has_part("sign_in", dialect)?;
        Ok(Box::new(LuaGame { calls, events, script, handled, verbs, signs_in }))
    }
}

impl Game for LuaGame {
    fn session(&self) -> Box<dyn Session> {
        Box::new(LuaSession::new(self.script.clone()))
    }

    fn routes(&self, schema: &Schema) -> Routes {
        Handlers::new(schema).on_named(&self.handled, LuaSession::received).finish()
    }

    fn signs_in(&self) -> bool {
        self.signs_in
    }

    fn verbs(&self) -> &Verbs {
        &self.verbs
    }

    fn calls(&self) -> &[String] {
        &self.calls
    }

    fn start_call(
        &self,
        bot: Bot,
        name: &str,
        arguments: Vec<Option<store::Value>>,
    ) -> LocalBoxFuture<'static, Outcome<Vec<Option<store::Value>>>> {
        let name = name.to_owned();
        Box::pin(async move { calls::run(&bot.acting(), &name, &arguments).await })
    }

    fn events(&self) -> &[String] {
        &self.events
    }
}
