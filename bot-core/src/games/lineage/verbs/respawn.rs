//! `respawn`

use super::Player;
use crate::kit::verbs::{Respawn, unanswered};
use crate::{DEFAULT_TIMEOUT, Outcome};

pub(super) async fn respawn(bot: &Player, _: Respawn) -> Outcome {
    bot.with(|session, link| session.ask_to_restart(link))?;
    let alive = bot.answer(DEFAULT_TIMEOUT).when(|session, _| session.require_alive().ok()).await?;
    alive.ok_or_else(unanswered::<Respawn>)
}
