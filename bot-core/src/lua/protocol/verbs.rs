//! The shared verbs, done by a session's Lua functions.
//!
//! Each function runs as a coroutine. When it has to wait it yields a request, which the verb's future then carries
//! out. So timeouts and cancelling are those of any verb: the future is dropped, and the coroutine with it.

use std::time::Duration;

use bot_packets::Packet;
use bot_packets::schema::did_you_mean;
use mlua::{FromLua, Lua, Table, Value};
use serde_json::{Value as Json, json};

use super::session::LuaSession;
use crate::kit::verbs::{
    Attack, Bought, Buy, Click, CloseWindow, Command, PickUp, Respawn, Talk, UseItem, Whisper, common, no_answer_to,
};
use crate::lua::api::{duration, lookup};
use crate::lua::vm::to_lua;
use crate::lua::web::{fill_answer, request_of};
use crate::world::{Window, find_item};
use crate::{Acting, EntityId, Failure, ItemChoice, Link, Outcome, Part, Verb, Verbs, cause};

type Bot = Acting<LuaSession>;

/// `kill` strikes in a loop, so an `attack` that never waits must not end at once.
const SHORTEST_BLOW: Duration = Duration::from_millis(50);
const PARTS: [(&str, Part); 3] = [("hands", Part::Hands), ("dialogue", Part::Dialogue), ("voice", Part::Voice)];

/// The verbs of a session that has functions of these names. The error names one that is no verb.
pub(super) fn table(names: &[String]) -> Result<Verbs, String> {
    let Verbs(mut entries) = Verbs::default()
        .with(attack)
        .with(buy)
        .with(click)
        .with(close_window)
        .with(command)
        .with(pick_up)
        .with(respawn)
        .with(talk)
        .with(use_item)
        .with(whisper);
    let known: Vec<&str> = entries.iter().map(|entry| entry.spec.name).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let hint = did_you_mean(unknown, known.iter().copied());
        return Err(format!("`verbs` can hold {}, but not `{unknown}`{hint}", known.join(", ")));
    }
    entries.retain(|entry| names.iter().any(|name| name == entry.spec.name));
    entries.extend(common().0);
    Ok(Verbs(entries))
}

async fn attack(bot: &Bot, order: Attack) -> Outcome {
    if order.stay {
        return Err(Failure::new(cause::UNSUPPORTED, "this game's `attack` cannot `stay`"));
    }
    let earliest_end = bot.worker().now() + SHORTEST_BLOW;
    run::<Attack>(bot, json!([bot.living(order.entity)?])).await?;
    bot.pace(|_, _| Some(earliest_end)).await
}

async fn buy(bot: &Bot, order: Buy) -> Outcome<Bought> {
    let mut bought = Bought { name: order.name, count: order.count.0 };
    if let Value::Table(goods) = run::<Buy>(bot, json!([bot.living(order.npc)?, bought.name, bought.count])).await? {
        bought.name = goods.raw_get::<Option<String>>("name")?.unwrap_or(bought.name);
        bought.count = goods.raw_get::<Option<i64>>("count")?.unwrap_or(bought.count);
    }
    Ok(bought)
}

async fn click(bot: &Bot, order: Click) -> Outcome {
    let slot = match order.slot {
        ItemChoice::Id(slot) => slot,
        ItemChoice::Name(name) => bot
            .world(|world| Some(find_item(&world.window.as_ref()?.items, &name)?.id))?
            .ok_or_else(|| Failure::new(cause::NO_ITEM, format!("no open window has `{name}`")))?,
    };
    run::<Click>(bot, json!([slot, { "right": order.right, "shift": order.shift }])).await.map(drop)
}

async fn close_window(bot: &Bot, _: CloseWindow) -> Outcome {
    run::<CloseWindow>(bot, json!([])).await.map(drop)
}

async fn command(bot: &Bot, order: Command) -> Outcome {
    run::<Command>(bot, json!([order.text.strip_prefix('/').unwrap_or(&order.text)])).await.map(drop)
}

async fn pick_up(bot: &Bot, order: PickUp) -> Outcome {
    run::<PickUp>(bot, json!([bot.living(order.entity)?])).await.map(drop)
}

async fn respawn(bot: &Bot, _: Respawn) -> Outcome {
    run::<Respawn>(bot, json!([])).await.map(drop)
}

async fn talk(bot: &Bot, order: Talk) -> Outcome<Window> {
    run::<Talk>(bot, json!([bot.living(order.npc)?, order.choice])).await?;
    bot.world(|world| world.window.clone().unwrap_or_default())
}

async fn use_item(bot: &Bot, order: UseItem) -> Outcome {
    order.refuse_target()?;
    run::<UseItem>(bot, json!([bot.carried(&order.item)?])).await.map(drop)
}

async fn whisper(bot: &Bot, order: Whisper) -> Outcome {
    run::<Whisper>(bot, json!([order.name, order.text])).await.map(drop)
}

/// What a wait gives a coroutine.
#[derive(Default)]
struct Reply {
    packet: Value,
    packet_name: Value,
}

/// Runs the session's function for `V` to its end, and gives what it returns.
async fn run<V: Verb>(bot: &Bot, arguments: Json) -> Outcome<Value> {
    if !V::SPEC.rules.outlives_death && bot.world(|world| world.status.dead)? {
        return Err(Failure::dead());
    }
    let vm = bot.with(|session, link| Ok(session.live(link)?.vm.clone()))?;
    let lua = &vm.host.vm.lua;
    let arguments = to_lua(lua, &arguments)?;
    let coroutine = bot.with(|session, link| session.turn(link, "begin_verb", (V::SPEC.name, arguments)))?;
    finish(bot, lua, coroutine, V::SPEC.name).await
}

/// Carries out the requests of the coroutine of the verb or call `name`, and gives what it returns.
pub(super) async fn finish(bot: &Bot, lua: &mlua::Lua, coroutine: Value, name: &str) -> Outcome<Value> {
    let mut held = Vec::new();
    let mut reply = Ok(Reply::default());
    loop {
        let request = bot.with(|session, link| match reply {
            Ok(Reply { packet, packet_name }) => {
                session.turn(link, "resume_verb", (&coroutine, true, packet, packet_name))
            }
            Err(Failure { cause, message }) => {
                session.turn(link, "resume_verb", (&coroutine, false, cause.name(), message))
            }
        })?;
        let request = Table::from_lua(request, lua)?;
        let kind: String = request.raw_get("kind")?;
        reply = match kind.as_str() {
            "done" => return Ok(request.raw_get("result")?),
            "expect" => expect(bot, &request, name).await,
            "http" => http(bot, lua, &request.raw_get("request")?).await,
            "approach" => {
                let arrived = bot.approach(EntityId(request.raw_get("id")?), request.raw_get("distance")?).await;
                arrived.map(|()| Reply::default())
            }
            "claim" => {
                let part = lookup("part", &PARTS, &request.raw_get::<String>("part")?)?;
                // A second claim would wait for the first for ever.
                if !held.iter().any(|(other, _)| *other == part) {
                    held.push((part, bot.claim(part).await));
                }
                Ok(Reply::default())
            }
            _ => {
                bot.sleep(duration(request.raw_get("seconds")?)?).await;
                Ok(Reply::default())
            }
        };
    }
}

async fn http(bot: &Bot, lua: &Lua, given: &Table) -> Outcome<Reply> {
    let (request, timeout) = request_of(lua, given)?;
    let answer = lua.create_table()?;
    fill_answer(lua, &answer, &bot.http(request).timeout(timeout).await?)?;
    Ok(Reply { packet: Value::Table(answer), ..Reply::default() })
}

async fn expect(bot: &Bot, request: &Table, action: &str) -> Outcome<Reply> {
    let mut packets = Vec::new();
    for name in request.raw_get::<Vec<String>>("names")? {
        packets.extend_from_slice(&bot.worker().family(&name)?);
    }
    let answer = bot
        .answer(duration(request.raw_get("seconds")?)?)
        .on_packets(packets, |packet, session, link| Some(reply_of(packet, session, link)))
        .await?;
    answer.unwrap_or_else(|| Err(no_answer_to(action)))
}

fn reply_of(packet: &Packet, session: &mut LuaSession, link: &Link) -> Outcome<Reply> {
    let (packet, packet_name) = session.live(link)?.vm.host.vm.packet_values(packet)?;
    Ok(Reply { packet, packet_name })
}
