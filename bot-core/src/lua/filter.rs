//! A proxy's script: the Rust under `filter.lua`.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::time::Instant;

use bot_net::{Interest, Relayed};
use bot_packets::{Codec, Fit, Side, Tape};
use mlua::{BString, FromLuaMulti, Function, IntoLua, Lua, Table, Value};

use super::channel::{Channel, Injected};
use super::host::Context;
use super::timer::{Fired, Handle, Timers};
use super::{Host, Script};
use crate::engine::Worker;
use crate::{Failure, Outcome, Vars, cause};

/// More than a script could mean to send in one go.
const MAX_INJECTED: usize = 65_536;

/// What becomes of a packet.
pub(crate) enum Verdict {
    Pass,
    Replace(Vec<u8>),
    Drop,
}

/// A script that all the connections of a proxy share.
pub(crate) struct FilterScript {
    host: Rc<Host>,
    instantiate: Function,
    /// What `filter.lua` returns.
    attach: Function,
    tape: Rc<RefCell<Tape>>,
}

/// The script's state for one connection.
pub(crate) struct Filter {
    host: Rc<Host>,
    tape: Rc<RefCell<Tape>>,
    subscriptions: Rc<Subscriptions>,
    hooks: Table,
}

struct Subscriptions {
    channel: Weak<Channel>,
    wanted: RefCell<Interest>,
    timers: RefCell<Timers>,
}

impl Subscriptions {
    /// The connection, which is woken, since the caller may be another one's script.
    fn channel(&self) -> Outcome<Rc<Channel>> {
        let channel =
            self.channel.upgrade().ok_or_else(|| Failure::new(cause::NOT_CONNECTED, "that connection has closed"))?;
        if channel.handling.get().is_none()
            && let Some(waker) = &*channel.waker.borrow()
        {
            waker.wake_by_ref();
        }
        Ok(channel)
    }

    /// Returns whether the connection was still there.
    fn close(&self) -> bool {
        let Ok(channel) = self.channel() else { return false };
        channel.is_closing.set(true);
        true
    }

    fn queue(&self, from: Side, make: impl FnOnce(&Channel) -> Outcome<Injected>) -> Outcome<bool> {
        let channel = self.channel()?;
        if channel.relay.borrow().is_unread(from) {
            return Err(Failure::script(format!(
                "what the {from} sends is not being read, so nothing can be added to it"
            )));
        } else if channel.injected.borrow().len() >= MAX_INJECTED {
            return Err(Failure::script(format!("more than {MAX_INJECTED} packets are waiting to be sent")));
        }
        let packet = make(&channel)?;
        channel.injected.borrow_mut().push(packet);
        Ok(true)
    }
}

fn side(is_server: bool) -> Side {
    Side::BOTH[usize::from(is_server)]
}

/// The Rust functions under one connection's methods.
struct Natives<'a> {
    host: &'a Host,
    subscriptions: &'a Rc<Subscriptions>,
    table: Table,
}

impl Natives<'_> {
    fn add<A: FromLuaMulti, R: IntoLua>(
        &self,
        name: &str,
        body: impl Fn(&Lua, &Context, &Subscriptions, A) -> Outcome<R> + 'static,
    ) -> mlua::Result<()> {
        let subscriptions = self.subscriptions.clone();
        let natives = super::api::Natives::new(&self.host.vm.lua, &self.host.context, &self.table);
        natives.function(name, move |lua, context, arguments| body(lua, context, &subscriptions, arguments))
    }

    fn fill(&self) -> mlua::Result<()> {
        self.add("want", |_, context, subscriptions, (is_server, name): (bool, String)| {
            let schema = context.worker.schema();
            let from = side(is_server);
            let defs: Vec<_> = match &*name {
                "*" => schema.packets().iter().filter(|def| def.side == from).collect(),
                _ => schema.family(from, &name).collect(),
            };
            if defs.is_empty() && name != "*" {
                return Err(Failure::new(cause::BAD_SCRIPT, schema.no_such_packet(from, &name)));
            }
            subscriptions.wanted.borrow_mut().extend(defs.iter().map(|def| def.index));
            Ok(defs.iter().map(|def| def.index.0).collect::<Vec<_>>())
        })?;
        self.add(
            "send",
            |lua, context, subscriptions, (is_server, name, fields, loose): (bool, String, Value, bool)| {
                let from = side(is_server);
                let fit = if loose { Fit::Loose } else { Fit::Exact };
                subscriptions.queue(from, |channel| {
                    // It goes out after the packet being handled, whose effects only that packet's reader has seen so far.
                    let relay = channel.relay.borrow();
                    let mut body = Vec::new();
                    let wire = relay.reader(channel.handling.get().unwrap_or(from.other()));
                    let def = wire.resolve(from, &name)?;
                    let id =
                        context.names.source(lua, &fields, |fields| wire.encode(def, fields, fit, &mut body))??;
                    Ok(Injected { from, id, body })
                })
            },
        )?;
        self.add("send_raw", |_, _, subscriptions, (is_server, id, body): (bool, u32, BString)| {
            subscriptions.queue(side(is_server), |_| Ok(Injected { from: side(is_server), id, body: body.into() }))
        })?;
        self.add("add_timer", |_, context, subscriptions, (seconds, repeats): (f64, bool)| {
            // The connection must wake to set its alarm.
            subscriptions.channel()?;
            subscriptions.timers.borrow_mut().add(context.worker.now(), seconds, repeats)
        })?;
        self.add("remove_timer", |_, _, subscriptions, handle: Handle| {
            subscriptions.timers.borrow_mut().remove(handle);
            Ok(true)
        })?;
        self.add("close", |_, _, subscriptions, ()| Ok(subscriptions.close()))
    }
}

impl FilterScript {
    /// Its chunk runs now, once, so connections share its globals.
    pub fn load(worker: &Rc<Worker>, script: &Arc<Script>, vars: &Vars) -> Outcome<FilterScript> {
        let host = Host::new(worker.clone())?;
        let instantiate = host.load_server(script, vars)?.0["main"].instantiate.clone();
        let timers: Table = host.load_glue(include_str!("timers.lua"), ())?;
        let attach = host.load_glue(include_str!("filter.lua"), (timers, script.name.as_str()))?;
        Ok(FilterScript { host, instantiate, attach, tape: Rc::default() })
    }

    /// Calls the script's function for a new connection.
    pub fn start(&self, id: u64, peer: SocketAddr, channel: &Rc<Channel>) -> Outcome<Filter> {
        let host = self.host.clone();
        let subscriptions = Rc::new(Subscriptions {
            channel: Rc::downgrade(channel),
            wanted: Interest::none(host.context.worker.schema()).into(),
            timers: RefCell::default(),
        });
        let natives = Natives { host: &host, subscriptions: &subscriptions, table: host.vm.lua.create_table()? };
        natives.fill()?;
        let hooks = self.attach.call((natives.table, &self.instantiate, id, peer.to_string()))?;
        let filter = Filter { host, tape: self.tape.clone(), subscriptions, hooks };
        filter.call("start", ()).map(|_| filter)
    }
}

impl Filter {
    fn call(&self, hook: &str, arguments: impl mlua::IntoLuaMulti) -> Outcome<Value> {
        let outcome = self.host.call_glue(&self.hooks.get(hook)?, arguments);
        // A script that has run away would hold every connection up again at its next packet.
        if outcome.is_err() {
            self.subscriptions.close();
        }
        outcome?
    }

    /// What cannot be decoded is not shown to the script.
    pub fn packet(&self, frame: &Relayed) -> Outcome<Verdict> {
        if !self.subscriptions.wanted.borrow().has(frame.index) {
            return Ok(Verdict::Pass);
        }
        let Host { context, vm, .. } = &*self.host;
        let mut tape = self.tape.borrow_mut();
        let codec = Codec { schema: context.worker.schema(), encoding: frame.encoding };
        let def = codec.schema.packet(frame.index);
        let packet =
            codec.decode(def, &frame.body, &mut tape).map_err(|it| Failure::new(cause::PROTOCOL, it.to_string()))?;
        let (fields, name) = vm.packet_values(&packet)?;
        let limit = context.worker.setup.dialect.longest_body(def.side);
        let encode = |fields: Value| {
            let mut body = Vec::new();
            let written = context
                .names
                .source(&vm.lua, &fields, |it| codec.encode_within(def, it, Fit::Exact, limit, &mut body))?;
            written.map(|()| body).map_err(|error| Failure::script(error.to_string()))
        };
        let edited = match self.call("packet", (frame.index.0, fields, name))? {
            Value::Boolean(false) => return Ok(Verdict::Drop),
            fields => encode(fields),
        };
        // Tables forget the order of maps and odd spellings, so an untouched one may not give the same bytes.
        if edited.as_ref() == Ok(&frame.body) || edited == encode(vm.packet_values(&packet)?.0) {
            return Ok(Verdict::Pass);
        }
        edited.map(Verdict::Replace)
    }

    /// When [`Filter::tick`] is next to be called.
    pub fn due(&self) -> Option<Instant> {
        self.subscriptions.timers.borrow().due()
    }

    /// Runs one timer that is due, so that an error in it does not cost the others their turn.
    pub fn tick(&self) -> Outcome {
        let worker = &self.host.context.worker;
        let fired = self.subscriptions.timers.borrow_mut().take_due(worker.now(), worker);
        let Some(Fired { handle, is_last }) = fired else { return Ok(()) };
        self.call("tick", (handle, is_last)).map(drop)
    }
}
