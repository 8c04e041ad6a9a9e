//! Why a packet could not be decoded or encoded, and where in it.

use std::fmt::Display;

use super::{MAX_DEPTH, MAX_VALUES};
use crate::schema::Format;

/// What is wrong with the bytes of one value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeFault {
    /// The bytes end within the value.
    #[error("needs {needed} bytes, but {left} are left")]
    Short {
        /// The size of what was to be read.
        needed: usize,
        /// The bytes that remained.
        left: usize,
    },
    /// A varint goes on past the width of its type.
    #[error("the varint is too long")]
    LongVarint,
    /// A length or count cannot be true, so nothing was reserved for it.
    #[error("the count {count} is negative or more than the {left} bytes left can hold")]
    BadCount {
        /// As the packet states it.
        count: i64,
        /// The bytes that remained.
        left: usize,
    },
    /// A value counted `until` this byte runs to the end without it.
    #[error("the end byte {0} never comes")]
    Unterminated(u8),
    /// A `poly` field names a struct that it cannot hold.
    #[error("{tag} is not the id of `{base}` or of a struct that extends it")]
    UnknownStruct {
        /// The id that was read.
        tag: i64,
        /// The struct that the field is declared with.
        base: String,
    },
    /// A `closed_enum` has a number without a label.
    #[error("{0} is not a known kind, so what follows it cannot be read")]
    UnknownKind(i64),
    /// A value does not take the bytes that its prefix states.
    #[error("the value takes {found} bytes, but is said to take {stated}")]
    WrongSize {
        /// The prefix.
        stated: usize,
        /// What was read.
        found: usize,
    },
    /// An NBT value has a type number that the format does not define.
    #[error("{0} is not an NBT tag")]
    UnknownNbtTag(u8),
    /// An NBT list of the type `end` is not empty.
    #[error("an NBT list has items but no type for them")]
    UntypedNbtList,
    /// A protobuf tag has a field number or wire type that cannot be.
    #[error("{0} is not a protobuf field's tag")]
    BadTag(u64),
    /// A count's arithmetic overflows or divides by zero, or a `decimal` has too many digits.
    #[error("the number cannot be worked out in 64 bits")]
    BadNumber,
    /// The layout's literal text is not there.
    #[error("the text that must stand here does not")]
    NoLiteral,
    /// With what the parser says.
    #[error("invalid {0}: {1}")]
    BadDocument(Format, String),
    /// See [`MAX_DEPTH`].
    #[error("values nest more than {MAX_DEPTH} deep")]
    TooDeep,
    /// See [`MAX_VALUES`].
    #[error("the packet has more than {MAX_VALUES} values")]
    TooManyValues,
}

/// A body does not fit its packet's layout.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot decode `{packet}{path}` at byte {offset}: {fault}")]
pub struct DecodeError {
    /// The packet's name.
    pub packet: String,
    /// As in `.items[2].name`.
    pub path: String,
    /// From the start of the body.
    pub offset: usize,
    /// What is wrong there.
    pub fault: DecodeFault,
}

/// What is wrong with the value given for one field.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EncodeFault {
    /// No value was given, and the field has no default.
    #[error("the field is missing")]
    Missing,
    /// There is no such field, label or struct. The message suggests a near one.
    #[error("{0}")]
    UnknownName(String),
    /// The value is of another kind, such as text for a number.
    #[error("expected {expected}, found {found}")]
    WrongKind {
        /// What the field takes.
        expected: &'static str,
        /// What was given.
        found: &'static str,
    },
    /// A number does not fit the field's type.
    #[error("{value} is outside {range}")]
    OutOfRange {
        /// The number given.
        value: String,
        /// The numbers that fit.
        range: String,
    },
    /// The layout, or an earlier field, fixes another length.
    #[error("the length is {found}, but must be {expected}")]
    WrongLength {
        /// The length given.
        found: usize,
        /// The only one that fits.
        expected: i64,
    },
    /// A length is more than its prefix can state.
    #[error("the length {found} is over the limit of {limit}")]
    TooLong {
        /// The length given.
        found: usize,
        /// The most that fits.
        limit: i128,
    },
    /// The layout cannot carry this value, for the reason given.
    #[error("{0}")]
    Unwritable(String),
    /// See [`MAX_DEPTH`].
    #[error("values nest more than {MAX_DEPTH} deep")]
    TooDeep,
    /// Encoding was given up, since the body could not be sent anyway.
    #[error("the packet is over the limit of {limit} bytes")]
    TooLarge {
        /// In bytes.
        limit: usize,
    },
    /// See [`MAX_VALUES`].
    #[error("the packet has more than {MAX_VALUES} values")]
    TooManyValues,
    /// Stands for any fault that would quote the value.
    #[error("this secret field cannot hold the value given")]
    Secret,
}

/// The values given do not fit a packet's layout.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode `{packet}{path}`: {fault}")]
pub struct EncodeError {
    /// The packet's name.
    pub packet: String,
    /// As in `.items[2].name`.
    pub path: String,
    /// What is wrong there.
    pub fault: EncodeFault,
}

/// A fault on its way out of the walk, gathering its path. Boxed, so that success stays small.
#[derive(Debug)]
pub(crate) struct Trail<F> {
    pub fault: F,
    pub path: String,
}

pub(crate) type Decoded<T = ()> = Result<T, Box<Trail<DecodeFault>>>;
pub(crate) type Encoded<T = ()> = Result<T, Box<Trail<EncodeFault>>>;

impl From<DecodeFault> for Box<Trail<DecodeFault>> {
    #[cold]
    fn from(fault: DecodeFault) -> Self {
        Box::new(Trail { fault, path: String::new() })
    }
}

impl From<EncodeFault> for Box<Trail<EncodeFault>> {
    #[cold]
    fn from(fault: EncodeFault) -> Self {
        Box::new(Trail { fault, path: String::new() })
    }
}

pub(crate) trait Within {
    fn in_field(self, name: &str) -> Self;
    fn in_item(self, index: usize) -> Self;
}

impl<F> Within for Box<Trail<F>> {
    #[cold]
    fn in_field(self, name: &str) -> Self {
        if name.is_empty() { self } else { prepend(self, format_args!(".{name}")) }
    }

    #[cold]
    fn in_item(self, index: usize) -> Self {
        prepend(self, format_args!("[{index}]"))
    }
}

/// A very deep path keeps its outer end, which is the one a reader can find.
fn prepend<F>(mut trail: Box<Trail<F>>, step: impl Display) -> Box<Trail<F>> {
    const LONGEST: usize = 200;
    trail.path = format!("{step}{}", trail.path);
    if trail.path.len() > LONGEST {
        trail.path.truncate(trail.path.floor_char_boundary(LONGEST));
        trail.path.push('…');
    }
    trail
}
