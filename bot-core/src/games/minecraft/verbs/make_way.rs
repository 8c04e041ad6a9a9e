//! `make_way`, and the walk that digs and bridges for it and for other verbs.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

use super::dig::dig_in_reach;
use super::place::place_in_reach;
use super::{Player, require_playing};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::BlockPlace;
use crate::games::minecraft::walk::{Aim, Chore, Height, Order};
use crate::{Failure, ItemChoice, LONGEST_WAIT, Outcome, cause};

/// What a bridge may be built of, the least valuable first.
const RUBBLE: &[&str] =
    &["dirt", "netherrack", "cobblestone", "cobbled_deepslate", "andesite", "diorite", "granite", "tuff", "stone"];

bot_verb! {
    /// Walks to a block's place, or to within `distance` of it, digging and bridging where that is quicker.
    pub struct MakeWay = make_way(goal: BlockPlace) { distance: f64 = 0.0, dig: bool = true, bridge: bool = true } -> (),
    timeout: Duration::MAX
}

pub(super) async fn make_way(bot: &Player, MakeWay { goal, distance, dig, bridge }: MakeWay) -> Outcome {
    require_playing(bot)?;
    if distance.is_nan() || distance < 0.0 {
        return Err(Failure::script("`make_way` needs a distance of 0 or more"));
    }
    let BlockPlace([x, y, z]) = goal;
    let point = [f64::from(x) + 0.5, f64::from(y), f64::from(z) + 0.5];
    let aim =
        if distance == 0.0 { Aim::Spot { point, height: Height::Required } } else { Aim::near(point, true, distance) };
    let has_rubble = rubble(bot).is_ok();
    let outcome = walk_and_work(bot, Order { digs: dig, bridges: bridge && has_rubble, ..Order::to(aim) }).await;
    outcome.map_err(|mut failure| {
        if failure.cause == cause::BLOCKED && bridge && !has_rubble {
            failure.message += ", and the bot carries no dirt or stone to bridge with";
        }
        failure
    })
}

/// Takes the legs and walks, doing with the hands whatever the walk stops for.
pub(super) async fn walk_and_work(bot: &Player, order: Order) -> Outcome {
    let walk = bot.walk_by(|session, link| session.begin_walk(order, link));
    if !order.digs && !order.bridges {
        return walk.await;
    }
    match select(pin!(walk), pin!(do_chores(bot))).await {
        Either::Left((outcome, _)) | Either::Right((outcome, _)) => outcome,
    }
}

/// It ends only by failing.
async fn do_chores(bot: &Player) -> Outcome {
    loop {
        match bot.answer(LONGEST_WAIT).when(|session, _| session.movement.take_chore()).await? {
            Some(Chore::Dig(cell)) => dig_in_reach(bot, cell).await?,
            Some(Chore::Place(cell)) => place_in_reach(bot, &rubble(bot)?, cell).await?,
            None => {}
        }
        // The walk has asked again meanwhile, for what is now done.
        bot.with(|session, _| Ok(session.movement.take_chore()))?;
    }
}

fn rubble(bot: &Player) -> Outcome<ItemChoice> {
    let carried = bot.world(|world| {
        RUBBLE.iter().find_map(|&name| world.inventory.iter().find(|item| item.name == name)).map(ItemChoice::from)
    })?;
    carried.ok_or_else(|| Failure::new(cause::NO_ITEM, "the bot has run out of dirt and stone to bridge with"))
}
