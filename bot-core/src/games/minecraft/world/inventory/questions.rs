//! What verbs ask of the inventory.

use std::ops::Range;

use super::{CARRIED, CARRIED_COUNT, Inventory, OWN_WINDOW, Stack, WindowKind, own_place};
use crate::games::minecraft::release;
use crate::world::Item;

impl Inventory {
    /// Of the open window, or else of the bot's own.
    pub fn window_id(&self) -> i64 {
        self.open.as_ref().map_or(OWN_WINDOW, |open| open.id)
    }

    pub fn has_open_window(&self) -> bool {
        self.open.is_some()
    }

    pub fn window_kind(&self) -> WindowKind {
        self.layout().kind
    }

    /// Of the crafting grid, or 0.
    pub fn grid_width(&self) -> i64 {
        self.layout().grid_width()
    }

    pub fn stack(&self, slot: i64) -> Option<&Stack> {
        self.get(self.place(slot)?)
    }

    /// What these slots hold, each stack after its slot.
    pub fn stacks(&self, slots: Range<i64>) -> impl Iterator<Item = (i64, &Stack)> {
        slots.filter_map(|slot| Some((slot, self.stack(slot)?)))
    }

    pub fn own_stack(&self, own_slot: i64) -> Option<&Stack> {
        self.get(own_place(own_slot)?)
    }

    /// What is in the main hand.
    pub fn held(&self) -> Option<&Stack> {
        self.own_stack(self.held_slot)
    }

    pub fn cursor(&self) -> Option<&Stack> {
        self.cursor.as_ref()
    }

    pub fn offers(&self) -> Option<&[Item]> {
        self.open.as_ref()?.offers.as_deref()
    }

    /// How many of that name the bot carries.
    pub fn count(&self, name: &str) -> i64 {
        let stacks = self.carried_slots().filter_map(|slot| self.stack(slot));
        stacks.filter(|stack| stack.name() == name).map(|stack| stack.count).sum()
    }

    /// The slots of the backpack, and then of the hotbar.
    pub fn carried_slots(&self) -> Range<i64> {
        let first = self.layout().size;
        first..first + CARRIED_COUNT
    }

    /// `None` for one that the open window does not have.
    pub fn slot_of(&self, own_slot: i64) -> Option<i64> {
        let is_there = self.open.is_none() || CARRIED.contains(&own_slot);
        is_there.then(|| own_slot - CARRIED.start + self.layout().size)
    }

    pub fn slot_count(&self) -> i64 {
        let has_off_hand = self.open.is_none() && self.release >= release::V1_9;
        self.carried_slots().end + i64::from(has_off_hand)
    }
}
