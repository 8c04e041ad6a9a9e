//! One bot's open store: its Lua table, and when and how that is saved.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mlua::{Lua, Table};

use super::build::Build;
use crate::lua::vm::Scan;
use crate::store::{Snapshot, Store};
use crate::{Bot, Failure, Outcome};

/// How long a store is left alone after a look.
struct Gap {
    least: Duration,
    /// A large store waits this many times what its look took, which bounds its share of the thread.
    per_cost: u32,
}

/// With the heartbeat, this comes to a look every 0.2 s.
const AFTER_CHANGE: Gap = Gap { least: Duration::from_millis(150), per_cost: 4 };
/// A kill still loses under a second.
const AFTER_NO_CHANGE: Gap = Gap { least: Duration::from_millis(450), per_cost: 29 };

pub(super) struct OpenStore {
    pub bot: Bot,
    /// Has the store in its field `data`.
    pub holder: Table,
    /// `None` if the run keeps no stores, or once this one is closed.
    store: RefCell<Option<Store>>,
    /// What it held when it was last looked at.
    saved: RefCell<Arc<Snapshot>>,
    /// Whether the bot's script has run since then. If not, nothing can have changed.
    may_differ: Cell<bool>,
    next_look: Cell<Instant>,
    /// The look that is under way.
    scan: RefCell<Option<Scan>>,
    /// The time that it has taken so far.
    cost: Cell<Duration>,
    has_bot_ended: Cell<bool>,
    /// Whether a look has failed the bot. If the last one fails too, that need not stop the run.
    has_failed: Cell<bool>,
}

impl OpenStore {
    /// `saved` is what `holder` has now, which need not be written.
    pub fn new(bot: Bot, holder: Table, store: Option<Store>, saved: Snapshot) -> Rc<OpenStore> {
        Rc::new(OpenStore {
            bot,
            holder,
            store: RefCell::new(store),
            saved: RefCell::new(Arc::new(saved)),
            may_differ: Cell::new(true),
            next_look: Cell::new(Instant::now()),
            scan: RefCell::new(None),
            cost: Cell::default(),
            has_bot_ended: Cell::new(false),
            has_failed: Cell::new(false),
        })
    }

    pub fn is_due(&self, now: Instant) -> bool {
        self.may_differ.get() && self.next_look.get() <= now && self.store.borrow().is_some()
    }

    /// To be called before the bot's script runs. A look that is under way ends first, so that it sees one moment.
    pub fn before_turn(&self, lua: &Lua) {
        self.finish_look(lua);
        self.may_differ.set(true);
    }

    /// Starts to see whether the store has changed, and to save it if so. Returns whether that is done already.
    pub fn begin_look(&self, lua: &Lua) -> bool {
        if self.may_differ.replace(false) {
            self.cost.take();
            match Scan::new(&self.holder, Snapshot::sized_like(&self.saved.borrow())) {
                Ok(scan) => *self.scan.borrow_mut() = Some(scan),
                Err(failure) => self.fail(failure),
            }
        }
        self.look_further(lua)
    }

    /// Goes on with a look while the other bots run. This one stands still meanwhile, and so changes nothing.
    pub async fn look_in_slices(self: Rc<OpenStore>, lua: Lua) {
        while !self.look_further(&lua) {
            self.bot.hold(true);
            tokio::task::yield_now().await;
        }
        self.bot.hold(false);
    }

    pub fn finish_look(&self, lua: &Lua) {
        while !self.look_further(lua) {}
    }

    /// Returns whether no look is under way any more.
    fn look_further(&self, lua: &Lua) -> bool {
        let Some(mut scan) = self.scan.take() else { return true };
        let began = Instant::now();
        let outcome = scan.advance(lua);
        self.cost.update(|cost| cost + began.elapsed());
        let mut gap = AFTER_NO_CHANGE;
        match outcome {
            Ok(false) => {
                self.scan.replace(Some(scan));
                return false;
            }
            Ok(true) if **self.saved.borrow() == scan.snapshot => {}
            Ok(true) => {
                self.save(scan.snapshot);
                gap = AFTER_CHANGE;
            }
            Err(failure) => self.fail(failure),
        }
        self.next_look.set(Instant::now() + gap.least.max(self.cost.get() * gap.per_cost));
        if self.has_bot_ended.get() {
            self.store.take();
        }
        true
    }

    fn save(&self, snapshot: Snapshot) {
        let snapshot = Arc::new(snapshot);
        if let Some(store) = &*self.store.borrow() {
            store.save(snapshot.clone());
        }
        self.saved.replace(snapshot);
    }

    /// The file keeps its last good state.
    fn fail(&self, failure: Failure) {
        self.has_failed.set(true);
        if self.has_bot_ended.get() {
            // It is too late to fail the bot, and the loss must not pass unnoticed.
            self.bot.worker().shared.abort(failure);
        } else {
            self.bot.fail_even_if_leaving(failure);
        }
    }

    /// Goes back to what was last saved, if what it holds now cannot be.
    pub fn mend(&self, lua: &Lua) -> Outcome {
        self.before_turn(lua);
        if Scan::new(&self.holder, Snapshot::default())?.finish(lua).is_err() {
            let Some(data) = self.saved.borrow().to_table() else { return Ok(()) };
            let mut build = Build::new(lua, data)?;
            while !build.advance(lua)? {}
            self.holder.raw_set("data", build.holder.raw_get::<Table>("data")?)?;
        }
        self.has_failed.set(false);
        Ok(())
    }

    /// Begins the last look, as the bot ends. Returns whether the store is closed already; if not, it will be when
    /// that look is over.
    pub fn close(&self, lua: &Lua, may_take_time: bool) -> bool {
        if !self.begin_look(lua) && may_take_time && !self.has_failed.get() {
            self.has_bot_ended.set(true);
            return false;
        }
        self.finish_look(lua);
        self.store.take();
        true
    }
}
