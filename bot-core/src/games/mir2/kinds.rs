//! What `NewItemInfo` says of all the items with one index, and what follows from that for a character.

use std::ops::Range;

use super::packets::ItemInfo;
use super::stats::{self, Bonuses};
use super::vitals::{Character, Requirements};
use crate::world::Raw;

// The first slots of the bag.
const POTION_BELT: Range<usize> = 0..4;
pub(super) const AMULET_BELT: Range<usize> = 4..6;
// Item types.
const WEAPON: i64 = 1;
const AMULET: i64 = 8;
const TORCH: i64 = 12;
const POTION: i64 = 13;
const SCROLL: i64 = 17;
const BOOK: i64 = 20;
const SCRIPT: i64 = 21;
const BAIT: i64 = 30;
// What an item's `Shape` means for its type.
const BOW_SHAPES: Range<i64> = 200..300;
const HEALING_SHAPES: Range<i64> = 0..2;
/// In tiles.
pub(super) const BOW_RANGE: u8 = 9;
/// The bit of `Bind` that forbids repairs.
const NO_REPAIR: i64 = 32;
/// Kinds are kept for the whole connection, so each must stay small.
const LONGEST_NAME: usize = 256;

/// Where items of one type are worn.
pub(super) struct Gear {
    item_type: i64,
    word: &'static str,
    /// Of a pair, the left comes first.
    pub slots: &'static [i64],
}

const GEAR: [Gear; 12] = [
    Gear { item_type: WEAPON, word: "weapon", slots: &[0] },
    Gear { item_type: 2, word: "armour", slots: &[1] },
    Gear { item_type: 4, word: "helmet", slots: &[2] },
    Gear { item_type: 5, word: "necklace", slots: &[4] },
    Gear { item_type: 6, word: "bracelet", slots: &[5, 6] },
    Gear { item_type: 7, word: "ring", slots: &[7, 8] },
    Gear { item_type: AMULET, word: "amulet", slots: &[9] },
    Gear { item_type: 9, word: "belt", slots: &[10] },
    Gear { item_type: 10, word: "boots", slots: &[11] },
    Gear { item_type: 11, word: "stone", slots: &[12] },
    Gear { item_type: TORCH, word: "torch", slots: &[3] },
    Gear { item_type: 19, word: "mount", slots: &[13] },
];

pub(super) struct Kind {
    pub name: String,
    pub stack_size: i64,
    pub price: i64,
    pub bonuses: Bonuses,
    pub requirements: Requirements,
    item_type: i64,
    shape: i64,
    weight: i64,
    /// Of a new one. It is 0 if the item does not wear out.
    durability: i64,
    is_repairable: bool,
    has_belt_script: bool,
}

/// How worn one item is, in the server's points.
#[derive(Clone, Copy)]
pub(super) struct Wear {
    pub left: i64,
    /// Each repair lowers it a little.
    pub greatest: i64,
}

/// As the game shows it: `Ring2` and `Ring[old]` are variants that players know as `Ring`.
fn shown_name(name: &str) -> String {
    let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
    let mut parts = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).split('[');
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        shown += part.split_once(']').map_or(part, |(_variant, rest)| rest);
    }
    shown
}

impl Kind {
    pub fn of(info: ItemInfo) -> Kind {
        Kind {
            name: shown_name(info.name()),
            stack_size: info.stack_size().max(1),
            price: info.price(),
            bonuses: Bonuses::of(info.stats()),
            requirements: Requirements {
                classes: info.required_class(),
                genders: info.required_gender(),
                measure: info.required_type(),
                amount: info.required_amount(),
            },
            item_type: info.item_type(),
            shape: info.shape(),
            weight: info.weight(),
            durability: info.durability(),
            is_repairable: info.bind() & NO_REPAIR == 0,
            has_belt_script: info.item_type() == SCRIPT && info.effect() == 1,
        }
    }

    /// The slots of the bag that the server tries first.
    pub fn belt(&self) -> Option<Range<usize>> {
        match self.item_type {
            POTION | SCROLL => Some(POTION_BELT),
            AMULET => Some(AMULET_BELT),
            _ => self.has_belt_script.then_some(POTION_BELT),
        }
    }

    pub fn gear(&self) -> Option<&'static Gear> {
        GEAR.iter().find(|gear| gear.item_type == self.item_type)
    }

    pub fn is_bow(&self) -> bool {
        self.item_type == WEAPON && BOW_SHAPES.contains(&self.shape)
    }

    pub fn weight_of(&self, count: i64) -> i64 {
        if matches!(self.item_type, AMULET | BAIT) { self.weight } else { self.weight * count }
    }

    /// Other items use their durability for something else, such as the quality of meat.
    fn wears_out(&self) -> bool {
        self.gear().is_some() && self.durability > 0 && self.item_type != AMULET
    }

    /// A broken item can be worn, but adds nothing.
    pub fn is_broken(&self, wear: Wear) -> bool {
        self.durability > 0 && wear.left == 0
    }

    /// What an NPC with this rate asks for a repair. It is `None` if there is nothing to mend.
    pub fn repair_cost(&self, wear: Wear, added: &Bonuses, rate: f32) -> Option<i64> {
        if !self.wears_out() || !self.is_repairable || self.item_type == TORCH || wear.left >= wear.greatest {
            return None;
        }
        // The difference between its worth when whole and its worth now, in the server's own precision.
        let half_price = self.price as f32 / 2.0;
        let sturdiness = wear.greatest as f32 * (half_price / self.durability as f32);
        let half = sturdiness.trunc() / 2.0;
        let worn = half + half * (wear.left as f32 / wear.greatest as f32);
        let worth = |part: f32| ((part + half_price).floor() * (added.len() as f32 * 0.1 + 1.0)).trunc();
        Some(((worth(sturdiness) - worth(worn)) * rate) as i64)
    }

    fn heals(&self) -> Option<&'static str> {
        if self.item_type != POTION || !HEALING_SHAPES.contains(&self.shape) {
            return None;
        }
        let gives = [(stats::HEALTH, "health"), (stats::MANA, "mana")];
        gives.into_iter().find(|&(stat, _)| self.bonuses.get(stat) > 0).map(|(_, word)| word)
    }

    /// What scripts are told of one item of this kind.
    pub fn describe(&self, wear: Wear, added: &Bonuses, is_worn: bool, character: Character, raw: &mut Raw) {
        raw.push(("Type", self.item_type.into()));
        raw.push(("wearable", character.unmet(self.requirements).is_none().into()));
        if let Some(gear) = self.gear() {
            raw.push(("slot", gear.word.into()));
            raw.push(("power", (self.bonuses.power(character.class) + added.power(character.class)).into()));
            if is_worn {
                raw.push(("equipped", gear.word.into()));
            }
        }
        if self.item_type == WEAPON {
            raw.push(("range", (if self.is_bow() { BOW_RANGE } else { 1 }).into()));
        }
        if self.wears_out() {
            raw.push(("durability", (wear.left as f64 / wear.greatest.max(1) as f64).min(1.0).into()));
        }
        if let Some(heals) = self.heals() {
            raw.push(("heals", heals.into()));
        }
        if self.item_type == BOOK {
            raw.push(("teaches", true.into()));
        }
    }
}

#[test]
fn variants_are_shown_under_their_plain_name() {
    assert_eq!(["Ring12", "Ring[old]2", "(HP)Drug[a]Small"].map(shown_name), ["Ring", "Ring", "(HP)DrugSmall"]);
}
