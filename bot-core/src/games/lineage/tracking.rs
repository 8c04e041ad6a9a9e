//! Keeps the world of a bot that tracks it: itself, what is in view, and the open dialogue.

use bot_packets::{Packet, Value};

use super::inventory::{self, ware};
use super::names::Names;
use super::{DIES, PICKS_UP, integer, raw, text};
use crate::world::{Entity, Kind, Status, Window};
use crate::{Direction, Link, Position};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "S_HPUPDATE", "S_MPUPDATE", "S_EXP", "S_MOVEOBJECT", "S_REMOVE_OBJECT", "S_CHANGENAME", "S_HPMETER",
    "S_ATTACKPACKET", "S_RANGESKILLS", "S_INVLIST", "S_ADDITEM", "S_ITEMSTATUS", "S_ITEMNAME", "S_DELETEINVENTORYITEM",
    "S_SHOWHTML", "S_SHOWSHOPBUYLIST", "S_SHOWSHOPSELLLIST",
];

const PLAYER_FLAG: i64 = 4;
const OWN_FIELDS: &[&str] = &["exp", "str", "dex", "con", "wis", "cha", "int", "ac", "food", "weight", "lawful"];
const ENTITY_FIELDS: &[&str] = &["name", "title", "clan", "owner", "gfx", "pose", "flags", "level", "lawful", "amount"];

#[derive(Default)]
pub(super) struct Tracker {
    /// As last stated. The server states 1 for a dead player, and the real figure before it revives one.
    stated_health: Option<f64>,
    /// Who struck the bot; the lost health comes in a packet of its own.
    attacker: Option<i64>,
}

impl Tracker {
    pub fn packet(&mut self, packet: &Packet, map: i64, names: &Names, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        let (fields, id) = (**packet, integer(**packet, "object_id"));
        let is_own = world.status.id == Some(id);
        match &*packet.def.name {
            "S_OWNCHARSTATUS" | "S_HPUPDATE" | "S_MPUPDATE" | "S_EXP" => {
                update_status(&mut world.status, packet);
                self.set_health(packet.get("hp").as_f64(), link);
            }
            "S_MAPID" => {
                world.window = None;
                link.vanish_all();
            }
            "S_CHARPACK" | "S_RESURRECTION" if is_own => {
                if integer(fields, "pose") == DIES {
                    return;
                }
                let status = &mut world.status;
                status.name = packet.get("name").as_str().map(Into::into).or(status.name.take());
                (status.dead, status.health) = (false, self.stated_health);
            }
            "S_DOACTIONGFX" if is_own && integer(fields, "action") == DIES => {
                (world.status.dead, world.status.health) = (true, Some(0.0));
            }
            "S_CHARPACK" => link.appear(entity(fields, map, names)),
            "S_REMOVE_OBJECT" => link.vanish(id),
            "S_MOVEOBJECT" => {
                let (east, south) = Direction::ALL[integer(fields, "heading") as usize % 8].1.offset();
                link.moved(id, |at| *at = place(fields, map).shifted(east.into(), south.into()));
            }
            "S_ATTACKPACKET" if integer(fields, "action") != PICKS_UP && integer(fields, "damage") > 0 => {
                self.hit(fields, packet.get("damage").as_f64(), integer(fields, "attacker_id"), link);
            }
            // Its damage figure is a constant.
            "S_RANGESKILLS" => {
                for target in packet.get("targets").children() {
                    self.hit(target, None, integer(fields, "attacker_id"), link);
                }
            }
            "S_SHOWHTML" | "S_SHOWSHOPBUYLIST" | "S_SHOWSHOPSELLLIST" => world.window = window(packet, names),
            "S_DOACTIONGFX" | "S_RESURRECTION" | "S_HPMETER" | "S_CHANGENAME" => {
                world.entity_mut(id).into_iter().for_each(|entity| update_entity(entity, packet, names));
            }
            _ => inventory::follow(packet, names, world),
        }
    }

    fn hit(&mut self, target: Value, amount: Option<f64>, attacker: i64, link: &mut Link) {
        let (id, attacker) = (integer(target, "target_id"), Some(attacker).filter(|&id| id != 0));
        if link.world().is_some_and(|world| world.status.id == Some(id)) {
            self.attacker = attacker;
        } else {
            link.damaged(id, amount, attacker);
        }
    }

    fn set_health(&mut self, health: Option<f64>, link: &mut Link) {
        let (Some(health), Some(world)) = (health, link.world_mut()) else { return };
        self.stated_health = Some(health);
        if let (false, Some(id)) = (world.status.dead, world.status.id)
            && let Some(before) = world.status.health.replace(health).filter(|&before| before > health)
        {
            link.damaged(id, Some(before - health), self.attacker.take());
        }
    }
}

/// Takes whichever of the figures this packet has.
fn update_status(status: &mut Status, packet: &Packet) {
    for (figure, field) in
        [(&mut status.max_health, "max_hp"), (&mut status.mana, "mp"), (&mut status.max_mana, "max_mp")]
    {
        *figure = packet.get(field).as_f64().or(*figure);
    }
    status.id = packet.get("object_id").as_i64().or(status.id);
    status.level = packet.get("level").as_i64().or(status.level);
    let fresh = raw(**packet, OWN_FIELDS);
    status.raw.retain(|old| fresh.iter().all(|new| new.0 != old.0));
    status.raw.extend(fresh);
}

fn place(fields: Value, map: i64) -> Position {
    Position { map: Some(map), ..Position::at(integer(fields, "x") as i32, integer(fields, "y") as i32) }
}

fn health_share(fields: Value) -> Option<f64> {
    fields.get("hp_percent").as_f64().filter(|&percent| percent <= 100.0).map(|percent| percent / 100.0)
}

/// The packet does not say. A monster is known by its reward or its alignment, and an item by a count with no level.
fn kind(fields: Value) -> Kind {
    let (has_level, has_amount) = (integer(fields, "level") > 0, integer(fields, "amount") > 0);
    if integer(fields, "flags") & PLAYER_FLAG != 0 && !has_level {
        Kind::Player
    } else if text(fields, "name").is_empty() || !text(fields, "owner").is_empty() {
        Kind::Other
    } else if has_level && (has_amount || integer(fields, "lawful") < 0) {
        Kind::Monster
    } else if has_amount {
        Kind::Item
    } else {
        Kind::Npc
    }
}

fn entity(fields: Value, map: i64, names: &Names) -> Entity {
    Entity {
        id: integer(fields, "object_id"),
        kind: kind(fields),
        name: inventory::name(fields, integer(fields, "amount"), names),
        position: place(fields, map),
        health: health_share(fields),
        dead: integer(fields, "pose") == DIES,
        raw: raw(fields, ENTITY_FIELDS),
    }
}

fn update_entity(entity: &mut Entity, packet: &Packet, names: &Names) {
    match &*packet.def.name {
        "S_HPMETER" => entity.health = health_share(**packet),
        "S_CHANGENAME" => entity.name = names.resolve(text(**packet, "name")),
        "S_RESURRECTION" => (entity.dead, entity.health) = (false, None),
        _ if integer(**packet, "action") == DIES => (entity.dead, entity.health) = (true, Some(0.0)),
        _ => {}
    }
}

/// A dialogue's words and links are in the game client; the server sends only its name. An empty one closes it.
fn window(packet: &Packet, names: &Names) -> Option<Window> {
    let title = match &*packet.def.name {
        "S_SHOWSHOPBUYLIST" => "buy",
        "S_SHOWSHOPSELLLIST" => "sell",
        _ => text(**packet, "page"),
    };
    let args: Vec<_> = packet.get("args").children().filter_map(Value::as_str).collect();
    (!title.is_empty()).then(|| Window {
        title: title.into(),
        text: names.resolve(&args.join("\n")),
        choices: Vec::new(),
        items: packet.get("items").children().map(|fields| ware(fields, names)).collect(),
    })
}
