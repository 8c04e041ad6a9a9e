//! `bot.store` for one thread's scripts. It is a plain Lua table, which is compared with what was last saved whenever
//! its bot has run. [`crate::store`] keeps the files.

mod build;
mod open;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use mlua::{Lua, Table};
use rustc_hash::FxHashMap;
use tokio::task::{spawn_blocking, spawn_local, yield_now};

use self::build::Build;
use self::open::OpenStore;
use super::api::Natives;
use super::vm::Scan;
use crate::LONGEST_WAIT;
use crate::engine::Worker;
use crate::engine::{Until, WaitId};
use crate::store::{Snapshot, Store};
use crate::{Bot, Failure, Outcome};

/// A file of this size takes about a millisecond to open.
const LARGE_FILE: u64 = 64 << 10;
/// How long small stores are looked at, one after another, before the bots get a turn.
const LONGEST_TURN: Duration = Duration::from_millis(1);

pub(super) struct ScriptStores {
    worker: Rc<Worker>,
    /// By bot id.
    open: RefCell<FxHashMap<u64, Rc<OpenStore>>>,
    /// The bots whose large stores are being read, with what their scripts wait on.
    preloading: RefCell<FxHashMap<u64, WaitId>>,
    /// Large stores whose bots have ended, and which may still be being saved.
    closing: RefCell<Vec<Weak<OpenStore>>>,
    is_saving: Cell<bool>,
}

impl ScriptStores {
    pub fn new(worker: Rc<Worker>) -> Rc<ScriptStores> {
        Rc::new(ScriptStores {
            worker,
            open: RefCell::default(),
            preloading: RefCell::default(),
            closing: RefCell::default(),
            is_saving: Cell::new(false),
        })
    }

    /// A simulation has no tasks, and nothing in it minds a pause.
    fn has_tasks(&self) -> bool {
        self.worker.virtual_time.get().is_none()
    }

    /// Returns the table that has the bot's store in its field `data`.
    fn open(&self, lua: &Lua, bot: &Bot) -> Outcome<Table> {
        if let Some(open) = self.open.borrow().get(&bot.id()) {
            return Ok(open.holder.clone());
        }
        let store = self.worker.claim_store(bot)?;
        let data = store.as_ref().map(Store::read).transpose()?;
        let mut build = Build::new(lua, data.unwrap_or_default())?;
        while !build.advance(lua)? {}
        let saved = Scan::new(&build.holder, Snapshot::default())?.finish(lua)?;
        self.open.borrow_mut().insert(bot.id(), OpenStore::new(bot.clone(), build.holder.clone(), store, saved));
        Ok(build.holder)
    }

    fn is_large(&self, bot: &Bot) -> bool {
        let is_closed = !self.open.borrow().contains_key(&bot.id());
        is_closed
            && self.has_tasks()
            && self.worker.store_place().is_some_and(|place| place.file_size(&bot.name()) > LARGE_FILE)
    }

    /// Opens a store while the other bots run. If that fails, the script is told when it touches the store.
    fn preload(self: &Rc<Self>, lua: &Lua, bot: &Bot) -> WaitId {
        let wait = bot.begin_wait(Until::Time, self.worker.now(), LONGEST_WAIT);
        // A script that is reloaded meanwhile waits for the same reading.
        if self.preloading.borrow_mut().insert(bot.id(), wait).is_some() {
            return wait;
        }
        let stores = self.clone();
        let lua = lua.clone();
        let bot = bot.clone();
        spawn_local(async move {
            let outcome = stores.open_in_slices(&lua, &bot).await;
            // It is gone from the list if the bot has ended.
            let Some(wait) = stores.preloading.borrow_mut().remove(&bot.id()) else { return };
            if let Ok(open) = outcome {
                stores.open.borrow_mut().insert(bot.id(), open);
            }
            bot.decide_wait(wait, Ok(()));
        });
        wait
    }

    async fn open_in_slices(&self, lua: &Lua, bot: &Bot) -> Outcome<Rc<OpenStore>> {
        let store = self.worker.claim_store(bot)?;
        let reading = spawn_blocking(move || (store.as_ref().map(Store::read).transpose(), store));
        let (data, store) = reading.await.map_err(|error| Failure::script(error.to_string()))?;
        let mut build = Build::new(lua, data?.unwrap_or_default())?;
        while !build.advance(lua)? {
            if !self.preloading.borrow().contains_key(&bot.id()) {
                return Err(Failure::script("the bot ended before its store was read"));
            }
            yield_now().await;
        }
        let mut scan = Scan::new(&build.holder, Snapshot::default())?;
        while !scan.advance(lua)? {
            yield_now().await;
        }
        Ok(OpenStore::new(bot.clone(), build.holder, store, scan.snapshot))
    }

    /// To be called before a bot's script runs, with a way to learn which bot's.
    #[inline]
    pub fn before_turn(&self, lua: &Lua, id: impl FnOnce() -> u64) {
        let open = self.open.borrow();
        if !open.is_empty()
            && let Some(store) = open.get(&id())
        {
            store.before_turn(lua);
        }
    }

    /// Starts to save the stores that have changed, and stops the run if an earlier change could not be written.
    pub fn save(self: &Rc<Self>, lua: &Lua) {
        if !self.worker.check_stores() || self.is_saving.get() {
            return;
        }
        let now = Instant::now();
        let due: Vec<_> = self.open.borrow().values().filter(|it| it.is_due(now)).cloned().collect();
        if !due.is_empty() {
            self.is_saving.set(true);
            spawn_local(self.clone().look_at(due, lua.clone()));
        }
    }

    async fn look_at(self: Rc<Self>, due: Vec<Rc<OpenStore>>, lua: Lua) {
        let mut turn_began = Instant::now();
        for store in due {
            if !store.begin_look(&lua) {
                store.bot.hold(true);
                spawn_local(store.look_in_slices(lua.clone()));
            }
            if turn_began.elapsed() > LONGEST_TURN {
                yield_now().await;
                turn_began = Instant::now();
            }
        }
        self.is_saving.set(false);
    }

    /// Takes back what a bad edit of the script has done to a bot's store, if that cannot be saved.
    pub fn mend(&self, lua: &Lua, id: u64) {
        let store = self.open.borrow().get(&id).cloned();
        if let Some(store) = store {
            // Without the memory for it, the store stays as it is, and its next look fails the bot.
            let _ = store.mend(lua);
        }
    }

    /// Saves and gives up the store of a bot that has ended. If it has company, a large one is saved while that runs.
    pub fn release(&self, lua: &Lua, id: u64, has_company: bool) {
        self.preloading.borrow_mut().remove(&id);
        let Some(store) = self.open.borrow_mut().remove(&id) else { return };
        if !store.close(lua, self.has_tasks() && has_company) {
            let mut closing = self.closing.borrow_mut();
            closing.retain(|store| store.strong_count() > 0);
            closing.push(Rc::downgrade(&store));
            spawn_local(store.look_in_slices(lua.clone()));
        }
    }

    /// Waits until every store is on disk.
    pub fn close(&self, lua: &Lua) {
        for store in self.closing.take().iter().filter_map(Weak::upgrade) {
            store.finish_look(lua);
        }
        self.worker.close_stores();
    }
}

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    natives.function("open_store", |lua, context, id| context.stores.open(lua, &context.bot(id)?.bot))?;
    natives.function("store_is_large", |_, context, id| Ok(context.stores.is_large(&context.bot(id)?.bot)))?;
    natives.function("preload_store", |lua, context, id| Ok(context.stores.preload(lua, &context.bot(id)?.bot)))
}
