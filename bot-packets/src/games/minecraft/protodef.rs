//! Translates one ProtoDef `protocol.json` into `.wire` text, a definition at a time.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::wire_text::{LINE, braced, numbered, quoted};
use crate::Side;
use crate::schema::{Int, parse_number};

/// In the order a connection meets them.
pub(super) const STATES: [&str; 5] = ["handshaking", "status", "login", "configuration", "play"];

type Translated<T = String> = Result<T, String>;

/// (index in [`STATES`], sender, name)
pub(super) type PacketKey = (usize, Side, String);

#[derive(Debug, Default, Clone, PartialEq)]
pub(super) struct Definitions {
    /// Whole declarations, by name.
    pub types: BTreeMap<String, String>,
    /// The id and the braced fields.
    pub packets: BTreeMap<PacketKey, (i64, String)>,
}

pub(super) fn translate(protocol: &Json) -> Translated<Definitions> {
    let mut definitions = Definitions::default();
    for (index, state) in STATES.into_iter().enumerate().filter(|(_, state)| protocol.get(state).is_some()) {
        for (side, direction) in [(Side::Client, "toServer"), (Side::Server, "toClient")] {
            let local = &protocol[state][direction]["types"];
            let mut translator =
                Translator { scopes: [local, &protocol["types"]], types: &mut definitions.types, seen: Vec::new() };
            let envelope = &local["packet"][1];
            for (id, name) in object(&envelope[0]["type"][1]["mappings"])? {
                let name = text(name)?;
                let body = translator.packet(&envelope[1]["type"][1]["fields"][name]);
                let body = body.map_err(|problem| format!("{state} {side} packet {name}: {problem}"))?;
                definitions.packets.insert((index, side, name.into()), (number(id)?, body));
            }
        }
    }
    if definitions.packets.is_empty() {
        return Err("it defines no packets".into());
    }
    Ok(definitions)
}

fn object(json: &Json) -> Translated<&serde_json::Map<String, Json>> {
    json.as_object().ok_or_else(|| format!("expected an object, found {json}"))
}

fn array(json: &Json) -> Translated<&Vec<Json>> {
    json.as_array().ok_or_else(|| format!("expected a list, found {json}"))
}

fn text(json: &Json) -> Translated<&str> {
    json.as_str().ok_or_else(|| format!("expected a string, found {json}"))
}

fn number(text: &str) -> Translated<i64> {
    parse_number(text).ok_or_else(|| format!("expected a number, found `{text}`"))
}

fn path(compare_to: &str) -> String {
    // Our references look outwards by themselves.
    compare_to.trim_start_matches("../").replace('/', ".")
}

struct Translator<'a> {
    scopes: [&'a Json; 2],
    types: &'a mut BTreeMap<String, String>,
    seen: Vec<String>,
}

impl<'a> Translator<'a> {
    fn definition(&self, name: &str) -> Option<&'a Json> {
        self.scopes.into_iter().find_map(|scope| scope.get(name)).filter(|it| *it != "native")
    }

    fn packet(&mut self, body: &Json) -> Translated {
        match self.definition(text(body)?) {
            Some(layout) if layout[0] == "container" => self.ty(layout),
            _ if body == "void" => Ok("{}".into()),
            _ => Ok(format!("{{ ..{} }}", self.ty(body)?)),
        }
    }

    fn named(&mut self, name: &str) -> Translated {
        let Some(definition) = self.definition(name) else {
            return Ok(match name {
                "UUID" => "uuid",
                "restBuffer" => "bytes(rest)",
                "optionalNbt" => "optional_nbt",
                "anonymousNbt" => "unnamed_nbt",
                "anonOptionalNbt" => "optional_unnamed_nbt",
                "sizedNbt" => "sized_nbt",
                "lpVec3" => "lp_vec3",
                "void" | "bool" | "nbt" | "f32" | "f64" => name,
                _ if Int::parse(name, Default::default()).is_some() => name,
                _ => return Err(format!("the native type `{name}` is new, and needs code in sockbot")),
            }
            .into());
        };
        if !self.seen.iter().any(|it| it == name) {
            self.seen.push(name.into());
            let body = self.ty(definition)?;
            let declaration = match definition[0].as_str() {
                Some("container") => format!("struct {name} {body}"),
                // A component has no length before it, so one of an unknown type would be misread as what follows it.
                Some("mapper") if name == "SlotComponentType" => format!("type {name} = closed_{body}"),
                _ => format!("type {name} = {body}"),
            };
            if self.types.insert(name.into(), declaration.clone()).is_some_and(|earlier| earlier != declaration) {
                return Err(format!("`{name}` means two things in different states"));
            }
        }
        Ok(name.into())
    }

    fn count(&mut self, options: &Json) -> Translated {
        match &options["count"] {
            Json::Number(count) => Ok(count.to_string()),
            Json::String(field) => Ok(format!("${}", path(field))),
            _ => self.ty(&options["countType"]),
        }
    }

    fn field(&mut self, field: &Json) -> Translated {
        let ty = self.ty(&field["type"])?;
        Ok(if field["anon"] == true { format!("..{ty}") } else { format!("{}: {ty}", quoted(text(&field["name"])?)) })
    }

    fn ty(&mut self, ty: &Json) -> Translated {
        if let Json::String(name) = ty {
            return self.named(name);
        }
        let options = &ty[1];
        Ok(match text(&ty[0])? {
            "container" => braced(&array(options)?.iter().map(|it| self.field(it)).collect::<Translated<Vec<_>>>()?),
            // A chunk's light would otherwise be tens of thousands of values.
            "array" if options["type"] == "u8" => format!("bytes({})", self.count(options)?),
            "array" => format!("[{}; {}]", self.ty(&options["type"])?, self.count(options)?),
            "buffer" => format!("bytes({})", self.count(options)?),
            "pstring" => format!("text({})", self.count(options)?),
            "option" => format!("{}?", self.ty(options)?),
            "switch" => self.switch(options)?,
            "mapper" => {
                let labels = object(&options["mappings"])?.iter().map(|(id, name)| Ok((number(id)?, text(name)?)));
                format!("enum {} {}", self.ty(&options["type"])?, numbered(labels.collect::<Translated<Vec<_>>>()?))
            }
            "bitflags" => {
                let names = array(&options["flags"])?.iter().map(text).collect::<Translated<Vec<_>>>()?;
                format!("flags {} {}", self.ty(&options["type"])?, numbered((0..).zip(names)))
            }
            "bitfield" => bitfield(array(options)?)?,
            "entityMetadataLoop" => format!("[{}; until {}]", self.ty(&options["type"])?, options["endVal"]),
            "topBitSetTerminatedArray" => format!("[{}; chained]", self.ty(&options["type"])?),
            "registryEntryHolder" => {
                format!("holder({}, {})", text(&options["baseName"])?, self.field(&options["otherwise"])?)
            }
            "registryEntryHolderSet" if options["otherwise"]["type"] == "varint" => {
                format!("holder_set({}, {})", text(&options["otherwise"]["name"])?, self.field(&options["base"])?)
            }
            generic => self.instance(generic, options)?,
        })
    }

    /// A type with a `$compareTo` parameter becomes one named type for each argument.
    fn instance(&mut self, name: &str, arguments: &Json) -> Translated {
        let mut definition = self.definition(name).filter(|it| it[1]["compareTo"] == "$compareTo").cloned();
        let (Some(definition), Some(field)) = (&mut definition, arguments["compareTo"].as_str()) else {
            return Err(format!("the native type `{name}` is new, and needs code in sockbot"));
        };
        definition[1]["compareTo"] = field.into();
        let name = format!("{name}_by_{}", path(field).replace('.', "_"));
        if !self.seen.contains(&name) {
            self.seen.push(name.clone());
            let declaration = format!("type {name} = {}", self.ty(definition)?);
            self.types.insert(name.clone(), declaration);
        }
        Ok(name)
    }

    fn switch(&mut self, options: &Json) -> Translated {
        let otherwise = options.get("default").map_or(Ok("void".into()), |ty| self.ty(ty))?;
        let mut arms: Vec<(String, String)> = Vec::new();
        for (key, ty) in object(&options["fields"])? {
            let key = if number(key).is_ok() { key.clone() } else { quoted(key) };
            let ty = self.ty(ty)?;
            match arms.iter_mut().find(|arm| arm.1 == ty && arm.0.len() < LINE - 30) {
                _ if ty == otherwise => {}
                Some(arm) => arm.0 += &format!(" | {key}"),
                None => arms.push((key, ty)),
            }
        }
        if otherwise != "void" {
            arms.push(("_".into(), otherwise));
        }
        let arms: Vec<_> = arms.iter().map(|(keys, ty)| format!("{keys} => {ty}")).collect();
        Ok(format!("switch {} {}", path(text(&options["compareTo"])?), braced(&arms)))
    }
}

fn bitfield(members: &[Json]) -> Translated {
    let size = |member: &Json| member["size"].as_u64().unwrap_or_default();
    let run = |member: &Json| {
        Ok(format!(
            "{}: {}{}",
            quoted(text(&member["name"])?),
            if member["signed"] == true { 'i' } else { 'u' },
            size(member)
        ))
    };
    let runs = members.iter().map(run).collect::<Translated<Vec<_>>>()?;
    Ok(format!("bits u{} {}", members.iter().map(size).sum::<u64>(), braced(&runs)))
}
