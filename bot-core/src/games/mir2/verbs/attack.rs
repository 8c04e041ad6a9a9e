//! `attack`

use std::time::Instant;

use super::pace::{Reach, Spot, acted, await_turn, take_aim, towards};
use super::reply::reply_or_silence;
use super::{Mir2Bot, require_life};
use crate::games::mir2::kinds::BOW_RANGE;
use crate::games::mir2::movement::STEP;
use crate::games::mir2::packets::UserLocation;
use crate::games::mir2::session::Mir2Session;
use crate::games::mir2::skills::SLAYING;
use crate::kit::verbs::{Attack, PATIENCE, unanswered};
use crate::{EntityId, Failure, Link, Outcome, Verb, cause};

bot_packets::packets! {
    client Strike = "Attack" { direction: u8 = "Direction", spell: i64 = "Spell" }
    client Shoot = "RangeAttack" {
        direction: u8 = "Direction",
        from: Spot = "Location",
        target: i64 = "TargetID",
        at: Spot = "TargetLocation",
    }
    /// The target is 0 if a wall was in the way.
    server Shot = "RangeAttack" { target: i64 = "TargetID" }
}

/// In place of a spell.
const PLAIN_BLOW: i64 = 0;
/// Each tile takes 11% from the chance to hit, so an archer who may walk does not shoot from the limit.
const BOW: Reach = Reach { limit: BOW_RANGE as f64, wanted: 4.0 };

pub(super) async fn attack(bot: &Mir2Bot, Attack { entity, stay }: Attack) -> Outcome {
    require_life(bot)?;
    if !bot.with(|session, _| Ok(session.tracker().inventory.holds_bow()))? {
        step_up(bot, entity, stay).await?;
        return strike::<Attack>(bot, entity, None).await;
    }
    if shoot(bot, entity, BOW, stay).await? || (!stay && shoot(bot, entity, Reach { wanted: 1.0, ..BOW }, stay).await?)
    {
        return Ok(());
    }
    Err(Failure::new(cause::BLOCKED, "a wall is between the bot and its target"))
}

/// When the bot may strike.
fn next_blow(session: &mut Mir2Session) -> Option<Instant> {
    session.movement.busy_until().max(session.tracker().next_blow)
}

/// Ends when the bot may strike.
pub(super) async fn step_up(bot: &Mir2Bot, target: EntityId, stay: bool) -> Outcome {
    if stay {
        bot.require_near(target, 1.0)?;
    } else {
        bot.approach(target, 1.0).await?;
    }
    await_turn(bot, Some(target), next_blow).await
}

/// Strikes with a skill. Without one the blow is plain, unless the server has granted a slaying one.
pub(super) async fn strike<V: Verb>(bot: &Mir2Bot, target: EntityId, skill: Option<i64>) -> Outcome {
    bot.with(|session, link| {
        session.require_life()?;
        let direction = towards(link.living(target.0)?.position.tile(), session);
        let direction = direction.ok_or_else(|| Failure::denied("the target stands on the bot's own tile"))?;
        let can_slay = &mut session.tracker().skills.can_slay;
        let spell = skill.unwrap_or_else(|| if std::mem::take(can_slay) { SLAYING } else { PLAIN_BLOW });
        link.send(Strike { direction: direction as u8, spell })?;
        // This keeps the pace even if the verb is cancelled before the answer.
        rest(session, link);
        acted(STEP, session, link)
    })?;
    // Nothing else awaited an answer when the blow left, so the first one is the blow's.
    let answer = bot.answer(PATIENCE).on::<UserLocation>(|_, session, link| {
        rest(session, link);
        Some(())
    });
    answer.await?.ok_or_else(unanswered::<V>)
}

/// Returns whether the arrow had a clear line.
async fn shoot(bot: &Mir2Bot, target: EntityId, reach: Reach, stay: bool) -> Outcome<bool> {
    take_aim(bot, target, reach, stay, next_blow).await?;
    bot.with(|session, link| {
        session.require_life()?;
        let at = link.living(target.0)?.position.tile();
        let direction = towards(at, session).map_or(0, |direction| direction as u8);
        let from = session.movement.tile().unwrap_or(at);
        link.send(Shoot { direction, from: from.into(), target: target.0, at: at.into() })?;
        rest(session, link);
        acted(STEP, session, link)
    })?;
    let shot = reply_or_silence(bot, |watch| {
        watch.on::<Shot>(|shot, session, link| {
            rest(session, link);
            Some(Ok(shot.target() != 0))
        })
    });
    shot.await?.explained::<Attack>("the target is dead or out of range")
}

/// Starts the delay between two blows.
fn rest(session: &mut Mir2Session, link: &Link) {
    let tracker = session.tracker();
    tracker.next_blow = Some(link.now() + tracker.vitals.attack_delay(&tracker.inventory));
}
