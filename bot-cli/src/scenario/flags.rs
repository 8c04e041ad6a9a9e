//! The flags of `run` and `demo`, and how they override a scenario.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bot_core::verdict::Threshold;
use bot_core::{Resolver, Shard, Vars};

use super::values::{Span, SpanRange, parse_moment};
use super::{BotFlags, JudgingFlags, Knee, Scenario, shard};
use crate::Error;
use crate::record::Record;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    pub bot: BotFlags,
    /// The server, as HOST:PORT
    #[arg(short, long)]
    pub target: Option<String>,
    /// How many bots, over all shards [default: 1]
    #[arg(short = 'n', long, value_parser = clap::value_parser!(u64).range(1..))]
    bots: Option<u64>,
    /// Spread their starts over this time [default: at once, with at most 256 logins in flight]
    #[arg(long, value_name = "TIME")]
    pub ramp: Option<Span>,
    /// Start this many bots a second, for --duration or until there are --bots
    #[arg(long, value_name = "PER_SECOND", conflicts_with = "ramp")]
    rate: Option<f64>,
    /// End the run this long after its start [default: when the bots have ended]
    #[arg(short, long, value_name = "TIME")]
    duration: Option<Span>,
    /// Make all that is random repeat
    #[arg(long)]
    seed: Option<u64>,
    /// How long `bot:think()` pauses [default: 1s..3s]
    #[arg(long, value_name = "TIME..TIME")]
    think: Option<SpanRange>,

    /// Start a bot again when it loses its connection, unless its password, a ban or its script is the cause
    #[arg(long, help_heading = "Staying on")]
    reconnect: bool,
    /// Reload a script when its file changes, keeping the connection
    #[arg(long, help_heading = "Staying on")]
    watch: bool,
    /// Run this at `bot:notify` and when a bot stops for good, with SOCKBOT_EVENT, _BOT, _TEXT and _CAUSE set
    #[arg(long, value_name = "COMMAND", help_heading = "Staying on")]
    on_notify: Option<String>,
    /// Where each account's `bot.store` is kept [default: sockbot-stores]
    #[arg(long, value_name = "FOLDER", help_heading = "Staying on")]
    stores: Option<PathBuf>,

    /// A rule that must hold, such as "join.p99 < 500ms" or "bots.failed <= 1%"
    #[arg(long, value_name = "RULE", help_heading = "Verdict")]
    threshold: Vec<Threshold>,
    #[command(flatten)]
    judging: JudgingFlags,
    /// End each bot when its script returns, and fail it if that has not happened by the end
    #[arg(long, help_heading = "Verdict")]
    once: bool,
    /// Add this many bots at a time, up to --bots, until a threshold breaks; report the last level that held
    #[arg(long, value_name = "STEP", help_heading = "Verdict", conflicts_with_all = ["rate", "duration"], value_parser = clap::value_parser!(u64).range(1..))]
    knee: Option<u64>,
    /// How long each level of --knee is held [default: 30s]
    #[arg(long, value_name = "TIME", help_heading = "Verdict")]
    hold: Option<Span>,
    #[command(flatten, next_help_heading = "Results")]
    record: Record,
    /// Serve live metrics for Prometheus; a port alone is on 127.0.0.1
    #[arg(long, value_name = "ADDRESS", help_heading = "Results")]
    prometheus: Option<String>,

    /// Sample the CPU time and memory of this process, on this machine, as gauges
    #[arg(long, value_name = "PID", help_heading = "The server", value_parser = clap::value_parser!(u32).range(1..=i32::MAX.into()))]
    server_pid: Option<u32>,
    /// Read this Prometheus endpoint once a second, as gauges; another host than the target's needs --allow-host
    #[arg(long, value_name = "URL", help_heading = "The server")]
    scrape: Option<String>,
    /// Take only the series of --scrape with this name, in which * stands for any text [default: the first 24]
    #[arg(long, value_name = "PATTERN", help_heading = "The server")]
    series: Vec<String>,

    /// [default: one for each 250 bots, up to the number of cores]
    #[arg(long, help_heading = "Machines")]
    threads: Option<NonZeroUsize>,
    /// Source addresses, taken in turn; one gives about 28,000 ports
    #[arg(long, value_name = "IP", value_delimiter = ',', help_heading = "Machines")]
    bind: Vec<IpAddr>,
    /// Ask this DNS server instead of the system's
    #[arg(long, value_name = "IP[:PORT]", help_heading = "Machines")]
    resolver: Option<Resolver>,
    /// Run part K of N [default: from Slurm's or Kubernetes' variables, if set]
    #[arg(long, value_name = "K/N", help_heading = "Machines")]
    shard: Option<Shard>,
    /// Start at this UTC time or Unix second, so that shards start together
    #[arg(long, value_name = "TIME", value_parser = parse_moment, help_heading = "Machines")]
    start_at: Option<SystemTime>,
    /// First wait up to this long for the server to come up
    #[arg(long, value_name = "TIME", num_args = 0..=1, default_missing_value = "60s", help_heading = "Machines")]
    wait_for_target: Option<Span>,
    /// Send more than 10 bots to a public address, of a server that you run or may test
    #[arg(long, help_heading = "Safety")]
    allow_public: bool,
    /// Follow a server that sends bots on to this other host
    #[arg(long, value_name = "HOST", help_heading = "Safety")]
    allow_host: Vec<String>,
}

/// What only the command line can say.
pub struct Options {
    pub vars: Vars,
    pub record: Record,
    pub prometheus: Option<String>,
    pub server_pid: Option<u32>,
    pub shard: Shard,
    pub start_at: Option<SystemTime>,
    pub wait_for_target: Option<Duration>,
    pub resolver: Resolver,
    pub allow_public: bool,
    pub watch: bool,
    pub on_notify: Option<String>,
}

impl Flags {
    pub fn shard(&self) -> Result<Shard, Error> {
        shard::given_or_scheduled(self.shard)
    }
}

impl Scenario {
    pub fn apply(&mut self, flags: Flags) -> Result<Options, Error> {
        fn over<T>(setting: &mut Option<T>, flag: Option<T>) {
            *setting = flag.or(setting.take());
        }
        let shard = flags.shard()?;
        // A load shape given by flags replaces the file's, but keeps its size and length.
        if !self.stages.is_empty()
            && (flags.bots.is_some() || flags.ramp.is_some() || flags.rate.is_some() || flags.knee.is_some())
        {
            let stages = std::mem::take(&mut self.stages);
            self.bots = stages.iter().filter_map(|stage| stage.bots).max();
            self.duration = self.duration.or(Some(Span(stages.iter().map(|stage| stage.over.0).sum())));
        }
        if flags.ramp.is_some() || flags.rate.is_some() {
            self.ramp = flags.ramp;
            self.rate = flags.rate;
        }
        if let Some(step) = flags.knee {
            self.knee = Some(Knee { step, hold: self.knee.and_then(|knee| knee.hold) });
            self.duration = None;
        }
        match &mut self.knee {
            Some(knee) => over(&mut knee.hold, flags.hold),
            None if flags.hold.is_some() => return Err(Error::Usage("--hold goes with --knee".into())),
            None => {}
        }
        let vars = flags.bot.apply(self);
        flags.judging.apply(self);
        over(&mut self.target, flags.target);
        over(&mut self.bots, flags.bots);
        over(&mut self.duration, flags.duration);
        over(&mut self.seed, flags.seed);
        over(&mut self.think, flags.think);
        over(&mut self.threads, flags.threads);
        over(&mut self.wait_for_target, flags.wait_for_target);
        if !flags.bind.is_empty() {
            self.bind = flags.bind;
        }
        over(&mut self.stores, flags.stores);
        self.once |= flags.once;
        self.reconnect |= flags.reconnect;
        self.thresholds.extend(flags.threshold);
        self.allow_hosts.extend(flags.allow_host);
        over(&mut self.scrape, flags.scrape);
        if !flags.series.is_empty() {
            self.series = flags.series;
        }
        if self.scrape.is_none() && !self.series.is_empty() {
            return Err(Error::Usage("--series goes with --scrape".into()));
        }

        if shard != Shard::WHOLE && self.knee.is_some() {
            return Err(Error::Usage(
                "shards cannot look for the knee, since none sees the whole result while it runs".into(),
            ));
        }
        Ok(Options {
            vars,
            record: Record { file: flags.record.file.map(|path| shard::name_file(&path, shard)) },
            prometheus: flags.prometheus,
            server_pid: flags.server_pid,
            shard,
            start_at: flags.start_at,
            wait_for_target: self.wait_for_target.map(|span| span.0),
            resolver: flags.resolver.unwrap_or_default(),
            allow_public: flags.allow_public,
            watch: flags.watch,
            on_notify: flags.on_notify,
        })
    }
}
