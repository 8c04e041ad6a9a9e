//! Shows linked packets to people, in the notation of `.wire` files.

use std::fmt::Write;

use super::conditions::{Condition, Constant, Test};
use super::formula::Formula;
use super::model::{PacketDef, Schema};
use super::protobuf::{Message, Tag};
use super::symbols::Sym;
use super::types::*;

impl std::fmt::Display for Int {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.order.is_some() {
            return write!(f, "{}{}", if self.signed { 'i' } else { 'u' }, self.bits);
        }
        let width = ["short", "int", "long"][usize::from(self.bits / 32)];
        write!(f, "{}var{width}", if self.signed { "" } else { "u" })
    }
}

impl Schema {
    /// A packet's layout, then those of the structs its fields name.
    pub fn describe(&self, packet: &PacketDef) -> String {
        let mut describer = Describer { schema: self, structs: Vec::new() };
        let mut out = String::new();
        if !packet.doc.is_empty() {
            let _ = writeln!(out, "/// {}", packet.doc);
        }
        let travelling_id = packet.id.filter(|_| self.probes(packet.state, packet.side).is_empty());
        let id = travelling_id.map(|id| format!(" = {id}")).unwrap_or_default();
        let _ = writeln!(out, "{} packet {}{id} {}", packet.side, packet.name, describer.packet(packet));
        let mut shown = 0;
        while let Some(&id) = describer.structs.get(shown) {
            let _ = writeln!(out, "struct {} {}", self.record(id).name, describer.fields(id, 0));
            shown += 1;
        }
        out
    }

    /// The same text for fields that are read in the same way.
    pub(super) fn describe_fields(&self, fields: &[Field]) -> String {
        let mut describer = Describer { schema: self, structs: Vec::new() };
        block(fields.iter().map(|field| describer.field(field, 1)), 0)
    }
}

struct Describer<'a> {
    schema: &'a Schema,
    structs: Vec<RecordId>,
}

/// Braces around entries: on one line if that is short.
fn block(entries: impl IntoIterator<Item = String>, depth: usize) -> String {
    let entries: Vec<String> = entries.into_iter().collect();
    let line = entries.join(", ");
    if entries.is_empty() {
        return "{}".into();
    } else if line.len() <= 72 && depth > 0 {
        return format!("{{ {line} }}");
    }
    let indent = "  ".repeat(depth);
    format!("{{\n{indent}  {},\n{indent}}}", entries.join(&format!(",\n{indent}  ")))
}

impl Describer<'_> {
    fn packet(&mut self, packet: &PacketDef) -> String {
        let schema = self.schema;
        let mut entries: Vec<_> = schema.record(packet.record).fields.iter().map(|it| self.field(it, 1)).collect();
        self.conditions(&packet.conditions, "", &mut entries);
        for path in &packet.secret_paths {
            entries.push(format!("secret {}", path.iter().map(|&key| schema.name(key)).collect::<Vec<_>>().join(".")));
        }
        block(entries, 0)
    }

    fn conditions(&self, conditions: &[Condition], outer: &str, entries: &mut Vec<String>) {
        for Condition { key, test } in conditions {
            let path = format!("{outer}{}", self.schema.name(*key));
            match test {
                Test::Within(inner) => self.conditions(inner, &format!("{path}."), entries),
                Test::Present => entries.push(format!("has {path}")),
                Test::Equals(Constant::Bool(value)) => entries.push(format!("{path} == {value}")),
                Test::Equals(Constant::Int(number)) => entries.push(format!("{path} == {number}")),
                Test::Equals(Constant::Text(text)) => {
                    entries.push(format!("{path} == \"{}\"", self.schema.name(*text)))
                }
            }
        }
    }

    fn fields(&mut self, id: RecordId, depth: usize) -> String {
        block(self.schema.record(id).fields.iter().map(|field| self.field(field, depth + 1)), depth)
    }

    fn field(&mut self, field: &Field, depth: usize) -> String {
        let ty = self.ty(&field.ty, depth);
        let default = match field.default {
            None => String::new(),
            Some(Literal::Int(number)) => format!(" = {number}"),
            Some(Literal::Text(text)) => format!(" = \"{}\"", self.schema.name(text)),
        };
        match field.name {
            Sym::NONE if matches!(field.ty, Type::Literal(_)) => ty,
            Sym::NONE => format!("..{ty}"),
            name => format!("{}{}: {ty}{default}", if field.secret { "secret " } else { "" }, self.schema.name(name)),
        }
    }

    fn path(&self, path: Path) -> String {
        let owner = self.schema.name(path.owner);
        format!("{owner}{}{}", if owner.is_empty() { "" } else { "." }, self.schema.name(path.name))
    }

    fn count(&self, count: Count) -> String {
        match count {
            Count::Prefix(int) => int.to_string(),
            Count::Fixed(count) => count.to_string(),
            Count::Field(path) => format!("${}", self.path(path)),
            Count::Rest => "rest".into(),
            Count::Until(end) => format!("until {end}"),
            Count::Chained => "chained".into(),
            Count::Computed(id) => self.formula(self.schema.formula(id)),
        }
    }

    fn formula(&self, formula: &Formula) -> String {
        let side = |side: &Formula| match side {
            Formula::Operation(..) => format!("({})", self.formula(side)),
            term => self.formula(term),
        };
        match formula {
            Formula::Number(number) => number.to_string(),
            Formula::Field(path) => self.count(Count::Field(*path)),
            Formula::Prefix(int) => int.to_string(),
            Formula::Operation(operator, sides) => {
                format!("{} {} {}", side(&sides[0]), operator.mark(), side(&sides[1]))
            }
        }
    }

    fn structure(&mut self, id: RecordId) -> String {
        if !self.structs.contains(&id) {
            self.structs.push(id);
        }
        self.schema.record(id).name.clone()
    }

    fn ty(&mut self, ty: &Type, depth: usize) -> String {
        let name = |sym| self.schema.name(sym);
        match ty {
            Type::Void => "void".into(),
            Type::Bool => "bool".into(),
            Type::Int(int) => int.to_string(),
            Type::F32(_) => "f32".into(),
            Type::F64(_) => "f64".into(),
            Type::Text(count) => format!("text({})", self.count(*count)),
            Type::Bytes(count) => format!("bytes({})", self.count(*count)),
            Type::List(list) => format!("[{}; {}]", self.ty(&list.0, depth), self.count(list.1)),
            Type::Optional(Presence::Flagged, inner) => format!("{}?", self.ty(inner, depth)),
            Type::Optional(Presence::Inverted, inner) => format!("unless {}", self.ty(inner, depth)),
            Type::Optional(Presence::Trailing, inner) => format!("trailing {}", self.ty(inner, depth)),
            Type::Record(id) if self.schema.record(*id).name.is_empty() => self.fields(*id, depth),
            Type::Record(id) => self.structure(*id),
            Type::Poly(tag, base) => format!("poly({tag}) {}", self.structure(*base)),
            Type::Enum(it) => {
                let labels = it.labels.iter().map(|&(number, label)| format!("{} = {number}", name(label)));
                let keyword = if it.closed { "closed_enum" } else { "enum" };
                format!("{keyword} {} {}", it.int, block(labels, depth))
            }
            Type::Bits(it) if it.members.iter().all(|run| run.int.is_none()) => {
                let flags = it.members.iter().map(|run| format!("{} = {}", name(run.name), run.shift));
                format!("flags {} {}", it.int, block(flags, depth))
            }
            Type::Bits(it) => {
                let kind = |run: &BitRun| run.int.map_or("bool".into(), |int| int.to_string());
                let runs = it.members.iter().map(|run| format!("{}: {}", name(run.name), kind(run)));
                format!("bits {} {}", it.int, block(runs, depth))
            }
            Type::Switch(switch) => self.switch(switch, depth),
            Type::Protobuf(message) => self.message(message, depth),
            Type::Holder(it) => {
                let keyword = if it.many { "holder_set" } else { "holder" };
                format!("{keyword}({}, {})", name(it.reference), self.field(&it.inline, depth))
            }
            Type::Literal(text) => format!("\"{}\"", name(*text)),
            Type::Items(format, id) => {
                let keys = self.schema.record(*id).keys.iter().filter(|&&key| key != Sym::REST);
                format!("{format} [{}]", keys.map(|&key| name(key)).collect::<Vec<_>>().join(", "))
            }
            Type::EncodedText(it) => format!("text({}, \"{}\")", self.count(it.0), it.1.name().to_lowercase()),
            Type::Enclosed(it) => match it.0 {
                Enclosure::Sized(count) => format!("sized({}) {}", self.count(count), self.ty(&it.1, depth)),
                Enclosure::Bits(ByteOrder::Big) => format!("bitstream(msb) {}", self.ty(&it.1, depth)),
                Enclosure::Bits(ByteOrder::Little) => format!("bitstream(lsb) {}", self.ty(&it.1, depth)),
            },
            Type::Native(Native::Decimal) => "decimal".into(),
            Type::Native(Native::ZigZag(int)) => format!("zigzag({int})"),
            Type::Native(Native::Document(format)) => format.to_string(),
            Type::Native(Native::Uuid) => "uuid".into(),
            Type::Native(Native::LpVec3) => "lp_vec3".into(),
            Type::Native(Native::Nbt { sized: true, .. }) => "sized_nbt".into(),
            Type::Native(Native::Nbt { named, optional, .. }) => {
                format!("{}{}nbt", if *optional { "optional_" } else { "" }, if *named { "" } else { "unnamed_" })
            }
        }
    }

    fn message(&mut self, message: &Message, depth: usize) -> String {
        let schema = self.schema;
        let tagged = |(field, tag): (&Field, &Tag)| {
            let item = tag.item(&field.ty);
            let ty = tag.scalar_name(item).map_or_else(|| self.ty(item, depth + 1), String::from);
            let number = tag.number;
            let secret = if field.secret { "secret " } else { "" };
            let label = tag.oneof.map_or(tag.label.to_string(), |it| format!("oneof({}) ", schema.name(it)));
            match field.name {
                Sym::NONE => format!("{number} ..{ty}"),
                name => format!("{number} {secret}{}: {label}{ty}", schema.name(name)),
            }
        };
        format!("protobuf {}", block(schema.record(message.record).fields.iter().zip(&message.tags).map(tagged), depth))
    }

    fn switch(&mut self, switch: &Switch, depth: usize) -> String {
        let key = |pattern: &Pattern| match *pattern {
            Pattern::Label(label) => self.schema.name(label).to_string(),
            Pattern::Range(low, high) if low == high => low.to_string(),
            Pattern::Range(low, i64::MAX) => format!("{low}.."),
            Pattern::Range(low, high) => format!("{low}..{high}"),
        };
        let mut arms: Vec<_> =
            switch.arms.iter().map(|(keys, ty)| (keys.iter().map(key).collect::<Vec<_>>().join(" | "), ty)).collect();
        if !matches!(switch.otherwise, Type::Void) {
            arms.push(("_".into(), &switch.otherwise));
        }
        let path = self.path(switch.on);
        let arms = arms.into_iter().map(|(keys, ty)| format!("{keys} => {}", self.ty(ty, depth + 1)));
        format!("switch {path} {}", block(arms, depth))
    }
}
