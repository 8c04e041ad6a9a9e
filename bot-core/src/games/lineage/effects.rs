//! What is acting on the bot for a time. The server tells both when each begins and when it ends.

use super::movement::Movement;
use super::speed::{HASTED, SLOWED};
use super::vitals::own_status;
use crate::Link;

pub(super) fn set(effect: &str, is_on: bool, link: &mut Link) {
    let Some(status) = own_status(link) else { return };
    if !is_on {
        status.effects.retain(|it| it != effect);
    } else if !status.effects.iter().any(|it| it == effect) {
        status.effects.push(effect.into());
    }
}

/// Shows the effects that the bot follows anyway, for its pace.
pub(super) fn of_movement(movement: &Movement, link: &mut Link) {
    let speed = &movement.speed;
    set("haste", speed.haste == HASTED, link);
    set("slow", speed.haste == SLOWED, link);
    set("bravery", speed.bravery != 0, link);
    set("polymorph", speed.class().is_none(), link);
    set("paralysis", movement.is_held, link);
}
