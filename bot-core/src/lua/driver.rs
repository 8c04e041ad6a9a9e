//! Runs one bot's handlers, timers and waiting coroutines.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use bot_packets::{Packet, PacketIndex};
use mlua::{Function, IntoLua, Lua, Thread, Value};

use super::crossing::{holds_null, with_nulls};
use super::timer::{Handle, Timer};
use super::vm::{Reads, Resumed, to_lua, to_lua_only};
use super::{Host, Loaded};
use crate::engine::{Driver, Until, WaitId, Wake};
use crate::{Bot, Event, EventKind, Failure, Outcome, cause};

const MAX_WAITING_HANDLERS: usize = 256;

/// With what its handler reads of the packet or the event, unless that needs all of it.
enum Trigger {
    Packets(Rc<[PacketIndex]>, Option<Rc<Reads>>),
    Event(EventKind, Option<Rc<Reads>>),
    Timer { timer: Timer, wait: WaitId },
}

struct Handler {
    handle: Handle,
    trigger: Trigger,
    function: Function,
}

/// A timer that has come due.
struct Tick {
    handle: Handle,
    function: Function,
    due: Instant,
    /// Zero for a timer that fires once.
    period: Duration,
}

struct Parked {
    wait: WaitId,
    thread: Thread,
    /// The handler that it runs, or [`MAIN`].
    handle: Handle,
}

const MAIN: Handle = 0;
/// Of a handler whose connection has closed.
const BEQUEATHED: Handle = Handle::MAX;

/// A bot's state on the Lua side. No borrow of it is held while Lua code runs.
pub(super) struct Scripted {
    pub bot: Bot,
    host: Rc<Host>,
    /// Itself, or the bot whose further connection it is. Its code runs with that one's globals and random numbers.
    owner: Weak<Scripted>,
    /// The script with which the run began. Its edits hang on it, in order.
    original: Rc<Loaded>,
    /// The one that the bot runs.
    script: RefCell<Rc<Loaded>>,
    handlers: RefCell<Vec<Handler>>,
    parked: RefCell<Vec<Parked>>,
    last_handle: Cell<Handle>,
    /// The handler whose code runs or last ran, or [`MAIN`].
    running: Cell<Handle>,
    has_returned: Cell<bool>,
}

impl Trigger {
    fn subscription(&self) -> (&[PacketIndex], Option<EventKind>) {
        match self {
            Trigger::Packets(packets, _) => (packets, None),
            Trigger::Event(kind, _) => (&[], Some(*kind)),
            Trigger::Timer { .. } => (&[], None),
        }
    }

    #[inline]
    fn reads(&self) -> Option<Rc<Reads>> {
        match self {
            Trigger::Packets(_, reads) | Trigger::Event(_, reads) => reads.clone(),
            Trigger::Timer { .. } => None,
        }
    }
}

impl Scripted {
    pub fn new(host: Rc<Host>, bot: Bot, original: Rc<Loaded>) -> Rc<Scripted> {
        let owner = host.context.bots.borrow().get(&bot.id()).filter(|_| bot.is_further()).cloned();
        Rc::new_cyclic(|own| Scripted {
            bot,
            host,
            owner: owner.unwrap_or_else(|| own.clone()),
            script: RefCell::new(original.newest()),
            original,
            running: Cell::new(MAIN),
            handlers: RefCell::default(),
            parked: RefCell::default(),
            last_handle: Cell::new(MAIN),
            has_returned: Cell::new(false),
        })
    }

    /// Gives the key of a new further connection.
    pub fn add_connection(&self, name: Option<&str>) -> Outcome<u64> {
        Ok(self.bot.add_connection(name, |bot| self.host.driver(&self.original, bot))?.key())
    }

    /// Resumes the coroutine that waits for that, if it is one of its own.
    #[inline]
    fn resume(&self, wait: WaitId, outcome: &Outcome<Wake>) -> bool {
        let waiting = self.parked.borrow_mut().extract_if(.., |it| it.wait == wait).next();
        let Some(Parked { thread, handle, .. }) = waiting else { return false };
        self.run(handle, || self.host.vm.resume(thread, self.wake_values(outcome.clone())?));
        true
    }

    /// A coroutine is parked where it began, though it may wait on any of its bot's connections.
    #[cold]
    fn resume_in_family(&self, wait: WaitId, outcome: &Outcome<Wake>) {
        for bot in self.bot.family() {
            if self.host.context.bot(Some(bot.key())).is_ok_and(|it| it.resume(wait, outcome)) {
                return self.bot.state().wake_owner();
            }
        }
    }

    /// A further connection is closing. Its handlers that wait for anything else go on as its owner's.
    fn bequeath(&self, parked: Vec<Parked>) {
        let Some(owner) = self.bot.owner().and(self.owner.upgrade()) else { return };
        let state = self.bot.state();
        let outliving = parked.into_iter().filter(|it| state.waits.all.iter().all(|own| own.id != it.wait));
        owner.parked.borrow_mut().extend(outliving.map(|it| Parked { handle: BEQUEATHED, ..it }));
    }

    /// What the script's own function is waiting for.
    pub fn main_wait(&self) -> Option<WaitId> {
        self.parked.borrow().iter().find(|it| it.handle == MAIN).map(|it| it.wait)
    }

    pub fn running_handle(&self) -> Handle {
        self.running.get()
    }

    pub fn on_packets(&self, packets: Rc<[PacketIndex]>, handler: Function) -> Handle {
        self.add(Trigger::Packets(packets, self.host.vm.reads_of(&handler)), handler)
    }

    pub fn on_event(&self, kind: EventKind, handler: Function) -> Handle {
        self.add(Trigger::Event(kind, self.host.vm.reads_of(&handler)), handler)
    }

    fn add(&self, trigger: Trigger, function: Function) -> Handle {
        let (packets, event) = trigger.subscription();
        self.bot.subscribe(packets, event);
        self.last_handle.update(|handle| handle + 1);
        let mut handlers = self.handlers.borrow_mut();
        handlers.reserve_exact(1);
        handlers.push(Handler { handle: self.last_handle.get(), trigger, function });
        self.last_handle.get()
    }

    pub fn add_timer(&self, seconds: f64, repeats: bool, function: Function) -> Outcome<Handle> {
        let others = self.handlers.borrow().iter().filter(|it| matches!(it.trigger, Trigger::Timer { .. })).count();
        let timer = Timer::new(self.bot.worker().now(), seconds, repeats, others)?;
        let wait = self.bot.begin_wait(Until::Time, timer.due(), Duration::ZERO);
        Ok(self.add(Trigger::Timer { timer, wait }, function))
    }

    pub fn remove(&self, handle: Handle) {
        for Handler { trigger, .. } in self.handlers.borrow_mut().extract_if(.., |it| it.handle == handle) {
            let (packets, event) = trigger.subscription();
            self.bot.unsubscribe(packets, event);
            if let Trigger::Timer { wait, .. } = trigger {
                self.bot.cancel_wait(wait);
            }
        }
    }

    /// The handlers that fit, in order. They may add and remove handlers meanwhile; new ones are left out.
    #[inline]
    fn matching(&self, fits: impl Fn(&Trigger) -> bool) -> impl Iterator<Item = (Handle, Function, Option<Rc<Reads>>)> {
        let mut done = MAIN;
        let newest = self.last_handle.get();
        std::iter::from_fn(move || {
            let handlers = self.handlers.borrow();
            let next = handlers.iter().find(|it| it.handle > done && it.handle <= newest && fits(&it.trigger))?;
            done = next.handle;
            Some((next.handle, next.function.clone(), next.trigger.reads()))
        })
    }

    /// If `fired` belongs to a timer, returns its tick, and sets the next one if there is any.
    fn take_tick(&self, fired: WaitId) -> Option<Tick> {
        let mut handlers = self.handlers.borrow_mut();
        let index =
            handlers.iter().position(|it| matches!(it.trigger, Trigger::Timer { wait, .. } if wait == fired))?;
        let handler = &mut handlers[index];
        let Trigger::Timer { timer, wait } = &mut handler.trigger else { return None };
        match timer {
            Timer::Repeating(rhythm) => {
                let due = rhythm.advance(self.bot.worker());
                *wait = self.bot.begin_wait(Until::Time, rhythm.due(), Duration::ZERO);
                Some(Tick { handle: handler.handle, function: handler.function.clone(), due, period: rhythm.period() })
            }
            &mut Timer::Once(due) => {
                let Handler { handle, function, .. } = handlers.remove(index);
                Some(Tick { handle, function, due, period: Duration::ZERO })
            }
        }
    }

    #[inline]
    fn become_current(&self) {
        self.host.context.current.replace((self.bot.id(), self.owner.clone()));
    }

    #[inline]
    fn run(&self, handle: Handle, resume: impl FnOnce() -> mlua::Result<Resumed>) {
        let Scripted { bot, parked, has_returned, .. } = self;
        self.become_current();
        self.running.set(handle);
        match resume() {
            Ok(Resumed::Finished) => has_returned.update(|it| it || handle == MAIN),
            Ok(Resumed::Waiting(thread, wait)) => {
                let mut parked = parked.borrow_mut();
                parked.reserve_exact(1);
                parked.push(Parked { wait, thread, handle });
                if parked.len() > MAX_WAITING_HANDLERS + usize::from(!has_returned.get()) {
                    bot.fail(Failure::script(format!("more than {MAX_WAITING_HANDLERS} handlers are waiting at once")));
                }
            }
            Ok(Resumed::Strayed) => {
                bot.fail(Failure::script("`coroutine.yield` was called outside the script's own coroutines"))
            }
            Ok(Resumed::Stopped(message)) => bot.fail(Failure::script(message)),
            Ok(Resumed::Failed(error)) => bot.fail(self.host.failure(bot, error)),
            Err(error) => bot.fail(Failure::script(error.to_string())),
        }
    }

    /// As the prelude takes them: a value, a cause, a message and a packet's name.
    fn wake_values(&self, outcome: Outcome<Wake>) -> mlua::Result<[Value; 4]> {
        let lua = &self.host.vm.lua;
        let mut values = [const { Value::Nil }; 4];
        match outcome {
            Ok(Wake::Done) => {}
            Ok(Wake::Packet(packet)) => (values[0], values[3]) = self.host.vm.packet_values(packet)?,
            Ok(Wake::Event(event)) => values[0] = event_table(lua, event, None)?,
            Ok(Wake::Value(value)) => values[0] = to_lua(lua, value)?,
            Err(failure) => {
                values[1] = failure.cause.name().into_lua(lua)?;
                values[2] = failure.message.into_lua(lua)?;
            }
        }
        Ok(values)
    }
}

fn event_table(lua: &Lua, event: &Event, reads: Option<&Reads>) -> mlua::Result<Value> {
    let only = reads.map(|reads| &reads.names[..]);
    let Value::Table(table) = to_lua_only(lua, event, only)? else { return lua.create_table().map(Value::Table) };
    if let Event::Session { data: Some(data), .. } = event
        && holds_null(data)
    {
        table.raw_set("data", with_nulls(lua, data)?)?;
    }
    Ok(Value::Table(table))
}

impl Driver for Scripted {
    fn start(&self) {
        let bot = &self.bot;
        let loaded = self.script.borrow().clone();
        if bot.worker().shared.fatal.get().is_some() {
            return bot.interrupt();
        }
        self.become_current();
        match self.host.vm.call_guarded(&loaded.instantiate, (bot.id(), bot.name())) {
            Ok((Some::<Function>(function), own)) => {
                // Asked now, when the modules that it requires have been read.
                loaded.script.prepare(bot);
                self.run(MAIN, || self.host.vm.call(&function, own));
            }
            Ok((None, error)) => bot.fail(self.host.failure(bot, error)),
            // A chunk that runs away would do so again for every other bot.
            Err(error) => bot.fail(Failure::new(cause::BAD_SCRIPT, error.to_string())),
        }
    }

    fn packet(&self, packet: &Packet) {
        let vm = &self.host.vm;
        let fits = |trigger: &Trigger| matches!(trigger, Trigger::Packets(list, _) if list.contains(&packet.def.index));
        for (handle, function, reads) in self.matching(fits) {
            self.run(handle, || match &reads {
                Some(reads) => vm.handle_reader(&function, reads, packet),
                None => vm.handle(&function, packet),
            });
        }
    }

    fn event(&self, event: &Event) {
        let vm = &self.host.vm;
        let fits = |trigger: &Trigger| matches!(trigger, Trigger::Event(kind, _) if *kind == event.kind());
        for (handle, function, reads) in self.matching(fits) {
            self.run(handle, || vm.call(&function, event_table(&vm.lua, event, reads.as_deref())?));
        }
    }

    fn wake(&self, wait: WaitId, outcome: Outcome<Wake>) {
        let Scripted { bot, parked, .. } = self;
        if let Some(Tick { handle, function, due, period }) = self.take_tick(wait) {
            if parked.borrow().iter().any(|it| it.handle == handle) {
                return bot.skip_tick(handle, due, period);
            }
            return self.run(handle, || self.host.vm.call(&function, Value::Nil));
        }
        if !self.resume(wait, &outcome) && bot.has_kin() {
            self.resume_in_family(wait, &outcome);
        }
    }

    fn has_returned(&self) -> bool {
        self.has_returned.get()
    }

    fn reset(&self) {
        self.handlers.take();
        self.bequeath(self.parked.take());
        self.has_returned.set(false);
    }

    fn reload(&self) -> bool {
        let newest = self.original.newest();
        !Rc::ptr_eq(&self.script.replace(newest.clone()), &newest)
    }

    fn revert(&self) -> bool {
        let current = self.script.borrow().clone();
        let versions = std::iter::successors(Some(&self.original), |version| version.next.get());
        let before = versions.take_while(|version| !Rc::ptr_eq(version, &current)).last();
        let Some(before) = before else { return false };
        self.script.replace(before.clone());
        self.host.context.stores.mend(&self.host.vm.lua, self.bot.id());
        true
    }

    fn release(&self) {
        if self.bot.is_further() {
            self.host.context.bots.borrow_mut().remove(&self.bot.key());
        } else {
            self.host.release(self.bot.id());
        }
    }
}
