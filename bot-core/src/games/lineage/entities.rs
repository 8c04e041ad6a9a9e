//! The players, monsters, NPCs and items in view.

use super::company::Company;
use super::items::{Appraiser, GOLD, without_count};
use super::names::Names;
use super::packets::{Animation, HealthMeter, Object, ObjectMoved, ObjectRenamed, Resurrection};
use super::{DIES, Settings, doors};
use crate::games::fields::{kept, set_field};
use crate::world::{Entity, Kind};
use crate::{Direction, Link, Position};

const PLAYER_FLAG: i64 = 4;

/// `known_health` is for a member of the party, whose health this packet hides.
pub(super) fn appeared(object: Object, map: i64, known_health: Option<f64>, appraiser: Appraiser, link: &mut Link) {
    let Settings { data, names, .. } = appraiser.settings;
    let mut entity = Entity {
        id: object.object_id(),
        kind: kind(object),
        name: names.resolve(object.name()),
        position: place(object.x(), object.y(), map),
        health: health_share(object.hp_percent()).or(known_health),
        dead: object.pose() == DIES,
        raw: kept(object),
    };
    let is_wild = entity.kind != Kind::Player && object.owner().is_empty();
    if let Some(state) = doors::state(object) {
        entity.raw.push(("door", state.into()));
    } else if let Some(facts) = is_wild.then(|| data.npc(object.name(), object.gfx(), object.level())).flatten() {
        entity.kind = facts.kind;
        entity.raw.extend(facts.raw());
        if entity.name.is_empty() {
            entity.name = facts.name.to_string();
        }
    } else if entity.kind == Kind::Item {
        let facts = data.ground_item(object.name(), object.gfx());
        let name = without_count(object.name(), object.amount());
        entity.name = names.resolve_item(name, facts);
        entity.raw.extend(facts.into_iter().flat_map(|facts| facts.raw(appraiser.class, appraiser.level)));
        entity.raw.extend((name == GOLD).then(|| ("money", true.into())));
    }
    link.appear(entity);
}

pub(super) fn turned(id: i64, heading: i64, link: &mut Link) {
    if let Some(entity) = find(id, link) {
        set_field(&mut entity.raw, "heading", heading);
    }
}

pub(super) fn moved(step: ObjectMoved, map: i64, link: &mut Link) {
    let (_, direction) = Direction::ALL[step.heading() as usize % Direction::ALL.len()];
    let (east, south) = direction.offset();
    turned(step.object_id(), step.heading(), link);
    link.moved(step.object_id(), |at| *at = place(step.x(), step.y(), map).shifted(east.into(), south.into()));
}

pub(super) fn renamed(packet: ObjectRenamed, names: &Names, link: &mut Link) {
    if let Some(entity) = find(packet.object_id(), link) {
        entity.name = names.resolve(packet.name());
    }
}

pub(super) fn metered(packet: HealthMeter, company: &mut Company, link: &mut Link) {
    company.set_health(packet.object_id(), health_share(packet.hp_percent()));
    if let Some(entity) = find(packet.object_id(), link) {
        entity.health = health_share(packet.hp_percent());
    }
}

pub(super) fn animated(packet: Animation, link: &mut Link) {
    if packet.action() == DIES
        && let Some(entity) = find(packet.object_id(), link)
    {
        entity.dead = true;
        entity.health = Some(0.0);
    }
}

pub(super) fn resurrected(packet: Resurrection, link: &mut Link) {
    if let Some(entity) = find(packet.object_id(), link) {
        entity.dead = false;
        entity.health = None;
    }
}

/// The bot has left the map.
pub(super) fn forget_all(link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.window = None;
    }
    link.vanish_all();
}

fn find(id: i64, link: &mut Link) -> Option<&mut Entity> {
    link.world_mut()?.entity_mut(id)
}

fn place(x: i64, y: i64, map: i64) -> Position {
    Position { map: Some(map), ..Position::at(x as i32, y as i32) }
}

/// A figure over 100 means that the health is hidden.
fn health_share(percent: f64) -> Option<f64> {
    (percent <= 100.0).then_some(percent / 100.0)
}

/// The packet does not say. A monster is known by its reward or its alignment, and an item by a count with no level.
fn kind(object: Object) -> Kind {
    let has_level = object.level() > 0;
    let has_amount = object.amount() > 0;
    if object.flags() & PLAYER_FLAG != 0 && !has_level {
        Kind::Player
    } else if object.name().is_empty() || !object.owner().is_empty() {
        Kind::Other
    } else if has_level && (has_amount || object.lawful() < 0) {
        Kind::Monster
    } else if has_amount {
        Kind::Item
    } else {
        Kind::Npc
    }
}
