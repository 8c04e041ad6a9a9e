//! A window that one verb has to itself, and moves items in.

use std::ops::Range;

use tokio::sync::MutexGuard;

use super::approach::{Approach, approach_block};
use super::confirm::confirm;
use super::use_block::right_click_block;
use super::wanted::Wanted;
use super::{Player, REACH, await_window, interact, require_playing, with_inventory};
use crate::games::minecraft::terrain::Cell;
use crate::games::minecraft::world::{Inventory, OUTSIDE};
use crate::kit::verbs::unanswered;
use crate::{EntityId, Failure, Link, Outcome, Part, Verb};

/// However the verb ends, the bot takes back what it had in the air, and closes the window.
pub(super) struct WindowInUse<'a> {
    pub bot: &'a Player,
    /// The bot's own window until another has opened.
    id: i64,
    /// The verb's failure if the server says nothing.
    silence: Failure,
    _dialogue: MutexGuard<'a, ()>,
    _hands: MutexGuard<'a, ()>,
}

/// Where items are to go.
#[derive(Clone)]
pub(super) enum Destination {
    Slots(Range<i64>),
    Ground,
}

impl<'a> WindowInUse<'a> {
    /// The bot's inventory. Any other window is closed.
    pub async fn own<V: Verb>(bot: &'a Player) -> Outcome<WindowInUse<'a>> {
        let _dialogue = bot.claim(Part::Dialogue).await;
        let _hands = bot.claim(Part::Hands).await;
        require_playing(bot)?;
        let id = with_inventory(bot, |inventory, link| {
            if inventory.has_open_window() {
                inventory.close(link)?;
            }
            Ok(inventory.window_id())
        })?;
        let window = WindowInUse { bot, id, silence: unanswered::<V>(), _dialogue, _hands };
        window.click(Inventory::tidy).await?;
        Ok(window)
    }

    /// Walks up to a block, and opens it.
    pub async fn of_block<V: Verb>(bot: &'a Player, cell: Cell) -> Outcome<WindowInUse<'a>> {
        require_playing(bot)?;
        // The walk comes first, so that the hands are free during it.
        approach_block(bot, cell, Approach::default()).await?;
        let window = WindowInUse::own::<V>(bot).await?;
        right_click_block(bot, cell).await?;
        window.opened::<V>().await
    }

    /// Walks up to an entity, and opens it.
    pub async fn of_entity<V: Verb>(bot: &'a Player, entity: EntityId) -> Outcome<WindowInUse<'a>> {
        require_playing(bot)?;
        bot.approach(entity, REACH).await?;
        let window = WindowInUse::own::<V>(bot).await?;
        interact(bot, entity)?;
        window.opened::<V>().await
    }

    async fn opened<V: Verb>(mut self) -> Outcome<WindowInUse<'a>> {
        await_window::<V>(self.bot).await?;
        self.id = with_inventory(self.bot, |inventory, _| Ok(inventory.window_id()))?;
        let is_open = self.look(Inventory::has_open_window)?;
        if is_open { Ok(self) } else { Err(closed()) }
    }

    /// Fails if the window is gone, since a click would then land in another.
    fn change<T>(&self, act: impl FnOnce(&mut Inventory, &mut Link) -> Outcome<T>) -> Outcome<T> {
        require_playing(self.bot)?;
        with_inventory(self.bot, |it, link| if it.window_id() == self.id { act(it, link) } else { Err(closed()) })
    }

    pub fn look<T>(&self, look: impl FnOnce(&Inventory) -> T) -> Outcome<T> {
        self.change(|inventory, _| Ok(look(inventory)))
    }

    /// Makes some clicks, and waits until the server has handled them.
    pub async fn click<T>(&self, clicks: impl FnOnce(&mut Inventory, &mut Link) -> Outcome<T>) -> Outcome<T> {
        let value = self.change(clicks)?;
        if self.look(Inventory::has_unconfirmed_clicks)? && !confirm(self.bot).await? {
            return Err(self.silence.clone());
        }
        Ok(value)
    }

    /// Moves up to `count` of the wanted items, and returns how many. That is fewer if they or the room run out.
    pub async fn transfer(&self, wanted: &Wanted, from: Range<i64>, to: Destination, count: i64) -> Outcome<i64> {
        let mut moved = 0;
        while moved < count {
            let Some(step) = self.look(|inventory| Step::next(inventory, wanted, &from, &to, count - moved))? else {
                break;
            };
            self.take_step(&step).await?;
            moved += step.count;
        }
        Ok(moved)
    }

    pub async fn take_step(&self, step: &Step) -> Outcome {
        let Some(stack) = self.look(|inventory| inventory.stack(step.from).cloned())? else { return Ok(()) };
        let count_in = |inventory: &Inventory, slot| {
            inventory.stack(slot).filter(|there| there.is_like(&stack)).map_or(0, |there| there.count)
        };
        let had = self.look(|inventory| count_in(inventory, step.to))?;
        self.click(|inventory, link| inventory.move_items(step.from, step.to, step.count, link)).await?;
        // Either end may have changed since, by a hopper, a furnace or an item that was picked up.
        let is_done = self.look(|inventory| {
            let has_left = count_in(inventory, step.from) <= stack.count - step.count;
            let has_come = count_in(inventory, step.to) >= had + step.count;
            inventory.cursor().is_none() && (has_left || has_come)
        })?;
        let refusal = || Failure::denied(format!("the server did not let the bot move `{}`", stack.name()));
        if is_done { Ok(()) } else { Err(refusal()) }
    }
}

impl Drop for WindowInUse<'_> {
    fn drop(&mut self) {
        // A bot that has died or left has no window any more, and a lost connection is reported elsewhere.
        let _ = self.change(|inventory, link| {
            inventory.tidy(link)?;
            inventory.conclude_clicks(true, link);
            inventory.close(link)
        });
    }
}

fn closed() -> Failure {
    Failure::denied("the server has closed the window")
}

/// A move from one slot to another.
pub(super) struct Step {
    pub from: i64,
    pub to: i64,
    pub count: i64,
}

impl Step {
    fn next(inventory: &Inventory, wanted: &Wanted, from: &Range<i64>, to: &Destination, most: i64) -> Option<Step> {
        wanted.among(inventory, from.clone()).find_map(|(from, stack)| {
            let count = stack.count.min(most);
            let Destination::Slots(slots) = to else { return Some(Step { from, to: OUTSIDE, count }) };
            let to = inventory.slot_with_room(slots.clone(), stack)?;
            Some(Step { from, to, count: count.min(inventory.room(to, stack)) })
        })
    }
}
