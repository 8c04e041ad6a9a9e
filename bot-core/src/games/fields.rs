//! The game's own fields, which scripts see as `raw`.

use bot_packets::bind::RecordView;

use crate::world::Raw;

/// The fields that a view keeps for scripts.
pub(super) fn kept<'a>(view: impl RecordView<'a>) -> Raw {
    view.kept().map(|(field, value)| (field, serde_json::to_value(value).unwrap_or_default())).collect()
}

/// Null if it was not kept.
pub(super) fn raw_field<'a>(raw: &'a Raw, field: &str) -> &'a serde_json::Value {
    raw.iter().find(|it| it.0 == field).map_or(&serde_json::Value::Null, |it| &it.1)
}
