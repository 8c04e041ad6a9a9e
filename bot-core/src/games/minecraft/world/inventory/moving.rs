//! Moving a number of items with plain clicks, which every server treats alike.

use super::{ClickKind, Inventory, OUTSIDE};
use crate::{Link, Outcome};

const RIGHT: ClickKind = ClickKind::Plain { right: true };

impl Inventory {
    /// Moves `count` items of a stack to a slot that has room for them, or [`OUTSIDE`]. The cursor must be empty.
    pub fn move_items(&mut self, from: i64, to: i64, count: i64, link: &mut Link) -> Outcome {
        let Some(stack) = self.stack(from) else { return Ok(()) };
        // A slot that is filled to the brim takes what it can at one click.
        let fills_target = to != OUTSIDE && self.room(to, stack) == count;
        let is_half_enough = count < stack.count && count <= (stack.count + 1) / 2;
        self.click(from, ClickKind::Plain { right: is_half_enough }, link)?;

        // The right button puts down one at a time, so it is used for the smaller share.
        let surplus = self.cursor().map_or(0, |held| held.count) - count;
        if fills_target {
            self.click(to, ClickKind::LEFT, link)?;
        } else if surplus < count {
            (0..surplus).try_for_each(|_| self.click(from, RIGHT, link))?;
            self.click(to, ClickKind::LEFT, link)?;
        } else {
            (0..count).try_for_each(|_| self.click(to, RIGHT, link))?;
        }
        if self.cursor().is_some() { self.click(from, ClickKind::LEFT, link) } else { Ok(()) }
    }

    /// Puts what is on the cursor among the bot's things, as far as there is room.
    pub fn stow(&mut self, link: &mut Link) -> Outcome {
        while let Some(slot) = self.cursor().and_then(|held| self.slot_with_room(self.carried_slots(), held)) {
            self.click(slot, ClickKind::LEFT, link)?;
        }
        Ok(())
    }

    /// Puts all that a slot holds among the bot's things, if there is room for it. Returns whether the slot is empty.
    pub fn take_out(&mut self, slot: i64, link: &mut Link) -> Outcome<bool> {
        let Some(stack) = self.stack(slot) else { return Ok(true) };
        if self.room_for(stack) < stack.count {
            return Ok(false);
        }
        self.click(slot, ClickKind::LEFT, link)?;
        self.stow(link)?;
        Ok(true)
    }

    /// Takes back what is on the cursor and in the crafting grid, which closing a window would drop on older servers.
    pub fn tidy(&mut self, link: &mut Link) -> Outcome {
        self.stow(link)?;
        for cell in 1..=self.layout().grid_width().pow(2) {
            if self.cursor().is_none() {
                self.take_out(cell, link)?;
            }
        }
        Ok(())
    }
}
