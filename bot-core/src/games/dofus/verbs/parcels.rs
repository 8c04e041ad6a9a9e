//! Which stacks a verb is to move, and the wait for each to leave the bag or to come into it.

use super::Bot;
use super::refusals::{exchange_refused, item_refused};
use crate::games::dofus::inventory;
use crate::games::dofus::packets::playing::{ItemRefused, OrderRefused};
use crate::kit::choosing::cut_down;
use crate::kit::verbs::{PATIENCE, unanswered};
use crate::world::{Item, is_named};
use crate::{Count, Failure, ItemChoice, Link, Outcome, Verb, cause};

/// Without the client's data a name ends in a number, and `item 28` must not be taken for `item 289`.
pub(super) fn is_meant(name: &str, wanted: &str) -> bool {
    let is_numbered = wanted.ends_with(|last: char| last.is_ascii_digit());
    if is_numbered { name.eq_ignore_ascii_case(wanted) } else { is_named(name, wanted) }
}

/// The stacks that are meant, all of one name. `place` says where they were looked for.
pub(super) fn find(mut items: Vec<Item>, choice: &ItemChoice, place: &str) -> Outcome<Vec<Item>> {
    let called = match choice {
        ItemChoice::Id(id) => {
            items.retain(|item| item.id == *id);
            "such item".to_owned()
        }
        ItemChoice::Name(wanted) => {
            let exact = items.iter().find(|item| item.name.eq_ignore_ascii_case(wanted));
            let first = exact.or_else(|| items.iter().find(|item| is_meant(&item.name, wanted)));
            let name = first.map(|item| item.name.clone());
            items.retain(|item| Some(&item.name) == name.as_ref());
            format!("`{wanted}`")
        }
    };
    if items.is_empty() {
        Err(Failure::new(cause::NO_ITEM, format!("there is no {called} {place}")))
    } else {
        Ok(items)
    }
}

/// What is worn is never among them.
pub(super) fn from_bag(bot: &Bot, choice: Option<&ItemChoice>, count: Option<Count>) -> Outcome<Vec<Item>> {
    let mut stacks =
        bot.world(|world| world.inventory.iter().filter(|it| inventory::is_in_bag(it)).cloned().collect())?;
    if let Some(choice) = choice {
        stacks = find(stacks, choice, "in the bot's bag")?;
    }
    Ok(cut_down(stacks, count))
}

/// Sends a request about a parcel, and gives by how many the bot's items of that kind have then changed.
pub(super) async fn shift<V: Verb>(bot: &Bot, parcel: &Item, send: impl FnOnce(&mut Link) -> Outcome) -> Outcome<i64> {
    let kind = inventory::kind_of(parcel);
    let before = bot.with(|_, link| {
        send(link)?;
        Ok(inventory::count_of(kind, link))
    })?;
    let answer = bot
        .answer(PATIENCE)
        .when(move |_, link| {
            let change = inventory::count_of(kind, link).saturating_sub(before);
            (change != 0).then_some(Ok(change.saturating_abs()))
        })
        .on::<ItemRefused>(|refusal, _, _| Some(Err(item_refused::<V>(refusal))))
        .on::<OrderRefused>(|refusal, _, _| Some(Err(exchange_refused::<V>(refusal))))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<V>()))
}
