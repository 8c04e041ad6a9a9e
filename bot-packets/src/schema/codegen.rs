//! Writes the Rust structs and enums of a schema.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::model::{PacketDef, Schema, Side};
use super::symbols::Sym;
use super::types::{Bits, Int, Native, RecordId, Type};

const DYNAMIC: &str = "::bot_packets::typed::Dynamic";
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

/// The source of a module with `server` and `client` packet structs, their `types`, and the enums `ServerPacket` and
/// `ClientPacket`. The crate that includes it must depend on `bot-packets` and `serde`.
pub fn generate(schema: &Schema) -> String {
    let mut generator = Generator { schema, types: String::new(), named: BTreeMap::new(), taken: BTreeSet::new() };
    let mut out = String::new();
    for side in Side::BOTH {
        generator.side(side, &mut out);
    }
    let _ = writeln!(out, "pub mod types {{\n{}}}", generator.types);
    out
}

/// A struct's fields: the key on the wire, and the Rust type. [`Sym::NONE`] stands for the keys of a merged object.
type Members = Vec<(Sym, String)>;

struct Generator<'a> {
    schema: &'a Schema,
    types: String,
    /// By record, and whether it is the enum of that record's descendants.
    named: BTreeMap<(u32, bool), String>,
    taken: BTreeSet<String>,
}

fn unique(mut name: String, taken: &mut BTreeSet<String>) -> String {
    if !name.starts_with(|first: char| first.is_alphabetic()) {
        name.insert(0, '_');
    }
    while name == "Self" || KEYWORDS.split_whitespace().any(|it| it == name) || !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

fn optional(ty: String) -> String {
    if ty.starts_with("::std::option") {
        ty
    } else if ty.starts_with("super::") {
        // Boxed, since a struct may hold itself this way.
        format!("::std::option::Option<::std::boxed::Box<{ty}>>")
    } else {
        format!("::std::option::Option<{ty}>")
    }
}

fn tail() -> (Sym, String) {
    (Sym::TAIL, optional("::bot_packets::typed::Bytes".into()))
}

fn integer(int: Int) -> String {
    format!("{}{}", if int.signed { 'i' } else { 'u' }, int.bits.next_power_of_two().max(8))
}

impl Generator<'_> {
    fn side(&mut self, side: Side, out: &mut String) {
        let schema = self.schema;
        let layout = |def: &PacketDef| schema.describe(def).split_once('{').map(|it| it.1.to_owned());
        let mut structs = String::new();
        let mut variants = String::new();
        let mut seen = BTreeSet::new();
        let mut taken = BTreeSet::new();
        // The last state is where a game is played, so its packets get the plain names.
        for def in schema.packets().iter().rev().filter(|def| def.side == side) {
            if !seen.insert((&def.name, layout(def))) {
                continue;
            }
            let mut name = def.name.to_upper_camel_case();
            if taken.contains(&name) {
                name.insert_str(0, &schema.state_name(def.state).to_upper_camel_case());
            }
            let name = unique(name, &mut taken);
            let mut members = self.members(def.record, &name);
            members.push(tail());
            structs += &self.declaration(&name, members);
            let _ = write!(variants, "{name} {:?}: {side}::{name}, ", def.name);
        }
        let _ = writeln!(out, "pub mod {side} {{\n{structs}}}");
        let _ = writeln!(out, "::bot_packets::generated!(packets {side:?}Packet {side:?} {{ {variants}}});");
    }

    fn declaration(&self, name: &str, members: Members) -> String {
        let mut fields = String::new();
        let mut taken = BTreeSet::new();
        for (key, ty) in members.iter().filter(|member| member.0 != Sym::NONE) {
            let key = self.schema.name(*key);
            let _ = write!(fields, "{} {key:?}: {ty}, ", unique(key.to_snake_case(), &mut taken));
        }
        let is_open = members.iter().any(|member| member.0 == Sym::NONE);
        let others = if is_open { unique("others".into(), &mut taken) } else { String::new() };
        format!("::bot_packets::generated!(struct {name} {{ {fields}}}{others});\n")
    }

    fn members(&mut self, record: RecordId, owner: &str) -> Members {
        let mut members = Members::new();
        for field in &self.schema.record(record).fields {
            if field.name == Sym::NONE {
                let merged = self.merged(&field.ty, owner);
                combine(&mut members, merged);
            } else {
                let hint = format!("{owner}{}", self.schema.name(field.name).to_upper_camel_case());
                members.push((field.name, self.ty(&field.ty, &hint)));
            }
        }
        members
    }

    fn merged(&mut self, ty: &Type, owner: &str) -> Members {
        let parts: Vec<&Type> = match ty {
            Type::Record(id) => return self.members(*id, owner),
            Type::Protobuf(message) => return self.members(message.record, owner),
            Type::Bits(bits) => return bit_members(bits),
            Type::Items(_, id) => return self.item_members(*id),
            Type::Native(Native::Document(_)) => return vec![(Sym::NONE, DYNAMIC.into())],
            Type::Enclosed(enclosed) => return self.merged(&enclosed.1, owner),
            Type::Switch(switch) => switch.types().collect(),
            Type::Optional(_, inner) => vec![inner],
            _ => Vec::new(),
        };
        let mut members = Members::new();
        for part in parts {
            combine(&mut members, self.merged(part, owner).into_iter().map(|(key, ty)| (key, optional(ty))));
        }
        members
    }

    fn item_members(&self, record: RecordId) -> Members {
        self.schema.record(record).keys.iter().map(|&key| (key, optional(DYNAMIC.into()))).collect()
    }

    /// Declares a type in `types` the first time it is asked for.
    fn declare(&mut self, key: (RecordId, bool), hint: &str, make: impl FnOnce(&mut Self, &str) -> String) -> String {
        let (id, is_poly) = key;
        if let Some(name) = self.named.get(&(id.0, is_poly)) {
            return name.clone();
        }
        let own = self.schema.record(id).name.to_upper_camel_case();
        let name = if own.is_empty() { hint.into() } else { format!("{}{own}", if is_poly { "Any" } else { "" }) };
        let name = unique(name, &mut self.taken);
        let path = format!("super::types::{name}");
        self.named.insert((id.0, is_poly), path.clone());
        let declaration = make(self, &name);
        self.types += &declaration;
        path
    }

    fn structure(&mut self, id: RecordId, hint: &str, members: impl FnOnce(&mut Self, &str) -> Members) -> String {
        self.declare((id, false), hint, |generator, name| {
            let members = members(generator, name);
            generator.declaration(name, members)
        })
    }

    fn ty(&mut self, ty: &Type, hint: &str) -> String {
        match ty {
            Type::Bool => "bool".into(),
            Type::Int(int) => integer(*int),
            Type::F32(_) => "f32".into(),
            Type::F64(_) => "f64".into(),
            Type::Native(Native::ZigZag(int)) => integer(Int { signed: true, ..*int }),
            Type::Native(Native::Decimal) => optional("i64".into()),
            Type::Text(_) | Type::EncodedText(_) | Type::Native(Native::Uuid) => "::std::string::String".into(),
            Type::Enclosed(enclosed) => self.ty(&enclosed.1, hint),
            Type::Items(_, id) => self.structure(*id, hint, |generator, _| generator.item_members(*id)),
            Type::Bytes(_) => "::bot_packets::typed::Bytes".into(),
            Type::List(list) => format!("::std::vec::Vec<{}>", self.ty(&list.0, hint)),
            Type::Optional(_, inner) => optional(self.ty(inner, hint)),
            Type::Record(id) => self.structure(*id, hint, |generator, name| {
                let mut members = generator.members(*id, name);
                if generator.schema.record(*id).keys.contains(&Sym::TAIL) {
                    members.push(tail());
                }
                members
            }),
            Type::Bits(bits) => self.structure(bits.record, hint, |_, _| bit_members(bits)),
            Type::Native(Native::LpVec3) => {
                self.structure(RecordId::XYZ, "Vector", |_, _| Sym::XYZ.map(|axis| (axis, "f64".into())).into())
            }
            Type::Holder(holder) => self.structure(holder.record, hint, |generator, name| {
                let reference = if holder.many { "::std::vec::Vec<i32>" } else { "i32" };
                let inline = generator.ty(&holder.inline.ty, &format!("{name}Inline"));
                vec![(holder.reference, optional(reference.into())), (holder.inline.name, optional(inline))]
            }),
            Type::Poly(_, base) => self.declare((*base, true), hint, |generator, name| {
                let mut variants = String::new();
                for (id, record) in generator.schema.descendants(*base) {
                    let ty = generator.ty(&Type::Record(id), hint);
                    let _ = write!(variants, "{} {:?}: {ty}, ", ty.trim_start_matches("super::types::"), record.name);
                }
                format!("::bot_packets::generated!(poly {name} {{ {variants}}});\n")
            }),
            Type::Switch(switch) => match switch.types().filter(|ty| !matches!(ty, Type::Void)).collect::<Vec<_>>()[..]
            {
                [only] => optional(self.ty(only, hint)),
                _ => DYNAMIC.into(),
            },
            Type::Void | Type::Literal(_) | Type::Enum(_) | Type::Protobuf(_) => DYNAMIC.into(),
            Type::Native(Native::Nbt { .. } | Native::Document(_)) => DYNAMIC.into(),
        }
    }
}

fn bit_members(bits: &Bits) -> Members {
    let runs = bits.members.iter().map(|run| (run.name, run.int.map_or("bool".into(), integer)));
    runs.chain((bits.unnamed != 0).then(|| (Sym::REST, optional(integer(bits.int))))).collect()
}

/// Adds members; one that two switch arms give unlike types can be either.
fn combine(members: &mut Members, more: impl IntoIterator<Item = (Sym, String)>) {
    for (key, ty) in more {
        match members.iter_mut().find(|it| it.0 == key) {
            Some(known) if known.1 != ty => known.1 = optional(DYNAMIC.into()),
            Some(_) => {}
            None => members.push((key, ty)),
        }
    }
}
