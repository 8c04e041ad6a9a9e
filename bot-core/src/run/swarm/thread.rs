//! One thread of a swarm: starts its bots on time, and measures how well it keeps up.

use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bot_packets::Side;
use cpu_time::ThreadTime;
use tokio::sync::broadcast;
use tokio::time::{MissedTickBehavior, sleep_until};

use super::Swarm;
use super::run::Edit;
use crate::bot::RustDriver;
use crate::engine::{self, Engine, JOIN_GRACE, Shared, Worker};
use crate::lua::{Host, Loaded};
use crate::metrics::Metrics;
use crate::{Behaviour, Bot, Outcome, Program, Role, Tracking, Vars};

/// A start is late once it is this far behind its time.
const LATE: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_millis(100);
/// Bots that start together are made in batches, so that the first can connect meanwhile.
const BATCH: usize = 64;

/// A role made ready on one thread.
pub(crate) enum LoadedRole {
    Lua(Rc<Host>, Rc<Loaded>),
    Rust { behaviour: Arc<dyn Behaviour>, vars: Rc<Vars>, tracking: Tracking },
}

impl LoadedRole {
    /// All the scripts of a thread share one VM.
    pub fn all(roles: &[Role], worker: &Rc<Worker>) -> Outcome<Vec<LoadedRole>> {
        let host = std::cell::LazyCell::new(|| Host::new(worker.clone()));
        let loaded_role = |role: &Role| match &role.program {
            Program::Rust(behaviour) => {
                worker.setup.secrets.add_named(&role.vars);
                let vars = Rc::new(role.vars.clone());
                Ok(LoadedRole::Rust { behaviour: behaviour.clone(), vars, tracking: behaviour.tracking() })
            }
            Program::Lua(script) => {
                host.clone().and_then(|host| Ok(LoadedRole::Lua(host.clone(), host.load(script, &role.vars)?)))
            }
        };
        roles.iter().map(loaded_role).collect()
    }

    fn host(&self) -> Option<&Host> {
        if let LoadedRole::Lua(host, _) = self { Some(host) } else { None }
    }

    pub fn engine(&self, bot: Bot) -> Engine {
        let driver = match self {
            LoadedRole::Lua(host, loaded) => host.driver(loaded, bot.clone()),
            LoadedRole::Rust { behaviour, vars, tracking } => {
                Rc::new(RustDriver::new(bot.clone(), behaviour.clone(), vars.clone(), *tracking))
            }
        };
        Engine::new(bot, driver)
    }
}

pub(super) async fn work(
    swarm: Arc<Swarm>,
    shared: Arc<Shared>,
    metrics: Arc<Mutex<Metrics>>,
    mut edits: broadcast::Receiver<Edit>,
    thread: usize,
    began: Instant,
) {
    swarm.share_plan(&shared, began);
    let worker = Worker::new(swarm.setup.clone(), shared.clone(), Side::Client, metrics);
    let loaded_roles = match LoadedRole::all(&swarm.roles, &worker) {
        Ok(loaded_roles) => loaded_roles,
        Err(failure) => return shared.abort(failure),
    };
    let threads = swarm.thread_count() as u64;
    let is_own = |id| swarm.seat_of(id).number % threads == thread as u64;
    let slots = swarm.schedule.share(swarm.shard).filter(|&(id, _)| is_own(id)).enumerate();
    let host = loaded_roles.iter().find_map(LoadedRole::host);
    let mut post = shared.post.subscribe();
    let is_paced = swarm.schedule.is_paced();
    let start_all = async {
        for (count, (id, slot)) in slots {
            let due = began + slot.start;
            let end = swarm.schedule.end_of(slot).map(|end| began + end);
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
                shared.crowd.strike_off(id);
                continue;
            } else if is_paced && due.elapsed() > LATE {
                worker.metrics().generator.starts_late += 1;
            }
            engine::spawn(loaded_roles[swarm.role_of(id)].engine(Bot::new(worker.clone(), id, end)), None);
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
            worker.check_stores();
            if let Some(host) = host {
                host.save_stores();
            }
        }
    };
    let deliver_messages = async {
        loop {
            match post.recv().await {
                Ok(message) => worker.deliver(message),
                Err(lost) => tracing::warn!("messages between bots were lost: {lost}"),
            }
        }
    };
    let take_edits = async {
        while let Ok((role, script)) = edits.recv().await {
            let Some(LoadedRole::Lua(host, loaded)) = loaded_roles.get(role) else { continue };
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
        () = deliver_messages => {}
        () = take_edits => {}
    }
    worker.interrupt_all().await;
    if let Some(host) = host {
        host.close_stores();
    }
    worker.close_stores();
    report();
}
