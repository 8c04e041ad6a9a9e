//! Buys from a villager, one trade at a time, since a shift-click would spend all that the bot has.

use bot_packets::fields;

use super::actions::{PLAIN_CLICK, SHIFT_CLICK};
use super::world::Inventory;
use crate::world::find_item;
use crate::{Failure, Link, Outcome, cause};

const RESULT_SLOT: i64 = 2;

pub(super) struct Trade {
    name: String,
    /// How many are still to be bought.
    wanted: i64,
    next: Step,
    /// Whether the server has sent its offers, or has answered the last click.
    pub is_answered: bool,
}

/// `had` is how many of the goods the bot carried before this trade.
#[derive(Clone, Copy)]
enum Step {
    Take,
    PutDown {
        had: i64,
    },
    /// Shift-clicks the goods onto a stack of their kind, so that the slot is free again.
    Stack {
        slot: i64,
        had: i64,
    },
}

impl Trade {
    pub fn new(name: &str, wanted: i64, link: &Link) -> Outcome<Trade> {
        match link.protocol().schema.family(bot_packets::Side::Server, "trade_list").next() {
            Some(_) => Ok(Trade { name: name.into(), wanted, next: Step::Take, is_answered: false }),
            None => Err(Failure::new(cause::UNSUPPORTED, "`buy` needs Minecraft 1.14 or later")),
        }
    }

    /// Returns whether all is bought. At any end, closing the window gives the unspent payment back.
    pub fn step(&mut self, inventory: &mut Inventory, link: &mut Link) -> Outcome<bool> {
        let outcome = self.click(inventory, link);
        if outcome != Ok(false) {
            inventory.close(link)?;
        }
        outcome
    }

    fn click(&mut self, inventory: &mut Inventory, link: &mut Link) -> Outcome<bool> {
        let offers =
            inventory.offers().ok_or_else(|| Failure::denied("no offers were shown; it may have nothing to trade"))?;
        let offer = find_item(offers, &self.name).cloned().ok_or_else(|| {
            let names: Vec<_> = offers.iter().map(|offer| &*offer.name).collect();
            Failure::new(cause::NO_ITEM, format!("`{}` is not on offer; there is {}", self.name, names.join(", ")))
        })?;
        let unsold = || Failure::denied(format!("the server did not sell `{}`; can the bot pay for it?", offer.name));
        if !std::mem::take(&mut self.is_answered) {
            return Err(unsold());
        }
        let has = inventory.count(&offer.name);
        let (slot, mode, next) = match self.next {
            Step::Take if self.wanted <= 0 => return Ok(true),
            Step::Take if offer.raw.contains(&("tradeDisabled", true.into())) => {
                return Err(Failure::denied(format!("`{}` is sold out", offer.name)));
            }
            Step::Take => {
                // The server moves the payment into place.
                link.send_named("select_trade", fields! { slot: offer.id })?;
                inventory.free_slot().ok_or_else(|| Failure::denied("the inventory is full"))?;
                (RESULT_SLOT, PLAIN_CLICK, Step::PutDown { had: has })
            }
            Step::PutDown { had } => {
                let slot = inventory.free_slot().ok_or_else(|| Failure::denied("the inventory is full"))?;
                (slot, PLAIN_CLICK, Step::Stack { slot, had })
            }
            Step::Stack { had, .. } if has <= had => return Err(unsold()),
            Step::Stack { slot, had } => {
                self.wanted -= has - had;
                (slot, SHIFT_CLICK, Step::Take)
            }
        };
        self.next = next;
        inventory.click(slot, 0, mode, link).map(|()| false)
    }
}
