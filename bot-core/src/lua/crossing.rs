//! Copies values between a bot's script and its session, which run in different VMs. Strings keep their bytes.

use mlua::{Lua, MultiValue, Value as LuaValue};

use super::vm::to_lua;
use crate::store::{Table, Value};
use crate::{Failure, Outcome};

const MAX_DEPTH: usize = 100;
/// In bytes of memory. A small table can stand for much more, by holding one table or string many times.
const LARGEST: usize = 64 << 20;

/// Nil and a document's null become `None`.
pub(super) fn copy_out(values: impl IntoIterator<Item = LuaValue>) -> Outcome<Vec<Option<Value>>> {
    let mut size = 0;
    values.into_iter().map(|value| copy(value, 0, &mut size)).collect()
}

pub(super) fn copy_in(lua: &Lua, values: &[Option<Value>]) -> mlua::Result<MultiValue> {
    values.iter().map(|value| to_lua(lua, value)).collect()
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
                entries.extend(copy(key, depth + 1, size)?.zip(copy(item, depth + 1, size)?));
            }
            Table { entries }.into()
        }
        other => return refuse(&format!("a {}", other.type_name())),
    }))
}
