//! All the code that uses Lua's C API, behind safe functions. `docs/performance.md` has what it gains over mlua's safe
//! tables and threads.
//!
//! This file builds packet tables and resumes coroutines. Every packet that a script handles passes through it.
#![allow(unsafe_code)]

mod documents;
mod inherited;
mod readers;
mod scan;
mod source;
mod tables;
mod watchdog;

use std::cell::RefCell;
use std::ffi::c_int;
use std::rc::Rc;

use bot_packets::schema::Sym;
use bot_packets::{Packet, Value as Decoded, View};
use mlua::ffi::{self, lua_State};
use mlua::{FromLuaMulti, Function, IntoLua, IntoLuaMulti, LightUserData, Lua, Table, Thread, Value};

pub(super) use self::documents::{decode_document, encode_document};
pub(super) use self::readers::Reads;
pub(super) use self::scan::Scan;
pub(super) use self::source::{Added, Names};
pub(super) use self::tables::{to_lua, to_lua_only};
pub(super) use self::watchdog::is_stopping;
use super::host::Context;
use crate::engine::WaitId;

/// The C functions that build packets have these three tables as upvalues.
const NAMES_BY_SYMBOL: c_int = ffi::lua_upvalueindex(1);
const METATABLES_BY_RECORD: c_int = ffi::lua_upvalueindex(2);
const NAMES_BY_PACKET: c_int = ffi::lua_upvalueindex(3);

/// Enough for the timers that wait for an answer at one time, and about 400 KB of memory.
const MAX_IDLE_COROUTINES: usize = 256;
const MEMORY_LIMIT: usize = 1 << 30;

pub(super) fn out_of_memory() -> String {
    format!("out of memory; the scripts of one thread have {} MiB", MEMORY_LIMIT >> 20)
}

/// The prelude yields this address, and a wait's id, to park a coroutine.
static WAIT_MARK: u8 = 0;

pub(super) fn wait_mark() -> LightUserData {
    LightUserData((&raw const WAIT_MARK).cast_mut().cast())
}

/// How far a coroutine got.
pub(super) enum Resumed {
    Finished,
    Waiting(Thread, WaitId),
    /// The script called `coroutine.yield` outside a coroutine of its own.
    Strayed,
    Failed(Value),
    /// It ran too long, or took too much memory or stack, as the message says.
    Stopped(String),
}

pub(super) struct Vm {
    pub lua: Lua,
    context: Rc<Context>,
    handle_packet: Function,
    handle_some_fields: Function,
    read_packet: Function,
    readers: readers::KnownReaders,
    /// Handlers and timers run on the last of these. One that waits takes it along, and brings it back when it ends.
    idle: RefCell<Vec<Thread>>,
}

impl Vm {
    /// `metatables` has one for each of the schema's records, from index 1.
    pub fn new(lua: Lua, context: Rc<Context>, metatables: Table) -> mlua::Result<Vm> {
        watchdog::start();
        documents::prepare(&lua)?;
        lua.set_memory_limit(MEMORY_LIMIT)?;
        let packets =
            lua.create_sequence_from(context.worker.schema().packets().iter().map(|def| def.name.as_str()))?;
        // SAFETY: `exec_raw` runs this protected, with exactly the three tables on the stack.
        let close = |function| unsafe {
            lua.exec_raw((&context.names.by_symbol, &metatables, &packets), |state| {
                ffi::lua_pushcclosure(state, function, 3)
            })
        };
        Ok(Vm {
            handle_packet: close(handle_packet)?,
            handle_some_fields: close(readers::handle_some_fields)?,
            read_packet: close(read_packet)?,
            readers: RefCell::default(),
            idle: RefCell::default(),
            lua,
            context,
        })
    }

    /// Calls a function outside any coroutine, stopping it if it runs on.
    pub fn call_guarded<R: FromLuaMulti>(&self, function: &Function, arguments: impl IntoLuaMulti) -> mlua::Result<R> {
        // SAFETY: the state is the VM's own, which `self` keeps alive.
        unsafe { watchdog::guard(self.lua.state(), || function.call(arguments)) }.map_err(mlua::Error::external)?
    }

    /// A packet's table and name.
    pub fn packet_values(&self, packet: &Packet) -> mlua::Result<(Value, Value)> {
        self.read_packet.call(address_of(packet))
    }

    /// Calls `handler(table, name)` as a coroutine.
    #[inline]
    pub fn handle(&self, handler: &Function, packet: &Packet) -> mlua::Result<Resumed> {
        let thread = self.idle_thread()?;
        self.push(&thread, &self.handle_packet)?;
        self.push(&thread, handler)?;
        // SAFETY: an idle thread's stack is empty and has LUA_MINSTACK free slots.
        unsafe { ffi::lua_pushlightuserdata(thread.state(), address_of(packet).0) };
        Ok(self.run(thread, 2))
    }

    /// Calls `function(argument)` as a coroutine.
    #[inline]
    pub fn call(&self, function: &Function, argument: impl IntoLua) -> mlua::Result<Resumed> {
        let thread = self.idle_thread()?;
        self.push(&thread, function)?;
        self.push(&thread, argument)?;
        Ok(self.run(thread, 1))
    }

    /// Goes on with a coroutine that was [`Resumed::Waiting`].
    pub fn resume(&self, thread: Thread, values: [Value; 4]) -> mlua::Result<Resumed> {
        // SAFETY: `thread` keeps its state alive, and this reports failure instead of raising it. The room is not a
        // given, since a script may have resumed or closed the coroutine itself.
        if unsafe { ffi::lua_checkstack(thread.state(), 4) } == 0 {
            return Err(mlua::Error::StackError);
        }
        values.iter().try_for_each(|value| self.push(&thread, value))?;
        Ok(self.run(thread, 4))
    }

    #[inline]
    fn idle_thread(&self) -> mlua::Result<Thread> {
        let idle = self.idle.borrow_mut().pop();
        idle.map_or_else(|| self.new_thread(), Ok)
    }

    fn new_thread(&self) -> mlua::Result<Thread> {
        let thread = self.lua.create_thread(self.read_packet.clone())?;
        // SAFETY: the thread is not running; this drops the function that mlua insists on.
        unsafe { ffi::lua_settop(thread.state(), 0) };
        Ok(thread)
    }

    #[inline]
    fn push(&self, thread: &Thread, value: impl IntoLua) -> mlua::Result<()> {
        // SAFETY: no Lua code is running, so mlua's state is the main one, whose stack is empty. `thread` is idle, and
        // so has LUA_MINSTACK free slots, or `resume` has made room.
        self.lua.exec_raw_lua(|raw| unsafe {
            raw.push(value)?;
            ffi::lua_xmove(raw.state(), thread.state(), 1);
            Ok(())
        })
    }

    #[inline]
    fn run(&self, thread: Thread, arguments: c_int) -> Resumed {
        self.context.stores.before_turn(&self.lua, || self.context.current.borrow().0);
        let state = thread.state();
        let mut results = 0;
        // SAFETY: `thread` keeps the state alive, and has a function or a yield under its arguments. `lua_resume`
        // catches every error. Only values that Lua says are there are read.
        unsafe {
            let status = match watchdog::guard(state, || {
                ffi::lua_resume(state, std::ptr::null_mut(), arguments, &mut results)
            }) {
                Ok(status) => status,
                Err(verdict) => return Resumed::Stopped(verdict),
            };
            match status {
                ffi::LUA_OK => {
                    ffi::lua_settop(state, 0);
                    let mut idle = self.idle.borrow_mut();
                    if idle.len() < MAX_IDLE_COROUTINES {
                        idle.push(thread);
                    }
                    Resumed::Finished
                }
                ffi::LUA_YIELD if results == 2 && ffi::lua_touserdata(state, -2) == wait_mark().0 => {
                    let wait = ffi::lua_tointeger(state, -1) as WaitId;
                    ffi::lua_pop(state, 2);
                    Resumed::Waiting(thread, wait)
                }
                ffi::LUA_YIELD => Resumed::Strayed,
                _ => {
                    let error = self.lua.exec_raw_lua(|raw| {
                        ffi::lua_xmove(state, raw.state(), 1);
                        raw.pop_value()
                    });
                    // Lua gives these two no place.
                    let unplaced = match error.as_string() {
                        _ if status == ffi::LUA_ERRMEM => out_of_memory(),
                        Some(text) if *text == "C stack overflow" => "stack overflow".into(),
                        _ => return Resumed::Failed(error),
                    };
                    let place = watchdog::location(state).unwrap_or_else(|| "the script".into());
                    Resumed::Stopped(format!("{place}: {unplaced}"))
                }
            }
        }
    }
}

/// For a coroutine that a script runs itself.
pub(super) fn watch(thread: &Thread) {
    // SAFETY: `thread` keeps its state alive, and cannot leave this thread.
    unsafe { watchdog::watch(thread.state()) }
}

fn address_of(packet: &Packet) -> LightUserData {
    LightUserData(std::ptr::from_ref(packet).cast_mut().cast())
}

/// Replaces the packet's address, on top of the stack, with its table and name.
///
/// # Safety
/// The address must come from [`address_of`], with the packet still borrowed; scripts can neither make one nor reach
/// these C functions. A Lua memory error jumps over these frames, so they hold nothing that needs dropping.
unsafe extern "C-unwind" fn read_packet(state: *mut lua_State) -> c_int {
    unsafe {
        let packet = &*ffi::lua_touserdata(state, -1).cast::<Packet>();
        ffi::lua_pop(state, 1);
        push_container(state, packet.fields);
        ffi::lua_rawgeti(state, NAMES_BY_PACKET, i64::from(packet.def.index.0) + 1);
        2
    }
}

/// Where a C function goes on once the handler that it has called has waited and returned.
unsafe extern "C-unwind" fn after_waiting(_: *mut lua_State, _: c_int, _: ffi::lua_KContext) -> c_int {
    0
}

/// Takes a handler and a packet's address. The packet is not touched once the handler has been called.
unsafe extern "C-unwind" fn handle_packet(state: *mut lua_State) -> c_int {
    unsafe {
        ffi::lua_callk(state, read_packet(state), 0, 0, Some(after_waiting));
        0
    }
}

/// An absent value becomes `false`, which is what an empty list slot is.
#[inline(always)]
unsafe fn push_value(state: *mut lua_State, value: Decoded, view: View) {
    unsafe {
        match view {
            View::Null | View::U64(_) | View::List(0) if documents::push_special(state, value) => {}
            View::Null => ffi::lua_pushboolean(state, 0),
            View::Bool(it) => ffi::lua_pushboolean(state, it.into()),
            View::Int(it) => ffi::lua_pushinteger(state, it),
            View::U64(it) => ffi::lua_pushinteger(state, it as i64),
            View::F32(it) => ffi::lua_pushnumber(state, it.into()),
            View::F64(it) => ffi::lua_pushnumber(state, it),
            View::Text(it) => _ = ffi::lua_pushlstring(state, it.as_ptr().cast(), it.len()),
            View::Bytes(it) => _ = ffi::lua_pushlstring(state, it.as_ptr().cast(), it.len()),
            View::Label(label, _) => _ = ffi::lua_rawgeti(state, NAMES_BY_SYMBOL, i64::from(label.0) + 1),
            View::List(_) | View::Record(_) | View::Map => {
                ffi::luaL_checkstack(state, 4, std::ptr::null());
                push_container(state, value);
            }
        }
    }
}

/// Needs three free slots.
unsafe fn push_container(state: *mut lua_State, container: Decoded) {
    unsafe {
        match container.view() {
            View::Record(record) => {
                ffi::lua_createtable(state, 0, container.children().count() as c_int);
                for field in container.children() {
                    let view = field.view();
                    if !matches!(view, View::Null) {
                        ffi::lua_rawgeti(state, NAMES_BY_SYMBOL, i64::from(field.key().0) + 1);
                        push_value(state, field, view);
                        ffi::lua_rawset(state, -3);
                    }
                }
                ffi::lua_rawgeti(state, METATABLES_BY_RECORD, i64::from(record.0) + 1);
                ffi::lua_setmetatable(state, -2);
            }
            View::List(length) => {
                ffi::lua_createtable(state, length as c_int, 0);
                for (item, index) in container.children().zip(1..) {
                    push_value(state, item, item.view());
                    ffi::lua_rawseti(state, -2, index);
                }
            }
            _ => push_map(state, container),
        }
    }
}

/// A null member is left out. Needs three free slots.
#[inline(never)]
unsafe fn push_map(state: *mut lua_State, map: Decoded) {
    unsafe {
        // A child without a name is half of an entry: a key, or its value.
        let halves: c_int = map.children().map(|child| if child.key() == Sym::NONE { 1 } else { 2 }).sum();
        ffi::lua_createtable(state, 0, halves / 2);
        let mut children = map.children();
        while let Some(first) = children.next() {
            let is_key = first.key() == Sym::NONE;
            let Some(value) = (if is_key { children.next() } else { Some(first) }) else { break };
            let view = value.view();
            if matches!(view, View::Null) {
                continue;
            }
            if !is_key {
                ffi::lua_rawgeti(state, NAMES_BY_SYMBOL, i64::from(first.key().0) + 1);
            } else if !documents::push_special(state, first) {
                push_value(state, first, first.view());
            }
            push_value(state, value, view);
            ffi::lua_rawset(state, -3);
        }
    }
}
