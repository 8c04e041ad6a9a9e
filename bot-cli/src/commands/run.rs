//! `sockbot run`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use bot_core::{Failure, Role, Setup, SetupError, Swarm, cause};
use bot_net::Socket;

use crate::live::{self, Interrupts};
use crate::results::{Delivery, Outputs, RunInfo, Summary};
use crate::scenario::{Flags, Options, Scenario};
use crate::{Error, Exit, console};

const A_DAY: Duration = Duration::from_secs(24 * 3600);
const RETRY: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// SCRIPT.lua, or SCENARIO.toml, whose settings the flags override
    file: PathBuf,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    outputs: Outputs,
}

pub async fn run(args: Args, quiet: bool) -> Result<Exit, Error> {
    let mut delivery = args.outputs.begin(args.flags.shard())?;
    let read_and_execute = async {
        let mut scenario = Scenario::read(&args.file)?;
        let options = scenario.apply(args.flags)?;
        let roles = scenario.roles(&options.vars)?;
        execute(scenario, roles, options, &mut delivery, quiet).await
    };
    let outcome = read_and_execute.await;
    delivery.end(outcome)
}

pub async fn execute(
    scenario: Scenario,
    roles: Vec<Role>,
    options: Options,
    delivery: &mut Delivery,
    quiet: bool,
) -> Result<Exit, Error> {
    let schedule = scenario.schedule()?;
    let accounts = scenario.accounts()?;
    let exporter = live::Exporter::listen(options.prometheus.as_deref()).await?;
    let mut interrupts = Interrupts::listen()?;
    let notifier = options.on_notify.clone().map(live::Notifier::start);

    let prepare = async {
        let mut setup = reach(&scenario, &options, schedule.duration).await?;
        scenario.configure(&mut setup);
        setup.accounts = accounts;
        setup.print = Box::new(console::print);
        if let Some(notifier) = &notifier {
            setup.notify = notifier.hook();
        }
        let recording = options.record.start(&mut setup)?;
        let mut swarm = Swarm {
            setup: Arc::new(setup),
            roles,
            schedule,
            shard: options.shard,
            threads: scenario.threads,
            allow_public: options.allow_public,
        };
        let admission = swarm.check()?;
        let criteria = swarm.set_thresholds(scenario.thresholds.clone())?;
        let server = live::ServerWatch::new(&swarm, &scenario, options.server_pid)?;
        if options.wait_for_target.is_some() {
            // The probe was a connection too.
            tokio::time::sleep(admission.connect_gap).await;
        }
        wait_until(options.start_at).await;
        Ok::<_, Error>((swarm, criteria, server, recording))
    };
    let (swarm, criteria, server, recording) = tokio::select! {
        prepared = prepare => prepared?,
        () = interrupts.next() => return Ok(Exit::Interrupted),
    };

    let setup = swarm.setup.clone();
    let info = RunInfo::of(&swarm, &scenario, &criteria);
    let watch = live::Watch {
        criteria: &criteria,
        knee: scenario.knee_plan().map(live::KneeSearch::new),
        fail_fast: scenario.fail_fast.then(Default::default),
        exporter,
        server,
        reloads: options.watch,
        keeps_history: delivery.shows_history(),
        quiet,
    };
    let summary = watch.run(swarm, info, &mut interrupts).await?;
    suspect_version(&setup, &summary).await;
    let exit = delivery.deliver(&summary);
    if let Some(notifier) = notifier {
        interrupts.or_exit(notifier.finish()).await;
    }
    recording.finish().and(exit)
}

/// Sets the run up, trying again for a while if the server is not there yet.
async fn reach(scenario: &Scenario, options: &Options, duration: Option<Duration>) -> Result<Setup, Error> {
    let protocol = scenario.protocol()?;
    let target = scenario.target.as_ref().ok_or_else(|| Error::Usage("which target? Add --target HOST:PORT".into()))?;
    let resolve = || Setup::resolve_with(protocol, target, &scenario.game, &options.resolver);
    // A bot that is to outlast restarts must also outlast one that is going on as it starts.
    let patience = options.wait_for_target.or(scenario.reconnect.then_some(duration.unwrap_or(A_DAY)));
    let Some(patience) = patience else { return Ok(resolve().await?) };
    let attempt = async || {
        let setup = resolve().await?;
        if options.wait_for_target.is_some() {
            let probe = Socket::open(&setup.dialect, &setup.target.host, &setup.target.addresses, None).await;
            match probe.map_err(|error| Failure::dialing(&setup.target, &error)) {
                // Without a goodbye, an ENet server would keep the probe's place until it timed out.
                Ok(socket) => drop(tokio::time::timeout(Duration::ZERO, socket.close(Default::default())).await),
                Err(failure) if failure.cause.may_retry() => return Err(SetupError::Server(failure)),
                // A server that refuses the probe's credentials is there, and each bot brings its own.
                Err(_) => {}
            }
        }
        Ok(setup)
    };
    let began = Instant::now();
    let mut last = Failure::new(cause::TIMEOUT, "it does not answer");
    while let Some(left) = patience.checked_sub(began.elapsed()) {
        match tokio::time::timeout(left, attempt()).await {
            Ok(Err(SetupError::Server(failure))) if failure != last => {
                console::log(&format!("Waiting: {}", bot_core::text::printable(&failure.message)));
                last = failure;
            }
            Ok(Err(SetupError::Server(_))) => {}
            Ok(outcome) => return Ok(outcome?),
            Err(_) => break,
        }
        tokio::time::sleep(RETRY).await;
    }
    let message = format!("{target} did not come up within {}: {last}", humantime::format_duration(patience));
    Err(SetupError::Server(Failure { message, ..last }).into())
}

async fn wait_until(start: Option<SystemTime>) {
    match start.map(|start| start.duration_since(SystemTime::now())) {
        Some(Ok(wait)) => {
            console::log(&format!("Starting in {:.0} s.", wait.as_secs_f64()));
            tokio::time::sleep(wait).await;
        }
        Some(Err(past)) => {
            console::log(&format!("warning: --start-at was {:.1} s ago; starting now", past.duration().as_secs_f64()))
        }
        None => {}
    }
}

/// A server of another version often just hangs up. If no bot got in, it is asked.
async fn suspect_version(setup: &Setup, summary: &Summary) {
    let is_unexplained =
        [cause::CLOSED, cause::PROTOCOL, cause::CUT_FRAME].iter().any(|it| summary.failures.contains_key(it.name()));
    if summary.bots.joined == 0
        && is_unexplained
        && let Ok(Ok(Some(other))) = tokio::time::timeout(Duration::from_secs(2), setup.server_protocol()).await
    {
        console::log(&format!("The server's version is {other}, but the bots spoke {}.", setup.dialect.protocol.name));
    }
}
