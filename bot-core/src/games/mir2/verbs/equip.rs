//! `equip`, `unequip` and `equipment`

use super::reply::{reply, reply_or_silence};
use super::stacks::{free_slot, items_in, slot_of};
use super::{Mir2Bot, index_of, require_life, unmet_requirement};
use crate::games::mir2::inventory::{BAG, WORN};
use crate::games::mir2::packets::ItemTakenOff;
use crate::kit::verbs::{Equip, Equipment, Unequip, refused};
use crate::world::{Item, find_item};
use crate::{Failure, ItemChoice, Outcome, Part, Verb, cause};

bot_packets::packets! {
    client PutOn = "EquipItem" { grid: i64 = "Grid", id: u64 = "UniqueID", slot: i64 = "To" }
    client TakeOff = "RemoveItem" { grid: i64 = "Grid", id: u64 = "UniqueID", slot: i64 = "To" }
    server PutOnResult = "EquipItem" { id: i64 = "UniqueID", success: bool = "Success" }
}

pub(super) async fn equip(bot: &Mir2Bot, order: Equip) -> Outcome<Item> {
    if order.off_hand {
        return Err(Failure::new(cause::UNSUPPORTED, "Mir 2 has no off hand"));
    }
    let _hands = bot.claim(Part::Hands).await;
    require_life(bot)?;
    let worn = items_in(WORN, bot)?;
    let item = choose(&order.item, &worn, bot)?;
    if worn.contains(&item) {
        return Ok(item);
    }
    let slots = slots_for(&item, bot)?;
    if slots.is_empty() {
        return Err(Failure::denied(format!("`{}` is not something to wear or wield", item.name)));
    }

    // If both of a pair are taken, the first may hold something that cannot come off, such as a wedding ring.
    let free = slots.iter().find(|&&slot| occupant(slot, &worn).is_none());
    let slots = free.map_or(slots, std::slice::from_ref);
    for &slot in slots {
        if put_on::<Equip>(bot, &item, slot).await? {
            let now_worn = items_in(WORN, bot)?.into_iter().find(|worn| worn.id == item.id);
            return Ok(now_worn.unwrap_or(item));
        }
        if let Some(reason) = unmet_requirement(bot, &item)? {
            return Err(refused::<Equip>(reason));
        }
    }
    Err(refused::<Equip>(possible_reasons(&item, occupant(slots[0], &worn))))
}

pub(super) async fn unequip(bot: &Mir2Bot, order: Unequip) -> Outcome {
    let _hands = bot.claim(Part::Hands).await;
    require_life(bot)?;
    let worn = items_in(WORN, bot)?;
    let item = choose(&order.item, &worn, bot)?;
    if worn.contains(&item) { take_off::<Unequip>(bot, &item).await } else { Ok(()) }
}

pub(super) async fn equipment(bot: &Mir2Bot, _: Equipment) -> Outcome<Vec<Item>> {
    items_in(WORN, bot)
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

fn slots_for(item: &Item, bot: &Mir2Bot) -> Outcome<&'static [i64]> {
    bot.with(|session, _| {
        let gear = session.tracker().inventory.kind(index_of(item)).and_then(|kind| kind.gear());
        Ok(gear.map_or(&[][..], |gear| gear.slots))
    })
}

fn occupant(slot: i64, worn: &[Item]) -> Option<&Item> {
    worn.iter().find(|item| slot_of(item) == slot)
}

/// Returns whether the server has agreed. The inventory has then followed its answer already.
pub(super) async fn put_on<V: Verb>(bot: &Mir2Bot, item: &Item, slot: i64) -> Outcome<bool> {
    let id = item.id;
    bot.with(|_, link| link.send(PutOn { grid: BAG, id: id as u64, slot }))?;
    let result = reply(bot, |watch| {
        watch.on::<PutOnResult>(move |result, _, _| (result.id() == id).then(|| Ok(result.success())))
    });
    result.await?.required::<V>()
}

pub(super) async fn take_off<V: Verb>(bot: &Mir2Bot, item: &Item) -> Outcome {
    let id = item.id;
    let slot = free_slot(bot, BAG, item)?;
    bot.with(|_, link| link.send(TakeOff { grid: BAG, id: id as u64, slot }))?;
    let result = reply_or_silence(bot, |watch| {
        watch.on::<ItemTakenOff>(move |result, _, _| (result.id() == id).then(|| Ok(result.success())))
    });
    result.await?.granted::<V>(&format!("`{}` is cursed or cannot come off", item.name))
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
