//! What a run was: its target, its time, and what was planned.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bot_core::{Program, Shard, Swarm};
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
    /// Digests of what all the shards of one run have in common.
    pub plan: BTreeMap<String, String>,
}

impl RunInfo {
    /// For a run that starts now.
    pub fn of(swarm: &Swarm, scenario: &Scenario) -> RunInfo {
        let (setup, bots) = (&swarm.setup, swarm.schedule.bots());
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
            started_at: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            duration_s: 0.0,
            planned_duration_s: swarm.schedule.duration.map(|it| it.as_secs_f64()),
            planned_bots: swarm.bots(),
            threads: swarm.thread_count() as u64,
            seed: setup.seed,
            shard: swarm.shard,
            interrupted: false,
            plan: plan.into_iter().map(|(part, text)| (part.into(), hex::encode(&Md5::digest(text)[..8]))).collect(),
        }
    }
}
