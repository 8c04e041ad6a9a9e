//! The text of a script, and where its modules come from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bot_packets::text_file;
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua};

use crate::shared::lock;
use crate::{Bot, SetupError};

/// Servers describe the world and its terrain once, on entry, so a script is read beforehand for whether it will ask.
const WORLD_METHODS: &[&str] = &[
    "nearest",
    "entities",
    "self",
    "inventory",
    "attack",
    "kill",
    "follow",
    "pick_up",
    "use_item",
    "talk",
    "buy",
    "window",
    "click",
];
const WORLD_EVENTS: &[&str] = &["appear", "move", "vanish", "damage"];
const WALKING_METHODS: &[&str] = &["step", "walk_to", "wander"];

type ReadFile = Arc<dyn Fn(&str) -> std::io::Result<String> + Send + Sync>;

pub struct Script {
    /// As errors show it.
    pub name: String,
    pub source: String,
    read_beside: ReadFile,
    /// The files that it has required.
    modules: Mutex<BTreeSet<String>>,
    tracks: AtomicBool,
    walks: AtomicBool,
}

impl Script {
    pub fn read(path: &Path) -> Result<Script, SetupError> {
        let name = path.display().to_string();
        let source = text_file::read(path).map_err(SetupError::io(format!("cannot read {name}")))?;
        let path = path.to_owned();
        Script::with_modules(name, source, move |file| text_file::read(&path.with_file_name("").join(file)))
    }

    /// The text that its file and its modules' files have now, to tell when one changes.
    pub fn files_now(&self) -> BTreeMap<String, Option<String>> {
        let own = Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy().into();
        lock(&self.modules).iter().chain([&own]).map(|file| (file.clone(), (self.read_beside)(file).ok())).collect()
    }

    /// A script that can `require` nothing.
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Result<Script, SetupError> {
        Script::with_modules(name, source, |_| Err(std::io::ErrorKind::NotFound.into()))
    }

    /// `read_beside` is given a path relative to the script's folder. A syntax error is reported here.
    pub fn with_modules(
        name: impl Into<String>,
        source: impl Into<String>,
        read_beside: impl Fn(&str) -> std::io::Result<String> + Send + Sync + 'static,
    ) -> Result<Script, SetupError> {
        let (modules, tracks, walks) = Default::default();
        let script = Script {
            name: name.into(),
            source: source.into(),
            read_beside: Arc::new(read_beside),
            modules,
            tracks,
            walks,
        };
        script.scan(&script.source);
        let lua = Lua::new_with(mlua::StdLib::NONE, Default::default())
            .map_err(|error| SetupError::Script(error.to_string()))?;
        script.compile(&lua).map_err(SetupError::Script)?;
        Ok(script)
    }

    fn scan(&self, source: &str) {
        let stands_alone = |text: String| {
            source
                .match_indices(&text)
                .any(|(at, _)| !source[at + text.len()..].starts_with(|it: char| it.is_alphanumeric() || it == '_'))
        };
        let calls = |methods: &[&str]| {
            methods.iter().any(|name| stands_alone(format!(":{name}")) || stands_alone(format!("bot.{name}")))
        };
        let listens = WORLD_EVENTS
            .iter()
            .any(|name| ['"', '\''].iter().any(|quote| source.contains(&format!("_event({quote}{name}{quote}"))));
        self.tracks.fetch_or(calls(WORLD_METHODS) || listens, Relaxed);
        self.walks.fetch_or(calls(WALKING_METHODS), Relaxed);
    }

    /// Has a bot keep what this script will ask about.
    pub(super) fn prepare(&self, bot: &Bot) {
        if self.tracks.load(Relaxed) {
            bot.track();
        } else if self.walks.load(Relaxed) {
            bot.will_walk();
        }
    }

    pub(super) fn compile(&self, lua: &Lua) -> Result<Function, String> {
        compile(lua, &self.name, &self.source)
    }

    pub(super) fn compile_module(&self, lua: &Lua, module: &str) -> Result<Function, String> {
        let parts: Vec<&str> = module.split(['.', '/']).collect();
        if parts.iter().any(|part| part.is_empty() || part.contains(['\\', ':'])) {
            return Err(format!("cannot require `{module}`: modules must be in the script's folder or below it"));
        }
        let file = parts.join("/") + ".lua";
        let name = Path::new(&self.name).with_file_name("").join(&file).display().to_string();
        let source =
            (self.read_beside)(&file).map_err(|error| format!("cannot require `{module}`: {name}: {error}"))?;
        self.scan(&source);
        lock(&self.modules).insert(file);
        compile(lua, &name, &source)
    }
}

/// A function that runs the chunk with the globals it is given, so that one compilation serves every bot.
fn compile(lua: &Lua, name: &str, source: &str) -> Result<Function, String> {
    let source = if source.starts_with("#!") { format!("--{source}") } else { source.into() };
    let load = |text: String| lua.load(text).set_name(format!("@{name}")).set_mode(ChunkMode::Text);
    // Alone first, since the wrapper would confuse the message for a missing or surplus `end`.
    let compiled = load(source.clone())
        .into_function()
        .and_then(|_| load(format!("return function(_ENV, ...) {source}\nend")).call(()));
    compiled.map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => message,
        other => other.to_string(),
    })
}
