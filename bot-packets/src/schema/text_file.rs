//! How every text file of the user's is read: as UTF-8, or as UTF-16 if its byte order mark says so. Lines end in `\n`.

use std::io;
use std::path::Path;

pub(super) const BACKSLASH_ADVICE: &str =
    "in double quotes `\\` starts an escape, so write a path with `/` or in single quotes";

/// Reads a whole file. Bytes that are not text are an error, which names their line.
pub fn read(path: &Path) -> io::Result<String> {
    // As from "bots\test.lua" in TOML.
    if path.to_string_lossy().contains(char::is_control) {
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, BACKSLASH_ADVICE));
    }
    let (text, is_damaged) = decode(&std::fs::read(path)?);
    let Some(at) = is_damaged.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten() else { return Ok(text) };
    let line = text[..at].matches('\n').count() + 1;
    Err(io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8; save the file as UTF-8")))
}

/// For a file whose comments may be in any encoding.
pub fn decode_lossy(bytes: &[u8]) -> String {
    decode(bytes).0
}

fn decode(bytes: &[u8]) -> (String, bool) {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    (text.replace("\r\n", "\n").replace('\r', "\n"), is_damaged)
}
