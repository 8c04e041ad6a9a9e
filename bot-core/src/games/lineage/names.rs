//! The user's words for references such as `$67`, which point into the game client's text table.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::chat::plain;
use super::read_text;
use crate::SetupError;

#[derive(Debug, Default)]
pub struct Names(FxHashMap<u32, Box<str>>);

impl Names {
    pub fn read(path: &Path) -> Result<Names, SetupError> {
        let text = read_text(path).map_err(SetupError::io(format!("cannot read the names in {}", path.display())))?;
        Names::parse(&text).map_err(|error| SetupError::Setting(format!("{}:{error}", path.display())))
    }

    /// Lines of a number, a comma, semicolon or tab, and the name.
    pub fn parse(text: &str) -> Result<Names, String> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        let entries = lines.map(|(line_number, line)| {
            let (number, name) = line.split_once([',', ';', '\t']).unwrap_or_default();
            match number.trim().trim_matches('"').trim_start_matches('$').parse() {
                Ok(_) if name.contains(char::REPLACEMENT_CHARACTER) => Err("save the file as UTF-8"),
                Ok(number) => Ok((number, name.trim().trim_matches('"').into())),
                Err(_) => Err("write a number and a name, as in `67,Candle`"),
            }
            .map_err(|advice| format!("{line_number}: {advice}"))
        });
        entries.collect::<Result<_, _>>().map(Names)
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
