//! A `.wire` file as written, before names are resolved.

use super::error::Place;
use super::formula::Operator;
use super::model::Side;
use super::protobuf::Label;
use super::types::{ByteOrder, Format, Presence};

#[derive(Debug, Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub place: Place,
}

/// Who sends a packet; `None` is both sides.
pub type Sender = Option<Side>;

#[derive(Debug)]
pub enum Item<'a> {
    State(Name<'a>),
    Alias(Name<'a>, Expr<'a>),
    Struct(Declaration<'a>),
    Packet(Sender, Declaration<'a>),
    Ids(Sender, Vec<(Name<'a>, i64)>),
    RemovePacket(Sender, Name<'a>),
    RemoveType(Name<'a>),
    /// Moves the ids from this packet's on.
    Shift(Sender, Name<'a>, i64),
    ExtendPacket(Sender, Extension<'a>),
    ExtendStruct(Extension<'a>),
}

/// More fields for a struct or a packet.
#[derive(Debug)]
pub struct Extension<'a> {
    pub name: Name<'a>,
    /// The field beside which they go, and whether after it. Without one they go last.
    pub anchor: Option<(Name<'a>, bool)>,
    pub fields: Vec<FieldExpr<'a>>,
}

/// A struct or a packet.
#[derive(Debug)]
pub struct Declaration<'a> {
    pub name: Name<'a>,
    pub doc: &'a str,
    pub id: Option<i64>,
    pub parent: Option<Name<'a>>,
    pub fields: Vec<FieldExpr<'a>>,
}

#[derive(Debug)]
pub struct FieldExpr<'a> {
    /// Empty for a merged field.
    pub name: Name<'a>,
    pub secret: bool,
    pub ty: Expr<'a>,
    pub default: Option<Key<'a>>,
    pub note: Option<Note<'a>>,
}

/// What a packet says about a value that it has, by the keys that lead to it.
#[derive(Debug)]
pub struct Note<'a> {
    pub path: Vec<Name<'a>>,
    pub says: Says<'a>,
}

#[derive(Debug, Clone, Copy)]
pub enum Says<'a> {
    Secret,
    Present,
    Bool(bool),
    Int(i64),
    Text(Name<'a>),
}

#[derive(Debug)]
pub enum Expr<'a> {
    Named(Name<'a>),
    Text(CountExpr<'a>),
    Bytes(CountExpr<'a>),
    List(Box<(Expr<'a>, CountExpr<'a>)>),
    Optional(Presence, Box<Expr<'a>>),
    Record(Vec<FieldExpr<'a>>),
    Enum {
        int: Name<'a>,
        labels: Vec<(Name<'a>, i64)>,
        closed: bool,
    },
    Flags(Name<'a>, Vec<(Name<'a>, i64)>),
    Bits(Name<'a>, Vec<(Name<'a>, Name<'a>)>),
    Switch(PathExpr<'a>, Vec<(Vec<Key<'a>>, Expr<'a>)>),
    Poly {
        tag: Name<'a>,
        base: Name<'a>,
    },
    Holder {
        reference: Name<'a>,
        many: bool,
        inline: Box<FieldExpr<'a>>,
    },
    Protobuf(Vec<TaggedExpr<'a>>),
    /// The entry is only a [`Note`].
    NoField,
    Literal(Name<'a>),
    Items(Format, Vec<Name<'a>>),
    EncodedText(CountExpr<'a>, Name<'a>),
    ZigZag(Name<'a>),
    Sized(Box<(CountExpr<'a>, Expr<'a>)>),
    BitStream(ByteOrder, Box<Expr<'a>>),
}

/// A field of a protobuf message.
#[derive(Debug)]
pub struct TaggedExpr<'a> {
    pub number: i64,
    pub label: Label,
    pub oneof: Option<Name<'a>>,
    /// Empty for a merged field.
    pub name: Name<'a>,
    pub secret: bool,
    pub ty: Name<'a>,
}

#[derive(Debug)]
pub enum CountExpr<'a> {
    Prefix(Name<'a>),
    Fixed(usize),
    Field(PathExpr<'a>),
    Rest,
    Until(u8),
    Chained(Place),
    Computed(Box<FormulaExpr<'a>>),
}

#[derive(Debug)]
pub enum FormulaExpr<'a> {
    Number(i64),
    Field(PathExpr<'a>),
    Prefix(Name<'a>),
    Operation(Operator, Box<[FormulaExpr<'a>; 2]>),
}

/// `field` or `field.member`.
#[derive(Debug, Clone, Copy)]
pub struct PathExpr<'a> {
    pub owner: Option<Name<'a>>,
    pub name: Name<'a>,
}

/// A switch key or a default value.
#[derive(Debug, Clone, Copy)]
pub enum Key<'a> {
    Range(i64, i64),
    Label(Name<'a>),
    Otherwise,
}
