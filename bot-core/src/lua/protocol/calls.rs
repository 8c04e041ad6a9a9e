//! A session's `calls`: functions that scripts reach by name, and that may wait as its verbs do.

use mlua::{FromLua, Table};

use super::session::LuaSession;
use super::verbs::finish;
use crate::lua::crossing::{copy_in, copy_out};
use crate::store::Value;
use crate::{Acting, Outcome};

pub(super) async fn run(
    bot: &Acting<LuaSession>,
    name: &str,
    arguments: &[Option<Value>],
) -> Outcome<Vec<Option<Value>>> {
    let vm = bot.with(|session, link| Ok(session.live(link)?.vm.clone()))?;
    let lua = &vm.host.vm.lua;
    let arguments = copy_in(lua, arguments)?;
    let coroutine = bot.with(|session, link| session.turn(link, "begin_call", (name, arguments)))?;
    let results = Table::from_lua(finish(bot, lua, coroutine, name).await?, lua)?;
    let count: usize = results.raw_get("n")?;
    copy_out((1..=count).map(|index| results.raw_get(index)).collect::<mlua::Result<Vec<_>>>()?)
}
