//! Reading the user's data files.

use std::io;
use std::path::Path;

use crate::model::read_within;

/// A whole file. One of over `most` bytes fails with [`io::ErrorKind::FileTooLarge`].
pub(crate) fn read_at_most(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over {} MiB", most >> 20));
    let file = std::fs::File::open(path)?;
    if file.metadata()?.len() > most {
        return Err(too_large());
    }
    // A pipe or a device states no size.
    read_within(file, most as usize)?.ok_or_else(too_large)
}

#[test]
fn a_file_may_fill_its_limit_but_not_pass_it() {
    let path = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"));
    let whole = std::fs::read(path).unwrap();
    let size = whole.len() as u64;
    assert_eq!(read_at_most(path, size).unwrap(), whole);
    assert_eq!(read_at_most(path, size - 1).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
}
