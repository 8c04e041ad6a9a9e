//! Reading the user's files, and writing results whole or not at all.

use std::io::Write;
use std::path::Path;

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

/// A device or pipe, such as `/dev/stdout`, is written in place.
fn is_stream(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Finds out before a long run, not after it, that its result has nowhere to go.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    let outcome = match path.is_dir() {
        true => Err(std::io::ErrorKind::IsADirectory.into()),
        false if is_stream(path) => Ok(()),
        false => temporary_beside(path).map(drop),
    };
    outcome.map_err(Error::io(format!("cannot write {}", path.display())))
}

pub fn write_whole(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let replace = || {
        let mut file = temporary_beside(path)?;
        file.write_all(contents).and_then(|()| file.as_file().sync_all())?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    let outcome = if is_stream(path) { std::fs::write(path, contents) } else { replace() };
    outcome.map_err(Error::io(format!("cannot write {}", path.display())))
}
