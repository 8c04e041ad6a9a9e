//! The file that keeps a signed-in account. Only its owner can read it, and a crash leaves it whole.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::certificate::Certificate;
use super::mojang::{AccessToken, Profile};
use crate::games::minecraft::causes;
use crate::store::disk;
use crate::{Failure, Outcome};

/// Windows reserves some names that a player can have, such as `aux`, unless they are part of a longer one.
const PREFIX: &str = "account-";
const EXTENSION: &str = ".json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_');
/// Longer than a renewal whose every request runs to its timeout.
const LOCK_PATIENCE: Duration = Duration::from_secs(120);
const LOCK_POLL: Duration = Duration::from_millis(20);

/// What the file holds. Not `Debug`, since that is secret.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub profile: Profile,
    pub client_id: String,
    /// The services that gave the tokens. They are sent to no others.
    pub issuers: Vec<String>,
    pub refresh_token: String,
    pub access_token: AccessToken,
    pub certificate: Option<Certificate>,
    pub pause: Option<Pause>,
}

/// A service has asked to be left alone. It is saved so that other runs respect it too.
#[derive(Serialize, Deserialize)]
pub(super) struct Pause {
    pub until: SystemTime,
    pub reason: String,
}

/// The folder that the setting `sign_in_folder` means.
pub(super) fn folder(setting: &str) -> io::Result<PathBuf> {
    if !setting.is_empty() {
        return Ok(setting.into());
    }
    let home = std::env::home_dir().ok_or_else(|| io::Error::other("there is no home folder; set sign_in_folder"))?;
    Ok(home.join(".sockbot").join("minecraft"))
}

/// A player's name as its file has it. Case does not count in Minecraft's names.
pub(super) fn key_of(name: &str) -> String {
    utf8_percent_encode(&name.to_lowercase(), ESCAPED).to_string()
}

/// The [keys](key_of) of the accounts in a folder.
pub(super) fn keys_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeSet::new()),
        entries => entries?,
    };
    let mut keys = BTreeSet::new();
    for entry in entries {
        let name = entry?.file_name();
        if let Some(key) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(EXTENSION)) {
            keys.insert(key.to_owned());
        }
    }
    Ok(keys)
}

pub(super) struct AccountFile {
    pub path: PathBuf,
}

impl AccountFile {
    pub fn new(folder: &Path, key: &str) -> AccountFile {
        AccountFile { path: folder.join(format!("{PREFIX}{key}{EXTENSION}")) }
    }

    /// Needs no lock, since the file is only ever replaced whole.
    pub fn read(&self) -> Outcome<Saved> {
        let signed_out = |what: &str| {
            let message = format!("{} {what}; run `sockbot login minecraft`", self.path.display());
            Failure::new(causes::SIGNED_OUT, message)
        };
        let text = disk::read(&self.path).map_err(|error| self.cannot("read", &error))?;
        let text = text.ok_or_else(|| signed_out("has been removed"))?;
        // A copy from another machine may have lost its mode. On a read-only disk that cannot be helped.
        let _ = disk::make_private(&self.path);
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
        // The parser's own message could quote a token.
        serde_json::from_slice(text).map_err(|error| signed_out(&format!("is damaged at line {}", error.line())))
    }

    /// Waits until no other thread or process has the file locked. That blocks, so it is not for a bot's thread.
    pub fn lock(&self) -> Outcome<Locked<'_>> {
        let lock = disk::private_file().open(self.path.with_extension("lock"));
        let lock = lock.map_err(|error| self.cannot("lock", &error))?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Locked { file: self, _lock: lock }),
                Err(TryLockError::Error(error)) => return Err(self.cannot("lock", &error)),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(LOCK_POLL),
                Err(TryLockError::WouldBlock) => return Err(self.cannot("lock", &"another run keeps it locked")),
            }
        }
    }

    fn cannot(&self, action: &str, why: &dyn std::fmt::Display) -> Failure {
        Failure::new(causes::SIGN_IN, format!("cannot {action} {}: {why}", self.path.display()))
    }
}

/// The right to change an account's file, until this is dropped.
pub(super) struct Locked<'a> {
    file: &'a AccountFile,
    _lock: File,
}

impl Locked<'_> {
    pub fn write(&self, saved: &Saved) -> Outcome {
        let path = &self.file.path;
        let text = serde_json::to_vec_pretty(saved).map_err(|error| self.file.cannot("write", &error))?;
        disk::replace(path, &text).map_err(|error| self.file.cannot("write", &error))?;
        if let Some(folder) = path.parent() {
            disk::sync_folder(folder);
        }
        Ok(())
    }
}
