//! The natives for moving, looking at the world and acting on it.

use mlua::{BorrowedBytes, Table};

use super::api::{Natives, duration, lookup};
use super::driver::Scripted;
use super::tables::to_lua;
use crate::bot::WaitId;
use crate::world::{Action, Entity, Kind, is_named};
use crate::{Bot, Direction, Failure, Goal, Outcome, Position};

/// An entity as scripts see it.
#[derive(serde::Serialize)]
struct Seen<'a> {
    #[serde(flatten)]
    entity: &'a Entity,
    distance: f64,
}

fn errand<T: serde::Serialize>(it: &Scripted, run: impl AsyncFnOnce(Bot) -> Outcome<T> + 'static) -> Outcome<WaitId> {
    let bot = it.bot.clone();
    Ok(it.bot.begin_errand(async move { run(bot).await }))
}

fn act(it: &Scripted, action: Action) -> Outcome<WaitId> {
    errand(it, async |bot| bot.act(action).await)
}

pub(super) fn moving(natives: &Natives) -> mlua::Result<()> {
    natives.method("say", |_, it, text: BorrowedBytes| {
        it.bot.say(str::from_utf8(&text).map_err(|_| Failure::script("`say` needs UTF-8 text"))?).map(|()| true)
    })?;
    natives.method("position", |lua, it, ()| Ok(to_lua(lua, &it.bot.position())?))?;
    natives.method("step", |_, it, name: String| {
        it.bot.begin_walk(Goal::Step(lookup("direction", &Direction::ALL, &name)?))
    })?;
    natives.method("walk_to", |_, it, (x, y, z, cell, map): (Option<f64>, Option<f64>, _, _, Option<i64>)| {
        let here = it.bot.position().unwrap_or_default();
        if [x, y, z].into_iter().flatten().any(|axis| !axis.is_finite()) {
            return Err(Failure::script("`walk_to` needs finite coordinates"));
        }
        it.bot.begin_walk(Goal::To(Position {
            x: x.unwrap_or(here.x),
            y: y.unwrap_or(here.y),
            z,
            map: map.or(here.map),
            cell,
        }))
    })?;
    natives.method("wander", |_, it, radius: f64| match radius.is_finite() {
        true => it.bot.begin_walk(it.bot.wander_goal(radius)?),
        false => Err(Failure::script("`wander` needs a finite radius")),
    })
}

pub(super) fn looking(natives: &Natives) -> mlua::Result<()> {
    natives.method("track", |_, it, ()| {
        it.bot.track();
        Ok(true)
    })?;
    natives.method("entities", |lua, it, (filter, most): (Table, Option<usize>)| {
        let kind = filter.get::<Option<String>>("kind")?.map(|kind| lookup("kind", &Kind::ALL, &kind)).transpose()?;
        let (id, name) = (filter.get::<Option<i64>>("id")?, filter.get::<Option<String>>("name")?);
        let (within, dead) = (filter.get::<Option<f64>>("within")?, filter.get::<bool>("dead")?);
        let wanted = |entity: &Entity, distance| {
            id.map_or(entity.dead == dead, |id| id == entity.id)
                && kind.is_none_or(|kind| kind == entity.kind)
                && within.is_none_or(|within| distance <= within)
                && name.as_ref().is_none_or(|name| is_named(&entity.name, name))
        };
        Ok(it.bot.survey(wanted, most.unwrap_or(usize::MAX), |found| {
            to_lua(lua, &found.into_iter().map(|(entity, distance)| Seen { entity, distance }).collect::<Vec<_>>())
        })??)
    })?;
    natives.method("status", |lua, it, ()| Ok(it.bot.world(|world| to_lua(lua, &world.status))??))?;
    natives.method("inventory", |lua, it, ()| Ok(it.bot.world(|world| to_lua(lua, &world.inventory))??))?;
    natives.method("window", |_, it, timeout| errand(it, async move |bot| bot.window(duration(timeout)?).await))
}

pub(super) fn acting(natives: &Natives) -> mlua::Result<()> {
    natives.method("attack", |_, it, entity| act(it, Action::Attack { entity }))?;
    natives.method("kill", |_, it, entity| errand(it, async move |bot| bot.kill(entity).await))?;
    natives.method("follow", |_, it, (entity, distance, seconds)| {
        errand(it, async move |bot| bot.follow(entity, distance, duration(seconds)?).await)
    })?;
    natives.method("pick_up", |_, it, entity| act(it, Action::PickUp { entity }))?;
    natives.method("use_item", |_, it, item| act(it, Action::UseItem { item }))?;
    natives.method("use_named", |_, it, name: String| errand(it, async move |bot| bot.use_item(&name).await))?;
    natives.method("talk", |_, it, (entity, choice)| {
        errand(it, async move |bot| {
            bot.act(Action::Talk { entity, choice }).await?;
            bot.world(|world| world.window.clone().unwrap_or_default())
        })
    })?;
    natives.method("buy", |_, it, (entity, name, count)| match count {
        1.. => act(it, Action::Buy { entity, name, count }),
        _ => Err(Failure::script("`buy` needs a count of 1 or more")),
    })?;
    natives.method("whisper", |_, it, (to, text)| act(it, Action::Whisper { to, text }))?;
    natives.method("respawn", |_, it, ()| act(it, Action::Respawn))?;
    natives.method("command", |_, it, text: String| {
        act(it, Action::Command { text: text.strip_prefix('/').unwrap_or(&text).into() })
    })?;
    natives.method("click", |_, it, (slot, right, shift)| act(it, Action::Click { slot, right, shift }))?;
    natives.method("close_window", |_, it, ()| act(it, Action::CloseWindow))
}
