//! `sockbot serve`

use std::path::PathBuf;

use bot_core::{Script, Server, Setup, Vars};
use include_dir::Dir;

use crate::scenario::values::{Assignment, Span, assignments};
use crate::{Error, Exit, built_in, console, listening, live};

#[derive(clap::Args)]
pub struct Args {
    /// A Lua script that returns a function to run for each connection; without it, the game's practice server
    script: Option<PathBuf>,
    /// Such as minecraft@1.21.1, or the path of a protocol.toml
    #[arg(short, long, default_value = "minecraft")]
    protocol: String,
    /// ADDRESS:PORT, or just a port on 127.0.0.1; port 0 takes a free one [default: the game's port on 127.0.0.1]
    #[arg(short, long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// A value for the script's `client.vars`
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    /// A setting of the game
    #[arg(long, value_name = "KEY=VALUE")]
    game: Vec<Assignment>,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(short, long, value_name = "TIME")]
    duration: Option<Span>,
    #[command(flatten)]
    record: crate::record::Record,
}

pub fn start(mut setup: Setup, script: Script, vars: Vars) -> Result<Server, Error> {
    setup.print = Box::new(console::print);
    Ok(Server::start(setup, script, vars)?)
}

pub async fn run(args: Args, scripts: &'static Dir<'static>) -> Result<Exit, Error> {
    let dialect = bot_core::load_protocol(&args.protocol)?;
    let name = dialect.protocol.name.clone();
    let port = dialect.protocol.manifest.port;
    let script = match args.script {
        Some(path) => Script::read(&path)?,
        None => built_in::practice_server(scripts, &dialect, "give `serve` a script")?,
    };
    let address = listening::address(args.listen.as_deref().unwrap_or("127.0.0.1"), port).await?;
    let interrupts = live::Interrupts::listen()?;
    let mut setup = Setup::new(dialect, address, &assignments(args.game))?;
    let recording = args.record.start(&mut setup)?;
    let server = start(setup, script, assignments(args.set))?;
    console::log(&format!("{name} listening on {}", server.address()));
    let exit = listening::until_stopped(server, interrupts, args.duration).await?;
    recording.finish().map(|()| exit)
}
