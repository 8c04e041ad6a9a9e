//! The JSON shape of packets: bytes in hexadecimal, and `"NaN"`, `"inf"` and `"-inf"` for what JSON lacks.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Input, Value, View};

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.view() {
            View::Null => serializer.serialize_unit(),
            View::Bool(it) => serializer.serialize_bool(it),
            View::Int(it) => serializer.serialize_i64(it),
            View::U64(it) => serializer.serialize_u64(it),
            View::F32(it) if it.is_finite() => serializer.serialize_f64(it.into()),
            View::F64(it) if it.is_finite() => serializer.serialize_f64(it),
            View::F32(it) => serializer.collect_str(&it),
            View::F64(it) => serializer.collect_str(&it),
            View::Text(it) => serializer.serialize_str(it),
            View::Bytes(it) => serializer.serialize_str(&hex::encode(it)),
            View::Label(label, _) => serializer.serialize_str(self.schema.name(label)),
            View::List(_) => serializer.collect_seq(self.children()),
            View::Record(_) | View::Map => serializer.collect_map(self.entries()),
        }
    }
}

pub(super) fn input(json: &Json) -> Input<'_> {
    match json {
        Json::Null => Input::Absent,
        Json::Bool(it) => Input::Bool(*it),
        Json::Number(it) => it.as_i128().map_or_else(|| Input::Float(it.as_f64().unwrap_or(f64::NAN)), Input::Int),
        Json::String(it) => Input::Text(it),
        Json::Array(_) => Input::List,
        Json::Object(_) => Input::Record,
    }
}
