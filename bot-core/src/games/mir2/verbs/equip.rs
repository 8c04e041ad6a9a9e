//! `equip`

use super::reply::reply;
use super::{Mir2Bot, require_life, unmet_requirement};
use crate::games::fields::raw_field;
use crate::games::mir2::inventory::{BAG, WORN};
use crate::kit::verbs::{Equip, refused};
use crate::world::{Item, find_item};
use crate::{Failure, ItemChoice, Outcome, Part};

bot_packets::packets! {
    client PutOn = "EquipItem" { grid: i64 = "Grid", id: u64 = "UniqueID", slot: i64 = "To" }
    server PutOnResult = "EquipItem" { id: i64 = "UniqueID", success: bool = "Success" }
}

pub(super) async fn equip(bot: &Mir2Bot, order: Equip) -> Outcome<Item> {
    if order.off_hand {
        return Err(Failure::new(crate::cause::UNSUPPORTED, "Mir 2 has no off hand"));
    }
    let _hands = bot.claim(Part::Hands).await;
    require_life(bot)?;
    let worn = items_in(WORN, bot)?;
    let item = choose(&order.item, &worn, bot)?;
    if worn.contains(&item) {
        return Ok(item);
    }
    let slots = slots_for(&item);
    if slots.is_empty() {
        return Err(Failure::denied(format!("`{}` is not something to wear or wield", item.name)));
    }

    // If both of a pair are taken, the first may hold something that cannot come off, such as a wedding ring.
    let free = slots.iter().find(|&&slot| occupant(slot, &worn).is_none());
    let slots = free.map_or(slots, std::slice::from_ref);
    for &slot in slots {
        if put_on(bot, &item, slot).await? {
            let now_worn = items_in(WORN, bot)?.into_iter().find(|worn| worn.id == item.id);
            return Ok(now_worn.unwrap_or(item));
        }
        if let Some(reason) = unmet_requirement(bot, &item)? {
            return Err(refused::<Equip>(reason));
        }
    }
    Err(refused::<Equip>(possible_reasons(&item, occupant(slots[0], &worn))))
}

fn items_in(grid: i64, bot: &Mir2Bot) -> Outcome<Vec<Item>> {
    bot.with(|session, _| Ok(session.tracker().inventory.items(grid)))
}

/// What is worn comes first, so that a name means the same item when it is given again.
fn choose(choice: &ItemChoice, worn: &[Item], bot: &Mir2Bot) -> Outcome<Item> {
    let mut owned = worn.to_vec();
    owned.extend(items_in(BAG, bot)?);
    let found = match choice {
        ItemChoice::Id(id) => owned.iter().find(|item| item.id == *id),
        ItemChoice::Name(name) => find_item(&owned, name),
    };
    match found {
        Some(item) => Ok(item.clone()),
        // This fails, in the words that every verb has for a missing item.
        None => bot.carried(choice),
    }
}

/// The slots that take an item of its type. Of a pair, the left comes first.
fn slots_for(item: &Item) -> &'static [i64] {
    match raw_field(&item.raw, "Type").as_i64() {
        Some(1) => &[0],    // weapon
        Some(2) => &[1],    // armour
        Some(4) => &[2],    // helmet
        Some(5) => &[4],    // necklace
        Some(6) => &[5, 6], // bracelet
        Some(7) => &[7, 8], // ring
        Some(8) => &[9],    // amulet
        Some(9) => &[10],   // belt
        Some(10) => &[11],  // boots
        Some(11) => &[12],  // stone
        Some(12) => &[3],   // torch
        Some(19) => &[13],  // mount
        _ => &[],
    }
}

fn occupant(slot: i64, worn: &[Item]) -> Option<&Item> {
    worn.iter().find(|item| raw_field(&item.raw, "Slot").as_i64() == Some(slot))
}

/// Returns whether the server has agreed. The inventory has then followed its answer already.
async fn put_on(bot: &Mir2Bot, item: &Item, slot: i64) -> Outcome<bool> {
    let id = item.id;
    bot.with(|_, link| link.send(PutOn { grid: BAG, id: id as u64, slot }))?;
    let result = reply(bot, |watch| {
        watch.on::<PutOnResult>(move |result, _, _| (result.id() == id).then(|| Ok(result.success())))
    });
    result.await?.required::<Equip>()
}

/// The server gives no reason. These are the rest of its rules.
fn possible_reasons(item: &Item, replaced: Option<&Item>) -> String {
    let mut reasons = format!(
        "`{}` may be too heavy, need a higher stat or be bound to another; or the bot is riding or fishing",
        item.name
    );
    if let Some(replaced) = replaced {
        reasons += &format!("; or `{}` is cursed or cannot come off", replaced.name);
    }
    reasons
}
