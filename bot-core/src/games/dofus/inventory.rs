//! What the character carries, for bots that track it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Data, Named};
use super::packets::world::{Bag, Carried, ItemMoved, Stack, Ware};
use crate::Link;
use crate::games::fields::{kept, raw_field, set_field};
use crate::world::Item;

/// A server cannot make a bot remember more items than this.
const MAX_CARRIED: usize = 10_000;
/// The field that tells the kind of an item, carried or on the ground.
pub(super) const KIND: &str = "objectGID";
const POSITION: &str = "position";
/// The position of an item that is not worn.
pub(super) const BAG: u8 = 63;
pub(super) const WEAPON_POSITION: u8 = 1;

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

pub(super) fn given<'a>(items: impl IntoIterator<Item = Carried<'a>>, data: &Data, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        put(items, &mut world.inventory, data);
    }
}

/// Each item replaces any that has its id.
pub(super) fn put<'a>(items: impl IntoIterator<Item = Carried<'a>>, list: &mut Vec<Item>, data: &Data) {
    let added: Vec<Item> = items.into_iter().take(MAX_CARRIED).map(|item| carried(item, data)).collect();
    remove(added.iter().map(|item| item.id), list);
    list.extend(added);
    list.truncate(MAX_CARRIED);
}

pub(super) fn moved(packet: ItemMoved, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    let Some(item) = world.inventory.iter_mut().find(|item| item.id == packet.id()) else { return };
    set_field(&mut item.raw, POSITION, packet.position());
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
    if let Some(world) = link.world_mut() {
        remove(ids, &mut world.inventory);
    }
}

pub(super) fn remove(ids: impl IntoIterator<Item = i64>, list: &mut Vec<Item>) {
    let ids: FxHashSet<i64> = ids.into_iter().collect();
    list.retain(|item| !ids.contains(&item.id));
}

pub(super) fn position_of(item: &Item) -> Option<u8> {
    u8::try_from(raw_field(&item.raw, POSITION).as_i64()?).ok()
}

pub(super) fn worn_at(position: u8, link: &Link) -> Option<&Item> {
    link.world()?.inventory.iter().find(|item| position_of(item) == Some(position))
}

pub(super) fn is_in_bag(item: &Item) -> bool {
    position_of(item) == Some(BAG)
}

pub(super) fn kind_of(item: &Item) -> Option<i64> {
    raw_field(&item.raw, KIND).as_i64()
}

/// How many items of a kind the bot has, in all its stacks.
pub(super) fn count_of(kind: Option<i64>, link: &Link) -> i64 {
    link.world().map_or(0, |world| count_among(kind, &world.inventory))
}

pub(super) fn count_among(kind: Option<i64>, stacks: &[Item]) -> i64 {
    stacks.iter().filter(|item| kind_of(item) == kind).map(|item| item.count).fold(0, i64::saturating_add)
}
