//! What the encoder reads values from.

use super::{Special, Value, View};
use crate::Encoding;
use crate::schema::{PacketIndex, Sym};

/// One value as its source holds it. The field's type decides what it means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Input<'a> {
    /// Nothing was given: nil, null or `None`.
    Absent,
    /// A null that JSON and msgpack are to send.
    Null,
    /// For `bool` fields and flags.
    Bool(bool),
    /// Wide enough for both u64 and i64.
    Int(i128),
    /// A number that may have a fraction.
    Float(f64),
    /// Hexadecimal where bytes are wanted.
    Text(&'a str),
    /// UTF-8 where text is wanted.
    Bytes(&'a [u8]),
    /// Its values come from [`Source::items`].
    List,
    /// Its values come from [`Source::member`].
    Record,
    /// Serves as a list or as a record.
    Table,
    /// Something no field can hold, described.
    Other(&'static str),
}

impl Input<'_> {
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Input::Absent => "nothing",
            Input::Null => "null",
            Input::Bool(_) => "a boolean",
            Input::Int(_) => "an integer",
            Input::Float(_) => "a fraction",
            Input::Text(_) | Input::Bytes(_) => "a string",
            Input::List => "a list",
            Input::Record => "named fields",
            Input::Table => "a table",
            Input::Other(kind) => kind,
        }
    }
}

/// A tree of values to encode: JSON, a Lua table, an [`Arg`](super::Arg) or a decoded [`Value`].
pub trait Source: Sized {
    /// Whether a negative integer stands for the u64 with the same bits.
    const WRAPS_U64: bool = false;
    /// Whether its text comes as [`Input::Bytes`] too, so that msgpack must send as text whatever is UTF-8.
    const TEXT_IS_BYTES: bool = false;

    /// Tells the outermost value what it is about to be encoded as, for a source that may have to be prepared for that
    /// packet and tried again.
    #[inline]
    fn begin_packet(&self, _packet: PacketIndex, _encoding: &'static Encoding, _limit: usize) {}

    /// What this value is.
    fn input(&self) -> Input<'_>;

    /// A member by name, or an absent value. `sym` is the same name, for sources that keep keys ready.
    fn member(&self, sym: Sym, name: &str) -> Self;

    /// [`Source::member`], for a caller that asks in a layout's order. `cursor` starts at 0, and is the source's to keep
    /// its place with.
    #[inline]
    fn next_member(&self, sym: Sym, name: &str, _cursor: &mut usize) -> Self {
        self.member(sym, name)
    }

    /// A list's items, in order.
    fn items(&self) -> impl ExactSizeIterator<Item = Self>;

    /// Every member that has a value, by name.
    fn members(&self) -> Vec<(String, Self)>;

    /// The length of [`Source::members`]. It is asked of every record, so it is worth making quick.
    fn member_count(&self) -> usize {
        self.members().len()
    }

    /// Shows `visit` each key and value, for JSON and msgpack. The order is the same in every run.
    fn each_entry<E>(&self, mut visit: impl FnMut(Input, &Self) -> Result<(), E>) -> Result<(), E> {
        self.members().iter().try_for_each(|(name, value)| visit(Input::Text(name), value))
    }
}

impl Source for Value<'_> {
    #[inline(always)]
    fn input(&self) -> Input<'_> {
        match self.view() {
            View::Null if self.special().is_some() => Input::Null,
            View::Null => Input::Absent,
            View::Bool(it) => Input::Bool(it),
            View::Int(it) => Input::Int(it.into()),
            View::U64(it) => Input::Int(it.into()),
            View::F32(it) => Input::Float(it.into()),
            View::F64(it) => Input::Float(it),
            View::Text(it) => Input::Text(it),
            View::Bytes(it) => Input::Bytes(it),
            View::Label(label, _) => Input::Text(self.schema.name(label)),
            View::List(_) => Input::List,
            View::Record(_) | View::Map => Input::Record,
        }
    }

    fn member(&self, sym: Sym, name: &str) -> Self {
        if matches!(self.view(), View::Record(_)) && self.schema.is_own_name(sym, name) {
            return self.children().find(|field| field.key() == sym).unwrap_or(self.null());
        }
        self.get(name)
    }

    /// The cursor counts the nodes that have been passed.
    #[inline]
    fn next_member(&self, sym: Sym, name: &str, cursor: &mut usize) -> Self {
        let next = Value { node: self.node.saturating_add(1 + *cursor), ..*self };
        if *cursor < self.span() && self.schema.is_own_name(next.key(), name) {
            *cursor += 1 + next.span();
            return next;
        }
        let member = self.member(sym, name);
        if member.key() != Sym::NONE {
            *cursor = member.node - self.node + member.span();
        }
        member
    }

    fn items(&self) -> impl ExactSizeIterator<Item = Self> {
        let (mut children, length) = (self.children(), if let View::List(length) = self.view() { length } else { 0 });
        (0..length).map(move |_| children.next().unwrap_or(self.null()))
    }

    fn members(&self) -> Vec<(String, Self)> {
        self.entries().filter(|it| !it.1.is_null()).map(|(name, value)| (name.into(), value)).collect()
    }

    fn member_count(&self) -> usize {
        match self.view() {
            View::Record(_) => self.children().filter(|child| !child.is_null()).count(),
            _ => self.entries().filter(|it| !it.1.is_null()).count(),
        }
    }

    fn each_entry<E>(&self, mut visit: impl FnMut(Input, &Self) -> Result<(), E>) -> Result<(), E> {
        self.entries().filter(|it| it.1.input() != Input::Absent).try_for_each(|(name, value)| {
            // A key that is an integer lies just before its value.
            match (Value { node: value.node - 1, ..value }).special() {
                Some(Special::NumberKey(number)) => visit(Input::Int(number.into()), &value),
                _ => visit(Input::Text(name), &value),
            }
        })
    }
}
