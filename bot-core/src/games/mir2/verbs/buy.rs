//! `buy`

use super::reply::reply;
use super::talk::{TALKING_DISTANCE, find_key, open_page, resume};
use super::{Mir2Bot, index_of, require_life};
use crate::games::mir2::dialogue::{Dialogue, FIRST_PAGE};
use crate::games::mir2::packets::ItemGained;
use crate::kit::verbs::{Bought, Buy};
use crate::world::Item;
use crate::{EntityId, Failure, Outcome, Part};

bot_packets::packets! {
    /// Despite its name, `ItemIndex` takes the id of an entry in the shop's list.
    client Purchase = "BuyItem" { ware: u64 = "ItemIndex", count: i64 = "Count", panel: u8 = "Type" }
}

/// The panel of an ordinary shop.
const BUY_PANEL: u8 = 0;

pub(super) async fn buy(bot: &Mir2Bot, order: Buy) -> Outcome<Bought> {
    require_life(bot)?;
    bot.approach(order.npc, TALKING_DISTANCE).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    open_shop(bot, order.npc).await?;
    let count = order.count.0;
    let ware = bot.with(|_, link| link.ware(&order.name).cloned())?;
    order.allow_cost(ware.cost_of(count))?;
    require_gold(bot, &ware, count)?;

    // The server sells at most one stack at a time.
    let stack_size =
        bot.with(|session, _| Ok(index_of(&ware).map_or(1, |index| session.tracker().inventory.stack_size(index))))?;
    let mut wanted = count;
    while wanted > 0 {
        let lot = wanted.min(stack_size);
        bot.with(|_, link| link.send(Purchase { ware: ware.id as u64, count: lot, panel: BUY_PANEL }))?;
        reply(bot, |watch| watch.on::<ItemGained>(|_, _, _| Some(Ok(())))).await?.delivered::<Buy>()?;
        wanted -= lot;
    }
    Ok(Bought { name: ware.name, count })
}

async fn open_shop(bot: &Mir2Bot, npc: EntityId) -> Outcome {
    let is_open = resume(bot, npc)?;
    if !is_open || find_key(bot, Dialogue::shop_key)?.is_none() {
        open_page::<Buy>(bot, npc, FIRST_PAGE).await?;
    }
    let Some(key) = find_key(bot, Dialogue::shop_key)? else {
        return Err(Failure::denied("the NPC's page leads to no shop; `talk` the way to one that does"));
    };
    open_page::<Buy>(bot, npc, &key).await
}

/// The server would ignore a purchase that the bot cannot pay for.
fn require_gold(bot: &Mir2Bot, ware: &Item, count: i64) -> Outcome {
    let (Some(cost), Some(gold)) = (ware.cost_of(count), bot.world(|world| world.status.gold)?) else { return Ok(()) };
    if cost > gold {
        return Err(Failure::denied(format!("that costs {cost} gold, and the bot has {gold}")));
    }
    Ok(())
}
