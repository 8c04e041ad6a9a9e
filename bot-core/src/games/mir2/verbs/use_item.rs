//! `use_item`

use std::cell::Cell;
use std::rc::Rc;

use super::reply::reply;
use super::{Mir2Bot, leave_dialogue, require_life, unmet_requirement};
use crate::games::mir2::chat::HINT;
use crate::games::mir2::inventory::BAG;
use crate::games::mir2::packets::{ChatLine, ItemUsed, ItemsCombined};
use crate::kit::verbs::{UseItem, UseTarget, refused};
use crate::{Failure, ItemChoice, Outcome, Part, cause};

bot_packets::packets! {
    client Use = "UseItem" { id: u64 = "UniqueID", grid: i64 = "Grid" }
    client Combine = "CombineItem" { grid: i64 = "Grid", from: u64 = "IDFrom", to: u64 = "IDTo" }
}

pub(super) async fn use_item(bot: &Mir2Bot, order: UseItem) -> Outcome {
    // Two uses of one stack would get the same answer. A blow does not hold the hands, so a potion never waits for one.
    let _hands = bot.claim(Part::Hands).await;
    let item = bot.carried(&order.item)?;
    require_life(bot)?;
    let id = item.id;
    if let Some(target) = order.target {
        return combine(bot, id, target).await;
    }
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

/// Gems, orbs and repair kits are used on gear in the bag.
async fn combine(bot: &Mir2Bot, id: i64, target: UseTarget) -> Outcome {
    let target = bot.carried(&match target {
        UseTarget::Item(id) => ItemChoice::Id(id),
        UseTarget::Name(name) => ItemChoice::Name(name),
        UseTarget::Entity(_) => {
            return Err(Failure::new(cause::UNSUPPORTED, "in this game an item is used only on another item"));
        }
    })?;
    bot.with(|_, link| link.send(Combine { grid: BAG, from: id as u64, to: target.id as u64 }))?;
    // Here the server gives its reason as a hint, and not as a notice.
    let last_hint = Rc::new(Cell::new(None));
    let result = reply(bot, |watch| {
        let hint = last_hint.clone();
        watch
            .on::<ItemsCombined>(move |result, _, _| (result.from() == id).then(|| Ok(result.success())))
            .on::<ChatLine>(move |line, _, _| {
                if line.kind() == HINT {
                    hint.set(Some(line.text().to_owned()));
                }
                None
            })
    });
    let result = result.await?;
    result.granted::<UseItem>(&last_hint.take().unwrap_or_else(|| format!("it is not for `{}`", target.name)))
}
