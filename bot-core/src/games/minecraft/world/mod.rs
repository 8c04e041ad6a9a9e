//! Follows the bot's status, the entities around it and its inventory, for scripts that ask.

mod entities;
mod inventory;
mod items;

use std::sync::Arc;

use bot_packets::Packet;
use bot_packets::games::minecraft::tables::Tables;

use self::entities::Entities;
pub(super) use self::inventory::{HOTBAR, Inventory};
use super::terrain::world_name;
use crate::games::fields::{integer, raw_field};
use crate::world::Raw;
use crate::{Link, Outcome};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "experience", "player_info", "player_remove", "spawn_entity", "spawn_entity_living", "named_entity_spawn",
    "entity_destroy", "destroy_entity", "rel_entity_move", "entity_move_look", "entity_teleport", "sync_entity_position",
    "entity_metadata", "entity_status", "animation", "damage_event", "collect", "open_window", "open_horse_window",
    "close_window", "window_items", "set_slot", "set_player_inventory", "held_item_slot", "trade_list", "transaction",
];

const FULL_HEALTH: f64 = 20.0;

pub(super) struct Tracker {
    pub tables: Arc<Tables>,
    pub inventory: Inventory,
    entities: Entities,
}

fn set_raw(raw: &mut Raw, key: &'static str, value: impl Into<serde_json::Value>) {
    raw.retain(|it| it.0 != key);
    raw.push((key, value.into()));
}

/// A number that [`set_raw`] has kept.
pub(super) fn raw_number(raw: &Raw, key: &str) -> Option<f64> {
    raw_field(raw, key).as_f64()
}

impl Tracker {
    pub fn new(tables: Arc<Tables>) -> Tracker {
        Tracker { tables, inventory: Inventory::default(), entities: Entities::default() }
    }

    /// Any packet of the play state.
    pub fn heard(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let name = (packet.def.name == "login").then(|| link.username().to_owned());
        let Some(status) = link.world_mut().map(|world| &mut world.status) else { return Ok(()) };
        match &*packet.def.name {
            "login" | "respawn" => {
                let is_elsewhere = status.map_name.replace(world_name(packet)) != status.map_name;
                status.dead = false;
                if name.is_some() {
                    (status.id, status.name) = (packet.get("entityId").as_i64(), name.clone());
                    self.inventory = Inventory::default();
                }
                if is_elsewhere || name.is_some() {
                    link.vanish_all();
                }
                self.inventory.closed(link);
            }
            "update_health" => {
                let health = packet.get("health").as_f64().unwrap_or_default();
                let lost = status.health.replace(health).map(|before| before - health).filter(|&lost| lost > 0.0);
                (status.max_health, status.dead) = (Some(health.max(FULL_HEALTH)), health <= 0.0);
                set_raw(&mut status.raw, "food", integer(**packet, "food"));
                set_raw(&mut status.raw, "foodSaturation", packet.get("foodSaturation").as_f64());
                if let Some((id, lost)) = status.id.zip(lost) {
                    link.damaged(id, Some(lost), self.entities.own_attacker.take());
                }
            }
            "experience" => {
                status.level = packet.get("level").as_i64();
                set_raw(&mut status.raw, "totalExperience", integer(**packet, "totalExperience"));
            }
            _ => {
                self.entities.heard(packet, &self.tables, link);
                self.inventory.heard(packet, &self.tables, link)?;
            }
        }
        Ok(())
    }
}
