//! The map's actors and the items on its ground, for bots that track them.

use super::data::{Data, Named};
use super::grid::{self, Cell};
use super::packets::playing::{MapContents, Moved, Teleported};
use super::packets::world::{Actor, SeveralDropped};
use super::session::DofusSession;
use crate::Link;
use crate::games::fields::kept;
use crate::world::{Entity, Kind};

/// An item on the ground has no id. It is given this plus its cell, far below the ids of NPCs and monsters.
const GROUND_IDS: i64 = -1_000_000_000;

fn kind_and_name(actor: Actor, data: &Data) -> (Kind, String) {
    if let Some(group) = actor.monsters() {
        return (Kind::Monster, data.name(Named::Monster, group.leader().kind()));
    }
    if let Some(npc) = actor.npc() {
        return (Kind::Npc, data.name(Named::Npc, npc));
    }
    let kind = if actor.human().is_some() { Kind::Player } else { Kind::Other };
    (kind, actor.name().unwrap_or_default().into())
}

fn show(actor: Actor, map: i64, session: &DofusSession, link: &mut Link) {
    let id = actor.id();
    if session.is_own(id) {
        return;
    }
    let Some(cell) = Cell::new(actor.disposition().cell()) else { return };
    let (kind, name) = kind_and_name(actor, session.data());
    link.appear(Entity { id, kind, name, position: cell.position(map), raw: kept(actor), ..Entity::default() });
}

pub(super) fn map_shown(contents: MapContents, session: &DofusSession, link: &mut Link) {
    let map = contents.map();
    for actor in contents.actors() {
        show(actor, map, session, link);
    }
    if let Some(world) = link.world_mut() {
        world.status.map_name = session.data().known(Named::Area, contents.area());
    }
}

pub(super) fn shown<'a>(actors: impl IntoIterator<Item = Actor<'a>>, session: &DofusSession, link: &mut Link) {
    for actor in actors {
        show(actor, session.movement.map(), session, link);
    }
}

pub(super) fn removed(actors: impl Iterator<Item = i64>, link: &mut Link) {
    for actor in actors {
        link.vanish(actor);
    }
}

/// The actor is put at the end of its path at once.
pub(super) fn moved(packet: Moved, map: i64, link: &mut Link) {
    if let Some(end) = packet.keys().last().and_then(grid::keyed_cell) {
        link.moved(packet.actor(), |position| *position = end.position(map));
    }
}

pub(super) fn teleported(packet: Teleported, map: i64, link: &mut Link) {
    if let Some(cell) = Cell::new(packet.cell()) {
        link.moved(packet.actor(), |position| *position = cell.position(map));
    }
}

pub(super) fn dropped(kind: i64, cell: i64, session: &DofusSession, link: &mut Link) {
    let Some(place) = Cell::new(cell) else { return };
    link.appear(Entity {
        id: GROUND_IDS + cell,
        kind: Kind::Item,
        name: session.data().name(Named::Item, kind),
        position: place.position(session.movement.map()),
        raw: vec![("objectGID", kind.into())],
        ..Entity::default()
    });
}

pub(super) fn several_dropped(packet: SeveralDropped, session: &DofusSession, link: &mut Link) {
    for (kind, cell) in packet.kinds().zip(packet.cells()) {
        dropped(kind, cell, session, link);
    }
}

pub(super) fn taken(cells: impl IntoIterator<Item = i64>, link: &mut Link) {
    for cell in cells {
        link.vanish(GROUND_IDS + cell);
    }
}
