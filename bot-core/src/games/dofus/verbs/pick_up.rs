//! `pick_up`

use super::refusals::{BAG_IS_FULL, item_refused};
use super::{Bot, ignored};
use crate::games::dofus::inventory::{KIND, count_of};
use crate::games::dofus::packets::playing::ItemRefused;
use crate::games::fields::raw_field;
use crate::kit::verbs::{PATIENCE, PickUp};
use crate::world::Kind;
use crate::{Failure, Outcome};

/// Walking onto the item's cell is the request, so there is no turn to wait for. The answer is known from those of
/// other verbs by the item's kind.
pub(super) async fn pick_up(bot: &Bot, PickUp { entity }: PickUp) -> Outcome {
    let item = bot.living(entity)?;
    if item.kind != Kind::Item {
        return Err(Failure::denied("that is not an item on the ground"));
    }
    let kind = raw_field(&item.raw, KIND).as_i64();
    bot.with(|session, _| session.require_alive())?;
    bot.approach(entity, 0.0).await?;
    let before = bot.with(|_, link| Ok(count_of(kind, link)))?;
    let answer = bot
        .answer(PATIENCE)
        .when(move |_, link| (count_of(kind, link) > before).then_some(Ok(())))
        .on::<ItemRefused>(|it, _, _| (it.reason() == BAG_IS_FULL).then(|| Err(item_refused::<PickUp>(it))))
        .await?;
    answer.unwrap_or_else(|| Err(ignored::<PickUp>(bot, entity)))
}
