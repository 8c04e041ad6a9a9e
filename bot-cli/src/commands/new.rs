//! `sockbot new`

use std::io::Write;
use std::path::PathBuf;

use crate::built_in::PRACTICE_PASSWORD;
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

pub fn run(args: Args) -> Result<Exit, Error> {
    let dialect = bot_core::load_protocol(&args.protocol)?;
    let manifest = &dialect.protocol.manifest;
    // The scenario may lie anywhere.
    let own_path = std::path::absolute(&args.protocol).ok().filter(|path| path.exists());
    let protocol = own_path.map_or(args.protocol.clone(), |path| path.display().to_string());
    let scenario = include_str!("new/scenario.toml")
        .replace("\"PROTOCOL\"", &toml::Value::from(protocol).to_string())
        .replace("PORT", &manifest.port.unwrap_or(4000).to_string());
    let game = bot_core::games::of(&dialect.protocol);
    let (script, scenario) = match game {
        Some(_) => (include_str!("new/bot.lua"), scenario),
        None => (include_str!("new/packet_bot.lua"), scenario.replace("join.p99", "connect.p99")),
    };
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
