//! `deposit`, `withdraw` and `drop`

use serde_json::Value as Json;

use super::Player;
use super::wanted::Wanted;
use super::window_in_use::{Destination, WindowInUse};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::world::{Inventory, WindowKind};
use crate::games::minecraft::{BlockPlace, WorldBlock};
use crate::world::Entity;
use crate::{Argument, Count, EntityId, Failure, ItemChoice, Outcome, Verb};

bot_verb! {
    /// Walks up to a chest and puts items in: by default all of that name, and without a name all that the bot carries.
    /// It gives their number.
    pub struct Deposit = deposit(at: Container, item: Option<ItemChoice> = None, count: Option<Count> = None) {} -> i64
}

bot_verb! {
    /// Walks up to a chest and takes items out: by default all of that name, and without a name all that it holds. It
    /// gives their number.
    pub struct Withdraw = withdraw(at: Container, item: Option<ItemChoice> = None, count: Option<Count> = None) {} -> i64
}

bot_verb! {
    /// Throws carried items on the ground, by default all of that name. It gives their number.
    pub struct DropItems = drop(item: ItemChoice, count: Option<Count> = None) {} -> i64
}

/// Something that holds items.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// Such as a chest, a barrel or a hopper.
    Block(BlockPlace),
    /// Such as a minecart with a chest, or an NPC that keeps a bank.
    Entity(EntityId),
}

impl From<[i32; 3]> for Container {
    fn from(cell: [i32; 3]) -> Container {
        Container::Block(cell.into())
    }
}

impl From<&WorldBlock> for Container {
    fn from(block: &WorldBlock) -> Container {
        Container::Block(block.into())
    }
}

impl From<&Entity> for Container {
    fn from(entity: &Entity) -> Container {
        Container::Entity(entity.into())
    }
}

impl Argument for Container {
    const LUA_TYPE: &'static str = "Block|Position|number[]|Entity|integer";
    const EXPECTED: &'static str = "block or an entity";

    fn read(value: &Json) -> Option<Container> {
        EntityId::read(value).map(Container::Entity).or_else(|| BlockPlace::read(value).map(Container::Block))
    }
}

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
