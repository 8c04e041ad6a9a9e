//! `sockbot import`

use std::io::Write;
use std::path::PathBuf;

use bot_packets::Protocol;
use bot_packets::games::minecraft;

use crate::{Error, Exit, files};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  npm install minecraft-data\n  sockbot import node_modules/minecraft-data --out mc\n  sockbot run bot.lua --protocol mc/26.1.2 --target localhost"
)]
pub struct Args {
    /// minecraft-data's npm package or checkout
    source: PathBuf,
    /// Gets one folder for each protocol number, each an overlay on the one before
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let minecraft::Imported { files: imported, warnings } =
        minecraft::import(&args.source).map_err(|error| Error::Usage(error.to_string()))?;
    for warning in warnings {
        writeln!(std::io::stderr(), "warning: {warning}")?;
    }
    let mut newest = args.out.clone();
    for (path, _) in &imported {
        newest = args.out.join(path).with_file_name("");
        files::create_folder(&newest)?;
    }
    files::write_together(imported.iter().map(|(path, text)| (args.out.join(path), text.as_bytes())))?;
    let protocol = Protocol::load(&newest.to_string_lossy())?;
    let versions = protocol.manifest.versions.join(", ");
    let packets = protocol.schema.packets().len();
    writeln!(std::io::stdout(), "The newest is {versions}, with {packets} packets: --protocol {}", newest.display())?;
    Ok(Exit::Success)
}
