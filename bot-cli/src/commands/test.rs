//! `sockbot test`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bot_core::text::printable;
use bot_core::{Peer, Rehearsal, Replay, Script, Setup, Swarm, Target};
use bot_net::Dialect;
use bot_net::recording::{Hints, Piece, read_traffic};
use bot_packets::Side;
use include_dir::Dir;

use super::serve;
use crate::results::{Outputs, RunInfo, Summary, Totals, Verdict};
use crate::scenario::values::Span;
use crate::scenario::{BotFlags, Scenario, Threshold};
use crate::streams::{Input, Output};
use crate::{Error, Exit, console};

/// For a protocol that has no port of its own.
const PORT: u16 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// SCRIPT.lua, or SCENARIO.toml, whose target is not used
    file: PathBuf,
    /// The script that plays the server, and gets --set too [default: the game's practice server]
    #[arg(long, value_name = "SCRIPT.lua")]
    server: Option<PathBuf>,
    /// Play back what the server sent in this recording instead
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    recording: Option<PathBuf>,
    /// The recording's connections that the bot gets, in turn [default: all]
    #[arg(long, value_name = "NUMBER", value_delimiter = ',', requires = "recording")]
    conn: Vec<u64>,
    #[command(flatten)]
    bot: BotFlags,
    /// How many bots [default: 1]
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u64).range(1..))]
    bots: Option<u64>,
    /// Stop the bots after this much virtual time [default: scripts must return, within 10 minutes or the recording]
    #[arg(short, long, value_name = "TIME")]
    duration: Option<Span>,
    /// Decides all that is random [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// A rule that must hold, such as "counters.moves > 10"
    #[arg(long, value_name = "RULE")]
    threshold: Vec<Threshold>,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(args: Args, scripts: &'static Dir<'static>) -> Result<Exit, Error> {
    let mut scenario = Scenario::read(&args.file)?;
    let vars = args.bot.apply(&mut scenario);
    if args.bots.is_some() {
        (scenario.bots, scenario.stages) = (args.bots, Vec::new());
    }
    (scenario.duration, scenario.seed) = (args.duration.or(scenario.duration), args.seed.or(scenario.seed).or(Some(1)));
    scenario.thresholds.extend(args.threshold);
    if scenario.knee.is_some() {
        return Err(Error::Usage("a virtual server has no knee to look for".into()));
    }
    args.outputs.check()?;

    let dialect = bot_core::load_protocol(scenario.protocol()?)?;
    let new_setup = || {
        let target = Target::parse("127.0.0.1", dialect.protocol.manifest.port.or(Some(PORT)))?;
        let mut setup = Setup::new(dialect.clone(), target, &scenario.game)?;
        (setup.seed, setup.print) = (scenario.seed.unwrap_or_default(), Box::new(console::print));
        Ok::<_, Error>(setup)
    };
    let server = |script| Ok::<_, Error>(Peer::Server { setup: Box::new(new_setup()?), script, vars: vars.clone() });
    let peer = match (&args.recording, &args.server) {
        (Some(path), _) => Peer::Replay(read_replays(path, &args.conn, &dialect)?),
        (_, Some(path)) => server(Script::read(path)?)?,
        _ => server(serve::practice_script(scripts, &dialect).map_err(|_| {
            Error::Usage(format!("{} has no practice server; add --server or --recording", dialect.protocol.name))
        })?)?,
    };
    let mut setup = new_setup()?;
    scenario.configure(&mut setup);
    // A test leaves no trace, and needs no real password.
    (setup.accounts, setup.stores) = (scenario.accounts()?.or_password("practice"), None);
    let roles = scenario.roles(&vars)?;
    let swarm = Swarm {
        threads: Some(std::num::NonZeroUsize::MIN),
        ..Swarm::new(setup, roles[0].clone(), scenario.schedule()?)
    };
    let swarm = Swarm { roles, ..swarm };
    let against = args.recording.or(args.server).map_or("the practice server".into(), |it| it.display().to_string());
    let info = RunInfo { target: format!("{against}, in virtual time"), ..RunInfo::of(&swarm, &scenario) };
    args.outputs.deliver(&rehearse(Rehearsal::start(swarm, peer)?, info, &scenario.thresholds)?)
}

fn rehearse(mut rehearsal: Rehearsal, mut info: RunInfo, thresholds: &[Threshold]) -> Result<Summary, Error> {
    let (mut totals, mut second) = (Totals::default(), info.started_at.round() as u64);
    while let Some(sample) = rehearsal.advance()? {
        totals.metrics.add_and_tell(&sample.metrics, |message| console::log(&format!("error: {}", printable(message))));
        totals.timeline.push(second, &sample, true);
        (totals.online_peak, info.duration_s, second) = (sample.online_peak, sample.elapsed.as_secs_f64(), second + 1);
    }
    // A server script's checks are how a test says what the bot must send.
    let server = rehearsal.server_metrics();
    totals.metrics.checks.extend(server.checks.into_iter().map(|(name, check)| (format!("server.{name}"), check)));
    let mut verdict = Verdict::of_run(&totals, thresholds, &info);
    let messages = server.failures.values().chain(server.undecodable.values()).flat_map(|group| &group.messages);
    verdict.problems.extend(messages.map(|message| format!("the server's script failed: {message}")));
    Ok(Summary::new(info, totals, verdict, None))
}

fn read_replays(path: &Path, wanted: &[u64], dialect: &Arc<Dialect>) -> Result<Vec<Replay>, Error> {
    // Each with the time of its first line.
    let (mut by_conn, mut order) = (BTreeMap::<u64, (f64, Replay)>::new(), Vec::new());
    let keep = |number, piece: Piece| {
        if let Piece::Lost(_, reason) = &piece {
            console::log(&format!("warning: {}:{number}: {reason}", path.display()));
        } else if let Piece::Bytes(origin, bytes) = piece {
            let (conn, time) = (origin.conn.unwrap_or(0), origin.t_ms.and_then(|it| it.as_f64()).unwrap_or(0.0));
            let (began, replay) = by_conn.entry(conn).or_insert_with(|| {
                order.push(conn);
                (time, Replay::default())
            });
            if origin.dir == Side::Server && !bytes.is_empty() {
                replay.push(Duration::try_from_secs_f64((time - *began) / 1000.0).unwrap_or_default(), bytes.to_vec());
            }
        }
        Ok(())
    };
    let input = Input { file: path.into(), protocol: dialect.protocol.name.clone() };
    read_traffic(input.open(&Output::default())?, dialect, Hints::default(), keep).map_err(|it| input.explain(it))?;
    let find = |conn: &u64| {
        let missing = || Error::Usage(format!("{} has no connection {conn}", path.display()));
        by_conn.get(conn).map(|it| it.1.clone()).ok_or_else(missing)
    };
    match (wanted, &order[..]) {
        (_, []) => Err(Error::Usage(format!("{} is empty", path.display()))),
        ([], chosen) | (chosen, _) => chosen.iter().map(find).collect(),
    }
}
