//! `drop`

use super::{Bot, free_hands, parcels};
use crate::Outcome;
use crate::games::dofus::packets::using::Delete;
use crate::kit::verbs::DropItems;

/// Neither server puts items on the ground, so they are deleted.
pub(super) async fn drop(bot: &Bot, DropItems { item, count }: DropItems) -> Outcome<i64> {
    let _hands = free_hands(bot).await?;
    let mut dropped = 0;
    for stack in parcels::from_bag(bot, Some(&item), count)? {
        let request = Delete { id: stack.id, count: stack.count };
        dropped = parcels::shift::<DropItems>(bot, &stack, |link| link.send(request)).await?.saturating_add(dropped);
    }
    Ok(dropped)
}
