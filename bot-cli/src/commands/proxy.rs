//! `sockbot proxy`

use std::io::IsTerminal;
use std::path::PathBuf;

use bot_core::{Proxy, Script, Setup, SetupError, Vars, Watcher};
use bot_net::recording::PacketLine;

use super::decode::show;
use crate::record::Record;
use crate::scenario::values::{Assignment, Span, assignments};
use crate::{Error, Exit, console, listening, live};

#[derive(clap::Args)]
pub struct Args {
    /// Such as minecraft@1.21.1, or the path of a protocol.toml; `minecraft` alone asks the server for its version
    #[arg(short, long)]
    protocol: String,
    /// The server, as HOST:PORT
    #[arg(short, long)]
    target: String,
    /// ADDRESS:PORT, or just a port on 127.0.0.1; port 0 takes a free one [default: the game's port on 127.0.0.1]
    #[arg(short, long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// A Lua script that can watch, change, drop and inject packets
    #[arg(short, long, value_name = "FILE.lua")]
    script: Option<PathBuf>,
    /// A value for the script's `conn.vars`
    #[arg(long, value_name = "KEY=VALUE", requires = "script")]
    set: Vec<Assignment>,
    /// Print each packet, with secrets masked [default: on a terminal, without --script or --quiet]
    #[arg(long)]
    show: bool,
    #[command(flatten)]
    record: Record,
    /// Follow a server that sends clients on to this other host
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(short, long, value_name = "TIME")]
    duration: Option<Span>,
}

pub async fn run(args: Args, quiet: bool) -> Result<Exit, Error> {
    let script = args.script.as_deref().map(Script::read).transpose()?;
    let mut setup = Setup::resolve(&args.protocol, &args.target, &Vars::new()).await?;
    setup.allowed_hosts = args.allow_host;
    setup.print = Box::new(console::print);
    let name = setup.dialect.protocol.name.clone();
    let port = setup.dialect.protocol.manifest.port;
    let listen = listening::address(args.listen.as_deref().unwrap_or("127.0.0.1"), port).await?;
    let listen = *listen.addresses.first().ok_or_else(|| SetupError::Target(format!("{listen} has no address")))?;
    let shows = args.show || (script.is_none() && !quiet && std::io::stdout().is_terminal());
    let watcher = shows.then(|| Box::new(|packet: &PacketLine| console::print(&show::one_line(packet))) as Watcher);
    let interrupts = live::Interrupts::listen()?;
    let target = setup.target.to_string();
    let recording = args.record.start(&mut setup)?;
    let proxy = Proxy { listen, script, vars: assignments(args.set), watcher }.start(setup)?;
    console::log(&format!("{name} proxy for {target} listening on {}", proxy.address()));
    let exit = listening::until_stopped(proxy, interrupts, args.duration).await?;
    recording.finish().map(|()| exit)
}
