//! `deposit`, `withdraw` and `drop`

use super::shop::open;
use super::stacks::{lots, part_with, receive, spare_lots};
use super::{Player, engage, pace, request};
use crate::games::lineage::messages::{
    CANNOT_CARRY, INVENTORY_FULL, NOT_ENOUGH_ADENA, TOO_HEAVY, WAREHOUSE_EMPTY, WAREHOUSE_LOCKED,
};
use crate::games::lineage::packets::{Discard, Order, OrderLine, Stored};
use crate::kit::verbs::{Deposit, DropItems, Withdraw};
use crate::{Failure, Outcome, Part, cause};

pub(super) const REFUSALS: &[i64] =
    &[WAREHOUSE_EMPTY, WAREHOUSE_LOCKED, INVENTORY_FULL, CANNOT_CARRY, TOO_HEAVY, NOT_ENOUGH_ADENA];
/// A keeper ignores those below it.
const LOWEST_LEVEL: i64 = 5;

fn require_level(bot: &Player) -> Outcome {
    if bot.world(|world| world.status.level)? < Some(LOWEST_LEVEL) {
        return Err(Failure::denied(format!("a warehouse needs level {LOWEST_LEVEL}")));
    }
    Ok(())
}

pub(super) async fn deposit(bot: &Player, Deposit { at, item, count }: Deposit) -> Outcome<i64> {
    let keeper = at.keeper()?;
    require_level(bot)?;
    spare_lots(bot, item.as_ref(), count)?;
    let _dialogue = engage(bot, keeper).await?;
    let mut moved = 0;
    let mut refusal = None;
    for lot in spare_lots(bot, item.as_ref(), count)? {
        pace(bot).await?;
        let orders = vec![OrderLine { id: lot.id, count: lot.count }];
        request(bot, Order { object_id: keeper.0, kind: "deposit", orders })?;
        match part_with::<Deposit>(bot, &lot).await {
            Ok(()) => moved += lot.count,
            // The rest may be taken all the same.
            Err(failure) if failure.cause == cause::DENIED => refusal = Some(failure),
            Err(failure) => return Err(failure),
        }
    }
    refusal.filter(|_| moved == 0).map_or(Ok(moved), Err)
}

pub(super) async fn withdraw(bot: &Player, Withdraw { at, item, count }: Withdraw) -> Outcome<i64> {
    let keeper = at.keeper()?;
    require_level(bot)?;
    let _dialogue = engage(bot, keeper).await?;
    open::<Withdraw, Stored>(bot, keeper, "retrieve", REFUSALS, "that NPC keeps nothing for the bot").await?;
    let stored = bot.world(|world| world.window.clone().unwrap_or_default().items)?;
    let lots = lots(stored, item.as_ref(), count);
    if lots.is_empty() {
        return Err(Failure::new(cause::NO_ITEM, "the warehouse holds no such item"));
    }
    let mut moved = 0;
    for lot in lots {
        pace(bot).await?;
        let orders = vec![OrderLine { id: lot.id, count: lot.count }];
        request(bot, Order { object_id: keeper.0, kind: "withdraw", orders })?;
        moved += lot.count;
        receive::<Withdraw>(bot, lot, REFUSALS).await?;
    }
    Ok(moved)
}

pub(super) async fn drop_items(bot: &Player, DropItems { item, count }: DropItems) -> Outcome<i64> {
    let mut dropped = 0;
    for lot in spare_lots(bot, Some(&item), count)? {
        let _hands = bot.claim(Part::Hands).await;
        pace(bot).await?;
        let at = bot.position().unwrap_or_default();
        request(bot, Discard { x: at.x as i64, y: at.y as i64, item_id: lot.id, count: lot.count })?;
        part_with::<DropItems>(bot, &lot).await?;
        dropped += lot.count;
    }
    Ok(dropped)
}
