//! `whisper`

use super::{Player, answer_unless, done_if, pace, request};
use crate::games::lineage::chat;
use crate::games::lineage::messages::{IGNORED, MUTED, NOT_ONLINE, TOO_LOW_TO_WHISPER, WHISPERS_OFF};
use crate::games::lineage::packets::{GlobalLine, Tell};
use crate::kit::verbs::{Whisper, unanswered};
use crate::{Outcome, Part};

/// How the server shows a player its own whisper.
const ECHO: &str = "-> (";

/// Whispers do not count towards the server's mute, so they need no place in the chat queue.
pub(super) async fn whisper(bot: &Player, Whisper { name, text }: Whisper) -> Outcome {
    bot.with(|_, link| chat::check_writable(&format!("{name}{text}"), link))?;
    let _voice = bot.claim(Part::Voice).await;
    pace(bot).await?;
    request(bot, Tell { target: &name, text: &text })?;
    let answer = answer_unless::<Whisper, _>(bot, &[NOT_ONLINE, IGNORED, WHISPERS_OFF, MUTED, TOO_LOW_TO_WHISPER])
        .on::<GlobalLine>(|line, _, _| done_if(line.text().starts_with(ECHO)))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Whisper>()))
}
