//! The buffs and poisons that act on the character.

use super::packets::Buff;
use super::stats::Bonuses;

/// Each row holds the number of its first buff, and the names from there on.
const BUFFS: [(i64, &str); 4] = [
    (
        1,
        "temporal_flux hiding haste swift_feet fury soul_shield blessed_armour light_body ultimate_enhancer \
         protection_field rage curse moon_light dark_body concentration vampire_shot poison_shot counter_attack \
         mental_state energy_shield magic_booster pet_enhancer immortal_skin magic_shield elemental_barrier",
    ),
    (57, "blindness"),
    (
        100,
        "game_master general experience drop gold bag_weight transform lover mentee mentor guild prison rested skill \
         clear_ring newbie",
    ),
    (200, "impact magic taoist storm health_aid mana_aid defence magic_defence wonder_drug knapsack"),
];

/// The bits of `Poisoned`. Green and red poison share a name, and so do the two kinds of paralysis.
const POISONS: [(i64, &str); 9] = [
    (1 | 2, "poison"),
    (4, "slow"),
    (8, "frozen"),
    (16, "stun"),
    (32 | 256, "paralysis"),
    (64, "delayed_explosion"),
    (128, "bleeding"),
    (512, "blindness"),
    (1024, "dazed"),
];

/// A stock server numbers buffs with one byte.
const MAX_BUFFS: usize = 256;

struct ActiveBuff {
    number: i64,
    bonuses: Bonuses,
    /// Some rest while the character is in a safe zone.
    is_paused: bool,
}

#[derive(Default)]
pub(super) struct Effects {
    buffs: Vec<ActiveBuff>,
    pub poisons: i64,
}

fn buff_name(number: i64) -> String {
    let known = BUFFS.iter().find_map(|(first, names)| names.split(' ').nth((number - first).try_into().ok()?));
    known.map_or_else(|| format!("buff_{number}"), str::to_owned)
}

impl Effects {
    pub fn add(&mut self, buff: Buff) {
        self.remove(buff.number());
        if self.buffs.len() < MAX_BUFFS {
            let bonuses = Bonuses::of(buff.stats());
            self.buffs.push(ActiveBuff { number: buff.number(), bonuses, is_paused: buff.is_paused() });
        }
    }

    pub fn remove(&mut self, number: i64) {
        self.buffs.retain(|buff| buff.number != number);
    }

    pub fn pause(&mut self, number: i64, is_paused: bool) {
        if let Some(buff) = self.buffs.iter_mut().find(|buff| buff.number == number) {
            buff.is_paused = is_paused;
        }
    }

    fn acting(&self) -> impl Iterator<Item = &ActiveBuff> {
        self.buffs.iter().filter(|buff| !buff.is_paused)
    }

    /// How much the buffs add to a stat.
    pub fn bonus(&self, stat: i64) -> i64 {
        self.acting().map(|buff| buff.bonuses.get(stat)).sum()
    }

    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.acting().map(|buff| buff_name(buff.number)).collect();
        for (bits, name) in POISONS {
            if self.poisons & bits != 0 && !names.iter().any(|known| known == name) {
                names.push(name.into());
            }
        }
        names
    }
}
