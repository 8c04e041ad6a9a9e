//! `attack`

use std::time::Instant;

use super::{Mir2Bot, leave_dialogue, level, require_life};
use crate::games::mir2::movement::STEP;
use crate::games::mir2::packets::UserLocation;
use crate::games::mir2::session::Mir2Session;
use crate::games::mir2::vitals::attack_delay;
use crate::kit::route::direction_to;
use crate::kit::verbs::{Attack, PATIENCE, unanswered};
use crate::{EntityId, Failure, Link, Outcome, Session};

bot_packets::packets! {
    client Strike = "Attack" { direction: u8 = "Direction", spell: u8 = "Spell" }
}

/// In place of a spell.
const PLAIN_BLOW: u8 = 0;

pub(super) async fn attack(bot: &Mir2Bot, order: Attack) -> Outcome {
    require_life(bot)?;
    if order.stay {
        bot.require_near(order.entity, 1.0)?;
    } else {
        bot.approach(order.entity, 1.0).await?;
    }
    await_turn(bot, order.entity).await?;
    bot.with(|session, link| strike(order.entity, session, link))?;
    // Nothing else awaited an answer when the blow left, so the first one is the blow's.
    let answer = bot.answer(PATIENCE).on::<UserLocation>(|_, session, link| {
        rest(session, link);
        Some(())
    });
    answer.await?.ok_or_else(unanswered::<Attack>)
}

/// When the bot may strike, if not now.
fn next_turn(session: &mut Mir2Session, link: &Link) -> Option<Instant> {
    let busy_until = session.movement.busy_until();
    busy_until.max(session.tracker().next_blow).filter(|&time| time > link.now())
}

/// An answer to a step or to another blow can bring the turn forward, so this does not simply sleep.
async fn await_turn(bot: &Mir2Bot, target: EntityId) -> Outcome {
    loop {
        bot.living(target)?;
        let Some(turn) = bot.with(|session, link| Ok(next_turn(session, link)))? else { return Ok(()) };
        let wait = bot.with(|_, link| Ok(turn.saturating_duration_since(link.now())))?;
        let has_changed = move |session: &mut Mir2Session, link: &mut Link| {
            let is_over = link.living(target.0).is_err() || next_turn(session, link) != Some(turn);
            is_over.then_some(())
        };
        bot.answer(wait).when(has_changed).await?;
    }
}

fn strike(target: EntityId, session: &mut Mir2Session, link: &mut Link) -> Outcome {
    session.require_life()?;
    let place = link.living(target.0)?.position;
    let direction = session.movement.tile().and_then(|here| direction_to(here, (place.x as i32, place.y as i32)));
    let direction = direction.ok_or_else(|| Failure::denied("the target stands on the bot's own tile"))?;
    link.send(Strike { direction: direction as u8, spell: PLAIN_BLOW })?;
    session.movement.expect_answer(STEP, link.now());
    // This keeps the pace even if the verb is cancelled before the answer.
    rest(session, link);
    leave_dialogue(session);
    session.timer(link)
}

/// Starts the delay between two blows.
fn rest(session: &mut Mir2Session, link: &Link) {
    let tracker = session.tracker();
    tracker.next_blow = Some(link.now() + attack_delay(level(link), &tracker.inventory));
}
