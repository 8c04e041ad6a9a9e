//! The libraries that scripts get from `require("sockbot.NAME")`. `docs/libraries.md` describes them.
//!
//! Each is opened once in a VM, when a script first asks for it. The prelude gives their errors the script's line.

mod aes;
mod compress;
mod crypto;
mod documents;
mod numbers;
mod schema;

use bot_packets::schema::did_you_mean;
use mlua::{Lua, Table, Value};

use super::api::{Natives, lookup};
use crate::{Failure, cause};

type Open = fn(&Lua) -> mlua::Result<Table>;

const LIBRARIES: &[(&str, Open)] = &[
    ("sockbot.compress", compress::open),
    ("sockbot.crypto", crypto::open),
    ("sockbot.json", documents::open_json),
    ("sockbot.msgpack", documents::open_msgpack),
    ("sockbot.schema", schema::open),
];

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    natives.function("library", |lua, _, name: String| match LIBRARIES.iter().find(|it| it.0 == name) {
        Some((_, open)) => Ok(Some(open(lua)?)),
        None if name.starts_with("sockbot.") => {
            let hint = did_you_mean(&name, LIBRARIES.iter().map(|it| it.0));
            Err(Failure::new(cause::BAD_SCRIPT, format!("there is no library `{name}`{hint}")))
        }
        None => Ok(None),
    })?;
    natives.function("library_error", |_, _, error: Value| Ok(error.as_error().and_then(message_of)))
}

/// What a library's function said, without mlua's headings and traceback. `None` for Lua's own errors.
fn message_of(error: &mlua::Error) -> Option<String> {
    match error {
        mlua::Error::CallbackError { cause, .. } => message_of(cause),
        mlua::Error::RuntimeError(message) => Some(message.clone()),
        mlua::Error::MemoryError(_) => None,
        other => Some(other.to_string()),
    }
}

/// The entry of that name, or an error that suggests a near one.
fn choose<T: Copy>(what: &str, known: &[(&str, T)], name: &str) -> mlua::Result<T> {
    lookup(what, known, name).map_err(|failure| mlua::Error::runtime(failure.message))
}
