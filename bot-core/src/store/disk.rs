//! Files that only their owner can read, and that a crash leaves whole.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{ErrorKind, Result, Write};
use std::path::Path;

/// A disk commits many files at once about as quickly as one, if they are all waiting.
const PARALLEL_WRITES: usize = 32;

pub(crate) fn checksum(bytes: &[u8]) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum()
}

/// Tells one text of a file from another, to notice an edit. A missing file has its own.
pub(super) fn stamp(text: Option<&[u8]>) -> u64 {
    text.map_or(u64::MAX, |text| (text.len() as u64) << 32 | u64::from(checksum(text)))
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options that open a file for reading and writing, and make it if need be.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true);
    options
}

#[cfg(unix)]
pub(crate) fn make_private(path: &Path) -> Result<()> {
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
}

#[cfg(not(unix))]
pub(crate) fn make_private(_: &Path) -> Result<()> {
    Ok(())
}

/// `None` if there is no such file. A name that is too long for the system is that of none.
pub(crate) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A crash at any point leaves the old file or the new one.
pub(crate) fn replace(path: &Path, text: &[u8]) -> Result<()> {
    // A fixed name, so that crashes leave no growing litter.
    let draft = path.with_extension("draft");
    let write = || {
        let mut file = private_file().truncate(true).open(&draft)?;
        file.write_all(text)?;
        file.sync_data()?;
        drop(file);
        std::fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(std::fs::remove_file(&draft)))
}

/// Makes the renames in a folder last through a power cut, where the system has a way to.
pub(crate) fn sync_folder(path: &Path) {
    let _ = File::open(path).and_then(|folder| folder.sync_all());
}

/// Calls `write` for each job, on several threads, and returns the results in order.
pub(super) fn in_parallel<T: Sync, R: Send>(jobs: &[T], write: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let write_all = |share: &[T]| share.iter().map(&write).collect::<Vec<R>>();
    if jobs.len() <= 1 {
        return write_all(jobs);
    }
    std::thread::scope(|scope| {
        let shares = jobs.chunks(jobs.len().div_ceil(PARALLEL_WRITES));
        let start = |share| std::thread::Builder::new().spawn_scoped(scope, move || write_all(share));
        let threads: Vec<_> = shares.map(|share| (share, start(share))).collect();
        let mut results = Vec::new();
        for (share, thread) in threads {
            results.extend(match thread {
                Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                Err(_) => write_all(share),
            });
        }
        results
    })
}
