//! The scripts that the program carries: the demo's behaviour and the practice servers.

use std::path::{Path, PathBuf};

use bot_core::Script;
use bot_net::Dialect;
use include_dir::Dir;

use crate::Error;

/// Of every account on a practice server.
pub const PRACTICE_PASSWORD: &str = "practice";

pub fn script(scripts: &'static Dir<'static>, name: &str) -> Option<Result<Script, Error>> {
    let read = |path: &Path| scripts.get_file(path)?.contents_utf8().map(String::from);
    let path = PathBuf::from(name);
    let source = read(&path)?;
    let beside = move |file: &str| read(&path.with_file_name("").join(file)).ok_or(std::io::ErrorKind::NotFound.into());
    Some(Script::with_modules(format!("scripts/{name}"), source, beside).map_err(Error::from))
}

/// `instead` says what the user can do if there is none.
pub fn practice_server(scripts: &'static Dir<'static>, dialect: &Dialect, instead: &str) -> Result<Script, Error> {
    let protocol = &dialect.protocol;
    let server = protocol.manifest.name.as_ref().and_then(|game| script(scripts, &format!("servers/{game}.lua")));
    server.unwrap_or_else(|| Err(Error::Usage(format!("{} has no practice server; {instead}", protocol.name))))
}
