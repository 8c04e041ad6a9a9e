//! `use_item`

use super::{Bot, item_refused};
use crate::games::dofus::packets::playing::{ItemRefused, Notice, UseObject};
use crate::kit::verbs::{PATIENCE, UseItem, refused, unanswered};
use crate::{Link, Outcome, Part};

// The kind and number of the notice that is all Stump says to food at full life.
const INFORMATION: i64 = 0;
const LIFE_IS_FULL: i64 = 225;

pub(super) async fn use_item(bot: &Bot, order: UseItem) -> Outcome {
    order.refuse_target()?;
    let _hands = bot.claim(Part::Hands).await;
    // An open dialogue has to be closed first, which must not happen in the middle of a `talk` or a `buy`.
    let dialogue = bot.claim(Part::Dialogue).await;
    bot.with(|session, _| session.require_alive())?;
    let item = bot.carried(&order.item)?;
    bot.with(|session, link| {
        session.dialogue.leave(link)?;
        link.send(UseObject { id: item.id })
    })?;
    drop(dialogue);

    let is_used = move |link: &Link| !link.carried(item.id).is_ok_and(|now| now.count >= item.count);
    let answer = bot
        .answer(PATIENCE)
        .when(move |_, link| is_used(link).then_some(Ok(())))
        .on::<ItemRefused>(|refusal, _, _| Some(Err(item_refused::<UseItem>(refusal))))
        .on::<Notice>(|notice, _, _| {
            let is_refusal = notice.kind() == INFORMATION && notice.id() == LIFE_IS_FULL;
            is_refusal.then(|| Err(refused::<UseItem>("the character's life is full")))
        })
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<UseItem>()))
}
