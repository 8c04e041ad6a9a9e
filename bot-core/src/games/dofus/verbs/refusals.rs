//! The ways in which a server says no to a verb, in words.

use crate::games::dofus::packets::playing::{ItemRefused, Notice, OrderRefused};
use crate::kit::verbs::refused;
use crate::{Failure, Verb};

pub(super) const BAG_IS_FULL: i64 = 1;

// Kinds of notice.
const INFORMATION: i64 = 0;
const ERROR: i64 = 1;

const LEVEL_IS_LOW: &str = "the character's level is too low";
const CONDITIONS_ARE_UNMET: &str = "the character does not meet the item's conditions";

pub(super) fn npc_refused<V: Verb>() -> Failure {
    refused::<V>("the NPC does not offer that")
}

pub(super) fn item_refused<V: Verb>(refusal: ItemRefused) -> Failure {
    refused::<V>(match refusal.reason() {
        BAG_IS_FULL => "the inventory is full",
        2 => "that cannot be worn twice",
        3 => "that cannot be traded",
        6 => "that cannot be destroyed",
        7 => LEVEL_IS_LOW,
        9 => "that cannot be taken off",
        10 => "that cannot be worn there",
        11 => CONDITIONS_ARE_UNMET,
        code => return refused::<V>(format!("item error {code}")),
    })
}

/// These codes differ between versions, so they are given as they are.
pub(super) fn exchange_refused<V: Verb>(refusal: OrderRefused) -> Failure {
    refused::<V>(format!("exchange error {}", refusal.reason()))
}

/// The failure that a numbered notice stands for. Most notices, even errors, answer no request.
pub(super) fn told_off<V: Verb>(notice: Notice) -> Option<Failure> {
    Some(refused::<V>(match (notice.kind(), notice.id()) {
        (INFORMATION, 225) => "the character's life is full",
        (ERROR, 3) => LEVEL_IS_LOW,
        (ERROR, 19 | 34) => CONDITIONS_ARE_UNMET,
        _ => return None,
    }))
}
