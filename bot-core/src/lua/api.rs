//! The Rust functions under the prelude's `bot` methods. The prelude checks their arguments' types.

use std::rc::{Rc, Weak};
use std::time::Duration;

use bot_packets::schema::{RecordId, did_you_mean};
use bot_packets::{Fit, Input, PacketIndex};
use mlua::{BString, BorrowedBytes, BorrowedStr, FromLuaMulti, Function, IntoLua, Lua, Table, Value, Variadic};

use super::driver::Scripted;
use super::host::Context;
use super::timer::Handle;
use super::vm::Added;
use super::{message, store, world_api};
use crate::engine::{Panic, TimedId, Until, catch_panic};
use crate::{EventKind, Failure, Outcome, cause, text};

pub(super) struct Natives<'a> {
    lua: &'a Lua,
    context: &'a Rc<Context>,
    table: Table,
}

impl<'a> Natives<'a> {
    pub fn new(lua: &'a Lua, context: &'a Rc<Context>, table: &Table) -> Self {
        Natives { lua, context, table: table.clone() }
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn game(&self) -> Option<&dyn crate::Game> {
        self.context.worker.setup.game.as_deref()
    }

    pub fn function<A: FromLuaMulti, R: IntoLua>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Context, A) -> Outcome<R> + 'static,
    ) -> mlua::Result<()> {
        let context = self.context.clone();
        // Failures are returned, not raised, so that the prelude can make them errors with a `cause`.
        let function = self.lua.create_function(move |lua, arguments| {
            let outcome = catch_panic(|| body(lua, &context, arguments));
            Ok(match outcome.unwrap_or_else(|panic| Err(context.panicked(&panic))) {
                Ok(value) => (Some(value), None, None),
                Err(failure) => (None, Some(failure.cause.name()), Some(failure.message)),
            })
        });
        self.table.set(name, function?)
    }

    /// A function whose first argument is a bot's id.
    pub fn method<A: FromLuaMulti, R: IntoLua>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Scripted, A) -> Outcome<R> + 'static,
    ) -> mlua::Result<()> {
        self.function(name, move |lua, context, (id, arguments)| body(lua, &*context.bot(id)?, arguments))
    }
}

impl Context {
    #[inline]
    pub(super) fn bot(&self, id: Option<u64>) -> Outcome<Rc<Scripted>> {
        let id = id.ok_or_else(|| Failure::script("call a bot's methods with a colon, as in `bot:join()`"))?;
        let found = match &*self.current.borrow() {
            (current, running) if *current == id => running.upgrade(),
            _ => self.bots.borrow().get(&id).and_then(Weak::upgrade),
        };
        found.ok_or_else(|| Failure::new(cause::NOT_CONNECTED, "that connection has closed"))
    }

    /// Fails the running bot here, since a `pcall` would hide that its session is broken.
    #[cold]
    fn panicked(&self, panic: &Panic) -> Failure {
        let failure = Failure::of_panic(panic);
        if let Some(running) = self.current.borrow().1.upgrade() {
            running.bot.fail_even_if_leaving(failure.clone());
        }
        failure
    }

    fn with_random<T>(&self, draw: impl FnOnce(&mut fastrand::Rng) -> T) -> T {
        match self.bot(Some(self.current.borrow().0)) {
            Ok(running) => running.bot.random(draw),
            Err(_) => draw(&mut self.random.borrow_mut()),
        }
    }
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Failure {
        Failure::script(error.to_string())
    }
}

pub(super) fn duration(seconds: f64) -> Outcome<Duration> {
    if seconds < 0.0 || seconds.is_nan() {
        return Err(Failure::script(format!("a time must be 0 or more seconds, not {seconds}")));
    }
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

pub(super) fn lookup<T: Copy>(what: &str, known: &[(&str, T)], name: &str) -> Outcome<T> {
    let unknown = || format!("there is no {what} `{name}`{}", did_you_mean(name, known.iter().map(|it| it.0)));
    known.iter().find(|it| it.0 == name).map(|it| it.1).ok_or_else(|| Failure::script(unknown()))
}

fn packets_named(it: &Scripted, names: &[String]) -> Outcome<Rc<[PacketIndex]>> {
    match names {
        [name] => it.bot.worker().family(name),
        _ => Ok(names.iter().map(|name| it.bot.worker().family(name)).collect::<Outcome<Vec<_>>>()?.concat().into()),
    }
}

pub(super) fn natives(lua: &Lua, context: &Rc<Context>) -> mlua::Result<Table> {
    let natives = Natives { lua, context, table: lua.create_table()? };
    natives.table.set("WAIT", super::vm::wait_mark())?;
    natives.table.set("TIMEOUT", crate::DEFAULT_TIMEOUT.as_secs())?;
    natives.table.set("OUT_OF_MEMORY", super::vm::out_of_memory())?;
    environment(&natives)?;
    packets(&natives)?;
    waits(&natives)?;
    world_api::moving(&natives)?;
    world_api::looking(&natives)?;
    super::screen_api::natives(&natives)?;
    super::verbs::natives(&natives)?;
    super::libraries::natives(&natives)?;
    super::web::natives(&natives)?;
    super::crowd::natives(&natives)?;
    store::natives(&natives)?;
    measuring(&natives)?;
    Ok(natives.table)
}

fn environment(natives: &Natives) -> mlua::Result<()> {
    natives.function("current", |_, context, ()| Ok(context.current.borrow().0))?;
    natives.function("is_stopping", |_, _, ()| Ok(super::vm::is_stopping()))?;
    natives.function("watched", |_, _, thread: mlua::Thread| {
        super::vm::watch(&thread);
        Ok(thread)
    })?;
    natives.function("location", |lua, _, ()| {
        let frames = (0..).map_while(|level| {
            lua.inspect_stack(level, |frame| {
                let source = frame.source().source?;
                Some(format!("{}:{}", source.strip_prefix('@')?, frame.current_line()?))
            })
        });
        Ok(frames.flatten().next())
    })?;
    natives.function("suggestion", |_, _, (name, known): (String, Vec<String>)| {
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
        Ok(context.with_random(draw))
    })?;
    natives.function("reseed", |_, context, seed: i64| {
        context.with_random(|random| random.seed(seed as u64));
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
    natives.method("show_status", |_, it, text: BString| {
        it.bot.status(&text.to_string());
        Ok(true)
    })?;
    natives.method("tell", |lua, it, (to, data): (Option<String>, Value)| {
        it.bot.tell(to.as_deref(), message::to_message(lua, data)?).map(|()| true)
    })?;
    natives.function("call", |_, context, (function, arguments): (String, Variadic<BorrowedBytes>)| {
        let arguments: Vec<&[u8]> = arguments.iter().map(|it| &**it).collect();
        context.worker.setup.call(&function, &arguments).map(BString::from)
    })
}

/// A bot's id, a packet's name and fields, the name of its answer, and a timeout.
type Request = (Option<u64>, BorrowedStr, Value, Option<BorrowedStr>, f64);

fn packets(natives: &Natives) -> mlua::Result<()> {
    natives.function("send", |lua, context, (id, name, fields, loose): (_, BorrowedStr, Value, bool)| {
        let sender = context.bot(id)?;
        let fit = if loose { Fit::Loose } else { Fit::Exact };
        context.names.source(lua, &fields, |fields| sender.bot.send_fields(&name, fields, fit))?.map(|()| true)
    })?;
    natives.function("request", |lua, context, (id, name, fields, answer, timeout): Request| {
        let bot = &context.bot(id)?.bot;
        let timeout = duration(timeout)?;
        let request = bot.prepare_request(answer.as_deref())?;
        let digits = request.settings.id_as_text.then(|| request.number.to_string());
        let value = digits.as_ref().map_or(Input::Int(request.number.get().into()), |it| Input::Bytes(it.as_bytes()));
        let number = Some(Added { name: &request.settings.id, value });
        context.names.source_with(lua, &fields, number, |fields| bot.send_fields(&name, fields, Fit::Exact))??;
        Ok(bot.await_reply(request, timeout))
    })?;
    natives.method("send_raw", |_, it, (id, body): (f64, BorrowedBytes)| {
        if f64::from(id as u32) != id {
            return Err(Failure::script(format!("{id} is not a packet id")));
        }
        it.bot.send_raw(id as u32, &body).map(|()| true)
    })?;
    natives.function("has", |_, context, name: String| Ok(context.worker.setup.has_packet(&name)))?;
    natives.function("absent_field", |_, context, (record, name): (u32, String)| {
        let schema = context.worker.schema();
        let record = RecordId(record);
        if schema.declares(record, &name) {
            Ok(Value::Nil)
        } else {
            Err(Failure::script(schema.no_such_field(record, &name)))
        }
    })?;
    natives.method("on", |_, it, (names, handler): (Vec<String>, Function)| {
        Ok(it.on_packets(packets_named(it, &names)?, handler))
    })?;
    natives.method("on_event", |_, it, (name, handler): (String, Function)| {
        Ok(it.on_event(lookup("event", &EventKind::ALL, &name)?, handler))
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
    natives.method("add_timer", |_, it, (seconds, repeats, function): (f64, bool, Function)| {
        it.add_timer(seconds, repeats, function)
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
    natives.method("query", |_, it, (kind, target, timeout): (String, Option<String>, Option<f64>)| {
        let bot = it.bot.clone();
        let timeout = timeout.map(duration).transpose()?;
        Ok(it.bot.begin_job(async move { bot.query(&kind, target.as_deref(), timeout).await }))
    })?;
    natives.method("quit", |_, it, ()| {
        it.bot.quit();
        Ok(true)
    })
}

/// A moment that was sent as text has been rounded, so the time since then may be a little below zero.
fn recorded_time(seconds: f64) -> Outcome<Duration> {
    const ROUNDING: f64 = 0.001;
    if seconds < -ROUNDING {
        return Err(Failure::script(format!(
            "a time must be 0 or more seconds, not {seconds:.3}; if it began on another machine, their clocks differ"
        )));
    }
    duration(if seconds < 0.0 { 0.0 } else { seconds })
}

fn measuring(natives: &Natives) -> mlua::Result<()> {
    natives.method("begin_timed", |_, it, name: BorrowedStr| it.bot.begin_timed(&name, it.running_handle()))?;
    natives.method("end_timed", |_, it, (id, cause): (TimedId, Option<BorrowedStr>)| {
        it.bot.end_timed(id, cause.as_deref());
        Ok(true)
    })?;
    natives.method("count", |_, it, (name, amount): (BorrowedStr, i64)| {
        it.bot.count(&name, amount);
        Ok(true)
    })?;
    natives.method("record", |_, it, (name, seconds): (BorrowedStr, Option<f64>)| {
        it.bot.record(&name, seconds.map(recorded_time).transpose()?);
        Ok(true)
    })?;
    natives.method("gauge", |_, it, (name, value): (BorrowedStr, f64)| {
        if !value.is_finite() {
            return Err(Failure::script(format!("a gauge takes a finite number, not {value}")));
        }
        it.bot.gauge(&name, value);
        Ok(true)
    })?;
    natives.method("clock", |_, it, ()| Ok(it.bot.clock().as_secs_f64()))?;
    natives.method("check", |_, it, (name, passed): (BorrowedStr, bool)| Ok(it.bot.check(&name, passed)))
}
