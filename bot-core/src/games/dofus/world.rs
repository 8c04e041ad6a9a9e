//! The map's actors and items, the character's figures and its inventory, for bots that track them.

use bot_packets::{Packet, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::{Data, Named};
use super::grid::{self, Cell};
use super::number;
use crate::Link;
use crate::games::fields::raw;
use crate::world::{Entity, Item, Kind, Status};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "GameRolePlayShowActorMessage", "GameRolePlayShowMultipleActorsMessage", "GameContextRemoveElementMessage",
    "GameContextRemoveMultipleElementsMessage", "ObjectGroundAddedMessage", "ObjectGroundListAddedMessage",
    "ObjectGroundRemovedMessage", "ObjectGroundRemovedMultipleMessage", "CharacterStatsListMessage",
    "UpdateLifePointsMessage", "CharacterLevelUpMessage", "KamasUpdateMessage", "InventoryContentMessage",
    "ObjectAddedMessage", "ObjectsAddedMessage", "ObjectModifiedMessage", "ObjectQuantityMessage",
    "ObjectsQuantityMessage", "ObjectDeletedMessage", "ObjectsDeletedMessage", "ObjectErrorMessage",
    "NpcDialogCreationMessage", "NpcDialogQuestionMessage", "NpcGenericActionFailureMessage", "LeaveDialogMessage",
    "ExchangeStartOkNpcShopMessage", "ExchangeBuyOkMessage", "ExchangeErrorMessage", "GameContextDestroyMessage",
];

/// An item on the ground has no id. It is given this plus its cell, far below the ids of NPCs and monsters.
const GROUND_IDS: i64 = -1_000_000_000;
const MAX_CARRIED: usize = 10_000;

/// 2.68's numbers for the characteristics that make up life.
const HIT_POINTS: i64 = 0;
const VITALITY: i64 = 11;
const HIT_POINT_LOSS: i64 = 97;

/// The items of a list, or a lone value: many messages have a twin that carries several.
fn each(value: Value) -> impl Iterator<Item = Value> {
    let is_list = matches!(value.view(), bot_packets::View::List(_));
    value.children().filter(move |_| is_list).chain((!is_list && !value.is_null()).then_some(value))
}

/// The field that has one of two names.
fn either<'a>(record: Value<'a>, first: &str, second: &str) -> Value<'a> {
    Some(record.get(first)).filter(|it| !it.is_null()).unwrap_or(record.get(second))
}

/// Something carried or on sale. The latter has no id of its own, and is bought by its kind.
pub(super) fn item(object: Value, data: &Data) -> Item {
    Item {
        id: number(either(object, "objectUID", "objectGID")),
        name: data.name(Named::Item, number(object.get("objectGID"))),
        count: object.get("quantity").as_i64().unwrap_or(1),
        price: object.get("objectPrice").as_i64(),
        raw: raw(object, &["objectGID", "effects"]),
    }
}

fn actor(actor: Value, map: i64, data: &Data) -> Option<Entity> {
    let leader = actor.get("staticInfos").get("mainCreatureLightInfos");
    let (kind, name) = match (actor.get("npcId").as_i64(), actor.get("name").as_str()) {
        _ if !leader.is_null() => {
            (Kind::Monster, data.name(Named::Monster, number(either(leader, "creatureGenericId", "genericId"))))
        }
        (Some(npc), _) => (Kind::Npc, data.name(Named::Npc, npc)),
        (_, Some(name)) if !actor.get("humanoidInfo").is_null() => (Kind::Player, name.into()),
        (_, name) => (Kind::Other, name.unwrap_or_default().into()),
    };
    let position = Cell::new(number(actor.get("disposition").get("cellId")))?.position(map);
    let raw = raw(actor, &["accountId", "npcId", "staticInfos"]);
    Some(Entity { id: number(actor.get("contextualId")), kind, name, position, raw, ..Entity::default() })
}

/// `name` is the one under which the packet was asked for, and `map` the bot's.
pub(super) fn track(name: &str, packet: &Packet, map: i64, data: &Data, link: &mut Link) {
    let own = link.world().and_then(|world| world.status.id);
    let show = |actors: Value, map: i64, link: &mut Link| {
        let entities = each(actors).filter_map(|it| actor(it, map, data));
        entities.filter(|it| Some(it.id) != own).for_each(|entity| link.appear(entity));
    };
    let place = |id: Value, cell: Option<Cell>, link: &mut Link| {
        cell.into_iter().for_each(|cell| link.moved(number(id), |position| *position = cell.position(map)));
    };
    match name {
        "CurrentMapMessage" | "GameContextDestroyMessage" => link.vanish_all(),
        "MapComplementaryInformationsDataMessage" => {
            show(packet.get("actors"), number(packet.get("mapId")), link);
            let area = data.known(Named::Area, number(packet.get("subAreaId")));
            link.world_mut().into_iter().for_each(|world| world.status.map_name = area.clone());
        }
        "GameRolePlayShowActorMessage" | "GameRolePlayShowMultipleActorsMessage" => {
            show(either(packet.fields, "informations", "informationsList"), map, link);
        }
        "GameContextRemoveElementMessage" | "GameContextRemoveMultipleElementsMessage" => {
            each(either(packet.fields, "id", "elementsIds")).for_each(|id| link.vanish(number(id)));
        }
        "GameMapMovementMessage" => {
            let end = packet.get("keyMovements").children().last().and_then(|key| grid::keyed_cell(number(key)));
            place(packet.get("actorId"), end, link);
        }
        "TeleportOnSameMapMessage" => place(packet.get("targetId"), Cell::new(number(packet.get("cellId"))), link),
        "ObjectGroundAddedMessage" | "ObjectGroundListAddedMessage" => {
            let kinds = each(either(packet.fields, "objectGID", "referenceIds")).map(number);
            for (cell, kind) in each(either(packet.fields, "cellId", "cells")).map(number).zip(kinds) {
                let Some(position) = Cell::new(cell).map(|cell| cell.position(map)) else { continue };
                let (name, raw) = (data.name(Named::Item, kind), vec![("objectGID", kind.into())]);
                link.appear(Entity {
                    id: GROUND_IDS + cell,
                    kind: Kind::Item,
                    name,
                    position,
                    raw,
                    ..Entity::default()
                });
            }
        }
        "ObjectGroundRemovedMessage" | "ObjectGroundRemovedMultipleMessage" => {
            each(either(packet.fields, "cell", "cells")).for_each(|cell| link.vanish(GROUND_IDS + number(cell)));
        }
        _ => track_self(name, packet, data, link),
    }
}

fn track_self(name: &str, packet: &Packet, data: &Data, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    let health_before = world.status.health;
    update_status(name, packet, &mut world.status);
    update_inventory(name, packet, data, &mut world.inventory);
    let loss = health_before.zip(world.status.health).map(|(before, after)| before - after);
    if let Some((own, loss)) = world.status.id.zip(loss).filter(|it| it.1 > 0.0) {
        link.damaged(own, Some(loss), None);
    }
}

/// Life and its maximum.
fn life(stats: Value) -> (Option<f64>, Option<f64>) {
    let total = |id| {
        let stat = stats.get("characteristics").children().find(|it| number(it.get("characteristicId")) == id)?;
        let parts = ["total", "base", "additional", "objectsAndMountBonus", "alignGiftBonus", "contextModif"];
        Some(parts.iter().filter_map(|part| stat.get(part).as_f64()).sum::<f64>())
    };
    match total(HIT_POINTS).map(|points| points + total(VITALITY).unwrap_or_default()) {
        Some(most) => (Some(most + total(HIT_POINT_LOSS).unwrap_or_default()), Some(most)),
        None => (stats.get("lifePoints").as_f64(), stats.get("maxLifePoints").as_f64()),
    }
}

fn update_status(name: &str, packet: &Packet, status: &mut Status) {
    match name {
        "CharacterSelectedSuccessMessage" => {
            let infos = packet.get("infos");
            (status.id, status.level) = (infos.get("id").as_i64(), infos.get("level").as_i64());
            status.name = infos.get("name").as_str().map(String::from);
        }
        "CharacterStatsListMessage" => {
            let stats = packet.get("stats");
            (status.health, status.max_health) = life(stats);
            status.gold = stats.get("kamas").as_i64();
            status.raw = raw(stats, &["experience", "experienceNextLevelFloor", "energyPoints"]);
        }
        "UpdateLifePointsMessage" => (status.health, status.max_health) = life(packet.fields),
        "CharacterLevelUpMessage" => status.level = packet.get("newLevel").as_i64(),
        "KamasUpdateMessage" | "InventoryContentMessage" => {
            status.gold = either(packet.fields, "kamasTotal", "kamas").as_i64();
        }
        _ => {}
    }
}

fn update_inventory(name: &str, packet: &Packet, data: &Data, inventory: &mut Vec<Item>) {
    let items = |field| each(packet.get(field)).take(MAX_CARRIED).map(|it| item(it, data));
    let count_of = |it: Value| (number(it.get("objectUID")), number(it.get("quantity")));
    let counts: FxHashMap<i64, i64> = match name {
        "InventoryContentMessage" => return *inventory = items("objects").collect(),
        "ObjectAddedMessage" | "ObjectsAddedMessage" | "ObjectModifiedMessage" => {
            let added: Vec<Item> = items("object").collect();
            let ids: FxHashSet<i64> = added.iter().map(|item| item.id).collect();
            inventory.retain(|old| !ids.contains(&old.id));
            return inventory.extend(added.into_iter().take(MAX_CARRIED - inventory.len()));
        }
        "ObjectQuantityMessage" => FxHashMap::from_iter([count_of(packet.fields)]),
        "ObjectsQuantityMessage" => each(packet.get("objectsUIDAndQty")).map(count_of).collect(),
        "ObjectDeletedMessage" | "ObjectsDeletedMessage" => {
            each(packet.get("objectUID")).map(|id| (number(id), 0)).collect()
        }
        _ => return,
    };
    inventory.iter_mut().for_each(|item| item.count = counts.get(&item.id).copied().unwrap_or(item.count));
    inventory.retain(|item| item.count > 0);
}
