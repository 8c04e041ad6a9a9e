//! `buy`

use super::reply::reply_or_silence;
use super::talk::visit;
use super::{Mir2Bot, index_of, require_gold};
use crate::Outcome;
use crate::games::mir2::dialogue::SHOP;
use crate::games::mir2::packets::ItemGained;
use crate::kit::verbs::{Bought, Buy};

bot_packets::packets! {
    /// Despite its name, `ItemIndex` takes the id of an entry in the shop's list.
    client Purchase = "BuyItem" { ware: u64 = "ItemIndex", count: i64 = "Count", panel: u8 = "Type" }
}

/// The panel of an ordinary shop.
const BUY_PANEL: u8 = 0;

pub(super) async fn buy(bot: &Mir2Bot, order: Buy) -> Outcome<Bought> {
    let _dialogue = visit::<Buy>(bot, order.npc, &SHOP).await?;
    let count = order.count.0;
    let ware = bot.with(|_, link| link.ware(&order.name).cloned())?;
    order.allow_cost(ware.cost_of(count))?;
    require_gold(bot, ware.cost_of(count).unwrap_or_default())?;

    // The server sells at most one stack at a time.
    let stack_size = bot.with(|session, _| Ok(session.tracker().inventory.stack_size(index_of(&ware))))?;
    let mut wanted = count;
    while wanted > 0 {
        let lot = wanted.min(stack_size);
        bot.with(|_, link| link.send(Purchase { ware: ware.id as u64, count: lot, panel: BUY_PANEL }))?;
        reply_or_silence(bot, |watch| watch.on::<ItemGained>(|_, _, _| Some(Ok(())))).await?.delivered::<Buy>()?;
        wanted -= lot;
    }
    Ok(Bought { name: ware.name, count })
}
