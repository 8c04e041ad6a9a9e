//! Follows the bot's status, the entities around it and its inventory, for scripts that ask.

pub(super) mod entities;
mod hands;
mod inventory;
mod items;

use std::sync::Arc;

use bot_packets::games::minecraft::tables::Tables;

use self::entities::Entities;
pub(super) use self::entities::Units;
pub(super) use self::hands::{Abort, Hands};
pub(super) use self::inventory::{
    ARMOUR, Claim, ClickKind, HOTBAR, Inventory, OFF_HAND, OUTSIDE, Stack, WindowKind, answer_transaction,
};
use super::Common;
use super::packets::play::{Destination, Experience, Health, JoinGame, Respawned};
use crate::Link;
use crate::games::fields::raw_field;
use crate::world::Raw;

const FULL_HEALTH: f64 = 20.0;
const FULL_FOOD: i64 = 20;

pub(super) struct Tracker {
    pub tables: Arc<Tables>,
    pub inventory: Inventory,
    pub entities: Entities,
    pub hands: Hands,
}

fn set_raw(raw: &mut Raw, key: &'static str, value: impl Into<serde_json::Value>) {
    raw.retain(|(known, _)| *known != key);
    raw.push((key, value.into()));
}

/// A number that [`set_raw`] has kept.
fn raw_number(raw: &Raw, key: &str) -> Option<f64> {
    raw_field(raw, key).as_f64()
}

/// Whether this is the id of the bot's own entity.
pub(super) fn is_own(id: i64, link: &Link) -> bool {
    link.world().is_some_and(|world| world.status.id == Some(id))
}

impl Tracker {
    pub fn new(tables: Arc<Tables>, common: &Common) -> Tracker {
        Tracker {
            tables,
            inventory: Inventory::new(common.release),
            entities: Entities::new(common.language.clone()),
            hands: Hands::default(),
        }
    }

    pub fn joined(&mut self, packet: JoinGame, link: &mut Link) {
        let name = link.username().to_owned();
        let Some(world) = link.world_mut() else { return };
        world.status.id = Some(packet.entity_id());
        world.status.name = Some(name);
        self.inventory = Inventory::new(super::release::of(link.protocol()));
        self.hands = Hands::default();
        link.vanish_all();
        self.enter(packet.destination(), link);
    }

    pub fn respawned(&mut self, packet: Respawned, link: &mut Link) {
        self.enter(packet.destination(), link);
    }

    fn enter(&mut self, destination: Destination, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        if std::mem::take(&mut world.status.dead) {
            // The game's client starts a new life whole, and Cuberite relies on that.
            world.status.health = Some(FULL_HEALTH);
            set_raw(&mut world.status.raw, "food", FULL_FOOD);
        }
        if world.status.map_name.as_deref() != Some(destination.name()) {
            world.status.map_name = Some(destination.name().into());
            link.vanish_all();
        }
        self.inventory.closed(link);
    }

    pub fn health(&mut self, packet: Health, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        let status = &mut world.status;
        let health = packet.health();
        let before = status.health.replace(health);
        status.max_health = Some(health.max(FULL_HEALTH));
        status.dead = health <= 0.0;
        set_raw(&mut status.raw, "food", packet.food());
        set_raw(&mut status.raw, "foodSaturation", packet.saturation());
        if let Some(id) = status.id
            && let Some(before) = before
            && health < before
        {
            link.damaged(id, Some(before - health), self.entities.own_attacker.take());
        }
    }
}

pub(super) fn experience(packet: Experience, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    world.status.level = Some(packet.level());
    set_raw(&mut world.status.raw, "totalExperience", packet.total());
}
