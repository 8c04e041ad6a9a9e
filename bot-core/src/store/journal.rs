//! One process's changes that have yet to reach the stores' own files.
//!
//! Beside each change, the journal notes what the store's file held. If the file holds anything else after a crash,
//! someone has edited it since, and the edit wins.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::snapshot::{take_array, take_counted};
use super::{Snapshot, StoreError, disk, print};

const HEADER: &[u8] = b"sockbot journal 1\n";
/// The journal is written afresh once it is this much over four times its size when that was last done.
const SLACK: usize = 16 << 20;

/// A store's contents at one time. Later ones have higher numbers.
#[derive(Clone)]
pub(super) struct Version {
    pub number: u64,
    pub snapshot: Arc<Snapshot>,
}

impl Version {
    pub fn text(&self) -> io::Result<String> {
        Ok(print::file_text(&self.snapshot.to_table().ok_or(io::ErrorKind::InvalidData)?))
    }
}

/// Says that a file with this [stamp](disk::stamp) holds the version of this number.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub number: u64,
    pub stamp: u64,
}

pub(super) enum Record {
    Changed(Version),
    FileHolds(Mark),
    /// The file is about to be replaced, so a crash may leave either.
    FileWillHold(Mark),
}

/// What the records about one store come to. They are written by two threads, so older ones may come later.
#[derive(Default)]
struct Entry {
    newest: Option<Version>,
    file: Option<Mark>,
    next_file: Option<Mark>,
}

impl Entry {
    fn apply(&mut self, record: Record) {
        match record {
            Record::Changed(version) => self.newest = Some(version),
            Record::FileHolds(mark) if self.file.is_none_or(|it| it.number <= mark.number) => self.file = Some(mark),
            Record::FileHolds(_) => {}
            Record::FileWillHold(mark) => self.next_file = Some(mark),
        }
        if let Some(file) = self.file {
            self.newest.take_if(|newest| newest.number <= file.number);
            self.next_file.take_if(|next| next.number <= file.number);
        }
    }

    fn records(&self) -> impl Iterator<Item = Record> {
        let file = self.file.map(Record::FileHolds);
        let next_file = self.next_file.map(Record::FileWillHold);
        [file, next_file, self.newest.clone().map(Record::Changed)].into_iter().flatten()
    }
}

pub(super) struct Journal {
    path: PathBuf,
    /// Made with the first record. It is dropped after a failed write, which may have left half a record.
    file: Option<Arc<File>>,
    /// By the name of the store's file.
    entries: BTreeMap<String, Entry>,
    size: usize,
    size_when_fresh: usize,
    is_synced: bool,
}

impl Journal {
    pub fn new(path: PathBuf) -> Journal {
        Journal { path, file: None, entries: BTreeMap::new(), size: 0, size_when_fresh: 0, is_synced: true }
    }

    /// Adds records in one write. From then on they outlast the process.
    pub fn append(&mut self, records: impl IntoIterator<Item = (String, Record)>) -> Result<(), StoreError> {
        let mut bytes = Vec::new();
        for (name, record) in records {
            encode(&name, &record, &mut bytes);
            self.entries.entry(name).or_default().apply(record);
        }
        self.size += bytes.len();
        self.is_synced = false;
        let outcome = match self.file.take() {
            Some(file) if self.size < 4 * self.size_when_fresh + SLACK => (&*file).write_all(&bytes).map(|()| file),
            _ => self.write_afresh(),
        };
        self.file = Some(outcome.map_err(StoreError::io("save", &self.path))?);
        Ok(())
    }

    fn write_afresh(&mut self) -> io::Result<Arc<File>> {
        let mut bytes = HEADER.to_vec();
        for (name, entry) in &self.entries {
            for record in entry.records() {
                encode(name, &record, &mut bytes);
            }
        }
        disk::replace(&self.path, &bytes)?;
        self.size = bytes.len();
        self.size_when_fresh = bytes.len();
        File::options().append(true).open(&self.path).map(Arc::new)
    }

    /// The file, if it has records that a power cut could lose. The caller syncs it, without holding up new ones.
    pub fn take_unsynced(&mut self) -> Option<Arc<File>> {
        let was_synced = std::mem::replace(&mut self.is_synced, true);
        self.file.clone().filter(|_| !was_synced)
    }
}

/// A record is its length, its bytes and their checksum.
fn encode(name: &str, record: &Record, out: &mut Vec<u8>) {
    let (kind, number, payload) = match record {
        Record::Changed(version) => (b'c', version.number, &version.snapshot.bytes[..]),
        Record::FileHolds(mark) => (b'h', mark.number, &mark.stamp.to_le_bytes()[..]),
        Record::FileWillHold(mark) => (b'w', mark.number, &mark.stamp.to_le_bytes()[..]),
    };
    let name_length = (name.len() as u32).to_le_bytes();
    let body = [&[kind][..], &number.to_le_bytes(), &name_length, name.as_bytes(), payload].concat();
    out.extend_from_slice(&(body.len() as u32).to_le_bytes());
    out.extend_from_slice(&body);
    out.extend_from_slice(&disk::checksum(&body).to_le_bytes());
}

/// `None` at the end, or at a record that a crash has cut short.
fn decode(bytes: &mut &[u8]) -> Option<(String, Record)> {
    let mut body = take_counted(bytes)?;
    if take_array(bytes)? != disk::checksum(body).to_le_bytes() {
        return None;
    }
    let [kind] = take_array(&mut body)?;
    let number = u64::from_le_bytes(take_array(&mut body)?);
    let name = str::from_utf8(take_counted(&mut body)?).ok().filter(|name| !name.contains(['/', '\\', ':']))?;
    let record = match kind {
        b'c' => Record::Changed(Version { number, snapshot: Arc::new(Snapshot::from_bytes(body.into())) }),
        b'h' => Record::FileHolds(Mark { number, stamp: u64::from_le_bytes(take_array(&mut body)?) }),
        b'w' => Record::FileWillHold(Mark { number, stamp: u64::from_le_bytes(take_array(&mut body)?) }),
        _ => return None,
    };
    Some((name.into(), record))
}

/// Brings the files in `folder` up to date from the journal of a process that is gone. It is safe to do again.
pub(super) fn recover(journal: &Path, folder: &Path) -> Result<(), StoreError> {
    let Some(bytes) = disk::read(journal).map_err(StoreError::io("read", journal))? else { return Ok(()) };
    let unknown = || StoreError::Damaged { path: journal.into(), why: "it is not a journal of this version".into() };
    let mut rest = bytes.strip_prefix(HEADER).ok_or_else(unknown)?;
    let mut entries = BTreeMap::<String, Entry>::new();
    while let Some((name, record)) = decode(&mut rest) {
        entries.entry(name).or_default().apply(record);
    }
    let entries: Vec<_> = entries.into_iter().collect();
    let outcomes = disk::in_parallel(&entries, |(name, entry)| {
        let path = folder.join(name);
        recover_file(&path, entry).map_err(StoreError::io("save", &path))
    });
    disk::sync_folder(folder);
    outcomes.into_iter().collect()
}

fn recover_file(path: &Path, entry: &Entry) -> io::Result<()> {
    let Some(newest) = &entry.newest else { return Ok(()) };
    let stamp = disk::stamp(disk::read(path)?.as_deref());
    let text = newest.text()?;
    match [entry.next_file, entry.file].into_iter().flatten().find(|mark| mark.stamp == stamp) {
        Some(mark) if mark.number < newest.number => disk::replace(path, text.as_bytes())?,
        None if stamp != disk::stamp(Some(text.as_bytes())) => tracing::warn!(
            "{} was edited after sockbot was killed; it stays as it is, without that run's last changes",
            path.display()
        ),
        _ => {}
    }
    Ok(())
}
