//! `close_window`

use super::Bot;
use crate::kit::verbs::CloseWindow;
use crate::{Outcome, Part};

/// The server cannot refuse this, so nothing is waited for.
pub(super) async fn close_window(bot: &Bot, _: CloseWindow) -> Outcome {
    let _dialogue = bot.claim(Part::Dialogue).await;
    bot.with(|session, link| {
        session.require_alive()?;
        session.dialogue.leave(link)
    })
}
