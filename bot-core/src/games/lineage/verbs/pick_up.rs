//! `pick_up`

use super::{ARMS_LENGTH, Player, answer_unless, done_if, pace_at, request, walk_up_to};
use crate::games::fields::raw_field;
use crate::games::lineage::messages::{INVENTORY_FULL, NOT_YOURS, TOO_HEAVY, TOO_MUCH_ADENA};
use crate::games::lineage::packets::{Blow, Take};
use crate::kit::verbs::{PickUp, unanswered};
use crate::{Outcome, Part};

pub(super) async fn pick_up(bot: &Player, PickUp { entity }: PickUp) -> Outcome {
    walk_up_to(bot, entity, ARMS_LENGTH).await?;
    // A purchase is refused in the same words, so the two take turns. The hands stay free for a potion.
    let _dialogue = bot.claim(Part::Dialogue).await;
    let item = pace_at(bot, entity, |_| None).await?;
    let count = raw_field(&item.raw, "amount").as_i64();
    request(bot, Take { x: item.position.x as i64, y: item.position.y as i64, object_id: item.id, count })?;
    let answer = answer_unless::<PickUp, _>(bot, &[TOO_HEAVY, TOO_MUCH_ADENA, INVENTORY_FULL, NOT_YOURS])
        .on::<Blow>(move |bow, session, _| done_if(session.is_own(bow.attacker_id()) && bow.target_id() == entity.0))
        .await?;
    if let Some(outcome) = answer {
        return outcome;
    }
    // The item also vanishes just before a success, so only now does that show that somebody else has it.
    bot.living(entity)?;
    Err(unanswered::<PickUp>())
}
