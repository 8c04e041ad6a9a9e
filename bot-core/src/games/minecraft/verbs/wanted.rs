//! Which stacks a script means by an item or a name.

use std::ops::Range;

use bot_packets::games::minecraft::tables::Tables;

use super::Player;
use crate::games::minecraft::world::{Inventory, Stack};
use crate::world::is_named;
use crate::{Failure, ItemChoice, Outcome, cause};

/// A type's whole name means that type alone, so that to drop `stone` is not to drop a `stone_pickaxe`.
pub(super) enum Wanted {
    Anything,
    /// As the open window numbers it.
    Slot(i64),
    Type(String),
    /// A part of a type's name or of a custom name, such as `planks`.
    Part(String),
}

impl Wanted {
    pub fn named(name: &str, tables: &Tables) -> Outcome<Wanted> {
        // A part may lie anywhere in a name, so the stars of a block's pattern such as `*_log` add nothing.
        let part = name.trim_matches('*');
        if part.trim().is_empty() {
            return Err(Failure::script(format!("`{name}` is not an item's name")));
        }
        Ok(match tables.item_named(&name.to_lowercase()) {
            Ok(Some(item)) => Wanted::Type(item.name.clone()),
            Ok(None) => Wanted::Type(name.into()),
            Err(_) => Wanted::Part(part.into()),
        })
    }

    /// An item's id is taken as a slot of the open window.
    pub fn of(bot: &Player, choice: &ItemChoice) -> Outcome<Wanted> {
        match choice {
            ItemChoice::Id(slot) => Ok(Wanted::Slot(*slot)),
            ItemChoice::Name(name) => bot.with(|session, link| Wanted::named(name, &session.tracker(link)?.tables)),
        }
    }

    /// An item's id is taken as a slot of the bot's own window, whichever is open.
    pub fn carried(bot: &Player, choice: &ItemChoice) -> Outcome<Wanted> {
        let &ItemChoice::Id(own_slot) = choice else { return Wanted::of(bot, choice) };
        let slot = bot.with(|session, link| Ok(session.tracker(link)?.inventory.slot_of(own_slot)))?;
        let unreachable = || Failure::denied(format!("this window does not show slot {own_slot}; unequip it first"));
        slot.map(Wanted::Slot).ok_or_else(unreachable)
    }

    pub fn is_type(&self, type_name: &str) -> bool {
        match self {
            Wanted::Anything => true,
            Wanted::Slot(_) => false,
            Wanted::Type(name) => type_name == name,
            Wanted::Part(part) => is_named(type_name, part),
        }
    }

    pub fn is(&self, slot: i64, stack: &Stack) -> bool {
        match self {
            Wanted::Slot(wanted) => slot == *wanted,
            Wanted::Part(part) if is_named(stack.name(), part) => true,
            _ => self.is_type(stack.type_name()),
        }
    }

    /// The stacks that it means among these slots, each after its slot.
    pub fn among<'a>(&self, inventory: &'a Inventory, slots: Range<i64>) -> impl Iterator<Item = (i64, &'a Stack)> {
        inventory.stacks(slots).filter(|(slot, stack)| self.is(*slot, stack))
    }

    pub fn count(&self, inventory: &Inventory, slots: Range<i64>) -> i64 {
        self.among(inventory, slots).map(|(_, stack)| stack.count).sum()
    }

    /// How many to move: `asked`, or else all. It fails if `holder` has too few.
    pub fn amount(&self, asked: Option<i64>, there: i64, holder: &str) -> Outcome<i64> {
        let amount = asked.unwrap_or(there);
        if amount <= there && (there > 0 || matches!(self, Wanted::Anything)) {
            return Ok(amount);
        }
        let has = if there == 0 { "no".into() } else { format!("only {there}") };
        Err(Failure::new(cause::NO_ITEM, format!("{holder} has {has} {self}")))
    }
}

impl std::fmt::Display for Wanted {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Wanted::Anything => write!(f, "items"),
            Wanted::Slot(slot) => write!(f, "items in slot {slot}"),
            Wanted::Type(name) | Wanted::Part(name) => write!(f, "`{name}`"),
        }
    }
}
