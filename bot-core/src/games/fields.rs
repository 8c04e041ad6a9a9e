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

/// Adds the field if it is not there yet.
pub(super) fn set_field(raw: &mut Raw, field: &'static str, value: impl Into<serde_json::Value>) {
    match raw.iter_mut().find(|it| it.0 == field) {
        Some((_, old)) => *old = value.into(),
        None => raw.push((field, value.into())),
    }
}
