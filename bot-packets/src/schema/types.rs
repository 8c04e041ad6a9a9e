//! Linked types: what the codec walks.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::error::Place;
use super::formula::FormulaId;
use super::protobuf::Message;
use super::symbols::Sym;

/// The order of the bytes of a number of fixed width.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ByteOrder {
    /// The most significant byte first.
    #[default]
    Big,
    /// The least significant byte first.
    Little,
}

/// How an integer is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Int {
    /// Its width, from 1 to 64.
    pub bits: u8,
    /// Whether it is in two's complement.
    pub signed: bool,
    /// `None` is a varint: seven bits a byte, low group first, negatives in two's complement.
    pub order: Option<ByteOrder>,
}

impl Int {
    /// One unsigned byte.
    pub const U8: Int = Int::big(8, false);
    /// A signed varint of 32 bits, as in Minecraft.
    pub const VARINT: Int = Int { bits: 32, signed: true, order: None };

    /// A big-endian integer of fixed width.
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

    /// The numbers that it can hold.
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

/// What a field is on the wire. The manual's `schema.md` gives the syntax of each.
#[derive(Debug, Clone)]
pub enum Type {
    /// No bytes, and no value.
    Void,
    /// One byte.
    Bool,
    /// An integer of fixed width, or a varint.
    Int(Int),
    /// An IEEE 754 number of four bytes.
    F32(ByteOrder),
    /// An IEEE 754 number of eight bytes.
    F64(ByteOrder),
    /// In the connection's text encoding. The count is of bytes.
    Text(Count),
    /// Bytes as they are.
    Bytes(Count),
    /// The type of the items, and how many there are.
    List(Arc<(Type, Count)>),
    /// A value that may be absent.
    Optional(Presence, Arc<Type>),
    /// A struct's fields, one after another.
    Record(RecordId),
    /// An integer whose values have labels.
    Enum(Arc<Enum>),
    /// An integer cut into members: `flags` or `bits`.
    Bits(Arc<Bits>),
    /// A type that depends on an earlier field.
    Switch(Arc<Switch>),
    /// A struct's id of that type, and then the struct: this one or a descendant.
    Poly(Int, RecordId),
    /// A value written in place, or ids that stand for it.
    Holder(Arc<Holder>),
    /// A type whose codec is written in Rust.
    Native(Native),
    /// A protobuf message.
    Protobuf(Arc<Message>),
    /// Text that always stands here, and has no value.
    Literal(Sym),
    /// A JSON or msgpack list whose items are named by the record's keys, in order. The last key is for any others.
    Items(Format, RecordId),
    /// Text in an encoding of its own. The count is of bytes.
    EncodedText(Arc<(Count, &'static Encoding)>),
    /// A value that is read from bytes of its own, or bit by bit.
    Enclosed(Arc<(Enclosure, Type)>),
}

impl Type {
    /// The type of its value, if it has one: itself without `?`, `trailing`, `sized` and their like.
    pub fn unwrapped(&self) -> &Type {
        match self {
            Type::Optional(_, inner) => inner.unwrapped(),
            Type::Enclosed(enclosed) => enclosed.1.unwrapped(),
            other => other,
        }
    }
}

/// What lies around the value of a [`Type::Enclosed`].
#[derive(Debug, Clone, Copy)]
pub enum Enclosure {
    /// The value ends where this many bytes do.
    Sized(Count),
    /// Its fields take only the bits that they need. `Big` starts at the top of each byte and of each number.
    Bits(ByteOrder),
}

/// A way to write values that needs no layout to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// One JSON value in UTF-8, which runs to the end of what holds it.
    Json,
    /// One MessagePack value.
    Msgpack,
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(["json", "msgpack"][*self as usize])
    }
}

/// Types that do not generalise, written in Rust.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Native {
    /// Sixteen bytes, shown with hyphens.
    Uuid,
    /// Minecraft's tree of tagged values.
    Nbt {
        /// The root has a name.
        named: bool,
        /// A single zero byte stands for no tree.
        optional: bool,
        /// Its length in bytes comes first, as a varint.
        sized: bool,
    },
    /// Minecraft's packed vector.
    LpVec3,
    /// A number in ASCII digits, which is absent if there are none.
    Decimal,
    /// A signed number that is written as this unsigned one: 0, -1, 1, -2 and so on.
    ZigZag(Int),
    /// Any JSON or msgpack value. Merged, it is an object whose keys become those of its record.
    Document(Format),
}

/// How the length of a text, byte string or list is known.
#[derive(Debug, Clone, Copy)]
pub enum Count {
    /// An integer before it says so.
    Prefix(Int),
    /// It is always this.
    Fixed(usize),
    /// An earlier field says so.
    Field(Path),
    /// It runs to the end of what holds it.
    Rest,
    /// It ends at this byte, which is not part of the value.
    Until(u8),
    /// The top bit of an item's first byte says that another follows.
    Chained,
    /// It is worked out from a prefix, earlier fields and numbers.
    Computed(FormulaId),
}

/// When an optional value is there.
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
    /// The `flags` or `bits` field that holds it, or [`Sym::NONE`].
    pub owner: Sym,
    /// The field or member that is read.
    pub name: Sym,
    pub(super) place: Place,
}

/// One field of a struct or packet.
#[derive(Debug, Clone)]
pub struct Field {
    /// [`Sym::NONE`] if the type's fields merge into the parent.
    pub name: Sym,
    /// What it is on the wire.
    pub ty: Type,
    /// Its value never appears in logs, errors or recordings.
    pub secret: bool,
    /// What is sent when no value is given.
    pub default: Option<Literal>,
    pub(super) place: Place,
}

/// A field's default, as it was written.
#[derive(Debug, Clone, Copy)]
pub enum Literal {
    /// A number. 0 is also the zero or empty value of any type.
    Int(i64),
    /// A label or quoted text.
    Text(Sym),
}

/// Names a [`Record`] of one schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(pub u32);

impl RecordId {
    /// The keys of an NBT value, in every schema.
    pub const NBT: RecordId = RecordId(0);
    /// The keys of a vector, in every schema.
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
    /// The struct or packet that it inherits its first fields from.
    pub parent: Option<RecordId>,
    /// The number that names this struct in a `poly` field, and its name as a label.
    pub tag: Option<(i64, Sym)>,
    /// A JSON or msgpack object is merged into it, so a value can have any key besides `keys`.
    pub is_open: bool,
}

/// An integer whose values have labels. Other values stay numbers.
#[derive(Debug)]
pub struct Enum {
    /// How it is written.
    pub int: Int,
    /// Sorted by number.
    pub labels: Vec<(i64, Sym)>,
    /// A number without a label cannot be decoded, since the layout of what follows it is unknown.
    pub closed: bool,
}

impl Enum {
    /// The label of a number, if it has one.
    pub fn label(&self, number: i64) -> Option<Sym> {
        self.labels.binary_search_by_key(&number, |it| it.0).ok().map(|at| self.labels[at].1)
    }
}

/// An integer cut into named runs of bits.
#[derive(Debug)]
pub struct Bits {
    /// How the whole is written.
    pub int: Int,
    /// In the order that they were declared.
    pub members: Vec<BitRun>,
    /// The bits that no member covers.
    pub unnamed: u64,
    /// Holds the members' names.
    pub record: RecordId,
}

/// One member of [`Bits`].
#[derive(Debug, Clone, Copy)]
pub struct BitRun {
    /// The member's name.
    pub name: Sym,
    /// The position of its lowest bit.
    pub shift: u8,
    /// `None` is a one-bit boolean.
    pub int: Option<Int>,
}

/// A choice between types, by the value of an earlier field.
#[derive(Debug)]
pub struct Switch {
    /// The field that decides.
    pub on: Path,
    /// The first arm with a pattern that fits is taken.
    pub arms: Vec<(Vec<Pattern>, Type)>,
    /// The type if no arm fits: that of `_`, or [`Type::Void`].
    pub otherwise: Type,
}

impl Switch {
    /// Every type that it can choose.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.arms.iter().map(|arm| &arm.1).chain([&self.otherwise])
    }
}

/// What an arm of a [`Switch`] fits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// The numbers from the first to the second, both included.
    Range(i64, i64),
    /// An enum's label, or text.
    Label(Sym),
}

/// A varint that is 0 before an inline value. Otherwise it is an id plus one or, if `many`, a count of ids plus one.
#[derive(Debug)]
pub struct Holder {
    /// The key of the id or ids.
    pub reference: Sym,
    /// It refers by a list of ids, rather than by one.
    pub many: bool,
    /// The value that is written in place.
    pub inline: Field,
    /// Holds the two keys.
    pub record: RecordId,
}
