//! A session written in Lua.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use bot_net::Dialect;
use bot_packets::{Fit, Packet, Schema, Side};
use mlua::{BString, FromLuaMulti, IntoLua, IntoLuaMulti, Lua, MultiValue, Table, Value};

use super::ProtocolVm;
use crate::lua::{Script, api, vm};
use crate::{
    Event, Failure, Game, Goal, Handlers, Link, Need, Outcome, Position, Routes, Session, SetupError, Vars, cause,
};

#[derive(Clone)]
pub(crate) struct LuaGame {
    script: Arc<Script>,
    settings: Arc<toml::Value>,
    /// The packets that the script has handlers for.
    handled: Arc<[(Need, String)]>,
}

struct LuaSession {
    game: LuaGame,
    /// Made at the first call, which brings the link.
    live: Option<Live>,
}

struct Live {
    vm: Rc<ProtocolVm>,
    /// What the script's functions get as `session`.
    state: Table,
    began: Instant,
}

impl LuaGame {
    pub fn load(dialect: &Arc<Dialect>, path: &str, settings: Vars) -> Result<Box<dyn Game>, SetupError> {
        let (script, schema) = (Arc::new(Script::read(Path::new(path))?), dialect.schema());
        let names = |chat: bool| -> Outcome<Vec<String>> {
            let vm = ProtocolVm::of(dialect)?;
            vm.call("handled", (vm.module(&script, "check_session")?, chat))
        };
        let mut handled = Vec::new();
        for need in [Need::Always, Need::Chat] {
            for name in names(need == Need::Chat).map_err(|failure| SetupError::Script(failure.message))? {
                if schema.family(Side::Server, &name).next().is_none() {
                    return Err(SetupError::Script(format!("{path}: {}", schema.no_such_packet(Side::Server, &name))));
                }
                handled.push((need, name));
            }
        }
        Ok(Box::new(LuaGame { script, settings: Arc::new(settings.into()), handled: handled.into() }))
    }
}

impl Game for LuaGame {
    fn session(&self) -> Box<dyn Session> {
        Box::new(LuaSession { game: self.clone(), live: None })
    }

    fn routes(&self, schema: &Schema) -> Routes {
        Handlers::new(schema).on_named(&self.handled, LuaSession::received).finish()
    }
}

impl Live {
    fn new(game: &LuaGame, link: &Link) -> Outcome<Live> {
        let vm = ProtocolVm::of(&link.worker.setup.dialect)?;
        let module = vm.module(&game.script, "check_session")?;
        let state = vm.call("new_session", (module, link.id(), link.username()))?;
        Ok(Live { vm, state, began: link.now() })
    }

    /// Calls a function of the glue with the session, a way to act on the link, and `arguments`.
    fn call(&self, game: &LuaGame, link: &mut Link, function: &str, arguments: impl IntoLuaMulti) -> Outcome {
        let link = RefCell::new(link);
        self.vm.host.vm.lua.scope(|scope| {
            let act = scope.create_function(|lua, (action, arguments): (mlua::BorrowedStr, MultiValue)| {
                // A table's `__index` function runs in the middle of `send`.
                let in_use = |_| Failure::script("the link cannot be used while it reads a packet's fields");
                let link = link.try_borrow_mut().map_err(in_use);
                Ok(match link.and_then(|mut link| self.act(game, lua, &mut link, &action, arguments)) {
                    Ok(value) => (value, None, None),
                    Err(failure) => (Value::Nil, Some(failure.cause.name()), Some(failure.message)),
                })
            })?;
            Ok(self.vm.call::<Value>("enter", (&self.state, act, function, arguments)).map(drop))
        })?
    }

    fn act(&self, game: &LuaGame, lua: &Lua, link: &mut Link, action: &str, given: MultiValue) -> Outcome<Value> {
        fn read<A: FromLuaMulti>(lua: &Lua, given: MultiValue) -> mlua::Result<A> {
            A::from_lua_multi(given, lua)
        }
        match action {
            "send" => {
                let (name, fields, loose): (mlua::BorrowedStr, Value, bool) = read(lua, given)?;
                let (names, fit) = (&self.vm.host.context.names, if loose { Fit::Loose } else { Fit::Exact });
                names.source(lua, &fields, |fields| link.send_with(&name, fields, fit, |_, _, _| Ok(())))??;
            }
            "game" => return Ok(vm::to_lua(lua, &*game.settings)?),
            "account" => return Ok(Value::Table(lua.create_table_from(link.worker.setup.accounts.cells(link.id()))?)),
            "password" => return Ok(link.password()?.into_lua(lua)?),
            "managed" => return Ok(Value::Boolean(link.is_managed())),
            "now" => return Ok(Value::Number((link.now() - self.began).as_secs_f64())),
            "wake_at" => link.wake_at(self.began + api::duration(read(lua, given)?)?.min(crate::LONGEST_WAIT)),
            "joined" => link.emit(Event::Joined),
            "died" => link.emit(Event::Death),
            "chat" => {
                let (text, sender): (BString, Option<BString>) = read(lua, given)?;
                link.emit(Event::Chat { text: text.to_string(), sender: sender.map(|it| it.to_string()) });
            }
            "arrived" => link.arrived(Ok(())),
            "blocked" => link.arrived(Err(Failure::new(cause::BLOCKED, "the way is blocked"))),
            "redial" => {
                let (host, port): (String, u16) = read(lua, given)?;
                link.redial(&host, port)?;
            }
            "named" => link.set_character(&read::<BString>(lua, given)?.to_string()),
            "phase" => link.phase(&read::<String>(lua, given)?),
            "record" => {
                let (name, seconds): (String, Option<f64>) = read(lua, given)?;
                link.record(&name, seconds.map(api::duration).transpose()?);
            }
            _ => return Err(Failure::script(format!("a session cannot `{action}`"))),
        }
        Ok(Value::Nil)
    }
}

impl LuaSession {
    fn received(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let ancestors = packet.def.ancestors.iter().map(String::as_str).collect::<mlua::Variadic<_>>();
        self.call(link, "packet", |vm| vm.host.vm.packet_values(packet).map(|(table, name)| (table, name, ancestors)))
    }

    fn call<A: IntoLuaMulti>(
        &mut self,
        link: &mut Link,
        function: &str,
        arguments: impl FnOnce(&ProtocolVm) -> mlua::Result<A>,
    ) -> Outcome {
        let live = match &mut self.live {
            Some(live) => live,
            empty => empty.insert(Live::new(&self.game, link)?),
        };
        // `math.random` draws the bot's own numbers meanwhile.
        let (arguments, random) = (arguments(&live.vm)?, &live.vm.host.context.random);
        std::mem::swap(&mut link.random, &mut random.borrow_mut());
        let outcome = live.call(&self.game, link, function, arguments);
        std::mem::swap(&mut link.random, &mut random.borrow_mut());
        outcome
    }
}

impl Session for LuaSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.call(link, "login", |_| Ok(()))
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        self.call(link, "timer", |_| Ok(()))
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        self.call(link, "say", |_| Ok(text))
    }

    fn position(&self) -> Option<Position> {
        let place: Table = self.live.as_ref()?.state.raw_get("position").ok()?;
        let (z, map, cell) = (place.raw_get("z").ok()?, place.raw_get("map").ok()?, place.raw_get("cell").ok()?);
        Some(Position { x: place.raw_get("x").ok()?, y: place.raw_get("y").ok()?, z, map, cell })
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        let place = match goal {
            None => return self.call(link, "stop", |_| Ok(())),
            Some(Goal::To(place) | Goal::Near(place, _)) => place,
            Some(Goal::Step(direction)) => {
                let (east, south) = direction.offset();
                self.position().unwrap_or_default().shifted(east.into(), south.into())
            }
        };
        self.call(link, "walk", |_| Ok((place.x, place.y, place.z, place.cell)))
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        self.call(link, "leave", |_| Ok(()))
    }
}
