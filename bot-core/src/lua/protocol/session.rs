//! A session written in Lua. Each thing that is asked of it is one turn, a function of `turns` in `session.lua`.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use bot_packets::Packet;
use mlua::{BorrowedStr, IntoLuaMulti, MultiValue, Table, Value, Variadic};

use super::ProtocolVm;
use super::game::SessionScript;
use super::methods::{Kept, Turn};
use crate::lua::timer::Fired;
use crate::{Doubt, Failure, Goal, Link, Outcome, Position, Session, cause};

pub(super) struct LuaSession {
    script: Arc<SessionScript>,
    /// Made at the first turn, which brings the link.
    live: Option<Live>,
}

pub(super) struct Live {
    pub vm: Rc<ProtocolVm>,
    /// What the script's functions get as `session`.
    table: Table,
    pub kept: Kept,
}

impl Live {
    fn new(script: &SessionScript, link: &Link) -> Outcome<Live> {
        let vm = ProtocolVm::of(&link.worker.setup.dialect)?;
        let table = vm.call("new_session", (script.module(&vm)?, link.id(), link.username()))?;
        Ok(Live { vm, table, kept: Kept::new(link.now()) })
    }

    /// Lends Lua the link for the length of one turn.
    fn enter(
        &mut self,
        script: &SessionScript,
        link: &mut Link,
        name: &str,
        given: impl IntoLuaMulti,
    ) -> Outcome<Value> {
        let Live { vm, table, kept } = self;
        let turn = RefCell::new(Turn { script, context: &vm.host.context, kept, link });
        vm.host.vm.lua.scope(|scope| {
            let act = scope.create_function(|lua, (action, arguments): (BorrowedStr, MultiValue)| {
                let outcome = match turn.try_borrow_mut() {
                    Ok(mut turn) => turn.act(lua, &action, arguments),
                    // A table's `__index` function runs in the middle of `send`.
                    Err(_) => Err(Failure::script("the link cannot be used while it reads a packet's fields")),
                };
                Ok(match outcome {
                    Ok(value) => (value, None, None),
                    Err(failure) => (Value::Nil, Some(failure.cause.name()), Some(failure.message)),
                })
            })?;
            Ok(vm.call("enter", (&*table, act, name, given)))
        })?
    }
}

impl LuaSession {
    pub fn new(script: Arc<SessionScript>) -> LuaSession {
        LuaSession { script, live: None }
    }

    pub fn live(&mut self, link: &Link) -> Outcome<&mut Live> {
        Ok(match &mut self.live {
            Some(live) => live,
            empty => empty.insert(Live::new(&self.script, link)?),
        })
    }

    /// Runs a turn, and returns its value.
    pub fn turn(&mut self, link: &mut Link, name: &str, arguments: impl IntoLuaMulti) -> Outcome<Value> {
        let script = self.script.clone();
        let live = self.live(link)?;
        let context = live.vm.host.context.clone();
        // `math.random` draws the bot's own numbers meanwhile.
        std::mem::swap(&mut link.random, &mut context.random.borrow_mut());
        let outcome = live.enter(&script, link, name, arguments);
        std::mem::swap(&mut link.random, &mut context.random.borrow_mut());
        self.set_alarm(link);
        outcome
    }

    fn set_alarm(&self, link: &mut Link) {
        let due = self.live.as_ref().and_then(|live| live.kept.timers.due());
        if self.script.is_patch {
            link.wrapper_wake = due.map(Box::new);
        } else {
            link.wake = due;
        }
    }

    /// Runs a turn that is about a packet.
    pub fn show(&mut self, turn: &str, packet: &Packet, link: &mut Link) -> Outcome<Value> {
        let (fields, name) = self.live(link)?.vm.host.vm.packet_values(packet)?;
        let ancestors: Variadic<&str> = packet.def.ancestors.iter().map(String::as_str).collect();
        let is_tracked = link.world().is_some();
        self.turn(link, turn, (is_tracked, fields, name, ancestors))
    }

    pub fn received(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        self.show("packet", packet, link).map(drop)
    }
}

impl Session for LuaSession {
    fn sign_in(&mut self, link: &mut Link) -> Outcome {
        self.advance_sign_in(link, ())
    }

    fn resumed(&mut self, value: Box<dyn Any>, link: &mut Link) -> Outcome {
        self.resume_sign_in(value, link)
    }

    fn login(&mut self, link: &mut Link) -> Outcome {
        self.turn(link, "login", ()).map(drop)
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        while let Some(Fired { handle, is_last }) = self.live(link)?.kept.timers.take_due(now, &link.worker) {
            self.turn(link, "timer", (handle, is_last))?;
        }
        self.set_alarm(link);
        Ok(())
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        self.turn(link, "say", text).map(drop)
    }

    fn position(&self) -> Option<Position> {
        let place: Table = self.live.as_ref()?.table.raw_get("position").ok()?;
        Some(Position {
            x: place.raw_get("x").ok()?,
            y: place.raw_get("y").ok()?,
            z: place.raw_get("z").ok()?,
            map: place.raw_get("map").ok()?,
            cell: place.raw_get("cell").ok()?,
        })
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        let (place, distance) = match goal {
            None => return self.turn(link, "stop", ()).map(drop),
            Some(Goal::To(place)) => (place, None),
            Some(Goal::Near(place, distance)) => (place, Some(distance)),
            Some(Goal::Step(direction)) => {
                let (east, south) = direction.offset();
                (self.position().unwrap_or_default().shifted(east.into(), south.into()), None)
            }
        };
        // The script is not told the map, and would walk to the same coordinates on the present one.
        if let (Some(wanted), Some(own)) = (place.map, self.position().and_then(|own| own.map))
            && wanted != own
        {
            let message = format!("this game's walks stay on one map, and the bot is on {own}, not {wanted}");
            return Err(Failure::new(cause::UNSUPPORTED, message));
        }
        self.turn(link, "walk", (place.x, place.y, place.z, place.cell, distance)).map(drop)
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        // A session that has never run has never pinged.
        let Some(live) = &mut self.live else { return Ok(()) };
        let pings = &mut live.kept.pings;
        pings.hurry(link);
        if pings.take_turn(link.now()) {
            self.turn(link, "probe", ())?;
        }
        Ok(())
    }

    fn doubt(&self, _ended_at: Instant) -> Option<Doubt> {
        self.live.as_ref()?.kept.pings.doubt()
    }

    fn leave(&mut self, link: &mut Link) -> Outcome {
        self.turn(link, "leave", ()).map(drop)
    }
}
