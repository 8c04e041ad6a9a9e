//! The character's own numbers. Its greatest health and mana never travel, only the formulas for them.

use std::time::Duration;

use super::inventory::{Inventory, Requirements};
use super::packets::{ClassStats, Level, OwnCharacter};
use super::settings::Class;
use crate::world::Status;

// Stats, by their numbers on the wire.
const HEALTH: i64 = 12;
const MANA: i64 = 13;
const ATTACK_SPEED: i64 = 14;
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
    fn at(self, stat: i64, class: i64, level: f32) -> f64 {
        let Growth { base, gain, rate, cap } = self;
        let total = match stat {
            _ if gain == 0.0 => base,
            HEALTH if class == Class::Warrior as i64 => base + (level / gain + rate + level / 20.0) * level,
            HEALTH => base + (level / gain + rate) * level,
            _ if class == Class::Wizard as i64 => base + (level / gain + 2.0) * 2.2 * level + level * rate,
            _ if class == Class::Taoist as i64 => base + level / gain * 2.2 * level + level * rate,
            _ => base + level * gain + level * rate,
        };
        let capped = if cap > 0.0 { total.min(cap) } else { total };
        capped.trunc().into()
    }
}

#[derive(Default)]
pub(super) struct Vitals {
    class: i64,
    gender: i64,
    experience: i64,
    /// What the next level takes.
    needed_experience: i64,
    health: Growth,
    mana: Growth,
}

fn has_bit(bits: i64, bit: i64) -> bool {
    (0..64).contains(&bit) && bits >> bit & 1 == 1
}

impl Vitals {
    pub fn entered(&mut self, character: OwnCharacter, status: &mut Status) {
        self.class = character.class();
        self.gender = character.gender();
        status.id = Some(character.id());
        status.name = Some(character.name().into());
        status.gold = Some(character.gold());
        status.dead = false;
    }

    pub fn levelled(&mut self, packet: Level, status: &mut Status) {
        self.experience = packet.experience();
        self.needed_experience = packet.needed();
        status.level = Some(packet.level());
    }

    pub fn gain_experience(&mut self, amount: i64) {
        self.experience = self.experience.saturating_add(amount);
    }

    pub fn learn_growth(&mut self, packet: ClassStats) {
        self.health = Growth::of(packet, HEALTH);
        self.mana = Growth::of(packet, MANA);
    }

    /// Buffs and item sets are not counted, so a greatest value is at least the present one.
    pub fn derive(&self, inventory: &Inventory, status: &mut Status) {
        let level = status.level.unwrap_or_default() as f32;
        let greatest = |growth: Growth, stat| growth.at(stat, self.class, level) + inventory.bonus(stat) as f64;
        status.max_health = status.health.map(|health| health.max(greatest(self.health, HEALTH)));
        status.max_mana = status.mana.map(|mana| mana.max(greatest(self.mana, MANA)));
        status.raw = vec![
            ("Class", self.class.into()),
            ("Experience", self.experience.into()),
            ("MaxExperience", self.needed_experience.into()),
        ];
    }

    /// Says which of an item's requirements the character is known not to meet.
    pub fn unmet(&self, needs: Requirements, level: i64) -> Option<String> {
        let amount = needs.amount;
        if !has_bit(needs.genders, self.gender) {
            Some("it is for the other gender".into())
        } else if !has_bit(needs.classes, self.class) {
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

/// The time from one blow to the next.
pub(super) fn attack_delay(level: i64, inventory: &Inventory) -> Duration {
    let faster_by = 60 * inventory.bonus(ATTACK_SPEED) + (14 * level).min(370);
    Duration::from_millis((1400 - faster_by).clamp(550, 10_000).unsigned_abs())
}
