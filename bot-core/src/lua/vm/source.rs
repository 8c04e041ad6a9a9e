//! Lua values as the encoder's input, read where they lie on Lua's stack.
//!
//! Every packet that a script sends passes through here. `docs/performance.md` has what the `unsafe` code gains over
//! mlua's safe tables.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Arc;

use bot_net::Dialect;
use bot_packets::schema::Sym;
use bot_packets::{Encoding, Input, PacketIndex, Source};
use mlua::ffi::{self, lua_State};
use mlua::{Lua, LuaSerdeExt, Table, Value};
use smallvec::{SmallVec, smallvec};

use super::inherited::{Attempt, Flattener};

/// What it takes to read a schema's packets from Lua tables.
pub(in crate::lua) struct Names {
    /// The schema's names as Lua strings, by symbol from index 1.
    pub by_symbol: Table,
    flattener: Flattener,
    /// The metatable that makes a table a list even when it is empty.
    list_mark: *const c_void,
}

/// A member that the outermost table is shown with, in place of any of its own by that name.
#[derive(Clone, Copy)]
pub(in crate::lua) struct Added<'a> {
    pub name: &'a str,
    pub value: Input<'a>,
}

impl Names {
    pub fn new(lua: &Lua, dialect: &Arc<Dialect>) -> mlua::Result<Names> {
        let by_symbol = lua.create_sequence_from(dialect.schema().symbols())?;
        let flattener = Flattener::new(lua, dialect.clone(), &by_symbol)?;
        Ok(Names { by_symbol, flattener, list_mark: lua.array_metatable().to_pointer() })
    }

    /// Shows `encode` a value as a [`Source`].
    ///
    /// A table with a metatable of the script's own makes it fail, since no script code may run while a bot is
    /// borrowed for sending. It is then called again, with a plain copy that has all the inherited fields.
    #[inline]
    pub fn source<T, E>(
        &self,
        lua: &Lua,
        value: &Value,
        encode: impl FnMut(&LuaSource) -> Result<T, E>,
    ) -> mlua::Result<Result<T, E>> {
        self.source_with(lua, value, None, encode)
    }

    /// [`Names::source`], with a member that the script's table is not given.
    #[inline]
    pub fn source_with<T, E>(
        &self,
        lua: &Lua,
        value: &Value,
        added: Option<Added>,
        mut encode: impl FnMut(&LuaSource) -> Result<T, E>,
    ) -> mlua::Result<Result<T, E>> {
        match show(lua, Some(&self.by_symbol), self.list_mark, value, added, &mut encode)? {
            (Err(_), Some(attempt)) => {
                let plain = self.flattener.flatten(lua, value, attempt)?;
                Ok(show(lua, Some(&self.by_symbol), self.list_mark, &plain, added, &mut encode)?.0)
            }
            (outcome, _) => Ok(outcome),
        }
    }

    /// [`Names::source`] with no second try, for a layout that need not be one of the schema's packets.
    pub fn plain_source<R>(&self, lua: &Lua, value: &Value, read: impl FnOnce(&LuaSource) -> R) -> mlua::Result<R> {
        Ok(show(lua, Some(&self.by_symbol), self.list_mark, value, None, read)?.0)
    }
}

/// Shows `read` a value whose tables count with their own fields only. It has no packet's names to be asked by.
pub(super) fn show_raw<R>(lua: &Lua, value: &Value, read: impl FnOnce(&LuaSource) -> R) -> mlua::Result<R> {
    show(lua, None, lua.array_metatable().to_pointer(), value, None, read).map(|shown| shown.0)
}

/// Also returns what was being encoded, if a script's metatable got in the way.
#[inline]
fn show<R>(
    lua: &Lua,
    names: Option<&Table>,
    list_mark: *const c_void,
    value: &Value,
    added: Option<Added>,
    read: impl FnOnce(&LuaSource) -> R,
) -> mlua::Result<(R, Option<Attempt>)> {
    // SAFETY: the stack has room for both values, and is put back once no source is left. Should `read` call Lua,
    // mlua leaves the stack as it found it.
    lua.exec_raw_lua(|raw| unsafe {
        let stack = Stack {
            state: raw.state(),
            names: ffi::lua_gettop(raw.state()) + 1,
            has_names: names.is_some(),
            list_mark,
            added,
            attempt: Cell::new(None),
            met_metatable: Cell::new(false),
        };
        if !stack.has_room() {
            return Err(mlua::Error::StackError);
        }
        let pushed = raw.push(names).and_then(|()| raw.push_value(value));
        let outcome = pushed.map(|()| read(&stack.take_top()));
        ffi::lua_settop(stack.state, stack.names - 1);
        Ok((outcome?, stack.attempt.get().filter(|_| stack.met_metatable.get())))
    })
}

/// None of the calls made on it allocates or runs a metamethod, so none can raise a Lua error.
struct Stack<'a> {
    state: *mut lua_State,
    /// Where the [`Names`] are. The outermost value lies just above them.
    names: c_int,
    has_names: bool,
    list_mark: *const c_void,
    added: Option<Added<'a>>,
    attempt: Cell<Option<Attempt>>,
    met_metatable: Cell<bool>,
}

pub(in crate::lua) struct LuaSource<'a> {
    stack: &'a Stack<'a>,
    input: Input<'a>,
    /// Where a string or a table stays, safe from the collector, for as long as this lives. Otherwise 0.
    slot: c_int,
}

impl Stack<'_> {
    /// For as many values as any step here pushes.
    #[inline]
    fn has_room(&self) -> bool {
        // SAFETY: the state is running, and this reports failure instead of raising it.
        unsafe { ffi::lua_checkstack(self.state, 6) != 0 }
    }

    #[inline]
    fn plain<'a>(&'a self, input: Input<'a>) -> LuaSource<'a> {
        LuaSource { stack: self, input, slot: 0 }
    }

    /// What the table on top is, or `None` if it has a metatable of the script's own, which may supply fields. A
    /// received packet's supplies none, and holds the names' table at index 2.
    ///
    /// # Safety
    /// There must be room for two more values.
    #[inline]
    unsafe fn kind_of_table(&self) -> Option<Input<'static>> {
        unsafe {
            if ffi::lua_getmetatable(self.state, -1) == 0 {
                return Some(Input::Table);
            }
            let is_list = ffi::lua_topointer(self.state, -1) == self.list_mark;
            ffi::lua_rawgeti(self.state, -1, 2);
            let is_plain = !self.has_names || ffi::lua_rawequal(self.state, -1, self.names) != 0;
            ffi::lua_pop(self.state, 2);
            if is_list { Some(Input::List) } else { is_plain.then_some(Input::Table) }
        }
    }

    /// # Safety
    /// The caller must have pushed the top value, and leaves it to the source.
    #[inline]
    unsafe fn take_top(&self) -> LuaSource<'_> {
        unsafe { self.take_top_of(ffi::lua_type(self.state, -1)) }
    }

    /// # Safety
    /// The slot must keep its value for as long as the source lives, and there must be room for three more values.
    #[inline]
    unsafe fn key_at(&self, slot: c_int) -> LuaSource<'_> {
        unsafe {
            if ffi::lua_type(self.state, slot) == ffi::LUA_TSTRING {
                return self.plain(self.string_at(slot));
            }
            ffi::lua_pushvalue(self.state, slot);
            self.take_top()
        }
    }

    /// # Safety
    /// The slot must hold a string for as long as the input is used.
    #[inline]
    unsafe fn string_at(&self, slot: c_int) -> Input<'_> {
        let mut length = 0;
        unsafe {
            let start = ffi::lua_tolstring(self.state, slot, &mut length);
            Input::Bytes(std::slice::from_raw_parts(start.cast(), length))
        }
    }

    /// # Safety
    /// As for [`Stack::take_top`], and `kind` must be that value's type.
    #[inline]
    unsafe fn take_top_of(&self, kind: c_int) -> LuaSource<'_> {
        let state = self.state;
        unsafe {
            let kept = |input| LuaSource { stack: self, input, slot: ffi::lua_gettop(state) };
            let input = match kind {
                ffi::LUA_TTABLE => {
                    if let Some(table) = self.kind_of_table() {
                        return kept(table);
                    }
                    self.met_metatable.set(true);
                    Input::Other("a table with a metatable")
                }
                ffi::LUA_TSTRING => return kept(self.string_at(-1)),
                ffi::LUA_TNIL => Input::Absent,
                ffi::LUA_TBOOLEAN => Input::Bool(ffi::lua_toboolean(state, -1) != 0),
                ffi::LUA_TNUMBER if ffi::lua_isinteger(state, -1) != 0 => {
                    Input::Int(ffi::lua_tointeger(state, -1).into())
                }
                ffi::LUA_TNUMBER => Input::Float(ffi::lua_tonumber(state, -1)),
                ffi::LUA_TLIGHTUSERDATA if ffi::lua_touserdata(state, -1).is_null() => Input::Null,
                ffi::LUA_TFUNCTION => Input::Other("a function"),
                _ => Input::Other("a value that no packet can hold"),
            };
            ffi::lua_pop(state, 1);
            self.plain(input)
        }
    }
}

impl Drop for LuaSource<'_> {
    /// One that is not on top is left for [`Names::show`] to clear away.
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it pops only its own slot, and `input` cannot outlive it.
        unsafe {
            if self.slot != 0 && self.slot == ffi::lua_gettop(self.stack.state) {
                ffi::lua_pop(self.stack.state, 1);
            }
        }
    }
}

type Entries<'a> = SmallVec<[(LuaSource<'a>, LuaSource<'a>); 8]>;

const NO_ROOM: Input = Input::Other("more values than Lua has room for");

impl<'a> LuaSource<'a> {
    #[inline]
    fn added(&self) -> Option<Added<'a>> {
        self.stack.added.filter(|_| self.slot == self.stack.names + 1)
    }

    /// `push` is called only on a table and with room. It pushes one value, and returns its type.
    #[inline]
    unsafe fn within(&self, push: impl FnOnce(*mut lua_State) -> c_int) -> Self {
        match self.input {
            Input::Table | Input::List if self.stack.has_room() => unsafe {
                self.stack.take_top_of(push(self.stack.state))
            },
            Input::Table | Input::List => self.stack.plain(NO_ROOM),
            _ => self.stack.plain(Input::Absent),
        }
    }

    /// Adds a table's keys and values, which stay on the stack. Sorted, since Lua's order differs from run to run.
    fn list_entries(&self, entries: &mut Entries<'a>) {
        if self.input != Input::Table {
            return;
        }
        let stack = self.stack;
        let state = stack.state;
        let added = self.added();
        entries.extend(added.map(|it| (stack.plain(Input::Bytes(it.name.as_bytes())), stack.plain(it.value))));
        // SAFETY: each key stays in a slot of its own, from which the next is found. The table does not change.
        unsafe {
            let mut key = 0;
            while stack.has_room() {
                if key == 0 {
                    ffi::lua_pushnil(state)
                } else {
                    ffi::lua_pushvalue(state, key)
                }
                if ffi::lua_next(state, self.slot) == 0 {
                    return entries.sort_unstable_by(|one, other| one.0.rank().cmp(&other.0.rank()));
                }
                key = ffi::lua_gettop(state) - 1;
                let value = stack.take_top();
                let name = stack.key_at(key);
                if added.is_none_or(|it| name.input != Input::Bytes(it.name.as_bytes())) {
                    entries.push((name, value));
                }
            }
        }
        *entries = smallvec![(stack.plain(Input::Bytes(b"")), stack.plain(NO_ROOM))];
    }

    /// Orders keys: numbers first, then names.
    fn rank(&self) -> (Option<&[u8]>, i128) {
        match self.input {
            Input::Bytes(name) => (Some(name), 0),
            Input::Int(number) => (None, number),
            _ => (None, 0),
        }
    }

    fn as_key(&self) -> String {
        match self.input {
            Input::Bytes(name) => String::from_utf8_lossy(name).into(),
            Input::Int(number) => number.to_string(),
            Input::Float(number) => number.to_string(),
            Input::Bool(value) => value.to_string(),
            _ => String::new(),
        }
    }
}

impl Source for LuaSource<'_> {
    const WRAPS_U64: bool = true;
    const TEXT_IS_BYTES: bool = true;

    #[inline]
    fn begin_packet(&self, packet: PacketIndex, encoding: &'static Encoding, limit: usize) {
        self.stack.attempt.set(Some(Attempt { packet, encoding, limit }));
    }

    #[inline]
    fn input(&self) -> Input<'_> {
        self.input
    }

    #[inline]
    fn member(&self, sym: Sym, name: &str) -> Self {
        if let Some(added) = self.added().filter(|it| it.name == name) {
            return self.stack.plain(added.value);
        }
        if !self.stack.has_names {
            return self.stack.plain(Input::Absent);
        }
        // SAFETY: both are tables, and the look-up replaces the name with one value.
        unsafe {
            self.within(|state| {
                ffi::lua_rawgeti(state, self.stack.names, i64::from(sym.0) + 1);
                ffi::lua_rawget(state, self.slot)
            })
        }
    }

    fn items(&self) -> impl ExactSizeIterator<Item = Self> {
        // SAFETY: `slot` holds a table.
        unsafe {
            let length = if let Input::Table | Input::List = self.input {
                ffi::lua_rawlen(self.stack.state, self.slot)
            } else {
                0
            };
            (0..length).map(|index| self.within(|state| ffi::lua_rawgeti(state, self.slot, index as i64 + 1)))
        }
    }

    fn members(&self) -> Vec<(String, Self)> {
        let mut entries = Entries::new();
        self.list_entries(&mut entries);
        entries.into_iter().map(|(key, value)| (key.as_key(), value)).collect()
    }

    fn each_entry<E>(&self, mut visit: impl FnMut(Input, &Self) -> Result<(), E>) -> Result<(), E> {
        // SAFETY: the entries lie above this place, and are gone before the stack is put back.
        let top = unsafe { ffi::lua_gettop(self.stack.state) };
        let mut entries = Entries::new();
        self.list_entries(&mut entries);
        let outcome = entries.iter().try_for_each(|(key, value)| visit(key.input, value));
        // The stack is put back in one step, so they need not each take their slot off it.
        entries.iter_mut().for_each(|(key, value)| (key.slot, value.slot) = (0, 0));
        unsafe { ffi::lua_settop(self.stack.state, top) };
        outcome
    }

    #[inline]
    fn member_count(&self) -> usize {
        let state = self.stack.state;
        let mut count = 0;
        if self.added().is_some() {
            let _ = self.each_entry(|_, _| {
                count += 1;
                Ok::<(), ()>(())
            });
        } else if matches!(self.input, Input::Table) && self.stack.has_room() {
            // SAFETY: each turn leaves the key for the next, and the last takes it. The table does not change.
            unsafe {
                ffi::lua_pushnil(state);
                while ffi::lua_next(state, self.slot) != 0 {
                    ffi::lua_pop(state, 1);
                    count += 1;
                }
            }
        }
        count
    }
}
