//! `attack`

use super::{ARMS_LENGTH, Player, answer_unless, done_if, pace_at, request, walk_up_to};
use crate::Outcome;
use crate::games::lineage::packets::{Blow, Strike};
use crate::games::lineage::{PICKS_UP, messages};
use crate::kit::verbs::{Attack, unanswered};

/// The target of a blow that met only air.
const NOBODY: i64 = 0;

/// It claims nothing: the pace keeps blows apart, and no other verb has its answers.
pub(super) async fn attack(bot: &Player, Attack { entity, stay }: Attack) -> Outcome {
    if stay {
        bot.require_near(entity, ARMS_LENGTH)?;
    }
    walk_up_to(bot, entity, ARMS_LENGTH).await?;
    let target = pace_at(bot, entity, |session| session.pace.swing).await?;
    request(bot, Strike { target_id: target.id, x: target.position.x as i64, y: target.position.y as i64 })?;
    bot.with(|session, link| {
        session.pace.swing = Some(link.now() + session.settings.limits.swing);
        Ok(())
    })?;
    let answer = answer_unless::<Attack, _>(bot, &[messages::OVERLOADED])
        .on::<Blow>(move |blow, session, _| {
            let is_own_blow = session.is_own(blow.attacker_id()) && blow.action() != PICKS_UP;
            done_if(is_own_blow && [entity.0, NOBODY].contains(&blow.target_id()))
        })
        .when(move |_, link| link.living(entity.0).err().map(Err))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Attack>()))
}
