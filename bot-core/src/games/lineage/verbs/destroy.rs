//! `destroy`

use super::stacks::{part_with, spare_lots};
use super::{Player, pace, request};
use crate::bot::verb::bot_verb;
use crate::games::lineage::packets::Bin;
use crate::{ItemChoice, Outcome, Part};

bot_verb! {
    /// Puts a whole stack in the bin, or all of that name, and gives their count. That is the only way to be rid of
    /// an item that is bound to the character. What is worn is never destroyed.
    pub struct Destroy = destroy(item: ItemChoice) {} -> i64
}

pub(super) async fn destroy(bot: &Player, Destroy { item }: Destroy) -> Outcome<i64> {
    let mut destroyed = 0;
    for lot in spare_lots(bot, Some(&item), None)? {
        let _hands = bot.claim(Part::Hands).await;
        pace(bot).await?;
        request(bot, Bin { item_id: lot.id })?;
        part_with::<Destroy>(bot, &lot).await?;
        destroyed += lot.count;
    }
    Ok(destroyed)
}
