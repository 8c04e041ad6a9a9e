//! Copies values between a bot's script and its session, which run in different VMs. Strings keep their bytes.

use mlua::{Lua, MultiValue, Value as LuaValue};

use super::vm::to_lua;
use crate::store::{Table, Value};
use crate::{Failure, Outcome};

const MAX_DEPTH: usize = 100;
/// In bytes of memory. A small table can stand for much more, by holding one table or string many times.
const LARGEST: usize = 64 << 20;

/// Stands for a document's null in a list, as the only key of a table. Leaving that null out would cut the list short.
const NULL_MARK: &str = "_null";

/// Nil and a document's null become `None`.
pub(super) fn copy_out(values: impl IntoIterator<Item = LuaValue>) -> Outcome<Vec<Option<Value>>> {
    let mut size = 0;
    values.into_iter().map(|value| copy(value, 0, &mut size)).collect()
}

pub(super) fn copy_in(lua: &Lua, values: &[Option<Value>]) -> mlua::Result<MultiValue> {
    values.iter().map(|value| value.as_ref().map_or(Ok(LuaValue::Nil), |value| with_nulls(lua, value))).collect()
}

/// [`to_lua`], with a null in the place of each mark.
pub(super) fn with_nulls(lua: &Lua, value: &Value) -> mlua::Result<LuaValue> {
    match value {
        Value::Table(table) if is_null_mark(table) => Ok(LuaValue::NULL),
        Value::Table(table) if holds_null(value) => {
            let copy = lua.create_table()?;
            for (key, item) in &table.entries {
                copy.raw_set(to_lua(lua, key)?, with_nulls(lua, item)?)?;
            }
            Ok(LuaValue::Table(copy))
        }
        _ => to_lua(lua, value),
    }
}

pub(super) fn holds_null(value: &Value) -> bool {
    value.as_table().is_some_and(|table| is_null_mark(table) || table.entries.iter().any(|(_, item)| holds_null(item)))
}

fn null_mark() -> Value {
    Table { entries: vec![(NULL_MARK.into(), true.into())] }.into()
}

fn is_null_mark(table: &Table) -> bool {
    matches!(&table.entries[..], [(key, Value::Boolean(true))] if key.as_str() == Some(NULL_MARK))
}

fn copy(value: LuaValue, depth: usize, size: &mut usize) -> Outcome<Option<Value>> {
    let refuse = |what: &str| Err(Failure::script(format!("{what} cannot pass between a script and its session")));
    *size += size_of::<Value>() + value.as_string().map_or(0, |text| text.as_bytes().len());
    if *size > LARGEST {
        return refuse(&format!("more than {} MiB", LARGEST >> 20));
    }
    Ok(Some(match value {
        _ if value.is_nil() || value.is_null() => return Ok(None),
        LuaValue::Boolean(it) => it.into(),
        LuaValue::Integer(it) => it.into(),
        LuaValue::Number(it) => it.into(),
        LuaValue::String(text) => Value::String(text.as_bytes().to_vec()),
        LuaValue::Table(_) if depth == MAX_DEPTH => {
            return refuse(&format!("a table that holds itself, or nests over {MAX_DEPTH} deep,"));
        }
        LuaValue::Table(table) => {
            let mut entries = Vec::new();
            for pair in table.pairs::<LuaValue, LuaValue>() {
                let (key, item) = pair?;
                let is_listed = key.is_integer();
                let key = copy(key, depth + 1, size)?;
                let item = copy(item, depth + 1, size)?.or_else(|| is_listed.then(null_mark));
                entries.extend(key.zip(item));
            }
            Table { entries }.into()
        }
        other => return refuse(&format!("a {}", other.type_name())),
    }))
}
