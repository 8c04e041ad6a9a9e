//! The verbs for what a bot carries.

use super::{Container, UseTarget};
use crate::bot::verb::bot_verb;
use crate::world::Item;
use crate::{Bot, Call, Count, EntityId, Failure, ItemChoice, Outcome, VerbOutput, cause};

crate::verb! {
    /// Uses a carried item, on a target if it needs one.
    pub struct UseItem = use_item(item: ItemChoice, target: Option<UseTarget> = None) {} -> ()
}

impl Bot {
    /// Uses a carried item.
    pub fn use_item(&self, item: impl Into<ItemChoice>) -> Call<'_, UseItem> {
        self.perform(UseItem { item: item.into(), target: None })
    }

    /// Uses a carried item on an entity or on another item.
    pub fn use_item_on(&self, item: impl Into<ItemChoice>, target: impl Into<UseTarget>) -> Call<'_, UseItem> {
        self.perform(UseItem { item: item.into(), target: Some(target.into()) })
    }
}

impl UseItem {
    /// For games whose items take no target, so that none is used up on the wrong one.
    pub fn refuse_target(&self) -> Outcome {
        match self.target {
            Some(_) => Err(Failure::new(cause::UNSUPPORTED, "`use_item` takes no target in this game")),
            None => Ok(()),
        }
    }
}

bot_verb! {
    /// Wears or wields a carried item, and gives it. What it replaces goes into the inventory. Nothing changes if it
    /// is worn already.
    pub struct Equip = equip(item: ItemChoice) { off_hand: bool = false } -> Item
}

bot_verb! {
    /// Takes off what is worn, or puts away what is in a hand. Nothing changes if the item is only carried.
    pub struct Unequip = unequip(item: ItemChoice) {} -> ()
}

bot_verb! {
    /// What the bot wears and holds. Each item says where, as `raw.equipped`.
    pub struct Equipment = equipment() {} -> Vec<Item>, outlives_death: true, only_looks: true
}

bot_verb! {
    /// Walks up to a chest or a keeper and puts items in: by default all of that name, and without a name all that the
    /// bot carries. It gives their number.
    pub struct Deposit = deposit(at: Container, item: Option<ItemChoice> = None, count: Option<Count> = None) {} -> i64
}

bot_verb! {
    /// Walks up to a chest or a keeper and takes items out: by default all of that name, and without a name all that
    /// it holds. It gives their number.
    pub struct Withdraw = withdraw(at: Container, item: Option<ItemChoice> = None, count: Option<Count> = None) {} -> i64
}

bot_verb! {
    /// Throws carried items on the ground, by default all of that name. It gives their number.
    pub struct DropItems = drop(item: ItemChoice, count: Option<Count> = None) {} -> i64
}

bot_verb! {
    /// Sells carried items to an NPC, by default all of that name. What is worn is never sold.
    pub struct Sell = sell(npc: EntityId, item: ItemChoice, count: Option<Count> = None) {} -> Sold
}

/// What [`Sell`] has parted with, and got for it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Sold {
    /// The item's whole name.
    pub name: String,
    /// How many the NPC took.
    pub count: i64,
    /// What it paid for all of them.
    pub gold: i64,
}

impl VerbOutput for Sold {
    const LUA_TYPE: &'static str = "{ name: string, count: integer, gold: integer }";
}

bot_verb! {
    /// Has an NPC mend all the damaged gear that it will, for no more than `max_cost`. It gives the number of items.
    pub struct Repair = repair(npc: EntityId) { max_cost: Option<i64> = None } -> i64
}
