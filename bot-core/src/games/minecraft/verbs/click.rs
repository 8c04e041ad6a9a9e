//! `click`

use super::{Player, click_slot, require_playing, with_inventory};
use crate::games::minecraft::world::ClickKind;
use crate::kit::verbs::{Click, unanswered};
use crate::{Failure, Outcome, Part, Slot};

/// A click beside the window, which drops what is on the cursor.
const OUTSIDE: i64 = -999;

pub(super) async fn click(bot: &Player, Click { slot: Slot(slot), right, shift }: Click) -> Outcome {
    let _dialogue = bot.claim(Part::Dialogue).await;
    let _hands = bot.claim(Part::Hands).await;
    require_playing(bot)?;
    let slot_count = with_inventory(bot, |inventory, _| Ok(inventory.slot_count()))?;
    if slot != OUTSIDE && !(0..slot_count).contains(&slot) {
        return Err(Failure::denied(format!("there is no slot {slot}; the window has {slot_count}")));
    }
    let kind = if shift { ClickKind::Shift { right } } else { ClickKind::Plain { right } };
    if click_slot(bot, slot, kind).await? { Ok(()) } else { Err(unanswered::<Click>()) }
}
