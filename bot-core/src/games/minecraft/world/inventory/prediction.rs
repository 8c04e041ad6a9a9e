//! The game's rules for what a click does.

use std::ops::Range;

use super::layout::Kind;
use super::{ARMOUR, CARRIED, HOTBAR, Inventory, Stack};
use crate::games::minecraft::release::V1_12;

/// The slot of a click beside the window, which drops what is on the cursor.
pub const OUTSIDE: i64 = -999;

#[derive(Clone, Copy)]
pub enum ClickKind {
    /// Takes, puts down or exchanges a stack; the right button takes half, or puts down one.
    Plain { right: bool },
    /// Moves a stack to the other part of the window.
    Shift { right: bool },
    /// Exchanges the slot with the one that is in the hand.
    SwapWithHeld,
}

impl ClickKind {
    pub const LEFT: ClickKind = ClickKind::Plain { right: false };
}

pub(super) struct Change {
    pub slot: i64,
    pub stack: Option<Stack>,
}

pub(super) struct Prediction<'a> {
    inventory: &'a Inventory,
    pub changes: Vec<Change>,
    pub cursor: Option<Stack>,
    /// What a click says of itself before 1.17.
    pub clicked: Option<Stack>,
    /// False if it may have effects that only the server knows, such as a recipe's result.
    pub is_complete: bool,
}

impl<'a> Prediction<'a> {
    pub fn of(inventory: &'a Inventory, slot: i64, kind: ClickKind) -> Prediction<'a> {
        let is_storage = inventory.layout().kind == Kind::Storage;
        let mut prediction = Prediction {
            inventory,
            changes: Vec::new(),
            cursor: inventory.cursor.clone(),
            clicked: None,
            is_complete: is_storage || !(0..inventory.layout().size).contains(&slot),
        };
        match kind {
            ClickKind::Plain { right } | ClickKind::Shift { right } if slot == OUTSIDE => prediction.let_go(right),
            ClickKind::Plain { right } => prediction.plain(slot, right),
            ClickKind::Shift { .. } => {
                prediction.is_complete = is_storage;
                prediction.shift(slot);
            }
            ClickKind::SwapWithHeld => prediction.swap(slot),
        }
        prediction.use_up_ingredients(slot);
        prediction
    }

    fn set(&mut self, slot: i64, stack: Option<Stack>) {
        if self.inventory.stack(slot) != stack.as_ref() {
            self.changes.push(Change { slot, stack });
        }
    }

    fn let_go(&mut self, only_one: bool) {
        self.cursor = self.cursor.take().filter(|_| only_one).and_then(|held| held.with_count(held.count - 1));
    }

    fn plain(&mut self, slot: i64, right: bool) {
        let there = self.inventory.stack(slot);
        self.clicked = there.cloned();
        let is_result = self.inventory.layout().result() == Some(slot);
        match (there, self.cursor.clone()) {
            (None, None) => {}
            (Some(there), None) => {
                let is_divisible = !is_result || self.inventory.layout().kind == Kind::Furnace;
                let taken = if right && is_divisible { (there.count + 1) / 2 } else { there.count };
                self.cursor = there.with_count(taken);
                self.set(slot, there.with_count(there.count - taken));
            }
            (Some(there), Some(held)) if is_result => {
                if held.is_like(there) && held.count + there.count <= held.limit() {
                    self.cursor = held.with_count(held.count + there.count);
                    self.set(slot, None);
                }
            }
            (Some(there), Some(held)) if !held.is_like(there) => {
                if held.count <= self.inventory.capacity(slot, &held) {
                    self.cursor = Some(there.clone());
                    self.set(slot, Some(held));
                }
            }
            (_, Some(held)) => {
                let put = self.add(slot, &held, if right { 1 } else { held.count });
                self.cursor = held.with_count(held.count - put);
            }
        }
    }

    /// Puts up to `most` of `stack` into a slot, and returns how many have gone in.
    fn add(&mut self, slot: i64, stack: &Stack, most: i64) -> i64 {
        let added = self.inventory.room(slot, stack).min(most);
        if added > 0 {
            let there = self.inventory.stack(slot).map_or(0, |there| there.count);
            self.set(slot, stack.with_count(there + added));
        }
        added
    }

    fn shift(&mut self, slot: i64) {
        let Some(stack) = self.inventory.stack(slot) else { return };
        let targets = self.shift_targets(slot, stack);
        let mut left = stack.count;
        for &target in targets.iter().filter(|&&target| self.inventory.stack(target).is_some()) {
            left -= self.add(target, stack, left);
        }
        if let Some(&empty) = targets.iter().find(|&&target| self.inventory.stack(target).is_none()) {
            left -= self.add(empty, stack, left);
        }
        self.set(slot, stack.with_count(left));
        // From 1.12 a click that leaves nothing behind names no stack.
        if left < stack.count && (left > 0 || self.inventory.release < V1_12) {
            self.clicked = Some(stack.clone());
        }
    }

    /// The slots that a shift-click tries, in order.
    fn shift_targets(&self, slot: i64, stack: &Stack) -> Vec<i64> {
        let inventory = self.inventory;
        let layout = inventory.layout();
        let carried = inventory.carried_slots();
        if !carried.contains(&slot) {
            let starts_at_the_end = layout.kind == Kind::Storage || layout.result() == Some(slot);
            return if starts_at_the_end { carried.rev().collect() } else { carried.collect() };
        }
        if layout.kind == Kind::Storage {
            return (0..layout.size).collect();
        }
        let is_free = |&worn_at: &i64| worn_at < inventory.slot_count() && inventory.stack(worn_at).is_none();
        if let Some(worn_at) = stack.worn_at().filter(|_| !inventory.has_open_window()).filter(is_free) {
            return vec![worn_at];
        }
        let hotbar_start = carried.start + HOTBAR.start - CARRIED.start;
        if slot < hotbar_start {
            (hotbar_start..carried.end).collect()
        } else {
            (carried.start..hotbar_start).collect()
        }
    }

    fn swap(&mut self, slot: i64) {
        let Some(held_slot) = self.inventory.slot_of(self.inventory.held_slot) else { return };
        let held = self.inventory.held();
        if held.is_none_or(|held| held.count <= self.inventory.capacity(slot, held)) {
            self.set(held_slot, self.inventory.stack(slot).cloned());
            self.set(slot, held.cloned());
        }
    }

    fn use_up_ingredients(&mut self, slot: i64) {
        let layout = self.inventory.layout();
        if layout.result() != Some(slot) || self.changes.is_empty() {
            return;
        }
        for cell in 1..=layout.grid_width().pow(2) {
            self.set(cell, self.inventory.stack(cell).and_then(|stack| stack.with_count(stack.count - 1)));
        }
    }
}

impl Inventory {
    /// How many of a stack's kind an empty slot would take.
    fn capacity(&self, slot: i64, stack: &Stack) -> i64 {
        if self.layout().result() == Some(slot) {
            0
        } else if self.open.is_none() && ARMOUR.contains(&slot) {
            i64::from(stack.worn_at() == Some(slot))
        } else {
            stack.limit()
        }
    }

    /// How many more of a stack's kind a slot takes.
    pub fn room(&self, slot: i64, stack: &Stack) -> i64 {
        match self.stack(slot) {
            None => self.capacity(slot, stack),
            Some(there) if there.is_like(stack) => (self.capacity(slot, stack) - there.count).max(0),
            Some(_) => 0,
        }
    }

    /// How many more of a stack's kind the bot can carry.
    pub fn room_for(&self, stack: &Stack) -> i64 {
        self.carried_slots().map(|slot| self.room(slot, stack)).sum()
    }

    /// The one of these slots that is best for more of a stack's kind: one that has some already, or else an empty one.
    pub fn slot_with_room(&self, slots: Range<i64>, stack: &Stack) -> Option<i64> {
        slots.filter(|&slot| self.room(slot, stack) > 0).min_by_key(|&slot| self.stack(slot).is_none())
    }
}
