//! What the bot carries.

use super::items::{self, Appraiser};
use super::packets::{CarriedItem, Inventory, ItemAdded, ItemChanged, ItemRemoved};
use crate::Link;
use crate::games::fields::{kept, raw_field, set_field};
use crate::world::{Item, World};

/// Well above the server's own limit of 180.
const MAX_ITEMS: usize = 1024;

/// How many carried items look like this ware. Shops and inventories name an item differently, but draw it alike.
pub(super) fn count_like(ware: &Item, world: &World) -> i64 {
    let icon = raw_field(&ware.raw, "icon");
    world.inventory.iter().filter(|item| raw_field(&item.raw, "icon") == icon).map(|item| item.count).sum()
}

fn item(carried: CarriedItem, appraiser: Appraiser) -> Item {
    let mut raw = kept(carried);
    raw.extend(items::durability(carried.details()).map(|share| ("durability", share.into())));
    appraiser.item(carried.item_id(), carried.count(), raw)
}

/// Changes the inventory, and counts the gold again.
fn edit(link: &mut Link, change: impl FnOnce(&mut Vec<Item>)) {
    let Some(world) = link.world_mut() else { return };
    change(&mut world.inventory);
    let money = world.inventory.iter().filter(|item| raw_field(&item.raw, "money") == true);
    world.status.gold = Some(money.map(|item| item.count).sum());
}

pub(super) fn listed(list: Inventory, appraiser: Appraiser, link: &mut Link) {
    edit(link, |inventory| *inventory = list.items().map(|carried| item(carried, appraiser)).collect());
}

pub(super) fn added(packet: ItemAdded, appraiser: Appraiser, link: &mut Link) {
    let new = item(packet.item(), appraiser);
    edit(link, |inventory| {
        inventory.retain(|old| old.id != new.id);
        inventory.push(new);
        inventory.truncate(MAX_ITEMS);
    });
}

pub(super) fn changed(packet: ItemChanged, appraiser: Appraiser, link: &mut Link) {
    let id = packet.item_id();
    edit(link, |inventory| {
        let Some(item) = inventory.iter_mut().find(|item| item.id == id) else { return };
        item.count = packet.count().unwrap_or(item.count);
        set_field(&mut item.raw, "name", packet.name());
        if let Some(share) = packet.details().and_then(items::durability) {
            set_field(&mut item.raw, "durability", share);
        }
        appraiser.describe(item);
    });
}

pub(super) fn removed(packet: ItemRemoved, link: &mut Link) {
    let id = packet.item_id();
    edit(link, |inventory| inventory.retain(|item| item.id != id));
}

/// The character's level or class is not what it was.
pub(super) fn appraise_again(appraiser: Appraiser, link: &mut Link) {
    for item in link.world_mut().into_iter().flat_map(|world| &mut world.inventory) {
        appraiser.describe(item);
    }
}
