//! The character's spells and their rules, which servers never send.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::games::dofus::data::{Data, SpellLevel};
use crate::games::dofus::inventory::{WEAPON_POSITION, kind_of, worn_at};
use crate::games::dofus::packets::fight::Learnt;
use crate::{Failure, Link, Outcome};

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
        if self.0.rules(data.spell(self.id(), 1)).is_none() {
            return Err(unknown_cost(self.0.id));
        }
        Ok(())
    }
}

/// A spell as the bot casts it.
#[derive(Debug, Clone)]
pub struct Spell {
    pub id: i64,
    pub aim: Aim,
    pub rules: SpellLevel,
}

impl Stated {
    /// The user's rules, laid over those in the client's files. `None` if neither gives the cost.
    fn rules(&self, in_files: Option<&SpellLevel>) -> Option<SpellLevel> {
        let base = in_files.copied().or_else(|| self.assumed())?;
        Some(SpellLevel {
            ap_cost: self.ap.map_or(base.ap_cost, i64::from),
            min_range: self.min_range.map_or(base.min_range, i64::from),
            range: self.range.map_or(base.range, i64::from),
            needs_sight: self.sight.unwrap_or(base.needs_sight),
            in_line: self.in_line.unwrap_or(base.in_line),
            max_per_turn: self.per_turn.map_or(base.max_per_turn, i64::from),
            max_per_target: self.per_target.map_or(base.max_per_target, i64::from),
            cooldown: self.cooldown.map_or(base.cooldown, i64::from),
            ..base
        })
    }

    /// Stands in for the client's files. Only a punch has a known cost.
    fn assumed(&self) -> Option<SpellLevel> {
        let ap_cost = self.ap.map(i64::from).or((self.id == WEAPON).then_some(PUNCH_COST))?;
        let min_range = i64::from(self.on == Aim::Enemy);
        Some(SpellLevel { ap_cost, min_range, range: 1, needs_sight: true, ..SpellLevel::default() })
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

    pub fn spell(&self, choice: &SpellChoice, data: &Data, link: &Link) -> Outcome<Spell> {
        let SpellChoice(stated) = choice;
        let id = stated.id;
        let known = self.levels().find(|known| known.0 == id);
        let (_, level) = known.ok_or_else(|| Failure::denied(format!("the character has no spell {id}")))?;
        let weapon = if id == WEAPON { held_weapon(data, link) } else { None };
        let in_files = weapon.or_else(|| data.spell(id.into(), level));
        let rules = stated.rules(in_files).ok_or_else(|| Failure::script(unknown_cost(id)))?;
        Ok(Spell { id: id.into(), aim: stated.on, rules })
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
    pub(super) fn usable(&self, choices: &[SpellChoice], data: &Data, link: &Link) -> Vec<Spell> {
        let learnt = |choice: &SpellChoice| self.spell(choice, data, link).ok();
        let mut spells: Vec<_> = choices.iter().filter_map(learnt).collect();
        if spells.iter().all(|spell| spell.aim != Aim::Enemy) {
            spells.extend(self.attacks(data).iter().filter_map(learnt));
        }
        spells
    }
}

fn held_weapon<'a>(data: &'a Data, link: &Link) -> Option<&'a SpellLevel> {
    data.weapon(kind_of(worn_at(WEAPON_POSITION, link)?)?)
}

fn unknown_cost(id: u16) -> String {
    format!("the cost of spell {id} is unknown; set `data`, or give its `ap` and `range`")
}
