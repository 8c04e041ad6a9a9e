//! The character's own numbers. Its greatest health, mana and load never travel, only the formulas for them.

use std::time::Duration;

use super::effects::Effects;
use super::inventory::Inventory;
use super::packets::{ClassStats, Level, OwnCharacter};
use super::settings::Class;
use super::stats::{ATTACK_SPEED, BAG_WEIGHT, HEALTH, MANA, percentage_for};
use crate::world::Status;

// What an item's required amount is an amount of. The other numbers name stats.
const LEAST_LEVEL: i64 = 0;
const GREATEST_LEVEL: i64 = 6;

/// How a stat grows with the level.
#[derive(Default, Clone, Copy)]
struct Growth {
    base: f32,
    gain: f32,
    rate: f32,
    cap: f32,
}

impl Growth {
    fn of(packet: ClassStats, stat: i64) -> Growth {
        let Some(formula) = packet.table().formulas().find(|formula| formula.stat() == stat) else {
            return Growth::default();
        };
        Growth {
            base: formula.base() as f32,
            gain: formula.gain() as f32,
            rate: formula.rate() as f32,
            cap: formula.cap() as f32,
        }
    }

    /// Computed in the server's own precision, so that it rounds alike.
    fn at(self, stat: i64, character: Character) -> i64 {
        let Growth { base, gain, rate, cap } = self;
        let class = character.class;
        let level = character.level as f32;
        let total = match stat {
            _ if gain == 0.0 => base,
            BAG_WEIGHT => base + level / gain * level,
            HEALTH if class == Class::Warrior as i64 => base + (level / gain + rate + level / 20.0) * level,
            HEALTH => base + (level / gain + rate) * level,
            _ if class == Class::Wizard as i64 => base + (level / gain + 2.0) * 2.2 * level + level * rate,
            _ if class == Class::Taoist as i64 => base + level / gain * 2.2 * level + level * rate,
            _ => base + level * gain + level * rate,
        };
        let capped = if cap > 0.0 { total.min(cap) } else { total };
        (capped as i32).into()
    }
}

/// Who can use or wear an item.
#[derive(Clone, Copy)]
pub(super) struct Requirements {
    /// A bit for each class that can.
    pub classes: i64,
    /// A bit for each gender that can.
    pub genders: i64,
    /// The number of what `amount` is compared with: the level or a stat.
    pub measure: i64,
    pub amount: i64,
}

/// What items and quests ask about a character.
#[derive(Default, Clone, Copy)]
pub(super) struct Character {
    pub class: i64,
    gender: i64,
    pub level: i64,
}

fn has_bit(bits: i64, bit: i64) -> bool {
    (0..64).contains(&bit) && bits >> bit & 1 == 1
}

impl Character {
    /// `classes` has a bit for each.
    pub fn is_of(self, classes: i64) -> bool {
        has_bit(classes, self.class)
    }

    /// Says which of an item's requirements the character is known not to meet.
    pub fn unmet(self, needs: Requirements) -> Option<String> {
        let amount = needs.amount;
        let level = self.level;
        if !has_bit(needs.genders, self.gender) {
            Some("it is for the other gender".into())
        } else if !self.is_of(needs.classes) {
            Some("it is for another class".into())
        } else if needs.measure == LEAST_LEVEL && level < amount {
            Some(format!("it needs level {amount}, and the bot has {level}"))
        } else if needs.measure == GREATEST_LEVEL && level > amount {
            Some(format!("it is for levels up to {amount}, and the bot has {level}"))
        } else {
            None
        }
    }
}

#[derive(Default)]
pub(super) struct Vitals {
    pub character: Character,
    pub effects: Effects,
    experience: i64,
    /// What the next level takes.
    needed_experience: i64,
    health: Growth,
    mana: Growth,
    load: Growth,
}

impl Vitals {
    pub fn entered(&mut self, character: OwnCharacter, status: &mut Status) {
        self.character.class = character.class();
        self.character.gender = character.gender();
        self.effects = Effects::default();
        status.id = Some(character.id());
        status.name = Some(character.name().into());
        status.gold = Some(character.gold());
        status.dead = false;
    }

    pub fn levelled(&mut self, packet: Level, status: &mut Status) {
        self.experience = packet.experience();
        self.needed_experience = packet.needed();
        self.character.level = packet.level();
        status.level = Some(packet.level());
    }

    pub fn gain_experience(&mut self, amount: i64) {
        self.experience = self.experience.saturating_add(amount);
    }

    pub fn learn_growth(&mut self, packet: ClassStats) {
        self.health = Growth::of(packet, HEALTH);
        self.mana = Growth::of(packet, MANA);
        self.load = Growth::of(packet, BAG_WEIGHT);
    }

    /// A stat with what gear and buffs add. Item sets and a guild's buffs are not counted.
    fn total(&self, stat: i64, growth: Growth, inventory: &Inventory) -> i64 {
        let bonus = |stat| inventory.bonus(stat) + self.effects.bonus(stat);
        let sum = growth.at(stat, self.character) + bonus(stat);
        sum + sum.saturating_mul(percentage_for(stat).map_or(0, bonus)) / 100
    }

    /// Since not every bonus is counted, a greatest value is at least the present one.
    pub fn derive(&self, inventory: &Inventory, status: &mut Status) {
        status.max_health = status.health.map(|health| health.max(self.total(HEALTH, self.health, inventory) as f64));
        status.max_mana = status.mana.map(|mana| mana.max(self.total(MANA, self.mana, inventory) as f64));
        let weight = inventory.weight();
        let capacity = self.total(BAG_WEIGHT, self.load, inventory);
        status.weight = (capacity > 0).then(|| (weight as f64 / capacity as f64).min(1.0));
        status.experience = status.level.map(|_| self.experience);
        status.effects = self.effects.names();
        status.raw = vec![
            ("Class", self.character.class.into()),
            ("Experience", self.experience.into()),
            ("MaxExperience", self.needed_experience.into()),
            ("BagWeight", weight.into()),
            ("MaxBagWeight", capacity.into()),
            ("free_slots", inventory.free_slots().into()),
        ];
    }

    /// The time from one blow to the next.
    pub fn attack_delay(&self, inventory: &Inventory) -> Duration {
        let speed = self.total(ATTACK_SPEED, Growth::default(), inventory).clamp(-1000, 1000);
        let faster_by = 60 * speed + (14 * self.character.level).min(370);
        Duration::from_millis((1400 - faster_by).clamp(550, 10_000).unsigned_abs())
    }
}
