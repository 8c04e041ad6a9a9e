//! Keeps two processes from one store, with two descriptors however many stores there are.
//!
//! Each process holds the lock on a file of its own, which the system frees however the process ends. It writes the
//! stores that it opens in a list that all share. A claim counts for as long as its maker's file is locked.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{StoreError, disk, journal};

/// The folder, beside the stores, for the list, the locks and the journals.
const WORK_FOLDER: &str = ".sockbot";

pub(super) struct Claims {
    /// That of the stores.
    folder: PathBuf,
    /// Lines of a process's name and a store's. It is read and written only under its lock.
    list: File,
    /// How much of the list has been read.
    offset: u64,
    /// The latest claims of other processes, by store.
    owners: FxHashMap<String, String>,
    /// The process's id, and a random part because ids are used again.
    own_name: String,
    own_lock: Option<File>,
}

/// Whether any process, running or gone, has a journal for the stores in `folder`.
pub(super) fn has_journal(folder: &Path) -> bool {
    let mut files = folder.join(WORK_FOLDER).read_dir().into_iter().flatten().flatten();
    files.any(|file| file.path().extension().is_some_and(|extension| extension == "journal"))
}

impl Claims {
    /// Joins the processes that use `folder`, after clearing up for any that are gone.
    pub fn join(folder: &Path) -> Result<Claims, StoreError> {
        let work_folder = folder.join(WORK_FOLDER);
        let unusable = StoreError::io("keep stores in", folder);
        disk::create_folder(&work_folder).map_err(&unusable)?;
        let mut claims = Claims {
            folder: folder.into(),
            list: disk::private_file().open(work_folder.join("claims")).map_err(&unusable)?,
            offset: 0,
            owners: FxHashMap::default(),
            own_name: format!("{}-{:016x}", std::process::id(), fastrand::u64(..)),
            own_lock: None,
        };
        claims.locked(|claims| {
            let mut is_alone = true;
            for entry in work_folder.read_dir().map_err(&unusable)? {
                let name = entry.map_err(&unusable)?.file_name();
                if let Some(process) = name.to_string_lossy().strip_suffix(".lock") {
                    is_alone &= claims.clear_up_after(process)?;
                }
            }
            if is_alone {
                claims.list.set_len(0).map_err(&unusable)?;
            }
            let own_lock = disk::private_file().open(claims.file_of(&claims.own_name, "lock")).map_err(&unusable)?;
            own_lock.lock().map_err(&unusable)?;
            claims.own_lock = Some(own_lock);
            Ok(())
        })?;
        Ok(claims)
    }

    fn file_of(&self, process: &str, extension: &str) -> PathBuf {
        self.folder.join(WORK_FOLDER).join(format!("{process}.{extension}"))
    }

    pub fn journal_path(&self) -> PathBuf {
        self.file_of(&self.own_name, "journal")
    }

    fn locked(&mut self, work: impl FnOnce(&mut Claims) -> Result<(), StoreError>) -> Result<(), StoreError> {
        self.list.lock().map_err(StoreError::io("lock", &self.folder))?;
        let outcome = work(self);
        outcome.and(self.list.unlock().map_err(StoreError::io("unlock", &self.folder)))
    }

    /// If a process is gone, recovers its journal and removes its files. Returns whether it is gone.
    fn clear_up_after(&self, process: &str) -> Result<bool, StoreError> {
        let path = self.file_of(process, "lock");
        let lock = match File::options().read(true).write(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
            outcome => outcome.map_err(StoreError::io("read", &path))?,
        };
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(StoreError::io("lock", &path)(error)),
        }
        journal::recover(&self.file_of(process, "journal"), &self.folder)?;
        self.remove_files_of(process);
        Ok(true)
    }

    /// The lock's file goes last, as it is how the others are found.
    fn remove_files_of(&self, process: &str) {
        for extension in ["draft", "journal", "lock"] {
            let _ = std::fs::remove_file(self.file_of(process, extension));
        }
    }

    /// Reads what other processes have added to the list.
    fn catch_up(&mut self) -> io::Result<()> {
        let mut added = Vec::new();
        self.list.seek(SeekFrom::Start(self.offset))?;
        self.offset += self.list.read_to_end(&mut added)? as u64;
        for (process, store) in String::from_utf8_lossy(&added).lines().filter_map(|line| line.split_once(' ')) {
            if process != self.own_name {
                self.owners.insert(store.into(), process.into());
            }
        }
        Ok(())
    }

    /// Makes the store of that file name this process's, until it [leaves](Claims::leave).
    pub fn claim(&mut self, name: &str) -> Result<(), StoreError> {
        let path = self.folder.join(name);
        self.locked(|claims| {
            claims.catch_up().map_err(StoreError::io("lock", &path))?;
            if let Some(owner) = claims.owners.get(name)
                && !claims.clear_up_after(owner)?
            {
                let process = owner.split('-').next().unwrap_or_default().into();
                return Err(StoreError::OtherProcess { path: path.clone(), process });
            }
            // The line break comes first, so that a line which a full disk cut short does not spoil this one.
            let line = format!("\n{} {name}", claims.own_name);
            claims.list.write_all(line.as_bytes()).map_err(StoreError::io("lock", &path))
        })
    }

    /// Gives up all claims. A journal that is still needed is left for the next process.
    pub fn leave(&mut self, is_all_written: bool) {
        if is_all_written {
            self.remove_files_of(&self.own_name);
        }
        self.own_lock = None;
    }
}
