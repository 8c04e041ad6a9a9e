//! One thread's Lua VM, and the scripts loaded into it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use mlua::state::{GcIncParams, GcMode};
use mlua::{Function, Lua, StdLib, Table, Value};
use rustc_hash::FxHashMap;

use super::driver::Scripted;
use super::store::ScriptStores;
use super::vm::{Names, Vm, to_lua};
use super::{Script, api};
use crate::engine::{Driver, Worker};
use crate::{Bot, Cause, Failure, Outcome, Vars, cause};

const PRELUDE: &str = "=sockbot";
/// A collection starts when the heap is this percentage of what was alive. Lua's 200 would double each bot's share.
const GC_PAUSE: i32 = 150;

/// What the functions behind `bot` can reach.
pub(super) struct Context {
    pub worker: Rc<Worker>,
    pub bots: RefCell<FxHashMap<u64, Weak<Scripted>>>,
    /// The bot whose code is running, and its id or 0. Most calls are about this one.
    pub current: RefCell<(u64, Weak<Scripted>)>,
    pub names: Names,
    /// For code that runs as no bot's.
    pub random: RefCell<fastrand::Rng>,
    pub stores: Rc<ScriptStores>,
}

pub(crate) struct Host {
    pub(super) context: Rc<Context>,
    pub(super) vm: Vm,
    /// What the prelude returns.
    prelude: Table,
}

/// A script that is ready to run for bots.
pub(crate) struct Loaded {
    pub(super) script: Arc<Script>,
    /// Takes a bot's id and name, and returns its function and its `bot`.
    pub(super) instantiate: Function,
    /// What its file has since been changed to.
    pub(super) next: OnceCell<Rc<Loaded>>,
}

impl Loaded {
    pub(super) fn new(script: &Arc<Script>, instantiate: Function) -> Rc<Loaded> {
        Rc::new(Loaded { script: script.clone(), instantiate, next: OnceCell::new() })
    }

    pub fn newest(self: &Rc<Loaded>) -> Rc<Loaded> {
        std::iter::successors(Some(self), |it| it.next.get()).last().unwrap_or(self).clone()
    }

    /// Bots take it up when they are next [asked to](Bot::suggest_reload).
    pub fn supersede(self: &Rc<Loaded>, newer: Rc<Loaded>) {
        let _ = self.newest().next.set(newer);
    }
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
            lua.gc_set_mode(GcMode::Incremental(GcIncParams::default().pause(GC_PAUSE)));
            let context = Rc::new(Context {
                worker: worker.clone(),
                bots: RefCell::default(),
                current: RefCell::default(),
                names: Names::new(&lua, &worker.setup.dialect)?,
                random: fastrand::Rng::with_seed(worker.setup.seed).into(),
                stores: ScriptStores::new(worker.clone()),
            });
            let natives = api::natives(&lua, &context)?;
            let part = |source: &'static str| lua.load(source).set_name(PRELUDE);
            let bot: Table = part(include_str!("bot.lua")).call(&natives)?;
            part(include_str!("world.lua")).call::<()>((&natives, &bot))?;
            part(include_str!("screen.lua")).call::<()>((&natives, &bot))?;
            super::session_api::install(&lua, &api::Natives::new(&lua, &context, &natives), &bot)?;
            part(include_str!("web.lua")).call::<()>((&natives, &bot))?;
            part(include_str!("crowd.lua")).call::<()>((&natives, &bot))?;
            let store: Table = part(include_str!("store/store.lua")).call((&natives, &bot))?;
            let prelude: Table = part(include_str!("prelude.lua")).call((natives, bot, store))?;
            let record_metatables: Function = prelude.get("record_metatables")?;
            let metatables = record_metatables.call((worker.schema().records().len(), &context.names.by_symbol))?;
            let vm = Vm::new(lua, context.clone(), metatables)?;
            let host = Rc::new(Host { context, vm, prelude });
            host.vm.lua.set_app_data(Rc::downgrade(&host));
            mlua::Result::Ok(host)
        };
        build().map_err(unloadable)
    }

    pub(super) fn call<R: mlua::FromLuaMulti>(
        &self,
        function: &str,
        arguments: impl mlua::IntoLuaMulti,
    ) -> mlua::Result<R> {
        self.vm.call_guarded(&self.prelude.get(function)?, arguments)
    }

    /// Runs a file of sockbot's own Lua, which is given the prelude's tools and then `arguments`.
    pub(super) fn load_glue<R: mlua::FromLuaMulti>(
        &self,
        source: &'static str,
        arguments: impl mlua::IntoLuaMulti,
    ) -> mlua::Result<R> {
        let tools: Table = self.call("tools", ())?;
        self.vm.lua.load(source).set_name(PRELUDE).call((tools, arguments))
    }

    /// Calls the Lua half of the proxy or of a protocol. That returns its value; or nil, a cause, a message and perhaps
    /// whether the cause is lasting. The outer error is for a call that did not return, as when the watchdog stopped it.
    pub(super) fn call_glue(
        &self,
        function: &Function,
        arguments: impl mlua::IntoLuaMulti,
    ) -> mlua::Result<Outcome<Value>> {
        let (value, name, message, is_lasting): (Value, Option<String>, Option<mlua::BString>, Option<bool>) =
            self.vm.call_guarded(function, arguments)?;
        let Some(name) = name else { return Ok(Ok(value)) };
        let named = Cause::named(&name);
        let cause = match is_lasting {
            Some(true) => Cause::lasting(named.name()),
            Some(false) => Cause::passing(named.name()),
            None => named,
        };
        Ok(Err(Failure { cause, message: message.unwrap_or_default().to_string() }))
    }

    /// Calls a loader of the prelude with a script's chunk, a way to its modules, the fields its bots get, and
    /// whether it mentions the store.
    pub(super) fn load_with<R: mlua::FromLuaMulti>(
        &self,
        loader: &str,
        script: &Arc<Script>,
        fields: Vars,
    ) -> Outcome<R> {
        let lua = &self.vm.lua;
        let modules = script.clone();
        let chunk = script.compile(lua).map_err(|error| self.load_failure(error))?;
        let compile_module = move |lua: &Lua, name: String| {
            Ok(match modules.compile_module(lua, &name) {
                Ok(chunk) => (Some(chunk), None, false),
                Err(problem) => (None, Some(problem), !modules.has_module(&name)),
            })
        };
        let load = || {
            let fields = to_lua(lua, &fields)?;
            let mentions_store = script.mentions_store();
            self.call(
                loader,
                (script.name.as_str(), chunk, lua.create_function(compile_module)?, fields, mentions_store),
            )
        };
        load().map_err(|error| self.load_failure(error))
    }

    /// A script's own error can quote its variables.
    fn load_failure(&self, message: impl ToString) -> Failure {
        unloadable(self.context.worker.setup.masked(&message.to_string()))
    }

    fn fields(&self, vars: &Vars) -> Vars {
        self.context.worker.setup.secrets.add_named(vars);
        let protocol = &self.context.worker.setup.dialect.protocol;
        let mut about = Vars::from_iter([("name".into(), protocol.name.as_str().into())]);
        about.extend(protocol.manifest.name.as_deref().map(|game| ("game".into(), game.into())));
        about.extend(protocol.name.split_once('@').map(|it| ("version".into(), it.1.into())));
        about.extend(protocol.manifest.number.map(|number| ("number".into(), number.into())));
        Vars::from_iter([("vars".into(), vars.clone().into()), ("protocol".into(), about.into())])
    }

    /// Its chunk runs once for each bot.
    pub fn load(&self, script: &Arc<Script>, vars: &Vars) -> Outcome<Rc<Loaded>> {
        Ok(Loaded::new(script, self.load_with("load_behaviour", script, self.fields(vars))?))
    }

    /// Starts to save the stores that have changed. It must be called often, from a task.
    pub fn save_stores(&self) {
        self.context.stores.save(&self.vm.lua);
    }

    /// Saves the store of a bot that has ended, and forgets the bot.
    pub(super) fn release(&self, id: u64) {
        let has_company = self.context.bots.borrow().len() > 1;
        self.context.stores.release(&self.vm.lua, id, has_company);
        // All that it does is to drop references.
        let _ = self.call::<()>("release", id);
        self.context.bots.borrow_mut().remove(&id);
        self.context.current.take();
    }

    /// Waits until every store is on disk.
    pub fn close_stores(&self) {
        self.context.stores.close(&self.vm.lua);
    }

    /// Its chunk runs now, once, so connections share its globals. Returns its functions by listener, and the table
    /// that they see as `listeners`.
    pub fn load_server(&self, script: &Arc<Script>, vars: &Vars) -> Outcome<(BTreeMap<String, Rc<Loaded>>, Table)> {
        let (functions, listeners, error): (Option<BTreeMap<String, Function>>, _, Option<String>) =
            self.load_with("load_server", script, self.fields(vars))?;
        let functions = functions.ok_or_else(|| self.load_failure(error.unwrap_or_default()))?;
        Ok((
            functions.into_iter().map(|(name, instantiate)| (name, Loaded::new(script, instantiate))).collect(),
            listeners,
        ))
    }

    /// Tells a server script where one of its functions listens.
    pub fn publish(&self, listeners: &Table, name: &str, address: std::net::SocketAddr) -> Outcome {
        let entry = self.vm.lua.create_table_from([("host", address.ip().to_string())])?;
        Ok(entry.set("port", address.port()).and(listeners.set(name, entry))?)
    }

    pub fn driver(self: &Rc<Host>, loaded: &Rc<Loaded>, bot: Bot) -> Rc<dyn Driver> {
        let scripted = Scripted::new(self.clone(), bot, loaded.clone());
        self.context.bots.borrow_mut().insert(scripted.bot.key(), Rc::downgrade(&scripted));
        scripted
    }

    /// What an uncaught error means for a bot.
    pub(super) fn failure(&self, bot: &Bot, error: Value) -> Failure {
        match self.call::<(String, mlua::BString)>("describe", error) {
            Ok((cause, message)) => {
                bot.dropped_for(&cause).unwrap_or(Failure { cause: Cause::named(&cause), message: message.to_string() })
            }
            Err(error) => Failure::script(error.to_string()),
        }
    }
}
