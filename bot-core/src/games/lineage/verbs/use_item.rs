//! `use_item`

use super::{Player, answer_unless, done_if, pace, request};
use crate::games::lineage::messages::{NOTHING_HAPPENED, WRONG_CLASS};
use crate::games::lineage::packets::{Dialogue, ItemChanged, ItemRemoved, Object, Use};
use crate::kit::verbs::{UseItem, unanswered};
use crate::{Outcome, Part};

pub(super) async fn use_item(bot: &Player, order: UseItem) -> Outcome {
    bot.with(|session, _| session.require_alive())?;
    let _hands = bot.claim(Part::Hands).await;
    pace(bot).await?;
    let id = bot.carried(&order.item)?.id;
    // The server reads a scroll's target whether there is one or not.
    request(bot, Use { item_id: id, target_id: 0 })?;
    let answer = answer_unless::<UseItem, _>(bot, &[NOTHING_HAPPENED, WRONG_CLASS])
        .on::<ItemChanged>(move |item, _, _| done_if(item.item_id() == id))
        .on::<ItemRemoved>(move |item, _, _| done_if(item.item_id() == id))
        // A page of somebody in view answers a `talk`.
        .on::<Dialogue>(|page, _, link| done_if(link.world()?.entity(page.object_id()).is_none()))
        // The last packet of a teleport, so that the script finds the new position.
        .on::<Object>(|object, session, _| done_if(session.is_own(object.object_id())))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<UseItem>()))
}
