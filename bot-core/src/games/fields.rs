//! Reads the fields of a packet that some versions lack.

use bot_packets::Value;
use bot_packets::bind::RecordView;

use crate::world::Raw;

pub(super) fn integer(record: Value, field: &str) -> i64 {
    record.get(field).as_i64().unwrap_or_default()
}

pub(super) fn text<'a>(record: Value<'a>, field: &str) -> &'a str {
    record.get(field).as_str().unwrap_or_default()
}

/// Those of `fields` that the record has.
pub(super) fn raw(record: Value, fields: &[&'static str]) -> Raw {
    let present = fields.iter().map(|&field| (field, record.get(field))).filter(|it| !it.1.is_null());
    present.map(|(field, value)| (field, serde_json::to_value(value).unwrap_or_default())).collect()
}

/// The fields that a view keeps for scripts.
pub(super) fn kept<'a>(view: impl RecordView<'a>) -> Raw {
    view.kept().map(|(field, value)| (field, serde_json::to_value(value).unwrap_or_default())).collect()
}

/// Null if it was not kept.
pub(super) fn raw_field<'a>(raw: &'a Raw, field: &str) -> &'a serde_json::Value {
    raw.iter().find(|it| it.0 == field).map_or(&serde_json::Value::Null, |it| &it.1)
}
