//! Files that hold what other users of the machine must not read. On Windows a file takes its folder's access.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

/// Opens a file for writing, and leaves what it holds. One that has to be created is its owner's alone.
pub fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}

/// Takes all access to a file away from others. Devices, pipes and whatever `/dev/stdout` leads to are left alone.
pub fn restrict(path: &Path) -> io::Result<()> {
    if crate::files::is_descriptor(path) || !path.is_file() {
        return Ok(());
    }
    #[cfg(unix)]
    std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}
