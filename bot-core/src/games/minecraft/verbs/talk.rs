//! `talk`

use super::click::{click_for, slot_in_menu};
use super::{Player, REACH, await_window, interact, require_playing};
use crate::games::minecraft::world::ClickKind;
use crate::kit::verbs::Talk;
use crate::world::Window;
use crate::{Outcome, Part};

pub(super) async fn talk(bot: &Player, order: Talk) -> Outcome<Window> {
    require_playing(bot)?;
    // A menu that is open can be answered from anywhere, and whatever has opened it.
    if order.choice.is_none() {
        bot.approach(order.npc, REACH).await?;
    }
    let _dialogue = bot.claim(Part::Dialogue).await;
    if let Some(choice) = &order.choice {
        let _hands = bot.claim(Part::Hands).await;
        click_for::<Talk>(bot, slot_in_menu(bot, choice)?, ClickKind::LEFT).await?;
    } else {
        interact(bot, order.npc)?;
        await_window::<Talk>(bot).await?;
    }
    bot.world(|world| world.window.clone().unwrap_or_default())
}
