//! `equip`, `equip_at`, `unequip` and `equipment`

use serde_json::Value as Json;

use super::game_data::GameData;
use super::refusals::{item_refused, told_off};
use super::{Bot, free_hands, parcels};
use crate::bot::verb::bot_verb;
use crate::games::dofus::inventory::{BAG, WEAPON_POSITION, is_in_bag, kind_of, position_of, worn_at};
use crate::games::dofus::packets::playing::{ItemRefused, Notice};
use crate::games::dofus::packets::using::Wear;
use crate::kit::verbs::{Equip, Equipment, PATIENCE, Unequip, unanswered};
use crate::world::Item;
use crate::{Failure, ItemChoice, Link, Outcome, Verb, cause};

bot_verb! {
    /// Wears a carried item in a slot of Dofus, such as `weapon` or `hat`, and gives it.
    pub struct EquipAt = equip_at(item: ItemChoice, slot: String) {} -> Item
}

/// A place for gear.
struct Slot {
    name: &'static str,
    positions: &'static [u8],
    /// The `typeId`s of the items that go there.
    types: &'static [i64],
}

const SLOTS: [Slot; 10] = [
    Slot { name: "amulet", positions: &[0], types: &[1] },
    Slot { name: "weapon", positions: &[WEAPON_POSITION], types: &[2, 3, 4, 5, 6, 7, 8, 19, 20, 21, 22, 83, 99, 114] },
    Slot { name: "ring", positions: &[2, 4], types: &[9] },
    Slot { name: "belt", positions: &[3], types: &[10] },
    Slot { name: "boots", positions: &[5], types: &[11] },
    Slot { name: "hat", positions: &[6], types: &[16] },
    Slot { name: "cape", positions: &[7], types: &[17, 81] },
    Slot { name: "pet", positions: &[8], types: &[18, 121] },
    Slot { name: "dofus", positions: &[9, 10, 11, 12, 13, 14], types: &[23, 151] },
    Slot { name: "shield", positions: &[15], types: &[82] },
];

fn slot_holding(item: &Item) -> Option<&'static Slot> {
    let position = position_of(item)?;
    SLOTS.iter().find(|slot| slot.positions.contains(&position))
}

/// Servers do not say where an item goes, and Giny would put it anywhere.
async fn slot_for(bot: &Bot, item: &Item) -> Outcome<&'static Slot> {
    let has_data = bot.with(|session, _| Ok(session.data().has_folder()))?;
    let row =
        if has_data { bot.step_of(GameData { name: "Items".into(), id: kind_of(item) }).await?.0 } else { Json::Null };
    let Some(item_type) = row["typeId"].as_i64() else {
        let message = format!("no `data` tells where `{}` is worn; name the slot with `equip_at`", item.name);
        return Err(Failure::new(cause::UNSUPPORTED, message));
    };
    let slot = SLOTS.iter().find(|slot| slot.types.contains(&item_type));
    slot.ok_or_else(|| Failure::denied(format!("`{}` cannot be worn", item.name)))
}

/// Of several stacks that are meant, one that is worn.
fn choose(bot: &Bot, choice: &ItemChoice) -> Outcome<Item> {
    let mut stacks = parcels::find(bot.world(|world| world.inventory.clone())?, choice, "in the bot's inventory")?;
    let worn = stacks.iter().position(|item| !is_in_bag(item));
    Ok(stacks.swap_remove(worn.unwrap_or(0)))
}

pub(super) async fn equip(bot: &Bot, order: Equip) -> Outcome<Item> {
    if order.off_hand {
        return Err(Failure::new(cause::UNSUPPORTED, "this game has no off hand"));
    }
    let _hands = free_hands(bot).await?;
    let item = choose(bot, &order.item)?;
    if !is_in_bag(&item) {
        return Ok(item);
    }
    let slot = slot_for(bot, &item).await?;
    wear::<Equip>(bot, item, slot).await
}

pub(super) async fn equip_at(bot: &Bot, order: EquipAt) -> Outcome<Item> {
    let Some(slot) = SLOTS.iter().find(|slot| slot.name == order.slot) else {
        return Err(Failure::script(format!("a slot is one of {}", SLOTS.map(|slot| slot.name).join(", "))));
    };
    let _hands = free_hands(bot).await?;
    wear::<EquipAt>(bot, choose(bot, &order.item)?, slot).await
}

/// Takes a free position of the slot if there is one. An item that is split off a stack gets a new id.
async fn wear<V: Verb>(bot: &Bot, item: Item, slot: &Slot) -> Outcome<Item> {
    if slot_holding(&item).is_some_and(|holding| holding.name == slot.name) {
        return Ok(item);
    }
    let (position, replaced) = bot.with(|_, link| {
        let free = slot.positions.iter().find(|&&position| worn_at(position, link).is_none());
        let position = *free.unwrap_or(&slot.positions[0]);
        Ok((position, worn_at(position, link).map(|old| old.id)))
    })?;
    let is_worn = move |link: &Link| worn_at(position, link).filter(|now| Some(now.id) != replaced).cloned();
    reposition::<V, _>(bot, item.id, position, is_worn).await
}

pub(super) async fn unequip(bot: &Bot, order: Unequip) -> Outcome {
    let _hands = free_hands(bot).await?;
    let item = choose(bot, &order.item)?;
    if is_in_bag(&item) {
        return Ok(());
    }
    // An item that joins a stack in the bag loses its id.
    let is_off = move |link: &Link| link.carried(item.id).ok().is_none_or(is_in_bag).then_some(());
    reposition::<Unequip, _>(bot, item.id, BAG, is_off).await
}

async fn reposition<V: Verb, T: 'static>(
    bot: &Bot,
    id: i64,
    position: u8,
    evidence: impl Fn(&Link) -> Option<T> + 'static,
) -> Outcome<T> {
    bot.with(|_, link| link.send(Wear { id, position, count: 1 }))?;
    let answer = bot
        .answer(PATIENCE)
        .when(move |_, link| evidence(link).map(Ok))
        .on::<ItemRefused>(|refusal, _, _| Some(Err(item_refused::<V>(refusal))))
        .on::<Notice>(|notice, _, _| told_off::<V>(notice).map(Err))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<V>()))
}

pub(super) async fn equipment(bot: &Bot, _: Equipment) -> Outcome<Vec<Item>> {
    let described = |item: &Item| {
        let slot = slot_holding(item)?;
        let mut item = item.clone();
        item.raw.push(("equipped", slot.name.into()));
        Some(item)
    };
    bot.world(|world| world.inventory.iter().filter_map(described).collect())
}
