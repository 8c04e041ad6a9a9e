//! A thread's way to the run's stores, for scripts and Rust behaviours alike.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use super::{Bot, Worker};
use crate::store::{Place, Snapshot, Store, StoreError, Stores, Table};

#[derive(Default)]
pub(crate) struct ThreadStores {
    /// `None` if the run keeps no stores.
    place: OnceCell<Option<Place>>,
    /// Opened when a bot first needs its store.
    files: RefCell<Option<Stores>>,
}

/// The store of a Rust behaviour's bot.
pub(crate) struct OpenStore {
    /// `None` if the run keeps no stores.
    pub file: Option<Store>,
    pub data: Table,
    /// What `data` held when it was last saved.
    pub saved: Arc<Snapshot>,
}

impl Worker {
    /// Where the run keeps its stores, if it does.
    pub fn store_place(&self) -> Option<&Place> {
        self.stores.place.get_or_init(|| self.setup.store_place()).as_ref()
    }

    /// Takes a bot's store. `None` if the run keeps no stores.
    pub fn claim_store(&self, bot: &Bot) -> Result<Option<Store>, StoreError> {
        let mut files = self.stores.files.borrow_mut();
        if let (None, Some(place)) = (&*files, self.store_place()) {
            *files = Some(Stores::open(place.clone())?);
        }
        files.as_ref().map(|files| files.claim(&bot.name())).transpose()
    }

    /// Stops the run if a change could not be written. Returns whether this thread has opened any store's file.
    pub fn check_stores(&self) -> bool {
        let Some(outcome) = self.stores.files.borrow().as_ref().map(Stores::check) else { return false };
        self.stop_on(outcome);
        true
    }

    /// Waits until every store is on disk. Call it when the bots have ended.
    pub fn close_stores(&self) {
        if let Some(files) = self.stores.files.take() {
            self.stop_on(files.flush());
        }
    }

    /// Going on would lose whatever the bots do from here.
    fn stop_on(&self, outcome: Result<(), StoreError>) {
        if let Err(error) = outcome {
            self.shared.abort(error.into());
        }
    }
}
