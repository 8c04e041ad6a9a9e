//! Getting into a fight: `attack`, `kill` and `join_fight`.

use std::time::Duration;

use super::fight::{PlayFight, is_fighting, steer};
use super::{Bot, ignored};
use crate::bot::verb::bot_verb;
use crate::games::dofus::causes::DEFEATED;
use crate::games::dofus::fight::{Phase, Pilot};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::packets::fight::{AskToJoin, AttackGroup, JoinRefused};
use crate::games::dofus::packets::playing::MoveDenied;
use crate::games::dofus::session::DofusSession;
use crate::kit::verbs::{Attack, Kill, PATIENCE, refused, unanswered};
use crate::world::Kind;
use crate::{Count, EntityId, Failure, Goal, ItemChoice, LONGEST_WAIT, Link, Outcome, Verb};

/// How often the bot follows a group that walks off just as it arrives.
const TRIES: usize = 3;
/// Stump takes a group off the map a moment before it puts the bot in the fight.
const CONTEXT_DELAY: Duration = Duration::from_millis(500);

bot_verb! {
    /// Waits until a player's fight shows on the map, and joins that player's team. It is over in the placement.
    pub struct JoinFight = join_fight(player: ItemChoice) {} -> ()
}

/// Starts a fight with a monster group, and is over in its placement. In a fight it changes nothing.
pub(super) async fn attack(bot: &Bot, Attack { entity, stay }: Attack) -> Outcome {
    if bot.with(|session, _| Ok(is_fighting(session)))? {
        return Ok(());
    }
    if bot.living(entity)?.kind != Kind::Monster {
        return Err(Failure::denied("that is not a monster group"));
    }
    bot.with(|session, _| session.require_alive())?;
    for _ in 0..TRIES {
        if engage(bot, entity, stay).await? {
            return enter::<Attack>(bot).await;
        }
        if bot.require_near(entity, 0.0).is_ok() {
            break;
        }
    }
    Err(ignored::<Attack>(bot, entity))
}

/// Whether a fight has begun. 2.10 starts one when a walk ends on the group's cell, and 2.68 has to be asked there.
async fn engage(bot: &Bot, group: EntityId, stay: bool) -> Outcome<bool> {
    let began = |session: &mut DofusSession, _: &mut Link| is_fighting(session).then_some(true);
    if let Err(failure) = reach(bot, group, stay).await {
        return bot.answer(CONTEXT_DELAY).when(began).await?.ok_or(failure);
    }
    bot.with(
        |session, link| if is_fighting(session) { Ok(()) } else { link.send_if_known(AttackGroup { group: group.0 }) },
    )?;
    let answer = bot.answer(PATIENCE).when(began).on::<MoveDenied>(move |_, session, link| {
        let group = link.living(group.0).ok().map(|group| group.position);
        (group != session.movement.position()).then_some(false)
    });
    Ok(answer.await?.unwrap_or(false))
}

async fn reach(bot: &Bot, group: EntityId, stay: bool) -> Outcome {
    if stay {
        bot.require_near(group, 0.0)?;
    }
    let needs_walk = bot.with(|_, link| Ok(!link.can_send::<AttackGroup>()))?;
    if needs_walk && bot.require_near(group, 0.0).is_ok() {
        let aside = bot.with(|session, _| {
            let terrain = session.movement.terrain();
            let here = session.movement.position().and_then(|position| Cell::new(position.cell?.into()));
            let open = here.and_then(|here| here.neighbours().find(|&cell| terrain.is_open(cell)));
            Ok(open.map(|cell| cell.position(session.movement.map())))
        })?;
        if let Some(aside) = aside {
            bot.walk(Goal::To(aside)).await?;
        }
    }
    bot.approach(group, 0.0).await
}

/// Hands the new fight to the script, once the server has shown both sides.
async fn enter<V: Verb>(bot: &Bot) -> Outcome {
    steer(bot, Pilot::Script)?;
    let shown = bot.answer(PATIENCE).when(|session, _| {
        let Some(fight) = &session.fights.current else { return Some(()) };
        let has_sides = fight.own_fighter().is_some() && fight.enemies().next().is_some();
        (fight.phase != Phase::Placement || has_sides && !fight.cells.is_empty()).then_some(())
    });
    shown.await?.ok_or_else(unanswered::<V>)
}

pub(super) async fn kill(bot: &Bot, Kill { entity, stay }: Kill) -> Outcome {
    bot.step_of(Attack { entity, stay }).await?;
    let result = bot.step_of(PlayFight { players: Count(1) }).await?;
    if result.won { Ok(()) } else { Err(Failure::new(DEFEATED, "the bot has lost the fight")) }
}

pub(super) async fn join_fight(bot: &Bot, JoinFight { player }: JoinFight) -> Outcome {
    let is_wanted = move |id: i64, name: &str| match &player {
        ItemChoice::Id(wanted) => id == *wanted,
        ItemChoice::Name(wanted) => name.eq_ignore_ascii_case(wanted),
    };
    let shown = bot.answer(LONGEST_WAIT).when(move |session, link| {
        if is_fighting(session) {
            return Some(Err(Failure::denied("the bot is in a fight already")));
        }
        // Giny goes on listing a player in a fight that it left by logging out, even once it is back on the map.
        session.fights.challenges.find(|id, name| is_wanted(id, name) && link.living(id).is_err()).map(Ok)
    });
    let (fight, leader) = shown.await?.ok_or_else(unanswered::<JoinFight>)??;
    bot.take_legs()?;
    bot.with(|session, link| {
        session.require_alive()?;
        link.send(AskToJoin { leader, fight })
    })?;
    let answer = bot
        .answer(PATIENCE)
        .when(|session, _| is_fighting(session).then_some(Ok(())))
        .on::<JoinRefused>(|it, _, _| Some(Err(refused::<JoinFight>(format!("reason {}", it.reason())))));
    answer.await?.ok_or_else(unanswered::<JoinFight>)??;
    enter::<JoinFight>(bot).await
}
