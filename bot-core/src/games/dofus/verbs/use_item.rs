//! `use_item`

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use super::refusals::{item_refused, told_off};
use super::{Bot, free_hands};
use crate::games::dofus::chat::free_text;
use crate::games::dofus::packets::playing::{ItemRefused, Notice, UseObject};
use crate::games::dofus::packets::world::StatsListed;
use crate::kit::verbs::{PATIENCE, UseItem, refused, unanswered};
use crate::world::Item;
use crate::{Link, Outcome};

/// Both servers send the character's figures and the smaller stack in one go, in either order.
const STACK_FOLLOWS_WITHIN: Duration = Duration::from_secs(1);

/// Giny has no refusal for this. It may say why in free text, and then sends the character's figures as ever.
pub(super) async fn use_item(bot: &Bot, order: UseItem) -> Outcome {
    order.refuse_target()?;
    let _hands = free_hands(bot).await?;
    let item = bot.carried(&order.item)?;
    bot.with(|_, link| link.send(UseObject { id: item.id }))?;

    let Item { id, count, .. } = item;
    let is_used = move |link: &Link| !link.carried(id).is_ok_and(|now| now.count >= count);
    let remark = Rc::new(Cell::new(None));
    let heard = remark.clone();
    let answer = bot
        .answer(PATIENCE)
        .when(move |_, link| is_used(link).then_some(Ok(())))
        .on::<StatsListed>(|_, _, _| Some(Ok(())))
        .on::<ItemRefused>(|refusal, _, _| Some(Err(item_refused::<UseItem>(refusal))))
        .on::<Notice>(move |notice, _, _| {
            if let Some(text) = free_text(notice) {
                heard.set(Some(text));
            }
            told_off::<UseItem>(notice).map(Err)
        })
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<UseItem>()))?;

    let used = bot.answer(STACK_FOLLOWS_WITHIN).when(move |_, link| is_used(link).then_some(())).await?;
    used.ok_or_else(|| refused::<UseItem>(remark.take().unwrap_or_else(|| "the item was not used up".into())))
}
