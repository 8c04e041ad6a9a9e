//! What the threads of one run share. None of it is touched per packet.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::Bearings;
use super::crowd::Crowd;
use super::post::Post;
use crate::Failure;
use crate::metrics::{OpenAttempts, Timing};
use crate::system::lock;

pub(crate) struct Shared {
    pub online: AtomicU64,
    pub online_peak: AtomicU64,
    /// Set when the run is to stop now.
    pub stop: watch::Sender<bool>,
    /// The mistake that stopped the run.
    pub fatal: OnceLock<Failure>,
    /// Why the first bot to fail did so.
    pub first_failure: OnceLock<Failure>,
    /// The size of a swarm that has no leave to go to a public address.
    pub bots_without_leave: OnceLock<u64>,
    /// How many shards the run has. The ids of one shard's bots are that far apart.
    pub shards: OnceLock<u64>,
    /// Set only in a run with a warm-up, or with a threshold on a stage or a behaviour.
    pub bearings: OnceLock<Bearings>,
    /// Messages between bots, which every thread hears.
    pub post: Post,
    /// The bots' rates and meetings.
    pub crowd: Crowd,
    /// The line by which a bot has last said how it is doing.
    pub status: Mutex<Option<String>>,
    /// Each thread's own.
    open_attempts: Mutex<Vec<Arc<Mutex<OpenAttempts>>>>,
    logins: Arc<Semaphore>,
    connect_gap: Duration,
    next_connect: Mutex<Option<Instant>>,
}

impl Shared {
    pub fn new(logins_in_flight: Option<usize>, connect_gap: Duration) -> Arc<Shared> {
        Arc::new(Shared {
            online: AtomicU64::new(0),
            online_peak: AtomicU64::new(0),
            stop: watch::Sender::new(false),
            fatal: OnceLock::new(),
            first_failure: OnceLock::new(),
            bots_without_leave: OnceLock::new(),
            shards: OnceLock::new(),
            bearings: OnceLock::new(),
            post: Post::default(),
            crowd: Crowd::default(),
            status: Mutex::default(),
            open_attempts: Mutex::default(),
            logins: Arc::new(Semaphore::new(logins_in_flight.unwrap_or(Semaphore::MAX_PERMITS))),
            connect_gap,
            next_connect: Mutex::new(None),
        })
    }

    /// Waits until another login may start. It is in flight until the permit is dropped.
    pub async fn admit(&self) -> Option<OwnedSemaphorePermit> {
        let permit = self.logins.clone().acquire_owned().await.ok();
        if !self.connect_gap.is_zero() {
            let turn = {
                let mut next = lock(&self.next_connect);
                let now = Instant::now();
                let turn = next.map_or(now, |next| next.max(now));
                *next = Some(turn + self.connect_gap);
                turn
            };
            tokio::time::sleep_until(turn.into()).await;
        }
        permit
    }

    /// Waits until every login that is queued now has started.
    pub async fn logins_drained(&self) {
        drop(self.logins.acquire().await);
    }

    /// Where a new thread keeps its open attempts.
    pub fn add_thread(&self) -> Arc<Mutex<OpenAttempts>> {
        let own = Arc::<Mutex<OpenAttempts>>::default();
        lock(&self.open_attempts).push(own.clone());
        own
    }

    /// The attempts that are open on any thread, as unanswered ones of their present age.
    pub fn open_attempts(&self, now: Instant) -> BTreeMap<String, Timing> {
        let mut timings = BTreeMap::new();
        for thread in lock(&self.open_attempts).iter() {
            lock(thread).add_ages(now, &mut timings);
        }
        timings
    }

    pub fn came_online(&self) {
        self.online_peak.fetch_max(self.online.fetch_add(1, Relaxed) + 1, Relaxed);
    }

    /// Ends when the run is to stop.
    pub fn stopped(&self) -> impl Future<Output = ()> + use<> {
        let mut stop = self.stop.subscribe();
        async move { drop(stop.wait_for(|&stop| stop).await) }
    }

    pub fn abort(&self, failure: Failure) {
        let _ = self.fatal.set(failure);
        self.stop.send_replace(true);
    }
}
