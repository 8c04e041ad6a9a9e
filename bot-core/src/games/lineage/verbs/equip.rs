//! `equip`, `unequip` and `equipment`

use super::{Player, answer_unless, done_if, pace, request};
use crate::games::fields::raw_field;
use crate::games::lineage::items::{self, is_worn, slot};
use crate::games::lineage::messages::{
    COVERED, CURSED, GOES_UNDERNEATH, NO_HAND_FREE, NOT_HERE, SHIELD_IN_THE_WAY, SLOT_TAKEN, TOO_LOW_TO_USE, UNUSABLE,
    WRONG_CLASS,
};
use crate::games::lineage::packets::{Notice, Use};
use crate::kit::verbs::{Equip, Equipment, Unequip, refused, unanswered};
use crate::world::{Item, find_item};
use crate::{Failure, ItemChoice, Outcome, Part, Verb};

pub(super) const REFUSALS: &[i64] = &[
    UNUSABLE,
    SLOT_TAKEN,
    GOES_UNDERNEATH,
    COVERED,
    SHIELD_IN_THE_WAY,
    NO_HAND_FREE,
    CURSED,
    WRONG_CLASS,
    TOO_LOW_TO_USE,
    NOT_HERE,
];
/// The notice of an item that is only for lower levels.
const OUTGROWN: i64 = 12;
/// From the outside in. The server lets none be put on or taken off under another.
const LAYERS: [&str; 3] = ["cloak", "armour", "shirt"];
/// The kinds of weapon that do not go with a shield, beside those whose name begins with `tohand`.
const TWO_HANDED: [&str; 5] = ["bow", "spear", "claw", "edoryu", "chainsword"];

fn worn(bot: &Player) -> Outcome<Vec<Item>> {
    bot.world(|world| world.inventory.iter().filter(|item| is_worn(item)).cloned().collect())
}

pub(super) async fn equipment(bot: &Player, _: Equipment) -> Outcome<Vec<Item>> {
    worn(bot)
}

/// Of several items with that name, one that is worn.
fn choose(bot: &Player, choice: &ItemChoice) -> Outcome<Item> {
    bot.with(|session, _| session.require_alive())?;
    let item = bot.carried(choice)?;
    let ItemChoice::Name(_) = choice else { return Ok(item) };
    Ok(find_item(&worn(bot)?, &item.name).filter(|worn| worn.name == item.name).cloned().unwrap_or(item))
}

pub(super) async fn equip(bot: &Player, order: Equip) -> Outcome<Item> {
    let item = choose(bot, &order.item)?;
    if is_worn(&item) {
        return Ok(item);
    }
    // The request is the same as for using it, which would use up a potion.
    if slot(&item).is_none() {
        return Err(Failure::denied(format!("`{}` is nothing to wear or wield", item.name)));
    }
    let replaced = replaced_by(&item, bot)?;
    change::<Equip>(bot, &item, true, replaced).await?;
    bot.carried(&item.id.into())
}

pub(super) async fn unequip(bot: &Player, order: Unequip) -> Outcome {
    let item = choose(bot, &order.item)?;
    if is_worn(&item) { change::<Unequip>(bot, &item, false, None).await } else { Ok(()) }
}

/// What must come off for good. The server swaps only weapons by itself.
fn replaced_by(item: &Item, bot: &Player) -> Outcome<Option<i64>> {
    let needs_both_hands = bot.with(|session, _| {
        let kind = items::facts(item, &session.settings).map_or("", |facts| &facts.kind);
        Ok(kind.starts_with("tohand") || TWO_HANDED.contains(&kind))
    })?;
    let (place, room) = match slot(item) {
        Some("weapon") if needs_both_hands => (Some("shield"), 1),
        Some("weapon") => return Ok(None),
        Some("ring") => (Some("ring"), 2),
        place => (place, 1),
    };
    let rivals: Vec<Item> = worn(bot)?.into_iter().filter(|worn| slot(worn) == place).collect();
    let power = |item: &Item| raw_field(&item.raw, "power").as_f64().unwrap_or_default();
    let weakest = rivals.iter().min_by(|a, b| power(a).total_cmp(&power(b)));
    Ok(weakest.filter(|_| rivals.len() >= room).map(|item| item.id))
}

/// Takes off what is in the way, changes the item, and dresses again. After a refusal all is put back as it was.
async fn change<V: Verb>(bot: &Player, item: &Item, wear: bool, replaced: Option<i64>) -> Outcome {
    let depth = LAYERS.iter().position(|&layer| slot(item) == Some(layer)).unwrap_or(0);
    let worn = worn(bot)?;
    let covers = LAYERS[..depth].iter().filter_map(|&layer| worn.iter().find(|worn| slot(worn) == Some(layer)));
    let in_the_way: Vec<i64> = covers.map(|cover| cover.id).chain(replaced).collect();
    let outcome = async {
        for &id in &in_the_way {
            set_worn::<V>(bot, id, false).await?;
        }
        set_worn::<V>(bot, item.id, wear).await
    }
    .await;
    for &id in in_the_way.iter().rev().filter(|&&id| outcome.is_err() || Some(id) != replaced) {
        set_worn::<V>(bot, id, true).await?;
    }
    outcome
}

/// One request both puts on and takes off, so it is sent only if the item is not yet as it should be.
async fn set_worn<V: Verb>(bot: &Player, id: i64, wear: bool) -> Outcome {
    let _hands = bot.claim(Part::Hands).await;
    pace(bot).await?;
    if is_worn(&bot.carried(&id.into())?) == wear {
        return Ok(());
    }
    request(bot, Use { item_id: id, target_id: 0, extra: &[] })?;
    let answer = answer_unless::<V, _>(bot, REFUSALS)
        .on::<Notice>(|notice, _, _| outgrown::<V>(notice))
        .when(move |_, link| done_if(is_worn(link.carried(id).ok()?) == wear))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<V>()))
}

pub(super) fn outgrown<V: Verb>(notice: Notice) -> Option<Outcome> {
    (notice.sub() == OUTGROWN).then(|| Err(refused::<V>("that item is only for lower levels")))
}
