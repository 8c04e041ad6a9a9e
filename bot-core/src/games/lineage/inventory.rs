//! What the bot carries.

use super::names::Names;
use super::packets::{CarriedItem, Inventory, ItemAdded, ItemChanged, ItemRemoved};
use crate::Link;
use crate::games::fields::{kept, raw_field};
use crate::world::{Item, World};

/// Adena, the money, which is an item like any other.
const GOLD: &str = "$4";
/// Well above the server's own limit of 180.
const MAX_ITEMS: usize = 1024;

/// The server ends a stack's name with its count.
fn without_count(name: &str, count: i64) -> &str {
    name.strip_suffix(&format!(" ({count})")).filter(|_| count > 1).unwrap_or(name)
}

/// The name of one item of a stack, in the user's words.
pub(super) fn name(stack_name: &str, count: i64, names: &Names) -> String {
    names.resolve(without_count(stack_name, count))
}

/// How many carried items look like this ware. Shops and inventories name an item differently, but draw it alike.
pub(super) fn count_like(ware: &Item, world: &World) -> i64 {
    let icon = raw_field(&ware.raw, "icon");
    world.inventory.iter().filter(|item| raw_field(&item.raw, "icon") == icon).map(|item| item.count).sum()
}

fn item(carried: CarriedItem, names: &Names) -> Item {
    let count = carried.count();
    Item { id: carried.item_id(), name: name(carried.name(), count, names), count, price: None, raw: kept(carried) }
}

fn is_gold(item: &Item) -> bool {
    raw_field(&item.raw, "name").as_str().is_some_and(|name| without_count(name, item.count) == GOLD)
}

/// Changes the inventory, and counts the gold again.
fn edit(link: &mut Link, change: impl FnOnce(&mut Vec<Item>)) {
    let Some(world) = link.world_mut() else { return };
    change(&mut world.inventory);
    world.status.gold = Some(world.inventory.iter().filter(|item| is_gold(item)).map(|item| item.count).sum());
}

pub(super) fn listed(list: Inventory, names: &Names, link: &mut Link) {
    edit(link, |inventory| *inventory = list.items().map(|carried| item(carried, names)).collect());
}

pub(super) fn added(packet: ItemAdded, names: &Names, link: &mut Link) {
    let new = item(packet.item(), names);
    edit(link, |inventory| {
        inventory.retain(|old| old.id != new.id);
        inventory.push(new);
        inventory.truncate(MAX_ITEMS);
    });
}

pub(super) fn changed(packet: ItemChanged, names: &Names, link: &mut Link) {
    let id = packet.item_id();
    edit(link, |inventory| {
        let Some(item) = inventory.iter_mut().find(|item| item.id == id) else { return };
        item.count = packet.count().unwrap_or(item.count);
        item.name = name(packet.name(), item.count, names);
        item.raw.retain(|(field, _)| *field != "name");
        item.raw.push(("name", packet.name().into()));
    });
}

pub(super) fn removed(packet: ItemRemoved, link: &mut Link) {
    let id = packet.item_id();
    edit(link, |inventory| inventory.retain(|item| item.id != id));
}
