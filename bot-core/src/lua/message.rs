//! Turns what a script gives `tell` into data that another thread can read.

use mlua::{Lua, LuaSerdeExt, Value};
use serde_json::Value as Json;

use crate::engine::post::{LARGEST_MESSAGE, too_large};
use crate::{Failure, Outcome};

const MAX_DEPTH: usize = 100;

pub(super) fn to_json(lua: &Lua, data: Value) -> Outcome<Json> {
    // A small table can stand for a huge message, by holding one table or string many times.
    weigh(&data, 0, &mut 0)?;
    let options = mlua::serde::DeserializeOptions::new().detect_mixed_tables(true);
    lua.from_value_with(data, options).map_err(|error| {
        Failure::script(format!("a message holds text, numbers, booleans, lists and tables with names: {error}"))
    })
}

/// Adds the memory that the value would take to `total`, and stops as soon as that is too much.
fn weigh(value: &Value, depth: usize, total: &mut usize) -> Outcome {
    *total += size_of::<Json>() + value.as_string().map_or(0, |text| text.as_bytes().len());
    if *total > LARGEST_MESSAGE {
        return Err(too_large());
    }
    let Value::Table(table) = value else { return Ok(()) };
    if depth == MAX_DEPTH {
        return Err(Failure::script(format!("a message holds itself, or nests over {MAX_DEPTH} deep")));
    }
    for pair in table.pairs::<Value, Value>() {
        let (key, item) = pair?;
        *total += key.as_string().map_or(0, |name| name.as_bytes().len());
        weigh(&item, depth + 1, total)?;
    }
    Ok(())
}
