//! `click`

use super::confirm::click_slot;
use super::{Player, require_playing, settle, with_inventory};
use crate::games::fields::raw_field;
use crate::games::minecraft::world::{ClickKind, OUTSIDE};
use crate::kit::verbs::{Click, unanswered};
use crate::world::{Item, find_item};
use crate::{Failure, ItemChoice, Outcome, Part, Verb, cause};

pub(super) async fn click(bot: &Player, Click { slot, right, shift }: Click) -> Outcome {
    let _dialogue = bot.claim(Part::Dialogue).await;
    let _hands = bot.claim(Part::Hands).await;
    require_playing(bot)?;
    let slot = match slot {
        ItemChoice::Id(slot) => slot,
        ItemChoice::Name(name) if with_inventory(bot, |inventory, _| Ok(inventory.has_open_window()))? => {
            slot_in_menu(bot, &name)?
        }
        name => bot.carried(&name)?.id,
    };
    let slot_count = with_inventory(bot, |inventory, _| Ok(inventory.slot_count()))?;
    if slot != OUTSIDE && !(0..slot_count).contains(&slot) {
        return Err(Failure::denied(format!("there is no slot {slot}; the window has {slot_count}")));
    }
    let kind = if shift { ClickKind::Shift { right } } else { ClickKind::Plain { right } };
    click_for::<Click>(bot, slot, kind).await
}

/// A script's own click. Plugins often act on one a tick later, so it waits for that too.
pub(super) async fn click_for<V: Verb>(bot: &Player, slot: i64, kind: ClickKind) -> Outcome {
    if click_slot(bot, slot, kind).await? { settle(bot).await } else { Err(unanswered::<V>()) }
}

/// The slot of the open window's item with that name, or else of that type. A villager's offers are in no slots.
pub(super) fn slot_in_menu(bot: &Player, name: &str) -> Outcome<i64> {
    bot.world(|world| {
        let Some(menu) = world.window.as_ref().filter(|window| !window.choices.is_empty()) else {
            return Err(Failure::new(cause::NO_ITEM, format!("no open window has `{name}`")));
        };
        let is_of_type = |item: &&Item| raw_field(&item.raw, "type") == name;
        if let Some(item) = find_item(&menu.items, name).or_else(|| menu.items.iter().find(is_of_type)) {
            return Ok(item.id);
        }
        let mut names: Vec<&str> = menu.choices.iter().map(|choice| choice.trim()).collect();
        names.retain(|name| !name.is_empty());
        names.sort_unstable();
        names.dedup();
        Err(Failure::new(cause::NO_ITEM, format!("no open window has `{name}`; there is {}", names.join(", "))))
    })?
}
