//! Finding a carried item, and taking it in hand.

use tokio::sync::MutexGuard;

use super::confirm::confirm;
use super::{Player, require_playing, with_inventory};
use crate::games::minecraft::world::{ClickKind, HOTBAR, Inventory};
use crate::world::Item;
use crate::{Failure, ItemChoice, Link, Outcome, Part, cause};

/// Claims the hands, and takes an item in the main one. It gives the claim, and the item as it was found.
pub(super) async fn hands_with<'a>(bot: &'a Player, choice: &ItemChoice) -> Outcome<(MutexGuard<'a, ()>, Item)> {
    // An item on the hotbar need not wait for a dialogue that has opened no window.
    let mut dialogue = None;
    let hands = loop {
        let hands = bot.claim(Part::Hands).await;
        if dialogue.is_some() || !needs_window(bot, choice)? {
            break hands;
        }
        drop(hands);
        dialogue = Some(bot.claim(Part::Dialogue).await);
    };
    let item = find(bot, choice)?;
    take_in_hand(bot, &item).await?;
    Ok((hands, item))
}

pub(super) fn find(bot: &Player, choice: &ItemChoice) -> Outcome<Item> {
    let &ItemChoice::Id(slot) = choice else { return bot.carried(choice) };
    let item = with_inventory(bot, |inventory, _| Ok(inventory.own_stack(slot).map(|stack| stack.item(slot))))?;
    item.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("slot {slot} is empty")))
}

/// Whether a window has to be closed, or the item moved to the hotbar.
fn needs_window(bot: &Player, choice: &ItemChoice) -> Outcome<bool> {
    let slot = find(bot, choice)?.id;
    with_inventory(bot, |inventory, _| Ok(inventory.has_open_window() || !HOTBAR.contains(&slot)))
}

/// Closes any window, and brings an item to the main hand. The caller holds the dialogue and the hands.
pub(super) async fn take_in_hand(bot: &Player, item: &Item) -> Outcome {
    require_playing(bot)?;
    let is_on_hotbar = HOTBAR.contains(&item.id);
    let wanted = with_inventory(bot, |inventory, link| {
        if inventory.has_open_window() {
            inventory.close(link)?;
        }
        let free_slot = HOTBAR.into_iter().find(|&slot| inventory.own_stack(slot).is_none());
        let slot = if is_on_hotbar { item.id } else { free_slot.unwrap_or(inventory.held_slot) };
        inventory.hold(slot, link)?;
        Ok(inventory.own_stack(item.id).cloned())
    })?;
    if is_on_hotbar {
        return Ok(());
    }
    with_inventory(bot, |inventory, link| move_to_hand(inventory, item.id, link))?;
    confirm(bot).await?;
    require_playing(bot)?;
    with_inventory(bot, |inventory, _| match (inventory.held(), &wanted) {
        (Some(held), Some(wanted)) if held.number() == wanted.number() && held.name() == wanted.name() => Ok(()),
        _ => Err(Failure::denied("the server did not let the bot take the item in hand")),
    })
}

fn move_to_hand(inventory: &mut Inventory, slot: i64, link: &mut Link) -> Outcome {
    inventory.stow(link)?;
    if inventory.carried_slots().contains(&slot) {
        return inventory.click(slot, ClickKind::SwapWithHeld, link);
    }
    // What is worn cannot be swapped for just anything, and Cuberite does not swap it at all.
    if inventory.carried_slots().all(|slot| inventory.stack(slot).is_some()) {
        return Err(Failure::denied("the inventory is full"));
    }
    inventory.click(slot, ClickKind::LEFT, link)?;
    inventory.click(inventory.held_slot, ClickKind::LEFT, link)?;
    inventory.stow(link)
}
