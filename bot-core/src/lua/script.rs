//! The text of a script, and where its modules come from.

use std::path::Path;

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua};

use crate::SetupError;

type ReadFile = Box<dyn Fn(&str) -> std::io::Result<String> + Send + Sync>;

pub struct Script {
    /// As errors show it.
    pub name: String,
    pub source: String,
    read_beside: ReadFile,
}

impl Script {
    pub fn read(path: &Path) -> Result<Script, SetupError> {
        let name = path.display().to_string();
        let source = std::fs::read_to_string(path).map_err(SetupError::io(format!("cannot read {name}")))?;
        let path = path.to_owned();
        Script::with_modules(name, source, move |file| std::fs::read_to_string(path.with_file_name("").join(file)))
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
        let script = Script { name: name.into(), source: source.into(), read_beside: Box::new(read_beside) };
        let lua = Lua::new_with(mlua::StdLib::NONE, Default::default())
            .map_err(|error| SetupError::Script(error.to_string()))?;
        script.compile(&lua).map_err(SetupError::Script)?;
        Ok(script)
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
        compile(lua, &name, &source)
    }
}

/// A function that runs the chunk with the globals it is given, so that one compilation serves every bot.
fn compile(lua: &Lua, name: &str, source: &str) -> Result<Function, String> {
    let source = source.trim_start_matches('\u{feff}');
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
