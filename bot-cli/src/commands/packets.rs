//! `sockbot packets`

use std::io::Write;

use bot_core::text::printable_lines;
use bot_packets::schema::{builtins, did_you_mean};
use bot_packets::{PacketDef, Protocol};

use crate::{Error, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// A packet's name, to see its fields; or part of one, to list those that have it
    #[arg(requires = "protocol")]
    name: Option<String>,
    /// Such as minecraft@1.21.1, or the path of a protocol.toml; without it, the built-in ones are listed
    #[arg(short, long)]
    protocol: Option<String>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let text = match args.protocol {
        Some(protocol) => packets(&Protocol::load(&protocol)?, args.name.as_deref().unwrap_or_default())?,
        None => protocols(),
    };
    write!(std::io::stdout(), "{}", printable_lines(&text))?;
    Ok(Exit::Success)
}

fn protocols() -> String {
    let mut text = String::new();
    for game in builtins().chunk_by(|a, b| a.game == b.game) {
        let default =
            game[0].manifest.default.as_ref().map(|version| format!(" (default {version})")).unwrap_or_default();
        text += &format!("{}{default}\n", game[0].game);
        for row in game.iter().flat_map(|it| it.manifest.versions.clone()).collect::<Vec<_>>().chunks(12) {
            text += &format!("  {}\n", row.join(" "));
        }
    }
    text
}

fn packets(protocol: &Protocol, name: &str) -> Result<String, Error> {
    let schema = &protocol.schema;
    let part = name.to_lowercase();
    let state = |def: &PacketDef| Some(schema.state_name(def.state)).filter(|_| schema.states().len() > 1);
    let described =
        |def| format!("{}{}", state(def).map(|it| format!("state {it}\n")).unwrap_or_default(), schema.describe(def));
    let exact: Vec<_> = schema.packets().iter().filter(|def| def.name == name).map(described).collect();
    if !exact.is_empty() {
        return Ok(exact.join("\n"));
    }
    let row = |def: &PacketDef| {
        let id = def.id.map_or("-".into(), |id| id.to_string());
        format!("{}{}  {id:>5}  {}\n", state(def).map(|it| format!("{it:<14}")).unwrap_or_default(), def.side, def.name)
    };
    let rows: String = schema.packets().iter().filter(|def| def.name.to_lowercase().contains(&part)).map(row).collect();
    if rows.is_empty() && !name.is_empty() {
        let hint = did_you_mean(name, schema.packets().iter().map(|def| def.name.as_str()));
        return Err(Error::Usage(format!("{} has no packet `{name}`{hint}", protocol.name)));
    }
    Ok(rows)
}
