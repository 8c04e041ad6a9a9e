//! `whisper`

use super::Bot;
use crate::games::dofus::packets::playing::{ChatRefused, NameSearch, Receiver, SayPrivately, WhisperDelivered};
use crate::kit::verbs::{PATIENCE, Whisper, refused, unanswered};
use crate::{Failure, Link, Outcome, Part, cause};

// The reasons in a `ChatErrorMessage`.
const NO_SUCH_PLAYER: i64 = 1;
const TO_ITSELF: i64 = 2;

pub(super) async fn whisper(bot: &Bot, order: Whisper) -> Outcome {
    bot.with(|_, link| link.check_sendable(packet(&order, link)))?;
    bot.chat_turn().await?;
    let _voice = bot.claim(Part::Voice).await;
    bot.with(|_, link| link.send(packet(&order, link)))?;
    let answer = bot
        .answer(PATIENCE)
        .on::<WhisperDelivered>(|_, _, _| Some(Ok(())))
        .on::<ChatRefused>(|refusal, _, _| Some(Err(failure(refusal))))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Whisper>()))
}

fn packet<'a>(order: &'a Whisper, link: &Link) -> SayPrivately<'a> {
    SayPrivately { text: &order.text, receiver: receiver(&order.name, link) }
}

/// A player, in whichever form this version can encode.
pub(super) fn receiver<'a>(name: &'a str, link: &Link) -> Receiver<'a> {
    if link.check_sendable(SayPrivately { text: "", receiver: Receiver::Name("") }).is_ok() {
        Receiver::Name(name)
    } else {
        Receiver::Search(NameSearch { kind: "PlayerSearchCharacterNameInformation", name })
    }
}

fn failure(refusal: ChatRefused) -> Failure {
    match refusal.reason() {
        NO_SUCH_PLAYER => Failure::new(cause::GONE, "no player of that name is online"),
        TO_ITSELF => refused::<Whisper>("that is the bot's own name"),
        code => refused::<Whisper>(format!("chat error {code}")),
    }
}
