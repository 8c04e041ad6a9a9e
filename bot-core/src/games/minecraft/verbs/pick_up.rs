//! `pick_up`

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

use super::reach::{distance, point_of, position_of};
use super::{Player, require_playing, sent_away, settle};
use crate::games::minecraft::packets::entities::Collected;
use crate::games::minecraft::physics::Point;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::cell;
use crate::games::minecraft::world::is_own;
use crate::kit::verbs::{PATIENCE, PickUp};
use crate::world::Kind;
use crate::{EntityId, Failure, Goal, LONGEST_WAIT, Link, Outcome, cause};

/// A server hands an item to whoever is near, so one that cannot be stood on is tried from beside, and from below.
const DISTANCES: [f64; 3] = [0.0, 1.4, 2.3];
/// An item that has rolled this far is walked to again.
const ROLLED: f64 = 0.5;
/// How far below an item its landing place is looked for, in blocks.
const LONGEST_FALL: i32 = 32;

pub(super) async fn pick_up(bot: &Player, PickUp { entity }: PickUp) -> Outcome {
    require_playing(bot)?;
    let item = bot.living(entity)?;
    if item.kind != Kind::Item {
        return Err(Failure::denied(format!("`{}` is not an item", item.name)));
    }
    fetch(bot, entity, PATIENCE).await
}

/// Goes to an item, and waits there for up to `patience`.
pub(super) async fn fetch(bot: &Player, entity: EntityId, patience: Duration) -> Outcome {
    let carried = || bot.world(|world| world.inventory.iter().map(|item| item.count).sum::<i64>());
    let before = carried()?;
    // The walk stops as soon as the item is collected.
    let was_collected = match select(pin!(collection(bot, entity)), pin!(go_after(bot, entity, patience))).await {
        Either::Left((outcome, _)) | Either::Right((outcome, _)) => outcome?,
    };
    settle(bot).await?;
    // A server need not say who has taken it.
    if was_collected || carried()? > before {
        Ok(())
    } else {
        Err(Failure::new(cause::GONE, "the item is no longer in view"))
    }
}

/// Whether the server has said that the bot took the item, rather than just taking it out of view.
async fn collection(bot: &Player, EntityId(id): EntityId) -> Outcome<bool> {
    let answer = bot
        .answer(LONGEST_WAIT)
        .on::<Collected>(move |collected, _, link| {
            if collected.item() != id {
                None
            } else if is_own(collected.collector(), link) {
                Some(Ok(true))
            } else {
                Some(Err(Failure::new(cause::GONE, "someone else picked it up")))
            }
        })
        .when(|session, link| sent_away(session, link).map(|outcome| outcome.map(|()| false)))
        .when(move |_, link| link.living(id).is_err().then_some(Ok(false)))
        .await?;
    answer.unwrap_or_else(|| Err(ignored()))
}

fn ignored() -> Failure {
    Failure::denied("the item was not picked up; it is out of reach, or the inventory is full")
}

/// It only ever fails.
async fn go_after(bot: &Player, entity: EntityId, patience: Duration) -> Outcome<bool> {
    loop {
        let spot = bot.with(|session, link| landing_place(entity, session, link))?;
        come_near(bot, spot).await?;
        let has_rolled = move |session: &mut MinecraftSession, link: &mut Link| {
            (distance(landing_place(entity, session, link).ok()?, spot) > ROLLED).then_some(())
        };
        bot.answer(patience).when(has_rolled).await?.ok_or_else(ignored)?;
    }
}

async fn come_near(bot: &Player, spot: Point) -> Outcome {
    let mut outcome = Ok(());
    for distance in DISTANCES {
        outcome = bot.walk(Goal::Near(position_of(spot), distance)).await;
        if !outcome.as_ref().is_err_and(|failure| failure.cause == cause::BLOCKED) {
            break;
        }
    }
    outcome
}

/// A client lets items fall by itself, so a server tells of a fall late or not at all.
fn landing_place(entity: EntityId, session: &MinecraftSession, link: &Link) -> Outcome<Point> {
    let at @ [x, _, z] = point_of(link.living(entity.0)?.position);
    let [east, up, south] = at.map(cell);
    let Some(terrain) = session.terrain().filter(|terrain| terrain.is_loaded(east, south)) else { return Ok(at) };
    let view = terrain.view();
    let floor = (up - LONGEST_FALL..=up).rev().find_map(|y| {
        let block = view.block([east, y, south]);
        (block.has_collision() || block.is_water()).then(|| f64::from(y) + block.top())
    });
    Ok(floor.map_or(at, |y| [x, y.min(at[1]), z]))
}
