//! Many bots on a few threads.

mod alone;
mod deal;
mod judging;
mod plan;
mod rehearsal;
mod run;
mod schedule;
mod thread;

use std::num::NonZeroUsize;
use std::sync::Arc;

pub use judging::Report;
pub use rehearsal::{Dialed, Peer, Rehearsal, Replay, Simulation};
pub use run::{Gauges, Run, Sample, Stopper};
pub use schedule::{Schedule, Shard, Stage};
pub(crate) use thread::LoadedRole;

use crate::engine::Shared;
use crate::metrics::Metrics;
use crate::{Admission, Role, Setup, SetupError};

/// Without a ramp, this many logins are in flight at most.
const LOGINS_IN_FLIGHT: usize = 256;
/// For standard streams, result files, and each thread's runtime.
const SPARE_DESCRIPTORS: u64 = 16;
const DESCRIPTORS_PER_THREAD: u64 = 4;
/// By default another thread is used only once each has this many bots.
const BOTS_PER_THREAD: u64 = 250;

/// A run of many bots that has yet to start.
pub struct Swarm {
    /// What they connect to, and as whom.
    pub setup: Arc<Setup>,
    /// What they do.
    pub roles: Vec<Role>,
    /// When each starts and stops.
    pub schedule: Schedule,
    /// The part of the schedule that this process runs.
    pub shard: Shard,
    /// By default one for each 250 bots, up to the number of cores.
    pub threads: Option<NonZeroUsize>,
    /// The user has said that the target may be load-tested, though its address is public.
    pub allow_public: bool,
}

impl Swarm {
    /// A whole run with one role.
    pub fn new(setup: Setup, role: Role, schedule: Schedule) -> Swarm {
        Swarm {
            setup: Arc::new(setup),
            roles: vec![role],
            schedule,
            shard: Shard::WHOLE,
            threads: None,
            allow_public: false,
        }
    }

    /// How many bots this shard starts.
    pub fn bots(&self) -> u64 {
        self.schedule.share(self.shard).count() as u64
    }

    /// How many threads it will use.
    pub fn thread_count(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = self.threads.map_or(cores.min(self.bots().div_ceil(BOTS_PER_THREAD) as usize), NonZeroUsize::get);
        threads.min(self.bots() as usize).max(1)
    }

    /// Refuses a run that could not work on any machine, or in virtual time.
    pub fn check_plan(&self) -> Result<Admission, SetupError> {
        let schedule = &self.schedule;
        if self.roles.iter().all(|role| role.weight == 0) {
            return Err(SetupError::Setting("there is no behaviour with a weight above 0".into()));
        }
        if let (Some(end), Some(last)) = (schedule.duration, schedule.slots.last())
            && last.start > end
        {
            return Err(SetupError::Setting("the run would end before its last bot starts; shorten the ramp".into()));
        }
        self.setup.check_packets()?;
        self.setup.accounts.check_enough(schedule.bots())?;
        let Some(game) = &self.setup.game else { return Ok(Admission::default()) };
        game.admit(schedule.bots()).or_else(|refusal| {
            // The bots may never all be there at once.
            let admission = game.admit(schedule.sure_peak(Shard::WHOLE))?;
            Ok(Admission { notice: Some(format!("if they stay on together, {refusal}")), ..admission })
        })
    }

    /// Refuses a run that cannot work here, or that may not.
    pub fn check(&self) -> Result<Admission, SetupError> {
        let setup = &self.setup;
        setup.target.check_swarm(self.schedule.bots(), self.allow_public)?;
        let admission = self.check_plan()?;
        setup.dialect.prepare(bot_packets::Side::Client).map_err(SetupError::io("cannot use TLS"))?;
        for &source in &setup.bind {
            std::net::UdpSocket::bind((source, 0)).map_err(SetupError::io(format!("cannot send from {source}")))?;
        }
        self.check_descriptors()?;
        Ok(admission)
    }

    fn check_descriptors(&self) -> Result<(), SetupError> {
        let spare = SPARE_DESCRIPTORS + DESCRIPTORS_PER_THREAD * self.thread_count() as u64;
        let limit = crate::system::descriptors::make_room(self.schedule.peak(self.shard) + spare)?;
        let bots = self.schedule.sure_peak(self.shard);
        let leave_when_done = self.setup.once && self.schedule.is_paced();
        if bots + spare > limit && !leave_when_done {
            let needed = bots + spare;
            let mut message = format!(
                "{bots} bots need {needed} file descriptors, but the limit is {limit}; raise it with `ulimit -n`, or \
                 split the run with --shard"
            );
            if self.schedule.is_paced() {
                message += "; if they leave when their script returns, say so with --once";
            }
            return Err(SetupError::Limit(message));
        }
        Ok(())
    }

    /// For reading an address during the run. It is refused unless the bots could make that request.
    #[cfg(feature = "http")]
    pub fn endpoint(&self, request: crate::HttpRequest) -> crate::Outcome<crate::Endpoint> {
        let bots_without_leave = if self.allow_public { 0 } else { self.schedule.bots() };
        crate::Endpoint::new(self.setup.clone(), bots_without_leave, request)
    }

    /// Starts the bots on threads of their own.
    pub fn start(self) -> Result<Run, SetupError> {
        let shared = self.prepare()?;
        // Left to the first bot that opens its store, this would stall the others of its thread.
        if let Some(place) = self.setup.store_place() {
            crate::store::Stores::recover(place);
        }
        Run::start(Arc::new(self), shared)
    }

    /// Checks the run, and makes what its threads share.
    fn prepare(&self) -> Result<Arc<Shared>, SetupError> {
        let admission = self.check()?;
        if let Some(notice) = &admission.notice {
            tracing::warn!("{notice}");
        }
        let games_limit = self.setup.game.as_ref().and_then(|game| game.logins_in_flight()).map(usize::from);
        let logins_in_flight = games_limit.or((!self.schedule.is_paced()).then_some(LOGINS_IN_FLIGHT));
        let shared = Shared::new(logins_in_flight, admission.connect_gap);
        shared.shards.get_or_init(|| self.shard.of);
        if !self.allow_public {
            shared.bots_without_leave.get_or_init(|| self.schedule.bots());
        }
        // Left to the first failure, indexing the passwords of many accounts would stall a thread's bots.
        self.setup.secrets();
        if let Some(game) = &self.setup.game {
            game.prepare(&self.setup.dialect.protocol);
        }
        Ok(shared)
    }

    /// Runs to the end, and returns all that was measured.
    pub async fn run(self) -> Result<Metrics, SetupError> {
        Ok(self.start()?.total().await?.metrics)
    }
}
