//! LuaLS annotations for the `bot` API and a protocol's packets, so that editors complete and check them.

use std::collections::BTreeMap;
use std::fmt::Write;

use bot_packets::schema::{Native, RecordId, Sym, Type};
use bot_packets::{Schema, Side};

/// The API's own source has its annotations, so they cannot fall behind.
const API: &[&str] = &[
    include_str!("bot.lua"),
    include_str!("world.lua"),
    include_str!("screen.lua"),
    include_str!("web.lua"),
    include_str!("crowd.lua"),
];

/// A `---@meta` file.
pub fn annotations(schema: &Schema) -> String {
    let mut classes = Classes { schema, names: BTreeMap::new(), unwritten: Vec::new(), text: String::new() };
    let mut on = String::new();
    let mut expect = String::new();
    let mut send = String::new();
    // Of a name that several states have, the last one's is what a playing bot meets.
    let by_name: BTreeMap<_, _> = schema.packets().iter().map(|def| ((def.side, &def.name), def)).collect();
    for ((side, name), def) in by_name {
        let class = classes.name(def.record, &format!("{side}.{name}"));
        let _ = match side {
            Side::Client => {
                writeln!(send, "---@overload fun(self: Bot, name: {name:?}, fields: {class}?, given: table?)")
            }
            Side::Server => writeln!(
                on,
                "---@overload fun(self: Bot, name: {name:?}, handler: fun(packet: {class}, name: string)): integer"
            )
            .and(writeln!(expect, "---@overload fun(self: Bot, name: {name:?}, given: table?): {class}, string")),
        };
    }
    while let Some((record, name)) = classes.unwritten.pop() {
        classes.write(record, &name);
    }
    let mut out = String::from("---@meta\n-- Written by `sockbot new`.\n\n");
    let mut notes = String::new();
    for line in API.iter().flat_map(|source| source.lines()) {
        let overloads = [("on(", &on), ("expect(", &expect), ("send(", &send)]
            .into_iter()
            .find(|it| line.starts_with(&format!("function Bot:{}", it.0)));
        if line.starts_with("---") {
            notes += &format!("{line}\n");
            continue;
        } else if line.starts_with("function Bot") {
            let _ = writeln!(out, "{notes}{}{line} end\n", overloads.map_or("", |it| it.1));
        } else if line == "local Bot = {}" || (line.is_empty() && notes.contains("@class")) {
            let _ = writeln!(out, "{notes}{line}");
        }
        notes.clear();
    }
    for verb in crate::games::all_verbs(None) {
        out += &super::verbs::annotation(verb.spec);
    }
    out + &classes.text
}

struct Classes<'a> {
    schema: &'a Schema,
    names: BTreeMap<u32, String>,
    unwritten: Vec<(RecordId, String)>,
    text: String,
}

impl Classes<'_> {
    fn name(&mut self, record: RecordId, wanted: &str) -> String {
        let name = self.names.entry(record.0).or_insert_with(|| {
            let name = wanted.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
            self.unwritten.push((record, name.clone()));
            name
        });
        name.clone()
    }

    fn write(&mut self, record: RecordId, class: &str) {
        let schema = self.schema;
        let mut text = format!("---@class {class}\n");
        let conditions =
            schema.packets().iter().find(|def| def.record == record).map_or(&[][..], |def| &def.conditions);
        for &key in &schema.record(record).keys {
            let name = schema.name(key);
            let field = schema.record(record).fields.iter().find(|field| field.name == key);
            let ty = field.map_or("any".into(), |field| self.ty(&field.ty, &format!("{class}.{name}")));
            let is_fixed = conditions.iter().any(|condition| condition.key == key);
            let is_required = field.is_some_and(|it| {
                it.default.is_none()
                    && !matches!(it.ty, Type::Optional(..) | Type::Switch(_) | Type::Native(Native::Decimal))
                    && !is_fixed
            });
            let _ =
                writeln!(text, "---@field [{name:?}] {ty}{}", if is_required && key != Sym::TAIL { "" } else { "?" });
        }
        if schema.record(record).is_open {
            text += "---@field [string] any\n";
        }
        self.text += &(text + "\n");
    }

    fn ty(&mut self, ty: &Type, place: &str) -> String {
        match ty {
            Type::Bool => "boolean".into(),
            Type::Int(_) | Type::Native(Native::Decimal | Native::ZigZag(_)) => "integer".into(),
            Type::Enclosed(enclosed) => self.ty(&enclosed.1, place),
            Type::Items(_, id) => self.name(*id, place),
            Type::F32(_) | Type::F64(_) => "number".into(),
            Type::Text(_) | Type::EncodedText(_) | Type::Bytes(_) | Type::Native(Native::Uuid) => "string".into(),
            Type::List(list) => format!("{}[]", self.ty(&list.0, place)),
            Type::Optional(_, inner) => self.ty(inner, place),
            Type::Record(id) => match &*self.schema.record(*id).name {
                "" => self.name(*id, place),
                own => self.name(*id, &format!("types.{own}")),
            },
            Type::Bits(bits) => self.name(bits.record, place),
            Type::Holder(holder) => self.name(holder.record, place),
            Type::Enum(it) => {
                let labels: String =
                    it.labels.iter().map(|label| format!("|{:?}", self.schema.name(label.1))).collect();
                format!("(integer{labels})")
            }
            _ => "any".into(),
        }
    }
}
