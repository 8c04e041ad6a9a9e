//! Many bots on a few threads.

mod rehearsal;
mod run;
mod schedule;
mod thread;

use std::num::NonZeroUsize;
use std::sync::Arc;

pub use rehearsal::{Peer, Rehearsal, Replay};
pub use run::{Run, Sample, Stopper};
pub use schedule::{Schedule, Shard, Stage};
pub(crate) use thread::{Cast, on_local_runtime};

use crate::metrics::Metrics;
use crate::shared::Shared;
use crate::{Admission, Role, Setup, SetupError};

/// Without a ramp, this many logins are in flight at most.
const LOGINS_IN_FLIGHT: usize = 256;
/// For standard streams, result files, and each thread's runtime.
const SPARE_DESCRIPTORS: u64 = 16;
const DESCRIPTORS_PER_THREAD: u64 = 4;
/// By default another thread is used only once each has this many bots.
const BOTS_PER_THREAD: u64 = 250;

pub struct Swarm {
    pub setup: Arc<Setup>,
    pub roles: Vec<Role>,
    pub schedule: Schedule,
    pub shard: Shard,
    /// By default one for each 250 bots, up to the number of cores.
    pub threads: Option<NonZeroUsize>,
    /// The user has said that the target may be load-tested, though its address is public.
    pub allow_public: bool,
}

impl Swarm {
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

    pub fn thread_count(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = self.threads.map_or(cores.min(self.bots().div_ceil(BOTS_PER_THREAD) as usize), NonZeroUsize::get);
        threads.min(self.bots() as usize).max(1)
    }

    /// Refuses a run that cannot work, or that may not.
    pub fn check(&self) -> Result<Admission, SetupError> {
        let (setup, schedule) = (&self.setup, &self.schedule);
        if self.roles.iter().all(|role| role.weight == 0) {
            return Err(SetupError::Setting("there is no behaviour with a weight above 0".into()));
        } else if let (Some(end), Some(last)) = (schedule.duration, schedule.slots.last())
            && last.start > end
        {
            return Err(SetupError::Setting("the run would end before its last bot starts; shorten the ramp".into()));
        }
        setup.target.check_swarm(schedule.bots(), self.allow_public)?;
        setup.dialect.prepare(bot_packets::Side::Client).map_err(SetupError::io("cannot use TLS"))?;
        setup.accounts.check_enough(schedule.bots())?;
        for &source in &setup.bind {
            std::net::UdpSocket::bind((source, 0)).map_err(SetupError::io(format!("cannot send from {source}")))?;
        }
        let (bots, spare) =
            (schedule.peak(self.shard), SPARE_DESCRIPTORS + DESCRIPTORS_PER_THREAD * self.thread_count() as u64);
        let limit = crate::descriptors::make_room(bots + spare)?;
        if bots + spare > limit && !(setup.once && schedule.is_paced()) {
            return Err(SetupError::Limit(format!(
                "{bots} bots need {} file descriptors, but the limit is {limit}; raise it with `ulimit -n`, or split the \
                 run with --shard",
                bots + spare
            )));
        }
        setup.game.as_ref().map_or(Ok(Admission::default()), |game| game.admit(schedule.bots()))
    }

    /// Starts the bots on threads of their own.
    pub fn start(self) -> Result<Run, SetupError> {
        let admission = self.check()?;
        admission.notice.iter().for_each(|notice| tracing::warn!("{notice}"));
        let shared = Shared::new((!self.schedule.is_paced()).then_some(LOGINS_IN_FLIGHT), admission.connect_gap);
        shared.shards.get_or_init(|| self.shard.of);
        if !self.allow_public {
            shared.bots_without_leave.get_or_init(|| self.schedule.bots());
        }
        Run::start(Arc::new(self), shared)
    }

    /// Runs to the end, and returns all that was measured.
    pub async fn run(self) -> Result<Metrics, SetupError> {
        let (mut run, mut total) = (self.start()?, Metrics::default());
        while let Some(sample) = run.next().await? {
            total.add(&sample.metrics);
        }
        Ok(total)
    }

    /// Roles are dealt by weight, spread evenly over the ids so that every stretch of a ramp has the same mix.
    fn role_of(&self, id: u64) -> usize {
        let mut left: u64 = self.roles.iter().map(|role| u64::from(role.weight)).sum();
        let mut rank = id - 1;
        for (index, role) in self.roles.iter().enumerate() {
            let taken_of_first =
                |count: u64| (u128::from(count) * u128::from(role.weight)).div_ceil(left.into()) as u64;
            if taken_of_first(rank + 1) > taken_of_first(rank) {
                return index;
            }
            (rank, left) = (rank - taken_of_first(rank), left - u64::from(role.weight));
        }
        unreachable!("the last role with a weight takes every bot that reaches it")
    }
}
