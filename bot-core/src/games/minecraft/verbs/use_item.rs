//! `use_item`

use super::{Player, SHORT_PATIENCE, click_slot, has_left, require_playing, sent_away, settle, with_inventory};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::entities::EntityStatus;
use crate::games::minecraft::packets::items::{BlockLocation, ClaimedStack, MAIN_HAND, PlaceBlock, Rotation, UseHeld};
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::world::{ClickKind, HOTBAR, is_own};
use crate::kit::verbs::{PATIENCE, UseItem};
use crate::world::Item;
use crate::{Failure, ItemChoice, Link, Outcome, Part, cause};

pub(super) async fn use_item(bot: &Player, order: UseItem) -> Outcome {
    require_playing(bot)?;
    // An item on the hotbar need not wait for a dialogue that has opened no window.
    let mut dialogue = None;
    let _hands = loop {
        let hands = bot.claim(Part::Hands).await;
        if dialogue.is_some() || !needs_window(bot, &order.item)? {
            break hands;
        }
        drop(hands);
        dialogue = Some(bot.claim(Part::Dialogue).await);
    };
    let item = find(bot, &order.item)?;
    take_in_hand(bot, &item).await?;
    drop(dialogue);

    bot.with(use_held)?;
    if is_food(bot, &item)? {
        finish_eating(bot).await
    } else {
        bot.answer(SHORT_PATIENCE).when(has_left).await?;
        Ok(())
    }
}

fn find(bot: &Player, choice: &ItemChoice) -> Outcome<Item> {
    let &ItemChoice::Id(slot) = choice else { return bot.carried(choice) };
    let item = with_inventory(bot, |inventory, _| Ok(inventory.item(slot).cloned()))?;
    item.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("slot {slot} is empty")))
}

/// Whether a window has to be closed, or the item moved to the hotbar.
fn needs_window(bot: &Player, choice: &ItemChoice) -> Outcome<bool> {
    let slot = find(bot, choice)?.id;
    with_inventory(bot, |inventory, _| Ok(inventory.has_open_window() || !HOTBAR.contains(&slot)))
}

async fn take_in_hand(bot: &Player, item: &Item) -> Outcome {
    require_playing(bot)?;
    let is_on_hotbar = HOTBAR.contains(&item.id);
    with_inventory(bot, |inventory, link| {
        inventory.close(link)?;
        let free_slot = HOTBAR.into_iter().find(|&slot| inventory.item(slot).is_none());
        let slot = if is_on_hotbar { item.id } else { free_slot.unwrap_or(inventory.held_slot) };
        inventory.hold(slot, link)
    })?;
    if is_on_hotbar {
        return Ok(());
    }
    click_slot(bot, item.id, ClickKind::SwapWithHeld).await?;
    require_playing(bot)?;
    with_inventory(bot, |inventory, _| match inventory.item(inventory.held_slot) {
        Some(held) if held.name == item.name => Ok(()),
        _ => Err(Failure::denied("the server did not let the bot take the item in hand")),
    })
}

fn use_held(session: &mut MinecraftSession, link: &mut Link) -> Outcome {
    if link.can_send::<UseHeld>() {
        let rotation = Rotation { yaw: session.movement.yaw, pitch: session.movement.pitch };
        return link.send(UseHeld { hand: MAIN_HAND, rotation });
    }
    let nowhere = BlockLocation { x: -1, y: -1, z: -1 };
    let nothing = ClaimedStack { present: false, item_id: -1, count: 0 };
    link.send(PlaceBlock { location: nowhere, direction: -1, held: nothing })
}

fn is_food(bot: &Player, item: &Item) -> Outcome<bool> {
    let Some(number) = raw_field(&item.raw, "itemId").as_i64() else { return Ok(false) };
    bot.with(|session, link| Ok(session.tracker(link)?.tables.item(number, 0).is_some_and(|it| it.is_food)))
}

async fn finish_eating(bot: &Player) -> Outcome {
    let answer = bot
        .answer(PATIENCE)
        .on::<EntityStatus>(|it, _, link| (it.has_finished_eating() && is_own(it.id(), link)).then_some(Ok(())))
        .when(sent_away)
        .await?;
    let ignored = "the server did not let the bot eat or drink that; it may not be hungry";
    answer.unwrap_or_else(|| Err(Failure::denied(ignored)))?;
    settle(bot).await
}
