//! What the bot carries, and what shops offer.

use bot_packets::{Packet, Value};

use super::names::Names;
use super::{integer, raw, text};
use crate::games::fields::raw_field;
use crate::world::{Item, World};

/// Adena, the money, which is an item like any other.
const GOLD: &str = "$4";
/// Well above the server's own limit of 180.
const MAX_ITEMS: usize = 1024;
const ITEM_FIELDS: &[&str] = &["name", "icon", "use_type", "bless"];

/// The server ends a stack's name with its count.
fn without_count(name: &str, count: i64) -> &str {
    name.strip_suffix(&format!(" ({count})")).filter(|_| count > 1).unwrap_or(name)
}

pub(super) fn name(fields: Value, count: i64, names: &Names) -> String {
    names.resolve(without_count(text(fields, "name"), count))
}

/// How many carried items look like this ware. Shops and inventories name an item differently, but draw it alike.
pub(super) fn count_like(ware: &Item, world: &World) -> i64 {
    world
        .inventory
        .iter()
        .filter(|item| raw_field(&item.raw, "icon") == raw_field(&ware.raw, "icon"))
        .map(|it| it.count)
        .sum()
}

fn item(fields: Value, names: &Names) -> Item {
    let count = fields.get("count").as_i64().unwrap_or(1);
    Item {
        id: integer(fields, "item_id"),
        name: name(fields, count, names),
        count,
        price: fields.get("price").as_i64(),
        raw: raw(fields, ITEM_FIELDS),
    }
}

pub(super) fn ware(fields: Value, names: &Names) -> Item {
    let item = item(fields, names);
    Item { id: fields.get("index").as_i64().unwrap_or(item.id), ..item }
}

pub(super) fn follow(packet: &Packet, names: &Names, world: &mut World) {
    let (inventory, id) = (&mut world.inventory, integer(**packet, "item_id"));
    match &*packet.def.name {
        "S_INVLIST" => *inventory = packet.get("items").children().map(|fields| item(fields, names)).collect(),
        "S_ADDITEM" => {
            inventory.retain(|item| item.id != id);
            inventory.push(item(**packet, names));
            inventory.truncate(MAX_ITEMS);
        }
        "S_DELETEINVENTORYITEM" => inventory.retain(|item| item.id != id),
        "S_ITEMSTATUS" | "S_ITEMNAME" => {
            let Some(item) = inventory.iter_mut().find(|item| item.id == id) else { return };
            item.count = packet.get("count").as_i64().unwrap_or(item.count);
            item.name = name(**packet, item.count, names);
            item.raw.retain(|it| it.0 != "name");
            item.raw.extend(raw(**packet, &["name"]));
        }
        _ => return,
    }
    let is_gold = |item: &&Item| {
        raw_field(&item.raw, "name").as_str().is_some_and(|name| without_count(name, item.count) == GOLD)
    };
    world.status.gold = Some(inventory.iter().filter(is_gold).map(|item| item.count).sum());
}
