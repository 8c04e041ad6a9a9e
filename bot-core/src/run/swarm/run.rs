//! A swarm that is running, as its owner sees it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::{broadcast, mpsc};

use super::{Swarm, thread};
use crate::engine::Shared;
use crate::metrics::{Metrics, Origin, Timing};
use crate::run::check_not_aborted;
use crate::system::{lock, on_local_runtime};
use crate::{Failure, Script, SetupError};

/// What happened since the sample before.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// Since the start of the run.
    pub elapsed: Duration,
    /// The bots that are in the world now.
    pub online: u64,
    /// Over the whole run so far.
    pub online_peak: u64,
    /// Whether the run is over.
    pub is_last: bool,
    /// What was measured in this stretch alone.
    pub metrics: Metrics,
    /// The attempts that are open now, as unanswered ones of their present age. A later sample counts each for good.
    pub open: BTreeMap<String, Timing>,
    /// What a bot has last given to [`Bot::status`](crate::Bot::status).
    pub status: Option<String>,
}

impl Sample {
    /// For a run that is not followed any further: the open attempts count as unanswered for good.
    pub fn into_last(mut self) -> Sample {
        self.metrics.add_timings(&std::mem::take(&mut self.open));
        Sample { is_last: true, ..self }
    }
}

/// Stops a run or a server from any thread. Bots log out, and none counts as failed for it.
#[derive(Clone)]
pub struct Stopper(pub(crate) Arc<Shared>);

impl Stopper {
    /// Returns at once, before the bots have left.
    pub fn stop(&self) {
        self.0.stop.send_replace(true);
    }
}

/// Sets a run's gauges from any thread, for what no bot measures, such as the server's memory.
#[derive(Clone)]
pub struct Gauges {
    began: Instant,
    metrics: Arc<Mutex<Metrics>>,
}

impl Gauges {
    /// Adds a reading to the run's next sample. A value that is not finite is ignored.
    pub fn set(&self, name: &str, value: f64) {
        let now_s = self.began.elapsed().as_secs_f64();
        lock(&self.metrics).gauge(name, value, Origin { began_s: now_s, ended_s: now_s, role: None });
    }
}

/// A changed script, with the index of its role.
pub(super) type Edit = (usize, Arc<Script>);

type Thread = JoinHandle<std::io::Result<()>>;

/// Dropping it stops the bots.
pub struct Run {
    shared: Arc<Shared>,
    began: Instant,
    /// When the next sample is to be taken.
    due: Instant,
    /// When the last one was, from the start of the run.
    sampled: Duration,
    gauges: Gauges,
    threads: Vec<(Arc<Mutex<Metrics>>, Thread)>,
    /// Closes when the last thread has ended.
    working: mpsc::Receiver<()>,
    edits: broadcast::Sender<Edit>,
}

impl Run {
    pub(super) fn start(swarm: Arc<Swarm>, shared: Arc<Shared>) -> Result<Run, SetupError> {
        let (alive, working) = mpsc::channel(1);
        let began = Instant::now();
        swarm.give_bearings(&shared, began);
        let mut run = Run {
            shared,
            began,
            due: began + Duration::from_secs(1),
            sampled: Duration::ZERO,
            gauges: Gauges { began, metrics: Arc::new(Metrics::with_ruled(swarm.setup.ruled.clone()).into()) },
            threads: Vec::new(),
            working,
            edits: broadcast::Sender::new(64),
        };
        for index in 0..swarm.thread_count() {
            let metrics = Arc::<Mutex<Metrics>>::default();
            let swarm = swarm.clone();
            let shared = run.shared.clone();
            let own = metrics.clone();
            let edits = run.edits.subscribe();
            let alive = alive.clone();
            let thread = std::thread::Builder::new().name(format!("bots-{index}")).spawn(move || {
                let _alive = alive;
                on_local_runtime(thread::work(swarm, shared, own, edits, index, began))
            });
            run.threads.push((metrics, thread.map_err(SetupError::io("cannot start a thread"))?));
        }
        Ok(run)
    }

    /// A way to stop it from another thread.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.shared.clone())
    }

    /// A way to set gauges from outside the bots.
    pub fn gauges(&self) -> Gauges {
        self.gauges.clone()
    }

    /// A way to give the bots of a role another script. They keep their connections and stores.
    pub fn reloader(&self) -> impl Fn(usize, Arc<Script>) + use<> {
        let edits = self.edits.clone();
        move |role, script| drop(edits.send((role, script)))
    }

    /// How many bots are in the world now.
    pub fn online(&self) -> u64 {
        self.shared.online.load(Relaxed)
    }

    /// A sample at each whole second, a last one when the bots have ended, and then `None`. It is safe to cancel.
    ///
    /// If a mistake stopped the run, such as a script that cannot work, it comes after the last sample, instead of `None`.
    pub async fn next(&mut self) -> Result<Option<Sample>, SetupError> {
        if self.threads.is_empty() {
            return check_not_aborted(&self.shared).map(|()| None);
        }
        let has_ended = tokio::time::timeout_at(self.due.into(), self.working.recv()).await.is_ok();
        let sample = Sample { is_last: has_ended, ..self.sample() };
        self.due = self.began + Duration::from_secs(sample.elapsed.as_secs() + 1);
        if has_ended {
            for (_, thread) in self.threads.drain(..) {
                let outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                if let Err(error) = outcome {
                    self.shared.abort(Failure::script(format!("cannot start a thread's runtime: {error}")));
                }
            }
        }
        Ok(Some(sample))
    }

    /// Ends the run without waiting for its bots. What they had open counts as unanswered.
    pub fn abandon(mut self) -> Sample {
        self.sample().into_last()
    }

    fn sample(&mut self) -> Sample {
        let elapsed = self.began.elapsed();
        let mut metrics = lock(&self.gauges.metrics).take();
        metrics.span = Some(std::mem::replace(&mut self.sampled, elapsed)..elapsed);
        for (own, _) in &self.threads {
            let measured = lock(own).take();
            metrics.add(&measured);
        }
        Sample {
            status: lock(&self.shared.status).clone(),
            elapsed,
            online: self.online(),
            online_peak: self.shared.online_peak.load(Relaxed),
            is_last: false,
            metrics,
            open: self.shared.open_attempts(Instant::now()),
        }
    }

    /// Waits for the end, and returns the last sample with the metrics of them all.
    pub(super) async fn total(mut self) -> Result<Sample, SetupError> {
        let mut total = Sample::default();
        while let Some(sample) = self.next().await? {
            total.metrics.add(&sample.metrics);
            total = Sample { metrics: total.metrics, ..sample };
        }
        Ok(total)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.stopper().stop();
    }
}
