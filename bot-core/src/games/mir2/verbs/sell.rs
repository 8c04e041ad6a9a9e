//! `sell`

use super::Mir2Bot;
use super::reply::reply_or_silence;
use super::stacks::{await_reduction, portions};
use super::talk::visit;
use crate::games::mir2::dialogue::BUYER;
use crate::games::mir2::inventory::BAG;
use crate::games::mir2::packets::GoldGained;
use crate::kit::verbs::{Sell, Sold};
use crate::{Outcome, Part};

bot_packets::packets! {
    client Sale = "SellItem" { id: u64 = "UniqueID", count: i64 = "Count" }
}

pub(super) async fn sell(bot: &Mir2Bot, order: Sell) -> Outcome<Sold> {
    let mut sold = Sold { name: bot.carried(&order.item)?.name, count: 0, gold: 0 };
    let _dialogue = visit::<Sell>(bot, order.npc, &BUYER).await?;
    let _hands = bot.claim(Part::Hands).await;
    for portion in portions(bot, BAG, Some(&order.item), order.count)? {
        let id = portion.id;
        bot.with(|_, link| link.send(Sale { id: id as u64, count: portion.count }))?;
        await_reduction::<Sell>(bot, id, &format!("`{}` cannot be sold", sold.name)).await?;
        sold.count += portion.count;
        // Nothing follows for an item that is worth nothing.
        let payment = reply_or_silence(bot, |watch| watch.on::<GoldGained>(|gold, _, _| Some(Ok(gold.amount()))));
        sold.gold += payment.await?.answer.unwrap_or_default();
    }
    Ok(sold)
}
