//! Fills Rust types from a decoded packet, through serde.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};

use super::{Value, View};

/// A packet did not fit the Rust type asked for.
pub type TypedError = serde::de::value::Error;

impl<'de> Deserializer<'de> for Value<'de> {
    type Error = TypedError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TypedError> {
        match self.view() {
            View::Null => visitor.visit_unit(),
            View::Bool(it) => visitor.visit_bool(it),
            View::Int(it) => visitor.visit_i64(it),
            View::U64(it) => visitor.visit_u64(it),
            View::F32(it) => visitor.visit_f32(it),
            View::F64(it) => visitor.visit_f64(it),
            View::Text(it) => visitor.visit_borrowed_str(it),
            View::Bytes(it) => visitor.visit_borrowed_bytes(it),
            View::Label(label, _) => visitor.visit_borrowed_str(self.schema.name(label)),
            View::List(_) => visitor.visit_seq(SeqDeserializer::new(self.children())),
            View::Record(_) | View::Map => visitor.visit_map(MapDeserializer::new(self.entries())),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TypedError> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, TypedError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, TypedError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map struct enum identifier
    }
}

impl<'de> IntoDeserializer<'de, TypedError> for Value<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
