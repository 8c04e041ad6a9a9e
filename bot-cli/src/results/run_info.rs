//! What a run was: its target, its time, and what was planned.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use bot_core::verdict::{Criteria, Vocabulary};
use bot_core::{Program, Shard, Swarm, Tracking};
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use crate::scenario::Scenario;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunInfo {
    pub protocol: String,
    pub target: String,
    /// In Unix seconds.
    pub started_at: f64,
    pub duration_s: f64,
    pub planned_duration_s: Option<f64>,
    /// The bots that this shard was to start.
    pub planned_bots: u64,
    pub threads: u64,
    pub seed: u64,
    pub shard: Shard,
    pub interrupted: bool,
    /// The mistake that kept the run from starting, or stopped it.
    #[serde(default)]
    pub error: Option<String>,
    /// By script, what its bots kept of the world.
    #[serde(default)]
    pub tracked: BTreeMap<String, String>,
    /// With it, `merge` can refuse a misspelt threshold.
    #[serde(default)]
    pub vocabulary: Vocabulary,
    /// Digests of what all the shards of one run have in common.
    pub plan: BTreeMap<String, String>,
}

fn unix_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

fn tracked(swarm: &Swarm) -> BTreeMap<String, String> {
    let mut by_script = BTreeMap::new();
    for role in &swarm.roles {
        if let Program::Lua(script) = &role.program {
            let tracking = match script.tracking() {
                Tracking::Nothing => "nothing",
                Tracking::Terrain => "terrain",
                Tracking::World => "world",
            };
            by_script.insert(script.name.clone(), tracking.into());
        }
    }
    by_script
}

impl RunInfo {
    /// For a run that was refused with this error or, without one, interrupted before it began.
    pub fn unstarted(shard: Shard, error: Option<String>) -> RunInfo {
        RunInfo {
            protocol: String::new(),
            target: String::new(),
            started_at: unix_now(),
            duration_s: 0.0,
            planned_duration_s: None,
            planned_bots: 0,
            threads: 0,
            seed: 0,
            shard,
            interrupted: error.is_none(),
            error,
            tracked: BTreeMap::new(),
            vocabulary: Vocabulary::default(),
            plan: BTreeMap::new(),
        }
    }

    pub fn has_started(&self) -> bool {
        !self.plan.is_empty()
    }

    /// Why it cannot have passed, whatever it measured.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if let Some(error) = &self.error {
            let what = if self.has_started() { "was stopped" } else { "did not start" };
            problems.push(format!("the run {what}: {error}"));
        }
        if self.interrupted {
            let moment = if self.has_started() { "its end" } else { "it started" };
            problems.push(format!("the run was interrupted before {moment}"));
        }
        problems
    }

    /// The moment at which it had run for `elapsed`, in Unix milliseconds.
    pub fn unix_ms(&self, elapsed: Duration) -> u64 {
        ((self.started_at + elapsed.as_secs_f64()) * 1000.0) as u64
    }

    /// For a run that starts now.
    pub fn of(swarm: &Swarm, scenario: &Scenario, criteria: &Criteria) -> RunInfo {
        let setup = &swarm.setup;
        let bots = swarm.schedule.bots();
        let scripts = swarm.roles.iter().map(|role| match &role.program {
            Program::Lua(script) => {
                format!("{:?}", (script.source.lines().collect::<Vec<_>>(), role.weight, &role.vars))
            }
            Program::Rust(_) => String::new(),
        });
        let plan = [
            (
                "load",
                format!(
                    "{:?}",
                    (bots, swarm.schedule.duration, scenario.ramp, scenario.rate, &scenario.stages, scenario.once)
                ),
            ),
            ("scripts", scripts.collect()),
            ("accounts", format!("{:?}", [1, bots.div_ceil(2), bots].map(|id| setup.accounts.username(id)))),
            ("seed", format!("{:?}", scenario.seed)),
        ];
        RunInfo {
            protocol: setup.dialect.protocol.name.clone(),
            target: setup.target.to_string(),
            started_at: unix_now(),
            duration_s: 0.0,
            planned_duration_s: swarm.schedule.duration.map(|it| it.as_secs_f64()),
            planned_bots: swarm.bots(),
            threads: swarm.thread_count() as u64,
            seed: setup.seed,
            shard: swarm.shard,
            interrupted: false,
            error: None,
            tracked: tracked(swarm),
            vocabulary: criteria.vocabulary.clone(),
            plan: plan.into_iter().map(|(part, text)| (part.into(), hex::encode(&Md5::digest(text)[..8]))).collect(),
        }
    }
}
