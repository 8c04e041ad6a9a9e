//! Which items a verb is about, and seeing them leave or join the inventory.

use super::{Player, answer_unless, done_if};
use crate::games::lineage::inventory::count_like;
use crate::games::lineage::items::is_worn;
use crate::games::lineage::messages::{BOUND, DOLL_IS_OUT, NO_DROPPING_HERE, PET_IS_OUT, STILL_WORN, WAREHOUSE_FULL};
use crate::kit::choosing::cut_down;
use crate::kit::verbs::unanswered;
use crate::world::{Item, find_item};
use crate::{Count, Failure, ItemChoice, Outcome, Verb, cause};

/// Why the server will not let an item go.
pub(super) const KEPT: &[i64] = &[BOUND, STILL_WORN, PET_IS_OUT, DOLL_IS_OUT, NO_DROPPING_HERE, WAREHOUSE_FULL];

/// Up to `count` of the chosen stack, or of all with its name, or without a choice of all there are. A lot is a stack
/// with the count that is to be moved.
pub(super) fn lots(mut stacks: Vec<Item>, choice: Option<&ItemChoice>, count: Option<Count>) -> Vec<Item> {
    match choice {
        None => {}
        Some(ItemChoice::Id(id)) => stacks.retain(|stack| stack.id == *id),
        Some(ItemChoice::Name(wanted)) => {
            let name = find_item(&stacks, wanted).map(|found| found.name.clone());
            stacks.retain(|stack| Some(&stack.name) == name.as_ref());
        }
    }
    cut_down(stacks, count)
}

/// [`lots`] of what the bot carries and does not wear.
pub(super) fn spare_lots(bot: &Player, choice: Option<&ItemChoice>, count: Option<Count>) -> Outcome<Vec<Item>> {
    bot.with(|session, _| session.require_alive())?;
    let named = choice.map(|choice| bot.carried(choice)).transpose()?;
    let spare: Vec<Item> = bot.world(|world| world.inventory.iter().filter(|it| !is_worn(it)).cloned().collect())?;
    let lots = lots(spare, choice, count);
    // The name of what is worn must not come to mean another item whose name holds it.
    match named.filter(|named| lots.first().is_none_or(|lot| lot.name != named.name)) {
        Some(worn) => Err(Failure::new(cause::NO_ITEM, format!("`{}` is worn; `unequip` it first", worn.name))),
        None => Ok(lots),
    }
}

/// Waits for a lot to leave the inventory. Call it at once after the request.
pub(super) async fn part_with<V: Verb>(bot: &Player, lot: &Item) -> Outcome {
    let id = lot.id;
    let left = bot.carried(&id.into())?.count - lot.count;
    let answer = answer_unless::<V, _>(bot, KEPT)
        .when(move |_, link| done_if(!link.carried(id).is_ok_and(|stack| stack.count > left)))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<V>()))
}

/// The server confirms nothing, so the evidence is that the bot carries more of the kind.
pub(super) async fn receive<V: Verb>(bot: &Player, ware: Item, refusals: &'static [i64]) -> Outcome {
    let mut fewest = i64::MAX;
    let answer = answer_unless::<V, _>(bot, refusals)
        .when(move |_, link| {
            // One that is used up meanwhile must not hide one that comes.
            let carried = count_like(&ware, link.world()?);
            fewest = fewest.min(carried);
            done_if(carried > fewest)
        })
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<V>()))
}
