//! What the character carries, for bots that track it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Data, Named};
use super::packets::world::{Bag, Carried, Stack, Ware};
use crate::Link;
use crate::games::fields::kept;
use crate::world::Item;

/// A server cannot make a bot remember more items than this.
const MAX_CARRIED: usize = 10_000;

fn carried(item: Carried, data: &Data) -> Item {
    Item { id: item.id(), name: data.name(Named::Item, item.kind()), count: item.count(), price: None, raw: kept(item) }
}

/// Something on sale has no id of its own, and is bought by its kind.
pub(super) fn ware(ware: Ware, data: &Data) -> Item {
    let kind = ware.kind();
    Item { id: kind, name: data.name(Named::Item, kind), count: 1, price: Some(ware.price()), raw: kept(ware) }
}

pub(super) fn listed(bag: Bag, data: &Data, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    world.inventory = bag.items().take(MAX_CARRIED).map(|item| carried(item, data)).collect();
    world.status.gold = Some(bag.kamas());
}

/// Each item replaces any that has its id.
pub(super) fn given<'a>(items: impl IntoIterator<Item = Carried<'a>>, data: &Data, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    let added: Vec<Item> = items.into_iter().take(MAX_CARRIED).map(|item| carried(item, data)).collect();
    let ids: FxHashSet<i64> = added.iter().map(|item| item.id).collect();
    world.inventory.retain(|old| !ids.contains(&old.id));
    world.inventory.extend(added);
    world.inventory.truncate(MAX_CARRIED);
}

pub(super) fn recounted<'a>(stacks: impl IntoIterator<Item = Stack<'a>>, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    let counts: FxHashMap<i64, i64> = stacks.into_iter().map(|stack| (stack.id(), stack.count())).collect();
    for item in &mut world.inventory {
        if let Some(&count) = counts.get(&item.id) {
            item.count = count;
        }
    }
    world.inventory.retain(|item| item.count > 0);
}

pub(super) fn deleted(ids: impl IntoIterator<Item = i64>, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    let ids: FxHashSet<i64> = ids.into_iter().collect();
    world.inventory.retain(|item| !ids.contains(&item.id));
}
