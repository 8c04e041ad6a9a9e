//! The natives for what a player reads on the screen.

use mlua::Value;

use super::api::Natives;
use super::message;

/// The deepest that a packet's values nest.
const MAX_DEPTH: usize = 256;

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    natives.method("text", |lua, it, component: Value| {
        it.bot.text(&message::data_to_json(lua, component, "a component", MAX_DEPTH)?)
    })?;
    screen(natives)
}

#[cfg(feature = "minecraft")]
fn screen(natives: &Natives) -> mlua::Result<()> {
    use super::vm::to_lua;

    natives.method("players", |lua, it, ()| Ok(to_lua(lua, &it.bot.players()?)?))?;
    natives.method("scoreboard", |lua, it, ()| Ok(to_lua(lua, &it.bot.scoreboard()?)?))?;
    natives.method("boss_bars", |lua, it, ()| Ok(to_lua(lua, &it.bot.boss_bars()?)?))?;
    natives.method("dialog", |lua, it, ()| Ok(to_lua(lua, &it.bot.dialog()?)?))?;
    natives.method("answer_dialog", |lua, it, (values, button): (Value, Option<String>)| {
        let values = message::data_to_json(lua, values, "an answer", MAX_DEPTH)?;
        it.bot.answer_dialog(&values, button.as_deref()).map(|()| true)
    })
}

#[cfg(not(feature = "minecraft"))]
fn screen(natives: &Natives) -> mlua::Result<()> {
    for name in ["players", "scoreboard", "boss_bars", "dialog", "answer_dialog"] {
        natives.method(name, move |_, _, ()| -> crate::Outcome<bool> {
            Err(crate::Failure::new(crate::cause::UNSUPPORTED, format!("this game has no `{name}`")))
        })?;
    }
    Ok(())
}
