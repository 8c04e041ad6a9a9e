//! Linked types: what the codec walks.

use std::sync::Arc;

use super::error::Place;
use super::protobuf::Message;
use super::symbols::Sym;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ByteOrder {
    #[default]
    Big,
    Little,
}

/// How an integer is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Int {
    pub bits: u8,
    pub signed: bool,
    /// `None` is a varint: seven bits a byte, low group first, negatives in two's complement.
    pub order: Option<ByteOrder>,
}

impl Int {
    pub const U8: Int = Int::big(8, false);
    pub const VARINT: Int = Int { bits: 32, signed: true, order: None };

    pub const fn big(bits: u8, signed: bool) -> Int {
        Int { bits, signed, order: Some(ByteOrder::Big) }
    }

    /// Reads a name such as `u16`, `i32le` or `varint`.
    pub fn parse(name: &str, order: ByteOrder) -> Option<Int> {
        if let Some((sign @ ("" | "u"), width)) = name.split_once("var") {
            let bits = [("short", 16), ("int", 32), ("long", 64)].iter().find(|it| it.0 == width)?.1;
            return Some(Int { bits, signed: sign.is_empty(), order: None });
        }
        let (name, order) = split_order(name, order);
        let (signed, bits) = parse_bit_run(name).filter(|run| [8, 16, 24, 32, 64].contains(&run.1))?;
        Some(Int { bits, signed, order: Some(order) })
    }

    #[inline]
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let low = if self.signed { -(1i128 << (self.bits - 1)) } else { 0 };
        low..=low + (1i128 << self.bits) - 1
    }

    /// Keeps this integer's low bits, extending the sign if it has one.
    #[inline(always)]
    pub fn extend(self, raw: u64) -> i64 {
        let unused = 64 - u32::from(self.bits);
        if self.signed { ((raw << unused) as i64) >> unused } else { ((raw << unused) >> unused) as i64 }
    }
}

pub(super) fn split_order(name: &str, default: ByteOrder) -> (&str, ByteOrder) {
    let forced = |suffix, order| name.strip_suffix(suffix).map(|name| (name, order));
    forced("le", ByteOrder::Little).or(forced("be", ByteOrder::Big)).unwrap_or((name, default))
}

/// Reads `u3` or `i26` as (signed, bits).
pub(super) fn parse_bit_run(name: &str) -> Option<(bool, u8)> {
    let bits = name.strip_prefix(['u', 'i'])?.parse().ok().filter(|bits| (1..=64).contains(bits))?;
    Some((name.starts_with('i'), bits))
}

#[derive(Debug, Clone)]
pub enum Type {
    Void,
    Bool,
    Int(Int),
    F32(ByteOrder),
    F64(ByteOrder),
    Text(Count),
    Bytes(Count),
    List(Arc<(Type, Count)>),
    Optional(Presence, Arc<Type>),
    Record(RecordId),
    Enum(Arc<Enum>),
    Bits(Arc<Bits>),
    Switch(Arc<Switch>),
    Poly(Int, RecordId),
    Holder(Arc<Holder>),
    Native(Native),
    Protobuf(Arc<Message>),
}

/// Types that do not generalise, written in Rust.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Native {
    Uuid,
    Nbt { named: bool, optional: bool },
    LpVec3,
}

/// How the length of a text, byte string or list is known.
#[derive(Debug, Clone, Copy)]
pub enum Count {
    Prefix(Int),
    Fixed(usize),
    Field(Path),
    Rest,
    Until(u8),
    /// The top bit of an item's first byte says that another follows.
    Chained,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// After a bool that is true.
    Flagged,
    /// After a bool that is false.
    Inverted,
    /// If the packet has bytes left.
    Trailing,
}

/// The nearest earlier field of a name, or a member of such a field's bits.
#[derive(Debug, Clone, Copy)]
pub struct Path {
    pub owner: Sym,
    pub name: Sym,
    pub(super) place: Place,
}

#[derive(Debug, Clone)]
pub struct Field {
    /// [`Sym::NONE`] if the type's fields merge into the parent.
    pub name: Sym,
    pub ty: Type,
    pub secret: bool,
    pub default: Option<Literal>,
    pub(super) place: Place,
}

#[derive(Debug, Clone, Copy)]
pub enum Literal {
    Int(i64),
    Text(Sym),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(pub u32);

impl RecordId {
    pub const NBT: RecordId = RecordId(0);
    pub const XYZ: RecordId = RecordId(1);
}

/// A value with named members. Bits, holders and natives have one too, for its `keys`.
#[derive(Debug, Clone, Default)]
pub struct Record {
    /// Empty for a struct written in place.
    pub name: String,
    /// In wire order, inherited ones first.
    pub fields: Vec<Field>,
    /// Every key that a value can have, through merges and switch arms.
    pub keys: Vec<Sym>,
    pub parent: Option<RecordId>,
    /// The number that names this struct in a `poly` field, and its name as a label.
    pub tag: Option<(i64, Sym)>,
}

#[derive(Debug)]
pub struct Enum {
    pub int: Int,
    /// Sorted by number.
    pub labels: Vec<(i64, Sym)>,
}

impl Enum {
    pub fn label(&self, number: i64) -> Option<Sym> {
        self.labels.binary_search_by_key(&number, |it| it.0).ok().map(|at| self.labels[at].1)
    }
}

#[derive(Debug)]
pub struct Bits {
    pub int: Int,
    pub members: Vec<BitRun>,
    /// The bits that no member covers.
    pub unnamed: u64,
    pub record: RecordId,
}

#[derive(Debug, Clone, Copy)]
pub struct BitRun {
    pub name: Sym,
    pub shift: u8,
    /// `None` is a one-bit boolean.
    pub int: Option<Int>,
}

#[derive(Debug)]
pub struct Switch {
    pub on: Path,
    pub arms: Vec<(Vec<Pattern>, Type)>,
    pub otherwise: Type,
}

impl Switch {
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.arms.iter().map(|arm| &arm.1).chain([&self.otherwise])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Range(i64, i64),
    Label(Sym),
}

/// A varint that is 0 before an inline value. Otherwise it is an id plus one or, if `many`, a count of ids plus one.
#[derive(Debug)]
pub struct Holder {
    pub reference: Sym,
    pub many: bool,
    pub inline: Field,
    pub record: RecordId,
}
