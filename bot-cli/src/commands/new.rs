//! `sockbot new`

use std::io::Write;
use std::path::PathBuf;

use crate::built_in::PRACTICE_PASSWORD;
use crate::scenario::is_built_in;
use crate::{Error, Exit, files};

#[derive(clap::Args)]
pub struct Args {
    /// Files that are already there are kept, except the annotations, which are written afresh
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Such as minecraft@1.21.1, or the path of a protocol.toml
    #[arg(short, long, default_value = "minecraft")]
    protocol: String,
}

const ANNOTATIONS: &str = "types/sockbot.lua";

/// How a scenario names the protocol, whichever folder it lies in.
fn from_anywhere(protocol: &str) -> String {
    match std::path::absolute(protocol) {
        Ok(path) if path.exists() && !is_built_in(protocol) => path.display().to_string(),
        _ => protocol.into(),
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let dialect = bot_core::load_protocol(&args.protocol)?;
    let manifest = &dialect.protocol.manifest;
    let game = bot_core::games::of(&dialect.protocol);
    let script = if game.is_some() { include_str!("new/bot.lua") } else { include_str!("new/packet_bot.lua") };
    // The protocol goes in last, since its path may hold the other words.
    let scenario = include_str!("new/scenario.toml")
        .replace("TIMING", if game.is_some() { "join" } else { "connect" })
        .replace("PORT", &manifest.port.unwrap_or(4000).to_string())
        .replace("\"PROTOCOL\"", &toml::Value::from(from_anywhere(&args.protocol)).to_string());
    let annotations = bot_core::annotations(dialect.schema());
    let contents = [
        ("bot.lua", script),
        ("scenario.toml", &scenario),
        (".luarc.json", include_str!("new/luarc.json")),
        (ANNOTATIONS, &annotations),
    ];

    let is_kept = |name| name != ANNOTATIONS && args.folder.join(name).symlink_metadata().is_ok();
    let (kept, fresh): (Vec<_>, Vec<_>) = contents.into_iter().partition(|it| is_kept(it.0));
    files::create_folder(&args.folder.join("types"))?;
    files::write_together(fresh.iter().map(|(name, text)| (args.folder.join(name), text.as_bytes())))?;
    let mut out = std::io::stdout();
    for (verb, files) in [("kept ", kept), ("wrote", fresh)] {
        files.iter().try_for_each(|it| writeln!(out, "{verb} {}", args.folder.join(it.0).display()))?;
    }
    let practice = game.map(|_| format!(", such as `sockbot serve --protocol {}`,", args.protocol));
    writeln!(out, "\nStart a server{} and then:", practice.unwrap_or_default())?;
    writeln!(out, "  sockbot run {}", args.folder.join("scenario.toml").display())?;
    if game.is_some() {
        writeln!(
            out,
            "If the game needs a password, set SOCKBOT_PASSWORD; a practice server's is `{PRACTICE_PASSWORD}`."
        )?;
    }
    Ok(Exit::Success)
}
