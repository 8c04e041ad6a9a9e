//! `buy`, `sell` and `repair`

use bot_packets::bind::PacketView;

use super::stacks::{part_with, receive, spare_lots};
use super::{Player, answer_unless, done_if, engage, pace, request};
use crate::games::lineage::messages::{INVENTORY_FULL, NOT_ENOUGH_ADENA, PRICE_TOO_HIGH, TOO_HEAVY};
use crate::games::lineage::packets::{
    AskSmith, Bids, Choose, DentedWeapons, Dialogue, ItemChanged, Mend, Order, OrderLine, Wares,
};
use crate::kit::verbs::{Bought, Buy, Repair, Sell, Sold, allow_cost, refused, unanswered};
use crate::{EntityId, Failure, Outcome, Verb};

const REFUSALS: &[i64] = &[TOO_HEAVY, NOT_ENOUGH_ADENA, INVENTORY_FULL, PRICE_TOO_HIGH];

pub(super) async fn buy(bot: &Player, order: Buy) -> Outcome<Bought> {
    let count = order.count.0;
    if i32::try_from(count).is_err() {
        return Err(Failure::script("that is more than a shop can be asked for"));
    }
    let _dialogue = engage(bot, order.npc).await?;
    open::<Buy, Wares>(bot, order.npc, "buy", REFUSALS, "that NPC will not sell to the bot").await?;
    let ware = bot.with(|_, link| link.ware(&order.name).cloned())?;
    order.allow_cost(ware.cost_of(count))?;
    let bought = Bought { name: ware.name.clone(), count };
    // The shop's answer shows that the server has taken the last request, so this one need not wait.
    request(bot, Order { object_id: order.npc.0, kind: "buy", orders: vec![OrderLine { id: ware.id, count }] })?;
    receive::<Buy>(bot, ware, REFUSALS).await?;
    Ok(bought)
}

/// Asks an NPC for a list, which becomes the window. A page in its place means `excuse`.
pub(super) async fn open<V: Verb, List: PacketView>(
    bot: &Player,
    npc: EntityId,
    action: &str,
    refusals: &'static [i64],
    excuse: &'static str,
) -> Outcome {
    request(bot, Choose { object_id: npc.0, action })?;
    let answer = answer_unless::<V, _>(bot, refusals)
        .on::<List>(|_, _, _| Some(Ok(())))
        .on::<Dialogue>(move |_, _, _| Some(Err(refused::<V>(excuse))))
        .await?;
    if let Some(outcome) = answer {
        return outcome;
    }
    bot.living(npc)?;
    Err(unanswered::<V>())
}

fn gold(bot: &Player) -> Outcome<i64> {
    bot.world(|world| world.status.gold.unwrap_or_default())
}

pub(super) async fn sell(bot: &Player, Sell { npc, item, count }: Sell) -> Outcome<Sold> {
    spare_lots(bot, Some(&item), count)?;
    let _dialogue = engage(bot, npc).await?;
    open::<Sell, Bids>(bot, npc, "sell", &[], "that NPC buys nothing that the bot carries").await?;
    let bids = bot.world(|world| world.window.clone().unwrap_or_default().items)?;
    let mut sold = Sold { name: bot.carried(&item)?.name, count: 0, gold: 0 };
    for lot in spare_lots(bot, Some(&item), count)? {
        let Some(bid) = bids.iter().find(|bid| bid.id == lot.id) else { continue };
        pace(bot).await?;
        let before = gold(bot)?;
        let orders = vec![OrderLine { id: bid.id, count: lot.count }];
        request(bot, Order { object_id: npc.0, kind: "sell", orders })?;
        part_with::<Sell>(bot, &lot).await?;
        if bid.price > Some(0) {
            let paid =
                answer_unless::<Sell, _>(bot, &[]).when(move |_, link| done_if(link.world()?.status.gold? > before));
            paid.await?.unwrap_or_else(|| Err(unanswered::<Sell>()))?;
        }
        sold.count += lot.count;
        sold.gold += gold(bot)? - before;
    }
    if sold.count == 0 {
        return Err(refused::<Sell>(format!("that NPC does not buy `{}`", sold.name)));
    }
    Ok(sold)
}

/// Only weapons are mended, at a price for each dent.
pub(super) async fn repair(bot: &Player, Repair { npc, max_cost }: Repair) -> Outcome<i64> {
    let _dialogue = engage(bot, npc).await?;
    request(bot, AskSmith {})?;
    let answer = answer_unless::<Repair, _>(bot, &[])
        .on::<DentedWeapons>(|list, _, _| {
            Some(Ok(list.weapons().map(|it| (it.item_id(), it.dents() * list.price())).collect::<Vec<_>>()))
        })
        .await?;
    let jobs = answer.unwrap_or_else(|| Err(unanswered::<Repair>()))?;
    let cost = jobs.iter().map(|&(_, cost)| cost).sum();
    allow_cost(cost, max_cost)?;
    // The server would say nothing.
    if cost > gold(bot)? {
        return Err(Failure::denied(format!("the repairs cost {cost}, which is more adena than the bot has")));
    }
    for &(item_id, _) in &jobs {
        pace(bot).await?;
        request(bot, Mend { item_id, object_id: npc.0 })?;
        let answer =
            answer_unless::<Repair, _>(bot, &[]).on::<ItemChanged>(move |it, _, _| done_if(it.item_id() == item_id));
        answer.await?.unwrap_or_else(|| Err(unanswered::<Repair>()))?;
    }
    Ok(jobs.len() as i64)
}
