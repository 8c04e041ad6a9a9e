//! A decoded packet as one flat, reusable list of values, and views into it.

use std::ops::Range;

use super::protobuf::Entry;
use super::scope::Scope;
use crate::schema::{PacketDef, RecordId, Schema, Sym};

/// Holds the last packet decoded into it. Reusing one makes decoding free of allocation.
#[derive(Debug, Default)]
pub struct Tape {
    /// Each container is followed by its children.
    pub(crate) nodes: Vec<Node>,
    pub(crate) text: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) scope: Scope,
    /// Filled only if it is there.
    pub(crate) marks: Option<Vec<super::Mark>>,
    /// The fields of the protobuf messages being decoded, outermost first.
    pub(crate) entries: Vec<Entry>,
}

impl Tape {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.bytes.clear();
        self.scope.unwind(0);
        self.entries.clear();
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub key: Sym,
    /// How many nodes below belong to this one.
    pub span: u32,
    pub data: Data,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    Int(i64),
    U64(u64),
    F32(f32),
    F64(f64),
    Text(Range<u32>),
    Bytes(Range<u32>),
    Label(Sym, i64),
    List(u32),
    Record(RecordId),
    Map,
    /// A key of a JSON or msgpack object. Unlike text, it is no secret's value.
    Key(Range<u32>),
    /// The digits of a key that is an integer.
    NumberKey(Range<u32>),
    Nil,
    EmptyList,
    Wide(u64),
}

/// The values of JSON and msgpack that their [`View`] does not tell from others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Special {
    /// A null that was sent, as against a value that is absent.
    Nil,
    /// A list without items, which Lua could not tell from an object.
    EmptyList,
    /// An integer above `i64::MAX`, with no layout to say that it is unsigned.
    Wide(u64),
    /// A key that is an integer. Its view is text.
    NumberKey(i64),
}

/// A decoded packet. Its fields are read as those of a [`Value`].
#[derive(Debug, Clone, Copy)]
pub struct Packet<'a> {
    /// Its name, id and layout.
    pub def: &'a PacketDef,
    /// A record of all its fields.
    pub fields: Value<'a>,
    /// Encoding the fields may give other bytes: it has an overlong varint, broken text, JSON or the like.
    pub irregular: bool,
}

impl<'a> std::ops::Deref for Packet<'a> {
    type Target = Value<'a>;

    fn deref(&self) -> &Value<'a> {
        &self.fields
    }
}

/// One value in a packet. Asking for what is not there gives a null value, so look-ups chain.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) tape: &'a Tape,
    pub(crate) node: usize,
}

/// What a [`Value`] is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum View<'a> {
    /// An absent value, or one that was asked for and is not there.
    Null,
    /// A `bool` or a flag.
    Bool(bool),
    /// Any integer but a u64.
    Int(i64),
    /// Kept apart, since it may not fit an i64.
    U64(u64),
    /// Kept apart, so that it prints with the digits that it has.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// Converted from the connection's encoding.
    Text(&'a str),
    /// As they were on the wire.
    Bytes(&'a [u8]),
    /// An enum's label, and its number.
    Label(Sym, i64),
    /// With the number of its items, which are its children.
    List(usize),
    /// With its layout. Its children are its fields.
    Record(RecordId),
    /// Its children alternate between a text key and that key's value, but for any that have a [key](Value::key).
    Map,
}

impl<'a> Value<'a> {
    /// What it is, to match on.
    #[inline(always)]
    pub fn view(self) -> View<'a> {
        let wide = |range: &Range<u32>| range.start as usize..range.end as usize;
        match self.tape.nodes.get(self.node).map_or(&Data::Null, |node| &node.data) {
            Data::Null | Data::Nil => View::Null,
            Data::Bool(it) => View::Bool(*it),
            Data::Int(it) => View::Int(*it),
            Data::U64(it) | Data::Wide(it) => View::U64(*it),
            Data::F32(it) => View::F32(*it),
            Data::F64(it) => View::F64(*it),
            Data::Text(range) | Data::Key(range) | Data::NumberKey(range) => View::Text(&self.tape.text[wide(range)]),
            Data::Bytes(range) => View::Bytes(&self.tape.bytes[wide(range)]),
            Data::Label(label, number) => View::Label(*label, *number),
            Data::List(length) => View::List(*length as usize),
            Data::Record(id) => View::Record(*id),
            Data::Map => View::Map,
            Data::EmptyList => View::List(0),
        }
    }

    /// What more there is to know of a value from JSON or msgpack.
    #[inline]
    pub fn special(self) -> Option<Special> {
        match self.tape.nodes.get(self.node)?.data {
            Data::Nil => Some(Special::Nil),
            Data::EmptyList => Some(Special::EmptyList),
            Data::Wide(number) => Some(Special::Wide(number)),
            Data::NumberKey(_) => self.as_str()?.parse().ok().map(Special::NumberKey),
            _ => None,
        }
    }

    /// The schema that gives its keys and labels their names.
    #[inline]
    pub fn schema(self) -> &'a Schema {
        self.schema
    }

    /// The name under which its record holds it.
    #[inline]
    pub fn key(self) -> Sym {
        self.tape.nodes.get(self.node).map_or(Sym::NONE, |node| node.key)
    }

    /// How many values lie within it, at any depth.
    #[inline]
    pub fn span(self) -> usize {
        self.tape.nodes.get(self.node).map_or(0, |node| node.span as usize)
    }

    /// A list's items or a record's fields, in wire order.
    #[inline]
    pub fn children(self) -> Children<'a> {
        let first = self.node.saturating_add(1);
        Children { next: Value { node: first, ..self }, end: first + self.span() }
    }

    /// A record's or map's members, by name.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.children().entries(self.view() == View::Map)
    }

    #[inline]
    pub(crate) fn null(self) -> Value<'a> {
        Value { node: usize::MAX, ..self }
    }

    /// A record's or map's member, or a null value.
    pub fn get(self, name: &str) -> Value<'a> {
        self.entries().find(|entry| entry.0 == name).map_or(self.null(), |entry| entry.1)
    }

    /// Whether it is absent.
    #[inline]
    pub fn is_null(self) -> bool {
        self.tape.nodes.get(self.node).is_none_or(|node| matches!(node.data, Data::Null | Data::Nil))
    }

    /// An integer or an enum's number. A u64 keeps its bits.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        match self.view() {
            View::Int(number) | View::Label(_, number) => Some(number),
            View::U64(number) => Some(number as i64),
            _ => None,
        }
    }

    /// A float or an integer.
    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        match self.view() {
            View::F32(number) => Some(number.into()),
            View::F64(number) => Some(number),
            View::U64(number) => Some(number as f64),
            _ => self.as_i64().map(|number| number as f64),
        }
    }

    /// Whether it is the boolean `true`. No number is.
    pub fn is_true(self) -> bool {
        self.view() == View::Bool(true)
    }

    /// Text or an enum's label.
    pub fn as_str(self) -> Option<&'a str> {
        match self.view() {
            View::Text(text) => Some(text),
            View::Label(label, _) => Some(self.schema.name(label)),
            _ => None,
        }
    }

    /// The value of a `bytes` field. Text is not bytes.
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        if let View::Bytes(bytes) = self.view() { Some(bytes) } else { None }
    }
}

impl std::fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.view().fmt(f)
    }
}

/// The iterator of [`Value::children`].
#[derive(Debug, Clone)]
pub struct Children<'a> {
    next: Value<'a>,
    end: usize,
}

impl<'a> Children<'a> {
    pub(super) fn between(first: Value<'a>, end: usize) -> Self {
        Children { next: first, end }
    }

    #[inline]
    pub(super) fn entries(mut self, is_map: bool) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        std::iter::from_fn(move || {
            let child = self.next()?;
            let is_key = is_map && child.key() == Sym::NONE;
            Some(if is_key { (child.as_str()?, self.next()?) } else { (child.schema.name(child.key()), child) })
        })
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        let child = self.next;
        if child.node >= self.end {
            return None;
        }
        self.next.node += 1 + child.tape.nodes[child.node].span as usize;
        Some(child)
    }
}
