//! The character's own numbers. Its greatest health and mana never travel, only the formulas for them.

use std::time::Duration;

use bot_packets::{Packet, Value};

use super::inventory::Inventory;
use super::settings::Class;
use super::{integer, text};
use crate::world::Status;

/// Stats, by their numbers on the wire.
const HEALTH: i64 = 12;
const MANA: i64 = 13;
const ATTACK_SPEED: i64 = 14;

/// How a stat grows with the level.
#[derive(Default, Clone, Copy)]
struct Growth {
    base: f32,
    gain: f32,
    rate: f32,
    cap: f32,
}

impl Growth {
    fn of(stats: Value, stat: i64) -> Growth {
        let Some(entry) = stats.children().find(|it| integer(*it, "Type") == stat) else { return Growth::default() };
        let field = |name| entry.get(name).as_f64().unwrap_or_default() as f32;
        Growth { base: field("Base"), gain: field("Gain"), rate: field("GainRate"), cap: field("Max") }
    }

    /// In the server's own precision, so that it rounds alike.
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
        (if cap > 0.0 { total.min(cap) } else { total }).trunc().into()
    }
}

#[derive(Default)]
pub(super) struct Vitals {
    class: i64,
    experience: (i64, i64),
    health: Growth,
    mana: Growth,
}

impl Vitals {
    /// Returns whether anything changed.
    pub fn packet(&mut self, packet: &Packet, status: &mut Status) -> bool {
        let field = |name| integer(packet.fields, name);
        let name = &*packet.def.name;
        if matches!(name, "UserInformation" | "HealthChanged") {
            (status.health, status.mana) = (Some(field("HP") as f64), Some(field("MP") as f64));
        }
        if matches!(name, "UserInformation" | "LevelChanged") {
            (status.level, self.experience) = (Some(field("Level")), (field("Experience"), field("MaxExperience")));
        }
        match name {
            "UserInformation" => {
                (status.id, status.name) = (Some(field("ObjectID")), Some(text(packet.fields, "Name").into()));
                (status.gold, status.dead, self.class) = (Some(field("Gold")), false, field("Class"));
            }
            "BaseStatsInfo" => {
                let stats = packet.get("Stats").get("Stats");
                (self.health, self.mana) = (Growth::of(stats, HEALTH), Growth::of(stats, MANA));
            }
            "GainExperience" => self.experience.0 = self.experience.0.saturating_add(field("Amount")),
            "GainedGold" => status.gold = status.gold.map(|gold| gold + field("Gold")),
            "LoseGold" => status.gold = status.gold.map(|gold| gold - field("Gold")),
            "Death" => (status.dead, status.health) = (true, Some(0.0)),
            "Revived" => status.dead = false,
            "MapInformation" | "MapChanged" => status.map_name = Some(text(packet.fields, "Title").into()),
            "HealthChanged" | "LevelChanged" => {}
            _ => return false,
        }
        true
    }

    /// Buffs and item sets are not counted, so a greatest value is at least the present one.
    pub fn derive(&self, inventory: &Inventory, status: &mut Status) {
        let level = status.level.unwrap_or_default() as f32;
        let greatest =
            |growth: Growth, stat, now: f64| now.max(growth.at(stat, self.class, level) + inventory.bonus(stat) as f64);
        status.max_health = status.health.map(|now| greatest(self.health, HEALTH, now));
        status.max_mana = status.mana.map(|now| greatest(self.mana, MANA, now));
        let (experience, needed) = self.experience;
        status.raw =
            vec![("Class", self.class.into()), ("Experience", experience.into()), ("MaxExperience", needed.into())];
    }
}

/// The time from one blow to the next.
pub(super) fn attack_delay(status: &Status, inventory: &Inventory) -> Duration {
    let faster_by = 60 * inventory.bonus(ATTACK_SPEED) + (14 * status.level.unwrap_or_default()).min(370);
    Duration::from_millis((1400 - faster_by).clamp(550, 10_000).unsigned_abs())
}
