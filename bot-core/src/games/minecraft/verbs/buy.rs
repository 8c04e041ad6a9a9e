//! `buy`: one trade at a time, since a shift-click on the result would spend all that the bot has.

use super::{Player, REACH, click_slot, interact, require_playing, sent_away, settle, with_inventory};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::items::{SelectTrade, TradeList};
use crate::games::minecraft::world::{ClickKind, Inventory};
use crate::kit::verbs::{Bought, Buy, PATIENCE};
use crate::world::{Item, find_item};
use crate::{Failure, Outcome, Part, cause};

const RESULT_SLOT: i64 = 2;
const PLAIN_CLICK: ClickKind = ClickKind::Plain { right: false };
const SHIFT_CLICK: ClickKind = ClickKind::Shift { right: false };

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
    while bought.count < order.count.0 {
        let _hands = bot.claim(Part::Hands).await;
        let offer = find_offer(bot, &order.name)?;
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
    let click = async |slot: i64, kind: ClickKind| {
        with_offers(bot, |_| Ok(()))?;
        if click_slot(bot, slot, kind).await? { Ok(()) } else { Err(unsold()) }
    };

    let before = carried()?;
    free_slot(bot)?;
    // The server moves the payment into place.
    bot.with(|_, link| link.send(SelectTrade { index: offer.id }))?;
    click(RESULT_SLOT, PLAIN_CLICK).await?;
    let slot = free_slot(bot)?;
    click(slot, PLAIN_CLICK).await?;
    let gained = carried()? - before;
    if gained <= 0 {
        return Err(unsold());
    }
    // This moves the goods onto a stack of their kind, so that the slot is free again.
    click(slot, SHIFT_CLICK).await?;
    Ok(gained)
}

fn free_slot(bot: &Player) -> Outcome<i64> {
    with_inventory(bot, |inventory, _| inventory.free_slot().ok_or_else(|| Failure::denied("the inventory is full")))
}
