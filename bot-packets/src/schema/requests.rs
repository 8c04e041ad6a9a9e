//! The `[requests]` table of `protocol.toml`: how an answer is matched to its request.

use std::num::NonZeroU32;

use serde::Deserialize;

use super::model::{Schema, Side};

/// Which field numbers a request, and which packets bring that number back.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Requests {
    /// The field that holds a request's number.
    pub id: String,
    /// The field that holds it in an answer, if that has another name.
    answer_id: Option<String>,
    /// The number is sent as text.
    #[serde(default)]
    pub id_as_text: bool,
    /// Numbers go from 1 to this, and then start again.
    highest_id: Option<NonZeroU32>,
    /// The packets that answer a request.
    #[serde(default)]
    pub answers: Vec<String>,
    /// The packets that turn a request down.
    #[serde(default)]
    pub refusals: Vec<String>,
}

impl Requests {
    /// The field of an answer or a refusal that holds its request's number.
    pub fn answer_id(&self) -> &str {
        self.answer_id.as_ref().unwrap_or(&self.id)
    }

    /// The highest number that a request is given.
    pub fn highest_id(&self) -> u32 {
        self.highest_id.map_or(i32::MAX as u32, NonZeroU32::get)
    }

    pub(super) fn check(&self, schema: &Schema) -> Result<(), String> {
        for name in self.answers.iter().chain(&self.refusals) {
            let Some(def) = schema.family(Side::Server, name).next() else {
                return Err(format!("in `[requests]`: {}", schema.no_such_packet(Side::Server, name)));
            };
            if !schema.declares(def.record, self.answer_id()) {
                return Err(format!(
                    "in `[requests]`: in `{name}`, {}",
                    schema.no_such_field(def.record, self.answer_id())
                ));
            }
        }
        Ok(())
    }
}
