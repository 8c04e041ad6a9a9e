//! JSON and msgpack as Lua values. They take the same way as packets do: through a tape, and from Lua's stack.
//!
//! A null that must be told from nil is mlua's [`Value::NULL`], and an empty list has mlua's array metatable.

use std::cell::Cell;
use std::ffi::CStr;
use std::io::Write;

use bot_packets::{DocumentError, Format, Special, Tape, Value as Decoded, WIDE_INTEGER};
use mlua::ffi::{self, lua_State};
use mlua::{Lua, LuaSerdeExt, Value};

use super::{push_value, source};

/// The most bytes that a script can have encoded in one call.
const LONGEST_DOCUMENT: usize = 64 << 20;
/// The tape of a longer document is freed, so that one large answer does not hold memory for the rest of a run.
const LONGEST_KEPT: usize = 64 << 10;
/// Where the registry has the metatable of empty lists.
const LIST_MARK: &CStr = c"sockbot.list";

thread_local! {
    static TAPE: Cell<Tape> = Cell::default();
}

pub(super) fn prepare(lua: &Lua) -> mlua::Result<()> {
    lua.set_named_registry_value(&LIST_MARK.to_string_lossy(), lua.array_metatable())
}

/// The value at the start of `bytes`, and how many of them it took. The outer error is for a VM that is full.
pub(in crate::lua) fn decode_document(
    lua: &Lua,
    format: Format,
    bytes: &[u8],
) -> mlua::Result<Result<(Value, usize), DocumentError>> {
    let mut tape = TAPE.take();
    let (value, length) = match format.decode(bytes, &mut tape) {
        Ok(decoded) => decoded,
        Err(error) => return Ok(Err(error)),
    };
    // SAFETY: `exec_raw` runs this protected, with room for one value. A memory error jumps over frames that hold
    // nothing to drop. A document has no records, labels or named children, so no upvalue is read.
    let pushed = unsafe { lua.exec_raw((), |state| push_value(state, value, value.view())) };
    if length <= LONGEST_KEPT {
        TAPE.set(tape);
    }
    Ok(Ok((pushed?, length)))
}

/// A table counts with its own fields, whatever its metatable would add.
pub(in crate::lua) fn encode_document(
    lua: &Lua,
    format: Format,
    value: &Value,
) -> mlua::Result<Result<Vec<u8>, DocumentError>> {
    source::show_raw(lua, value, |source| format.encode(source, LONGEST_DOCUMENT))
}

/// Pushes a value if it is [`Special`], and says whether it was.
///
/// # Safety
/// As for [`push_value`].
#[inline(always)]
pub(super) unsafe fn push_special(state: *mut lua_State, value: Decoded) -> bool {
    value.special().map(|special| unsafe { push(state, special) }).is_some()
}

#[cold]
unsafe fn push(state: *mut lua_State, special: Special) {
    unsafe {
        ffi::luaL_checkstack(state, 3, std::ptr::null());
        match special {
            Special::Nil => ffi::lua_pushlightuserdata(state, std::ptr::null_mut()),
            Special::NumberKey(number) => ffi::lua_pushinteger(state, number),
            Special::EmptyList => {
                ffi::lua_createtable(state, 0, 0);
                ffi::lua_getfield(state, ffi::LUA_REGISTRYINDEX, LIST_MARK.as_ptr());
                ffi::lua_setmetatable(state, -2);
            }
            Special::Wide(number) => {
                let mut digits = [0; 20];
                let mut room = &mut digits[..];
                let _ = write!(room, "{number}");
                let length = 20 - room.len();
                ffi::lua_createtable(state, 0, 1);
                ffi::lua_pushlstring(state, WIDE_INTEGER.as_ptr().cast(), WIDE_INTEGER.len());
                ffi::lua_pushlstring(state, digits.as_ptr().cast(), length);
                ffi::lua_rawset(state, -3);
            }
        }
    }
}
