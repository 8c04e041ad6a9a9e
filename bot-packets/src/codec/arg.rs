//! Field values written in Rust, borrowed and free of allocation.

use super::{Input, Source, Value};
use crate::schema::Sym;

/// Named fields as an [`Arg`]: `fields! { x: 1.5, name: "Ada", look: fields! { yaw: 0 } }`.
#[macro_export]
macro_rules! fields {
    ($($name:ident : $value:expr),* $(,)?) => {
        $crate::Arg::Fields(&[$((stringify!($name), $crate::ToArg::to_arg(&$value))),*])
    };
}

/// A value to encode. [`fields!`] and [`ToArg`] build these.
#[derive(Clone, Copy)]
pub enum Arg<'a> {
    /// A number, a boolean, a string, or nothing.
    Plain(Input<'a>),
    /// Named fields, as [`fields!`] writes them.
    Fields(&'a [(&'a str, Arg<'a>)]),
    /// A list whose items may differ in type.
    Slice(&'a [Arg<'a>]),
    /// A Rust list, whose items are converted as they are needed.
    List(&'a dyn Items),
    /// A Rust struct, whose members are converted as they are needed.
    Struct(&'a dyn Members),
    /// A part of a packet that was received, to be sent again.
    Decoded(Value<'a>),
    /// In the form that `sockbot decode --json` prints.
    Json(&'a serde_json::Value),
}

impl Arg<'_> {
    /// No value: the field gets its default, or is left out if it is optional.
    pub const ABSENT: Arg<'static> = Arg::Plain(Input::Absent);
}

/// A Rust value that can stand in [`fields!`].
pub trait ToArg {
    /// Borrows it for encoding.
    fn to_arg(&self) -> Arg<'_>;
}

/// A Rust list that can be encoded.
pub trait Items {
    /// The number of items.
    fn count(&self) -> usize;
    /// The item at an index below [`Items::count`].
    fn item(&self, index: usize) -> Arg<'_>;
}

/// A Rust struct that can be encoded.
pub trait Members {
    /// The member of that name, or [`Arg::ABSENT`].
    fn member(&self, name: &str) -> Arg<'_>;
    /// Shows `visit` every member with its name.
    fn each<'a>(&'a self, visit: &mut dyn FnMut(&str, Arg<'a>));
}

macro_rules! to_arg {
    ($($($ty:ty),+ : |$it:ident| $arg:expr;)*) => {
        $($(impl ToArg for $ty {
            #[inline]
            fn to_arg(&self) -> Arg<'_> {
                let $it = self;
                $arg
            }
        })+)*
    };
}

to_arg! {
    bool: |it| Arg::Plain(Input::Bool(*it));
    u8, i8, u16, i16, u32, i32, u64, i64: |it| Arg::Plain(Input::Int((*it).into()));
    usize: |it| Arg::Plain(Input::Int(*it as i128));
    f32: |it| Arg::Plain(Input::Float((*it).into()));
    f64: |it| Arg::Plain(Input::Float(*it));
    str, String: |it| Arg::Plain(Input::Text(it));
    [u8]: |it| Arg::Plain(Input::Bytes(it));
    [Arg<'_>]: |it| Arg::Slice(it);
    Arg<'_>: |it| *it;
    Value<'_>: |it| Arg::Decoded(*it);
    serde_json::Value: |it| Arg::Json(it);
}

impl<T: ToArg + ?Sized> ToArg for &T {
    fn to_arg(&self) -> Arg<'_> {
        T::to_arg(self)
    }
}

impl<T: ToArg + ?Sized> ToArg for Box<T> {
    fn to_arg(&self) -> Arg<'_> {
        T::to_arg(self)
    }
}

impl<T: ToArg> ToArg for Option<T> {
    fn to_arg(&self) -> Arg<'_> {
        self.as_ref().map_or(Arg::ABSENT, T::to_arg)
    }
}

impl<T: ToArg> ToArg for Vec<T> {
    fn to_arg(&self) -> Arg<'_> {
        Arg::List(self)
    }
}

impl<T: ToArg> Items for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn item(&self, index: usize) -> Arg<'_> {
        self[index].to_arg()
    }
}

impl Source for Arg<'_> {
    #[inline]
    fn input(&self) -> Input<'_> {
        match self {
            Arg::Plain(input) => *input,
            Arg::Fields(_) | Arg::Struct(_) => Input::Record,
            Arg::Slice(_) | Arg::List(_) => Input::List,
            Arg::Decoded(value) => value.input(),
            Arg::Json(json) => super::json::input(json),
        }
    }

    #[inline]
    fn member(&self, _: Sym, name: &str) -> Self {
        match *self {
            Arg::Fields(fields) => fields.iter().find(|field| field.0 == name).map_or(Arg::ABSENT, |field| field.1),
            Arg::Struct(members) => members.member(name),
            Arg::Decoded(value) => Arg::Decoded(value.get(name)),
            Arg::Json(json) => Arg::Json(&json[name]),
            _ => Arg::ABSENT,
        }
    }

    fn items(&self) -> impl ExactSizeIterator<Item = Self> {
        let mut decoded = if let Arg::Decoded(value) = self { Some(value.items()) } else { None };
        let length = match *self {
            Arg::Slice(items) => items.len(),
            Arg::List(items) => items.count(),
            Arg::Json(json) => json.as_array().map_or(0, Vec::len),
            _ => decoded.as_ref().map_or(0, ExactSizeIterator::len),
        };
        (0..length).map(move |index| match *self {
            Arg::Slice(items) => items[index],
            Arg::List(items) => items.item(index),
            Arg::Json(json) => Arg::Json(&json[index]),
            _ => decoded.as_mut().and_then(Iterator::next).map_or(Arg::ABSENT, Arg::Decoded),
        })
    }

    fn members(&self) -> Vec<(String, Self)> {
        let mut members = Vec::new();
        self.each_member(|name, value| members.push((name.into(), value)));
        members
    }

    fn member_count(&self) -> usize {
        let mut count = 0;
        self.each_member(|_, _| count += 1);
        count
    }

    fn each_entry<E>(&self, mut visit: impl FnMut(Input, &Self) -> Result<(), E>) -> Result<(), E> {
        match *self {
            Arg::Decoded(value) => value.each_entry(|key, value| visit(key, &Arg::Decoded(*value))),
            Arg::Json(serde_json::Value::Object(map)) => {
                map.iter().try_for_each(|(name, value)| visit(Input::Text(name), &Arg::Json(value)))
            }
            _ => self.members().iter().try_for_each(|(name, value)| visit(Input::Text(name), value)),
        }
    }
}

impl Arg<'_> {
    fn each_member(&self, mut visit: impl FnMut(&str, Self)) {
        let mut visit = |name: &str, value: Self| {
            if value.input() != Input::Absent {
                visit(name, value);
            }
        };
        match *self {
            Arg::Fields(fields) => fields.iter().for_each(|field| visit(field.0, field.1)),
            Arg::Struct(members) => members.each(&mut visit),
            Arg::Decoded(value) => value.entries().for_each(|(name, value)| visit(name, Arg::Decoded(value))),
            Arg::Json(serde_json::Value::Object(map)) => map.iter().for_each(|(name, it)| visit(name, Arg::Json(it))),
            _ => {}
        }
    }
}
