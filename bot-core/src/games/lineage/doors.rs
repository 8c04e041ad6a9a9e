//! Doors. The server lets a player through a shut one, but a real client would not, so a walk opens those in its way.

use super::packets::{Object, ToggleDoor};
use crate::games::fields::raw_field;
use crate::world::Entity;
use crate::{Link, Outcome, Tile};

const OPEN: i64 = 28;
const SHUT: i64 = 29;

/// What scripts see as `raw.door`, if the object is one.
pub(super) fn state(object: Object) -> Option<&'static str> {
    match object.pose() {
        _ if !object.name().is_empty() => None,
        OPEN => Some("open"),
        SHUT => Some("shut"),
        _ => None,
    }
}

/// Opens a shut door on the tile that the bot is stepping onto. The server shows the door again if it gives way.
pub(super) fn open_at((x, y): Tile, link: &mut Link) -> Outcome {
    let is_there = |it: &&Entity| it.position.tile() == (x, y);
    let is_shut = |it: &&Entity| raw_field(&it.raw, "door") == "shut";
    let door = link.world().and_then(|world| world.entities().filter(is_there).find(is_shut)).map(|door| door.id);
    door.map_or(Ok(()), |object_id| link.send(ToggleDoor { x, y, object_id }))
}
