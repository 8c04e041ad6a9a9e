//! `sockbot import`

use std::io::Write;
use std::path::{Path, PathBuf};

use bot_packets::Protocol;
use bot_packets::games::{dofus, minecraft};

use crate::{Error, Exit, files};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  npm install minecraft-data\n  sockbot import node_modules/minecraft-data --out mc\n  sockbot run bot.lua --protocol mc/26.1.2 --target localhost\n\n  sockbot import DofusInvoker/scripts --out my-dofus\n  sockbot check my-dofus"
)]
pub struct Args {
    /// minecraft-data's npm package or checkout, or a folder of a Dofus 2 client's decompiled classes
    source: PathBuf,
    /// Gets the overlay; for Minecraft, a folder for each protocol number
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let classes = dofus::class_files(&args.source).map_err(|error| unreadable(&args.source, &error))?;
    if classes.is_empty() { import_minecraft(&args) } else { import_dofus(&classes, &args) }
}

fn unreadable(path: &Path, error: &std::io::Error) -> Error {
    Error::Usage(format!("cannot read {}: {error}", path.display()))
}

fn import_dofus(classes: &[PathBuf], args: &Args) -> Result<Exit, Error> {
    let mut client = dofus::Client::default();
    for path in classes {
        client.add(&std::fs::read(path).map_err(|error| unreadable(path, &error))?);
    }
    let overlay = client.overlay()?;
    for (class, why) in &overlay.unreadable {
        writeln!(std::io::stderr(), "warning: {class} is left out: {why}")?;
    }
    if overlay.classes == 0 {
        return Err(Error::Usage(format!("{} has no Dofus message or type that can be read", args.source.display())));
    }
    files::create_folder(&args.out)?;
    files::write_together(overlay.files.iter().map(|(name, text)| (args.out.join(name), text.as_bytes())))?;
    // A bare name could be taken for a built-in protocol's.
    Protocol::load(&Path::new(".").join(&args.out).to_string_lossy())?;
    let dofus::Overlay { classes, base, unreadable, .. } = overlay;
    writeln!(std::io::stdout(), "Read {classes} classes and left out {}, as an overlay on {base}.", unreadable.len())?;
    writeln!(std::io::stdout(), "See whether the session fits it: sockbot check {}", args.out.display())?;
    Ok(Exit::Success)
}

fn import_minecraft(args: &Args) -> Result<Exit, Error> {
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
