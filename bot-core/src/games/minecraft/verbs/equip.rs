//! `equip`, `unequip` and `equipment`

use super::confirm::is_caught_up;
use super::hand::take_in_hand;
use super::wanted::Wanted;
use super::window_in_use::{Step, WindowInUse};
use super::{Player, with_inventory};
use crate::games::minecraft::world::{ARMOUR, ClickKind, HOTBAR, Inventory, OFF_HAND, Stack};
use crate::kit::verbs::{Equip, refused};
use crate::kit::verbs::{Equipment, Unequip};
use crate::world::Item;
use crate::{Failure, Outcome, cause};

/// The name of the part of the body, if that slot of the bot's own window is one.
fn body_part(inventory: &Inventory, own_slot: i64) -> Option<&'static str> {
    match own_slot {
        OFF_HAND => Some("off_hand"),
        _ if own_slot == inventory.held_slot => Some("hand"),
        _ => ["head", "chest", "legs", "feet"].get(usize::try_from(own_slot - ARMOUR.start).ok()?).copied(),
    }
}

fn equipped(inventory: &Inventory, own_slot: i64) -> Option<Item> {
    let part = body_part(inventory, own_slot)?;
    let mut item = inventory.own_stack(own_slot)?.item(own_slot);
    item.raw.push(("equipped", part.into()));
    Some(item)
}

pub(super) async fn equipment(bot: &Player, _: Equipment) -> Outcome<Vec<Item>> {
    with_inventory(bot, |inventory, _| Ok((0..=OFF_HAND).filter_map(|slot| equipped(inventory, slot)).collect()))
}

/// What is equipped comes first, so that a name means the same item when it is given again.
fn choose(inventory: &Inventory, wanted: &Wanted) -> Outcome<(i64, Stack)> {
    let stacks = wanted.among(inventory, ARMOUR.start..inventory.slot_count());
    let found = stacks.min_by_key(|&(slot, _)| body_part(inventory, slot).is_none());
    let (slot, stack) = found.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("the bot has no {wanted}")))?;
    Ok((slot, stack.clone()))
}

pub(super) async fn equip(bot: &Player, Equip { item, off_hand }: Equip) -> Outcome<Item> {
    let wanted = Wanted::of(bot, &item)?;
    // What is in place already needs no turn, and leaves an open window open.
    if let Some(item) = with_inventory(bot, |inventory, _| Ok(in_place(inventory, &wanted, off_hand)))? {
        return Ok(item);
    }
    let window = WindowInUse::own::<Equip>(bot).await?;
    let (slot, stack) = window.look(|inventory| choose(inventory, &wanted))??;
    let place = if off_hand { Some(OFF_HAND) } else { stack.worn_at() };
    if place == Some(OFF_HAND) && window.look(Inventory::slot_count)? <= OFF_HAND {
        return Err(Failure::new(cause::UNSUPPORTED, "the off hand needs Minecraft 1.9 or later"));
    }
    match place {
        Some(place) if place == slot => {}
        Some(place) => put_on(&window, slot, &stack, place).await?,
        None => {
            take_in_hand(bot, &stack.item(slot)).await?;
            // A server that forbids a slot of the hotbar names another.
            is_caught_up(bot).await?;
        }
    }
    let now_there = window.look(|inventory| {
        let place = place.unwrap_or(inventory.held_slot);
        equipped(inventory, place).filter(|_| inventory.own_stack(place).is_some_and(|there| there.is_like(&stack)))
    })?;
    now_there.ok_or_else(|| refused::<Equip>(format!("it has put `{}` back", stack.name())))
}

fn in_place(inventory: &Inventory, wanted: &Wanted, off_hand: bool) -> Option<Item> {
    let is_in_place = |&own_slot: &i64| {
        inventory.own_stack(own_slot).is_some_and(|stack| {
            let place = if off_hand { OFF_HAND } else { stack.worn_at().unwrap_or(inventory.held_slot) };
            place == own_slot && wanted.is(own_slot, stack)
        })
    };
    equipped(inventory, (0..=OFF_HAND).find(is_in_place)?)
}

async fn put_on(window: &WindowInUse<'_>, slot: i64, stack: &Stack, place: i64) -> Outcome {
    let count = if place == OFF_HAND { stack.count } else { 1 };
    let is_swap = count == stack.count
        && window.look(|inventory| inventory.carried_slots().contains(&slot) || inventory.stack(place).is_none())?;
    if !is_swap {
        take_off(window, place).await?;
        return window.take_step(&Step { from: slot, to: place, count }).await;
    }
    // What it replaces goes where it came from, so that this works with a full inventory too.
    window
        .click(|inventory, link| {
            inventory.click(slot, ClickKind::LEFT, link)?;
            inventory.click(place, ClickKind::LEFT, link)?;
            if inventory.cursor().is_some() { inventory.click(slot, ClickKind::LEFT, link) } else { Ok(()) }
        })
        .await
}

async fn take_off(window: &WindowInUse<'_>, place: i64) -> Outcome {
    if !window.click(|inventory, link| inventory.take_out(place, link)).await? {
        return Err(full());
    }
    match window.look(|inventory| inventory.stack(place).cloned())? {
        Some(stack) => Err(Failure::denied(format!("the server did not let the bot take `{}` off", stack.name()))),
        None => Ok(()),
    }
}

fn full() -> Failure {
    Failure::denied("the inventory is full")
}

pub(super) async fn unequip(bot: &Player, Unequip { item }: Unequip) -> Outcome {
    let wanted = Wanted::of(bot, &item)?;
    let window = WindowInUse::own::<Unequip>(bot).await?;
    let (slot, stack) = window.look(|inventory| choose(inventory, &wanted))??;
    match window.look(|inventory| body_part(inventory, slot))? {
        None => Ok(()),
        Some(_) if HOTBAR.contains(&slot) => empty_hand(&window, slot, &stack).await,
        Some(_) => take_off(&window, slot).await,
    }
}

async fn empty_hand(window: &WindowInUse<'_>, slot: i64, stack: &Stack) -> Outcome {
    // The hotbar is at the end, so a slot of it is found first.
    let free = window.look(|inventory| inventory.carried_slots().rfind(|&slot| inventory.stack(slot).is_none()))?;
    let free = free.ok_or_else(full)?;
    if !HOTBAR.contains(&free) {
        return window.take_step(&Step { from: slot, to: free, count: stack.count }).await;
    }
    with_inventory(window.bot, |inventory, link| inventory.hold(free, link))?;
    is_caught_up(window.bot).await?;
    let is_empty = window.look(|inventory| inventory.held_slot != slot)?;
    if is_empty { Ok(()) } else { Err(refused::<Unequip>(format!("it has put `{}` back", stack.name()))) }
}
