//! `pick_up`

use serde_json::Value as Json;

use super::{BAG_IS_FULL, Bot, ignored, item_refused};
use crate::games::dofus::packets::playing::ItemRefused;
use crate::games::fields::raw_field;
use crate::kit::verbs::{PATIENCE, PickUp};
use crate::world::Kind;
use crate::{Failure, Link, Outcome};

/// The field that tells the kind of an item, carried or on the ground.
const KIND: &str = "objectGID";

/// Walking onto the item's cell is the request, so there is no turn to wait for. The answer is known from those of
/// other verbs by the item's kind.
pub(super) async fn pick_up(bot: &Bot, PickUp { entity }: PickUp) -> Outcome {
    let item = bot.living(entity)?;
    if item.kind != Kind::Item {
        return Err(Failure::denied("that is not an item on the ground"));
    }
    let kind = raw_field(&item.raw, KIND).clone();
    bot.with(|session, _| session.require_alive())?;
    bot.approach(entity, 0.0).await?;
    let before = bot.with(|_, link| Ok(count_carried(&kind, link)))?;
    let answer = bot
        .answer(PATIENCE)
        .when(move |_, link| (count_carried(&kind, link) > before).then_some(Ok(())))
        .on::<ItemRefused>(|it, _, _| (it.reason() == BAG_IS_FULL).then(|| Err(item_refused::<PickUp>(it))))
        .await?;
    answer.unwrap_or_else(|| Err(ignored::<PickUp>(bot, entity)))
}

fn count_carried(kind: &Json, link: &Link) -> i64 {
    let Some(world) = link.world() else { return 0 };
    let stacks = world.inventory.iter().filter(|item| raw_field(&item.raw, KIND) == kind);
    stacks.map(|item| item.count).sum()
}
