//! `sell`

use super::buy::open_shop;
use super::refusals::{exchange_refused, item_refused};
use super::{Bot, NPC_REACH, parcels};
use crate::games::dofus::packets::playing::{ItemRefused, OrderRefused};
use crate::games::dofus::packets::using::{OfferForSale, SaleMade};
use crate::kit::verbs::{PATIENCE, Sell, Sold, unanswered};
use crate::world::Item;
use crate::{Outcome, Part};

pub(super) async fn sell(bot: &Bot, Sell { npc, item, count }: Sell) -> Outcome<Sold> {
    bot.approach(npc, NPC_REACH).await?;
    let _hands = bot.claim(Part::Hands).await;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let stacks = parcels::from_bag(bot, Some(&item), count)?;
    open_shop::<Sell>(bot, npc).await?;
    let sold = sell_in_open_shop(bot, stacks).await;
    bot.with(|session, link| session.dialogue.leave(link))?;
    sold
}

async fn sell_in_open_shop(bot: &Bot, stacks: Vec<Item>) -> Outcome<Sold> {
    let kamas = || bot.world(|world| world.status.gold.unwrap_or(0));
    let before = kamas()?;
    let mut sold = Sold { name: String::new(), count: 0, gold: 0 };
    for stack in stacks {
        bot.with(|_, link| link.send(OfferForSale { id: stack.id, count: stack.count }))?;
        let answer = bot
            .answer(PATIENCE)
            .on::<SaleMade>(|_, _, _| Some(Ok(())))
            .on::<OrderRefused>(|refusal, _, _| Some(Err(exchange_refused::<Sell>(refusal))))
            .on::<ItemRefused>(|refusal, _, _| Some(Err(item_refused::<Sell>(refusal))))
            .await?;
        answer.unwrap_or_else(|| Err(unanswered::<Sell>()))?;
        sold.name = stack.name;
        sold.count = sold.count.saturating_add(stack.count);
    }
    sold.gold = kamas()?.saturating_sub(before);
    Ok(sold)
}
