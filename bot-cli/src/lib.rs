//! The commands of the `sockbot` program.

mod built_in;
mod commands;
mod console;
mod error;
mod files;
mod listening;
mod live;
mod owner_only;
mod record;
mod results;
mod scenario;
mod streams;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use error::{Error, Exit};
use include_dir::Dir;
/// For its fuzz target.
#[doc(hidden)]
pub use live::SeriesReader;

/// Headless game bots: script one, or load-test a server with thousands.
#[derive(Parser)]
#[command(
    name = "sockbot",
    version,
    after_help = "Exit codes: 0 success; 1 the verdict failed; 2 bad usage, settings, schema or script; 130 interrupted."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each bot's connections; twice, each packet it decodes
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Show no progress
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run a practice server and 200 scripted bots in one process
    ///
    /// It takes the flags of `run`, but for --target. Unless they say otherwise, it runs 200 bots for 8 seconds.
    Demo(commands::demo::Args),
    /// Run bots from a Lua script or a TOML scenario
    Run(commands::run::Args),
    /// Write a first script, a scenario, and annotations with which editors complete packet fields
    New(commands::new::Args),
    /// Validate a script, scenario or protocol without connecting
    Check(commands::check::Args),
    /// Try a script against a server script or a recording, in virtual time and with no network
    Test(commands::test::Args),
    /// Drive one live bot from a Lua prompt
    Repl(commands::repl::Args),
    /// Sign a Microsoft account in, so that a bot can join Minecraft servers in online mode
    Login(commands::login::Args),
    /// Combine the summaries of a run's shards into one result and verdict
    Merge(commands::merge::Args),
    /// Compare the summaries of two runs, and fail if the new one is worse
    Compare(commands::compare::Args),
    /// Ask servers whether they are up, and who is playing
    Query(commands::query::Args),
    /// Run a scripted server, or a game's practice server
    Serve(commands::serve::Args),
    /// Relay a real client to a server, to show, record or edit their packets
    Proxy(commands::proxy::Args),
    /// Turn a recording, a hex dump or a pcap capture into packets
    Decode(commands::decode::Args),
    /// Turn packets, as `decode --json` prints them, into a recording
    Encode(commands::encode::Args),
    /// List the protocols, a protocol's packets, or a packet's fields
    Packets(commands::packets::Args),
    /// Write definitions from minecraft-data, or from a Dofus client's decompiled classes
    Import(commands::import::Args),
    /// Print a script with which a shell completes commands and flags
    Completions(commands::completions::Args),
}

/// Every command and flag.
pub fn command_line() -> clap::Command {
    Cli::command()
}

/// Runs the program. `scripts` holds the demo's behaviour and the practice servers.
pub fn main(scripts: &'static Dir<'static>) -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        // Asking for help is an error to clap too.
        if error.use_stderr() {
            results::discard_named_in(&std::env::args_os().skip(1).collect::<Vec<_>>());
        }
        error.exit()
    });
    console::start_logging(cli.verbose);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Error::io("cannot start; is `ulimit -n` too low?")).and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(cli, scripts));
        runtime.shutdown_background();
        match (outcome?, console::finish().map_err(Error::from)) {
            // After SIGHUP there is no terminal to print to.
            (Exit::Interrupted, Err(error)) if !error.is_closed_pipe() => Ok(Exit::Interrupted),
            (exit, printed) => printed.map(|()| exit),
        }
    });
    ExitCode::from(outcome.unwrap_or_else(Error::report) as u8)
}

async fn dispatch(cli: Cli, scripts: &'static Dir<'static>) -> Result<Exit, Error> {
    // Otherwise a file size limit would kill the process in the middle of a write.
    #[cfg(unix)]
    let _ = tokio::signal::unix::signal(libc::SIGXFSZ.into());
    match cli.command {
        Command::Demo(args) => commands::demo::run(args, scripts, cli.quiet).await,
        Command::Run(args) => commands::run::run(args, cli.quiet).await,
        Command::New(args) => commands::new::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::Test(args) => commands::test::run(args, scripts).await,
        Command::Repl(args) => commands::repl::run(args, cli.quiet).await,
        Command::Login(args) => commands::login::run(args).await,
        Command::Merge(args) => commands::merge::run(args),
        Command::Compare(args) => commands::compare::run(args),
        Command::Query(args) => commands::query::run(args).await,
        Command::Serve(args) => commands::serve::run(args, scripts).await,
        Command::Proxy(args) => commands::proxy::run(args, cli.quiet).await,
        Command::Decode(args) => commands::decode::run(args),
        Command::Encode(args) => commands::encode::run(args),
        Command::Packets(args) => commands::packets::run(args),
        Command::Import(args) => commands::import::run(args),
        Command::Completions(args) => commands::completions::run(args),
    }
}
