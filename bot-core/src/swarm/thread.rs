//! One thread of a swarm: starts its bots on time, and measures how well it keeps up.

use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bot_packets::Side;
use cpu_time::ThreadTime;
use tokio::task::LocalSet;
use tokio::time::{MissedTickBehavior, sleep_until};

use super::Swarm;
use crate::behaviour::RustDriver;
use crate::bot::{self, Engine, JOIN_GRACE};
use crate::lua::{Host, Loaded};
use crate::metrics::Metrics;
use crate::shared::Shared;
use crate::worker::Worker;
use crate::{Behaviour, Bot, Outcome, Program, Role};

/// A start is late once it is this far behind its time.
const LATE: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_millis(100);
/// Bots that start together are made in batches, so that the first can connect meanwhile.
const BATCH: usize = 64;

/// Runs `main` and then every task it has spawned, on this thread alone.
pub(crate) fn on_local_runtime<T>(main: impl Future<Output = T>) -> std::io::Result<T> {
    let (runtime, tasks) = (tokio::runtime::Builder::new_current_thread().enable_all().build()?, LocalSet::new());
    let outcome = tasks.block_on(&runtime, main);
    runtime.block_on(tasks);
    // A name look-up cannot be cancelled, and is not worth waiting for.
    runtime.shutdown_background();
    Ok(outcome)
}

/// A role made ready on one thread.
pub(crate) enum Cast {
    Lua(Rc<Host>, Rc<Loaded>),
    Rust(Arc<dyn Behaviour>),
}

impl Cast {
    /// All the scripts of a thread share one VM.
    pub fn all(roles: &[Role], worker: &Rc<Worker>) -> Outcome<Vec<Cast>> {
        let host = std::cell::LazyCell::new(|| Host::new(worker.clone()));
        let cast = |role: &Role| match &role.program {
            Program::Rust(behaviour) => Ok(Cast::Rust(behaviour.clone())),
            Program::Lua(script) => {
                host.clone().and_then(|host| Ok(Cast::Lua(host.clone(), host.load(script, &role.vars)?)))
            }
        };
        roles.iter().map(cast).collect()
    }

    fn host(&self) -> Option<&Host> {
        if let Cast::Lua(host, _) = self { Some(host) } else { None }
    }

    pub fn engine(&self, bot: Bot) -> Engine {
        let driver = match self {
            Cast::Lua(host, loaded) => host.driver(loaded, bot.clone()),
            Cast::Rust(behaviour) => Rc::new(RustDriver::new(bot.clone(), behaviour.clone())),
        };
        Engine::new(bot, driver)
    }
}

pub(super) async fn work(
    swarm: Arc<Swarm>,
    shared: Arc<Shared>,
    metrics: Arc<Mutex<Metrics>>,
    thread: usize,
    began: Instant,
) {
    let worker = Worker::new(swarm.setup.clone(), shared.clone(), Side::Client, metrics);
    let casts = match Cast::all(&swarm.roles, &worker) {
        Ok(casts) => casts,
        Err(failure) => return shared.abort(failure),
    };
    let threads = swarm.thread_count() as u64;
    let is_own = |id| swarm.seat_of(id).number % threads == thread as u64;
    let slots = swarm.schedule.share(swarm.shard).filter(|&(id, _)| is_own(id)).enumerate();
    let (host, mut post, mut edits) =
        (casts.iter().find_map(Cast::host), shared.post.subscribe(), shared.edits.subscribe());
    let is_paced = swarm.schedule.is_paced();
    let start_all = async {
        for (count, (id, slot)) in slots {
            let due = began + slot.start;
            let end = slot.stop.into_iter().chain(swarm.schedule.duration).min().map(|end| began + end);
            if Instant::now() < due {
                sleep_until(due.into()).await;
            } else if count % BATCH == BATCH - 1 {
                tokio::task::yield_now().await;
                // A bot that could only queue for its login would just hold memory.
                shared.logins_drained().await;
            }
            // Bots that were all to start at once are not late for waiting their turn.
            let last_chance = end.map(|end| if is_paced { end.max(due + LATE) } else { end + JOIN_GRACE });
            if last_chance.is_some_and(|time| time < Instant::now()) {
                worker.metrics().generator.starts_missed += 1;
                continue;
            } else if is_paced && due.elapsed() > LATE {
                worker.metrics().generator.starts_late += 1;
            }
            bot::spawn(casts[swarm.role_of(id)].engine(Bot::new(worker.clone(), id, end)), None);
        }
        worker.all_ended().await;
    };
    let mut cpu = ThreadTime::now();
    let mut report = || {
        worker.flush_traffic();
        worker.metrics().generator.cpu += std::mem::replace(&mut cpu, ThreadTime::now()).elapsed();
    };
    let heartbeat = async {
        let mut beats = tokio::time::interval(HEARTBEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let lag = beats.tick().await.elapsed();
            worker.metrics().generator.lag.record(Some(lag));
            report();
            if let Some(host) = host {
                host.save_stores();
            }
        }
    };
    let deliver_letters = async {
        loop {
            match post.recv().await {
                Ok(message) => worker.deliver(message),
                Err(lost) => tracing::warn!("messages between bots were lost: {lost}"),
            }
        }
    };
    let take_edits = async {
        while let Ok((role, script)) = edits.recv().await {
            let Some(Cast::Lua(host, loaded)) = casts.get(role) else { continue };
            let _ = host.load(&script, &swarm.roles[role].vars).map(|newer| loaded.supersede(newer));
            worker.each_bot(|bot| {
                if swarm.role_of(bot.id()) == role {
                    bot.suggest_reload()
                }
            });
        }
        std::future::pending().await
    };
    tokio::select! {
        // The heartbeat goes first, so that a pause which outlasts the run is still measured.
        biased;
        () = heartbeat => {}
        () = shared.stopped() => {}
        () = start_all => {}
        () = deliver_letters => {}
        () = take_edits => {}
    }
    worker.interrupt_all().await;
    if let Some(host) = host {
        host.close_stores();
    }
    report();
}
