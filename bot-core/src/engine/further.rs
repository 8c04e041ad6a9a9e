//! A bot's further connections, such as a match beside its lobby.
//!
//! Each is an engine of its own, with its own socket, session and waits, that shares its owner's id and account. It is
//! not counted as a bot: what would fail it fails its owner, and it ends when its owner does.

use std::rc::Rc;
use std::sync::Arc;

use bot_net::{Dialect, Wire};
use bot_packets::Side;
use bot_packets::schema::did_you_mean;

use super::overtime::Stopped;
use super::{Bot, Driver, Ending, Engine, Link, State, WaitId, spawn};
use crate::{Failure, Outcome, Target, cause};

const MOST_AT_ONCE: usize = 8;
/// Above every bot's id, and within Lua's integers.
pub(super) const FIRST_KEY: u64 = 1 << 62;
/// One coroutine may wait on any of a bot's connections, so each numbers its waits from another multiple of this.
const WAITS_APART: WaitId = 1 << 44;
const WAIT_RANGES: u64 = 1 << 18;

pub(super) enum Kin {
    Owner {
        connections: Vec<Bot>,
        made: u64,
    },
    Further {
        /// `None` once the owner has no more use for it.
        owner: Option<Bot>,
    },
}

impl State {
    pub(super) fn is_further(&self) -> bool {
        matches!(self.kin.as_deref(), Some(Kin::Further { .. }))
    }

    pub(super) fn further_connections(&self) -> &[Bot] {
        if let Some(Kin::Owner { connections, .. }) = self.kin.as_deref() { connections } else { &[] }
    }

    /// The bot that this further connection serves.
    pub(super) fn owner(&self) -> Option<&Bot> {
        if let Some(Kin::Further { owner }) = self.kin.as_deref() { owner.as_ref() } else { None }
    }

    /// Has its owner's task look whether the behaviour has anything left to wait for.
    pub(crate) fn wake_owner(&self) {
        if let Some(owner) = self.owner() {
            drop(owner.change());
        }
    }

    /// The behaviour has ended, or starts again.
    pub(super) fn dismiss_further_connections(&mut self) {
        let Some(Kin::Owner { connections, .. }) = self.kin.as_deref_mut() else { return };
        for connection in connections.drain(..) {
            let mut state = connection.change();
            state.kin = Some(Box::new(Kin::Further { owner: None }));
            state.ending.get_or_insert(Ending::Stopped);
        }
    }

    /// A further connection is lost. So is its owner's then, which `--reconnect` can make up for by starting afresh.
    pub(super) fn take_owner_down(&self, failure: &Failure) {
        let Some(mut owner) = self.owner().map(Bot::change).filter(|owner| owner.ending.is_none()) else { return };
        owner.go_offline();
        owner.dropped = Some(Box::new(failure.clone()));
        owner.ending = Some(Ending::Failed(Box::new(failure.clone())));
    }
}

impl Link {
    /// The name of the protocol's `[connections.NAME]` that it speaks, if it speaks one.
    pub fn connection_name(&self) -> Option<&str> {
        let mut named = self.worker.setup.connections.iter();
        named.find(|(_, dialect)| Arc::ptr_eq(dialect, self.wire.dialect())).map(|(name, _)| name.as_str())
    }

    /// Where it leads unless it is sent elsewhere, if not to the run's target.
    pub(super) fn usual_hop(&self) -> Option<Box<Target>> {
        let port = self.connection_name().and(self.protocol().manifest.port)?;
        self.worker.setup.allowed_target(&self.worker.setup.target.host, port).ok().map(Box::new)
    }
}

impl Bot {
    /// A further connection for this bot, which is not yet open: call its [`connect`](Bot::connect_to) or
    /// [`join`](Bot::join_at). It speaks the bot's protocol, or that protocol's `[connections.NAME]`.
    ///
    /// It lasts until its [`quit`](Bot::quit) or the end of this bot. Losing it fails this bot, unless something
    /// listens for its [`Disconnect`](crate::EventKind::Disconnect). The store and messages are only this bot's.
    pub fn connection(&self, name: Option<&str>) -> Outcome<Bot> {
        let connection = self.add_connection(name, |_| Rc::new(Stopped))?;
        connection.mailbox().vars.get_or_init(|| self.mailbox().vars.get().cloned().unwrap_or_default());
        Ok(connection)
    }

    pub(crate) fn add_connection(
        &self,
        name: Option<&str>,
        driver_of: impl FnOnce(Bot) -> Rc<dyn Driver>,
    ) -> Outcome<Bot> {
        let worker = self.worker();
        let owner = self.owner().unwrap_or_else(|| self.clone());
        let mut state = owner.state();
        if worker.side == Side::Server {
            return Err(Failure::script("a server script cannot open connections"));
        } else if state.is_further() || state.ending.is_some() {
            return Err(Failure::new(cause::NOT_CONNECTED, "the bot has ended"));
        }
        let connection = Bot::with_key(worker.clone(), owner.id(), worker.new_key(), None);
        if let Some(name) = name {
            let named = &worker.setup.connections;
            connection.speak(named.get(name).ok_or_else(|| {
                let hint = did_you_mean(name, named.keys().map(String::as_str));
                Failure::new(cause::BAD_SCRIPT, format!("the protocol has no `[connections.{name}]`{hint}"))
            })?);
        }
        let State { kin, link, .. } = &mut *state;
        let kin = kin.get_or_insert_with(|| Box::new(Kin::Owner { connections: Vec::new(), made: 0 }));
        let Kin::Owner { connections, made } = &mut **kin else { unreachable!("a further one was refused above") };
        if connections.iter().filter(|other| other.state().ending.is_none()).count() == MOST_AT_ONCE {
            return Err(Failure::script(format!("a bot can have {MOST_AT_ONCE} further connections; `quit` one")));
        }
        connections.push(connection.clone());
        *made += 1;

        let mut own = connection.state();
        own.kin = Some(Box::new(Kin::Further { owner: Some(owner.clone()) }));
        own.waits.last_id = (*made % WAIT_RANGES + 1) * WAITS_APART;
        own.link.hop = own.link.usual_hop();
        own.link.walks = link.walks;
        own.link.topics = link.topics;
        own.link.world = link.world.is_some().then(Box::default);
        own.refresh_interest();
        drop(own);
        drop(state);

        let engine = Engine::new(connection.clone(), driver_of(connection.clone()));
        match worker.virtual_time.get() {
            Some(_) => worker.new_connections.borrow_mut().push(engine),
            None => spawn(engine, None),
        }
        Ok(connection)
    }

    /// Has a bot that is not yet started speak one of the protocol's named connections.
    pub(crate) fn speak(&self, dialect: &Arc<Dialect>) {
        let wire = &mut self.state().link.wire;
        // A new wire starts new ciphers, which may draw random numbers.
        if !Arc::ptr_eq(wire.dialect(), dialect) {
            *wire = Wire::new(dialect.clone());
        }
    }

    pub(crate) fn is_further(&self) -> bool {
        self.key() != self.id()
    }

    pub(crate) fn has_kin(&self) -> bool {
        self.state().kin.is_some()
    }

    pub(crate) fn owner(&self) -> Option<Bot> {
        self.state().owner().cloned()
    }

    /// The bot and all its further connections, given any of them.
    pub(crate) fn family(&self) -> Vec<Bot> {
        let owner = self.owner().unwrap_or_else(|| self.clone());
        let mut family = owner.state().further_connections().to_vec();
        family.push(owner);
        family
    }
}

impl Engine {
    /// The last steps of a further connection, whose socket is being closed.
    pub(super) fn finish_further(&self) {
        let state = self.bot.state();
        let mistake = match &state.ending {
            Some(Ending::Failed(failure)) if state.dropped.as_ref() != Some(failure) => Some((**failure).clone()),
            _ => None,
        };
        drop(state);
        self.driver.reset();
        if let Some(owner) = self.bot.owner() {
            if let Some(failure) = mistake {
                owner.fail(failure);
            } else {
                // What the rest of the behaviour waits for here would never come.
                let closed = Failure::new(cause::NOT_CONNECTED, "that connection has closed");
                self.wake_all(self.newest_wait(), |_| true, Err(closed));
            }
            if let Some(Kin::Owner { connections, .. }) = owner.change().kin.as_deref_mut() {
                connections.retain(|other| other.key() != self.bot.key());
            }
        }
        self.driver.release();
        self.bot.drop_jobs();
        let mut state = self.bot.state();
        state.abandon_timed();
        state.kin = Some(Box::new(Kin::Further { owner: None }));
    }
}
