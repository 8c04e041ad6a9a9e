//! `deposit`, `withdraw` and `drop`

use super::Player;
use super::wanted::Wanted;
use super::window_in_use::{Destination, WindowInUse};
use crate::games::minecraft::world::{Inventory, WindowKind};
use crate::kit::verbs::{BlockPlace, Container, Deposit, DropItems, Withdraw};
use crate::{Failure, Outcome, Verb};

async fn open<V: Verb>(bot: &Player, container: Container) -> Outcome<WindowInUse<'_>> {
    let window = match container {
        Container::Block(BlockPlace(cell)) => WindowInUse::of_block::<V>(bot, cell).await?,
        Container::Entity(entity) => WindowInUse::of_entity::<V>(bot, entity).await?,
    };
    if window.look(Inventory::window_kind)? != WindowKind::Storage {
        let name = V::SPEC.name;
        return Err(Failure::denied(format!("`{name}` needs a chest or the like; in other windows, use `click`")));
    }
    Ok(window)
}

pub(super) async fn deposit(bot: &Player, Deposit { at, item, count }: Deposit) -> Outcome<i64> {
    let window = open::<Deposit>(bot, at).await?;
    let wanted = item.map_or(Ok(Wanted::Anything), |item| Wanted::carried(bot, &item))?;
    let carried = window.look(Inventory::carried_slots)?;
    let there = window.look(|inventory| wanted.count(inventory, carried.clone()))?;
    let amount = wanted.amount(count.map(|count| count.0), there, "the bot")?;
    let moved = window.transfer(&wanted, carried.clone(), Destination::Slots(0..carried.start), amount).await?;
    if moved < amount {
        return Err(Failure::denied(format!("the container is full: {moved} of {amount} {wanted} went in")));
    }
    Ok(moved)
}

pub(super) async fn withdraw(bot: &Player, Withdraw { at, item, count }: Withdraw) -> Outcome<i64> {
    let wanted = item.map_or(Ok(Wanted::Anything), |item| Wanted::of(bot, &item))?;
    let window = open::<Withdraw>(bot, at).await?;
    let carried = window.look(Inventory::carried_slots)?;
    let stored = 0..carried.start;
    let left = || window.look(|inventory| wanted.count(inventory, stored.clone()));
    let amount = wanted.amount(count.map(|count| count.0), left()?, "the container")?;
    let moved = window.transfer(&wanted, stored.clone(), Destination::Slots(carried), amount).await?;
    if moved < amount && left()? > 0 {
        return Err(Failure::denied(format!("the inventory is full: {moved} of {amount} {wanted} came out")));
    }
    // Someone else may have taken the rest meanwhile.
    wanted.amount(count.map(|count| count.0), moved, "the container")
}

pub(super) async fn drop(bot: &Player, DropItems { item, count }: DropItems) -> Outcome<i64> {
    let wanted = Wanted::of(bot, &item)?;
    let window = WindowInUse::own::<DropItems>(bot).await?;
    let slots = window.look(|inventory| match wanted {
        Wanted::Slot(_) => 1..inventory.slot_count(),
        // A name leaves the armour on.
        _ => inventory.carried_slots().start..inventory.slot_count(),
    })?;
    let there = window.look(|inventory| wanted.count(inventory, slots.clone()))?;
    let amount = wanted.amount(count.map(|count| count.0), there, "the bot")?;
    window.transfer(&wanted, slots, Destination::Ground, amount).await
}
