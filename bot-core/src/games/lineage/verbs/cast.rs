//! `skills`, `cast` and `learn`

use std::time::Duration;

use super::attack::close_in;
use super::{
    ARMS_LENGTH, DELAY_MARGIN, FARTHEST_REACH, Player, answer_unless, answer_within, done_if, engage, request,
};
use crate::games::lineage::data::SkillTarget;
use crate::games::lineage::messages::{
    CANNOT_CAST, NO_ESCAPE_HERE, NO_REAGENT, NO_TELEPORT_HERE, NOT_ENOUGH_ADENA, NOT_ENOUGH_HEALTH, NOT_ENOUGH_MANA,
    NOT_HERE, SPELL_FAILED, TOO_HEAVY_TO_CAST, WRONG_ALIGNMENT,
};
use crate::games::lineage::packets::{Animation, AreaSpell, AskTeacher, Blow, BuySkills, Lessons, Object, UseSkill};
use crate::games::lineage::session::LineageSession;
use crate::games::lineage::skills::{describe, row_and_column};
use crate::games::lineage::{DIES, PICKS_UP, SWINGS};
use crate::kit::verbs::{Cast, Learn, PATIENCE, Skill, Skills, allow_cost, refused, unanswered};
use crate::{EntityId, Failure, ItemChoice, Outcome, Position, cause};

const REFUSALS: &[i64] = &[
    NOT_ENOUGH_MANA,
    NOT_ENOUGH_HEALTH,
    SPELL_FAILED,
    CANNOT_CAST,
    NO_REAGENT,
    TOO_HEAVY_TO_CAST,
    WRONG_ALIGNMENT,
    NOT_HERE,
    NO_TELEPORT_HERE,
    NO_ESCAPE_HERE,
];
/// The server says nothing to a spell that a wall stops. After this long the bot tries from the next tile.
const PATIENCE_FROM_AFAR: Duration = Duration::from_secs(1);
/// For a skill that no table describes. Hardly any reaches less far.
const UNKNOWN_RANGE: f64 = 3.0;

fn learnt(bot: &Player) -> Outcome<Vec<Skill>> {
    bot.with(|session, _| {
        let ids: Vec<i64> = session.character().skills.ids().collect();
        Ok(ids.into_iter().map(|id| describe(id, &session.settings)).collect())
    })
}

pub(super) async fn skills(bot: &Player, _: Skills) -> Outcome<Vec<Skill>> {
    learnt(bot)
}

pub(super) async fn cast(bot: &Player, Cast { skill, target, stay }: Cast) -> Outcome {
    let id = Skill::find(&learnt(bot)?, &skill)?.id;
    let (other, reach) = bot.with(|session, _| {
        session.require_alive()?;
        let facts = session.settings.data.skill(id);
        let aim = facts.map(|facts| facts.target);
        let other = target.filter(|target| !session.is_own(target.0) && aim != Some(SkillTarget::Own));
        if other.is_none() && aim == Some(SkillTarget::Enemy) {
            return Err(Failure::script("that skill is for an enemy, so `cast` needs a target"));
        }
        let range = facts.map_or(UNKNOWN_RANGE, |facts| facts.range.map_or(FARTHEST_REACH, f64::from));
        Ok((other, range.clamp(ARMS_LENGTH, FARTHEST_REACH)))
    })?;
    let is_cast = match other {
        Some(other) => cast_at(bot, id, other, reach, stay).await?,
        None => {
            bot.pace(|session, _| session.character().pace.cast.max(session.character().pace.request)).await?;
            let own_id = bot.world(|world| world.status.id.unwrap_or_default())?;
            send(bot, id, own_id, bot.position().unwrap_or_default(), PATIENCE).await?
        }
    };
    if is_cast { Ok(()) } else { Err(unanswered::<Cast>()) }
}

/// Gives false if the server says nothing.
async fn cast_at(bot: &Player, id: i64, entity: EntityId, mut reach: f64, stay: bool) -> Outcome<bool> {
    loop {
        let target = close_in(bot, entity, reach, stay, 0.0, |session| session.character().pace.cast).await?;
        let is_last_try = stay || reach <= ARMS_LENGTH;
        if send(bot, id, target.id, target.position, if is_last_try { PATIENCE } else { PATIENCE_FROM_AFAR }).await? {
            return Ok(true);
        }
        bot.living(entity)?;
        if is_last_try {
            return Ok(false);
        }
        reach = ARMS_LENGTH;
    }
}

/// Gives false if the server says nothing.
async fn send(bot: &Player, id: i64, target_id: i64, at: Position, patience: Duration) -> Outcome<bool> {
    let (row, column) = row_and_column(id);
    request(bot, UseSkill { row, column, target_id, x: at.x as i64, y: at.y as i64 })?;
    bot.with(|session, link| {
        session.character().pace.cast = Some(link.now() + recovery(id, session));
        Ok(())
    })?;
    let answer = answer_within::<Cast, _>(bot, patience, REFUSALS)
        .on::<Blow>(|blow, session, _| {
            done_if(session.is_own(blow.attacker_id()) && ![SWINGS, PICKS_UP].contains(&blow.action()))
        })
        .on::<AreaSpell>(|spell, session, _| done_if(session.is_own(spell.attacker_id())))
        .on::<Animation>(|act, session, _| done_if(session.is_own(act.object_id()) && is_gesture(act.action())))
        // A teleport has no gesture.
        .on::<Object>(|object, session, _| done_if(session.is_own(object.object_id())))
        .await?;
    answer.transpose().map(|answer| answer.is_some())
}

fn is_gesture(action: i64) -> bool {
    /// What a character does when it is hurt.
    const FLINCHES: i64 = 2;
    ![DIES, FLINCHES, PICKS_UP].contains(&action)
}

/// The server ignores a spell that comes within the last one's delay.
fn recovery(id: i64, session: &LineageSession) -> Duration {
    let facts = session.settings.data.skill(id);
    let gesture = session.movement.speed.cast(facts.map(|facts| facts.is_directed), &session.settings);
    gesture.max(facts.map_or(Duration::ZERO, |facts| facts.reuse_delay + DELAY_MARGIN))
}

pub(super) async fn learn(bot: &Player, Learn { npc, skill, max_cost }: Learn) -> Outcome<Skill> {
    // A part of a name could match a known skill and still mean another.
    let is_meant = |known: &Skill| match &skill {
        ItemChoice::Id(id) => known.id == *id,
        ItemChoice::Name(name) => known.name.eq_ignore_ascii_case(name),
    };
    if let Some(known) = learnt(bot)?.into_iter().find(is_meant) {
        return Ok(known);
    }
    if !bot.with(|_, link| Ok(link.can_send::<BuySkills>()))? {
        return Err(Failure::new(cause::UNSUPPORTED, "this version's teachers sell no skills; use a spell book"));
    }
    let _dialogue = engage(bot, npc).await?;
    request(bot, AskTeacher { object_id: npc.0 })?;
    let answer = answer_unless::<Learn, _>(bot, &[])
        .on::<Lessons>(|lessons, session, _| {
            let offered: Vec<Skill> = lessons.skills().map(|index| describe(index + 1, &session.settings)).collect();
            Some(Ok((offered, lessons.price())))
        })
        .await?;
    let (offered, lowest_price) = answer.unwrap_or_else(|| Err(unanswered::<Learn>()))?;
    let Ok(lesson) = Skill::find(&offered, &skill) else {
        return Skill::find(&learnt(bot)?, &skill).cloned().or_else(|_| Err(not_taught(bot, &skill)?));
    };
    let id = lesson.id;
    let circle = row_and_column(id).0 + 1;
    allow_cost(lowest_price.saturating_mul(circle).saturating_mul(circle), max_cost)?;
    request(bot, BuySkills { skills: vec![id - 1] })?;
    let answer = answer_unless::<Learn, _>(bot, &[NOT_ENOUGH_ADENA])
        .when(move |session, _| done_if(session.character().skills.ids().any(|known| known == id)))
        .await?;
    answer.unwrap_or_else(|| Err(unanswered::<Learn>()))?;
    Ok(lesson.clone())
}

/// Why a teacher's list lacks a skill, as far as the server's tables tell.
fn not_taught(bot: &Player, wanted: &ItemChoice) -> Outcome<Failure> {
    bot.with(|session, link| {
        let data = &session.settings.data;
        let all: Vec<Skill> = data.skills().map(|facts| describe(facts.id, &session.settings)).collect();
        let facts = Skill::find(&all, wanted).ok().and_then(|skill| data.skill(skill.id));
        let character = session.appraiser(link);
        Ok(match facts.map(|facts| facts.level_to_learn(character.class)) {
            None if !all.is_empty() => Failure::new(cause::NO_ITEM, "the server has no such skill"),
            Some(Some(level)) if level > character.level => refused::<Learn>(format!("that needs level {level}")),
            _ => refused::<Learn>("teachers do not offer that skill to this character"),
        })
    })
}
