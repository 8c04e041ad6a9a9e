//! The Rust under a session's methods.

use std::time::Instant;

use bot_packets::{Fit, PacketIndex};
use mlua::{BString, BorrowedStr, FromLuaMulti, IntoLua, Lua, MultiValue, Value};

use super::game::SessionScript;
use super::world;
use crate::kit::KeepAlive;
use crate::lua::api::{duration, lookup};
use crate::lua::crossing::copy_out;
use crate::lua::host::Context;
use crate::lua::timer::Timers;
use crate::lua::vm::to_lua;
use crate::{ChatKind, Event, EventKind, Failure, LONGEST_WAIT, Link, Outcome, cause};

/// What a session has between its turns, apart from its Lua table.
pub(super) struct Kept {
    began: Instant,
    pub timers: Timers,
    /// Only times them: the script has its own rhythm.
    pub pings: KeepAlive,
    /// What a patch has sent in this turn that the session inside it watches for.
    pub sent: Vec<Sent>,
}

pub(super) struct Sent {
    pub index: PacketIndex,
    pub body: Vec<u8>,
}

impl Kept {
    pub fn new(now: Instant) -> Kept {
        let pings = KeepAlive::new(now + LONGEST_WAIT, LONGEST_WAIT);
        Kept { began: now, timers: Timers::default(), pings, sent: Vec::new() }
    }
}

/// All that a session's methods can reach while it runs.
pub(super) struct Turn<'a> {
    pub script: &'a SessionScript,
    pub context: &'a Context,
    pub kept: &'a mut Kept,
    pub link: &'a mut Link,
}

pub(super) fn read<A: FromLuaMulti>(lua: &Lua, given: MultiValue) -> mlua::Result<A> {
    A::from_lua_multi(given, lua)
}

impl Turn<'_> {
    /// Does what `session.lua` or `acting.lua` asks for.
    pub fn act(&mut self, lua: &Lua, action: &str, given: MultiValue) -> Outcome<Value> {
        let link = &mut *self.link;
        let kept = &mut *self.kept;
        match action {
            "send" => self.send(lua, given)?,
            "game" => return Ok(to_lua(lua, &self.script.settings)?),
            "account" => return Ok(Value::Table(lua.create_table_from(link.worker.setup.accounts.cells(link.id()))?)),
            "password" => return Ok(link.password()?.into_lua(lua)?),
            "connection" => return Ok(link.connection_name().into_lua(lua)?),
            "is_managed" => return Ok(Value::Boolean(link.is_managed())),
            "now" => return Ok(Value::Number((link.now() - kept.began).as_secs_f64())),
            "add_timer" => {
                let (seconds, repeats) = read(lua, given)?;
                return Ok(kept.timers.add(link.now(), seconds, repeats)?.into_lua(lua)?);
            }
            "remove_timer" => kept.timers.remove(read(lua, given)?),
            "clear_timers" => kept.timers.clear(),
            "joined" => link.emit(Event::Joined),
            "emit" => {
                let (name, data): (String, Value) = read(lua, given)?;
                if link.wants(EventKind::Session) {
                    link.emit(Event::Session { name, data: copy_out([data])?.pop().flatten() });
                }
            }
            "died" => link.emit(Event::Death),
            "chat" => {
                let (text, sender, kind): (BString, Option<BString>, Option<String>) = read(lua, given)?;
                let kind = match kind {
                    Some(name) => lookup("kind of chat", &ChatKind::ALL, &name)?,
                    None if sender.is_some() => ChatKind::Public,
                    None => ChatKind::System,
                };
                link.emit(Event::Chat {
                    text: text.to_string(),
                    sender: sender.map(|it| it.to_string()),
                    kind,
                    number: None,
                });
            }
            "arrived" => link.arrived(Ok(())),
            "blocked" => link.arrived(Err(Failure::new(cause::BLOCKED, "the way is blocked"))),
            "redial" => {
                let (host, port): (String, u16) = read(lua, given)?;
                link.redial(&host, port)?;
            }
            "named" => link.set_character(&read::<BString>(lua, given)?.to_string()),
            "phase" => link.phase(&read::<String>(lua, given)?),
            "record" => {
                let (name, seconds): (String, Option<f64>) = read(lua, given)?;
                link.record(&name, seconds.map(duration).transpose()?);
            }
            "begin_ping" => kept.pings.sent(read::<Option<i64>>(lua, given)?.unwrap_or(0), link),
            "end_ping" => {
                let round_trip = kept.pings.answered(read::<Option<i64>>(lua, given)?.unwrap_or(0));
                return Ok(round_trip.map(|time| time.as_secs_f64()).into_lua(lua)?);
            }
            _ => return world::act(lua, link, action, given),
        }
        Ok(Value::Nil)
    }

    fn send(&mut self, lua: &Lua, given: MultiValue) -> Outcome {
        let (name, fields, loose): (BorrowedStr, Value, bool) = read(lua, given)?;
        let fit = if loose { Fit::Loose } else { Fit::Exact };
        self.context.names.source(lua, &fields, |fields| {
            self.link.send_with(&name, fields, fit, |link, index, body| {
                if self.script.is_patch && link.worker.routes.handles(index, link.needs()) {
                    self.kept.sent.push(Sent { index, body: body.to_vec() });
                }
                Ok(())
            })
        })?
    }
}
