//! Rust values as Lua tables: events, entities, items and settings. What is absent becomes nil.
//!
//! mlua's own serializer guards each string and each field against a memory error on its own; this checks the whole
//! value once. `docs/performance.md` has what the `unsafe` code gains.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};
use mlua::{Error, Lua, Result, Value};
use serde::ser::{self, Impossible, Serialize, Serializer};

/// For a table whose size is not known beforehand, such as an entity's.
const USUAL_FIELDS: usize = 12;
/// A size that a value claims is only a hint, and Lua raises an error for an absurd one.
const LARGEST_HINT: usize = 1 << 24;

pub(in crate::lua) fn to_lua(lua: &Lua, value: &impl Serialize) -> Result<Value> {
    to_lua_only(lua, value, None)
}

/// With `only`, the outermost table gets no other fields than those.
///
/// A Lua error would jump over `value`'s `serialize` without dropping what that holds, so none may be raised. The
/// memory limit is lifted while the value is built and checked afterwards, and all else is checked beforehand.
pub(in crate::lua) fn to_lua_only(lua: &Lua, value: &impl Serialize, only: Option<&[String]>) -> Result<Value> {
    let limit = lua.set_memory_limit(0)?;
    let mut outcome = Ok(());
    // SAFETY: `exec_raw` runs this on a stack with room for one value, and returns the first that is left. Without a
    // limit, mlua's allocator never reports a failure to Lua.
    let pushed = unsafe { lua.exec_raw((), |state| outcome = value.serialize(Push { state, only })) };
    lua.set_memory_limit(limit)?;
    while limit != 0 && lua.used_memory() > limit {
        // One collection only halves the table of strings, so more of them may free more.
        let before = lua.used_memory();
        lua.gc_collect()?;
        if lua.used_memory() >= before {
            return Err(Error::MemoryError("not enough memory".into()));
        }
    }
    outcome.and(pushed)
}

/// Pushes one value, on a stack that has room for it.
#[derive(Clone, Copy)]
struct Push<'a> {
    state: *mut lua_State,
    /// Of a table, the keys that are wanted, if not all are. Of one of its keys, any other text becomes nil.
    only: Option<&'a [String]>,
}

/// Fills the table on top of the stack, which has room for a key and a value.
struct Fill<'a> {
    push: Push<'a>,
    only: Option<&'a [String]>,
    length: ffi::lua_Integer,
    key: Key,
}

/// What has become of the key whose value comes next.
#[derive(Default)]
enum Key {
    #[default]
    Missing,
    /// It lies on the table.
    Pushed,
    Unwanted,
}

impl<'a> Push<'a> {
    fn table(self, items: usize, fields: usize) -> Result<Fill<'a>> {
        let fields = self.only.map_or(fields, <[_]>::len);
        // SAFETY: as for `Push`.
        unsafe {
            ffi::lua_createtable(self.state, items.min(LARGEST_HINT) as c_int, fields.min(LARGEST_HINT) as c_int);
            if ffi::lua_checkstack(self.state, 2) == 0 {
                return Err(Error::StackError);
            }
        }
        Ok(Fill { push: Push { only: None, ..self }, only: self.only, length: 0, key: Key::Missing })
    }
}

macro_rules! scalars {
    ($($($method:ident($ty:ty))+ => |$state:ident, $it:pat_param| $push:expr;)*) => {
        $($(fn $method(self, $it: $ty) -> Result<()> {
            let $state = self.state;
            // SAFETY: as for `Push`.
            unsafe { $push };
            Ok(())
        })+)*
    };
}

fn unfit_key() -> Result<()> {
    Err(ser::Error::custom("a table's key cannot be nil or NaN"))
}

fn unsupported<T>() -> Result<T> {
    Err(ser::Error::custom("scripts are given no tuples or tagged variants"))
}

impl<'a> Serializer for Push<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Fill<'a>;
    type SerializeMap = Fill<'a>;
    type SerializeStruct = Fill<'a>;
    type SerializeTuple = Impossible<(), Error>;
    type SerializeTupleStruct = Impossible<(), Error>;
    type SerializeTupleVariant = Impossible<(), Error>;
    type SerializeStructVariant = Impossible<(), Error>;

    scalars! {
        serialize_bool(bool) => |state, it| ffi::lua_pushboolean(state, it.into());
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) => |state, it| ffi::lua_pushinteger(state, it.into());
        serialize_i64(i64) => |state, it| ffi::lua_pushinteger(state, it);
        // It keeps its bits, as in a packet.
        serialize_u64(u64) => |state, it| ffi::lua_pushinteger(state, it as i64);
        serialize_f32(f32) => |state, it| ffi::lua_pushnumber(state, it.into());
        serialize_f64(f64) => |state, it| ffi::lua_pushnumber(state, it);
        serialize_bytes(&[u8]) => |state, it| ffi::lua_pushlstring(state, it.as_ptr().cast(), it.len());
        serialize_unit_struct(&'static str) => |state, _| ffi::lua_pushnil(state);
    }

    #[inline]
    fn serialize_str(self, it: &str) -> Result<()> {
        let is_wanted = self.only.is_none_or(|only| only.iter().any(|name| name == it));
        if is_wanted { self.serialize_bytes(it.as_bytes()) } else { self.serialize_unit() }
    }

    fn serialize_char(self, it: char) -> Result<()> {
        self.serialize_str(it.encode_utf8(&mut [0; 4]))
    }

    fn serialize_unit(self) -> Result<()> {
        self.serialize_unit_struct("")
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, it: &T) -> Result<()> {
        it.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<()> {
        self.serialize_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, it: &T) -> Result<()> {
        it.serialize(self)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Fill<'a>> {
        self.table(length.unwrap_or(0), 0)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Fill<'a>> {
        self.table(0, length.unwrap_or(USUAL_FIELDS))
    }

    fn serialize_struct(self, _: &str, length: usize) -> Result<Fill<'a>> {
        self.table(0, length)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, _: &T) -> Result<()> {
        unsupported()
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple> {
        unsupported()
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self::SerializeTuple> {
        unsupported()
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Self::SerializeTuple> {
        unsupported()
    }

    fn serialize_struct_variant(self, _: &str, _: u32, _: &str, _: usize) -> Result<Self::SerializeTuple> {
        unsupported()
    }
}

impl ser::SerializeSeq for Fill<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
        self.length += 1;
        // SAFETY: the item lies on its table.
        item.serialize(self.push).map(|()| unsafe { ffi::lua_rawseti(self.push.state, -2, self.length) })
    }

    fn end(self) -> Result<()> {
        Ok(())
    }
}

impl ser::SerializeMap for Fill<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let state = self.push.state;
        key.serialize(Push { state, only: self.only })?;
        // SAFETY: the key is on top. Only NaN differs from itself.
        self.key = unsafe {
            match ffi::lua_type(state, -1) {
                ffi::LUA_TNIL if self.only.is_some() => {
                    ffi::lua_pop(state, 1);
                    Key::Unwanted
                }
                ffi::LUA_TNIL => return unfit_key(),
                ffi::LUA_TNUMBER if ffi::lua_rawequal(state, -1, -1) == 0 => return unfit_key(),
                _ => Key::Pushed,
            }
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        match std::mem::take(&mut self.key) {
            Key::Missing => return Err(ser::Error::custom("a value came without its key")),
            Key::Unwanted => return Ok(()),
            Key::Pushed => {}
        }
        value.serialize(self.push)?;
        // SAFETY: the key and the value lie on their table.
        unsafe { ffi::lua_rawset(self.push.state, -3) };
        Ok(())
    }

    fn end(self) -> Result<()> {
        Ok(())
    }
}

impl ser::SerializeStruct for Fill<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        ser::SerializeMap::serialize_entry(self, name, value)
    }

    fn end(self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn deep_values_keep_their_shape_and_a_full_vm_gives_an_error() {
    let lua = Lua::new();
    let deep =
        (0..100).fold(serde_json::json!({"n": u64::MAX, "gone": null}), |inner, _| serde_json::json!([0.5, inner]));
    let check = "local it = ... for _ = 1, 100 do assert(it[1] == 0.5) it = it[2] end return it.n, it.gone";
    assert_eq!(lua.load(check).call::<(i64, Value)>(to_lua(&lua, &deep).unwrap()).unwrap(), (-1, Value::Nil));

    lua.set_memory_limit(lua.used_memory() + 100_000).unwrap();
    let names: Vec<String> = (0..100_000).map(|it| it.to_string()).collect();
    assert!(matches!(to_lua(&lua, &names), Err(Error::MemoryError(_))));
    assert_eq!(to_lua(&lua, &7).unwrap(), Value::Integer(7));
}

#[test]
fn a_full_vm_or_a_bad_key_skips_no_destructor() {
    /// Holds a borrow while it is serialized.
    struct Borrowing(std::cell::RefCell<Vec<String>>);
    impl Serialize for Borrowing {
        fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
            self.0.borrow().serialize(serializer)
        }
    }
    let lua = Lua::new();
    assert!(to_lua(&lua, &std::collections::BTreeMap::from([((), 1)])).unwrap_err().to_string().contains("nil or NaN"));
    lua.set_memory_limit(lua.used_memory() + 10_000).unwrap();
    let value = Borrowing((0..10_000).map(|it| it.to_string()).collect::<Vec<_>>().into());
    assert!(matches!(to_lua(&lua, &value), Err(Error::MemoryError(_))));
    assert!(value.0.try_borrow_mut().is_ok());
}
