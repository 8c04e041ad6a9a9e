//! Protobuf messages as a type of the schema language.

use std::fmt;

use super::symbols::Sym;
use super::types::{ByteOrder, Count, Int, RecordId, Type};

pub const HIGHEST_NUMBER: i64 = (1 << 29) - 1;

/// Its fields are those of `record`, each with the tag at the same index. It runs to the end of what holds it.
#[derive(Debug)]
pub struct Message {
    pub record: RecordId,
    /// Sorted by number.
    pub tags: Vec<Tag>,
    /// The key of the fields that it does not declare.
    pub unknown: Sym,
    pub oneofs: Vec<Sym>,
}

impl Message {
    #[inline]
    pub fn tag(&self, number: u32) -> Option<Tag> {
        self.tags.binary_search_by_key(&number, |tag| tag.number).ok().map(|index| self.tags[index])
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Tag {
    pub number: u32,
    pub label: Label,
    pub form: Form,
    /// Of the fields that share this name, a message holds one at most.
    pub oneof: Option<Sym>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    /// Zero is not sent, and what was not sent is zero.
    Implicit,
    Optional,
    Required,
    Repeated,
    /// Repeated, with a tag before each number.
    Expanded,
}

/// How one value travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Varint,
    ZigZag,
    Fixed32,
    Fixed64,
    Delimited,
}

impl Label {
    pub const WORDS: [(&str, Label); 4] = [
        ("optional", Label::Optional),
        ("required", Label::Required),
        ("repeated", Label::Repeated),
        ("expanded", Label::Expanded),
    ];

    pub fn is_list(self) -> bool {
        matches!(self, Label::Repeated | Label::Expanded)
    }
}

/// With a space after it.
impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Label::WORDS.iter().filter(|it| it.1 == *self).try_for_each(|it| write!(f, "{} ", it.0))
    }
}

const fn int(bits: u8, signed: bool) -> Type {
    Type::Int(Int { bits, signed, order: Some(ByteOrder::Little) })
}

pub static SCALARS: [(&str, Form, Type); 15] = [
    ("int32", Form::Varint, int(32, true)),
    ("int64", Form::Varint, int(64, true)),
    ("uint32", Form::Varint, int(32, false)),
    ("uint64", Form::Varint, int(64, false)),
    ("sint32", Form::ZigZag, int(32, true)),
    ("sint64", Form::ZigZag, int(64, true)),
    ("fixed32", Form::Fixed32, int(32, false)),
    ("fixed64", Form::Fixed64, int(64, false)),
    ("sfixed32", Form::Fixed32, int(32, true)),
    ("sfixed64", Form::Fixed64, int(64, true)),
    ("float", Form::Fixed32, Type::F32(ByteOrder::Little)),
    ("double", Form::Fixed64, Type::F64(ByteOrder::Little)),
    ("bool", Form::Varint, Type::Bool),
    ("string", Form::Delimited, Type::Text(Count::Rest)),
    ("bytes", Form::Delimited, Type::Bytes(Count::Rest)),
];

impl Tag {
    /// The type of one value, given that of the field.
    pub fn item(self, field: &Type) -> &Type {
        match field {
            Type::List(list) if self.label.is_list() => &list.0,
            _ => field,
        }
    }

    pub fn is_packed(self) -> bool {
        self.label == Label::Repeated && self.form != Form::Delimited
    }

    /// What a `.proto` file calls that value's type, unless it is an enum or a message.
    pub fn scalar_name(self, item: &Type) -> Option<&'static str> {
        let is_same = |ty: &Type| match (ty, item) {
            (Type::Int(a), Type::Int(b)) => a == b,
            _ => std::mem::discriminant(ty) == std::mem::discriminant(item),
        };
        SCALARS.iter().find(|it| it.1 == self.form && is_same(&it.2)).map(|it| it.0)
    }
}

impl Form {
    pub fn wire_type(self) -> u8 {
        match self {
            Form::Varint | Form::ZigZag => 0,
            Form::Fixed64 => 1,
            Form::Delimited => 2,
            Form::Fixed32 => 5,
        }
    }
}
