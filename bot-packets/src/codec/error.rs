//! Why a packet could not be decoded or encoded, and where in it.

use std::fmt::Display;

use super::{MAX_DEPTH, MAX_VALUES};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeFault {
    #[error("needs {needed} bytes, but {left} are left")]
    Short { needed: usize, left: usize },
    #[error("the varint is too long")]
    LongVarint,
    #[error("the count {count} is negative or more than the {left} bytes left can hold")]
    BadCount { count: i64, left: usize },
    #[error("the end byte {0} never comes")]
    Unterminated(u8),
    #[error("{tag} is not the id of `{base}` or of a struct that extends it")]
    UnknownStruct { tag: i64, base: String },
    #[error("{0} is not an NBT tag")]
    UnknownNbtTag(u8),
    #[error("an NBT list has items but no type for them")]
    UntypedNbtList,
    #[error("{0} is not a protobuf field's tag")]
    BadTag(u64),
    #[error("values nest more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the packet has more than {MAX_VALUES} values")]
    TooManyValues,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot decode `{packet}{path}` at byte {offset}: {fault}")]
pub struct DecodeError {
    pub packet: String,
    /// As in `.items[2].name`.
    pub path: String,
    /// From the start of the body.
    pub offset: usize,
    pub fault: DecodeFault,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EncodeFault {
    #[error("the field is missing")]
    Missing,
    #[error("{0}")]
    UnknownName(String),
    #[error("expected {expected}, found {found}")]
    WrongKind { expected: &'static str, found: &'static str },
    #[error("{value} is outside {range}")]
    OutOfRange { value: String, range: String },
    #[error("the length is {found}, but must be {expected}")]
    WrongLength { found: usize, expected: i64 },
    #[error("the length {found} is over the limit of {limit}")]
    TooLong { found: usize, limit: i128 },
    #[error("{0}")]
    Unwritable(String),
    #[error("values nest more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the packet is over the limit of {limit} bytes")]
    TooLarge { limit: usize },
    #[error("the packet has more than {MAX_VALUES} values")]
    TooManyValues,
    /// Stands for any fault that would quote the value.
    #[error("this secret field cannot hold the value given")]
    Secret,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot encode `{packet}{path}`: {fault}")]
pub struct EncodeError {
    pub packet: String,
    pub path: String,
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
