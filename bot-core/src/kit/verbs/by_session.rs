//! The verbs of a game whose session still runs [`Action`]s itself.

use std::sync::LazyLock;

use super::*;
use crate::world::Action;
use crate::{Acting, Outcome};

async fn act(bot: &Acting<()>, action: Action) -> Outcome {
    let reach = bot.reach(&action)?;
    if let Some(entity) = action.entity() {
        bot.approach(EntityId(entity), reach).await?;
    }
    bot.act(action).await
}

pub(crate) static BY_SESSION: LazyLock<Verbs> = LazyLock::new(|| {
    common()
        .with(async |bot: &Acting<()>, it: Attack| act(bot, Action::Attack { entity: it.entity.0 }).await)
        .with(async |bot: &Acting<()>, it: PickUp| act(bot, Action::PickUp { entity: it.entity.0 }).await)
        .with(async |bot: &Acting<()>, it: UseItem| act(bot, Action::UseItem { item: bot.carried(&it.item)?.id }).await)
        .with(async |bot: &Acting<()>, it: Talk| {
            act(bot, Action::Talk { entity: it.npc.0, choice: it.choice }).await?;
            bot.world(|world| world.window.clone().unwrap_or_default())
        })
        .with(async |bot: &Acting<()>, it: Buy| {
            act(bot, Action::Buy { entity: it.npc.0, name: it.name.clone(), count: it.count.0 }).await?;
            Ok(Bought { name: it.name, count: it.count.0 })
        })
        .with(async |bot: &Acting<()>, it: Whisper| act(bot, Action::Whisper { to: it.name, text: it.text }).await)
        .with(async |bot: &Acting<()>, it: Command| {
            act(bot, Action::Command { text: it.text.strip_prefix('/').unwrap_or(&it.text).into() }).await
        })
        .with(async |bot: &Acting<()>, _: Respawn| act(bot, Action::Respawn).await)
        .with(async |bot: &Acting<()>, it: Click| {
            act(bot, Action::Click { slot: it.slot.0, right: it.right, shift: it.shift }).await
        })
        .with(async |bot: &Acting<()>, _: CloseWindow| act(bot, Action::CloseWindow).await)
});
