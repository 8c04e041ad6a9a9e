//! `buy`: one trade at a time, since a shift-click on the result would spend all that the bot has.

use super::confirm::{click_slot, comes_about, confirm, is_caught_up};
use super::{Player, REACH, SHORT_PATIENCE, interact, require_playing, sent_away, settle, with_inventory};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::items::{SelectTrade, TradeList};
use crate::games::minecraft::world::{ClickKind, Inventory};
use crate::kit::verbs::{Bought, Buy, PATIENCE};
use crate::world::{Item, find_item};
use crate::{Failure, Outcome, Part, cause};

const RESULT_SLOT: i64 = 2;

/// Closes the villager's window however the verb ends, which gives the unspent payment back.
struct ClosesWindow<'a>(&'a Player);

impl Drop for ClosesWindow<'_> {
    fn drop(&mut self) {
        // A bot that has died or left has no window any more, and a lost connection is reported elsewhere.
        let _ = require_playing(self.0).and_then(|()| with_inventory(self.0, Inventory::close));
    }
}

pub(super) async fn buy(bot: &Player, order: Buy) -> Outcome<Bought> {
    if !bot.with(|_, link| Ok(link.has::<TradeList>()))? {
        return Err(Failure::new(cause::UNSUPPORTED, "`buy` needs Minecraft 1.14 or later"));
    }
    require_playing(bot)?;
    bot.approach(order.npc, REACH).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    interact(bot, order.npc)?;
    let _window = ClosesWindow(bot);
    await_offers(bot).await?;

    let mut bought = Bought { name: order.name.clone(), count: 0 };
    let mut spent = 0;
    while bought.count < order.count.0 {
        let _hands = bot.claim(Part::Hands).await;
        let offer = find_offer(bot, &order.name)?;
        // The price may rise with each trade.
        let trades_left = (order.count.0 - bought.count - 1) / offer.count.max(1) + 1;
        order.allow_cost(offer.cost_of(trades_left).map(|cost| cost.saturating_add(spent)))?;
        spent += offer.price.unwrap_or_default();
        bought.count += trade_once(bot, &offer).await?;
        bought.name = offer.name;
    }
    Ok(bought)
}

async fn await_offers(bot: &Player) -> Outcome {
    let answer = bot
        .answer(PATIENCE)
        .when(sent_away)
        .when(|session, link| session.tracker(link).ok()?.inventory.offers().map(|_| Ok(())))
        .await?;
    answer.unwrap_or_else(|| Err(Failure::denied("no offers were shown; it may have nothing to trade")))?;
    settle(bot).await
}

/// Fails if the offers are no longer shown, since a click would then land in another window.
fn with_offers<T>(bot: &Player, look: impl FnOnce(&[Item]) -> Outcome<T>) -> Outcome<T> {
    require_playing(bot)?;
    with_inventory(bot, |inventory, _| {
        look(inventory.offers().ok_or_else(|| Failure::denied("the server has closed the trade"))?)
    })
}

fn find_offer(bot: &Player, name: &str) -> Outcome<Item> {
    with_offers(bot, |offers| match find_item(offers, name) {
        Some(offer) if raw_field(&offer.raw, "tradeDisabled") == true => {
            Err(Failure::denied(format!("`{}` is sold out", offer.name)))
        }
        Some(offer) => Ok(offer.clone()),
        None => {
            let names: Vec<&str> = offers.iter().map(|offer| offer.name.as_str()).collect();
            Err(Failure::new(cause::NO_ITEM, format!("`{name}` is not on offer; there is {}", names.join(", "))))
        }
    })
}

/// Returns how many of the goods it has brought.
async fn trade_once(bot: &Player, offer: &Item) -> Outcome<i64> {
    let carried = || with_inventory(bot, |inventory, _| Ok(inventory.count(&offer.name)));
    let unsold = || Failure::denied(format!("the server did not sell `{}`; can the bot pay for it?", offer.name));

    let before = carried()?;
    with_inventory(bot, |inventory, link| {
        if inventory.carried_slots().all(|slot| inventory.stack(slot).is_some()) {
            return Err(Failure::denied("the inventory is full"));
        }
        link.send(SelectTrade { index: offer.id })
    })?;
    // The server moves the payment into place, and shows the goods with its next tick.
    let name = offer.name.clone();
    let has_goods = move |inventory: &Inventory| inventory.stack(RESULT_SLOT).is_some_and(|it| it.name() == name);
    let patience = if is_caught_up(bot).await? { SHORT_PATIENCE } else { PATIENCE };
    let is_shown = has_goods.clone();
    comes_about(bot, patience, move |inventory| is_shown(inventory) || inventory.offers().is_none()).await?;
    with_offers(bot, |_| Ok(()))?;
    if !with_inventory(bot, |inventory, _| Ok(has_goods(inventory)))? {
        return Err(unsold());
    }

    click_slot(bot, RESULT_SLOT, ClickKind::LEFT).await?;
    with_offers(bot, |_| Ok(()))?;
    with_inventory(bot, Inventory::stow)?;
    confirm(bot).await?;
    let gained = carried()? - before;
    if gained > 0 { Ok(gained) } else { Err(unsold()) }
}
