//! The text of a script, and where its modules come from.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bot_packets::text_file;
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua};

use super::analysis::{Analysis, CounterNames};
use crate::system::lock;
use crate::verdict::Names;
use crate::{Bot, SetupError, Tracking};

type ReadFile = Arc<dyn Fn(&str) -> std::io::Result<String> + Send + Sync>;

/// A Lua script that is known to compile.
pub struct Script {
    /// As errors show it.
    pub name: String,
    /// Its text, without its modules.
    pub source: String,
    read_beside: ReadFile,
    /// The files that it can require, each with its text as first read, so that all bots run the code that was analysed.
    modules: Mutex<BTreeMap<String, Option<String>>>,
    analysis: Box<Analysis>,
}

impl Script {
    /// Reads a script whose modules are in its folder. A syntax error is reported here.
    pub fn read(path: &Path) -> Result<Script, SetupError> {
        let name = path.display().to_string();
        let source = text_file::read(path).map_err(SetupError::io(format!("cannot read {name}")))?;
        let path = path.to_owned();
        Script::with_modules(name, source, move |file| text_file::read(&path.with_file_name("").join(file)))
    }

    /// The text that its file and its modules' files have now, to tell when one changes.
    pub fn files_now(&self) -> BTreeMap<String, Option<String>> {
        let own = Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy().into();
        lock(&self.modules).keys().chain([&own]).map(|file| (file.clone(), (self.read_beside)(file).ok())).collect()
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
        let mut script = Script {
            name: name.into(),
            source: source.into(),
            read_beside: Arc::new(read_beside),
            modules: Mutex::default(),
            analysis: Box::default(),
        };
        let lua = Lua::new_with(mlua::StdLib::NONE, Default::default())
            .map_err(|error| SetupError::Script(error.to_string()))?;
        script.compile(&lua).map_err(SetupError::Script)?;
        // A module that is missing or broken is an error only for a bot that does require it.
        *script.analysis = Analysis::of(&script.source, |module| {
            let module = script.read_module(module).ok()?;
            compile(&lua, &module.name, &module.source).ok()?;
            Some(module.source)
        });
        Ok(script)
    }

    /// Its file's name, without the folder and the ending.
    pub(crate) fn stem(&self) -> Option<String> {
        Path::new(&self.name).file_stem().map(|stem| stem.to_string_lossy().into())
    }

    /// What its bots keep of the world, judging by its code and that of every module that it can require.
    pub fn tracking(&self) -> Tracking {
        self.analysis.tracking
    }

    /// A hint that a large store is worth reading before the script starts. The store works either way.
    pub(super) fn mentions_store(&self) -> bool {
        let mentions = |source: &String| [".store", "\"store\"", "'store'"].iter().any(|it| source.contains(it));
        lock(&self.modules).values().flatten().chain([&self.source]).any(mentions)
    }

    /// The names that it and its modules can give to `bot:count`.
    pub fn counters(&self) -> CounterNames {
        self.analysis.counters.clone()
    }

    /// The causes that it and its modules can raise.
    pub(crate) fn causes(&self) -> Names {
        self.analysis.causes.clone()
    }

    /// False only if it and its modules cannot give that name to `bot:at_rate` or `bot:meet`.
    pub(crate) fn can_gather_under(&self, name: &str) -> bool {
        self.analysis.gatherings.can_count(name)
    }

    /// Has a bot keep what this script will ask about.
    pub(super) fn prepare(&self, bot: &Bot) {
        bot.begin_tracking(self.tracking());
        bot.keep_all(self.analysis.topics);
    }

    pub(super) fn compile(&self, lua: &Lua) -> Result<Function, String> {
        compile(lua, &self.name, &self.source)
    }

    pub(super) fn compile_module(&self, lua: &Lua, module: &str) -> Result<Function, String> {
        let module = self.read_module(module)?;
        compile(lua, &module.name, &module.source)
    }

    pub(super) fn has_module(&self, module: &str) -> bool {
        self.read_module(module).is_ok()
    }

    fn read_module(&self, module: &str) -> Result<Module, String> {
        let parts: Vec<&str> = module.split(['.', '/']).collect();
        if parts.iter().any(|part| part.is_empty() || part.contains(['\\', ':'])) {
            return Err(format!("cannot require `{module}`: modules must be in the script's folder or below it"));
        }
        let file = parts.join("/") + ".lua";
        let name = Path::new(&self.name).with_file_name("").join(&file).display().to_string();
        let mut modules = lock(&self.modules);
        let kept = modules.entry(file.clone()).or_default();
        let source = match kept.take() {
            Some(source) => source,
            None => (self.read_beside)(&file).map_err(|error| format!("cannot require `{module}`: {name}: {error}"))?,
        };
        *kept = Some(source.clone());
        Ok(Module { name, source })
    }
}

struct Module {
    /// As errors show it.
    name: String,
    source: String,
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
