//! What blows, spells and other actions of the body share: getting in reach, waiting for the turn, and aiming.

use std::time::{Duration, Instant};

use super::{Mir2Bot, leave_dialogue};
use crate::games::mir2::session::Mir2Session;
use crate::kit::route::direction_to;
use crate::{Direction, EntityId, Link, Outcome, Session, Tile};

bot_packets::packets! {
    part Spot { x: i32 = "X", y: i32 = "Y" }
}

/// How often a target that keeps moving out of range is followed.
const MAX_CHASES: u32 = 5;

impl From<Tile> for Spot {
    fn from((x, y): Tile) -> Spot {
        Spot { x, y }
    }
}

/// From how far away something can be aimed at a target.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// The server ignores it from further away.
    pub limit: f64,
    /// How near the bot goes if it may walk.
    pub wanted: f64,
}

/// `None` for the bot's own tile.
pub(super) fn towards(tile: Tile, session: &Mir2Session) -> Option<Direction> {
    direction_to(session.movement.tile()?, tile)
}

/// Waits until the time that `turn` gives has come. Fails if the target dies or leaves meanwhile.
///
/// An answer to a step or to a blow can bring the turn forward, so this does not simply sleep.
pub(super) async fn await_turn(
    bot: &Mir2Bot,
    target: Option<EntityId>,
    turn: impl Fn(&mut Mir2Session) -> Option<Instant> + Copy + 'static,
) -> Outcome {
    let require_target = move |link: &Link| target.map_or(Ok(()), |target| link.living(target.0).map(drop));
    loop {
        let (time, now) = bot.with(|session, link| {
            require_target(link)?;
            Ok((turn(session), link.now()))
        })?;
        let Some(time) = time.filter(|&time| time > now) else { return Ok(()) };
        let has_changed = move |session: &mut Mir2Session, link: &mut Link| {
            (require_target(link).is_err() || turn(session) != Some(time)).then_some(())
        };
        bot.answer(time - now).when(has_changed).await?;
    }
}

/// Ends when it is the bot's turn and the target is within reach.
pub(super) async fn take_aim(
    bot: &Mir2Bot,
    target: EntityId,
    reach: Reach,
    stay: bool,
    turn: impl Fn(&mut Mir2Session) -> Option<Instant> + Copy + 'static,
) -> Outcome {
    for _ in 0..MAX_CHASES {
        if stay {
            bot.require_near(target, reach.limit)?;
        } else {
            bot.approach(target, reach.wanted).await?;
        }
        await_turn(bot, Some(target), turn).await?;
        if bot.require_near(target, reach.limit).is_ok() {
            return Ok(());
        }
    }
    bot.require_near(target, reach.limit)
}

/// The bot has sent something that `UserLocation` answers, and that this delay follows.
pub(super) fn acted(delay: Duration, session: &mut Mir2Session, link: &mut Link) -> Outcome {
    session.movement.expect_answer(delay, link.now());
    leave_dialogue(session);
    session.timer(link)
}
