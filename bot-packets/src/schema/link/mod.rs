//! Resolves the names in a set of definitions, giving a [`Schema`].

mod counts;
mod notes;
mod numbers;
mod protobuf;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Place, Problem};
use super::manifest::Manifest;
use super::model::{Lane, PacketDef, PacketIndex, Schema, Side, StateId};
use super::overlay::{DEFAULT_STATE, Definitions, PacketKey, TypeSource};
use super::parser::MAX_TYPE_NESTING;
use super::symbols::Sym;
use super::syntax::{Declaration, Expr, FieldExpr, Key, Name, PathExpr};
use super::types::*;

/// For suggestions; [`Linker::built_in`] is the authority.
pub const BUILT_IN_TYPES: [&str; 25] = [
    "void",
    "bool",
    "u8",
    "i8",
    "u16",
    "i16",
    "u32",
    "i32",
    "u64",
    "i64",
    "f32",
    "f64",
    "varshort",
    "varint",
    "varlong",
    "uvarint",
    "uuid",
    "nbt",
    "optional_nbt",
    "unnamed_nbt",
    "optional_unnamed_nbt",
    "lp_vec3",
    "decimal",
    "json",
    "msgpack",
];
const MAX_ANCESTORS: usize = 32;

type Linked<T> = Result<T, Problem>;

pub fn link<'a>(definitions: &'a Definitions<'a>, manifest: &Manifest) -> Linked<Schema> {
    let mut linker = Linker {
        definitions,
        order: manifest.byte_order.unwrap_or_default(),
        is_matched: manifest.framing.id.as_deref() == Some("match"),
        noted: Vec::new(),
        schema: Schema::default(),
        named: FxHashMap::default(),
        resolving: Vec::new(),
        unfilled: Vec::new(),
        consulted: Vec::new(),
    };
    linker.keys_only(vec![Sym::TYPE, Sym::NAME, Sym::VALUE]);
    linker.keys_only(Sym::XYZ.to_vec());
    linker.packets()?;
    let mut names: Vec<&str> = definitions.types.keys().copied().collect();
    names.sort_unstable();
    for text in names {
        linker.named(Name { text, place: Place::default() })?;
    }
    while let Some((record, fields)) = linker.unfilled.pop() {
        let fields = fields.into_iter().map(|field| linker.field(field)).collect::<Linked<_>>()?;
        linker.schema.records[record.0 as usize].fields = fields;
    }
    let mut schema = linker.schema;
    schema.consulted = vec![false; schema.symbols.names.len()];
    for sym in linker.consulted {
        schema.consulted[sym.index()] = true;
    }
    super::check::complete(&mut schema)?;
    super::widths::check(&schema)?;
    linker.noted.iter().try_for_each(|&(record, path)| schema.check_path(record, path))?;
    if linker.is_matched {
        schema.plan_probes();
    }
    Ok(schema)
}

/// The second of two equal names could not be told from the first, once decoded.
fn distinct<'a>(names: impl IntoIterator<Item = Name<'a>>) -> Linked<()> {
    let mut seen = FxHashSet::default();
    let repeated = names.into_iter().find(|name| !seen.insert(name.text));
    repeated.map_or(Ok(()), |name| name.place.problem(format!("`{}` is named twice", name.text)))
}

struct Linker<'a> {
    definitions: &'a Definitions<'a>,
    order: ByteOrder,
    /// Packets are named by what they hold. Their ids never travel, and are given here.
    is_matched: bool,
    /// The paths in packets' notes, which can be checked once every record has its fields.
    noted: Vec<(RecordId, &'a [Name<'a>])>,
    schema: Schema,
    named: FxHashMap<&'a str, Type>,
    resolving: Vec<&'a str>,
    /// Records get their fields last, which is what lets types be recursive.
    unfilled: Vec<(RecordId, Vec<&'a FieldExpr<'a>>)>,
    consulted: Vec<Sym>,
}

impl<'a> Linker<'a> {
    fn packets(&mut self) -> Linked<()> {
        let states = if self.definitions.states.is_empty() { &[DEFAULT_STATE][..] } else { &self.definitions.states };
        self.schema.states = states.iter().map(|&state| state.into()).collect();
        self.schema.lanes = states.iter().map(|_| Default::default()).collect();
        let state_id = |state| StateId(states.iter().position(|&it| it == state).unwrap_or_default() as u16);
        let mut sources: Vec<_> = self.definitions.packets.iter().collect();
        sources.sort_by_cached_key(|(key, source)| (state_id(key.0), key.1, source.id, source.order));
        let unknown = PacketIndex(sources.len() as u16);
        for (index, (&key, source)) in sources.into_iter().enumerate() {
            let name = source.declaration.name;
            let (Ok(id), Ok(_)) = (source.id.map(u16::try_from).transpose(), u16::try_from(index + 1)) else {
                return name.place.problem("packet ids go from 0 to 65535, and so does the number of packets");
            };
            let chain = self.ancestry(source.declaration, |parent| self.parent_packet(key, parent))?;
            let entries: Vec<_> = chain.iter().rev().flat_map(|it| self.definitions.fields(it)).collect();
            let fields = entries.iter().copied().filter(|entry| !matches!(entry.ty, Expr::NoField));
            let record = self.record(name.text, fields.collect());
            let (conditions, secret_paths) = self.notes(record, &entries)?;
            self.schema.records[record.0 as usize].keys.push(Sym::TAIL);
            let index = PacketIndex(index as u16);
            let state = state_id(key.0);
            let lane: &mut Lane = &mut self.schema.lanes[usize::from(state.0)][key.1 as usize];
            lane.by_name.insert(name.text.into(), index);
            let id = match id {
                Some(_) if self.is_matched => {
                    return name.place.problem("with `framing.id = \"match\"` a packet has conditions, and no id");
                }
                // No packet has the id 0, which is for frames that match none.
                None if self.is_matched => Some(lane.by_name.len() as u16),
                id => id,
            };
            if let Some(id) = id.map(usize::from) {
                lane.by_id.resize(id + 1, unknown);
                lane.by_id[id] = index;
            }
            let doc = source.declaration.doc.lines().map(|line| line.trim().trim_start_matches('/').trim());
            self.schema.packets.push(PacketDef {
                index,
                name: name.text.into(),
                doc: doc.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" "),
                state,
                side: key.1,
                id: id.map(u32::from),
                record,
                ancestors: chain[1..].iter().map(|it| it.name.text.into()).collect(),
                conditions,
                secret_paths,
            });
        }
        Ok(())
    }

    fn parent_packet(&self, (state, side, _): PacketKey<'a>, parent: Name<'a>) -> Linked<&'a Declaration<'a>> {
        let find = |side: Side| self.definitions.packets.get(&(state, side, parent.text));
        match find(side).or_else(|| find(side.other())) {
            Some(source) => Ok(source.declaration),
            None => self.definitions.unknown_packet((state, side, ""), parent),
        }
    }

    fn parent_struct(&self, parent: Name<'a>) -> Linked<&'a Declaration<'a>> {
        match self.definitions.types.get(parent.text) {
            Some((TypeSource::Struct(declaration, _), _)) => Ok(declaration),
            Some(_) => parent.place.problem(format!("`{}` is not a struct", parent.text)),
            None => self.definitions.unknown_type(parent),
        }
    }

    /// A declaration, its parent, and so on.
    fn ancestry(
        &self,
        declaration: &'a Declaration<'a>,
        find: impl Fn(Name<'a>) -> Linked<&'a Declaration<'a>>,
    ) -> Linked<Vec<&'a Declaration<'a>>> {
        let mut chain = vec![declaration];
        while let Some(parent) = chain[chain.len() - 1].parent {
            if chain.len() > MAX_ANCESTORS {
                let name = declaration.name;
                let message = format!("`{}` inherits in a circle, or from over {MAX_ANCESTORS} ancestors", name.text);
                return name.place.problem(message);
            }
            chain.push(find(parent)?);
        }
        Ok(chain)
    }

    fn keys_only(&mut self, keys: Vec<Sym>) -> RecordId {
        self.schema.records.push(Record { keys, ..Record::default() });
        RecordId(self.schema.records.len() as u32 - 1)
    }

    fn record(&mut self, name: &str, fields: Vec<&'a FieldExpr<'a>>) -> RecordId {
        let id = self.keys_only(Vec::new());
        self.schema.records[id.0 as usize].name = name.into();
        self.unfilled.push((id, fields));
        id
    }

    fn struct_record(&mut self, name: &str, fields: Vec<&'a FieldExpr<'a>>) -> Linked<RecordId> {
        notes::refuse(fields.iter().copied())?;
        Ok(self.record(name, fields))
    }

    fn structure(&mut self, declaration: &'a Declaration<'a>, tag: Option<i64>) -> Linked<RecordId> {
        let name = declaration.name;
        let chain = self.ancestry(declaration, |parent| self.parent_struct(parent))?;
        let id =
            self.struct_record(name.text, chain.iter().rev().flat_map(|it| self.definitions.fields(it)).collect())?;
        let parent = declaration.parent.map(|parent| self.named_struct(parent)).transpose()?;
        let tag = tag.map(|tag| (tag, self.sym(name)));
        if let Some((tag, label)) = tag {
            if let Some(other) = self.schema.by_tag.insert(tag, id) {
                return name.place.problem(format!("`{}` already has the id {tag}", self.schema.record(other).name));
            }
            self.schema.by_label.insert(label, id);
        }
        let record = &mut self.schema.records[id.0 as usize];
        record.parent = parent;
        record.tag = tag;
        record.keys.extend(tag.map(|_| Sym::CONCRETE));
        Ok(id)
    }

    fn named_struct(&mut self, name: Name<'a>) -> Linked<RecordId> {
        match self.named(name)? {
            Type::Record(id) => Ok(id),
            _ => name.place.problem(format!("`{}` is not a struct", name.text)),
        }
    }

    fn named_int(&mut self, name: Name<'a>) -> Linked<Int> {
        match self.named(name)? {
            Type::Int(int) => Ok(int),
            _ => name.place.problem(format!("`{}` is not an integer type", name.text)),
        }
    }

    fn named(&mut self, name: Name<'a>) -> Linked<Type> {
        if let Some(ty) = self.named.get(name.text) {
            return Ok(ty.clone());
        }
        if self.resolving.contains(&name.text) || self.resolving.len() > MAX_TYPE_NESTING {
            return name.place.problem(format!("`{}` is defined by itself; only a struct can be recursive", name.text));
        }
        self.resolving.push(name.text);
        let ty = match self.definitions.types.get(name.text).map(|it| it.0) {
            Some(TypeSource::Alias(expr)) => self.expr(expr)?,
            Some(TypeSource::Struct(declaration, tag)) => Type::Record(self.structure(declaration, tag)?),
            None => self.built_in(name.text).map_or_else(|| self.definitions.unknown_type(name), Ok)?,
        };
        self.resolving.pop();
        self.named.insert(name.text, ty.clone());
        Ok(ty)
    }

    fn built_in(&self, name: &str) -> Option<Type> {
        let nbt = |named, optional| Type::Native(Native::Nbt { named, optional, sized: false });
        Some(match (name, split_order(name, self.order)) {
            ("void", _) => Type::Void,
            ("bool", _) => Type::Bool,
            (_, ("f32", order)) => Type::F32(order),
            (_, ("f64", order)) => Type::F64(order),
            ("uuid", _) => Type::Native(Native::Uuid),
            ("lp_vec3", _) => Type::Native(Native::LpVec3),
            ("nbt", _) => nbt(true, false),
            ("optional_nbt", _) => nbt(true, true),
            ("unnamed_nbt", _) => nbt(false, false),
            ("optional_unnamed_nbt", _) => nbt(false, true),
            ("sized_nbt", _) => Type::Native(Native::Nbt { named: false, optional: true, sized: true }),
            ("decimal", _) => Type::Native(Native::Decimal),
            ("json", _) => Type::Native(Native::Document(Format::Json)),
            ("msgpack", _) => Type::Native(Native::Document(Format::Msgpack)),
            _ => {
                let odd_width = || parse_bit_run(name).map(|(signed, bits)| Int::big(bits, signed));
                Type::Int(Int::parse(name, self.order).or_else(odd_width)?)
            }
        })
    }

    fn sym(&mut self, name: Name) -> Sym {
        self.schema.symbols.intern(name.text)
    }

    /// The name of a field or member.
    fn key(&mut self, name: Name) -> Linked<Sym> {
        match self.sym(name) {
            Sym::TAIL | Sym::REST | Sym::CONCRETE | Sym::UNKNOWN | Sym::ENVELOPE_UNKNOWN => {
                name.place.problem(format!("decoding adds `{}` by itself; choose another name", name.text))
            }
            key => Ok(key),
        }
    }

    fn field(&mut self, field: &'a FieldExpr<'a>) -> Linked<Field> {
        let place = field.name.place;
        let default = match field.default {
            None => None,
            Some(Key::Range(low, high)) if low == high => Some(Literal::Int(low)),
            Some(Key::Label(text)) => Some(Literal::Text(self.sym(text))),
            Some(_) => return place.problem("a default is one number, name or quoted text"),
        };
        Ok(Field { name: self.key(field.name)?, ty: self.expr(&field.ty)?, secret: field.secret, default, place })
    }

    fn expr(&mut self, expr: &'a Expr<'a>) -> Linked<Type> {
        Ok(match expr {
            Expr::Named(name) => self.named(*name)?,
            Expr::Text(count) => Type::Text(self.byte_count(count)?),
            Expr::Bytes(count) => Type::Bytes(self.byte_count(count)?),
            Expr::EncodedText(count, label) => self.encoded_text(count, *label)?,
            Expr::Sized(sized) => self.sized(&sized.0, &sized.1)?,
            Expr::BitStream(order, inner) => Type::Enclosed(Arc::new((Enclosure::Bits(*order), self.expr(inner)?))),
            Expr::ZigZag(int) => Type::Native(Native::ZigZag(Int { signed: false, ..self.named_int(*int)? })),
            Expr::Literal(text) => Type::Literal(self.sym(*text)),
            Expr::Items(format, names) => {
                distinct(names.iter().copied())?;
                let keys = names.iter().map(|&name| self.key(name)).chain([Ok(Sym::REST)]).collect::<Linked<_>>()?;
                Type::Items(*format, self.keys_only(keys))
            }
            Expr::NoField => Type::Void,
            Expr::List(list) => Type::List(Arc::new((self.expr(&list.0)?, self.count(&list.1)?))),
            Expr::Optional(presence, inner) => Type::Optional(*presence, Arc::new(self.expr(inner)?)),
            Expr::Record(fields) => Type::Record(self.struct_record("", fields.iter().collect())?),
            Expr::Enum { int, labels, closed } => self.enumeration(*int, labels, *closed)?,
            Expr::Flags(int, flags) => self.bits(*int, flags.iter().map(|&(name, bit)| (name, bit, None)).collect())?,
            Expr::Bits(int, runs) => self.bit_runs(*int, runs)?,
            Expr::Switch(on, arms) => self.switch(*on, arms)?,
            Expr::Protobuf(fields) => self.message(fields)?,
            Expr::Poly { tag, base } => Type::Poly(self.named_int(*tag)?, self.named_struct(*base)?),
            Expr::Holder { reference, many, inline } => {
                if inline.name.text.is_empty() {
                    return inline.name.place.problem("a holder's inline value needs a name");
                }
                notes::refuse([&**inline])?;
                distinct([*reference, inline.name])?;
                let reference = self.key(*reference)?;
                let inline = self.field(inline)?;
                let record = self.keys_only(vec![reference, inline.name]);
                Type::Holder(Arc::new(Holder { reference, many: *many, inline, record }))
            }
        })
    }

    fn path(&mut self, path: PathExpr) -> Path {
        let owner = path.owner.map_or(Sym::NONE, |owner| self.sym(owner));
        let name = self.sym(path.name);
        self.consulted.push(name);
        Path { owner, name, place: path.name.place }
    }

    fn switch(&mut self, on: PathExpr, arms: &'a [(Vec<Key<'a>>, Expr<'a>)]) -> Linked<Type> {
        let mut switch = Switch { on: self.path(on), arms: Vec::new(), otherwise: Type::Void };
        for (keys, expr) in arms {
            let ty = self.expr(expr)?;
            let mut patterns = Vec::new();
            for key in keys {
                match *key {
                    Key::Range(low, high) => patterns.push(Pattern::Range(low, high)),
                    Key::Label(name) => patterns.push(Pattern::Label(self.sym(name))),
                    Key::Otherwise => switch.otherwise = ty.clone(),
                }
            }
            if !patterns.is_empty() {
                switch.arms.push((patterns, ty));
            }
        }
        Ok(Type::Switch(Arc::new(switch)))
    }
}
