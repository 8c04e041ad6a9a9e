//! Reading the user's files, and writing results whole or not at all.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::Error;

pub fn read_text(path: &Path) -> Result<String, Error> {
    bot_packets::text_file::read(path).map_err(Error::io(format!("cannot read {}", path.display())))
}

pub fn create_folder(path: &Path) -> Result<(), Error> {
    std::fs::create_dir_all(path).map_err(Error::io(format!("cannot create {}", path.display())))
}

fn temporary_beside(path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    // Made as any other file, so that it gets the usual permissions.
    tempfile::Builder::new().make_in(path.with_file_name("."), |path| std::fs::File::create_new(path))
}

/// Whether a path only names something that the process has open, as `/dev/stdout` does.
pub fn is_descriptor(path: &Path) -> bool {
    path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"))
}

/// The file to replace, behind any link. `None` for a device or pipe, such as `/dev/stdout`, which is written in place.
fn destination(path: &Path) -> Option<PathBuf> {
    let is_stream = is_descriptor(path) || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    let behind_link = || path.read_link().map_or(path.into(), |target| path.with_file_name(target));
    (!is_stream).then(|| path.canonicalize().unwrap_or_else(|_| behind_link()))
}

fn unwritable(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    Error::io(format!("cannot write {}", path.display()))
}

/// Finds out before a long run, not after it, that its result has nowhere to go.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    if path.is_dir() {
        return Err(unwritable(path)(std::io::ErrorKind::IsADirectory.into()));
    }
    let Some(file) = destination(path) else { return Ok(()) };
    temporary_beside(&file).map(drop).map_err(unwritable(path))
}

/// Removes what an earlier run left at `path`, if it could be taken for a result: JSON, XML or HTML.
///
/// Where that is not allowed, [`check_writable`] refuses the run and says why.
pub fn discard_result(path: &Path) {
    let Some(file) = destination(path) else { return };
    let mut start = Vec::new();
    let read = std::fs::File::open(&file).and_then(|file| file.take(64).read_to_end(&mut start));
    if read.is_ok() && matches!(start.trim_ascii_start().first(), Some(b'{' | b'<')) {
        let _ = std::fs::remove_file(&file).or_else(|_| std::fs::write(&file, ""));
    }
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

pub fn write_whole(path: &Path, contents: &[u8]) -> Result<(), Error> {
    write_together([(path.into(), contents)])
}

/// No file takes its place until all are on disk.
pub fn write_together<'a>(files: impl IntoIterator<Item = (PathBuf, &'a [u8])>) -> Result<(), Error> {
    let mut drafts = Vec::new();
    for (path, contents) in files {
        let mut write = || {
            let Some(file) = destination(&path) else { return std::fs::write(&path, contents) };
            let (mut draft, draft_path) = temporary_beside(&file)?.into_parts();
            drafts.push((draft_path, file));
            draft.write_all(contents).and_then(|()| draft.sync_all())
        };
        write().map_err(unwritable(&path))?;
    }
    drafts.into_iter().try_for_each(|(draft, file)| draft.persist(&file).map_err(|it| unwritable(&file)(it.error)))
}
