//! `gather`, which harvests corpses.

use std::cell::Cell;
use std::rc::Rc;

use super::pace::{acted, await_turn, towards};
use super::{Mir2Bot, require_life};
use crate::games::fields::raw_field;
use crate::games::mir2::chat::NOTICE;
use crate::games::mir2::monsters::HARVESTABLE;
use crate::games::mir2::movement::TURN;
use crate::games::mir2::packets::{ChatLine, UserLocation};
use crate::kit::verbs::{Gather, PATIENCE, refused, unanswered};
use crate::world::{Entity, is_named};
use crate::{EntityId, Failure, Link, Outcome, cause};

bot_packets::packets! {
    client Cut = "Harvest" { direction: u8 = "Direction" }
}

/// A deer takes six. The server cuts whichever corpse it finds first, so a heap of them takes more.
const MAX_CUTS: u32 = 30;

pub(super) async fn gather(bot: &Mir2Bot, order: Gather) -> Outcome<i64> {
    require_life(bot)?;
    let gains = || bot.with(|session, _| Ok(session.tracker().inventory.gains));
    let before = gains()?;
    let mut tried = Vec::new();
    let mut has_harvested = false;
    let mut setback = Failure::new(cause::NO_ITEM, format!("no corpse of `{}` is left to harvest", order.name));
    while gains()? - before < order.count.0
        && let Some(corpse) = nearest(bot, &order, &tried)?
    {
        tried.push(corpse);
        match harvest(bot, corpse).await {
            Ok(()) => has_harvested = true,
            Err(failure) if [cause::DENIED, cause::GONE, cause::BLOCKED].contains(&failure.cause) => setback = failure,
            Err(failure) => return Err(failure),
        }
    }
    let gained = gains()? - before;
    if has_harvested || gained > 0 { Ok(gained) } else { Err(setback) }
}

fn is_harvestable(entity: &Entity) -> bool {
    entity.dead && raw_field(&entity.raw, HARVESTABLE) == true
}

fn nearest(bot: &Mir2Bot, order: &Gather, tried: &[EntityId]) -> Outcome<Option<EntityId>> {
    let here = bot.position().unwrap_or_default();
    bot.world(|world| {
        let corpses = world.entities().filter(|entity| {
            is_harvestable(entity)
                && is_named(&entity.name, &order.name)
                && here.distance(entity.position) <= order.within
                && !tried.contains(&EntityId(entity.id))
        });
        corpses.min_by_key(|corpse| (here.distance(corpse.position) as i64, corpse.id)).map(EntityId::from)
    })
}

fn corpse_of(id: EntityId, link: &Link) -> Outcome<&Entity> {
    let corpse = link.world().and_then(|world| world.entity(id.0));
    corpse.ok_or_else(|| Failure::new(cause::GONE, "the corpse has gone"))
}

async fn harvest(bot: &Mir2Bot, id: EntityId) -> Outcome {
    bot.approach(id, 1.0).await?;
    let is_done = move |link: &Link| corpse_of(id, link).map(|corpse| !is_harvestable(corpse));
    let last_notice = Rc::new(Cell::new(None));
    let mut was_warned = false;
    for _ in 0..MAX_CUTS {
        await_turn(bot, None, |session| session.movement.busy_until()).await?;
        bot.take_legs()?;
        bot.with(|session, link| {
            let direction = towards(corpse_of(id, link)?.position.tile(), session);
            link.send(Cut { direction: direction.map_or(0, |direction| direction as u8) })?;
            acted(TURN, session, link)
        })?;
        bot.answer(PATIENCE).on::<UserLocation>(|_, _, _| Some(())).await?.ok_or_else(unanswered::<Gather>)?;

        // What the cut brings follows the answer, well before the next one may go.
        let heard = last_notice.clone();
        let end = bot.answer(TURN).when(move |_, link| (is_done(link) != Ok(false)).then_some(()));
        let end = end.on::<ChatLine>(move |line, _, _| {
            if line.kind() == NOTICE {
                heard.set(Some(line.text().to_owned()));
            }
            None
        });
        end.await?;
        if bot.with(|_, link| is_done(link))? {
            return Ok(());
        }
        // One notice may be about a neighbouring corpse that held nothing. A refusal comes with every cut.
        match last_notice.take() {
            Some(notice) if was_warned => return Err(refused::<Gather>(notice)),
            notice => was_warned = notice.is_some(),
        }
    }
    Err(refused::<Gather>("cutting the corpse brings nothing"))
}
