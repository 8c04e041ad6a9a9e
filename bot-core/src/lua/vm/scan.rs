//! Reads a store's tables into a [`Snapshot`], a slice at a time.
//!
//! Lua cannot tell who writes to a table, so a store is read whole to see whether it has changed. That goes through
//! Lua's C API: `docs/performance.md` has what the `unsafe` code gains.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, MultiValue, Table, Value};

use crate::store::{self, MAX_DEPTH, Snapshot};
use crate::{Failure, Outcome};

/// About half a millisecond's worth.
const VALUES_PER_SLICE: usize = 16_384;

pub(in crate::lua) struct Scan {
    /// Each table that is being read, followed by the key that it has got to. The store's own is first.
    path: MultiValue,
    pub snapshot: Snapshot,
}

/// Why a slice ended. Except when it is done, the path leads to the value that it ended at.
enum Stop {
    Done,
    Paused,
    TooLarge,
    TooDeep,
    /// With the Lua type that cannot be saved.
    BadKey(c_int),
    BadValue(c_int),
}

impl Scan {
    /// `holder` has the store in its field `data`. It is read into `snapshot`, which must be empty.
    pub fn new(holder: &Table, snapshot: Snapshot) -> Outcome<Scan> {
        Ok(Scan { path: vec![Value::Table(holder.raw_get("data")?), Value::Nil].into(), snapshot })
    }

    /// Reads one slice, and returns whether that was the last. The tables must not change from one slice to the next.
    pub fn advance(&mut self, lua: &Lua) -> Outcome<bool> {
        let mut stop = Stop::Done;
        let path = std::mem::take(&mut self.path);
        // SAFETY: `exec_raw` runs this protected, with just the path on the stack.
        self.path = unsafe { lua.exec_raw(path, |state| stop = read_slice(state, &mut self.snapshot))? };
        let kind = |kind| match kind {
            ffi::LUA_TTABLE => "table",
            ffi::LUA_TFUNCTION => "function",
            ffi::LUA_TTHREAD => "thread",
            _ => "userdata",
        };
        let depth = self.path.len() / 2;
        Err(Failure::script(match stop {
            Stop::Done => return Ok(true),
            Stop::Paused => return Ok(false),
            Stop::TooLarge => format!("bot.store is too large to save: {}", Snapshot::too_large()),
            Stop::TooDeep => format!("{}… holds itself, or nests over {MAX_DEPTH} deep", self.place(5)),
            Stop::BadKey(it) => format!("{} has a {} as a key, which cannot be saved", self.place(depth - 1), kind(it)),
            Stop::BadValue(it) => format!("{} is a {}, which cannot be saved", self.place(depth), kind(it)),
        }))
    }

    /// Reads all that is left.
    pub fn finish(mut self, lua: &Lua) -> Outcome<Snapshot> {
        while !self.advance(lua)? {}
        Ok(self.snapshot)
    }

    /// The path's first keys, as in `bot.store["pets"][2]`.
    fn place(&self, depth: usize) -> String {
        let mut place = String::from("bot.store");
        for key in self.path.iter().skip(1).step_by(2).take(depth) {
            place += &store::key_text(&match key {
                Value::Boolean(it) => store::Value::Boolean(*it),
                Value::Integer(it) => store::Value::Integer(*it),
                Value::Number(it) => store::Value::Float(*it),
                Value::String(it) => store::Value::String(it.as_bytes().iter().copied().take(60).collect()),
                _ => continue,
            });
        }
        place
    }
}

/// # Safety
/// The stack must hold a path and nothing else. A Lua error jumps over this, so it holds nothing that needs dropping.
unsafe fn read_slice(state: *mut lua_State, snapshot: &mut Snapshot) -> Stop {
    unsafe {
        let mut depth = ffi::lua_gettop(state) as usize / 2;
        ffi::luaL_checkstack(state, 2, std::ptr::null());
        for _ in 0..VALUES_PER_SLICE {
            if ffi::lua_next(state, -2) == 0 {
                ffi::lua_pop(state, 1);
                snapshot.end_table();
                depth -= 1;
                if depth == 0 {
                    return Stop::Done;
                }
                continue;
            }
            let key_kind = ffi::lua_type(state, -2);
            let value_kind = ffi::lua_type(state, -1);
            let stop = if !put_scalar(state, -2, key_kind, snapshot) {
                Some(Stop::BadKey(key_kind))
            } else if value_kind == ffi::LUA_TTABLE && depth < MAX_DEPTH && !snapshot.is_too_large() {
                snapshot.begin_table();
                depth += 1;
                ffi::luaL_checkstack(state, 3, std::ptr::null());
                ffi::lua_pushnil(state);
                continue;
            } else if value_kind != ffi::LUA_TTABLE && !put_scalar(state, -1, value_kind, snapshot) {
                Some(Stop::BadValue(value_kind))
            } else if snapshot.is_too_large() {
                Some(Stop::TooLarge)
            } else {
                (value_kind == ffi::LUA_TTABLE).then_some(Stop::TooDeep)
            };
            ffi::lua_pop(state, 1);
            if let Some(stop) = stop {
                return stop;
            }
        }
        Stop::Paused
    }
}

/// Returns whether the value was a boolean, a number or a string.
///
/// # Safety
/// `kind` must be the type of the value at `index`.
#[inline]
unsafe fn put_scalar(state: *mut lua_State, index: c_int, kind: c_int, snapshot: &mut Snapshot) -> bool {
    unsafe {
        match kind {
            ffi::LUA_TBOOLEAN => snapshot.boolean(ffi::lua_toboolean(state, index) != 0),
            ffi::LUA_TNUMBER if ffi::lua_isinteger(state, index) != 0 => {
                snapshot.integer(ffi::lua_tointeger(state, index));
            }
            ffi::LUA_TNUMBER => snapshot.float(ffi::lua_tonumber(state, index)),
            ffi::LUA_TSTRING => {
                let mut length = 0;
                let start = ffi::lua_tolstring(state, index, &mut length);
                snapshot.string(std::slice::from_raw_parts(start.cast(), length));
            }
            _ => return false,
        }
        true
    }
}
