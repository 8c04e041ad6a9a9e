//! Players, mobs and dropped items in view.

use bot_packets::games::minecraft::tables::Tables;
use bot_packets::{Packet, Value, View};
use rustc_hash::FxHashMap;

use super::super::text::{component, plain};
use super::{integer, items, raw_number, set_raw};
use crate::world::{Entity, Kind};
use crate::{Link, Position};

/// Before 1.9, places are counted in 32nds of a block.
const EXACT_PLACES_FROM: i32 = 107;
/// Before 1.14 `spawn_entity` has numbers of its own, in which this is a dropped item.
const ONE_NUMBERING_FROM: i32 = 477;
const DROPPED_ITEM: i64 = 2;
const CUSTOM_NAME_KEY: i64 = 2;
/// The metadata key of a living thing's health, from each of these protocol numbers on.
const HEALTH_KEYS: [(i32, i64); 4] = [(755, 9), (477, 8), (210, 7), (0, 6)];
const HURT_STATUS: i64 = 2;
const DEATH_STATUS: i64 = 3;
const HURT_ANIMATION: i64 = 1;
const MAX_PLAYERS: usize = 100_000;
const LONGEST_NAME: usize = 64;

#[derive(Default)]
pub(super) struct Entities {
    /// By UUID, from the player list.
    player_names: FxHashMap<u128, Box<str>>,
    /// The ids of players that came into view before the list named them.
    unnamed: FxHashMap<u128, i64>,
    /// Who is behind the loss of health that comes next.
    pub own_attacker: Option<i64>,
}

fn uuid_of(value: Value) -> Option<u128> {
    Some(uuid::Uuid::try_parse(value.as_str()?).ok()?.as_u128())
}

fn shifted(
    from: Position,
    packet: &Packet,
    names: [&str; 3],
    unit: f64,
    is_relative: impl Fn(&str) -> bool,
) -> Position {
    let axis = |name, old: f64| {
        let given = packet.get(name).as_f64().filter(|it| it.is_finite()).unwrap_or_default() * unit;
        if is_relative(name) { old + given } else { given }
    };
    let z = Some(axis(names[2], from.z.unwrap_or_default()));
    Position { x: axis(names[0], from.x), y: axis(names[1], from.y), z, ..from }
}

impl Entities {
    pub fn heard(&mut self, packet: &Packet, tables: &Tables, link: &mut Link) {
        let (id, number) = (integer(**packet, "entityId"), link.protocol().manifest.number.unwrap_or_default());
        let [unit, step_unit] = if number < EXACT_PLACES_FROM { [1.0 / 32.0; 2] } else { [1.0, 1.0 / 4096.0] };
        let placed =
            |from| shifted(from, packet, ["x", "y", "z"], unit, |axis| packet.get("flags").get(axis).is_true());
        let is_own = link.world().is_some_and(|world| world.status.id == Some(id));
        match &*packet.def.name {
            "rel_entity_move" | "entity_move_look" => {
                link.moved(id, |at| *at = shifted(*at, packet, ["dX", "dY", "dZ"], step_unit, |_| true));
            }
            "entity_teleport" | "sync_entity_position" => link.moved(id, |at| *at = placed(*at)),
            "spawn_entity" | "spawn_entity_living" | "named_entity_spawn" if !is_own => {
                let mut entity =
                    Entity { id, position: placed(Position::default()), ..self.spawned(packet, number, tables) };
                describe(&mut entity, packet, number, tables);
                link.appear(entity);
            }
            "entity_metadata" => {
                let entity = link.world_mut().and_then(|world| world.entity_mut(id));
                entity.into_iter().for_each(|entity| describe(entity, packet, number, tables));
            }
            "entity_destroy" => {
                packet.get("entityIds").children().filter_map(Value::as_i64).for_each(|id| link.vanish(id))
            }
            "destroy_entity" => link.vanish(id),
            "entity_status" if integer(**packet, "entityStatus") == DEATH_STATUS => {
                link.world_mut().and_then(|world| world.entity_mut(id)).into_iter().for_each(|it| it.dead = true);
            }
            "entity_status" if integer(**packet, "entityStatus") == HURT_STATUS && !is_own => {
                link.damaged(id, None, None)
            }
            "animation" if integer(**packet, "animation") == HURT_ANIMATION && !is_own => link.damaged(id, None, None),
            "damage_event" => {
                // Its id plus one, or 0 for nobody.
                let attacker = Some(integer(**packet, "sourceCauseId") - 1).filter(|&id| id >= 0);
                if is_own { self.own_attacker = attacker } else { link.damaged(id, None, attacker) }
            }
            "player_info" => {
                packet.get("data").children().for_each(|entry| self.listed(entry, packet.get("action"), link))
            }
            "player_remove" => {
                packet.get("players").children().filter_map(uuid_of).for_each(|it| drop(self.player_names.remove(&it)));
            }
            _ => {}
        }
    }

    fn listed(&mut self, entry: Value, action: Value, link: &mut Link) {
        let Some(uuid) = uuid_of(entry.get("uuid")) else { return };
        let name = entry.get("name").as_str().or(entry.get("player").get("name").as_str());
        if action.as_str() == Some("remove_player") {
            self.player_names.remove(&uuid);
        } else if let Some(name) = name.filter(|it| it.len() <= LONGEST_NAME && self.player_names.len() < MAX_PLAYERS) {
            self.player_names.insert(uuid, name.into());
            let entity = self.unnamed.remove(&uuid).and_then(|id| link.world_mut()?.entity_mut(id));
            entity.into_iter().for_each(|entity| entity.name = name.into());
        }
    }

    fn spawned(&mut self, packet: &Packet, number: i32, tables: &Tables) -> Entity {
        let is_object = packet.def.name == "spawn_entity" && number < ONE_NUMBERING_FROM;
        let (species, is_hostile) = match packet.get("type").as_i64() {
            None => ("player", false),
            Some(DROPPED_ITEM) if is_object => ("item", false),
            Some(id) => tables.name(if is_object { "objects" } else { "entities" }, id).unwrap_or(("unknown", false)),
        };
        let kind = match species {
            "player" => Kind::Player,
            "item" => Kind::Item,
            "villager" | "wandering_trader" => Kind::Npc,
            _ if is_hostile => Kind::Monster,
            _ => Kind::Other,
        };
        let uuid = ["playerUUID", "entityUUID", "objectUUID"]
            .map(|name| packet.get(name))
            .into_iter()
            .find(|it| !it.is_null());
        let player = uuid.and_then(uuid_of).filter(|_| kind == Kind::Player);
        let listed = player.and_then(|uuid| self.player_names.get(&uuid));
        let is_awaited = listed.is_none() && self.unnamed.len() < MAX_PLAYERS;
        self.unnamed.extend(player.filter(|_| is_awaited).map(|uuid| (uuid, integer(**packet, "entityId"))));
        let raw = vec![("type", species.into()), ("uuid", uuid.and_then(Value::as_str).into())];
        Entity { kind, name: listed.map_or(species, |name| name).into(), raw, ..Entity::default() }
    }
}

/// Takes what a packet's metadata says of an entity's name, health or item.
fn describe(entity: &mut Entity, packet: &Packet, number: i32, tables: &Tables) {
    let health_key = HEALTH_KEYS.iter().find(|it| number >= it.0).map(|it| it.1);
    for (key, value) in packet.get("metadata").children().map(|entry| (entry.get("key").as_i64(), entry.get("value"))) {
        if entity.kind == Kind::Item {
            let Some(item) = items::read(value, 0, tables) else { continue };
            entity.name = item.name;
            set_raw(&mut entity.raw, "count", item.count);
        } else if key == Some(CUSTOM_NAME_KEY) && entity.kind != Kind::Player {
            let name = Some(plain(&component(value))).filter(|name| !name.is_empty());
            entity.name = name.unwrap_or(std::mem::take(&mut entity.name));
        } else if let (true, View::F32(health)) = (key == health_key, value.view()) {
            // Servers seldom say what full health is, so the most that was seen stands for it.
            let (health, most) = (f64::from(health), raw_number(&entity.raw, "maxHealth").unwrap_or_default());
            entity.health = Some(if health > 0.0 { health / most.max(health) } else { 0.0 });
            set_raw(&mut entity.raw, "health", health);
            set_raw(&mut entity.raw, "maxHealth", most.max(health));
        }
    }
}
