//! The Lua in a protocol's folder: its layer, its ciphers, and its session or its patch to a built-in one.
//!
//! They run in the middle of a script's `send`, and where there is no bot at all, so they have a VM of their own on each
//! thread. It is a [`Host`] like any other, whose worker never gets a bot.

mod calls;
mod cipher;
mod game;
mod layer;
mod methods;
mod patch;
mod session;
mod sign_in;
mod verbs;
mod world;

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bot_net::{Dialect, ScriptLoaders};
use bot_packets::{Protocol, SchemaError, Side};
use mlua::{FromLua, Function, IntoLuaMulti, Table, Value};

pub(crate) use self::game::LuaGame;
pub(crate) use self::patch::PatchedGame;
use super::{Host, Script};
use crate::engine::{Shared, Worker};
use crate::kit::verbs::PATIENCE;
use crate::{Outcome, Setup};

/// Loads a protocol by the name users give it, with the built-in ciphers and any ciphers or layer that it has in Lua.
pub fn load_protocol(name: &str) -> Result<Arc<Dialect>, SchemaError> {
    let loaders = ScriptLoaders { cipher: cipher::load, layer: layer::load };
    let dialect = Dialect::with_scripts(Protocol::load(name)?, bot_net::games::CIPHERS, loaders)?;
    cipher::check(&dialect)
        .and_then(|()| layer::check(&dialect))
        .map_err(|message| SchemaError::Manifest { file: name.into(), message })?;
    Ok(dialect)
}

struct ProtocolVm {
    host: Rc<Host>,
    /// The functions of `protocol.lua`, `layer.lua` and `session.lua`.
    glue: Table,
    /// What each script returned, by its path and the function that has vetted it.
    modules: RefCell<HashMap<(String, &'static str), Value>>,
}

impl ProtocolVm {
    /// This thread's VM for that dialect.
    fn of(dialect: &Arc<Dialect>) -> Outcome<Rc<ProtocolVm>> {
        thread_local! {
            static ALL: RefCell<Vec<Rc<ProtocolVm>>> = RefCell::default();
        }
        let is_for = |vm: &&Rc<ProtocolVm>| Arc::ptr_eq(&vm.host.context.worker.setup.dialect, dialect);
        if let Some(known) = ALL.with_borrow(|all| all.iter().find(is_for).cloned()) {
            return Ok(known);
        }
        let mut setup = Setup::without_game(dialect.clone(), SocketAddr::from((Ipv4Addr::LOCALHOST, 0)).into());
        setup.seed = Worker::thread_seed().unwrap_or(setup.seed);
        // Standard output may be a stream of decoded packets.
        setup.print = Box::new(|line| tracing::info!("{line}"));
        let worker = Worker::new(Arc::new(setup), Shared::new(None, Duration::ZERO), Side::Client, Arc::default());
        let host = Host::new(worker)?;
        let timers: Table = host.load_glue(include_str!("../timers.lua"), ())?;
        let glue: Table = host.load_glue(include_str!("protocol.lua"), ())?;
        host.load_glue::<()>(include_str!("layer.lua"), &glue)?;
        let sessions: Table = host.load_glue(include_str!("session.lua"), (&glue, timers))?;
        host.load_glue::<()>(include_str!("acting.lua"), (sessions, PATIENCE.as_secs_f64()))?;
        let vm = Rc::new(ProtocolVm { host, glue, modules: RefCell::default() });
        ALL.with_borrow_mut(|all| all.push(vm.clone()));
        Ok(vm)
    }

    /// What a script returns. Its chunk runs once on each thread, and `check` names the function that vets the result.
    fn module(&self, script: &Arc<Script>, check: &'static str) -> Outcome<Value> {
        let key = (script.name.clone(), check);
        if let Some(known) = self.modules.borrow().get(&key) {
            return Ok(known.clone());
        }
        let run: Function = self.host.load_with("load_module", script, Default::default())?;
        let module: Value = self.call(check, (script.name.as_str(), run))?;
        self.modules.borrow_mut().insert(key, module.clone());
        Ok(module)
    }

    /// Calls a function of the glue.
    fn call<R: FromLua>(&self, function: &str, arguments: impl IntoLuaMulti) -> Outcome<R> {
        let value = self.host.call_glue(&self.glue.get(function)?, arguments)??;
        Ok(R::from_lua(value, &self.host.vm.lua)?)
    }
}
