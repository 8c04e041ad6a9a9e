//! Waiting until the server has handled the bot's clicks.
//!
//! From 1.17 a server says nothing about a click that it agrees with, and what it does say may be about something else.
//! So clicks are followed by a request that is answered in turn with them. Servers that ignore that request have to
//! speak of the clicked slots, and are asked for the window if they do not.

use std::time::Duration;

use super::{Player, SETTLING_TIME, SHORT_PATIENCE, has_left, require_playing, with_inventory};
use crate::Outcome;
use crate::games::minecraft::world::{ClickKind, Inventory};
use crate::kit::verbs::PATIENCE;

/// Clicks a slot, and returns whether the server has handled that. The caller holds the dialogue and the hands.
pub(super) async fn click_slot(bot: &Player, slot: i64, kind: ClickKind) -> Outcome<bool> {
    require_playing(bot)?;
    with_inventory(bot, |inventory, link| inventory.click(slot, kind, link))?;
    confirm(bot).await
}

/// Returns whether the server has handled the clicks so far. If so, the inventory is as the server has it.
pub(super) async fn confirm(bot: &Player) -> Outcome<bool> {
    let mut were_handled = round_trip(bot).await?;
    if were_handled && is_playing(bot) && with_inventory(bot, Inventory::ask_for_effects)? {
        were_handled = round_trip(bot).await?;
    }
    with_inventory(bot, |inventory, link| {
        inventory.conclude_clicks(were_handled, link);
        Ok(were_handled)
    })
}

/// Waits for the server to handle all that has been sent, and returns whether it has been seen to.
pub(super) async fn is_caught_up(bot: &Player) -> Outcome<bool> {
    round_trip(bot).await?;
    with_inventory(bot, |inventory, _| Ok(inventory.round_trips.are_answered == Some(true)))
}

fn is_playing(bot: &Player) -> bool {
    require_playing(bot).is_ok()
}

async fn round_trip(bot: &Player) -> Outcome<bool> {
    let are_answered = with_inventory(bot, |inventory, link| {
        inventory.round_trips.begin(link)?;
        Ok(inventory.round_trips.are_answered)
    })?;
    let is_back = |inventory: &Inventory| inventory.round_trips.are_over();
    if are_answered == Some(true) {
        if comes_about(bot, PATIENCE, is_back).await? {
            return Ok(true);
        }
    } else {
        let has_spoken = |inventory: &Inventory| inventory.round_trips.are_over() || inventory.are_clicks_answered();
        let patience = if are_answered.is_none() { SHORT_PATIENCE } else { SETTLING_TIME };
        if !comes_about(bot, patience, has_spoken).await? {
            with_inventory(bot, Inventory::ask_after_clicks)?;
            comes_about(bot, PATIENCE - patience, has_spoken).await?;
        }
        if comes_about(bot, SETTLING_TIME, is_back).await? {
            return Ok(true);
        }
    }
    with_inventory(bot, |inventory, _| {
        inventory.round_trips.give_up();
        Ok(inventory.are_clicks_answered())
    })
}

/// Waits for a state of the inventory. Being sent to another server counts too, since a click on a menu can do that.
pub(super) async fn comes_about(
    bot: &Player,
    patience: Duration,
    holds: impl Fn(&Inventory) -> bool + 'static,
) -> Outcome<bool> {
    let answer = bot
        .answer(patience)
        .when(has_left)
        .when(move |session, link| holds(&session.tracker(link).ok()?.inventory).then_some(()))
        .await?;
    Ok(answer.is_some())
}
