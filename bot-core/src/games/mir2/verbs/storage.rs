//! `deposit` and `withdraw`

use super::Mir2Bot;
use super::reply::reply;
use super::stacks::{free_slot, portions, set_apart, slot_of};
use super::talk::visit;
use crate::games::mir2::dialogue::STORE;
use crate::games::mir2::inventory::{BAG, STORAGE};
use crate::games::mir2::packets::Transfer;
use crate::kit::verbs::{Container, Deposit, Withdraw, refused};
use crate::{Count, ItemChoice, Outcome, Part, Verb};

bot_packets::packets! {
    client Store = "StoreItem" { from: i64 = "From", to: i64 = "To" }
    client TakeBack = "TakeBackItem" { from: i64 = "From", to: i64 = "To" }
    server Moved = "StoreItem" & "TakeBackItem" { transfer: Transfer = ".." }
}

pub(super) async fn deposit(bot: &Mir2Bot, order: Deposit) -> Outcome<i64> {
    transfer::<Deposit>(bot, order.at, BAG, order.item, order.count).await
}

pub(super) async fn withdraw(bot: &Mir2Bot, order: Withdraw) -> Outcome<i64> {
    transfer::<Withdraw>(bot, order.at, STORAGE, order.item, order.count).await
}

/// Moves items out of `source`, which is the bag or the storage, into the other. Returns their number.
async fn transfer<V: Verb>(
    bot: &Mir2Bot,
    keeper: Container,
    source: i64,
    choice: Option<ItemChoice>,
    count: Option<Count>,
) -> Outcome<i64> {
    let _dialogue = visit::<V>(bot, keeper.keeper()?, &STORE).await?;
    if !bot.with(|session, _| Ok(session.tracker().inventory.is_listed(STORAGE)))? {
        return Err(refused::<V>("the storage is locked with a password"));
    }
    let _hands = bot.claim(Part::Hands).await;
    let mut moved = 0;
    for portion in portions(bot, source, choice.as_ref(), count)? {
        let to = free_slot(bot, if source == BAG { STORAGE } else { BAG }, &portion.item)?;
        let item = set_apart::<V>(bot, source, &portion).await?;
        let from = slot_of(&item);
        bot.with(
            |_, link| if source == BAG { link.send(Store { from, to }) } else { link.send(TakeBack { from, to }) },
        )?;
        let result = reply(bot, |watch| watch.on::<Moved>(|moved, _, _| Some(Ok(moved.transfer().success()))));
        result.await?.granted::<V>(&format!("`{}` cannot be stored, or the storage is locked", item.name))?;
        moved += item.count;
    }
    Ok(moved)
}
