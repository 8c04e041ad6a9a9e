//! `skills` and `cast`

use std::time::Duration;

use super::attack::{step_up, strike};
use super::pace::{Reach, Spot, acted, await_turn, take_aim, towards};
use super::reply::reply_or_silence;
use super::{Mir2Bot, require_life};
use crate::games::mir2::movement::STEP;
use crate::games::mir2::packets::{BuffAdded, UserLocation};
use crate::games::mir2::session::Mir2Session;
use crate::games::mir2::skills::{Manner, manner_of};
use crate::games::mir2::tracker::own_id;
use crate::kit::verbs::{Cast, PATIENCE, Skill, Skills, refused, unanswered};
use crate::{EntityId, Failure, Link, Outcome, cause};

bot_packets::packets! {
    client Magic = "Magic" {
        caster: i64 = "ObjectID",
        spell: i64 = "Spell",
        direction: u8 = "Direction",
        target: i64 = "TargetID",
        at: Spot = "Location",
        follows_target: bool = "SpellTargetLock",
    }
    client Toggle = "SpellToggle" { spell: i64 = "Spell", state: i8 = "canUse" }
    server MagicResult = "Magic" { spell: i64 = "Spell", target: i64 = "TargetID", is_cast: bool = "Cast" }
    /// Skills that move the caster are answered with this instead.
    server Dashed = "MagicCast" { spell: i64 = "Spell" }
}

/// The delay from any spell to the next.
const SPELL_DELAY: Duration = Duration::from_millis(1800);
/// A spell leaves this early, so that it goes before a walk's next step. The server holds it until it is time.
const HEAD_START: Duration = Duration::from_millis(20);
/// A skill with a longer delay left is refused, since a fight would not wait for it.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const ON: i8 = 1;

/// What the server made of a spell.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Cast,
    /// It cost mana, but could not get at its target.
    Obstructed,
    /// It cost mana, but lacked something.
    Failed,
}

pub(super) async fn skills(bot: &Mir2Bot, _: Skills) -> Outcome<Vec<Skill>> {
    bot.with(|session, _| Ok(session.tracker().skills.shown()))
}

pub(super) async fn cast(bot: &Mir2Bot, order: Cast) -> Outcome {
    require_life(bot)?;
    let skill = Skill::find(&skills(bot, Skills {}).await?, &order.skill)?.clone();
    let own = bot.world(|world| world.status.id)?;
    let target = order.target.filter(|target| Some(target.0) != own);
    require_mana(bot, &skill)?;
    match manner_of(skill.id) {
        Manner::Passive => Err(Failure::denied(format!("`{}` works by itself, and is not cast", skill.name))),
        Manner::Stance => toggle(bot, &skill).await,
        Manner::Spell => cast_spell(bot, &skill, target, order.stay).await,
        manner @ (Manner::Blow | Manner::ChargedBlow) => {
            let target = target.ok_or_else(|| Failure::denied(format!("`{}` needs a target", skill.name)))?;
            step_up(bot, target, order.stay).await?;
            if manner == Manner::ChargedBlow {
                toggle(bot, &skill).await?;
            }
            strike::<Cast>(bot, target, Some(skill.id)).await
        }
    }
}

fn mana(link: &Link) -> f64 {
    link.world().and_then(|world| world.status.mana).unwrap_or_default()
}

fn require_mana(bot: &Mir2Bot, skill: &Skill) -> Outcome {
    let mana = bot.with(|_, link| Ok(mana(link)))?;
    let cost = skill.mana.unwrap_or_default();
    if cost as f64 > mana {
        return Err(Failure::denied(format!("`{}` costs {cost} mana, and the bot has {mana}", skill.name)));
    }
    Ok(())
}

/// The server shows that it has taken this by the mana that it costs, or by a buff.
async fn toggle(bot: &Mir2Bot, skill: &Skill) -> Outcome {
    let before = bot.with(|_, link| link.send(Toggle { spell: skill.id, state: ON }).map(|()| mana(link)))?;
    let taken = reply_or_silence(bot, |watch| {
        watch
            .when(move |_, link| (mana(link) < before).then_some(Ok(())))
            .on::<BuffAdded>(|added, _, link| (own_id(link) == Some(added.buff().owner())).then_some(Ok(())))
    });
    taken.await?.explained::<Cast>(&format!("`{}` is not ready again yet", skill.name))
}

async fn cast_spell(bot: &Mir2Bot, skill: &Skill, target: Option<EntityId>, stay: bool) -> Outcome {
    let limit = skill.range.unwrap_or(1) as f64;
    // A tile is left for the target to move.
    let mut effect = try_spell(bot, skill, target, Reach { limit, wanted: (limit - 1.0).max(1.0) }, stay).await?;
    if effect == Effect::Obstructed && !stay && target.is_some_and(|target| bot.require_near(target, 1.0).is_err()) {
        effect = try_spell(bot, skill, target, Reach { limit, wanted: 1.0 }, stay).await?;
    }
    match effect {
        Effect::Cast => Ok(()),
        Effect::Obstructed => Err(Failure::new(cause::BLOCKED, "the target is behind a wall, or cannot be attacked")),
        Effect::Failed => Err(refused::<Cast>(format!("`{}` needs an amulet, a poison or another target", skill.name))),
    }
}

async fn try_spell(
    bot: &Mir2Bot,
    skill: &Skill,
    target: Option<EntityId>,
    reach: Reach,
    stay: bool,
) -> Outcome<Effect> {
    let spell = skill.id;
    let left = bot.with(|session, link| Ok(session.tracker().skills.ready_at(spell).map(|time| time - link.now())))?;
    if let Some(left) = left.filter(|&left| left > LONGEST_WAIT) {
        return Err(Failure::denied(format!("`{}` is ready again in {} s", skill.name, left.as_secs())));
    }
    let turn = move |session: &mut Mir2Session| {
        let body = session.movement.busy_until().map(|time| time.checked_sub(HEAD_START).unwrap_or(time));
        let skills = &session.tracker().skills;
        body.max(skills.next_spell).max(skills.ready_at(spell))
    };
    match target {
        Some(target) => take_aim(bot, target, reach, stay, turn).await?,
        None => await_turn(bot, None, turn).await?,
    }
    require_mana(bot, skill)?;
    bot.with(|session, link| send(spell, target, session, link))?;

    // The server tells the bot's place whether or not it casts, and the spell follows that.
    let answer = bot.answer(PATIENCE).on::<UserLocation>(|_, _, _| Some(false));
    let answer = answer.on::<Dashed>(move |dashed, _, _| (dashed.spell() == spell).then_some(true));
    let has_dashed = answer.await?.ok_or_else(unanswered::<Cast>)?;
    bot.with(|session, link| {
        rest(session, link);
        Ok(())
    })?;
    let effect = if has_dashed { Effect::Cast } else { await_effect(bot, spell, target.is_some()).await? };
    bot.with(|session, link| {
        if effect != Effect::Failed {
            session.tracker().skills.used(spell, link.now());
        }
        Ok(effect)
    })
}

fn send(spell: i64, target: Option<EntityId>, session: &mut Mir2Session, link: &mut Link) -> Outcome {
    session.require_life()?;
    let caster = own_id(link).unwrap_or_default();
    let (target, at) = match target {
        Some(target) => (target.0, link.living(target.0)?.position.tile()),
        None => (caster, session.movement.tile().unwrap_or_default()),
    };
    let direction = towards(at, session).map_or(0, |direction| direction as u8);
    link.send(Magic { caster, spell, direction, target, at: at.into(), follows_target: false })?;
    // This keeps the pace even if the verb is cancelled before the answer.
    rest(session, link);
    acted(STEP, session, link)
}

fn rest(session: &mut Mir2Session, link: &Link) {
    session.tracker().skills.next_spell = Some(link.now() + SPELL_DELAY);
}

async fn await_effect(bot: &Mir2Bot, spell: i64, is_aimed: bool) -> Outcome<Effect> {
    let effect = reply_or_silence(bot, |watch| {
        let watch = watch.on::<Dashed>(move |dashed, _, _| (dashed.spell() == spell).then_some(Ok(Effect::Cast)));
        watch.on::<MagicResult>(move |result, _, _| {
            let effect = if !result.is_cast() {
                Effect::Failed
            } else if is_aimed && result.target() == 0 {
                Effect::Obstructed
            } else {
                Effect::Cast
            };
            (result.spell() == spell).then_some(Ok(effect))
        })
    });
    effect.await?.explained::<Cast>("the bot may be stunned, riding or short of mana, or the spell not ready")
}
