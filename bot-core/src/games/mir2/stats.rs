//! Stats by their numbers on the wire, and what items and buffs add to them.

use super::packets::StatList;
use super::settings::Class;

// Each of these is a least and a greatest value.
const ARMOUR: [i64; 2] = [0, 1];
const MAGIC_ARMOUR: [i64; 2] = [2, 3];
const DAMAGE: [i64; 2] = [4, 5];
const MAGIC: [i64; 2] = [6, 7];
const SPIRIT: [i64; 2] = [8, 9];

pub(super) const HEALTH: i64 = 12;
pub(super) const MANA: i64 = 13;
pub(super) const ATTACK_SPEED: i64 = 14;
pub(super) const BAG_WEIGHT: i64 = 16;

/// These are kept for long, so each must stay small.
const MAX_STATS: usize = 64;

/// The stat that raises another by a percentage.
pub(super) fn percentage_for(stat: i64) -> Option<i64> {
    match stat {
        ATTACK_SPEED => Some(45),
        HEALTH => Some(46),
        MANA => Some(47),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Bonus {
    stat: i64,
    amount: i64,
}

#[derive(Clone)]
pub(super) struct Bonuses(Vec<Bonus>);

impl Bonuses {
    pub fn of(stats: StatList) -> Bonuses {
        let values = stats.values().take(MAX_STATS);
        Bonuses(values.map(|value| Bonus { stat: value.stat(), amount: value.amount() }).collect())
    }

    pub fn get(&self, stat: i64) -> i64 {
        self.0.iter().filter(|bonus| bonus.stat == stat).map(|bonus| bonus.amount).sum()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// One number to rank gear by: both armours and the damage, and twice the stat that the class fights with.
    pub fn power(&self, class: i64) -> i64 {
        let main = match class {
            _ if class == Class::Wizard as i64 => MAGIC,
            _ if class == Class::Taoist as i64 => SPIRIT,
            _ => DAMAGE,
        };
        [ARMOUR, MAGIC_ARMOUR, DAMAGE, main, main].into_iter().flatten().map(|stat| self.get(stat)).sum()
    }
}
