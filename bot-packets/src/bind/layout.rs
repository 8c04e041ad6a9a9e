//! A schema's types, reduced to what a reader or a sender can tell apart.

use crate::Schema;
use crate::schema::protobuf::{Label, Message};
use crate::schema::{Bits, Enum, Field, Holder, Int, Native, RecordId, Sym, Type};

/// One thing that a field can hold. A switch or an optional field can hold several.
#[derive(Debug, Clone, Copy)]
pub(super) enum Shape<'s> {
    Nothing,
    Bool,
    Integer,
    Float,
    Text,
    Bytes,
    Enum(&'s Enum),
    List(&'s Type),
    Record(Layout<'s>),
    Nbt,
    Document,
}

/// Something with named members.
#[derive(Debug, Clone, Copy)]
pub(super) enum Layout<'s> {
    Struct(RecordId),
    Poly(RecordId),
    Bits(&'s Bits),
    Holder(&'s Holder),
    Message(&'s Message),
    Vector,
}

#[derive(Debug, Clone)]
pub(super) struct Member<'s> {
    pub name: Sym,
    pub shapes: Vec<Shape<'s>>,
    /// A sender has to give it, at least in some arm of a switch.
    pub needs_value: bool,
}

impl Shape<'_> {
    pub fn is_nothing(&self) -> bool {
        matches!(self, Shape::Nothing)
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Shape::Nothing => "void",
            Shape::Bool => "a boolean",
            Shape::Integer => "an integer",
            Shape::Float => "a float",
            Shape::Text => "text",
            Shape::Bytes => "bytes",
            Shape::Enum(_) => "an enum",
            Shape::List(_) => "a list",
            Shape::Record(_) => "a struct",
            Shape::Nbt => "NBT",
            Shape::Document => "JSON or msgpack",
        }
    }
}

pub(super) fn shapes(ty: &Type) -> Vec<Shape<'_>> {
    let shape = match ty {
        Type::Optional(_, inner) => return shapes(inner).into_iter().chain([Shape::Nothing]).collect(),
        Type::Switch(switch) => return switch.types().flat_map(shapes).collect(),
        Type::Enclosed(enclosed) => return shapes(&enclosed.1),
        Type::Native(Native::Decimal) => return vec![Shape::Integer, Shape::Nothing],
        Type::Native(Native::Document(_)) | Type::Items(..) => Shape::Document,
        Type::Void | Type::Literal(_) => Shape::Nothing,
        Type::Bool => Shape::Bool,
        Type::Int(_) | Type::Native(Native::ZigZag(_)) => Shape::Integer,
        Type::F32(_) | Type::F64(_) => Shape::Float,
        Type::Text(_) | Type::EncodedText(_) | Type::Native(Native::Uuid) => Shape::Text,
        Type::Bytes(_) => Shape::Bytes,
        Type::List(list) => Shape::List(&list.0),
        Type::Enum(enumeration) => Shape::Enum(enumeration),
        Type::Record(id) => Shape::Record(Layout::Struct(*id)),
        Type::Bits(bits) => Shape::Record(Layout::Bits(bits)),
        Type::Poly(_, base) => Shape::Record(Layout::Poly(*base)),
        Type::Holder(holder) => Shape::Record(Layout::Holder(holder)),
        Type::Protobuf(message) => Shape::Record(Layout::Message(message)),
        Type::Native(Native::LpVec3) => Shape::Record(Layout::Vector),
        Type::Native(Native::Nbt { .. }) => Shape::Nbt,
    };
    vec![shape]
}

/// The members of a value that is one of several variants. What only some of them have may be absent.
pub(super) fn one_of<'s>(variants: impl IntoIterator<Item = Vec<Member<'s>>>) -> Vec<Member<'s>> {
    let mut variants = variants.into_iter();
    let mut all = variants.next().unwrap_or_default();
    for variant in variants {
        for known in &mut all {
            if !variant.iter().any(|member| member.name == known.name) {
                known.allow_nothing();
            }
        }
        for mut member in variant {
            if let Some(known) = all.iter_mut().find(|known| known.name == member.name) {
                known.shapes.append(&mut member.shapes);
                known.needs_value |= member.needs_value;
            } else {
                member.allow_nothing();
                all.push(member);
            }
        }
    }
    all
}

impl<'s> Member<'s> {
    fn of(field: &'s Field) -> Self {
        let needs_value = field.default.is_none() && needs_value(&field.ty);
        Member { name: field.name, shapes: shapes(&field.ty), needs_value }
    }

    fn plain(name: Sym, shape: Shape<'s>, needs_value: bool) -> Self {
        Member { name, shapes: vec![shape], needs_value }
    }

    pub fn may_be_absent(&self) -> bool {
        self.shapes.iter().any(Shape::is_nothing)
    }

    fn allow_nothing(&mut self) {
        if !self.may_be_absent() {
            self.shapes.push(Shape::Nothing);
        }
    }
}

fn needs_value(ty: &Type) -> bool {
    match ty {
        Type::Void | Type::Optional(..) | Type::Native(Native::Nbt { optional: true, .. }) => false,
        Type::Native(Native::Decimal | Native::Document(_)) => false,
        Type::Enclosed(enclosed) => needs_value(&enclosed.1),
        Type::Switch(switch) => switch.types().any(needs_value),
        _ => true,
    }
}

impl<'s> Layout<'s> {
    /// Its members, with those of merged fields in their place.
    pub fn members(self, schema: &'s Schema) -> Vec<Member<'s>> {
        static ID: Type = Type::Int(Int::VARINT);
        match self {
            Layout::Struct(id) => {
                let mut members = Vec::new();
                for field in &schema.record(id).fields {
                    if field.name == Sym::NONE {
                        members.extend(merged(&field.ty, schema));
                    } else {
                        members.push(Member::of(field));
                    }
                }
                members
            }
            Layout::Poly(base) => {
                let own = Layout::Struct(base).members(schema);
                let inherited = own.len();
                let descendants = schema.descendants(base).map(|(id, _)| Layout::Struct(id).members(schema));
                let mut members = one_of([own].into_iter().chain(descendants));
                // Without `_type`, the base is what is sent.
                for member in &mut members[inherited..] {
                    member.needs_value = false;
                }
                members.push(Member::plain(Sym::CONCRETE, Shape::Text, false));
                members
            }
            // The encoder takes a flag that is left out as clear.
            Layout::Bits(bits) => Vec::from_iter(bits.members.iter().map(|run| match run.int {
                Some(_) => Member::plain(run.name, Shape::Integer, true),
                None => Member::plain(run.name, Shape::Bool, false),
            })),
            Layout::Holder(holder) => {
                let reference = if holder.many { Shape::List(&ID) } else { Shape::Integer };
                one_of([vec![Member::plain(holder.reference, reference, true)], vec![Member::of(&holder.inline)]])
            }
            Layout::Message(message) => {
                let mut members = Layout::Struct(message.record).members(schema);
                for (member, tag) in members.iter_mut().zip(&message.tags) {
                    let is_nested = matches!(member.shapes[..], [Shape::Record(_)]);
                    if tag.label == Label::Optional || tag.oneof.is_some() || is_nested {
                        member.allow_nothing();
                    }
                }
                members
            }
            Layout::Vector => Sym::XYZ.map(|axis| Member::plain(axis, Shape::Float, true)).into(),
        }
    }
}

/// The members that a field without a name adds to its parent.
fn merged<'s>(ty: &'s Type, schema: &'s Schema) -> Vec<Member<'s>> {
    one_of(shapes(ty).into_iter().map(|shape| match shape {
        Shape::Record(layout) => layout.members(schema),
        _ => Vec::new(),
    }))
}
