//! The load that a run was to put on the server, over all its shards.

use bot_core::Swarm;
pub use bot_core::metrics::PlannedStage;
use bot_core::verdict::Criteria;
use serde::{Deserialize, Serialize};

use crate::scenario::Scenario;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// `bots`, `rate`, `stages` or `knee`: the scenario's key that gave it its shape.
    pub shape: String,
    /// How many were to start in all.
    pub bots: u64,
    pub stages: Vec<PlannedStage>,
    pub behaviours: Vec<PlannedBehaviour>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlannedBehaviour {
    pub name: String,
    pub weight: u32,
}

impl Load {
    pub fn of(swarm: &Swarm, scenario: &Scenario, criteria: &Criteria) -> Load {
        let shape = match scenario {
            Scenario { knee: Some(_), .. } => "knee",
            Scenario { rate: Some(_), .. } => "rate",
            _ if scenario.stages.is_empty() => "bots",
            _ => "stages",
        };
        let roles = criteria.outline.behaviours.iter().zip(&swarm.roles);
        Load {
            shape: shape.into(),
            bots: swarm.schedule.bots(),
            stages: criteria.outline.stages.clone(),
            behaviours: roles
                .map(|(name, role)| PlannedBehaviour { name: name.clone(), weight: role.weight })
                .collect(),
        }
    }
}
