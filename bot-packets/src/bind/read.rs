//! The types that a view's fields can have.

use std::marker::PhantomData;

use super::spec::{Declared, ITSELF, Kind, Rule};
use crate::{Children, Packet, PacketIndex, Schema, Value, View};

/// A view of a packet, declared as `server` or `watched`.
///
/// Generic code names the view without its lifetime, and takes `impl for<'a> Fn(V::At<'a>)`.
pub trait PacketView: Declared {
    /// The same view, of a packet that lives for `'a`.
    type At<'a>: Copy;

    /// Views a packet, which must be one of [`PacketView::indexes`] in a schema that has been [checked](super::check).
    fn of<'a>(packet: &Packet<'a>) -> Self::At<'a>;

    /// The packets that this view covers. It is empty if the version has none, and is worth keeping.
    fn indexes(schema: &Schema) -> Vec<PacketIndex> {
        Self::SPEC.packets(schema).iter().map(|def| def.index).collect()
    }
}

/// A view of a packet or of a record.
pub trait RecordView<'a>: Declared + Copy {
    /// All of its fields, unchecked.
    fn as_value(self) -> Value<'a>;

    /// The fields that are named by `keep` and `keep_optional`, and have a value.
    fn kept(self) -> impl Iterator<Item = (&'static str, Value<'a>)> {
        let record = self.as_value();
        let names = Self::SPEC.rules.iter().flat_map(|rule| match rule {
            Rule::Keep(names) | Rule::KeepOptional(names) => *names,
            _ => &[],
        });
        names.map(move |&name| (name, member(record, name))).filter(|(_, value)| !value.is_null())
    }
}

/// A type that a view's field can be declared with.
pub trait Field {
    /// What the accessor returns.
    type Read<'a>;

    /// The same type with `'static` lifetimes, so that a [`List`] of it borrows only the packet, and not the view.
    type Static: Field;

    /// What the schema must offer.
    const KIND: Kind;

    /// `None` if the value is of another kind.
    fn read(value: Value<'_>) -> Option<Self::Read<'_>>;

    /// What a field that the schema declares `void` reads as. `null` is its value.
    fn blank(null: Value<'_>) -> Self::Read<'_>;
}

/// Reads the first of `names` that has a value. This is the body of every accessor.
// Inlined, the names are constants, and comparing one takes no call.
#[inline(always)]
pub fn read_field<'a, T: Field>(record: Value<'a>, names: &'static [&'static str]) -> T::Read<'a> {
    let mut value = record.null();
    for name in names {
        let named = member(record, name);
        if !named.is_null() {
            value = named;
            break;
        }
    }
    T::read(value).unwrap_or_else(|| read_void::<T>(record, names))
}

#[cold]
fn read_void<'a, T: Field>(record: Value<'a>, names: &[&str]) -> T::Read<'a> {
    let is_void = |(name, value): (&str, Value)| names.contains(&name) && value.is_null();
    if record.is_null() || record.entries().any(is_void) { T::blank(record.null()) } else { unchecked(names[0]) }
}

#[inline(always)]
fn member<'a>(record: Value<'a>, name: &str) -> Value<'a> {
    if name == ITSELF {
        return record;
    }
    for child in record.children() {
        if record.schema().name(child.key()) == name {
            return child;
        }
    }
    record.null()
}

#[cold]
fn unchecked(what: &str) -> ! {
    panic!("`{what}` was read through a view that has not been checked against this packet")
}

/// Declares a field that is read as an `i64`, though some versions send it as a float.
#[derive(Debug)]
pub enum Whole {}

macro_rules! plain_fields {
    ($($ty:ty as $static:ty => $read:ty, $kind:ident, $convert:expr, $blank:expr;)*) => {
        $(impl Field for $ty {
            type Read<'a> = $read;
            type Static = $static;

            const KIND: Kind = Kind::$kind;

            #[inline]
            fn read(value: Value<'_>) -> Option<Self::Read<'_>> {
                $convert(value)
            }

            fn blank(_: Value<'_>) -> Self::Read<'_> {
                $blank
            }
        })*
    };
}

plain_fields! {
    i64 as i64 => i64, Integer, Value::as_i64, 0;
    f64 as f64 => f64, Number, Value::as_f64, 0.0;
    Whole as Whole => i64, Number, as_whole, 0;
    bool as bool => bool, Bool, as_bool, false;
    &str as &'static str => &'a str, Text, Value::as_str, "";
    &[u8] as &'static [u8] => &'a [u8], Bytes, Value::as_bytes, &[];
}

impl Field for Value<'_> {
    type Read<'a> = Value<'a>;
    type Static = Value<'static>;

    const KIND: Kind = Kind::Any;

    #[inline]
    fn read(value: Value<'_>) -> Option<Value<'_>> {
        Some(value)
    }

    fn blank(null: Value<'_>) -> Value<'_> {
        null
    }
}

#[inline]
fn as_whole(value: Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_f64().map(|number| number as i64))
}

#[inline]
fn as_bool(value: Value) -> Option<bool> {
    if let View::Bool(it) = value.view() { Some(it) } else { None }
}

impl<T: Field> Field for Option<T> {
    type Read<'a> = Option<T::Read<'a>>;
    type Static = Option<T::Static>;

    const KIND: Kind = Kind::Optional(&T::KIND);

    #[inline]
    fn read(value: Value<'_>) -> Option<Self::Read<'_>> {
        Some(if value.is_null() { None } else { T::read(value) })
    }

    fn blank(_: Value<'_>) -> Self::Read<'_> {
        None
    }
}

/// A field whose type differs between versions, or between the arms of a switch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Either<L, R> {
    /// The value can be read as the first type.
    Left(L),
    /// It can be read only as the second.
    Right(R),
}

impl<L: Field, R: Field> Field for Either<L, R> {
    type Read<'a> = Either<L::Read<'a>, R::Read<'a>>;
    type Static = Either<L::Static, R::Static>;

    const KIND: Kind = Kind::Either(&L::KIND, &R::KIND);

    #[inline]
    fn read(value: Value<'_>) -> Option<Self::Read<'_>> {
        L::read(value).map(Either::Left).or_else(|| R::read(value).map(Either::Right))
    }

    fn blank(null: Value<'_>) -> Self::Read<'_> {
        Either::Left(L::blank(null))
    }
}

/// An iterator over the items of a list, each read as a `T`.
pub struct List<'a, T> {
    items: Children<'a>,
    left: usize,
    item_type: PhantomData<fn() -> T>,
}

impl<T> Clone for List<'_, T> {
    fn clone(&self) -> Self {
        List { items: self.items.clone(), left: self.left, item_type: PhantomData }
    }
}

impl<'a, T: Field> Iterator for List<'a, T> {
    type Item = T::Read<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let item = self.items.next()?;
        self.left -= 1;
        Some(T::read(item).unwrap_or_else(|| unchecked("a list")))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<T: Field> ExactSizeIterator for List<'_, T> {}

impl<T: Field> Field for List<'_, T> {
    type Read<'a> = List<'a, T::Static>;
    type Static = List<'static, T::Static>;

    const KIND: Kind = Kind::List(&T::KIND);

    #[inline]
    fn read(value: Value<'_>) -> Option<Self::Read<'_>> {
        let View::List(length) = value.view() else { return None };
        Some(List { items: value.children(), left: length, item_type: PhantomData })
    }

    fn blank(null: Value<'_>) -> Self::Read<'_> {
        List { items: null.children(), left: 0, item_type: PhantomData }
    }
}
