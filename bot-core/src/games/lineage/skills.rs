//! The skills that the character has learnt, and what the server's tables say of them.

use super::Settings;
use super::data::SkillTarget;
use super::packets::SkillRows;
use crate::kit::verbs::Skill;

/// Packets give a skill as a row and a column. The first rows are the circles of common magic.
const ROW_LENGTH: i64 = 8;
const ROWS: usize = 28;

/// A bit for each skill.
#[derive(Default)]
pub(super) struct Learnt([u8; ROWS]);

pub(super) fn row_and_column(id: i64) -> (i64, i64) {
    ((id - 1) / ROW_LENGTH, (id - 1) % ROW_LENGTH)
}

impl Learnt {
    pub fn change(&mut self, rows: SkillRows, is_gain: bool) {
        for (known, named) in self.0.iter_mut().zip(rows.rows()) {
            *known = if is_gain { *known | named as u8 } else { *known & !(named as u8) };
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = i64> {
        (1..=ROWS as i64 * ROW_LENGTH).filter(|&id| {
            let (row, column) = row_and_column(id);
            (self.0[row as usize] >> column) & 1 == 1
        })
    }
}

/// Without the server's tables, a skill is known only by its number.
pub(super) fn describe(id: i64, settings: &Settings) -> Skill {
    let Some(facts) = settings.data.skill(id) else {
        return Skill { id, name: format!("skill {id}"), ..Skill::default() };
    };
    let target = match facts.target {
        SkillTarget::Own => "self",
        SkillTarget::Friend => "friend",
        SkillTarget::Enemy => "enemy",
    };
    let raw = vec![
        ("target", target.into()),
        ("heals", facts.heals.into()),
        ("health", facts.health.into()),
        ("seconds", facts.duration.as_secs().into()),
    ];
    Skill {
        id,
        name: settings.names.resolve(&facts.reference),
        mana: Some(facts.mana),
        range: facts.range.map(Into::into),
        raw,
    }
}
