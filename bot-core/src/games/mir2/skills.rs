//! The skills that the character has learnt, and when each can next be used.

use std::time::{Duration, Instant};

use super::packets::{KnownSkills, SkillInfo};
use crate::kit::verbs::Skill;

/// A stock server numbers spells with one byte.
const MAX_SKILLS: usize = 256;
const LONGEST_DELAY: Duration = Duration::from_secs(24 * 3600);

// Spells, by their numbers on the wire.
pub(super) const SLAYING: i64 = 2;
const PASSIVE: [i64; 8] = [1, SLAYING, 62, 91, 101, 104, 121, 126];
const BLOWS: [i64; 4] = [3, 4, 10, 92];
const CHARGED_BLOWS: [i64; 2] = [6, 8];
const STANCES: [i64; 2] = [14, 141];
const HEALING: [i64; 3] = [61, 75, 86];
/// Apart from those that heal.
const FOR_FRIENDS: [i64; 8] = [68, 69, 71, 74, 77, 79, 84, 85];
const FOR_ONESELF: [i64; 23] =
    [12, 13, 14, 16, 17, 37, 43, 48, 51, 65, 67, 78, 80, 93, 95, 100, 102, 127, 129, 131, 141, 151, 152];

/// How a skill is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// With `Magic`.
    Spell,
    /// With `Attack`, in place of a plain blow.
    Blow,
    /// With `SpellToggle`, and then `Attack`.
    ChargedBlow,
    /// With `SpellToggle` alone.
    Stance,
    /// It works by itself.
    Passive,
}

pub(super) fn manner_of(spell: i64) -> Manner {
    match spell {
        _ if PASSIVE.contains(&spell) => Manner::Passive,
        _ if BLOWS.contains(&spell) => Manner::Blow,
        _ if CHARGED_BLOWS.contains(&spell) => Manner::ChargedBlow,
        _ if STANCES.contains(&spell) => Manner::Stance,
        _ => Manner::Spell,
    }
}

struct Learnt {
    spell: i64,
    name: String,
    level: i64,
    base_cost: i64,
    cost_per_level: i64,
    /// It is 0 for a skill that acts around the character.
    range: i64,
    /// From one use to the next.
    delay: Duration,
    last_used: Option<Instant>,
}

impl Learnt {
    fn shown(&self) -> Skill {
        let spell = self.spell;
        let mut raw = vec![("Level", self.level.into()), ("delay", self.delay.as_secs_f64().into())];
        let heals = HEALING.contains(&spell);
        if heals {
            raw.push(("heals", true.into()));
        }
        raw.push(match manner_of(spell) {
            Manner::Passive => ("passive", true.into()),
            _ if heals || FOR_FRIENDS.contains(&spell) => ("target", "friend".into()),
            _ if FOR_ONESELF.contains(&spell) => ("target", "self".into()),
            _ => ("target", "enemy".into()),
        });
        let mana = self.base_cost + self.cost_per_level * self.level;
        // The server states a range for every skill, even for a blow.
        let range = if manner_of(spell) == Manner::Spell { self.range.max(1) } else { 1 };
        Skill { id: spell, name: self.name.clone(), mana: Some(mana), range: Some(range), raw }
    }
}

#[derive(Default)]
pub(super) struct Skills {
    /// In the server's order, since it removes one by its place.
    learnt: Vec<Learnt>,
    /// The server has said that the next blow can be a slaying one.
    pub can_slay: bool,
    /// When the server will take the next spell of any kind.
    pub next_spell: Option<Instant>,
}

fn duration_of(milliseconds: i64) -> Duration {
    Duration::from_millis(milliseconds.max(0).unsigned_abs()).min(LONGEST_DELAY)
}

impl Skills {
    pub fn listed(&mut self, packet: KnownSkills, now: Instant) {
        *self = Skills::default();
        for info in packet.skills() {
            self.learn(info, now);
        }
    }

    pub fn learn(&mut self, info: SkillInfo, now: Instant) {
        if self.learnt.len() >= MAX_SKILLS {
            return;
        }
        let delay = duration_of(info.delay());
        let since = duration_of(info.last_used().saturating_neg());
        self.learnt.push(Learnt {
            spell: info.spell(),
            name: info.name().into(),
            level: info.level(),
            base_cost: info.base_cost(),
            cost_per_level: info.cost_per_level(),
            range: info.range(),
            delay,
            last_used: now.checked_sub(since).filter(|_| since < delay),
        });
    }

    pub fn forget(&mut self, place: i64) {
        if (0..self.learnt.len() as i64).contains(&place) {
            self.learnt.remove(place as usize);
        }
    }

    fn change(&mut self, spell: i64, change: impl FnOnce(&mut Learnt)) {
        if let Some(skill) = self.learnt.iter_mut().find(|skill| skill.spell == spell) {
            change(skill);
        }
    }

    pub fn set_level(&mut self, spell: i64, level: i64) {
        self.change(spell, |skill| skill.level = level);
    }

    pub fn set_delay(&mut self, spell: i64, milliseconds: i64) {
        self.change(spell, |skill| skill.delay = duration_of(milliseconds));
    }

    pub fn used(&mut self, spell: i64, now: Instant) {
        self.change(spell, |skill| skill.last_used = Some(now));
    }

    /// When its own delay ends. The server refuses it before that.
    pub fn ready_at(&self, spell: i64) -> Option<Instant> {
        let skill = self.learnt.iter().find(|skill| skill.spell == spell)?;
        Some(skill.last_used? + skill.delay)
    }

    pub fn shown(&self) -> Vec<Skill> {
        self.learnt.iter().map(Learnt::shown).collect()
    }
}
