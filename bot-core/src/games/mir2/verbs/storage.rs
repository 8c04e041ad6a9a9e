//! `deposit` and `withdraw`

use super::reply::reply;
use super::stacks::{free_slot, items_in, portions, set_apart, slot_of};
use super::talk::visit;
use super::{Mir2Bot, index_of};
use crate::games::mir2::dialogue::STORE;
use crate::games::mir2::inventory::{BAG, STORAGE};
use crate::kit::verbs::{Container, Deposit, Withdraw, refused};
use crate::world::Item;
use crate::{Count, ItemChoice, Outcome, Part, Verb};

bot_packets::packets! {
    client Store = "StoreItem" { from: i64 = "From", to: i64 = "To" }
    client TakeBack = "TakeBackItem" { from: i64 = "From", to: i64 = "To" }
    client Merge = "MergeItem" { source: i64 = "GridFrom", goal: i64 = "GridTo", from: u64 = "IDFrom", to: u64 = "IDTo" }
    server Moved = "StoreItem" & "TakeBackItem" & "MergeItem" { success: bool = "Success" }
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
    let goal = if source == BAG { STORAGE } else { BAG };
    for portion in portions(bot, source, choice.as_ref(), count)? {
        let item = set_apart::<V>(bot, source, &portion).await?;
        request_move(bot, &item, source, goal)?;
        let result = reply(bot, |watch| watch.on::<Moved>(|moved, _, _| Some(Ok(moved.success()))));
        result.await?.granted::<V>(&format!("`{}` cannot be stored, or the storage is locked", item.name))?;
        moved += item.count;
    }
    Ok(moved)
}

/// Joins the item to a stack that has room for it if there is one, since the server would give each a slot.
fn request_move(bot: &Mir2Bot, item: &Item, source: i64, goal: i64) -> Outcome {
    let stack_size = bot.with(|session, _| Ok(session.tracker().inventory.stack_size(index_of(item))))?;
    let has_room = |stack: &Item| index_of(stack) == index_of(item) && stack.count + item.count <= stack_size;
    if let Some(stack) = items_in(goal, bot)?.into_iter().find(has_room) {
        return bot.with(|_, link| link.send(Merge { source, goal, from: item.id as u64, to: stack.id as u64 }));
    }
    let from = slot_of(item);
    let to = free_slot(bot, goal, item)?;
    bot.with(|_, link| if goal == STORAGE { link.send(Store { from, to }) } else { link.send(TakeBack { from, to }) })
}
