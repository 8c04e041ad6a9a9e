//! `talk`

use super::{Player, REACH, click_slot, interact, require_playing, sent_away, settle};
use crate::games::minecraft::packets::items::WindowItems;
use crate::games::minecraft::world::ClickKind;
use crate::kit::verbs::{PATIENCE, Talk, unanswered};
use crate::world::{Window, find_item};
use crate::{EntityId, Failure, Outcome, Part, cause};

pub(super) async fn talk(bot: &Player, order: Talk) -> Outcome<Window> {
    require_playing(bot)?;
    bot.approach(order.npc, REACH).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    match &order.choice {
        Some(choice) => choose(bot, choice).await?,
        None => open(bot, order.npc).await?,
    }
    bot.world(|world| world.window.clone().unwrap_or_default())
}

async fn open(bot: &Player, npc: EntityId) -> Outcome {
    interact(bot, npc)?;
    let answer = bot
        .answer(PATIENCE)
        // Window 0 is the bot's own inventory.
        .on::<WindowItems>(|items, _, _| (items.window() != 0).then_some(Ok(())))
        .when(sent_away)
        .await?;
    let Some(outcome) = answer else {
        let mut failure = unanswered::<Talk>();
        failure.message += ": no window opened";
        return Err(failure);
    };
    outcome?;
    settle(bot).await
}

/// Clicks the item of that name in a menu. A villager's offers are no choices.
async fn choose(bot: &Player, choice: &str) -> Outcome {
    let _hands = bot.claim(Part::Hands).await;
    let slot = bot.world(|world| {
        let menu = world.window.as_ref().filter(|window| !window.choices.is_empty())?;
        Some(find_item(&menu.items, choice)?.id)
    })?;
    let slot = slot.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("no open window has `{choice}`")))?;
    let is_answered = click_slot(bot, slot, ClickKind::Plain { right: false }).await?;
    if is_answered { Ok(()) } else { Err(unanswered::<Talk>()) }
}
