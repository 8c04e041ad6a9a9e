//! The servers to query, from arguments and files.

use std::io::Read;
use std::path::{Path, PathBuf};

use bot_core::query::Query;

use crate::Error;

pub fn gather(kind: &str, arguments: &[String], files: &[PathBuf]) -> Result<Vec<Query>, Error> {
    let mut queries = arguments.iter().map(|target| Query::new(kind, target)).collect::<Result<Vec<_>, _>>()?;
    for path in files {
        let text = read(path).map_err(Error::io(format!("cannot read {}", path.display())))?;
        for (line, number) in text.lines().zip(1..) {
            let target = line.split('#').next().unwrap_or_default().trim_matches(is_padding);
            if !target.is_empty() {
                let locate = |error| Error::Usage(format!("{}:{number}: {error}", path.display()));
                queries.push(Query::new(kind, target).map_err(locate)?);
            }
        }
    }
    if queries.is_empty() { Err(Error::Usage("the file of targets lists no server".into())) } else { Ok(queries) }
}

/// Spreadsheets add quotes and empty cells, and files that were joined have byte order marks in the middle.
fn is_padding(character: char) -> bool {
    character.is_whitespace() || "\u{feff}\",;".contains(character)
}

fn read(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if path == "-" {
        std::io::stdin().read_to_end(&mut bytes)?;
    } else {
        std::fs::File::open(path)?.read_to_end(&mut bytes)?;
    }
    Ok(bot_packets::text_file::decode_lossy(&bytes))
}
