//! `repair`

use super::equip::{put_on, take_off};
use super::reply::reply_or_silence;
use super::stacks::{items_in, slot_of};
use super::talk::visit;
use super::{Mir2Bot, require_gold};
use crate::games::mir2::dialogue::REPAIRS;
use crate::games::mir2::inventory::{BAG, WORN};
use crate::games::mir2::packets::ItemRepaired;
use crate::kit::verbs::{Repair, refused};
use crate::world::Item;
use crate::{Failure, Outcome, Part, cause};

bot_packets::packets! {
    client Mend = "RepairItem" { id: u64 = "UniqueID" }
}

pub(super) async fn repair(bot: &Mir2Bot, order: Repair) -> Outcome<i64> {
    let _dialogue = visit::<Repair>(bot, order.npc, &REPAIRS).await?;
    let _hands = bot.claim(Part::Hands).await;
    let mut budget = order.max_cost;
    let mut mended = 0;
    let mut first_refusal = None;
    for grid in [WORN, BAG] {
        for item in items_in(grid, bot)? {
            let Some(cost) = cost_of(bot, &item)? else { continue };
            match afford_and_mend(bot, &item, grid == WORN, cost, budget).await? {
                Ok(()) => {
                    mended += 1;
                    budget = budget.map(|left| left - cost);
                }
                // Each NPC mends only some types, so one refusal does not end it.
                Err(refusal) if refusal.cause == cause::DENIED => first_refusal = first_refusal.or(Some(refusal)),
                Err(failure) => return Err(failure),
            }
        }
    }
    first_refusal.filter(|_| mended == 0).map_or(Ok(mended), Err)
}

/// `None` if there is nothing to mend.
fn cost_of(bot: &Mir2Bot, item: &Item) -> Outcome<Option<i64>> {
    bot.with(|session, _| {
        let tracker = session.tracker();
        Ok(tracker.inventory.repair_cost(item.id, tracker.dialogue.repair_rate))
    })
}

/// The inner result is the repair's. The outer one fails if gear that was worn could not be put on again.
async fn afford_and_mend(
    bot: &Mir2Bot,
    item: &Item,
    is_worn: bool,
    cost: i64,
    budget: Option<i64>,
) -> Outcome<Outcome> {
    if let Some(left) = budget.filter(|&left| cost > left) {
        let message = format!("mending `{}` costs {cost}, which is over the {left} left of `max_cost`", item.name);
        return Ok(Err(Failure::denied(message)));
    }
    if let Err(failure) = require_gold(bot, cost) {
        return Ok(Err(failure));
    }
    if !is_worn {
        return Ok(mend(bot, item).await);
    }
    // The server mends only what is in the bag.
    if let Err(failure) = take_off::<Repair>(bot, item).await {
        return Ok(Err(failure));
    }
    let outcome = mend(bot, item).await;
    if !put_on::<Repair>(bot, item, slot_of(item)).await? {
        return Err(refused::<Repair>(format!("`{}` cannot be put on again, and is in the bag", item.name)));
    }
    Ok(outcome)
}

async fn mend(bot: &Mir2Bot, item: &Item) -> Outcome {
    let id = item.id;
    bot.with(|_, link| link.send(Mend { id: id as u64 }))?;
    let result = reply_or_silence(bot, |watch| {
        watch.on::<ItemRepaired>(move |repaired, _, _| (repaired.id() == id).then_some(Ok(())))
    });
    result.await?.explained::<Repair>("the bot cannot pay for it")
}
