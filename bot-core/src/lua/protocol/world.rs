//! How a session in Lua reports the world. `acting.lua` has checked the names and types of the tables' fields.

use mlua::{BString, FromLua, Lua, MultiValue, Table, Value};

use super::methods::read;
use crate::lua::api::lookup;
use crate::lua::message::to_json;
use crate::lua::vm::to_lua;
use crate::model::Interner;
use crate::world::{Entity, Item, Kind, Raw, Status, Window};
use crate::{Failure, Link, Outcome, Position};

/// Nothing is done for a bot that does not track its world.
pub(super) fn act(lua: &Lua, link: &mut Link, action: &str, given: MultiValue) -> Outcome<Value> {
    let Some(world) = link.world_mut() else { return Ok(Value::Nil) };
    match action {
        "add_entity" => {
            let fields: Table = read(lua, given)?;
            let mut entity = Entity { id: fields.raw_get("id")?, ..Entity::default() };
            change_entity(lua, &mut entity, &fields)?;
            entity.position = changed_position(entity.position, &fields)?;
            link.appear(entity);
        }
        "update_entity" => {
            let fields: Table = read(lua, given)?;
            let id = fields.raw_get("id")?;
            if let Some(entity) = world.entity_mut(id) {
                change_entity(lua, entity, &fields)?;
                let place = changed_position(entity.position, &fields)?;
                link.moved(id, |position| *position = place);
            }
        }
        "get_entity" => return Ok(to_lua(lua, &world.entity(read(lua, given)?))?),
        "remove_entity" => link.vanish(read(lua, given)?),
        "clear_entities" => link.vanish_all(),
        "report_damage" => {
            let (id, amount, attacker) = read(lua, given)?;
            link.damaged(id, amount, attacker);
        }
        "set_status" => change_status(lua, &mut world.status, &read(lua, given)?)?,
        "set_inventory" => world.inventory = items(lua, read(lua, given)?)?,
        "set_window" => {
            world.window = read::<Option<Table>>(lua, given)?.map(|fields| window(lua, &fields)).transpose()?;
        }
        _ => return Err(Failure::script(format!("a session cannot `{action}`"))),
    }
    Ok(Value::Nil)
}

/// A string from a server need not be UTF-8.
fn text(fields: &Table, name: &str) -> Outcome<Option<String>> {
    Ok(fields.raw_get::<Option<BString>>(name)?.map(|text| text.to_string()))
}

/// Leaves `value` alone if the table has no such field.
fn change<T: FromLua>(value: &mut T, fields: &Table, name: &str) -> Outcome {
    if !fields.raw_get::<Value>(name)?.is_nil() {
        *value = fields.raw_get(name)?;
    }
    Ok(())
}

/// Lays the table's `raw` over what is known.
fn change_raw(lua: &Lua, raw: &mut Raw, fields: &Table) -> Outcome {
    static KEYS: Interner = Interner::new();
    let Some(given) = fields.raw_get::<Option<Table>>("raw")? else { return Ok(()) };
    for pair in given.pairs::<String, Value>() {
        let (key, value) = pair?;
        let too_many = || Failure::script("the names in `raw` are too many or too long; they should be fixed ones");
        let key = KEYS.intern(&key).ok_or_else(too_many)?;
        let unfit =
            |_| Failure::script(format!("`raw.{key}` must be UTF-8 text, a number, a boolean or a table of those"));
        let value = to_json(lua, value).map_err(unfit)?;
        raw.retain(|(known, _)| *known != key);
        raw.push((key, value));
    }
    Ok(())
}

fn changed_position(mut position: Position, fields: &Table) -> Outcome<Position> {
    change(&mut position.x, fields, "x")?;
    change(&mut position.y, fields, "y")?;
    change(&mut position.z, fields, "z")?;
    change(&mut position.map, fields, "map")?;
    change(&mut position.cell, fields, "cell")?;
    Ok(position)
}

fn change_entity(lua: &Lua, entity: &mut Entity, fields: &Table) -> Outcome {
    if let Some(kind) = text(fields, "kind")? {
        entity.kind = lookup("kind", &Kind::ALL, &kind)?;
    }
    if let Some(name) = text(fields, "name")? {
        entity.name = name;
    }
    change(&mut entity.health, fields, "health")?;
    change(&mut entity.dead, fields, "dead")?;
    change_raw(lua, &mut entity.raw, fields)
}

fn change_status(lua: &Lua, status: &mut Status, fields: &Table) -> Outcome {
    status.name = text(fields, "name")?.or(status.name.take());
    status.map_name = text(fields, "map_name")?.or(status.map_name.take());
    change(&mut status.id, fields, "id")?;
    change(&mut status.health, fields, "health")?;
    change(&mut status.max_health, fields, "max_health")?;
    change(&mut status.mana, fields, "mana")?;
    change(&mut status.max_mana, fields, "max_mana")?;
    change(&mut status.level, fields, "level")?;
    change(&mut status.gold, fields, "gold")?;
    change(&mut status.dead, fields, "dead")?;
    change_raw(lua, &mut status.raw, fields)
}

fn items(lua: &Lua, list: Vec<Table>) -> Outcome<Vec<Item>> {
    let mut items = Vec::with_capacity(list.len());
    for fields in list {
        let mut item = Item {
            id: fields.raw_get("id")?,
            name: text(&fields, "name")?.unwrap_or_default(),
            count: fields.raw_get::<Option<i64>>("count")?.unwrap_or(1),
            price: fields.raw_get("price")?,
            raw: Raw::new(),
        };
        change_raw(lua, &mut item.raw, &fields)?;
        items.push(item);
    }
    Ok(items)
}

fn window(lua: &Lua, fields: &Table) -> Outcome<Window> {
    let choices: Option<Vec<BString>> = fields.raw_get("choices")?;
    Ok(Window {
        title: text(fields, "title")?.unwrap_or_default(),
        text: text(fields, "text")?.unwrap_or_default(),
        choices: choices.iter().flatten().map(ToString::to_string).collect(),
        items: items(lua, fields.raw_get::<Option<_>>("items")?.unwrap_or_default())?,
    })
}
