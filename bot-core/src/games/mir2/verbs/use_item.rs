//! `use_item`

use super::reply::reply;
use super::{Mir2Bot, leave_dialogue, require_life, unmet_requirement};
use crate::games::mir2::inventory::BAG;
use crate::games::mir2::packets::ItemUsed;
use crate::kit::verbs::{UseItem, refused};
use crate::{Failure, Outcome, Part};

bot_packets::packets! {
    client Use = "UseItem" { id: u64 = "UniqueID", grid: i64 = "Grid" }
}

pub(super) async fn use_item(bot: &Mir2Bot, order: UseItem) -> Outcome {
    // Two uses of one stack would get the same answer. A blow does not hold the hands, so a potion never waits for one.
    let _hands = bot.claim(Part::Hands).await;
    let item = bot.carried(&order.item)?;
    require_life(bot)?;
    let id = item.id;
    bot.with(|session, link| {
        leave_dialogue(session);
        link.send(Use { id: id as u64, grid: BAG })
    })?;
    let reply =
        reply(bot, |watch| watch.on::<ItemUsed>(move |used, _, _| (used.id() == id).then(|| Ok(used.success()))))
            .await?;
    if reply.answer != Some(false) {
        return reply.required::<UseItem>().map(drop);
    }
    match reply.notice.or(unmet_requirement(bot, &item)?) {
        Some(reason) => Err(refused::<UseItem>(reason)),
        None => Err(Failure::denied("the server does not let the bot use that item")),
    }
}
