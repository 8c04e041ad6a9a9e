//! Stands in for `mod.rs` in a build without the `lua` feature. Its types have no values, so only the functions that
//! would make one can be called, and they refuse.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use bot_net::Dialect;
use bot_packets::{Protocol, SchemaError};

use crate::engine::{Driver, Worker};
use crate::system::needs_feature;
use crate::verdict::Names;
use crate::{Bot, Failure, Game, Outcome, SetupError, Tracking, Vars};

/// Loads a protocol by the name users give it. One with a cipher in Lua is refused.
pub fn load_protocol(name: &str) -> Result<Arc<Dialect>, SchemaError> {
    let loaders = bot_net::ScriptLoaders {
        cipher: |path| Err(needs_feature(path, "lua")),
        layer: |path| Err(needs_feature(path, "lua")),
    };
    Dialect::with_scripts(Protocol::load(name)?, bot_net::games::CIPHERS, loaders)
}

/// A Lua script, of which there are none without the cargo feature `lua`.
pub enum Script {}

impl Script {
    /// Always fails, and names the missing feature.
    pub fn read(path: &Path) -> Result<Script, SetupError> {
        Err(SetupError::Script(needs_feature(path.display(), "lua")))
    }

    pub(crate) fn tracking(&self) -> Tracking {
        match *self {}
    }

    pub(crate) fn stem(&self) -> Option<String> {
        match *self {}
    }

    pub(crate) fn counters(&self) -> Names {
        match *self {}
    }

    pub(crate) fn can_gather_under(&self, _: &str) -> bool {
        match *self {}
    }

    pub(crate) fn causes(&self) -> Names {
        match *self {}
    }
}

pub(crate) enum LuaGame {}

impl LuaGame {
    pub fn load(_: &Arc<Dialect>, path: &str, _: Vars) -> Result<Box<dyn Game>, SetupError> {
        Err(SetupError::Script(needs_feature(path, "lua")))
    }
}

pub(crate) enum PatchedGame {}

impl PatchedGame {
    pub fn load(_: &Arc<Dialect>, path: &str, _: Vars, _: Option<Box<dyn Game>>) -> Result<Box<dyn Game>, SetupError> {
        Err(SetupError::Script(needs_feature(path, "lua")))
    }
}

pub(crate) enum Loaded {}

impl Loaded {
    pub fn supersede(&self, _: Rc<Loaded>) {
        match *self {}
    }
}

pub(crate) enum Host {}
pub(crate) struct Listeners;

impl Host {
    pub fn new(_: Rc<Worker>) -> Outcome<Rc<Host>> {
        Err(Failure::script(needs_feature("a script", "lua")))
    }

    pub fn load(&self, _: &Arc<Script>, _: &Vars) -> Outcome<Rc<Loaded>> {
        match *self {}
    }

    pub fn load_server(&self, _: &Arc<Script>, _: &Vars) -> Outcome<(BTreeMap<String, Rc<Loaded>>, Listeners)> {
        match *self {}
    }

    pub fn publish(&self, _: &Listeners, _: &str, _: SocketAddr) -> Outcome {
        match *self {}
    }

    pub fn driver(&self, _: &Rc<Loaded>, _: Bot) -> Rc<dyn Driver> {
        match *self {}
    }

    pub fn answer_http(&self, _: &crate::HttpRequest) -> Outcome<crate::HttpResponse> {
        match *self {}
    }

    pub fn save_stores(&self) {
        match *self {}
    }

    pub fn close_stores(&self) {
        match *self {}
    }
}
