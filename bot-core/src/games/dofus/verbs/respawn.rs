//! `respawn`

use super::Bot;
use crate::games::dofus::packets::playing::{FreeSoul, GameOver};
use crate::kit::verbs::{PATIENCE, Respawn, refused, unanswered};
use crate::{Outcome, Part};

/// Frees the soul of a tombstone, which leaves the character a ghost.
pub(super) async fn respawn(bot: &Bot, _: Respawn) -> Outcome {
    // A second caller waits for the first one's answer, and then finds the bot alive.
    let _hands = bot.claim(Part::Hands).await;
    bot.with(|session, link| if session.is_dead { link.send(FreeSoul {}) } else { Ok(()) })?;
    let answer = bot
        .answer(PATIENCE)
        .when(|session, _| (!session.is_dead).then_some(Ok(())))
        .on::<GameOver>(|_, _, _| Some(Err(refused::<Respawn>("on this server, death is final"))))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Respawn>()))
}
