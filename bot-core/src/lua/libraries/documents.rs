//! `sockbot.json` and `sockbot.msgpack`.

use bot_packets::Format;
use mlua::{BorrowedBytes, Error, Lua, LuaSerdeExt, MultiValue, Result, Table, Value};

use crate::lua::vm::{decode_document, encode_document};

pub(super) fn open_json(lua: &Lua) -> Result<Table> {
    let library = open(lua, Format::Json)?;
    let decode = |lua: &Lua, text: BorrowedBytes| Ok(decode(lua, Format::Json, &text)?.0);
    library.set("decode", lua.create_function(decode)?)?;
    Ok(library)
}

pub(super) fn open_msgpack(lua: &Lua) -> Result<Table> {
    let library = open(lua, Format::Msgpack)?;
    // With a position, as for `string.unpack`, other values may follow, and where they begin is returned too.
    let decode = |lua: &Lua, (bytes, position): (BorrowedBytes, Option<usize>)| {
        let first = position.unwrap_or(1);
        let rest = first.checked_sub(1).and_then(|skipped| bytes.get(skipped..));
        let rest = rest.ok_or_else(|| Error::runtime(format!("the position {first} is outside the bytes")))?;
        let (value, length) = decode(lua, Format::Msgpack, rest)?;
        if position.is_some() {
            return Ok(MultiValue::from_iter([value, Value::Integer((first + length) as i64)]));
        } else if length < rest.len() {
            return Err(Error::runtime(format!("invalid msgpack: the value ends at byte {length} of {}", rest.len())));
        }
        Ok(MultiValue::from_iter([value]))
    };
    library.set("decode", lua.create_function(decode)?)?;
    Ok(library)
}

fn decode(lua: &Lua, format: Format, bytes: &[u8]) -> Result<(Value, usize)> {
    decode_document(lua, format, bytes)?.map_err(Error::runtime)
}

fn open(lua: &Lua, format: Format) -> Result<Table> {
    let library = lua.create_table()?;
    let encode = move |lua: &Lua, value: Value| {
        lua.create_string(encode_document(lua, format, &value)?.map_err(Error::runtime)?)
    };
    let list = |lua: &Lua, items: Option<Table>| {
        let items = items.map_or_else(|| lua.create_table(), Ok)?;
        items.set_metatable(Some(lua.array_metatable()))?;
        Ok(items)
    };
    library.set("encode", lua.create_function(encode)?)?;
    library.set("list", lua.create_function(list)?)?;
    library.set("null", Value::NULL)?;
    Ok(library)
}
