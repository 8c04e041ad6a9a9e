//! A swarm that is running, as its owner sees it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

use super::{Swarm, thread};
use crate::metrics::{Metrics, Timing};
use crate::shared::{Shared, lock};
use crate::{Script, SetupError};

/// What happened since the sample before.
#[derive(Debug, Clone)]
pub struct Sample {
    /// Since the start of the run.
    pub elapsed: Duration,
    pub online: u64,
    /// Over the whole run so far.
    pub online_peak: u64,
    pub is_last: bool,
    pub metrics: Metrics,
    /// The attempts that are open now, as unanswered ones of their present age. A later sample counts each for good.
    pub open: BTreeMap<String, Timing>,
}

/// Stops a run or a server from any thread. Bots log out, and none counts as failed for it.
#[derive(Clone)]
pub struct Stopper(pub(crate) Arc<Shared>);

impl Stopper {
    pub fn stop(&self) {
        self.0.stop.send_replace(true);
    }
}

type Thread = JoinHandle<std::io::Result<()>>;

/// Dropping it stops the bots.
pub struct Run {
    shared: Arc<Shared>,
    began: Instant,
    threads: Vec<(Arc<Mutex<Metrics>>, Thread)>,
    /// Closes when the last thread has ended.
    working: mpsc::Receiver<()>,
}

impl Run {
    pub(super) fn start(swarm: Arc<Swarm>, shared: Arc<Shared>) -> Result<Run, SetupError> {
        let (alive, working) = mpsc::channel(1);
        let mut run = Run { shared, began: Instant::now(), threads: Vec::new(), working };
        for index in 0..swarm.thread_count() {
            let metrics = Arc::<Mutex<Metrics>>::default();
            let (swarm, shared, own, alive, began) =
                (swarm.clone(), run.shared.clone(), metrics.clone(), alive.clone(), run.began);
            let thread = std::thread::Builder::new().name(format!("bots-{index}")).spawn(move || {
                let _alive = alive;
                thread::on_local_runtime(thread::work(swarm, shared, own, index, began))
            });
            run.threads.push((metrics, thread.map_err(SetupError::io("cannot start a thread"))?));
        }
        Ok(run)
    }

    pub fn stopper(&self) -> Stopper {
        Stopper(self.shared.clone())
    }

    /// A way to give the bots of a role another script. They keep their connections and stores.
    pub fn reloader(&self) -> impl Fn(usize, Arc<Script>) + use<> {
        let edits = self.shared.edits.clone();
        move |role, script| drop(edits.send((role, script)))
    }

    /// A sample at each whole second, a last one when the bots have ended, and then `None`. It is safe to cancel. The
    /// error is that of a script which cannot work.
    pub async fn next(&mut self) -> Result<Option<Sample>, SetupError> {
        if self.threads.is_empty() {
            return Ok(None);
        }
        let due = self.began + Duration::from_secs(self.began.elapsed().as_secs() + 1);
        let has_ended = tokio::time::timeout_at(due.into(), self.working.recv()).await.is_ok();
        let mut metrics = Metrics::default();
        self.threads.iter().for_each(|(own, _)| metrics.add(&lock(own).take()));
        if has_ended {
            for (_, thread) in self.threads.drain(..) {
                let outcome = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                outcome.map_err(SetupError::io("cannot start a thread's runtime"))?;
            }
            if let Some(failure) = self.shared.fatal.get() {
                return Err(SetupError::Script(failure.message.clone()));
            }
        }
        let (online, online_peak) = (self.shared.online.load(Relaxed), self.shared.online_peak.load(Relaxed));
        let open = self.shared.open_attempts(Instant::now());
        Ok(Some(Sample { elapsed: self.began.elapsed(), online, online_peak, is_last: has_ended, metrics, open }))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.stopper().stop();
    }
}
