//! `sockbot test`

mod replays;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_core::verdict::{Criteria, FailFast, Threshold};
use bot_core::{Peer, Rehearsal, Script, Setup, Shard, Swarm, Target};
use include_dir::Dir;

use crate::live::{Interrupts, ends_early};
use crate::results::{Outputs, RunInfo, Summary, Totals};
use crate::scenario::values::Span;
use crate::scenario::{BotFlags, JudgingFlags, Scenario};
use crate::{Error, Exit, built_in, console};

/// For a protocol that has no port of its own.
const PORT: u16 = 1;
/// In real time. Looking costs more than an idle second of virtual time does.
const LOOK_FOR_INTERRUPTS: Duration = Duration::from_millis(20);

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
    #[arg(long, value_name = "RULE", help_heading = "Verdict")]
    threshold: Vec<Threshold>,
    #[command(flatten)]
    judging: JudgingFlags,
    #[command(flatten)]
    outputs: Outputs,
}

pub async fn run(args: Args, scripts: &'static Dir<'static>) -> Result<Exit, Error> {
    let mut delivery = args.outputs.clone().begin(Ok(Shard::WHOLE))?;
    let outcome = test(args, scripts).await.and_then(|summary| delivery.deliver(&summary));
    delivery.end(outcome)
}

async fn test(args: Args, scripts: &'static Dir<'static>) -> Result<Summary, Error> {
    let mut scenario = Scenario::read(&args.file)?;
    let vars = args.bot.apply(&mut scenario);
    if args.bots.is_some() {
        scenario.bots = args.bots;
        scenario.stages = Vec::new();
    }
    scenario.duration = args.duration.or(scenario.duration);
    scenario.seed = args.seed.or(scenario.seed).or(Some(1));
    scenario.thresholds.extend(args.threshold);
    args.judging.apply(&mut scenario);
    if scenario.knee.is_some() {
        return Err(Error::Usage("a virtual server has no knee to look for".into()));
    }

    let dialect = bot_core::load_protocol(scenario.protocol()?)?;
    let new_setup = || {
        let target = Target::parse("127.0.0.1", dialect.protocol.manifest.port.or(Some(PORT)))?;
        let mut setup = Setup::new(dialect.clone(), target, &scenario.game)?;
        setup.seed = scenario.seed.unwrap_or_default();
        setup.print = Box::new(console::print);
        Ok::<_, Error>(setup)
    };
    let server = |script| Ok::<_, Error>(Peer::Server { setup: Box::new(new_setup()?), script, vars: vars.clone() });
    let peer = match (&args.recording, &args.server) {
        (Some(path), _) => Peer::Replay(replays::read(path, &args.conn, &dialect)?),
        (_, Some(path)) => server(Script::read(path)?)?,
        _ => server(built_in::practice_server(scripts, &dialect, "add --server or --recording")?)?,
    };
    let mut setup = new_setup()?;
    scenario.configure(&mut setup);
    // A test leaves no trace, and needs no real password.
    setup.accounts = scenario.accounts()?.or_password(built_in::PRACTICE_PASSWORD);
    setup.stores = None;
    let mut swarm = Swarm {
        setup: Arc::new(setup),
        roles: scenario.roles(&vars)?,
        schedule: scenario.schedule()?,
        shard: Shard::WHOLE,
        threads: Some(std::num::NonZeroUsize::MIN),
        allow_public: false,
    };
    swarm.check_plan()?;
    let criteria = swarm.set_thresholds(scenario.thresholds.clone())?;
    let against = args.recording.or(args.server).map_or("the practice server".into(), |it| it.display().to_string());
    let info = RunInfo { target: format!("{against}, in virtual time"), ..RunInfo::of(&swarm, &scenario, &criteria) };
    rehearse(Rehearsal::start(swarm, peer)?, info, &criteria, scenario.fail_fast.then(FailFast::default)).await
}

async fn rehearse(
    mut rehearsal: Rehearsal,
    mut info: RunInfo,
    criteria: &Criteria,
    mut fail_fast: Option<FailFast>,
) -> Result<Summary, Error> {
    let mut interrupts = Interrupts::listen()?;
    let mut looked_at = Instant::now();
    let mut totals = Totals::default();
    for second in info.started_at.round() as u64.. {
        let mut sample = match rehearsal.advance() {
            Ok(Some(sample)) => sample,
            Ok(None) => break,
            Err(error) => {
                info.error = Some(error.to_string());
                break;
            }
        };
        if !sample.is_last && looked_at.elapsed() > LOOK_FOR_INTERRUPTS {
            looked_at = Instant::now();
            info.interrupted = interrupts.has_come().await;
        }
        if info.interrupted {
            sample = sample.into_last();
        }
        totals.add(second, &sample, true);
        totals.online.note(info.unix_ms(sample.elapsed), &sample);
        info.duration_s = sample.elapsed.as_secs_f64();
        if info.interrupted {
            break;
        }
        if let Some(fail_fast) = &mut fail_fast
            && ends_early(fail_fast, criteria, &totals, &sample, &mut info)
        {
            totals.metrics = totals.as_of(&sample);
            break;
        }
    }
    // A server script's checks are how a test says what the bot must send.
    let server = rehearsal.server_metrics();
    totals.metrics.checks.extend(server.checks.into_iter().map(|(name, check)| (format!("server.{name}"), check)));
    let mut verdict = criteria.judge(&totals.metrics, totals.online_peak);
    let messages = server.failures.values().chain(server.undecodable.values()).flat_map(|group| &group.messages);
    verdict.problems.extend(messages.map(|message| format!("the server's script failed: {message}")));
    Ok(Summary::new(info, totals, verdict, None))
}
