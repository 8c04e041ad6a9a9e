//! The user's words for references such as `$67`, which point into the game client's text table.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::chat::plain;
use super::read_text;
use crate::SetupError;

/// The client's strings, which the server refers to by number.
#[derive(Debug, Default)]
pub struct Names(FxHashMap<u32, Box<str>>);

impl Names {
    /// Reads the client's file of them.
    pub fn read(path: &Path) -> Result<Names, SetupError> {
        let text = read_text(path).map_err(SetupError::io(format!("cannot read the names in {}", path.display())))?;
        Names::parse(&text).map_err(|error| SetupError::Setting(format!("{}:{error}", path.display())))
    }

    /// Lines of a number, a comma, semicolon or tab, and the name.
    pub fn parse(text: &str) -> Result<Names, String> {
        let mut names = FxHashMap::default();
        for (line_number, line) in (1..).zip(text.lines()) {
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            let (number, name) = line.split_once([',', ';', '\t']).unwrap_or_default();
            let Ok(number) = number.trim().trim_matches('"').trim_start_matches('$').parse() else {
                return Err(format!("{line_number}: write a number and a name, as in `67,Candle`"));
            };
            if name.contains(char::REPLACEMENT_CHARACTER) {
                return Err(format!("{line_number}: save the file as UTF-8"));
            }
            names.insert(number, name.trim().trim_matches('"').into());
        }
        Ok(Names(names))
    }

    /// Plain text. A reference that the table lacks stays as it is.
    pub fn resolve(&self, text: &str) -> String {
        let text = plain(text);
        let mut parts = text.split('$');
        let mut resolved = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part.trim_start_matches(|it: char| it.is_ascii_digit());
            match part[..part.len() - rest.len()].parse().ok().and_then(|number| self.0.get(&number)) {
                Some(name) => resolved.extend([&**name, rest]),
                None => resolved.extend(["$", part]),
            }
        }
        resolved
    }
}
