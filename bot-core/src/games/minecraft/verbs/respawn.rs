//! `respawn`

use super::{Player, settle};
use crate::Outcome;
use crate::games::minecraft::session::{MinecraftSession, ask_to_respawn};
use crate::kit::verbs::{PATIENCE, Respawn, unanswered};

pub(super) async fn respawn(bot: &Player, _: Respawn) -> Outcome {
    if bot.with(|session, _| Ok(is_back(session)))? {
        return Ok(());
    }
    bot.with(|session, link| {
        // With `auto_respawn`, the session has asked already.
        let must_ask = session.is_dead && !session.common.settings.auto_respawn;
        if must_ask { ask_to_respawn(link) } else { Ok(()) }
    })?;
    // The server may first have to load the chunks around the spawn.
    let answer = bot.answer(2 * PATIENCE).when(|session, _| is_back(session).then_some(())).await?;
    answer.ok_or_else(unanswered::<Respawn>)?;
    settle(bot).await
}

fn is_back(session: &MinecraftSession) -> bool {
    !session.is_dead && session.movement.is_placed()
}
