//! Handlers that only read a few fields of their packet. They are given just those, in a table that serves again.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::rc::Rc;

use bot_packets::schema::{RecordId, Sym};
use bot_packets::{Packet, View};
use mlua::ffi::{self, lua_State};
use mlua::{Function, Table};
use rustc_hash::FxHashMap;

use super::{METATABLES_BY_RECORD, NAMES_BY_PACKET, NAMES_BY_SYMBOL, Resumed, Vm, after_waiting, push_value};
use crate::lua::analysis::fields_read;

/// Each field is searched for, so a handler that reads more is better off with the whole table.
const MAX_FIELDS: usize = 12;
/// Only a script that compiles its handlers as it goes has this many different ones.
const MAX_KNOWN: usize = 1024;

/// What a handler reads of its argument, which it does not keep or pass on.
pub(in crate::lua) struct Reads {
    pub names: Vec<String>,
    /// Those of the names that some packet has.
    symbols: Vec<Sym>,
    /// A handler that waits takes this along, and the next call gets another.
    spare: Cell<Option<Table>>,
}

/// By bytecode, since each bot has a closure of its own for the same function. `None` is a handler that needs all.
pub(super) type KnownReaders = RefCell<FxHashMap<Vec<u8>, Option<Rc<Reads>>>>;

/// What [`handle_some_fields`] is given the address of.
struct Wanted<'a> {
    packet: &'a Packet<'a>,
    record: RecordId,
    symbols: &'a [Sym],
}

impl Vm {
    /// `None` if the handler needs all of its argument.
    pub fn reads_of(&self, handler: &Function) -> Option<Rc<Reads>> {
        let bytecode = handler.dump(true);
        let mut known = self.readers.borrow_mut();
        if known.len() == MAX_KNOWN && !known.contains_key(&bytecode) {
            return None;
        }
        known.entry(bytecode).or_insert_with_key(|bytecode| self.analyse(bytecode)).clone()
    }

    fn analyse(&self, bytecode: &[u8]) -> Option<Rc<Reads>> {
        let names = fields_read(bytecode).filter(|names| names.len() <= MAX_FIELDS)?;
        Some(Rc::new(Reads {
            symbols: names.iter().filter_map(|name| self.context.worker.schema().symbol(name)).collect(),
            names: names.into_iter().map(String::from).collect(),
            spare: Cell::new(None),
        }))
    }

    /// [`Vm::handle`] for a handler that does no more with its packet than `reads` says.
    #[inline]
    pub fn handle_reader(&self, handler: &Function, reads: &Reads, packet: &Packet) -> mlua::Result<Resumed> {
        let View::Record(record) = packet.view() else { return self.handle(handler, packet) };
        let wanted = Wanted { packet, record, symbols: &reads.symbols };
        let table = reads.spare.take().map_or_else(|| self.lua.create_table(), Ok)?;
        let thread = self.idle_thread()?;
        self.push(&thread, &self.handle_some_fields)?;
        self.push(&thread, handler)?;
        self.push(&thread, &table)?;
        // SAFETY: an idle thread's stack is empty and has LUA_MINSTACK free slots.
        unsafe { ffi::lua_pushlightuserdata(thread.state(), (&raw const wanted).cast_mut().cast()) };
        let resumed = self.run(thread, 3);
        if let Resumed::Finished = resumed {
            reads.spare.set(Some(table));
        }
        Ok(resumed)
    }
}

/// Takes a handler, a table and the address of a [`Wanted`], which is not touched once the handler has been called.
///
/// # Safety
/// As for [`super::read_packet`].
pub(super) unsafe extern "C-unwind" fn handle_some_fields(state: *mut lua_State) -> c_int {
    const TABLE: c_int = 2;
    unsafe {
        let Wanted { packet, record, symbols } = *ffi::lua_touserdata(state, 3).cast::<Wanted>();
        ffi::lua_settop(state, TABLE);
        for &symbol in symbols {
            ffi::lua_rawgeti(state, NAMES_BY_SYMBOL, i64::from(symbol.0) + 1);
            match packet.children().filter(|field| field.key() == symbol && !field.is_null()).last() {
                Some(field) => push_value(state, field, field.view()),
                None => ffi::lua_pushnil(state),
            }
            ffi::lua_rawset(state, TABLE);
        }
        ffi::lua_rawgeti(state, METATABLES_BY_RECORD, i64::from(record.0) + 1);
        ffi::lua_setmetatable(state, TABLE);
        ffi::lua_rawgeti(state, NAMES_BY_PACKET, i64::from(packet.def.index.0) + 1);
        ffi::lua_callk(state, 2, 0, 0, Some(after_waiting));
        0
    }
}
