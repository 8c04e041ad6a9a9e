//! `zaap`

use super::Bot;
use super::use_element::{operate, walk_up};
use crate::bot::verb::bot_verb;
use crate::games::dofus::dialogue::Fare;
use crate::games::dofus::packets::playing::MapContents;
use crate::games::dofus::packets::using::AskToTeleport;
use crate::kit::verbs::{PATIENCE, unanswered};
use crate::{Failure, Link, Outcome, Part, cause};

bot_verb! {
    /// Takes the zaap of the bot's map in Dofus to the map with that id.
    pub struct Zaap = zaap(map: i64) {} -> ()
}

/// A zaap's other skill saves the spawn point.
const TRAVEL_SKILL: i64 = 114;

pub(super) async fn zaap(bot: &Bot, Zaap { map }: Zaap) -> Outcome {
    ride(bot, map).await
}

/// Over once the new map has come.
pub(super) async fn ride(bot: &Bot, map: i64) -> Outcome {
    if bot.with(|session, _| Ok(session.movement.map() == map))? {
        return Ok(());
    }
    let (element, skill) = bot.with(|session, _| {
        let zaap = session.elements.zaap().ok_or_else(|| Failure::new(cause::BLOCKED, "this map has no zaap"))?;
        Ok((zaap.id, zaap.skills.iter().map(|skill| skill.id).find(|&id| id == TRAVEL_SKILL)))
    })?;
    walk_up(bot, element).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    operate::<Zaap>(bot, element, skill).await?;
    let fares = bot.answer(PATIENCE).when(|session, _| session.dialogue.fares().map(<[Fare]>::to_vec)).await?;
    let fares = fares.ok_or_else(unanswered::<Zaap>)?;
    bot.with(|session, link| {
        session.elements.note_zaaps(fares.iter().map(|fare| fare.map));
        if let Err(failure) = check_fare(&fares, map, link) {
            session.dialogue.leave(link)?;
            return Err(failure);
        }
        link.send(AskToTeleport { map })
    })?;
    bot.answer(PATIENCE).on::<MapContents>(|_, _, _| Some(())).await?.ok_or_else(unanswered::<Zaap>)
}

/// The servers say nothing to a request that the stock client would not send.
fn check_fare(fares: &[Fare], map: i64, link: &Link) -> Outcome {
    let Some(Fare { cost, .. }) = fares.iter().find(|fare| fare.map == map) else {
        return Err(Failure::denied(format!("the zaap does not list map {map}")));
    };
    if link.world().and_then(|world| world.status.gold).is_some_and(|kamas| kamas < *cost) {
        return Err(Failure::denied(format!("the zaap costs {cost} kamas, which is more than the bot has")));
    }
    Ok(())
}
