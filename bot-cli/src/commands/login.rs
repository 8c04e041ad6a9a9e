//! `sockbot login`

use std::io::Write;

use bot_core::games::minecraft::{DeviceCode, sign_in};
use bot_core::text::printable;
use bot_packets::Protocol;

use crate::scenario::values::{Assignment, assignments};
use crate::{Error, Exit, console};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sockbot login minecraft --client-id YOUR_ID\n  sockbot run bot.lua --protocol minecraft --target localhost --username YourName"
)]
pub struct Args {
    /// The game whose account it is
    #[arg(value_name = "GAME", value_parser = ["minecraft"])]
    protocol: String,
    /// That of your own Microsoft Entra application, which Mojang has approved
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    client_id: String,
    /// A setting of the game, such as sign_in_folder
    #[arg(long, value_name = "KEY=VALUE")]
    game: Vec<Assignment>,
}

pub async fn run(args: Args) -> Result<Exit, Error> {
    let protocol = Protocol::load(&args.protocol)?;
    let account = sign_in(&protocol, &assignments(args.game), args.client_id.trim(), show_code).await?;
    let name = printable(&account.name);
    let file = account.file.display();
    writeln!(std::io::stdout(), "Signed in as {name}, and saved in {file}. Run a bot with --username {name}")?;
    Ok(Exit::Success)
}

fn show_code(code: DeviceCode) {
    let minutes = code.expires_in.as_secs().div_ceil(60);
    console::log(&printable(&format!("Open {} and enter the code {} within {minutes} min.", code.address, code.code)));
}
