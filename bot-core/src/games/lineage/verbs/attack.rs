//! `attack`

use std::time::Instant;

use super::{ARMS_LENGTH, FARTHEST_REACH, Player, answer_unless, pace_at, request, walk_up_to};
use crate::games::fields::raw_field;
use crate::games::lineage::packets::{Blow, Strike};
use crate::games::lineage::session::LineageSession;
use crate::games::lineage::{SWINGS, messages};
use crate::kit::verbs::{Attack, unanswered};
use crate::world::Entity;
use crate::{EntityId, Failure, Link, Outcome, cause};

/// The target of a blow that met only air.
const NOBODY: i64 = 0;
/// The server lets a weapon hit this much beyond its range, so a target that has just stepped away is still struck.
const LEEWAY: f64 = 1.0;
/// The server shows a shot that a wall stops as a miss. After this many in a row the bot closes in.
const MOST_MISSES: u8 = 3;

/// How the last blows have gone.
#[derive(Default)]
pub(super) struct Misses {
    target: i64,
    in_a_row: u8,
}

/// It claims nothing: the pace keeps blows apart, and no other verb has its answers.
pub(super) async fn attack(bot: &Player, Attack { entity, stay }: Attack) -> Outcome {
    let reach = bot.with(|session, link| {
        let misses = &session.character().pace.misses;
        let may_be_hidden = !stay && misses.target == entity.0 && misses.in_a_row >= MOST_MISSES;
        Ok(if may_be_hidden { ARMS_LENGTH } else { weapon_reach(session, link) })
    })?;
    let target = close_in(bot, entity, reach, stay, LEEWAY, |session| session.character().pace.swing).await?;
    request(bot, Strike { target_id: target.id, x: target.position.x as i64, y: target.position.y as i64 })?;
    bot.with(|session, link| {
        session.character().pace.swing = Some(link.now() + session.movement.speed.swing(&session.settings));
        Ok(())
    })?;
    let answer = answer_unless::<Attack, _>(bot, &[messages::OVERLOADED])
        .on::<Blow>(move |blow, session, _| {
            let is_own_blow = session.is_own(blow.attacker_id()) && blow.action() == SWINGS;
            (is_own_blow && [entity.0, NOBODY].contains(&blow.target_id())).then(|| struck(entity, blow, session))
        })
        .when(move |_, link| link.living(entity.0).err().map(Err))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Attack>()))
}

/// Gets within `reach` of an entity and waits for `ready_at`, again if the entity has got over `leeway` further by then.
pub(super) async fn close_in(
    bot: &Player,
    entity: EntityId,
    reach: f64,
    stay: bool,
    leeway: f64,
    ready_at: impl Fn(&mut LineageSession) -> Option<Instant>,
) -> Outcome<Entity> {
    loop {
        if stay {
            bot.require_near(entity, reach)?;
        }
        walk_up_to(bot, entity, reach).await?;
        let was_at = bot.living(entity)?.position;
        let target = pace_at(bot, entity, &ready_at).await?;
        if target.position == was_at || bot.require_near(entity, reach + leeway).is_ok() {
            return Ok(target);
        }
    }
}

fn weapon_reach(session: &LineageSession, link: &Link) -> f64 {
    let mut carried = link.world().into_iter().flat_map(|world| &world.inventory);
    let weapon = carried.find(|item| raw_field(&item.raw, "equipped") == "weapon");
    let by_pose = if session.movement.speed.is_shooting() { FARTHEST_REACH } else { ARMS_LENGTH };
    weapon.and_then(|weapon| raw_field(&weapon.raw, "range").as_f64()).unwrap_or(by_pose).min(FARTHEST_REACH)
}

fn struck(entity: EntityId, blow: Blow, session: &mut LineageSession) -> Outcome {
    if session.movement.speed.is_shooting() && blow.sequence() == 0 {
        return Err(Failure::new(cause::NO_ITEM, "the bot has nothing to shoot"));
    }
    let misses = &mut session.character().pace.misses;
    let before = if misses.target == entity.0 { misses.in_a_row } else { 0 };
    *misses = Misses { target: entity.0, in_a_row: if blow.damage() > 0.0 { 0 } else { before.saturating_add(1) } };
    Ok(())
}
