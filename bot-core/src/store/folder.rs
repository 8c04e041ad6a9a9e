//! One server's stores in this process, and the two threads that write them, so that a slow disk stalls no bot.
//!
//! One thread puts every change in the journal at once. The other replaces the stores' files, a few at a time.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::claims::Claims;
use super::journal::{Journal, Mark, Record, Version};
use super::{Place, Snapshot, StoreError, Table, disk, parse};
use crate::system::lock;

/// A larger store goes straight to its file, as copying it to the journal first would be no quicker.
const LARGEST_JOURNALED: usize = 256 << 10;
/// Lets the changes of many bots gather, to be written together.
const JOURNAL_PAUSE: Duration = Duration::from_millis(20);
/// With the next, keeps the disk free for other work while thousands of stores change.
const FILE_PAUSE: Duration = Duration::from_millis(100);
const FILES_PER_ROUND: usize = 8;
/// How many bots are named for starting empty. The rest of a swarm would say the same.
const MAX_WARNINGS: usize = 3;

/// A store that this process has claimed.
#[derive(Default)]
struct Claimed {
    is_open: bool,
    has_been_read: bool,
    /// The newest version, until its file holds it.
    unwritten: Option<Version>,
    /// What its file held when it was opened, until the journal has been told.
    first_mark: Option<Mark>,
    /// Whether it is in [`State::behind`].
    is_queued: bool,
}

/// Stores go by the names of their files.
#[derive(Default)]
struct State {
    stores: FxHashMap<String, Claimed>,
    /// The number of the latest version of any store.
    last_number: u64,
    unjournaled: FxHashSet<String>,
    /// Those whose files are to be written, in turn.
    behind: VecDeque<String>,
    /// Those whose files cannot wait their turn, because they are not in the journal.
    urgent: FxHashSet<String>,
    failure: Option<StoreError>,
    is_closing: bool,
}

pub(super) struct Folder {
    place: Place,
    path: PathBuf,
    other_servers: Vec<PathBuf>,
    warnings: AtomicUsize,
    claims: Mutex<Claims>,
    journal: Mutex<Journal>,
    /// Never held while the disk is used.
    state: Mutex<State>,
    has_work: Condvar,
    /// Held while files are written, so that an older version cannot overtake a newer one.
    writing: Mutex<()>,
}

impl Folder {
    pub fn open(place: Place) -> Result<Folder, StoreError> {
        let path = place.folder();
        let claims = Claims::join(&path)?;
        Ok(Folder {
            other_servers: place.other_servers(),
            place,
            path,
            warnings: AtomicUsize::new(0),
            journal: Mutex::new(Journal::new(claims.journal_path())),
            claims: Mutex::new(claims),
            state: Mutex::default(),
            has_work: Condvar::new(),
            writing: Mutex::new(()),
        })
    }

    pub fn check(&self) -> Result<(), StoreError> {
        lock(&self.state).failure.clone().map_or(Ok(()), Err)
    }

    fn note(&self, outcome: Result<(), StoreError>) {
        if let Err(error) = outcome {
            lock(&self.state).failure.get_or_insert(error);
        }
    }

    pub fn claim(&self, name: &str) -> Result<(), StoreError> {
        let mut claims = lock(&self.claims);
        if !lock(&self.state).stores.contains_key(name) {
            claims.claim(name)?;
        }
        let mut state = lock(&self.state);
        let store = state.stores.entry(name.into()).or_default();
        if store.is_open {
            return Err(StoreError::OtherBot { path: self.path.join(name) });
        }
        store.is_open = true;
        Ok(())
    }

    pub fn release(&self, name: &str) {
        if let Some(store) = lock(&self.state).stores.get_mut(name) {
            store.is_open = false;
        }
    }

    pub fn read(&self, account: &str, name: &str) -> Result<Table, StoreError> {
        let unwritten = lock(&self.state).stores.get(name).and_then(|store| store.unwritten.clone());
        if let Some(data) = unwritten.and_then(|version| version.snapshot.to_table()) {
            return Ok(data);
        }
        let found = match read_file(self.path.join(name))? {
            None => self.take_over(account, name)?,
            found => found,
        };
        if found.is_none() {
            self.warn_of_other_servers(account, name);
        }
        let StoreFile { data, stamp } = found.unwrap_or(StoreFile { data: Table::default(), stamp: disk::stamp(None) });
        let state = &mut *lock(&self.state);
        let store = state.stores.entry(name.into()).or_default();
        store.has_been_read = true;
        store.first_mark = Some(Mark { number: state.last_number, stamp });
        Ok(data)
    }

    /// Moves a file of version 0.1.0, which belonged to no server, here. One that cannot be read stays where it is.
    fn take_over(&self, account: &str, name: &str) -> Result<Option<StoreFile>, StoreError> {
        let old_path = self.place.unassigned_file(account);
        let Some(file) = read_file(old_path.clone())? else { return Ok(None) };
        let path = self.path.join(name);
        match std::fs::rename(&old_path, &path) {
            // A process for another server was quicker.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            outcome => outcome.map_err(StoreError::io("move", &old_path))?,
        }
        // Only the file's owner can do this, and anyway the first change makes a new file.
        let _ = disk::make_private(&path);
        Ok(Some(file))
    }

    fn warn_of_other_servers(&self, account: &str, name: &str) {
        if self.warnings.load(Relaxed) >= MAX_WARNINGS {
            return;
        }
        let Some(other) = self.other_servers.iter().map(|it| it.join(name)).find(|it| it.exists()) else { return };
        let is_last = self.warnings.fetch_add(1, Relaxed) + 1 == MAX_WARNINGS;
        tracing::warn!(
            "{} starts with an empty store, though another server has one for that account; to go on from there, stop \
             the bot and copy {} to {}{}",
            account.escape_debug(),
            other.display(),
            self.path.display(),
            if is_last { " (further such accounts are not named)" } else { "" }
        );
    }

    pub fn save(&self, name: &str, snapshot: Arc<Snapshot>) {
        let state = &mut *lock(&self.state);
        let was_idle = state.unjournaled.is_empty() || state.behind.is_empty();
        let store = state.stores.entry(name.into()).or_default();
        // Without a note of what the file holds, a store that was never read could not be recovered from the journal.
        if snapshot.bytes.len() <= LARGEST_JOURNALED && store.has_been_read {
            state.unjournaled.insert(name.into());
        } else {
            state.urgent.insert(name.into());
        }
        state.last_number += 1;
        store.unwritten = Some(Version { number: state.last_number, snapshot });
        if !std::mem::replace(&mut store.is_queued, true) {
            state.behind.push_back(name.into());
        }
        if was_idle {
            self.has_work.notify_all();
        }
    }

    pub fn start_writers(self: &Arc<Folder>) -> io::Result<Vec<JoinHandle<()>>> {
        let start = |is_due: fn(&State) -> bool, work: fn(&Folder), pause| {
            let folder = self.clone();
            std::thread::Builder::new().name("stores".into()).spawn(move || folder.repeat(is_due, work, pause))
        };
        let journal = start(|state| !state.unjournaled.is_empty(), Folder::write_journal, JOURNAL_PAUSE)?;
        match start(|state| !state.behind.is_empty(), Folder::write_round, FILE_PAUSE) {
            Ok(files) => Ok(vec![journal, files]),
            Err(error) => {
                self.close(vec![journal]);
                Err(error)
            }
        }
    }

    /// Does `work` whenever it is due, with a pause after each time, until the folder closes.
    fn repeat(&self, is_due: fn(&State) -> bool, work: fn(&Folder), pause: Duration) {
        loop {
            let woken = self.has_work.wait_while(lock(&self.state), |state| !is_due(state) && !state.is_closing);
            if woken.unwrap_or_else(PoisonError::into_inner).is_closing {
                return;
            }
            work(self);
            drop(self.has_work.wait_timeout_while(lock(&self.state), pause, |state| !state.is_closing));
        }
    }

    fn write_journal(&self) {
        // The journal is locked first, so that changes reach it in the order in which they are taken.
        let mut journal = lock(&self.journal);
        let mut records = Vec::new();
        let mut state = lock(&self.state);
        for name in std::mem::take(&mut state.unjournaled) {
            let Some(store) = state.stores.get_mut(&name) else { continue };
            let small = store.unwritten.clone().filter(|it| it.snapshot.bytes.len() <= LARGEST_JOURNALED);
            let Some(version) = small else { continue };
            if let Some(mark) = store.first_mark.take() {
                records.push((name.clone(), Record::FileHolds(mark)));
            }
            records.push((name, Record::Changed(version)));
        }
        drop(state);
        if !records.is_empty() {
            self.note(journal.append(records));
        }
    }

    fn write_round(&self) {
        self.write_files(FILES_PER_ROUND);
        let unsynced = lock(&self.journal).take_unsynced();
        if let Some(file) = unsynced {
            self.note(file.sync_data().map_err(StoreError::io("save", &self.path)));
        }
    }

    /// Replaces the files that are urgent, and up to `most` others that are behind.
    pub fn write_files(&self, most: usize) {
        let _writing = lock(&self.writing);
        let jobs = self.take_jobs(most);
        if jobs.is_empty() {
            return;
        }
        let outcomes = disk::in_parallel(&jobs, |(name, version)| self.write_file(name, version));
        disk::sync_folder(&self.path);
        let mut written = Vec::new();
        for ((name, _), outcome) in jobs.iter().zip(outcomes) {
            self.note(outcome.map(|mark| written.push((name, mark))));
        }
        let records = written.iter().map(|&(name, mark)| (name.clone(), Record::FileHolds(mark)));
        let outcome = lock(&self.journal).append(records);
        self.note(outcome);
        let mut state = lock(&self.state);
        for (name, mark) in written {
            if let Some(store) = state.stores.get_mut(name) {
                store.unwritten.take_if(|version| version.number == mark.number);
            }
        }
    }

    fn take_jobs(&self, most: usize) -> Vec<(String, Version)> {
        let state = &mut *lock(&self.state);
        let mut names = std::mem::take(&mut state.urgent);
        for name in state.behind.drain(..most.min(state.behind.len())) {
            if let Some(store) = state.stores.get_mut(&name) {
                store.is_queued = false;
            }
            names.insert(name);
        }
        let job = |name: String| state.stores.get(&name)?.unwritten.clone().map(|version| (name, version));
        names.into_iter().filter_map(job).collect()
    }

    fn write_file(&self, name: &str, version: &Version) -> Result<Mark, StoreError> {
        let path = self.path.join(name);
        let text = version.text().map_err(StoreError::io("save", &path))?;
        let mark = Mark { number: version.number, stamp: disk::stamp(Some(text.as_bytes())) };
        // The file is worth writing even if the journal has failed.
        let noted = lock(&self.journal).append([(name.into(), Record::FileWillHold(mark))]);
        disk::replace(&path, text.as_bytes()).map_err(StoreError::io("save", &path))?;
        self.note(noted);
        Ok(mark)
    }

    /// Stops the threads, writes what is left, and lets other processes have the stores.
    pub fn close(&self, writers: Vec<JoinHandle<()>>) {
        lock(&self.state).is_closing = true;
        self.has_work.notify_all();
        for writer in writers {
            let _ = writer.join();
        }
        self.write_journal();
        self.write_files(usize::MAX);
        let is_all_written = lock(&self.state).stores.values().all(|store| store.unwritten.is_none());
        lock(&self.claims).leave(is_all_written);
    }
}

struct StoreFile {
    data: Table,
    stamp: u64,
}

fn read_file(path: PathBuf) -> Result<Option<StoreFile>, StoreError> {
    let Some(text) = disk::read(&path).map_err(StoreError::io("read", &path))? else { return Ok(None) };
    let data = parse::file_data(&text).map_err(|why| StoreError::Damaged { path, why })?;
    Ok(Some(StoreFile { data, stamp: disk::stamp(Some(&text)) }))
}
