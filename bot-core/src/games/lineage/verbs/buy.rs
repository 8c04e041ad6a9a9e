//! `buy`

use super::{Player, TALKING_DISTANCE, answer_unless, done_if, pace_at, request, walk_up_to};
use crate::games::lineage::inventory::count_like;
use crate::games::lineage::messages::{INVENTORY_FULL, NOT_ENOUGH_ADENA, PRICE_TOO_HIGH, TOO_HEAVY};
use crate::games::lineage::packets::{Choose, Dialogue, Order, OrderLine, Wares};
use crate::kit::verbs::{Bought, Buy, refused, unanswered};
use crate::world::Item;
use crate::{EntityId, Failure, Outcome, Part};

const REFUSALS: &[i64] = &[TOO_HEAVY, NOT_ENOUGH_ADENA, INVENTORY_FULL, PRICE_TOO_HIGH];

pub(super) async fn buy(bot: &Player, order: Buy) -> Outcome<Bought> {
    let count = order.count.0;
    if i32::try_from(count).is_err() {
        return Err(Failure::script("that is more than a shop can be asked for"));
    }
    walk_up_to(bot, order.npc, TALKING_DISTANCE).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    open_shop(bot, order.npc).await?;
    let ware = bot.with(|_, link| link.ware(&order.name).cloned())?;
    order.allow_cost(ware.cost_of(count))?;
    let bought = Bought { name: ware.name.clone(), count };
    // The shop's answer shows that the server has taken the last request, so this one need not wait.
    request(bot, Order { object_id: order.npc.0, kind: "buy", orders: vec![OrderLine { id: ware.id, count }] })?;
    receive(bot, ware).await?;
    Ok(bought)
}

async fn open_shop(bot: &Player, npc: EntityId) -> Outcome {
    pace_at(bot, npc, |_| None).await?;
    request(bot, Choose { object_id: npc.0, action: "buy" })?;
    let answer = answer_unless::<Buy, _>(bot, REFUSALS)
        .on::<Wares>(|_, _, _| Some(Ok(())))
        .on::<Dialogue>(|_, _, _| Some(Err(refused::<Buy>("that NPC will not sell to the bot"))))
        .await?;
    if let Some(outcome) = answer {
        return outcome;
    }
    bot.living(npc)?;
    Err(unanswered::<Buy>())
}

/// The server confirms nothing, so the evidence is that the bot carries more of the kind.
async fn receive(bot: &Player, ware: Item) -> Outcome {
    let mut fewest = i64::MAX;
    let answer = answer_unless::<Buy, _>(bot, REFUSALS)
        .when(move |_, link| {
            // One that is used up meanwhile must not hide one that comes.
            let carried = count_like(&ware, link.world()?);
            fewest = fewest.min(carried);
            done_if(carried > fewest)
        })
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Buy>()))
}
