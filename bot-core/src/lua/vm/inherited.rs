//! Lets `send` see the fields that a table gets through its metatable.
//!
//! An `__index` function cannot list its fields, so the encoder is run once just to learn which it asks for. What it
//! is given is noted in a plain copy, and that copy is what is sent.

use std::cell::RefCell;
use std::sync::Arc;

use bot_net::Dialect;
use bot_packets::schema::Sym;
use bot_packets::{Codec, Encoding, Fit, Input, MAX_VALUES, PacketIndex, Source};
use mlua::{BorrowedBytes, FromLuaMulti, Function, IntoLuaMulti, Lua, LuaSerdeExt, Table, Value};

use super::watchdog;

/// What a table was being encoded as.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub packet: PacketIndex,
    pub encoding: &'static Encoding,
    pub limit: usize,
}

pub(super) struct Flattener {
    dialect: Arc<Dialect>,
    /// What `inherited.lua` returns.
    begin_copy: Function,
}

impl Flattener {
    pub fn new(lua: &Lua, dialect: Arc<Dialect>, names: &Table) -> mlua::Result<Flattener> {
        let begin_copy = lua.load(include_str!("inherited.lua")).set_name("=sockbot").call((
            names,
            MAX_VALUES,
            lua.array_metatable(),
        ))?;
        Ok(Flattener { dialect, begin_copy })
    }

    /// A copy of `fields` without metatables, which encodes as they should.
    #[cold]
    pub fn flatten(&self, lua: &Lua, fields: &Value, attempt: Attempt) -> mlua::Result<Value> {
        watchdog::guard_main(lua, || {
            let (copy, member, length, names): (Value, _, _, _) = self.begin_copy.call(fields)?;
            let copier = Copier { member, length, names, error: RefCell::new(None) };
            let codec = Codec { schema: self.dialect.schema(), encoding: attempt.encoding };
            let def = codec.schema.packet(attempt.packet);
            // Whatever is wrong with the fields is found again, and reported, when the copy is sent.
            let _ = codec.encode_within(def, &copier.wrap(copy.clone()), Fit::Loose, attempt.limit, &mut Vec::new());
            copier.error.take().map_or(Ok(copy), Err)
        })
    }
}

/// The functions that fill one copy in. `inherited.lua` describes them.
struct Copier {
    member: Function,
    length: Function,
    names: Function,
    /// The first error that a script's metamethod raised.
    error: RefCell<Option<mlua::Error>>,
}

impl Copier {
    fn wrap(&self, value: Value) -> Part<'_> {
        let bytes = value.as_string().map(|text| text.as_bytes());
        Part { copier: self, value, bytes }
    }
}

/// A value in the copy.
struct Part<'a> {
    copier: &'a Copier,
    value: Value,
    bytes: Option<BorrowedBytes>,
}

impl Part<'_> {
    /// Calls one of the copier's functions on this table. Anything else has no members.
    fn ask<R: FromLuaMulti + Default>(&self, function: &Function, arguments: impl IntoLuaMulti) -> R {
        if !self.value.is_table() || self.copier.error.borrow().is_some() {
            return R::default();
        }
        function.call((&self.value, arguments)).unwrap_or_else(|error| {
            self.copier.error.replace(Some(error));
            R::default()
        })
    }

    fn get(&self, key: impl IntoLuaMulti) -> Self {
        self.copier.wrap(self.ask(&self.copier.member, key))
    }
}

impl Source for Part<'_> {
    const WRAPS_U64: bool = true;
    const TEXT_IS_BYTES: bool = true;

    fn input(&self) -> Input<'_> {
        if let Some(bytes) = &self.bytes {
            return Input::Bytes(bytes);
        }
        match self.value {
            Value::Nil => Input::Absent,
            Value::Boolean(it) => Input::Bool(it),
            Value::Integer(it) => Input::Int(it.into()),
            Value::Number(it) => Input::Float(it),
            Value::Table(_) => Input::Table,
            Value::LightUserData(it) if it.0.is_null() => Input::Null,
            _ => Input::Other("a value that no packet can hold"),
        }
    }

    fn member(&self, _: Sym, name: &str) -> Self {
        self.get(name)
    }

    fn items(&self) -> impl ExactSizeIterator<Item = Self> {
        (0..self.member_count()).map(|index| self.get(index + 1))
    }

    fn members(&self) -> Vec<(String, Self)> {
        let names: Vec<Value> = self.ask(&self.copier.names, ());
        names.into_iter().map(|name| (name.to_string().unwrap_or_default(), self.get(name))).collect()
    }

    /// Unlike `members`, this keeps the keys that are numbers.
    fn each_entry<E>(&self, mut visit: impl FnMut(Input, &Self) -> Result<(), E>) -> Result<(), E> {
        let keys: Vec<Value> = self.ask(&self.copier.names, ());
        keys.into_iter().try_for_each(|key| visit(self.copier.wrap(key.clone()).input(), &self.get(key)))
    }

    /// With a loose fit only lists are counted, to see that they have no other keys. Sending the copy checks that.
    fn member_count(&self) -> usize {
        self.ask(&self.copier.length, ())
    }
}
