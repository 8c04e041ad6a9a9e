//! `game_data`

use serde_json::Value as Json;

use super::Bot;
use crate::bot::verb::bot_verb;
use crate::kit::background::LOOK_EVERY;
use crate::{Failure, Outcome, VerbOutput};

bot_verb! {
    /// A row of one of the Dofus client's .d2o tables, or without `id` the ids of all its rows.
    pub struct GameData = game_data(name: String, id: Option<i64> = None) {} -> Row,
    needs_world: false, outlives_death: true, only_looks: true
}

/// What [`GameData`] has found: null if the table has no such row.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Row(pub Json);

impl VerbOutput for Row {
    const LUA_TYPE: &'static str = "table?";
}

pub(super) async fn game_data(bot: &Bot, GameData { name, id }: GameData) -> Outcome<Row> {
    let opened = bot.with(|session, link| session.data().table(&name, link))?;
    let table = loop {
        match opened.get() {
            Some(table) => break table.as_ref().map_err(Failure::script)?,
            None => bot.sleep(LOOK_EVERY).await,
        }
    };
    let Some(id) = id else { return Ok(Row(table.keys().collect())) };
    let row = table.get(id).map_err(|error| Failure::script(format!("{name}.d2o is damaged: {error}")))?;
    Ok(Row(row.unwrap_or_default()))
}
