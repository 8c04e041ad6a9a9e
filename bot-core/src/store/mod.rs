//! Stores: what a bot keeps across runs. One belongs to a game, a server and an account.
//!
//! Each is a file that holds a Lua literal, though nothing here needs Lua. Thousands of files cannot be replaced safely
//! several times a second, so a change first goes to the process's one journal, and the files follow. After a crash,
//! the next process to come brings them up to date from that journal.
//!
//! ```
//! use bot_core::store::{Place, Stores, Value};
//!
//! # let temporary = tempfile::tempdir().unwrap();
//! # let folder = temporary.path();
//! let stores = Stores::open(Place::new(folder, "mir2", "127.0.0.1_7000"))?;
//! let store = stores.claim("ann")?;
//! let mut data = store.read()?;
//! data.set("gold", Value::Integer(5));
//! store.replace(&data)?;
//! stores.flush()?;
//! # Ok::<(), bot_core::store::StoreError>(())
//! ```

mod claims;
pub(crate) mod disk;
mod folder;
mod journal;
mod parse;
mod place;
mod print;
mod snapshot;
#[cfg(all(test, feature = "lua"))]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use self::folder::Folder;
pub use self::place::Place;
pub(crate) use self::print::key_text;
pub(crate) use self::snapshot::Snapshot;
use crate::Failure;
pub use crate::model::value::{Table, Value};
use crate::system::lock;

/// How deep a store's tables may nest. The store itself is the first.
pub const MAX_DEPTH: usize = 100;
/// How many values a store may hold. A table that is in it twice counts twice.
pub const MAX_VALUES: usize = 5_000_000;
/// How many bytes a store's keys and values may take.
pub const MAX_BYTES: usize = 256 << 20;

/// Why a store could not be opened or saved.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    /// The system refused something.
    #[error("cannot {action} {}: {error}", path.display())]
    Io {
        /// A verb, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        error: Arc<std::io::Error>,
    },
    /// The file is not a store's literal. It is left as it is.
    #[error("{} is damaged, or is not a store of format 1: {why}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong in it.
        why: String,
    },
    /// Another process has opened the store, and is still running.
    #[error("the store {} is in use by another sockbot (process {process}); stop that one, or give this one another account or --stores folder", path.display())]
    OtherProcess {
        /// The store's file.
        path: PathBuf,
        /// The other's id.
        process: String,
    },
    /// Another bot of this process has the store open.
    #[error("the store {} is in use by another bot with the same account; give each bot its own", path.display())]
    OtherBot {
        /// The store's file.
        path: PathBuf,
    },
    /// The data is over a limit, or has a key that no table can have.
    #[error("the store cannot be saved: {0}")]
    Unsavable(String),
}

impl StoreError {
    fn io(action: &'static str, path: &Path) -> impl Fn(std::io::Error) -> StoreError {
        move |error| StoreError::Io { action, path: path.into(), error: Arc::new(error) }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Failure {
        Failure::script(error.to_string())
    }
}

/// The folders that this process has open, so that all its threads share one journal for each.
static OPEN_FOLDERS: Mutex<BTreeMap<PathBuf, OpenFolder>> = Mutex::new(BTreeMap::new());

struct OpenFolder {
    folder: Arc<Folder>,
    users: usize,
    writers: Vec<JoinHandle<()>>,
}

/// The stores of one game on one server. When the last handle to them is dropped, what is left is written out.
pub struct Stores {
    key: PathBuf,
    folder: Arc<Folder>,
}

impl Stores {
    /// Makes the folder if need be, and recovers what a killed process left in it.
    pub fn open(place: Place) -> Result<Stores, StoreError> {
        let path = place.folder();
        let unusable = StoreError::io("keep stores in", &path);
        disk::create_folder(&path).map_err(&unusable)?;
        let key = path.canonicalize().map_err(&unusable)?;
        let mut open_folders = lock(&OPEN_FOLDERS);
        if let Some(open) = open_folders.get_mut(&key) {
            open.users += 1;
            return Ok(Stores { key, folder: open.folder.clone() });
        }
        let folder = Arc::new(Folder::open(place)?);
        let writers = folder.start_writers().map_err(&unusable)?;
        open_folders.insert(key.clone(), OpenFolder { folder: folder.clone(), users: 1, writers });
        Ok(Stores { key, folder })
    }

    /// Recovers what a killed process left, if anything, so that [`Stores::open`] will be quick. A failure is left for
    /// that to report.
    pub(crate) fn recover(place: Place) {
        if claims::has_journal(&place.folder()) {
            let _ = Stores::open(place);
        }
    }

    /// Takes an account's store. Other bots are refused until it is dropped, and other processes until this one has
    /// closed all of these stores.
    pub fn claim(&self, account: &str) -> Result<Store, StoreError> {
        let name = place::file_name(account);
        self.folder.claim(&name)?;
        Ok(Store { stores: self.clone(), account: account.into(), name })
    }

    /// Fails if any change could not be written. Whoever goes on from there risks losing more.
    pub fn check(&self) -> Result<(), StoreError> {
        self.folder.check()
    }

    /// Waits until every change so far is in its store's file.
    pub fn flush(&self) -> Result<(), StoreError> {
        self.folder.write_files(usize::MAX);
        self.check()
    }
}

impl Clone for Stores {
    fn clone(&self) -> Stores {
        if let Some(open) = lock(&OPEN_FOLDERS).get_mut(&self.key) {
            open.users += 1;
        }
        Stores { key: self.key.clone(), folder: self.folder.clone() }
    }
}

impl Drop for Stores {
    fn drop(&mut self) {
        // The list stays locked to the end, or a thread that opened the folder meanwhile would take this process's
        // claims for another's.
        let mut open_folders = lock(&OPEN_FOLDERS);
        let Some(open) = open_folders.get_mut(&self.key) else { return };
        open.users -= 1;
        if open.users == 0 {
            self.folder.close(std::mem::take(&mut open.writers));
            open_folders.remove(&self.key);
        }
    }
}

/// One account's store.
pub struct Store {
    stores: Stores,
    account: String,
    /// Of its file.
    name: String,
}

impl Store {
    /// What the store holds now. It is empty if the account has none yet.
    pub fn read(&self) -> Result<Table, StoreError> {
        self.stores.folder.read(&self.account, &self.name)
    }

    /// Replaces all that the store holds. It does not wait for the disk; [`Stores::flush`] does.
    pub fn replace(&self, data: &Table) -> Result<(), StoreError> {
        self.save(Arc::new(Snapshot::of(data)?));
        self.stores.check()
    }

    pub(crate) fn save(&self, snapshot: Arc<Snapshot>) {
        self.stores.folder.save(&self.name, snapshot);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.stores.folder.release(&self.name);
    }
}
