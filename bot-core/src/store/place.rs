//! Where a store's file is: `ROOT/GAME/SERVER/ACCOUNT.lua`. The names are the same on every system, so that stores can
//! be moved.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use bot_packets::Protocol;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::disk::checksum;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
const ESCAPED_IN_FOLDERS: &AsciiSet = &ESCAPED.remove(b'.');
/// File systems take 255 bytes, and a name needs room for a checksum and an extension.
const LONGEST_NAME: usize = 200;

/// A game on a server, within a folder of stores.
#[derive(Debug, Clone)]
pub struct Place {
    game_folder: PathBuf,
    server: String,
    /// Where version 0.1.0 kept the game's stores, for all servers alike.
    unassigned_folder: PathBuf,
}

impl Place {
    /// `game` and `server` are the names of folders.
    pub fn new(root: &Path, game: &str, server: &str) -> Place {
        Place { game_folder: root.join(game), server: server.into(), unassigned_folder: root.join(game) }
    }

    /// That of a protocol and a server. `port` is `None` if the user named none and an SRV record gave it.
    pub fn of(root: &Path, protocol: &Protocol, host: &str, port: Option<u16>) -> Place {
        let server = server_name(host, port);
        if let Some(game) = &protocol.manifest.name {
            return Place::new(root, game, &server);
        }
        // A user's protocol goes by its folder's name, however the path to it was written.
        let path = Path::new(&protocol.name);
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let folder = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let game = format!("custom-{}", distinct(&name, ESCAPED_IN_FOLDERS));
        Place { unassigned_folder: root.join("custom"), ..Place::new(root, &game, &server) }
    }

    pub(super) fn folder(&self) -> PathBuf {
        self.game_folder.join(&self.server)
    }

    /// The file that version 0.1.0 would have written for an account.
    pub(super) fn unassigned_file(&self, account: &str) -> PathBuf {
        let name = utf8_percent_encode(account, ESCAPED);
        self.unassigned_folder.join(format!("{}{name}.lua", device_guard(account)))
    }

    /// The game's folders for other servers.
    pub(super) fn other_servers(&self) -> Vec<PathBuf> {
        let entries = self.game_folder.read_dir().into_iter().flatten().flatten();
        let others = entries.filter(|it| it.file_name() != *self.server && it.file_type().is_ok_and(|it| it.is_dir()));
        others.map(|entry| entry.path()).collect()
    }

    /// The size of an account's file, or 0. It neither makes nor locks anything.
    pub(crate) fn file_size(&self, account: &str) -> u64 {
        let own = self.folder().join(file_name(account));
        own.metadata().or_else(|_| self.unassigned_file(account).metadata()).map_or(0, |file| file.len())
    }
}

/// One name for all the ways of writing a host. A port that came from an SRV record is left out, as it may change.
fn server_name(host: &str, port: Option<u16>) -> String {
    let host = host.trim_end_matches('.').to_lowercase();
    let host = match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().to_string(),
        Err(_) if host == "localhost" => "127.0.0.1".into(),
        Err(_) => host,
    };
    let host = distinct(&host, ESCAPED_IN_FOLDERS);
    port.map_or_else(|| format!("{host}_srv"), |port| format!("{host}_{port}"))
}

pub(super) fn file_name(account: &str) -> String {
    format!("{}.lua", distinct(account, ESCAPED))
}

/// A name that no other text has, even on a file system that ignores case.
fn distinct(text: &str, escaped: &'static AsciiSet) -> String {
    let mut name = format!("{}{}", device_guard(text), utf8_percent_encode(text, escaped));
    if name.len() > LONGEST_NAME || text.contains(|it: char| it.is_ascii_uppercase()) {
        name.truncate(LONGEST_NAME);
        name += &format!("+{:08x}", checksum(text.as_bytes()));
    }
    name
}

/// Windows takes some names for devices, whatever their extension.
fn device_guard(name: &str) -> &'static str {
    match name.split('.').next().unwrap_or_default().to_ascii_lowercase().as_bytes() {
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9'] => "+",
        _ => "",
    }
}

#[test]
fn any_account_has_a_file_of_its_own() {
    let names = ["ann_1", "../zoë", "con", "+con", "com1", "com10"].map(file_name);
    assert_eq!(names, ["ann_1.lua", "%2E%2E%2Fzo%C3%AB.lua", "+con.lua", "%2Bcon.lua", "+com1.lua", "com10.lua"]);
    let long = "é".repeat(99);
    let alike = ["ann", "Ann", "ANN", &long, &format!("{long}x")].map(|it| file_name(it).to_lowercase());
    assert!(alike.iter().all(|name| name.len() < 250));
    assert_eq!(std::collections::BTreeSet::from(alike).len(), 5);
}

#[test]
fn a_server_has_one_name_however_it_is_written() {
    assert_eq!(server_name("Play.Example.test.", Some(7)), "play.example.test_7");
    assert_eq!(server_name("play.example.test", None), "play.example.test_srv");
    assert_eq!(server_name("LocalHost", Some(7)), server_name("::ffff:127.0.0.1", Some(7)));
    assert_eq!(server_name("FD00:0::1", Some(7)), "fd00%3A%3A1_7");
}
