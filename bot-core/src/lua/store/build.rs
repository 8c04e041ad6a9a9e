//! Makes a store's Lua tables from what its file held, a slice at a time.

use mlua::{Lua, Result, Table, Value};

use crate::store;

/// About a millisecond's worth.
const VALUES_PER_SLICE: usize = 4096;

pub(super) struct Build {
    /// Has the store in its field `data`.
    pub holder: Table,
    /// The tables that are being filled, the innermost last.
    unfinished: Vec<Unfinished>,
}

struct Unfinished {
    table: Table,
    entries: std::vec::IntoIter<(store::Value, store::Value)>,
}

impl Build {
    pub fn new(lua: &Lua, data: store::Table) -> Result<Build> {
        let mut build = Build { holder: lua.create_table()?, unfinished: Vec::new() };
        let data = build.convert(lua, store::Value::Table(data))?;
        build.holder.raw_set("data", data)?;
        Ok(build)
    }

    /// Builds one slice, and returns whether that was the last.
    pub fn advance(&mut self, lua: &Lua) -> Result<bool> {
        for _ in 0..VALUES_PER_SLICE {
            let Some(innermost) = self.unfinished.last_mut() else { return Ok(true) };
            let Some((key, value)) = innermost.entries.next() else {
                self.unfinished.pop();
                continue;
            };
            let table = innermost.table.clone();
            table.raw_set(self.convert(lua, key)?, self.convert(lua, value)?)?;
        }
        Ok(false)
    }

    /// A table comes back empty, and is filled next.
    fn convert(&mut self, lua: &Lua, value: store::Value) -> Result<Value> {
        Ok(match value {
            store::Value::Boolean(it) => Value::Boolean(it),
            store::Value::Integer(it) => Value::Integer(it),
            store::Value::Float(it) => Value::Number(it),
            store::Value::String(it) => Value::String(lua.create_string(it)?),
            store::Value::Table(store::Table { entries }) => {
                // With all its room from the start, since growing a large table is one long step.
                let indices = 1..=entries.len() as i64;
                let is_item = |key: &store::Value| matches!(key, store::Value::Integer(it) if indices.contains(it));
                let items = entries.iter().filter(|(key, _)| is_item(key)).count();
                let table = lua.create_table_with_capacity(items, entries.len() - items)?;
                self.unfinished.push(Unfinished { table: table.clone(), entries: entries.into_iter() });
                Value::Table(table)
            }
        })
    }
}
