//! The verbs for spells and other skills.

use crate::bot::verb::bot_verb;
use crate::kit::choosing::index_of_name;
use crate::world::{Raw, as_map};
use crate::{EntityId, Failure, ItemChoice, Outcome, VerbOutput};

bot_verb! {
    /// The spells and other skills that the character has learnt.
    pub struct Skills = skills() {} -> Vec<Skill>, outlives_death: true, only_looks: true
}

bot_verb! {
    /// Walks into range and uses a skill, at the game's pace. Without a target it is for the bot itself. With `stay`
    /// it fails rather than walk.
    pub struct Cast = cast(skill: ItemChoice, target: Option<EntityId> = None) { stay: bool = false } -> ()
}

bot_verb! {
    /// Learns a skill from a teacher, for no more than `max_cost`. Nothing changes if it is known already.
    pub struct Learn = learn(npc: EntityId, skill: ItemChoice) { max_cost: Option<i64> = None } -> Skill
}

/// A spell or another skill. What the game does not tell is `None`.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
pub struct Skill {
    /// The game's number for it.
    pub id: i64,
    /// Plain text.
    pub name: String,
    /// What one use costs.
    pub mana: Option<i64>,
    /// How far away its target may be.
    pub range: Option<i64>,
    /// What else the game tells of it.
    #[serde(serialize_with = "as_map")]
    pub raw: Raw,
}

impl Skill {
    /// The one with that id or that very name, or else the first whose name holds it.
    pub fn find<'a>(skills: &'a [Skill], wanted: &ItemChoice) -> Outcome<&'a Skill> {
        let (found, called) = match wanted {
            ItemChoice::Id(id) => (skills.iter().find(|skill| skill.id == *id), id.to_string()),
            ItemChoice::Name(name) => {
                let index = index_of_name(skills.iter().map(|skill| &skill.name), name);
                (index.map(|index| &skills[index]), name.clone())
            }
        };
        found.ok_or_else(|| Failure::denied(format!("the character has no skill `{called}`")))
    }
}

impl VerbOutput for Skill {
    const LUA_TYPE: &'static str = "Skill";
}

impl VerbOutput for Vec<Skill> {
    const LUA_TYPE: &'static str = "Skill[]";
}
