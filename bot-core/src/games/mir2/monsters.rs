//! What a monster's `AI` number says about it.

use super::packets::Monster;
use crate::world::{Kind, Raw};

/// Guards, training dummies, pets that pick up, footballs, and a castle's archers, gates and walls.
const NOT_HUNTED: [i64; 10] = [6, 56, 57, 58, 64, 68, 80, 81, 82, 113];
/// Hens, deer and trees. Every other monster looks for players to attack.
const PEACEFUL: [i64; 3] = [1, 2, 3];
/// These drop nothing: what they yield is cut from the corpse.
const HARVESTED: [i64; 9] = [1, 2, 4, 5, 7, 9, 28, 35, 153];

pub(super) const HARVESTABLE: &str = "harvestable";

pub(super) fn kind_of(monster: Monster) -> Kind {
    if monster.master() != 0 || NOT_HUNTED.contains(&monster.ai()) { Kind::Other } else { Kind::Monster }
}

pub(super) fn describe(monster: Monster, raw: &mut Raw) {
    if kind_of(monster) == Kind::Monster {
        raw.push(("aggressive", (!PEACEFUL.contains(&monster.ai())).into()));
        raw.push((HARVESTABLE, (HARVESTED.contains(&monster.ai()) && !monster.is_skeleton()).into()));
    }
}
