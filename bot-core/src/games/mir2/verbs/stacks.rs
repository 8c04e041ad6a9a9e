//! Choosing, splitting and moving stacks, for the verbs that part with items.

use super::reply::reply;
use super::{Mir2Bot, index_of};
use crate::games::fields::raw_field;
use crate::games::mir2::inventory::{BAG, STORAGE};
use crate::games::mir2::packets::{ItemReduced, ItemSplitOff};
use crate::kit::choosing::cut_down;
use crate::world::{Item, find_item};
use crate::{Count, Failure, ItemChoice, Outcome, Verb, cause};

bot_packets::packets! {
    client Split = "SplitItem" { grid: i64 = "Grid", id: u64 = "UniqueID", count: i64 = "Count" }
}

pub(super) fn items_in(grid: i64, bot: &Mir2Bot) -> Outcome<Vec<Item>> {
    bot.with(|session, _| Ok(session.tracker().items(grid)))
}

pub(super) fn slot_of(item: &Item) -> i64 {
    raw_field(&item.raw, "Slot").as_i64().unwrap_or_default()
}

pub(super) fn free_slot(bot: &Mir2Bot, grid: i64, item: &Item) -> Outcome<i64> {
    let slot = bot.with(|session, _| Ok(session.tracker().inventory.free_slot(grid, index_of(item))))?;
    let place = if grid == STORAGE { "storage" } else { "bag" };
    slot.map(|slot| slot as i64).ok_or_else(|| Failure::denied(format!("the {place} is full")))
}

/// The stacks of the bag or the storage that a verb's arguments mean. An item is its own stack, a name is every stack of
/// the item that it finds, and no choice is everything. They are cut down to `count` items in all.
pub(super) fn portions(
    bot: &Mir2Bot,
    grid: i64,
    choice: Option<&ItemChoice>,
    count: Option<Count>,
) -> Outcome<Vec<Item>> {
    let mut items = items_in(grid, bot)?;
    if let Some(choice) = choice {
        let meant = if grid == BAG { bot.carried(choice)? } else { stored(&items, choice)? };
        items.retain(|item| match choice {
            ItemChoice::Id(_) => item.id == meant.id,
            ItemChoice::Name(_) => item.name == meant.name,
        });
    }
    Ok(cut_down(items, count))
}

fn stored(items: &[Item], choice: &ItemChoice) -> Outcome<Item> {
    let (found, called) = match choice {
        ItemChoice::Id(id) => (items.iter().find(|item| item.id == *id), "such item".into()),
        ItemChoice::Name(name) => (find_item(items, name), format!("`{name}`")),
    };
    found.cloned().ok_or_else(|| Failure::new(cause::NO_ITEM, format!("the storage holds no {called}")))
}

/// Only whole stacks move between grids, so a part is split off first. Returns the stack that is the portion.
pub(super) async fn set_apart<V: Verb>(bot: &Mir2Bot, grid: i64, portion: &Item) -> Outcome<Item> {
    let mut id = portion.id;
    let find = |id| stored(&items_in(grid, bot)?, &ItemChoice::Id(id));
    let gone = |_| Failure::new(cause::NO_ITEM, format!("`{}` has gone meanwhile", portion.name));
    if portion.count < find(id).map_err(gone)?.count {
        free_slot(bot, grid, portion)?;
        bot.with(|_, link| link.send(Split { grid, id: id as u64, count: portion.count }))?;
        let new_id = reply(bot, |watch| {
            watch
                .on::<ItemReduced>(move |result, _, _| (result.id() == id && !result.success()).then_some(Ok(None)))
                .on::<ItemSplitOff>(|split, _, _| Some(Ok(split.item().map(|item| item.id()))))
        });
        id = new_id.await?.required::<V>()?.ok_or_else(|| Failure::denied("the server does not split the stack"))?;
    }
    find(id).map_err(gone)
}

/// Waits for the answer to a sale or a drop. `reasons` is what a no can mean.
pub(super) async fn await_reduction<V: Verb>(bot: &Mir2Bot, id: i64, reasons: &str) -> Outcome {
    let result = reply(bot, |watch| {
        watch.on::<ItemReduced>(move |result, _, _| (result.id() == id).then(|| Ok(result.success())))
    });
    result.await?.granted::<V>(reasons)
}
