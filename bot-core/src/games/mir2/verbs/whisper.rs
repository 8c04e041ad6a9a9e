//! `whisper`

use super::Mir2Bot;
use super::reply::reply;
use crate::games::mir2::chat::WHISPER_OUT;
use crate::games::mir2::packets::ChatLine;
use crate::kit::verbs::Whisper;
use crate::{Outcome, Part, Session};

pub(super) async fn whisper(bot: &Mir2Bot, order: Whisper) -> Outcome {
    let line = format!("/{} {}", order.name, order.text);
    bot.with(|session, link| session.check_line(&line, link))?;
    // The voice is claimed first, since the line must leave as soon as its turn in the queue has come.
    let _voice = bot.claim(Part::Voice).await;
    bot.chat_turn().await?;
    bot.with(|session, link| session.say(&line, link))?;
    let echo = reply(bot, |watch| watch.on::<ChatLine>(|line, _, _| (line.kind() == WHISPER_OUT).then_some(Ok(()))));
    echo.await?.required::<Whisper>()
}
