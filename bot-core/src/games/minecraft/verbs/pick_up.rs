//! `pick_up`

use std::pin::pin;

use futures::future::{Either, select};

use super::{Player, REACH, require_playing, sent_away, settle};
use crate::games::minecraft::packets::entities::Collected;
use crate::games::minecraft::world::is_own;
use crate::kit::verbs::{PATIENCE, PickUp};
use crate::world::Kind;
use crate::{EntityId, Failure, Goal, Outcome, cause};

pub(super) async fn pick_up(bot: &Player, PickUp { entity }: PickUp) -> Outcome {
    require_playing(bot)?;
    let item = bot.living(entity)?;
    if item.kind != Kind::Item {
        return Err(Failure::denied(format!("`{}` is not an item", item.name)));
    }
    bot.approach(entity, REACH).await?;
    // The walk stops as soon as the item is collected.
    match select(pin!(collection(bot, entity)), pin!(step_onto(bot, entity))).await {
        Either::Left((outcome, _)) => outcome?,
        Either::Right((Err(failure), _)) => return Err(failure),
        Either::Right((Ok(()), collection)) => collection.await?,
    }
    settle(bot).await
}

/// A server hands an item to whoever comes close, so a walk that is blocked short of it may still do.
async fn step_onto(bot: &Player, entity: EntityId) -> Outcome {
    match bot.walk(Goal::Near(bot.living(entity)?.position, 0.0)).await {
        Err(failure) if failure.cause == cause::BLOCKED => Ok(()),
        outcome => outcome,
    }
}

async fn collection(bot: &Player, EntityId(id): EntityId) -> Outcome {
    let answer = bot
        .answer(PATIENCE)
        .on::<Collected>(move |collected, _, link| {
            if collected.item() != id {
                None
            } else if is_own(collected.collector(), link) {
                Some(Ok(()))
            } else {
                Some(Err(Failure::new(cause::GONE, "someone else picked it up")))
            }
        })
        .when(sent_away)
        .when(move |_, link| link.living(id).err().map(Err))
        .await?;
    let ignored = "the item was not picked up; it is out of reach, or the inventory is full";
    answer.unwrap_or_else(|| Err(Failure::denied(ignored)))
}
