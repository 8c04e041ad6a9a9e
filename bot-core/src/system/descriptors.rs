//! Makes room in the process for thousands of sockets.

use crate::SetupError;

/// Raises the open-file limit as far as it goes, and returns it. `expected` sockets can then be opened without a pause.
pub(crate) fn make_room(expected: u64) -> Result<u64, SetupError> {
    let limit = rlimit::increase_nofile_limit(u64::MAX).map_err(SetupError::io("cannot raise the open-file limit"))?;
    grow_table(expected.min(limit.saturating_sub(1)));
    Ok(limit)
}

/// Linux doubles its table of descriptors as it fills. Once there are threads, each doubling stops the caller for some
/// 10 ms, which bots would measure as the server's delay. Holding a high descriptor for a moment grows it in one step.
#[cfg(target_os = "linux")]
fn grow_table(size: u64) {
    let _ = rustix::io::fcntl_dupfd_cloexec(std::io::stderr(), size as i32);
}

#[cfg(not(target_os = "linux"))]
fn grow_table(_: u64) {}

#[cfg(target_os = "linux")]
#[test]
fn the_table_is_grown_beforehand() {
    make_room(900).unwrap();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("FDSize:")).unwrap();
    assert!(size.trim().parse::<u64>().unwrap() > 900, "{size}");
}
