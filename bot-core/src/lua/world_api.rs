//! The natives for moving, and looking at the world.

use mlua::{BorrowedBytes, Table};

use super::api::{Natives, duration, lookup};
use super::vm::to_lua;
use crate::world::{Entity, Kind, Status, is_named};
use crate::{Direction, Failure, Goal, Position, WalkOptions};

/// An entity as scripts see it.
#[derive(serde::Serialize)]
struct Seen<'a> {
    #[serde(flatten)]
    entity: &'a Entity,
    distance: f64,
}

/// The bot's own character as scripts see it.
#[derive(serde::Serialize)]
struct Own<'a> {
    #[serde(flatten)]
    status: &'a Status,
    in_fight: bool,
}

pub(super) fn moving(natives: &Natives) -> mlua::Result<()> {
    natives.method("say", |_, it, text: BorrowedBytes| {
        it.bot.say(str::from_utf8(&text).map_err(|_| Failure::script("`say` needs UTF-8 text"))?).map(|()| true)
    })?;
    natives.method("position", |lua, it, ()| Ok(to_lua(lua, &it.bot.position())?))?;
    natives.method("step", |_, it, name: String| {
        it.bot.begin_walk(Goal::Step(lookup("direction", &Direction::ALL, &name)?), WalkOptions::default())
    })?;
    natives.method("walk_to", |_, it, (place, given): (Table, Table)| {
        let here = it.bot.position().unwrap_or_default();
        let x: Option<f64> = place.get("x")?;
        let y: Option<f64> = place.get("y")?;
        let z: Option<f64> = place.get("z")?;
        if [x, y, z].into_iter().flatten().any(|axis| !axis.is_finite()) {
            return Err(Failure::script("`walk_to` needs finite coordinates"));
        }
        let named_map: Option<i64> = place.get("map")?;
        let map = named_map.or(here.map);
        let position = Position { x: x.unwrap_or(here.x), y: y.unwrap_or(here.y), z, map, cell: place.get("cell")? };
        let distance = given.get::<Option<f64>>("distance")?.filter(|&distance| distance != 0.0);
        let goal = match (named_map, distance) {
            (Some(map), _) if x.or(y).or(z).is_none() && position.cell.is_none() => Goal::on_map(map),
            (_, Some(distance)) => Goal::Near(position, distance),
            (_, None) => Goal::To(position),
        };
        let options = WalkOptions { any_height: y.is_none(), is_stroll: false, sprint: given.get("sprint")? };
        let Some(timeout) = given.get::<Option<f64>>("timeout")?.map(duration).transpose()? else {
            return it.bot.begin_walk(goal, options);
        };
        let bot = it.bot.clone();
        Ok(it.bot.begin_job(async move { bot.walk_with(goal, options).timeout(timeout).await }))
    })?;
    natives.method("wander", |_, it, radius: f64| {
        if !radius.is_finite() {
            return Err(Failure::script("`wander` needs a finite radius"));
        }
        it.bot.begin_wander(radius)
    })
}

pub(super) fn looking(natives: &Natives) -> mlua::Result<()> {
    natives.method("track", |_, it, ()| it.bot.try_track().map(|()| true))?;
    natives.method("entities", |lua, it, (filter, most): (Table, Option<usize>)| {
        let kind = filter.get::<Option<String>>("kind")?.map(|kind| lookup("kind", &Kind::ALL, &kind)).transpose()?;
        let id = filter.get::<Option<i64>>("id")?;
        let name = filter.get::<Option<String>>("name")?;
        let within = filter.get::<Option<f64>>("within")?;
        // An id alone finds its entity, dead or alive.
        let dead = filter.get::<Option<bool>>("dead")?.or(id.is_none().then_some(false));
        let attacking = filter.get::<Option<bool>>("attacking")?;
        let attackers = if attacking.is_some() { it.bot.attackers()? } else { Vec::new() };
        let wanted = |entity: &Entity, distance| {
            id.is_none_or(|id| id == entity.id)
                && attacking.is_none_or(|attacking| attacking == attackers.contains(&entity.id))
                && dead.is_none_or(|dead| dead == entity.dead)
                && kind.is_none_or(|kind| kind == entity.kind)
                && within.is_none_or(|within| distance <= within)
                && name.as_ref().is_none_or(|name| is_named(&entity.name, name))
        };
        Ok(it.bot.survey(wanted, most.unwrap_or(usize::MAX), |found| {
            to_lua(lua, &found.into_iter().map(|(entity, distance)| Seen { entity, distance }).collect::<Vec<_>>())
        })??)
    })?;
    natives.method("status", |lua, it, ()| {
        let is_attacked = !it.bot.attackers()?.is_empty();
        Ok(it.bot.world(|world| {
            to_lua(lua, &Own { status: &world.status, in_fight: world.status.in_fight || is_attacked })
        })??)
    })?;
    natives.method("inventory", |lua, it, ()| Ok(it.bot.world(|world| to_lua(lua, &world.inventory))??))
}
