//! `give`, and the steps of a trade that `accept` shares.

use super::offers::{OFFERS_APART, PATIENCE_WITH_PLAYER, await_player};
use super::pace::{acted, await_turn, towards};
use super::reply::{reply, reply_or_silence};
use super::stacks::{portions, set_apart, slot_of};
use super::{Mir2Bot, require_gold, require_life};
use crate::games::fields::raw_field;
use crate::games::mir2::inventory::{BAG, TRADE_SLOTS};
use crate::games::mir2::movement::TURN;
use crate::games::mir2::packets::{GoldLost, ItemOffered, TradeBegun, TradeDone, UserLocation};
use crate::games::mir2::tracker::FACING;
use crate::kit::route::neighbour;
use crate::kit::verbs::{Give, PATIENCE, refused, unanswered};
use crate::world::{Item, Kind};
use crate::{Direction, EntityId, Failure, Goal, ItemChoice, Outcome, Part, Position, Verb, cause};

bot_packets::packets! {
    client Face = "Turn" { direction: u8 = "Direction" }
    client Request = "TradeRequest" {}
    client PutItem = "DepositTradeItem" { from: i64 = "From", to: usize = "To" }
    client PutGold = "TradeGold" { amount: i64 = "Amount" }
    client Lock = "TradeConfirm" { is_locked: bool = "Locked" }
    client Cancel = "TradeCancel" {}
    /// The other player has put something in or taken it out, which unlocks both sides.
    server Changed = "TradeItem" & "TradeGold" {}
    /// With `Unlock` the trade is still open, but somebody has no room for their share.
    server Cancelled = "TradeCancel" { is_still_open: bool = "Unlock" }
}

/// As it is named on the ground.
const GOLD: &str = "gold";

/// A trade that may be open. It is called off unless it is concluded, so that nothing is left lying in it.
pub(super) struct Open<'a> {
    bot: &'a Mir2Bot,
    is_over: bool,
}

enum News {
    Changed,
    Done,
    Cancelled { is_still_open: bool },
}

impl<'a> Open<'a> {
    pub fn new(bot: &'a Mir2Bot) -> Open<'a> {
        Open { bot, is_over: false }
    }

    fn lock(&self) -> Outcome {
        self.bot.with(|_, link| link.send(Lock { is_locked: true }))
    }

    /// Agrees to each change that the other player makes, until they agree too.
    pub async fn conclude<V: Verb>(mut self) -> Outcome {
        loop {
            let news = self.bot.answer(PATIENCE_WITH_PLAYER).on::<Changed>(|_, _, _| Some(News::Changed));
            let news = news.on::<TradeDone>(|_, _, _| Some(News::Done));
            let news = news.on::<Cancelled>(|it, _, _| Some(News::Cancelled { is_still_open: it.is_still_open() }));
            match news.await? {
                Some(News::Changed) => self.lock()?,
                Some(News::Done) => {
                    self.is_over = true;
                    return Ok(());
                }
                Some(News::Cancelled { is_still_open: true }) => {
                    return Err(refused::<V>("one of the two has no room for what they would get"));
                }
                Some(News::Cancelled { is_still_open: false }) => return Err(refused::<V>("the trade was called off")),
                None => return Err(Failure::new(cause::TIMEOUT, "the other player did not confirm the trade")),
            }
        }
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        if !self.is_over {
            // A lost connection is reported elsewhere, and ends the trade as well.
            let _ = self.bot.with(|_, link| link.send(Cancel {}));
        }
    }
}

pub(super) async fn give(bot: &Mir2Bot, order: Give) -> Outcome<i64> {
    require_life(bot)?;
    let player = bot.living(order.player)?;
    if player.kind != Kind::Player {
        return Err(Failure::denied(format!("`{}` is not a player", player.name)));
    }
    if matches!(&order.item, ItemChoice::Name(name) if name.eq_ignore_ascii_case(GOLD)) {
        let all = bot.world(|world| world.status.gold)?.unwrap_or_default();
        let gold = order.count.map_or(all.max(1), |count| count.0);
        require_gold(bot, gold)?;
        return trade(bot, order.player, &player.name, gold, &[]).await;
    }
    let goods = portions(bot, BAG, Some(&order.item), order.count)?;
    let mut given = 0;
    for lot in goods.chunks(TRADE_SLOTS) {
        given += trade(bot, order.player, &player.name, 0, lot).await?;
    }
    Ok(given)
}

/// Returns how much gold or how many items changed hands.
async fn trade(bot: &Mir2Bot, player: EntityId, name: &str, gold: i64, goods: &[Item]) -> Outcome<i64> {
    bot.pace(|session, _| session.tracker().company.next_trade).await?;
    face(bot, player).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let trade = Open::new(bot);
    bot.with(|session, link| {
        session.tracker().company.next_trade = Some(link.now() + OFFERS_APART);
        link.send(Request {})
    })?;
    // The server says nothing when it passes the request on.
    let begun = reply_or_silence(bot, |watch| watch.on::<TradeBegun>(|_, _, _| Some(Ok(())))).await?;
    if begun.answer.is_none() {
        if let Some(notice) = begun.notice {
            return Err(refused::<Give>(notice));
        }
        let yes = bot.answer(PATIENCE_WITH_PLAYER).on::<TradeBegun>(|_, _, _| Some(Ok(())));
        await_player::<Give>(yes, name).await?;
    }
    let given = put_in(bot, gold, goods).await?;
    trade.lock()?;
    trade.conclude::<Give>().await?;
    Ok(given)
}

async fn put_in(bot: &Mir2Bot, gold: i64, goods: &[Item]) -> Outcome<i64> {
    let _hands = bot.claim(Part::Hands).await;
    if gold > 0 {
        bot.with(|_, link| link.send(PutGold { amount: gold }))?;
        reply_or_silence(bot, |watch| watch.on::<GoldLost>(|_, _, _| Some(Ok(())))).await?.required::<Give>()?;
    }
    let mut given = gold;
    for (to, portion) in goods.iter().enumerate() {
        let item = set_apart::<Give>(bot, BAG, portion).await?;
        bot.with(|_, link| link.send(PutItem { from: slot_of(&item), to }))?;
        let result = reply(bot, |watch| watch.on::<ItemOffered>(|it, _, _| Some(Ok(it.transfer().success()))));
        result.await?.granted::<Give>(&format!("`{}` cannot be traded", item.name))?;
        given += item.count;
    }
    Ok(given)
}

/// The two must face each other, so the bot goes to the tile in front of the player and turns round.
async fn face(bot: &Mir2Bot, player: EntityId) -> Outcome {
    let player = bot.living(player)?;
    let facing = raw_field(&player.raw, FACING).as_u64().and_then(|number| Direction::ALL.get(number as usize));
    let tile = player.position.tile();
    let (x, y) = neighbour(tile, facing.map_or(Direction::North, |facing| facing.1));
    bot.walk(Goal::To(Position { x: x.into(), y: y.into(), ..player.position })).await?;
    await_turn(bot, Some(EntityId(player.id)), |session| session.movement.busy_until()).await?;
    bot.with(|session, link| {
        link.send(Face { direction: towards(tile, session).map_or(0, |direction| direction as u8) })?;
        acted(TURN, session, link)
    })?;
    bot.answer(PATIENCE).on::<UserLocation>(|_, _, _| Some(())).await?.ok_or_else(unanswered::<Give>)
}
