//! Lua values as the encoder's input.

use std::cell::OnceCell;

use bot_packets::schema::Sym;
use bot_packets::{Input, Source};
use mlua::{BorrowedBytes, Lua, LuaString, Table, Value};

/// Field names as Lua strings, by symbol, each made when first needed.
pub(super) type Keys = [OnceCell<Option<LuaString>>];

enum Held {
    Plain(Input<'static>),
    String(BorrowedBytes),
    Table(Table),
}

pub(super) struct LuaSource<'a> {
    held: Held,
    lua: &'a Lua,
    keys: &'a Keys,
}

impl<'a> LuaSource<'a> {
    #[inline]
    pub fn new(value: Value, lua: &'a Lua, keys: &'a Keys) -> Self {
        let held = match value {
            Value::Nil => Held::Plain(Input::Absent),
            Value::Boolean(it) => Held::Plain(Input::Bool(it)),
            Value::Integer(it) => Held::Plain(Input::Int(it.into())),
            Value::Number(it) => Held::Plain(Input::Float(it)),
            Value::String(it) => Held::String(it.as_bytes()),
            Value::Table(it) => Held::Table(it),
            Value::Function(_) => Held::Plain(Input::Other("a function")),
            _ => Held::Plain(Input::Other("a value that no packet can hold")),
        };
        LuaSource { held, lua, keys }
    }

    fn table(&self) -> Option<&Table> {
        if let Held::Table(table) = &self.held { Some(table) } else { None }
    }

    #[inline]
    fn at(&self, key: impl mlua::IntoLua) -> Self {
        let value = self.table().and_then(|table| table.raw_get(key).ok());
        LuaSource::new(value.unwrap_or(Value::Nil), self.lua, self.keys)
    }
}

impl Source for LuaSource<'_> {
    const WRAPS_U64: bool = true;

    #[inline]
    fn input(&self) -> Input<'_> {
        match &self.held {
            Held::Plain(input) => *input,
            Held::String(bytes) => Input::Bytes(bytes),
            Held::Table(_) => Input::Table,
        }
    }

    #[inline]
    fn member(&self, sym: Sym, name: &str) -> Self {
        match self.keys[sym.index()].get_or_init(|| self.lua.create_string(name).ok()) {
            Some(key) => self.at(key),
            None => self.at(name),
        }
    }

    fn items(&self) -> impl ExactSizeIterator<Item = Self> {
        (0..self.table().map_or(0, Table::raw_len)).map(|index| self.at(index + 1))
    }

    /// Sorted, since Lua's order differs from run to run.
    fn members(&self) -> Vec<(String, Self)> {
        let pairs = self.table().into_iter().flat_map(Table::pairs::<Value, Value>).flatten();
        let member = |(key, value): (Value, _)| {
            (key.to_string().unwrap_or_default(), LuaSource::new(value, self.lua, self.keys))
        };
        let mut members: Vec<_> = pairs.map(member).collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        members
    }

    fn member_count(&self) -> usize {
        let mut count = 0;
        let tally = |_: Unread, _: Unread| {
            count += 1;
            Ok(())
        };
        let _ = self.table().map(|table| table.for_each(tally));
        count
    }
}

struct Unread;

impl mlua::FromLua for Unread {
    fn from_lua(_: Value, _: &Lua) -> mlua::Result<Self> {
        Ok(Unread)
    }
}
