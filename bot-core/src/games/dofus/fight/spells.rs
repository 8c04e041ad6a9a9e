//! The character's spells and their rules, which servers never send.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::games::dofus::data::Data;
use crate::games::dofus::packets::fight::Learnt;
use crate::{Failure, Outcome};

/// The spell that stands for the weapon, or for a punch. Every character has it.
const WEAPON: u16 = 0;
const PUNCH_COST: i64 = 3;
/// No class has nearly so many.
const MAX_SPELLS: usize = 1024;

/// Whom the tactic casts a spell on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aim {
    #[default]
    Enemy,
    #[serde(rename = "self")]
    Own,
    /// One of the team who is hurt, the bot included.
    Ally,
}

/// A spell in a tactic: its id, or a table that also gives rules in place of those in the client's files.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Json")]
pub struct SpellChoice(Stated);

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stated {
    id: u16,
    #[serde(default)]
    on: Aim,
    ap: Option<u16>,
    min_range: Option<u16>,
    range: Option<u16>,
    sight: Option<bool>,
    in_line: Option<bool>,
    per_turn: Option<u16>,
    per_target: Option<u16>,
    cooldown: Option<u16>,
}

impl TryFrom<Json> for SpellChoice {
    type Error = serde_json::Error;

    fn try_from(value: Json) -> Result<SpellChoice, Self::Error> {
        let table = if value.is_object() { value } else { serde_json::json!({ "id": value }) };
        serde_json::from_value(table).map(SpellChoice)
    }
}

impl From<u16> for SpellChoice {
    fn from(id: u16) -> SpellChoice {
        SpellChoice(Stated { id, ..Stated::default() })
    }
}

impl SpellChoice {
    pub(super) fn id(&self) -> i64 {
        self.0.id.into()
    }

    /// Refuses a spell that the tactic could never cast, for want of its rules.
    pub(super) fn check(&self, data: &Data) -> Result<(), String> {
        if Spell::from_files(self.id(), 1, data).or_else(|| Spell::assumed(&self.0)).is_none() {
            return Err(unknown_cost(self.0.id));
        }
        Ok(())
    }
}

/// A limit of 0 is no limit.
#[derive(Debug, Clone, Default)]
pub struct Spell {
    pub id: i64,
    pub aim: Aim,
    pub ap: i64,
    pub min_range: i64,
    pub range: i64,
    pub is_boosted: bool,
    pub in_line: bool,
    pub in_diagonal: bool,
    pub needs_sight: bool,
    pub needs_free_cell: bool,
    pub needs_taken_cell: bool,
    pub per_turn: i64,
    pub per_target: i64,
    pub cooldown: i64,
    pub initial_cooldown: i64,
}

impl Spell {
    fn from_files(id: i64, level: i64, data: &Data) -> Option<Spell> {
        let row = data.spell(id, level)?;
        Some(Spell {
            id,
            aim: Aim::Enemy,
            ap: row.ap_cost,
            min_range: row.min_range,
            range: row.range,
            is_boosted: row.range_can_be_boosted,
            in_line: row.in_line,
            in_diagonal: row.in_diagonal,
            needs_sight: row.needs_sight,
            needs_free_cell: row.needs_free_cell,
            needs_taken_cell: row.needs_taken_cell,
            per_turn: row.max_per_turn,
            per_target: row.max_per_target,
            cooldown: row.cooldown,
            initial_cooldown: row.initial_cooldown,
        })
    }

    /// The rules that the user's own are laid over when the files have none. Only a punch has a known cost.
    fn assumed(stated: &Stated) -> Option<Spell> {
        let id = stated.id.into();
        let ap = stated.ap.map(i64::from).or((stated.id == WEAPON).then_some(PUNCH_COST))?;
        let min_range = i64::from(stated.on == Aim::Enemy);
        Some(Spell { id, ap, min_range, range: 1, needs_sight: true, ..Spell::default() })
    }

    fn with(self, stated: &Stated) -> Spell {
        Spell {
            aim: stated.on,
            ap: stated.ap.map_or(self.ap, i64::from),
            min_range: stated.min_range.map_or(self.min_range, i64::from),
            range: stated.range.map_or(self.range, i64::from),
            needs_sight: stated.sight.unwrap_or(self.needs_sight),
            in_line: stated.in_line.unwrap_or(self.in_line),
            per_turn: stated.per_turn.map_or(self.per_turn, i64::from),
            per_target: stated.per_target.map_or(self.per_target, i64::from),
            cooldown: stated.cooldown.map_or(self.cooldown, i64::from),
            ..self
        }
    }
}

/// The id and level of each spell that the character knows.
#[derive(Default)]
pub struct Spellbook(Vec<(u16, i64)>);

impl Spellbook {
    pub(super) fn replace<'a>(&mut self, spells: impl Iterator<Item = Learnt<'a>>) {
        self.0.clear();
        for spell in spells {
            self.learn(spell);
        }
    }

    pub(super) fn learn(&mut self, spell: Learnt) {
        let Ok(id) = u16::try_from(spell.id()) else { return };
        self.0.retain(|known| known.0 != id);
        if self.0.len() < MAX_SPELLS {
            self.0.push((id, spell.level()));
        }
    }

    /// The weapon comes last if the server has not listed it.
    pub fn levels(&self) -> impl Iterator<Item = (u16, i64)> {
        let lacks_weapon = self.0.iter().all(|known| known.0 != WEAPON);
        self.0.iter().copied().chain(lacks_weapon.then_some((WEAPON, 1)))
    }

    pub fn rules(&self, choice: &SpellChoice, data: &Data) -> Outcome<Spell> {
        let SpellChoice(stated) = choice;
        let id = stated.id;
        let known = self.levels().find(|known| known.0 == id);
        let (_, level) = known.ok_or_else(|| Failure::denied(format!("the character has no spell {id}")))?;
        let rules = Spell::from_files(id.into(), level, data).or_else(|| Spell::assumed(stated));
        Ok(rules.ok_or_else(|| Failure::script(unknown_cost(id)))?.with(stated))
    }

    /// The spells that the client's files show to do harm, those that do most for their cost first, and the weapon.
    fn attacks(&self, data: &Data) -> Vec<SpellChoice> {
        let worth = |(id, level): (u16, i64)| {
            let row = data.spell(id.into(), level).filter(|row| row.damage > 0 && id != WEAPON)?;
            Some((row.damage as f64 / row.ap_cost.max(1) as f64, id))
        };
        let mut attacks: Vec<_> = self.levels().filter_map(worth).collect();
        attacks.sort_by(|one, other| other.0.total_cmp(&one.0));
        attacks.into_iter().map(|(_, id)| id).chain([WEAPON]).map(SpellChoice::from).collect()
    }

    /// The chosen spells that the character has learnt by now. If none is for enemies, its own attacks follow.
    pub(super) fn usable(&self, choices: &[SpellChoice], data: &Data) -> Vec<Spell> {
        let rules = |choice: &SpellChoice| self.rules(choice, data).ok();
        let mut spells: Vec<_> = choices.iter().filter_map(rules).collect();
        if spells.iter().all(|spell| spell.aim != Aim::Enemy) {
            spells.extend(self.attacks(data).iter().filter_map(rules));
        }
        spells
    }
}

fn unknown_cost(id: u16) -> String {
    format!("the cost of spell {id} is unknown; set `data`, or give its `ap` and `range`")
}
