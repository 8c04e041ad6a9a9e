//! `game_data`

use serde_json::Value as Json;

use super::Bot;
use crate::bot::verb::bot_verb;
use crate::{Outcome, VerbOutput};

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
    bot.with(|session, _| match id {
        Some(id) => Ok(Row(session.data().row(&name, id)?.unwrap_or_default())),
        None => Ok(Row(session.data().table(&name)?.keys().collect())),
    })
}
