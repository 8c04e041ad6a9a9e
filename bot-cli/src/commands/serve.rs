//! `sockbot serve`

use std::path::PathBuf;

use bot_core::{Script, Server, Setup, SetupError, Target, Vars};
use bot_net::Dialect;
use include_dir::Dir;

use crate::scenario::values::{Assignment, Span, assignments};
use crate::{Error, Exit, console, files, live};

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

/// Reads an address to listen on. It is loopback unless a host is named.
pub async fn listen_address(text: &str, default_port: Option<u16>) -> Result<Target, Error> {
    let port = text.strip_prefix(':').unwrap_or(text).parse::<u16>();
    let target = Target::parse(&port.map_or(text.into(), |port| format!("127.0.0.1:{port}")), default_port)?;
    Ok(target.resolved().await.map_err(|failure| SetupError::Target(failure.message))?)
}

pub fn practice_script(scripts: &'static Dir<'static>, dialect: &Dialect) -> Result<Script, Error> {
    let protocol = &dialect.protocol;
    let script = protocol
        .manifest
        .name
        .as_ref()
        .and_then(|game| files::built_in_script(scripts, &format!("servers/{game}.lua")));
    script.unwrap_or_else(|| {
        Err(Error::Usage(format!("{} has no practice server; give `serve` a script", protocol.name)))
    })
}

pub fn start(mut setup: Setup, script: Script, vars: Vars) -> Result<Server, Error> {
    setup.print = Box::new(console::print);
    Ok(Server::start(setup, script, vars)?)
}

pub async fn run(args: Args, scripts: &'static Dir<'static>) -> Result<Exit, Error> {
    let dialect = bot_core::load_protocol(&args.protocol)?;
    let (name, port) = (dialect.protocol.name.clone(), dialect.protocol.manifest.port);
    let script = args.script.map_or_else(|| practice_script(scripts, &dialect), |path| Ok(Script::read(&path)?))?;
    let address = listen_address(args.listen.as_deref().unwrap_or("127.0.0.1"), port).await?;
    let interrupts = live::Interrupts::listen()?;
    let mut setup = Setup::new(dialect, address, &assignments(args.game))?;
    let recording = args.record.start(&mut setup)?;
    let server = start(setup, script, assignments(args.set))?;
    console::log(&format!("{name} listening on {}", server.address()));
    let exit = until_stopped(server, interrupts, args.duration).await?;
    recording.finish().map(|()| exit)
}

/// Lets a server or a proxy run, then prints what it counted.
pub async fn until_stopped(
    server: Server,
    mut interrupts: live::Interrupts,
    duration: Option<Span>,
) -> Result<Exit, Error> {
    let exit = tokio::select! {
        () = interrupts.next() => Exit::Interrupted,
        () = server.stopped() => Exit::Success,
        () = tokio::time::sleep(duration.unwrap_or_default().0), if duration.is_some() => Exit::Success,
    };
    let metrics =
        interrupts.or_exit(tokio::task::spawn_blocking(|| server.stop())).await.map_err(std::io::Error::other)??;
    let counters: String = metrics.counters.iter().map(|(name, count)| format!(", {name} {count}")).collect();
    console::print(&bot_core::text::printable(&format!("connections {}{counters}", metrics.bots.started)));
    Ok(exit)
}
