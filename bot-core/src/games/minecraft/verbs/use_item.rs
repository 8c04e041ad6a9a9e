//! `use_item`

use super::hand::hands_with;
use super::{Player, SHORT_PATIENCE, has_left, require_playing, sent_away, settle, with_inventory};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::entities::EntityStatus;
use crate::games::minecraft::packets::items::{BlockLocation, MAIN_HAND, PlaceBlock, Rotation, UseHeld};
use crate::games::minecraft::packets::play::Health;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::world::{Claim, is_own};
use crate::kit::verbs::{PATIENCE, UseItem};
use crate::world::Item;
use crate::{Failure, Link, Outcome};

/// Without a meal, food grows a point at a time: in a peaceful world.
const SMALLEST_SURE_MEAL: i64 = 2;

pub(super) async fn use_item(bot: &Player, order: UseItem) -> Outcome {
    order.refuse_target()?;
    require_playing(bot)?;
    let (_hands, item) = hands_with(bot, &order.item).await?;
    bot.with(use_held)?;
    if is_food(bot, &item)? {
        finish_eating(bot).await
    } else {
        bot.answer(SHORT_PATIENCE).when(has_left).await?;
        Ok(())
    }
}

pub(super) fn use_held(session: &mut MinecraftSession, link: &mut Link) -> Outcome {
    if link.can_send::<UseHeld>() {
        let rotation = Rotation { yaw: session.movement.yaw, pitch: session.movement.pitch };
        return link.send(UseHeld { hand: MAIN_HAND, rotation });
    }
    let nowhere = BlockLocation { x: -1, y: -1, z: -1 };
    let release = session.common.release;
    let held = Claim::of(session.tracker(link)?.inventory.held(), release);
    link.send(PlaceBlock { location: nowhere, direction: -1, held: held.stack() })
}

fn is_food(bot: &Player, item: &Item) -> Outcome<bool> {
    let Some(number) = raw_field(&item.raw, "itemId").as_i64() else { return Ok(false) };
    bot.with(|session, link| Ok(session.tracker(link)?.tables.item(number, 0).is_some_and(|it| it.is_food)))
}

/// While this lives the bot moves slowly, as a player who eats does.
struct Eating<'a>(&'a Player);

impl Eating<'_> {
    fn set(&self, is_eating: bool) {
        // A bot that has lost its connection has no pace to restore.
        let _ = self.0.with(|session, _| {
            session.movement.set_using(is_eating);
            Ok(())
        });
    }
}

impl Drop for Eating<'_> {
    fn drop(&mut self) {
        self.set(false);
    }
}

/// Not every server sends the status that ends a meal, so a smaller helping or a fuller stomach will do as well.
async fn finish_eating(bot: &Player) -> Outcome {
    let eating = Eating(bot);
    eating.set(true);
    let (slot, meal) = with_inventory(bot, |inventory, _| Ok((inventory.held_slot, inventory.held().cloned())))?;
    let mut food = bot.world(|world| raw_field(&world.status.raw, "food").as_i64())?;
    let answer = bot
        .answer(PATIENCE)
        .when(sent_away)
        .on::<EntityStatus>(|it, _, link| (it.has_finished_eating() && is_own(it.id(), link)).then_some(Ok(())))
        .on::<Health>(move |it, _, _| (it.food() - food.replace(it.food())? >= SMALLEST_SURE_MEAL).then_some(Ok(())))
        .when(move |session, link| {
            let meal = meal.as_ref()?;
            let left = session.tracker(link).ok()?.inventory.own_stack(slot);
            let count = left.filter(|left| left.number() == meal.number()).map_or(0, |left| left.count);
            (count == meal.count - 1).then_some(Ok(()))
        })
        .await?;
    drop(eating);
    let ignored = "the server did not let the bot eat or drink that; it may not be hungry";
    answer.unwrap_or_else(|| Err(Failure::denied(ignored)))?;
    settle(bot).await
}
