//! `drop`

use super::stacks::{await_reduction, portions};
use super::{Mir2Bot, require_life};
use crate::games::mir2::inventory::BAG;
use crate::kit::verbs::DropItems;
use crate::{Outcome, Part};

bot_packets::packets! {
    client Throw = "DropItem" [zero("HeroInventory")] { id: u64 = "UniqueID", count: i64 = "Count" }
}

pub(super) async fn drop_items(bot: &Mir2Bot, order: DropItems) -> Outcome<i64> {
    let _hands = bot.claim(Part::Hands).await;
    require_life(bot)?;
    let mut dropped = 0;
    for portion in portions(bot, BAG, Some(&order.item), order.count)? {
        let id = portion.id;
        bot.with(|_, link| link.send(Throw { id: id as u64, count: portion.count }))?;
        let reasons = format!("`{}` cannot be dropped, or the ground is full", portion.name);
        await_reduction::<DropItems>(bot, id, &reasons).await?;
        dropped += portion.count;
    }
    Ok(dropped)
}
