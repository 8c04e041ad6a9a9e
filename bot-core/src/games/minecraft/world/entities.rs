//! Players, mobs and dropped items in view.

use std::sync::Arc;

use bot_packets::View;
use bot_packets::bind::List;
use bot_packets::games::minecraft::tables::Tables;
use rustc_hash::FxHashMap;

use super::{is_own, items, raw_number, set_raw};
use crate::games::minecraft::language::Language;
use crate::games::minecraft::movement::shifted;
use crate::games::minecraft::packets::entities::{
    Animation, Damage, EntitiesRemoved, EntityDescribed, EntityMoved, EntitySpawned, EntityStatus, Metadatum,
    MobSpawned, Placement, PlayerList, PlayerSpawned, PlayersUnlisted,
};
use crate::games::minecraft::packets::movement::RelativeAxes;
use crate::games::minecraft::release;
use crate::text::strip_codes;
use crate::world::{Entity, Kind};
use crate::{Link, Position};

/// Before 1.14 `spawn_entity` has numbers of its own, in which this is a dropped item.
const DROPPED_ITEM: i64 = 2;
const CUSTOM_NAME_KEY: i64 = 2;
const MAX_PLAYERS: usize = 100_000;
const LONGEST_NAME: usize = 64;

type Metadata<'a> = List<'a, Metadatum<'static>>;

/// What the numbers in packets stand for, in blocks.
#[derive(Clone, Copy)]
pub struct Units {
    pub place: f64,
    pub step: f64,
}

impl Units {
    pub fn of(release: i32) -> Units {
        if release < release::V1_9 {
            Units { place: 1.0 / 32.0, step: 1.0 / 32.0 }
        } else {
            Units { place: 1.0, step: 1.0 / 4096.0 }
        }
    }
}

/// The metadata key of a living thing's health.
fn health_key(release: i32) -> i64 {
    match release {
        release::V1_17.. => 9,
        release::V1_14.. => 8,
        release::V1_10.. => 7,
        _ => 6,
    }
}

struct Species<'a> {
    name: &'a str,
    kind: Kind,
}

impl<'a> Species<'a> {
    const PLAYER: Species<'static> = Species { name: "player", kind: Kind::Player };
    const ITEM: Species<'static> = Species { name: "item", kind: Kind::Item };

    fn look_up(tables: &'a Tables, table: &str, number: i64) -> Species<'a> {
        let (name, is_hostile) = tables.name(table, number).unwrap_or(("unknown", false));
        let kind = match name {
            "player" => Kind::Player,
            "item" => Kind::Item,
            "villager" | "wandering_trader" => Kind::Npc,
            _ if is_hostile => Kind::Monster,
            _ => Kind::Other,
        };
        Species { name, kind }
    }
}

/// What the three packets that bring an entity into view have in common.
struct Arrival<'a> {
    placement: Placement<'a>,
    species: Species<'a>,
    uuid: Option<&'a str>,
    metadata: Option<Metadata<'a>>,
}

pub struct Entities {
    language: Arc<Language>,
    /// By UUID, from the player list.
    player_names: FxHashMap<u128, Box<str>>,
    /// The ids of players that came into view before the list named them.
    unnamed: FxHashMap<u128, i64>,
    /// Who is behind the loss of health that comes next.
    pub own_attacker: Option<i64>,
}

fn parse_uuid(text: &str) -> Option<u128> {
    Some(uuid::Uuid::try_parse(text).ok()?.as_u128())
}

fn entity_mut(id: i64, link: &mut Link) -> Option<&mut Entity> {
    link.world_mut()?.entity_mut(id)
}

impl Entities {
    pub fn new(language: Arc<Language>) -> Entities {
        Entities { language, player_names: FxHashMap::default(), unnamed: FxHashMap::default(), own_attacker: None }
    }

    pub fn spawned(&mut self, packet: EntitySpawned, tables: &Tables, link: &mut Link) {
        let species = match packet.species() {
            number if release::of(link.protocol()) >= release::V1_14 => Species::look_up(tables, "entities", number),
            DROPPED_ITEM => Species::ITEM,
            number => Species::look_up(tables, "objects", number),
        };
        let arrival = Arrival { placement: packet.placement(), species, uuid: packet.uuid(), metadata: None };
        self.appear(arrival, tables, link);
    }

    pub fn mob_spawned(&mut self, packet: MobSpawned, tables: &Tables, link: &mut Link) {
        let arrival = Arrival {
            placement: packet.placement(),
            species: Species::look_up(tables, "entities", packet.species()),
            uuid: packet.uuid(),
            metadata: packet.metadata(),
        };
        self.appear(arrival, tables, link);
    }

    pub fn player_spawned(&mut self, packet: PlayerSpawned, tables: &Tables, link: &mut Link) {
        let arrival = Arrival {
            placement: packet.placement(),
            species: Species::PLAYER,
            uuid: Some(packet.uuid()),
            metadata: packet.metadata(),
        };
        self.appear(arrival, tables, link);
    }

    fn appear(&mut self, arrival: Arrival, tables: &Tables, link: &mut Link) {
        let Arrival { placement, species, uuid, metadata } = arrival;
        let id = placement.id();
        if is_own(id, link) {
            return;
        }
        let release = release::of(link.protocol());
        let player_name = if species.kind == Kind::Player { self.name_of_player(id, uuid) } else { None };
        let mut entity = Entity {
            id,
            kind: species.kind,
            name: player_name.unwrap_or(species.name).into(),
            raw: vec![("type", species.name.into()), ("uuid", uuid.into())],
            ..Entity::default()
        };
        place(&mut entity.position, placement, None, Units::of(release));
        if let Some(metadata) = metadata {
            describe(&mut entity, metadata, release, tables, &self.language);
        }
        link.appear(entity);
    }

    /// A player whom the list has not named yet is remembered, and named later.
    fn name_of_player(&mut self, id: i64, uuid: Option<&str>) -> Option<&str> {
        let uuid = parse_uuid(uuid?)?;
        let name = self.player_names.get(&uuid);
        if name.is_none() && self.unnamed.len() < MAX_PLAYERS {
            self.unnamed.insert(uuid, id);
        }
        name.map(|name| &**name)
    }

    pub fn listed(&mut self, packet: PlayerList, link: &mut Link) {
        let is_removal = packet.action() == Some("remove_player");
        for player in packet.players() {
            let Some(uuid) = parse_uuid(player.uuid()) else { continue };
            if is_removal {
                self.player_names.remove(&uuid);
            } else if let Some(name) = player.profile().map(|profile| profile.name()).or(player.name()) {
                self.name_player(uuid, name, link);
            }
        }
    }

    fn name_player(&mut self, uuid: u128, name: &str, link: &mut Link) {
        if name.len() > LONGEST_NAME || self.player_names.len() >= MAX_PLAYERS {
            return;
        }
        self.player_names.insert(uuid, name.into());
        if let Some(id) = self.unnamed.remove(&uuid)
            && let Some(entity) = entity_mut(id, link)
        {
            entity.name = name.into();
        }
    }

    pub fn unlisted(&mut self, packet: PlayersUnlisted) {
        for uuid in packet.uuids().filter_map(parse_uuid) {
            self.player_names.remove(&uuid);
        }
    }

    pub fn described(&self, packet: EntityDescribed, tables: &Tables, link: &mut Link) {
        let release = release::of(link.protocol());
        if let Some(entity) = entity_mut(packet.id(), link) {
            describe(entity, packet.metadata(), release, tables, &self.language);
        }
    }

    pub fn damaged(&mut self, packet: Damage, link: &mut Link) {
        if is_own(packet.id(), link) {
            self.own_attacker = packet.attacker();
        } else {
            link.damaged(packet.id(), None, packet.attacker());
        }
    }
}

pub fn moved(packet: EntityMoved, units: Units, link: &mut Link) {
    link.moved(packet.id(), |position| {
        position.x += packet.dx() as f64 * units.step;
        position.y += packet.dy() as f64 * units.step;
        position.z = position.z.map(|z| z + packet.dz() as f64 * units.step);
    });
}

pub fn placed(placement: Placement, relative: Option<RelativeAxes>, units: Units, link: &mut Link) {
    link.moved(placement.id(), |position| place(position, placement, relative, units));
}

fn place(position: &mut Position, placement: Placement, relative: Option<RelativeAxes>, units: Units) {
    let [relative_x, relative_y, relative_z] = relative.map_or([false; 3], |axes| [axes.x(), axes.y(), axes.z()]);
    position.x = shifted(position.x, placement.x() * units.place, relative_x);
    position.y = shifted(position.y, placement.y() * units.place, relative_y);
    position.z = Some(shifted(position.z.unwrap_or_default(), placement.z() * units.place, relative_z));
}

pub fn removed(packet: EntitiesRemoved, link: &mut Link) {
    for id in packet.ids() {
        link.vanish(id);
    }
}

pub fn status(packet: EntityStatus, link: &mut Link) {
    if packet.is_hurt() {
        hurt(packet.id(), link);
    } else if packet.has_died()
        && let Some(entity) = entity_mut(packet.id(), link)
    {
        entity.dead = true;
    }
}

pub fn animated(packet: Animation, link: &mut Link) {
    if packet.is_hurt() {
        hurt(packet.id(), link);
    }
}

/// The bot's own damage is reported when its health changes, which gives the amount.
fn hurt(id: i64, link: &mut Link) {
    if !is_own(id, link) {
        link.damaged(id, None, None);
    }
}

/// Takes what metadata says of an entity's name, health or item.
fn describe(entity: &mut Entity, metadata: Metadata, release: i32, tables: &Tables, language: &Language) {
    for entry in metadata {
        if entity.kind == Kind::Item {
            if let Some(item) = entry.stack().and_then(|stack| items::read(stack, 0, tables)) {
                entity.name = item.name;
                set_raw(&mut entity.raw, "count", item.count);
            }
        } else if entry.key() == CUSTOM_NAME_KEY && entity.kind != Kind::Player {
            // Before 1.13 it is no component, though it may look like JSON.
            let name = match entry.value().as_str() {
                Some(name) if release < release::V1_13 => strip_codes(name),
                _ => language.of_field(entry.value()),
            };
            if !name.is_empty() {
                entity.name = name;
            }
        } else if entry.key() == health_key(release)
            && let View::F32(health) = entry.value().view()
        {
            set_health(entity, health.into());
        }
    }
}

/// Servers seldom say what full health is, so the most that was seen stands for it.
fn set_health(entity: &mut Entity, health: f64) {
    let most = raw_number(&entity.raw, "maxHealth").unwrap_or_default().max(health);
    entity.health = Some(if health > 0.0 { health / most } else { 0.0 });
    set_raw(&mut entity.raw, "health", health);
    set_raw(&mut entity.raw, "maxHealth", most);
}
