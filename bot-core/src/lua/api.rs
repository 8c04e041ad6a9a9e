//! The Rust functions under the prelude's `bot` methods. The prelude checks their arguments' types.

use std::rc::Rc;
use std::time::Duration;

use bot_packets::schema::{RecordId, did_you_mean};
use bot_packets::{Fit, PacketIndex};
use mlua::{BString, BorrowedBytes, BorrowedStr, FromLuaMulti, Function, IntoLua, Lua, Table, Value, Variadic};

use super::driver::{Handle, Scripted, Trigger};
use super::host::Context;
use super::source::LuaSource;
use crate::bot::Until;
use crate::{Direction, EventKind, Failure, Goal, Outcome, Position, cause, text};

/// A timer cannot be more exact than this.
const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

struct Natives<'a> {
    lua: &'a Lua,
    context: &'a Rc<Context>,
    table: Table,
}

impl Natives<'_> {
    fn function<A: FromLuaMulti, R: IntoLua>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Context, A) -> Outcome<R> + 'static,
    ) -> mlua::Result<()> {
        let context = self.context.clone();
        // Failures are returned, not raised, so that the prelude can make them errors with a `cause`.
        let function = self.lua.create_function(move |lua, arguments| {
            Ok(match body(lua, &context, arguments) {
                Ok(value) => (Some(value), None, None),
                Err(failure) => (None, Some(failure.cause), Some(failure.message)),
            })
        });
        self.table.set(name, function?)
    }

    /// A function whose first argument is a bot's id.
    fn method<A: FromLuaMulti, R: IntoLua>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Scripted, A) -> Outcome<R> + 'static,
    ) -> mlua::Result<()> {
        self.function(name, move |lua, context, (id, arguments)| body(lua, &*context.bot(id)?, arguments))
    }
}

impl Context {
    #[inline]
    fn bot(&self, id: Option<u64>) -> Outcome<Rc<Scripted>> {
        let id = id.ok_or_else(|| Failure::script("call a bot's methods with a colon, as in `bot:join()`"))?;
        self.bots
            .borrow()
            .get(&id)
            .cloned()
            .ok_or_else(|| Failure::new(cause::NOT_CONNECTED, "that connection has closed"))
    }
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Failure {
        Failure::script(error.to_string())
    }
}

fn duration(seconds: f64) -> Outcome<Duration> {
    match seconds {
        0.0.. => Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        _ => Err(Failure::script(format!("a time must be 0 or more seconds, not {seconds}"))),
    }
}

fn lookup<T: Copy>(what: &str, known: &[(&str, T)], name: &str) -> Outcome<T> {
    let unknown = || format!("there is no {what} `{name}`{}", did_you_mean(name, known.iter().map(|it| it.0)));
    known.iter().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| Failure::script(unknown()))
}

fn packets_named(it: &Scripted, names: &[String]) -> Outcome<Rc<[PacketIndex]>> {
    match names {
        [name] => it.bot.worker().family(name),
        _ => Ok(names.iter().map(|name| it.bot.worker().family(name)).collect::<Outcome<Vec<_>>>()?.concat().into()),
    }
}

pub(super) fn from_toml(lua: &Lua, value: &toml::Value) -> mlua::Result<Value> {
    match value {
        toml::Value::String(it) => it.as_str().into_lua(lua),
        toml::Value::Integer(it) => it.into_lua(lua),
        toml::Value::Float(it) => it.into_lua(lua),
        toml::Value::Boolean(it) => it.into_lua(lua),
        toml::Value::Datetime(it) => it.to_string().into_lua(lua),
        toml::Value::Array(items) => {
            items.iter().map(|it| from_toml(lua, it)).collect::<mlua::Result<Vec<_>>>()?.into_lua(lua)
        }
        toml::Value::Table(table) => {
            let entries = table.iter().map(|(key, it)| Ok((key.as_str(), from_toml(lua, it)?)));
            lua.create_table_from(entries.collect::<mlua::Result<Vec<_>>>()?).map(Value::Table)
        }
    }
}

pub(super) fn natives(lua: &Lua, context: &Rc<Context>) -> mlua::Result<Table> {
    let natives = Natives { lua, context, table: lua.create_table()? };
    natives.table.set("WAIT", super::vm::wait_mark())?;
    natives.table.set("TIMEOUT", crate::DEFAULT_TIMEOUT.as_secs())?;
    environment(&natives)?;
    packets(&natives)?;
    waits(&natives)?;
    playing(&natives)?;
    measuring(&natives)?;
    Ok(natives.table)
}

fn environment(natives: &Natives) -> mlua::Result<()> {
    natives.function("current", |_, context, ()| Ok(context.current.get()))?;
    natives.function("location", |lua, _, ()| {
        let frames = (0..).map_while(|level| {
            lua.inspect_stack(level, |frame| {
                let source = frame.source().source?;
                Some(format!("{}:{}", source.strip_prefix('@')?, frame.current_line()?))
            })
        });
        Ok(frames.flatten().next())
    })?;
    natives.function("nearest", |_, _, (name, known): (String, Vec<String>)| {
        Ok(did_you_mean(&name, known.iter().map(String::as_str)))
    })?;
    natives.function("print", |_, context, line: BString| {
        (context.worker.setup.print)(&text::printable_lines(&line.to_string()));
        Ok(true)
    })?;
    natives.function("random", |_, context, range: (Option<i64>, Option<i64>)| {
        let draw = |random: &mut fastrand::Rng| match range {
            (Some(low), Some(high)) => Value::Integer(random.i64(low..=high)),
            _ => Value::Number(random.f64()),
        };
        Ok(context
            .bot(Some(context.current.get()))
            .map_or_else(|_| draw(&mut fastrand::Rng::new()), |it| it.bot.random(draw)))
    })?;
    natives.method("reseed", |_, it, seed: i64| {
        it.bot.random(|random| random.seed(seed as u64));
        Ok(true)
    })?;
    natives.method("account", |lua, it, ()| {
        Ok(lua.create_table_from(it.bot.worker().setup.accounts.cells(it.bot.id()))?)
    })?;
    natives.method("address", |_, it, ()| Ok(it.bot.address().to_string()))?;
    natives.method("notify", |_, it, text: BString| {
        it.bot.notify(&text.to_string());
        Ok(true)
    })?;
    natives.function("call", |_, context, (function, arguments): (String, Variadic<BorrowedBytes>)| {
        let arguments: Vec<&[u8]> = arguments.iter().map(|it| &**it).collect();
        let outcome = context.worker.setup.game.as_ref().and_then(|game| game.call(&function, &arguments));
        outcome
            .unwrap_or_else(|| Err(Failure::script(format!("this game has no function `{function}`"))))
            .map(BString::from)
    })
}

fn packets(natives: &Natives) -> mlua::Result<()> {
    natives.function("send", |lua, context, (id, name, fields, loose): (_, BorrowedStr, Value, bool)| {
        let (fields, fit) = (LuaSource::new(fields, lua, &context.keys), if loose { Fit::Loose } else { Fit::Exact });
        context.bot(id)?.bot.send_fields(&name, &fields, fit).map(|()| true)
    })?;
    natives.method("send_raw", |_, it, (id, body): (f64, BorrowedBytes)| match f64::from(id as u32) == id {
        true => it.bot.send_raw(id as u32, &body).map(|()| true),
        false => Err(Failure::script(format!("{id} is not a packet id"))),
    })?;
    natives.function("has", |_, context, name: String| {
        Ok(context.worker.schema().packets().iter().any(|def| def.name == name && def.id.is_some()))
    })?;
    natives.function("absent_field", |_, context, (record, name): (u32, String)| {
        let (schema, record) = (context.worker.schema(), RecordId(record));
        if schema.declares(record, &name) {
            Ok(Value::Nil)
        } else {
            Err(Failure::script(schema.no_such_field(record, &name)))
        }
    })?;
    natives.method("on", |_, it, (names, handler): (Vec<String>, Function)| {
        Ok(it.add(Trigger::Packets(packets_named(it, &names)?), handler))
    })?;
    natives.method("on_event", |_, it, (name, handler): (String, Function)| {
        Ok(it.add(Trigger::Event(lookup("event", &EventKind::ALL, &name)?), handler))
    })?;
    natives.method("off", |_, it, handle: Handle| {
        it.remove(handle);
        Ok(true)
    })
}

fn waits(natives: &Natives) -> mlua::Result<()> {
    let epoch = natives.context.worker.now();
    natives.function("now", move |_, context, ()| Ok((context.worker.now() - epoch).as_secs_f64()))?;
    natives.method("sleep", |_, it, seconds| {
        Ok(it.bot.begin_wait(Until::Time, it.bot.worker().now(), duration(seconds)?))
    })?;
    natives.method("think_time", |_, it, ()| Ok(it.bot.think_time().as_secs_f64()))?;
    natives.method("every", |_, it, (seconds, function): (f64, Function)| {
        let (period, now) = (duration(seconds)?.min(crate::bot::LONGEST_WAIT), it.bot.worker().now());
        if period < SHORTEST_PERIOD {
            return Err(Failure::script("`every` needs a period of at least 0.001 seconds"));
        }
        Ok(it.add(
            Trigger::Timer { period, due: now + period, wait: it.bot.begin_wait(Until::Time, now, period) },
            function,
        ))
    })?;
    natives.method("expect", move |_, it, (names, since, timeout): (Vec<String>, f64, f64)| {
        Ok(it.bot.begin_wait(Until::Packet(packets_named(it, &names)?), epoch + duration(since)?, duration(timeout)?))
    })?;
    natives.method("expect_event", move |_, it, (name, since, timeout): (String, f64, f64)| {
        let until = Until::Event(lookup("event", &EventKind::ALL, &name)?);
        Ok(it.bot.begin_wait(until, epoch + duration(since)?, duration(timeout)?))
    })?;
    natives.method("connect", |_, it, timeout| Ok(it.bot.begin_connect(duration(timeout)?)))?;
    natives.method("join", |_, it, timeout| it.bot.begin_join(duration(timeout)?))?;
    natives.method("quit", |_, it, ()| {
        it.bot.quit();
        Ok(true)
    })
}

fn playing(natives: &Natives) -> mlua::Result<()> {
    natives.method("say", |_, it, text: BorrowedBytes| {
        it.bot.say(str::from_utf8(&text).map_err(|_| Failure::script("`say` needs UTF-8 text"))?).map(|()| true)
    })?;
    natives.method("position", |lua, it, ()| {
        let Some(Position { x, y, z, map, cell }) = it.bot.position() else { return Ok(None) };
        // Tiles are whole numbers, and should print and concatenate as such.
        let axis = |value: f64| {
            if z.is_none() && value.fract() == 0.0 { Value::Integer(value as i64) } else { Value::Number(value) }
        };
        let table = lua.create_table_from([("x", Some(axis(x))), ("y", Some(axis(y))), ("z", z.map(Value::Number))])?;
        table.set("map", map).and(table.set("cell", cell))?;
        Ok(Some(table))
    })?;
    natives.method("step", |_, it, name: String| {
        it.bot.begin_walk(Goal::Step(lookup("direction", &Direction::ALL, &name)?))
    })?;
    natives.method("walk_to", |_, it, (x, y, z, cell): (Option<f64>, Option<f64>, Option<f64>, Option<u32>)| {
        let here = it.bot.position().unwrap_or_default();
        if [x, y, z].into_iter().flatten().any(|axis| !axis.is_finite()) {
            return Err(Failure::script("`walk_to` needs finite coordinates"));
        }
        it.bot.begin_walk(Goal::To(Position { x: x.unwrap_or(here.x), y: y.unwrap_or(here.y), z, map: here.map, cell }))
    })?;
    natives.method("wander", |_, it, radius: f64| match radius.is_finite() {
        true => it.bot.begin_walk(it.bot.wander_goal(radius)?),
        false => Err(Failure::script("`wander` needs a finite radius")),
    })
}

fn measuring(natives: &Natives) -> mlua::Result<()> {
    natives.method("record", |_, it, (name, seconds): (BorrowedStr, Option<f64>)| {
        it.bot.record(&name, seconds.map(duration).transpose()?);
        Ok(true)
    })?;
    natives.method("count", |_, it, (name, amount): (BorrowedStr, i64)| {
        it.bot.count(&name, amount);
        Ok(true)
    })?;
    natives.method("check", |_, it, (name, passed): (BorrowedStr, bool)| Ok(it.bot.check(&name, passed)))
}
