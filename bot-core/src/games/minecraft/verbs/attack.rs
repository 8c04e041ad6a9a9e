//! `attack`

use super::{Player, REACH, SHORT_PATIENCE, has_left, require_playing, settle};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::entities::{Animation, Damage, EntityStatus, LEFT_CLICK, Strike, Swing};
use crate::games::minecraft::packets::items::MAIN_HAND;
use crate::games::minecraft::world::is_own;
use crate::kit::verbs::Attack;
use crate::{EntityId, Failure, Outcome, Part};

/// A server kicks whoever attacks these.
const FORBIDDEN_TARGETS: &[&str] = &["item", "experience_orb", "xp_orb", "arrow", "spectral_arrow", "trident"];

pub(super) async fn attack(bot: &Player, Attack { entity }: Attack) -> Outcome {
    require_playing(bot)?;
    let target = bot.living(entity)?;
    if raw_field(&target.raw, "type").as_str().is_some_and(|species| FORBIDDEN_TARGETS.contains(&species)) {
        return Err(Failure::denied(format!("`{}` cannot be attacked", target.name)));
    }
    bot.approach(entity, REACH).await?;
    loop {
        bot.pace(|session, link| Some(session.tracker(link).ok()?.blows.next(link.now()))).await?;
        let _hands = bot.claim(Part::Hands).await;
        // Another attack may have had the hands, and the turn, meanwhile.
        if bot.with(|session, link| Ok(session.tracker(link)?.blows.take(link.now())))? {
            strike(bot, entity)?;
            break;
        }
    }

    // Each generation of servers shows a hit in its own way. A miss gets no answer.
    let id = entity.0;
    let hit = bot
        .answer(SHORT_PATIENCE)
        .on::<Damage>(move |damage, _, link| {
            let is_by_bot = damage.attacker().is_some_and(|attacker| is_own(attacker, link));
            (damage.id() == id && is_by_bot).then_some(())
        })
        .on::<EntityStatus>(move |it, _, _| (it.id() == id && (it.is_hurt() || it.has_died())).then_some(()))
        .on::<Animation>(move |it, _, _| (it.id() == id && it.is_hurt()).then_some(()))
        .when(has_left)
        .await?;
    if hit.is_some() {
        settle(bot).await?;
    }
    Ok(())
}

fn strike(bot: &Player, entity: EntityId) -> Outcome {
    require_playing(bot)?;
    let position = bot.living(entity)?.position;
    bot.with(|session, link| {
        session.movement.face(position, link)?;
        session.arm(link);
        link.send(Strike { target: entity.0, mouse: LEFT_CLICK })?;
        link.send(Swing { hand: MAIN_HAND })
    })
}
