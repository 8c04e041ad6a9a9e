//! `buy`

use super::refusals::{exchange_refused, item_refused, npc_refused};
use super::{Bot, NPC_REACH, Purpose, address, ignored};
use crate::games::dofus::packets::playing::{ItemRefused, NpcRefused, Order, OrderFilled, OrderRefused, ShopOpened};
use crate::kit::verbs::{Bought, Buy, PATIENCE, unanswered};
use crate::{EntityId, Failure, Link, Outcome, Part, Verb};

/// What a shop is paid in.
#[derive(PartialEq, Eq)]
pub(super) enum Currency {
    Kamas,
    Tokens,
}

/// A `buy` that is cut short leaves the shop open. The next walk or verb closes it.
pub(super) async fn buy(bot: &Bot, order: Buy) -> Outcome<Bought> {
    bot.approach(order.npc, NPC_REACH).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let currency = open_shop::<Buy>(bot, order.npc).await?;
    let bought = buy_in_open_shop(bot, &order, currency).await;
    bot.with(|session, link| session.dialogue.leave(link))?;
    bought
}

pub(super) async fn open_shop<V: Verb>(bot: &Bot, npc: EntityId) -> Outcome<Currency> {
    address(bot, npc, Purpose::Trade)?;
    let opened = bot
        .answer(PATIENCE)
        .on::<ShopOpened>(|shop, _, _| Some(Ok(if shop.token() == 0 { Currency::Kamas } else { Currency::Tokens })))
        .on::<NpcRefused>(|_, _, _| Some(Err(npc_refused::<V>())))
        .await?;
    opened.unwrap_or_else(|| Err(ignored::<V>(bot, npc)))
}

async fn buy_in_open_shop(bot: &Bot, order: &Buy, currency: Currency) -> Outcome<Bought> {
    let bought = bot.with(|_, link| send_order(order, currency, link))?;
    let answer = bot
        .answer(PATIENCE)
        .on::<OrderFilled>(|_, _, _| Some(Ok(())))
        .on::<OrderRefused>(|refusal, _, _| Some(Err(exchange_refused::<Buy>(refusal))))
        .on::<ItemRefused>(|refusal, _, _| Some(Err(item_refused::<Buy>(refusal))))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Buy>()))?;
    Ok(bought)
}

fn send_order(order: &Buy, currency: Currency, link: &mut Link) -> Outcome<Bought> {
    let ware = link.ware(&order.name)?.clone();
    let count = order.count.0;
    let cost = ware.cost_of(count);
    order.allow_cost(cost)?;
    let kamas = link.world().and_then(|world| world.status.gold);
    if let (Some(cost), Some(kamas)) = (cost, kamas)
        && currency == Currency::Kamas
        && kamas < cost
    {
        return Err(Failure::denied(format!("that costs {cost} kamas, which is more than the bot has")));
    }
    link.send(Order { kind: ware.id, count })?;
    Ok(Bought { name: ware.name, count })
}
