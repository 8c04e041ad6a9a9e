//! What a run was: its target, its time, and what was planned.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use bot_core::metrics::{Outline, Window};
use bot_core::verdict::{Criteria, Vocabulary};
use bot_core::{Program, Shard, Swarm, Tracking};
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

use super::Load;
use crate::scenario::Scenario;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunInfo {
    /// What was tested, in the user's words.
    #[serde(default)]
    pub label: Option<String>,
    pub protocol: String,
    pub target: String,
    /// In Unix seconds.
    pub started_at: f64,
    pub duration_s: f64,
    pub planned_duration_s: Option<f64>,
    #[serde(default)]
    pub warm_up_s: f64,
    /// Earlier summaries have none.
    #[serde(default)]
    pub load: Option<Load>,
    /// The bots that this shard was to start.
    pub planned_bots: u64,
    pub threads: u64,
    pub seed: u64,
    pub shard: Shard,
    pub interrupted: bool,
    /// Whether `--fail-fast` has ended it.
    #[serde(default)]
    pub ended_early: bool,
    /// The mistake that kept the run from starting, or stopped it.
    #[serde(default)]
    pub error: Option<String>,
    /// What `--server-pid` and `--scrape` have to say besides their gauges.
    #[serde(default)]
    pub server_notes: Vec<String>,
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
            label: None,
            protocol: String::new(),
            target: String::new(),
            started_at: unix_now(),
            duration_s: 0.0,
            planned_duration_s: None,
            warm_up_s: 0.0,
            load: None,
            planned_bots: 0,
            threads: 0,
            seed: 0,
            shard,
            interrupted: error.is_none(),
            ended_early: false,
            error,
            server_notes: Vec::new(),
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
        if self.ended_early {
            problems.push("the run was ended early, since it could no longer pass".into());
        }
        problems
    }

    /// The seconds that rates are taken over: from the end of the warm-up to that of the run, or its planned one.
    pub fn judged_s(&self) -> f64 {
        (self.duration_s.min(self.planned_duration_s.unwrap_or(f64::MAX)) - self.warm_up_s).max(0.0)
    }

    /// What the run was judged by, besides its thresholds.
    pub fn outline(&self) -> Outline {
        let judged = Window { from_s: self.warm_up_s, to_s: self.planned_duration_s };
        let Some(load) = &self.load else { return Outline { judged, ..Outline::default() } };
        let behaviours = load.behaviours.iter().map(|behaviour| behaviour.name.clone()).collect();
        Outline { judged, bots: Some(load.bots), stages: load.stages.clone(), behaviours }
    }

    /// From its start to its end.
    pub fn span(&self) -> std::ops::Range<Duration> {
        Duration::ZERO..Duration::try_from_secs_f64(self.duration_s).unwrap_or_default()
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
            ("think", format!("{:?}", setup.think)),
            ("seed", format!("{:?}", scenario.seed)),
        ];
        RunInfo {
            label: scenario.label.clone().filter(|label| !label.trim().is_empty()),
            protocol: setup.dialect.protocol.name.clone(),
            target: setup.target.to_string(),
            started_at: unix_now(),
            duration_s: 0.0,
            planned_duration_s: swarm.schedule.duration.map(|it| it.as_secs_f64()),
            warm_up_s: swarm.schedule.warm_up.as_secs_f64(),
            load: Some(Load::of(swarm, scenario, criteria)),
            planned_bots: swarm.bots(),
            threads: swarm.thread_count() as u64,
            seed: setup.seed,
            shard: swarm.shard,
            interrupted: false,
            ended_early: false,
            error: None,
            server_notes: Vec::new(),
            tracked: tracked(swarm),
            vocabulary: criteria.vocabulary.clone(),
            plan: plan.into_iter().map(|(part, text)| (part.into(), hex::encode(&Md5::digest(text)[..8]))).collect(),
        }
    }
}
