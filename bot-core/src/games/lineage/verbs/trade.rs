//! `give`, and the other side of a trade.

use super::stacks::{KEPT, spare_lots};
use super::{PATIENCE_WITH_PLAYERS, Player, answer_unless, answer_within, done_if, pace, pace_at, refusal, request};
use crate::games::fields::raw_field;
use crate::games::lineage::messages::{
    FACES_AWAY, INVENTORY_FULL, NOBODY_IN_FRONT, PARTNER_CANNOT_CARRY, TRADE_DECLINED,
};
use crate::games::lineage::packets::{
    AgreeToTrade, AskToTrade, CancelTrade, PutInTrade, ServerMessage, TradeBegan, TradeEnded, TradeGrew, Turn,
};
use crate::kit::verbs::{Accept, Give, refused, unanswered};
use crate::world::{Item, Kind};
use crate::{Direction, EntityId, Failure, Goal, Outcome, Part, Verb, cause};

const REFUSALS: &[i64] = &[FACES_AWAY, NOBODY_IN_FRONT, TRADE_DECLINED, PARTNER_CANNOT_CARRY, INVENTORY_FULL];

pub(super) async fn give(bot: &Player, Give { player, item, count }: Give) -> Outcome<i64> {
    spare_lots(bot, Some(&item), count)?;
    face(bot, player).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let lots = spare_lots(bot, Some(&item), count)?;
    pace(bot).await?;
    request(bot, AskToTrade {})?;
    cancel_unless_done(bot, hand_over(bot, &lots)).await?;
    Ok(lots.iter().map(|lot| lot.count).sum())
}

/// The two must stand face to face, so the bot goes to the tile that the other looks at.
async fn face(bot: &Player, player: EntityId) -> Outcome {
    let other = bot.living(player)?;
    if other.kind != Kind::Player {
        return Err(Failure::denied("only players trade"));
    }
    let directions = Direction::ALL.len();
    let heading = raw_field(&other.raw, "heading").as_u64().unwrap_or_default() as usize % directions;
    let (east, south) = Direction::ALL[heading].1.offset();
    bot.walk(Goal::To(other.position.shifted(east.into(), south.into()))).await?;
    pace_at(bot, player, |session| session.movement.busy_until).await?;
    let heading = ((heading + directions / 2) % directions) as u8;
    request(bot, Turn { heading })?;
    bot.with(|session, _| {
        session.movement.heading = heading;
        Ok(())
    })
}

async fn hand_over(bot: &Player, lots: &[Item]) -> Outcome {
    begin::<Give>(bot).await?;
    for lot in lots {
        pace(bot).await?;
        request(bot, PutInTrade { item_id: lot.id, count: lot.count })?;
        let answer = answer_unless::<Give, _>(bot, REFUSALS)
            .on::<ServerMessage>(|message, session, _| refusal::<Give, _>(message, KEPT, session))
            .on::<TradeGrew>(|added, _, _| done_if(added.theirs() == 0))
            .on::<TradeEnded>(|_, _, _| Some(Err(called_off::<Give>())))
            .await?;
        answer.unwrap_or_else(|| Err(unanswered::<Give>()))?;
    }
    agree::<Give>(bot).await
}

/// The bot has said yes to a trade. It stands still, since a step would call that off.
pub(super) async fn take_what_is_given(bot: &Player) -> Outcome {
    bot.take_legs()?;
    let steps = async {
        begin::<Accept>(bot).await?;
        agree::<Accept>(bot).await
    };
    cancel_unless_done(bot, steps).await
}

async fn begin<V: Verb>(bot: &Player) -> Outcome {
    let answer = answer_within::<V, _>(bot, PATIENCE_WITH_PLAYERS, REFUSALS)
        .on::<TradeBegan>(|_, _, _| Some(Ok(())))
        .on::<TradeEnded>(|_, _, _| Some(Err(called_off::<V>())))
        .await?;
    answer.unwrap_or_else(|| Err(kept_waiting()))
}

/// It follows an answer of the server's, so it need not wait for its turn.
async fn agree<V: Verb>(bot: &Player) -> Outcome {
    request(bot, AgreeToTrade {})?;
    let answer = answer_within::<V, _>(bot, PATIENCE_WITH_PLAYERS, REFUSALS)
        .on::<TradeEnded>(|end, _, _| Some(if end.cancelled() == 0 { Ok(()) } else { Err(called_off::<V>()) }))
        .await?;
    answer.unwrap_or_else(|| Err(kept_waiting()))
}

/// Calls a trade off when it is dropped, as it is when its verb is stopped or runs out of time.
struct OpenTrade<'a> {
    bot: &'a Player,
    is_done: bool,
}

impl Drop for OpenTrade<'_> {
    fn drop(&mut self) {
        if !self.is_done {
            // A lost connection is reported elsewhere, and ends the trade as well.
            let _ = request(self.bot, CancelTrade {});
        }
    }
}

/// What the bot has put in comes back only once the trade is called off.
async fn cancel_unless_done(bot: &Player, steps: impl Future<Output = Outcome>) -> Outcome {
    let mut trade = OpenTrade { bot, is_done: false };
    let outcome = steps.await;
    trade.is_done = outcome.is_ok();
    if !trade.is_done {
        pace(bot).await?;
    }
    outcome
}

fn called_off<V: Verb>() -> Failure {
    refused::<V>("the trade was called off")
}

fn kept_waiting() -> Failure {
    Failure::new(cause::TIMEOUT, "the other player did not go on with the trade")
}
