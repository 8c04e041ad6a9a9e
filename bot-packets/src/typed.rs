//! Packets as Rust structs, generated at build time from the same definitions.
//!
//! Each cargo feature adds the module of that game's default version. Structs are filled by field name, so they also
//! serve other versions wherever the fields are the same. For any other protocol, call
//! [`codegen::generate`](crate::schema::codegen::generate) from your own `build.rs`.

use serde::Deserialize;
use serde::de::{MapAccess, SeqAccess, Visitor};

use crate::{Arg, Input, Members, Packet, Side, ToArg, TypedError};

/// One packet's struct, or an enum of them.
pub trait TypedPacket: Sized {
    /// Who sends it.
    const SIDE: Side;

    /// Whether packets of this name are of this type. A struct also takes those that inherit from it.
    fn takes(name: &str, ancestors: &[String]) -> bool;

    /// Copies a decoded packet's fields, by name.
    fn from_packet(packet: &Packet) -> Result<Self, TypedError>;

    /// The packet's name and fields, to send it.
    fn parts(&self) -> (&'static str, Arg<'_>);
}

/// A byte string.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Bytes(pub Vec<u8>);

/// A value whose type depends on the packet: an enum's label or unknown number, NBT, JSON, msgpack, or a switch with unlike arms.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Dynamic {
    /// An absent value.
    #[default]
    Null,
    /// A `bool` or a flag.
    Bool(bool),
    /// Any integer, or an enum's number that has no label.
    Int(i128),
    /// An `f32` or `f64`.
    Float(f64),
    /// Text, or an enum's label.
    Text(String),
    /// A `bytes` value.
    Bytes(Bytes),
    /// A list's items.
    List(Vec<Dynamic>),
    /// A struct's or map's members.
    Record(Record),
}

/// The members of a [`Dynamic`], or a struct's `others` from a merged JSON or msgpack object, in wire order.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Record(pub Vec<(String, Dynamic)>);

impl ToArg for Bytes {
    fn to_arg(&self) -> Arg<'_> {
        self.0[..].to_arg()
    }
}

impl ToArg for Dynamic {
    fn to_arg(&self) -> Arg<'_> {
        match self {
            Dynamic::Null => Arg::ABSENT,
            Dynamic::Bool(it) => it.to_arg(),
            Dynamic::Int(it) => Arg::Plain(Input::Int(*it)),
            Dynamic::Float(it) => it.to_arg(),
            Dynamic::Text(it) => it.to_arg(),
            Dynamic::Bytes(it) => it.to_arg(),
            Dynamic::List(it) => it.to_arg(),
            Dynamic::Record(it) => Arg::Struct(it),
        }
    }
}

impl Members for Record {
    fn member(&self, name: &str) -> Arg<'_> {
        self.0.iter().find(|it| it.0 == name).map_or(Arg::ABSENT, |it| it.1.to_arg())
    }

    fn each<'a>(&'a self, visit: &mut dyn FnMut(&str, Arg<'a>)) {
        for (name, value) in &self.0 {
            visit(name, value.to_arg());
        }
    }
}

struct DynamicVisitor;

macro_rules! visit {
    ($($method:ident($ty:ty) => $make:expr;)*) => {
        $(fn $method<E>(self, value: $ty) -> Result<Dynamic, E> {
            Ok($make(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for DynamicVisitor {
    type Value = Dynamic;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a packet value")
    }

    visit! {
        visit_bool(bool) => Dynamic::Bool;
        visit_i64(i64) => Dynamic::Int;
        visit_u64(u64) => Dynamic::Int;
        visit_f64(f64) => Dynamic::Float;
        visit_str(&str) => Dynamic::Text;
        visit_bytes(&[u8]) => |bytes| Dynamic::Bytes(Bytes(bytes));
    }

    fn visit_unit<E>(self) -> Result<Dynamic, E> {
        Ok(Dynamic::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Dynamic, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Dynamic::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Dynamic, A::Error> {
        let members = std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>()?;
        Ok(Dynamic::Record(Record(members)))
    }
}

impl<'de> Deserialize<'de> for Dynamic {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DynamicVisitor)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Dynamic::deserialize(deserializer)? {
            Dynamic::Record(record) => Ok(record),
            _ => Err(serde::de::Error::custom("expected named fields")),
        }
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Dynamic::deserialize(deserializer)? {
            Dynamic::Bytes(bytes) => Ok(bytes),
            _ => Err(serde::de::Error::custom("expected bytes")),
        }
    }
}

/// What generated code is made of.
#[doc(hidden)]
#[macro_export]
macro_rules! generated {
    (struct $name:ident { $($field:ident $key:literal : $ty:ty,)* } $($others:ident)?) => {
        #[derive(Debug, Clone, PartialEq, ::serde::Deserialize)]
        pub struct $name {
            $(#[serde(rename = $key)] pub $field: $ty,)*
            $(#[serde(flatten)] pub $others: $crate::typed::Record,)?
        }

        impl $crate::ToArg for $name {
            fn to_arg(&self) -> $crate::Arg<'_> {
                $crate::Arg::Struct(self)
            }
        }

        impl $crate::Members for $name {
            fn member(&self, name: &str) -> $crate::Arg<'_> {
                match name {
                    $($key => $crate::ToArg::to_arg(&self.$field),)*
                    _ => [$($crate::Members::member(&self.$others, name),)? $crate::Arg::ABSENT][0],
                }
            }

            fn each<'a>(&'a self, _visit: &mut dyn FnMut(&str, $crate::Arg<'a>)) {
                $(_visit($key, $crate::ToArg::to_arg(&self.$field));)*
                $($crate::Members::each(&self.$others, _visit);)?
            }
        }
    };
    (poly $name:ident { $($variant:ident $key:literal : $ty:ty,)* }) => {
        #[derive(Debug, Clone, PartialEq, ::serde::Deserialize)]
        #[serde(tag = "_type")]
        pub enum $name { $(#[serde(rename = $key)] $variant(::std::boxed::Box<$ty>),)* }

        impl $crate::ToArg for $name {
            fn to_arg(&self) -> $crate::Arg<'_> {
                $crate::Arg::Struct(self)
            }
        }

        impl $crate::Members for $name {
            fn member(&self, name: &str) -> $crate::Arg<'_> {
                match *self {
                    $(Self::$variant(_) if name == "_type" => $crate::ToArg::to_arg($key),
                    Self::$variant(ref it) => it.member(name),)*
                }
            }

            fn each<'a>(&'a self, visit: &mut dyn FnMut(&str, $crate::Arg<'a>)) {
                visit("_type", self.member("_type"));
                match *self { $(Self::$variant(ref it) => it.each(visit),)* }
            }
        }
    };
    (packets $name:ident $side:ident { $($variant:ident $key:literal : $ty:ty,)* }) => {
        #[derive(Debug, Clone, PartialEq)]
        pub enum $name { $($variant($ty),)* }

        impl $crate::typed::TypedPacket for $name {
            const SIDE: $crate::Side = $crate::Side::$side;

            fn takes(name: &str, _: &[::std::string::String]) -> bool {
                [$($key),*].contains(&name)
            }

            fn from_packet(packet: &$crate::Packet) -> ::std::result::Result<Self, $crate::TypedError> {
                // A name that two states lay out differently has a variant for each.
                let mut misfit = None;
                $(if packet.def.name == $key {
                    match ::serde::Deserialize::deserialize(packet.fields) {
                        Ok(fields) => return Ok(Self::$variant(fields)),
                        Err(error) => misfit = Some(error),
                    }
                })*
                Err(misfit.unwrap_or_else(|| ::serde::de::Error::custom("the packet has no variant")))
            }

            fn parts(&self) -> (&'static str, $crate::Arg<'_>) {
                match *self { $(Self::$variant(ref it) => ($key, $crate::Arg::Struct(it)),)* }
            }
        }

        $(impl $crate::typed::TypedPacket for $ty {
            const SIDE: $crate::Side = $crate::Side::$side;

            fn takes(name: &str, ancestors: &[::std::string::String]) -> bool {
                name == $key || ancestors.iter().any(|it| it == $key)
            }

            fn from_packet(packet: &$crate::Packet) -> ::std::result::Result<Self, $crate::TypedError> {
                ::serde::Deserialize::deserialize(packet.fields)
            }

            fn parts(&self) -> (&'static str, $crate::Arg<'_>) {
                ($key, $crate::Arg::Struct(self))
            }
        })*
    };
}

include!(concat!(env!("OUT_DIR"), "/typed.rs"));
