//! Turns what a script gives `tell` and the like into data that Rust, and another thread, can read.

use mlua::{Lua, LuaSerdeExt, Value};
use serde_json::Value as Json;

use crate::engine::post::{LARGEST_MESSAGE, too_large};
use crate::{Failure, Outcome};

const MAX_DEPTH: usize = 100;

pub(super) fn to_json(lua: &Lua, data: Value) -> Outcome<Json> {
    data_to_json(lua, data, "a message", MAX_DEPTH)
}

/// The data of `tell`. JSON has one null for both a gap in a list and `json.null`, and readers are given a gap.
pub(super) fn to_message(lua: &Lua, data: Value) -> Outcome<Json> {
    // This comes first, since it refuses a table that holds itself.
    let message = to_json(lua, data.clone())?;
    if lists_a_null(&data)? {
        return Err(Failure::script("a message cannot carry `null` in a list; encode that value as text first"));
    }
    Ok(message)
}

fn lists_a_null(value: &Value) -> mlua::Result<bool> {
    let Value::Table(table) = value else { return Ok(false) };
    for pair in table.pairs::<Value, Value>() {
        let (key, item) = pair?;
        if (key.is_integer() && item.is_null()) || lists_a_null(&item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `what` is how an error speaks of the data.
pub(super) fn data_to_json(lua: &Lua, data: Value, what: &str, max_depth: usize) -> Outcome<Json> {
    // A small table can stand for a huge message, by holding one table or string many times.
    let too_deep = || Failure::script(format!("{what} holds itself, or nests over {max_depth} deep"));
    weigh(&data, max_depth, &too_deep, &mut 0)?;
    let options = mlua::serde::DeserializeOptions::new().detect_mixed_tables(true).recursion_limit(max_depth + 1);
    lua.from_value_with(data, options).map_err(|error| {
        Failure::script(format!("{what} holds text, numbers, booleans, lists and tables with names: {error}"))
    })
}

/// Adds the memory that the value would take to `total`, and stops as soon as that is too much.
fn weigh(value: &Value, depth_left: usize, too_deep: &dyn Fn() -> Failure, total: &mut usize) -> Outcome {
    *total += size_of::<Json>() + value.as_string().map_or(0, |text| text.as_bytes().len());
    if *total > LARGEST_MESSAGE {
        return Err(too_large());
    }
    let Value::Table(table) = value else { return Ok(()) };
    if depth_left == 0 {
        return Err(too_deep());
    }
    for pair in table.pairs::<Value, Value>() {
        let (key, item) = pair?;
        *total += key.as_string().map_or(0, |name| name.as_bytes().len());
        weigh(&item, depth_left - 1, too_deep, total)?;
    }
    Ok(())
}
