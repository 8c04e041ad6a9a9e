//! The Rust under `session_api.lua`: a script's way to the calls and events that its protocol's session offers.

use mlua::{Lua, MultiValue, Table};

use super::api::Natives;
use super::crossing::{copy_in, copy_out};

/// Most sessions offer neither, and their bots keep the plain methods.
pub(super) fn install(lua: &Lua, natives: &Natives, api: &Table) -> mlua::Result<()> {
    let Some(game) = natives.game().filter(|game| !(game.calls().is_empty() && game.events().is_empty())) else {
        return Ok(());
    };
    // A job's own result is JSON, which has no room for bytes, so the results are left in a table of the caller's.
    natives.method("call_session", |lua, it, (name, results, arguments): (String, Table, MultiValue)| {
        let bot = it.bot.clone();
        let arguments = copy_out(arguments)?;
        let lua = lua.weak();
        Ok(it.bot.begin_job(async move {
            let values = bot.call_session(&name, arguments).await?;
            if let Some(lua) = lua.try_upgrade() {
                for (index, value) in (1..).zip(copy_in(&lua, &values)?) {
                    results.raw_set(index, value)?;
                }
            }
            Ok(values.len())
        }))
    })?;
    let events = lua.create_table_from(game.events().iter().map(|name| (name.as_str(), true)))?;
    lua.load(include_str!("session_api.lua")).set_name("=sockbot").call((natives.table(), api, events))
}
