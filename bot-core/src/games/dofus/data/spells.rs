//! What a spell costs and where it can be cast, which servers never send.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{each_row, whole};
use crate::SetupError;

/// The effects that steal or take life, in each of the five elements.
const HARMFUL_EFFECTS: std::ops::RangeInclusive<i64> = 91..=100;

/// One level of a spell. A limit of 0 is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::games::dofus) struct SpellLevel {
    pub ap_cost: i64,
    pub min_range: i64,
    pub range: i64,
    pub in_line: bool,
    pub in_diagonal: bool,
    pub needs_sight: bool,
    pub needs_free_cell: bool,
    pub needs_taken_cell: bool,
    pub range_can_be_boosted: bool,
    pub max_per_turn: i64,
    pub max_per_target: i64,
    pub cooldown: i64,
    pub initial_cooldown: i64,
    /// The least life that a cast takes, before any bonus.
    pub damage: i64,
}

fn damage(row: &Json) -> i64 {
    let effects = row["effects"].as_array().into_iter().flatten();
    let harmful = effects.filter(|effect| whole(&effect["effectId"]).is_some_and(|id| HARMFUL_EFFECTS.contains(&id)));
    harmful.filter_map(|effect| whole(&effect["diceNum"])).fold(0, i64::saturating_add)
}

impl SpellLevel {
    /// A weapon's row has the same fields as a spell's, though fewer.
    pub(super) fn of(row: &Json) -> SpellLevel {
        let number = |field: &str| whole(&row[field]).unwrap_or_default();
        let flag = |field: &str| row[field] == true;
        SpellLevel {
            ap_cost: number("apCost"),
            min_range: number("minRange"),
            range: number("range"),
            in_line: flag("castInLine"),
            in_diagonal: flag("castInDiagonal"),
            needs_sight: flag("castTestLos"),
            needs_free_cell: flag("needFreeCell"),
            needs_taken_cell: flag("needTakenCell"),
            range_can_be_boosted: flag("rangeCanBeBoosted"),
            max_per_turn: number("maxCastPerTurn"),
            max_per_target: number("maxCastPerTarget"),
            cooldown: number("minCastInterval"),
            initial_cooldown: number("initialCooldown"),
            damage: damage(row),
        }
    }
}

/// By spell and level, which counts from 1.
pub(super) fn read(folder: &Path) -> Result<FxHashMap<(i64, i64), SpellLevel>, SetupError> {
    let mut levels = FxHashMap::default();
    each_row(folder, "SpellLevels", |id, row| {
        levels.insert(id, SpellLevel::of(row));
    })?;
    let mut spells = FxHashMap::default();
    each_row(folder, "Spells", |spell, row| {
        for (level, id) in (1..).zip(row["spellLevels"].as_array().into_iter().flatten()) {
            if let Some(&known) = whole(id).and_then(|id| levels.get(&id)) {
                spells.insert((spell, level), known);
            }
        }
    })?;
    Ok(spells)
}
