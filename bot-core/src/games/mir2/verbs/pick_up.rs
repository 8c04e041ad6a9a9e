//! `pick_up`

use super::reply::{reply, reply_or_silence};
use super::{Mir2Bot, leave_dialogue, require_life};
use crate::games::mir2::movement::STEP_TIMEOUT;
use crate::kit::verbs::PickUp;
use crate::{EntityId, Outcome, Part};

bot_packets::packets! {
    client Take = "PickUp" {}
    server Gained = "GainedItem" & "GainedGold" {}
    server Removed = "ObjectRemove" { id: i64 = "ObjectID" }
}

pub(super) async fn pick_up(bot: &Mir2Bot, order: PickUp) -> Outcome {
    require_life(bot)?;
    bot.take_legs()?;
    // A step that is still on its way would carry the bot off the tile.
    bot.answer(STEP_TIMEOUT).when(|session, _| (!session.movement.is_striding()).then_some(())).await?;
    bot.approach(order.entity, 0.0).await?;
    // A purchase is answered by `GainedItem` too, so the two take turns.
    let _dialogue = bot.claim(Part::Dialogue).await;
    // The server hands out the first thing on the tile, which may be another.
    while take_first(bot, order.entity).await? != order.entity {}
    Ok(())
}

/// Takes one thing from the bot's tile, and says which it was. Fails if `wanted` is no longer there.
async fn take_first(bot: &Mir2Bot, wanted: EntityId) -> Outcome<EntityId> {
    bot.living(wanted)?;
    bot.with(|session, link| {
        leave_dialogue(session);
        link.send(Take {})
    })?;
    let gain = reply_or_silence(bot, |watch| {
        watch
            .on::<Gained>(|_, _, _| Some(Ok(())))
            .on::<Removed>(move |removed, _, _| (removed.id() == wanted.0).then_some(Ok(())))
    });
    gain.await?.delivered::<PickUp>()?;
    // The gain comes before the removal. So if it has gone already, someone else was quicker.
    bot.living(wanted)?;
    let removal = reply(bot, |watch| watch.on::<Removed>(|removed, _, _| Some(Ok(EntityId(removed.id())))));
    removal.await?.required::<PickUp>()
}
