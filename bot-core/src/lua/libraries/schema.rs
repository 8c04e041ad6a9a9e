//! `sockbot.schema`: the protocol's layouts, for bytes that are not a frame of their own.

use std::rc::{Rc, Weak};

use bot_packets::schema::did_you_mean;
use bot_packets::{Fit, PacketDef, Schema, Side, Tape};
use mlua::{BString, BorrowedBytes, BorrowedStr, Error, Lua, Table, Value};

use crate::lua::Host;

pub(super) fn open(lua: &Lua) -> mlua::Result<Table> {
    lua.create_table_from([("decode", lua.create_function(decode)?), ("encode", lua.create_function(encode)?)])
}

fn host(lua: &Lua) -> mlua::Result<Rc<Host>> {
    lua.app_data_ref::<Weak<Host>>().and_then(|host| host.upgrade()).ok_or_else(|| Error::runtime("the run has ended"))
}

/// `name` is a struct's, or a packet's after its sender. The codec takes only packets, so a struct is made one.
fn layout(schema: &Schema, name: &str) -> mlua::Result<PacketDef> {
    let sent_by = |side: Side| Some((side, name.strip_prefix(&format!("{side} "))?));
    let record = if let Some((side, name)) = Side::BOTH.into_iter().find_map(sent_by) {
        // Of a name that several states have, the last one's is what a playing bot meets.
        let def = schema.packets().iter().rfind(|def| def.side == side && def.name == name);
        def.ok_or_else(|| Error::runtime(schema.no_such_packet(side, name)))?.record
    } else {
        let found = schema.records().find(|(_, record)| !name.is_empty() && record.name == name);
        let hint = || did_you_mean(name, schema.records().map(|(_, record)| record.name.as_str()));
        found.ok_or_else(|| Error::runtime(format!("there is no struct `{name}`{}", hint())))?.0
    };
    Ok(PacketDef::of_record(name, record, schema))
}

fn decode(lua: &Lua, (name, bytes): (BorrowedStr, BorrowedBytes)) -> mlua::Result<Value> {
    let host = host(lua)?;
    let codec = host.context.worker.setup.dialect.first_codec();
    let def = layout(codec.schema, &name)?;
    let mut tape = Tape::default();
    let packet = codec.decode(&def, &bytes, &mut tape).map_err(Error::runtime)?;
    Ok(host.vm.packet_values(&packet)?.0)
}

fn encode(lua: &Lua, (name, fields): (BorrowedStr, Table)) -> mlua::Result<BString> {
    let host = host(lua)?;
    let dialect = &host.context.worker.setup.dialect;
    let codec = dialect.first_codec();
    let def = layout(codec.schema, &name)?;
    let limit = dialect.longest_body(Side::Client);
    let mut bytes = Vec::new();
    let outcome = host.context.names.plain_source(lua, &Value::Table(fields), |fields| {
        codec.encode_within(&def, fields, Fit::Exact, limit, &mut bytes)
    })?;
    outcome.map_err(Error::runtime)?;
    Ok(bytes.into())
}
