//! The table `skills`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::sprites::DIRECTED_CAST;
use super::{Data, Tables, milliseconds};
use crate::SetupError;
use crate::games::lineage::settings::Class;

/// The values of `type` for what weakens its target: spells that may be resisted, and curses.
const HOSTILE_TYPES: [i64; 2] = [1, 4];
const HEALING_TYPE: i64 = 16;

/// Whom a skill is cast on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in super::super) enum SkillTarget {
    Own,
    /// The caster or another.
    Friend,
    Enemy,
}

#[derive(Debug)]
pub(in super::super) struct SkillFacts {
    pub id: i64,
    pub name: Box<str>,
    pub mana: i64,
    pub health: i64,
    /// In tiles. `None` is anywhere in view.
    pub range: Option<u32>,
    pub target: SkillTarget,
    pub heals: bool,
    /// Which of a sprite's two cast times the speed check uses.
    pub is_directed: bool,
    pub reuse_delay: Duration,
    pub duration: Duration,
    /// From 1 to 10 for common magic. The classes' own skills are above that.
    pub circle: i64,
    pub reference: Box<str>,
}

impl SkillFacts {
    /// For common magic that the class can learn.
    pub fn level_to_learn(&self, class: Class) -> Option<i64> {
        let (levels_a_circle, circles) = match class {
            Class::Royal => (10, 2),
            Class::Knight => (50, 1),
            Class::Elf => (8, 6),
            Class::Wizard => (4, 10),
            Class::DarkElf => (12, 2),
            Class::DragonKnight | Class::Illusionist => return None,
        };
        (1..=circles).contains(&self.circle).then_some(self.circle * levels_a_circle)
    }
}

#[derive(Debug, Default)]
pub(super) struct Skills(BTreeMap<i64, SkillFacts>);

impl Skills {
    pub fn read(tables: Tables) -> Result<Skills, SetupError> {
        let mut skills = BTreeMap::new();
        tables.read("skills", |row| {
            let target = match row.text("target") {
                "attack" => SkillTarget::Enemy,
                "buff" if HOSTILE_TYPES.contains(&row.number("type")?) => SkillTarget::Enemy,
                "buff" => SkillTarget::Friend,
                _ => SkillTarget::Own,
            };
            let skill = SkillFacts {
                id: row.key("skill_id")?,
                name: row.text("name").into(),
                mana: row.number("mpConsume")?,
                health: row.number("hpConsume")?,
                range: row.number("ranged")?.try_into().ok(),
                target,
                heals: row.number("type")? == HEALING_TYPE,
                is_directed: row.number("action_id")? == DIRECTED_CAST,
                reuse_delay: milliseconds(row.number("reuseDelay")?),
                duration: milliseconds(row.number("buffDuration")? * 1000),
                circle: row.number("skill_level")?,
                reference: row.text("nameid").into(),
            };
            // Such rows only fill gaps in the numbers.
            if &*skill.name != "none" {
                skills.insert(skill.id, skill);
            }
            Ok(())
        })?;
        Ok(Skills(skills))
    }

    pub fn id_of(&self, name: &str) -> Option<i64> {
        self.0.values().find(|skill| *skill.name == *name).map(|skill| skill.id)
    }
}

impl Data {
    pub fn skill(&self, id: i64) -> Option<&SkillFacts> {
        self.skills.0.get(&id)
    }

    pub fn skills(&self) -> impl Iterator<Item = &SkillFacts> {
        self.skills.0.values()
    }
}
