//! The wording of translated text, from a language file of the user's.

use std::io;
use std::path::Path;

use bot_packets::text_file;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::SetupError;
use crate::model::read_within;

/// The game's own files have under 1 MiB.
const LARGEST_FILE: usize = 32 << 20;
/// The only language that a client's jar holds.
const ENGLISH: &str = "en_us";

/// The wording of the keys that matter to a bot, for when the user names no file.
const BUILT_IN: &[(&str, &str)] = &[
    ("chat.type.text", "<%s> %s"),
    ("chat.type.announcement", "[%s] %s"),
    ("chat.type.emote", "* %s %s"),
    ("chat.square_brackets", "[%s]"),
    ("commands.message.display.incoming", "%s whispers to you: %s"),
    ("commands.message.display.outgoing", "You whisper to %s: %s"),
    ("gui.ok", "Ok"),
    ("gui.yes", "Yes"),
    ("gui.no", "No"),
    ("gui.cancel", "Cancel"),
    ("multiplayer.player.joined", "%s joined the game"),
    ("multiplayer.player.left", "%s left the game"),
    ("multiplayer.disconnect.banned", "You are banned from this server"),
    ("multiplayer.disconnect.banned.reason", "You are banned from this server: %s"),
    ("multiplayer.disconnect.duplicate_login", "You logged in from another location"),
    ("multiplayer.disconnect.flying", "Flying is not enabled on this server"),
    ("multiplayer.disconnect.incompatible", "Incompatible client! Please use %s"),
    ("multiplayer.disconnect.kicked", "Kicked by an operator"),
    ("multiplayer.disconnect.not_whitelisted", "You are not white-listed on this server"),
    ("multiplayer.disconnect.outdated_client", "Outdated client! Please use %s"),
    ("multiplayer.disconnect.outdated_server", "Outdated server! I'm still on %s"),
    ("multiplayer.disconnect.server_full", "The server is full"),
    ("multiplayer.disconnect.server_shutdown", "Server closed"),
    ("disconnect.spam", "Kicked for spamming"),
    ("disconnect.timeout", "Timed out"),
];

type Wordings = FxHashMap<String, String>;

/// By default it has only the built-in English.
#[derive(Default)]
pub struct Language(Wordings);

impl Language {
    /// Reads a `.json` or `.lang` file, or the one for `locale` in a client's jar or a resource pack. An empty path
    /// names none.
    pub fn read(path: &str, locale: &str) -> Result<Language, SetupError> {
        if path.is_empty() {
            return Ok(Language::default());
        }
        let wordings = read_text(Path::new(path), locale).and_then(|text| parse(&text));
        wordings.map(Language).map_err(SetupError::io(format!("cannot read the language_file {path}")))
    }

    pub fn wording(&self, key: &str) -> Option<&str> {
        let built_in = || BUILT_IN.iter().find(|(known, _)| *known == key).map(|&(_, wording)| wording);
        self.0.get(key).map(String::as_str).or_else(built_in)
    }
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn too_large() -> io::Error {
    invalid(format!("a language file can have at most {} MiB", LARGEST_FILE >> 20))
}

fn read_text(path: &Path, locale: &str) -> io::Result<String> {
    let extension = path.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("jar") || extension.eq_ignore_ascii_case("zip") {
        return read_archive(path, locale);
    }
    // `text_file` says better what is wrong with a path.
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE as u64) {
        return Err(too_large());
    }
    text_file::read(path)
}

fn read_archive(path: &Path, locale: &str) -> io::Result<String> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(std::fs::File::open(path)?))?;
    // Before 1.11 the names have capitals, as in `en_US.lang`.
    let position_of = |locale: &str| {
        let wanted = ["json", "lang"].map(|form| format!("assets/minecraft/lang/{locale}.{form}"));
        archive.file_names_raw().position(|name| wanted.iter().any(|it| it.as_bytes().eq_ignore_ascii_case(name)))
    };
    let Some(position) = position_of(locale).or_else(|| position_of(ENGLISH)) else {
        return Err(invalid(format!("it has no assets/minecraft/lang/{locale}.json; is it a client's jar?")));
    };
    let bytes = read_within(archive.by_index(position)?, LARGEST_FILE)?.ok_or_else(too_large)?;
    Ok(text_file::decode_lossy(&bytes))
}

/// The launcher keeps these files under names that are hashes, so the form is told from the text.
fn parse(text: &str) -> io::Result<Wordings> {
    let wordings = if text.trim_start().starts_with('{') { parse_json(text)? } else { parse_lang(text) };
    if !wordings.keys().any(|key| key.contains('.')) {
        return Err(invalid("it holds no translations; it should be like the game's en_us.json or en_US.lang"));
    }
    Ok(wordings)
}

fn parse_json(text: &str) -> io::Result<Wordings> {
    let members: serde_json::Map<String, Json> = serde_json::from_str(text)?;
    Ok(members.into_iter().filter_map(|(key, wording)| Some((key, wording.as_str()?.into()))).collect())
}

/// Before 1.13, a line is `key=wording`, and others are passed over.
fn parse_lang(text: &str) -> Wordings {
    let lines = text.lines().map(str::trim_start).filter(|line| !line.starts_with('#'));
    let pairs = lines.filter_map(|line| line.split_once('=')).map(|(key, wording)| match key.strip_suffix(' ') {
        Some(key) => (key.trim_end(), wording.trim_start()),
        None => (key, wording),
    });
    pairs.filter(|(key, _)| !key.contains([' ', '<'])).map(|(key, wording)| (key.into(), wording.into())).collect()
}
