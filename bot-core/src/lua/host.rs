//! One thread's Lua VM, and the scripts loaded into it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use mlua::{Function, Lua, StdLib, Table, Value};
use rustc_hash::FxHashMap;

use super::driver::{LuaDriver, Scripted};
use super::source::Keys;
use super::vm::Vm;
use super::{Script, api};
use crate::bot::Driver;
use crate::worker::Worker;
use crate::{Bot, Failure, Outcome, Vars, cause};

const PRELUDE: &str = "=sockbot";

/// What the functions behind `bot` can reach.
pub(super) struct Context {
    pub worker: Rc<Worker>,
    pub bots: RefCell<FxHashMap<u64, Rc<Scripted>>>,
    /// The bot whose code is running, or 0.
    pub current: Cell<u64>,
    pub keys: Box<Keys>,
}

pub(crate) struct Host {
    pub(super) context: Rc<Context>,
    pub(super) vm: Vm,
    /// What the prelude returns.
    prelude: Table,
}

/// A script that is ready to run for bots.
pub(crate) struct Loaded {
    /// Takes a bot's id and name, and returns its function and its `bot`.
    instantiate: Function,
}

fn unloadable(message: impl ToString) -> Failure {
    Failure::new(cause::BAD_SCRIPT, message.to_string())
}

impl Host {
    pub fn new(worker: Rc<Worker>) -> Outcome<Rc<Host>> {
        let build = || {
            let libraries =
                StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8 | StdLib::COROUTINE | StdLib::OS;
            let lua = Lua::new_with(libraries, Default::default())?;
            let keys = worker.schema().symbols().map(|_| OnceCell::new()).collect();
            let context =
                Rc::new(Context { worker: worker.clone(), bots: RefCell::default(), current: Cell::new(0), keys });
            let natives = api::natives(&lua, &context)?;
            let bot: Table = lua.load(include_str!("bot.lua")).set_name(PRELUDE).call(&natives)?;
            let prelude: Table = lua.load(include_str!("prelude.lua")).set_name(PRELUDE).call((natives, bot))?;
            let metatables = prelude.get::<Function>("record_metatables")?.call(worker.schema().records().len())?;
            mlua::Result::Ok(Rc::new(Host { context, vm: Vm::new(lua, worker.schema(), metatables)?, prelude }))
        };
        build().map_err(unloadable)
    }

    pub(super) fn call<R: mlua::FromLuaMulti>(
        &self,
        function: &str,
        arguments: impl mlua::IntoLuaMulti,
    ) -> mlua::Result<R> {
        self.prelude.get::<Function>(function)?.call(arguments)
    }

    /// Calls a loader of the prelude with a script's chunk, a way to its modules, and the fields its bots get.
    fn load_with<R: mlua::FromLuaMulti>(&self, loader: &str, script: &Arc<Script>, fields: Vars) -> Outcome<R> {
        let (lua, modules) = (&self.vm.lua, script.clone());
        let chunk = script.compile(lua).map_err(unloadable)?;
        let compile_module = move |lua: &Lua, name: String| {
            Ok(modules.compile_module(lua, &name).map_or_else(|it| (None, Some(it)), |it| (Some(it), None)))
        };
        let load = || {
            let fields = api::from_toml(lua, &fields.into())?;
            self.call(loader, (script.name.as_str(), chunk, lua.create_function(compile_module)?, fields))
        };
        load().map_err(unloadable)
    }

    fn fields(&self, vars: &Vars) -> Vars {
        let protocol = &self.context.worker.setup.dialect.protocol;
        let mut about = Vars::from_iter([("name".into(), protocol.name.as_str().into())]);
        about.extend(protocol.manifest.name.as_deref().map(|game| ("game".into(), game.into())));
        about.extend(protocol.name.split_once('@').map(|it| ("version".into(), it.1.into())));
        about.extend(protocol.manifest.number.map(|number| ("number".into(), number.into())));
        Vars::from_iter([("vars".into(), vars.clone().into()), ("protocol".into(), about.into())])
    }

    /// Its chunk runs once for each bot.
    pub fn load(&self, script: &Arc<Script>, vars: &Vars) -> Outcome<Loaded> {
        Ok(Loaded { instantiate: self.load_with("load_behaviour", script, self.fields(vars))? })
    }

    /// Its chunk runs now, once, so connections share its globals. Returns its functions by listener, and the table
    /// that they see as `listeners`.
    pub fn load_server(&self, script: &Arc<Script>, vars: &Vars) -> Outcome<(BTreeMap<String, Loaded>, Table)> {
        let (functions, listeners, error): (Option<BTreeMap<String, Function>>, _, Option<String>) =
            self.load_with("load_server", script, self.fields(vars))?;
        let functions = functions.ok_or_else(|| unloadable(error.unwrap_or_default()))?;
        Ok((functions.into_iter().map(|(name, instantiate)| (name, Loaded { instantiate })).collect(), listeners))
    }

    /// Tells a server script where one of its functions listens.
    pub fn publish(&self, listeners: &Table, name: &str, address: std::net::SocketAddr) -> Outcome {
        let entry = self.vm.lua.create_table_from([("host", address.ip().to_string())])?;
        Ok(entry.set("port", address.port()).and(listeners.set(name, entry))?)
    }

    pub fn driver(self: &Rc<Host>, loaded: &Loaded, bot: Bot) -> Rc<dyn Driver> {
        let scripted = Rc::new(Scripted::new(bot, loaded.instantiate.clone()));
        self.context.bots.borrow_mut().insert(scripted.bot.id(), scripted.clone());
        Rc::new(LuaDriver { host: self.clone(), scripted })
    }

    /// What an uncaught error means for a bot.
    pub(super) fn failure(&self, bot: &Bot, error: Value) -> Failure {
        match self.call::<(String, mlua::BString)>("describe", error) {
            Ok((cause, message)) => {
                bot.dropped_for(&cause).unwrap_or(Failure { cause: cause.into(), message: message.to_string() })
            }
            Err(error) => Failure::script(error.to_string()),
        }
    }
}
