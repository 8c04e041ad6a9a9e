//! Protobuf messages as a type of the schema language.

use std::fmt;

use super::symbols::Sym;
use super::types::{ByteOrder, Count, Int, RecordId, Type};

/// The highest field number that protobuf allows.
pub const HIGHEST_NUMBER: i64 = (1 << 29) - 1;

/// Its fields are those of `record`, each with the tag at the same index. It runs to the end of what holds it.
#[derive(Debug)]
pub struct Message {
    /// The names and types of its fields.
    pub record: RecordId,
    /// Sorted by number.
    pub tags: Vec<Tag>,
    /// The key of the fields that it does not declare.
    pub unknown: Sym,
    /// The names of its `oneof` groups.
    pub oneofs: Vec<Sym>,
}

impl Message {
    /// The field with this number, if the message declares one.
    #[inline]
    pub fn tag(&self, number: u32) -> Option<Tag> {
        self.tags.binary_search_by_key(&number, |tag| tag.number).ok().map(|index| self.tags[index])
    }
}

/// How one field of a message travels.
#[derive(Debug, Clone, Copy)]
pub struct Tag {
    /// The field's number on the wire.
    pub number: u32,
    /// How often it comes.
    pub label: Label,
    /// How each of its values is written.
    pub form: Form,
    /// Of the fields that share this name, a message holds one at most.
    pub oneof: Option<Sym>,
}

/// How often a field comes, and what its absence means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    /// Zero is not sent, and what was not sent is zero.
    Implicit,
    /// What was not sent is absent, and zero is sent like any value.
    Optional,
    /// It must be given to encode the message.
    Required,
    /// A list. Numbers are packed into one run.
    Repeated,
    /// Repeated, with a tag before each number.
    Expanded,
}

/// How one value travels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A varint, with negative numbers in two's complement.
    Varint,
    /// A varint whose lowest bit is the sign.
    ZigZag,
    /// Four bytes, little-endian.
    Fixed32,
    /// Eight bytes, little-endian.
    Fixed64,
    /// A varint length, and that many bytes.
    Delimited,
}

impl Label {
    /// Each label with its word in a `.wire` file.
    pub const WORDS: [(&str, Label); 4] = [
        ("optional", Label::Optional),
        ("required", Label::Required),
        ("repeated", Label::Repeated),
        ("expanded", Label::Expanded),
    ];

    /// Whether the field's value is a list.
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

/// Protobuf's scalar types by name, with how each travels and what it decodes to.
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

    /// Whether its items are sent as one run of bytes.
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
    /// The number in the low three bits of a tag.
    pub fn wire_type(self) -> u8 {
        match self {
            Form::Varint | Form::ZigZag => 0,
            Form::Fixed64 => 1,
            Form::Delimited => 2,
            Form::Fixed32 => 5,
        }
    }
}
