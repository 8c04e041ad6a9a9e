//! `attack`

use std::time::Instant;

use bot_packets::games::minecraft::tables::Size;

use super::reach::{aim_at, distance, point_of, position_of};
use super::{Player, REACH, SHORT_PATIENCE, has_left, require_playing, settle};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::entities::{Animation, Damage, EntityStatus, LEFT_CLICK, Strike, Swing};
use crate::games::minecraft::packets::items::MAIN_HAND;
use crate::games::minecraft::physics::Point;
use crate::games::minecraft::release;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::cell;
use crate::games::minecraft::world::is_own;
use crate::kit::verbs::Attack;
use crate::{EntityId, Failure, Goal, Link, Outcome, Part, cause};

/// A server kicks whoever attacks these.
const FORBIDDEN_TARGETS: &[&str] = &["item", "experience_orb", "xp_orb", "arrow", "spectral_arrow", "trident"];
/// From the eyes to the entity's box.
const ARMS_LENGTH: f64 = 3.0;
/// How far inside the box a blow is aimed.
const INSET: f64 = 0.05;
/// It lies within a mob's young too, which are half as tall.
const CHEST_HEIGHT: f64 = 0.9;
const PLAYER_SIZE: Size = Size { width: 0.6, height: 1.8 };
/// Slimes come in sizes that the bot is not told, and this is the least.
const SLIME_SIZE: Size = Size { width: 0.51, height: 0.51 };
/// Blows a second, of anything that is no weapon.
const BARE_SPEED: f32 = 4.0;

pub(super) async fn attack(bot: &Player, Attack { entity, stay }: Attack) -> Outcome {
    require_playing(bot)?;
    let target = bot.living(entity)?;
    if raw_field(&target.raw, "type").as_str().is_some_and(|species| FORBIDDEN_TARGETS.contains(&species)) {
        return Err(Failure::denied(format!("`{}` cannot be attacked", target.name)));
    }
    loop {
        if !stay {
            close_in(bot, entity).await?;
        } else if !can_hit(bot, entity)? {
            return Err(out_of_reach(bot, entity)?);
        }
        bot.pace(next_blow).await?;
        let _hands = bot.claim(Part::Hands).await;
        require_playing(bot)?;
        if bot.with(|session, link| strike(entity, session, link))? {
            break;
        }
    }

    // Each generation of servers shows a hit in its own way. A miss gets no answer.
    let id = entity.0;
    let hit = bot
        .answer(SHORT_PATIENCE)
        .on::<Damage>(move |damage, _, link| {
            let is_by_bot = damage.attacker().is_some_and(|attacker| is_own(attacker, link));
            (damage.id() == id && is_by_bot).then_some(())
        })
        .on::<EntityStatus>(move |it, _, _| (it.id() == id && (it.is_hurt() || it.has_died())).then_some(()))
        .on::<Animation>(move |it, _, _| (it.id() == id && it.is_hurt()).then_some(()))
        .when(has_left)
        .await?;
    if hit.is_some() {
        settle(bot).await?;
    }
    Ok(())
}

fn out_of_reach(bot: &Player, entity: EntityId) -> Outcome<Failure> {
    Ok(Failure::new(cause::BLOCKED, format!("`{}` is out of reach or out of sight", bot.living(entity)?.name)))
}

fn can_hit(bot: &Player, entity: EntityId) -> Outcome<bool> {
    bot.with(|session, link| Ok(hit_point(entity, session, link)?.is_some()))
}

/// Walks until a blow would land.
async fn close_in(bot: &Player, entity: EntityId) -> Outcome {
    /// For what is behind a wall or a corner, the bot has to come ever nearer.
    const DISTANCES: [f64; 3] = [REACH, 1.5, 0.75];
    /// What hangs overhead is reached from this far beneath.
    const DEPTH: f64 = 3.0;
    let unless_blocked = |outcome: Outcome| match outcome {
        Err(failure) if failure.cause == cause::BLOCKED => Ok(Some(failure)),
        outcome => outcome.map(|()| None),
    };
    bot.take_legs()?;
    let mut obstacle = None;
    for distance in DISTANCES {
        if can_hit(bot, entity)? {
            return Ok(());
        }
        obstacle = unless_blocked(bot.approach(entity, distance).await)?;
        if obstacle.is_some() {
            break;
        }
    }
    if !can_hit(bot, entity)? {
        let [x, y, z] = point_of(bot.living(entity)?.position);
        unless_blocked(bot.walk(Goal::Near(position_of([x, y - DEPTH, z]), 1.5)).await)?;
    }
    if can_hit(bot, entity)? { Ok(()) } else { Err(obstacle.unwrap_or(out_of_reach(bot, entity)?)) }
}

fn next_blow(session: &mut MinecraftSession, link: &Link) -> Option<Instant> {
    let has_cooldown = session.common.release >= release::V1_9;
    let it = session.tracker(link).ok()?;
    let item = it.inventory.held().and_then(|stack| it.tables.item(stack.number(), stack.damage()));
    it.hands.next_blow(has_cooldown.then(|| item.map_or(BARE_SPEED, |item| item.attack_speed)))
}

/// Returns false if it cannot yet: another verb has had the hands meanwhile, or the target has moved away.
fn strike(entity: EntityId, session: &mut MinecraftSession, link: &mut Link) -> Outcome<bool> {
    let is_rested = next_blow(session, link).is_none_or(|time| time <= link.now());
    let Some(point) = hit_point(entity, session, link)?.filter(|_| is_rested) else { return Ok(false) };
    aim_at(point, session, link)?;
    session.tracker(link)?.hands.struck(link.now());
    link.send(Strike { target: entity.0, mouse: LEFT_CLICK })?;
    link.send(Swing { hand: MAIN_HAND })?;
    Ok(true)
}

/// A point of an entity that is in reach and in sight. At a mob farm that may be only its feet.
fn hit_point(entity: EntityId, session: &mut MinecraftSession, link: &Link) -> Outcome<Option<Point>> {
    let target = link.living(entity.0)?;
    let Size { width, height } = match raw_field(&target.raw, "type").as_str().unwrap_or_default() {
        "slime" | "magma_cube" => SLIME_SIZE,
        species => session.tracker(link)?.tables.entity_size(species).unwrap_or(PLAYER_SIZE),
    };
    let [x, y, z] = point_of(target.position);
    let eyes = session.movement.eyes();
    let leeway = (width / 2.0 - INSET).max(0.0);
    let nearest = |own: f64, middle: f64| middle + (own - middle).clamp(-leeway, leeway);
    let chest = y + CHEST_HEIGHT.min(height / 2.0);
    let feet = y + INSET;
    let head = y + (height - INSET).max(INSET);
    let on_near_side =
        [chest, eyes[1].max(feet).min(head), feet, head].map(|y| [nearest(eyes[0], x), y, nearest(eyes[2], z)]);

    // Where the server has sent no blocks, none is known to be in the way.
    let terrain =
        session.terrain().filter(|it| [eyes, [x, y, z]].iter().all(|at| it.is_loaded(cell(at[0]), cell(at[2]))));
    let view = terrain.map(|terrain| terrain.view());
    let is_open = |point: &Point| {
        distance(eyes, *point) <= ARMS_LENGTH && view.as_ref().is_none_or(|view| view.is_in_sight(eyes, *point))
    };
    Ok([[x, chest, z]].into_iter().chain(on_near_side).find(is_open))
}
