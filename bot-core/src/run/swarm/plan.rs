//! Tells a swarm's rates and meetings which bots can take part in them.

use std::sync::Arc;
use std::time::Instant;

use super::{Shard, Swarm};
use crate::Program;
use crate::engine::{Plan, PlannedRole, Share, Shared};

struct SwarmPlan {
    swarm: Arc<Swarm>,
    began: Instant,
}

impl Swarm {
    /// Every thread does this before it starts a bot.
    pub(super) fn share_plan(self: &Arc<Swarm>, shared: &Shared, began: Instant) {
        shared.crowd.plan.get_or_init(|| Arc::new(SwarmPlan { swarm: self.clone(), began }));
    }
}

impl SwarmPlan {
    fn roles_in(&self, shard: Shard, name: &str) -> impl Iterator<Item = PlannedRole> {
        let can_name = move |role: usize| match &self.swarm.roles[role].program {
            Program::Lua(script) => script.can_gather_under(name),
            // Rust code cannot be read for the names that it uses.
            Program::Rust(_) => true,
        };
        let roles = self.swarm.bots_by_role(shard).enumerate().map(|(index, bots)| PlannedRole { index, bots });
        roles.filter(move |role| role.bots > 0 && can_name(role.index))
    }
}

impl Plan for SwarmPlan {
    fn role_of(&self, bot: u64) -> PlannedRole {
        let index = self.swarm.role_of(bot);
        PlannedRole { index, bots: self.swarm.bots_by_role(self.swarm.shard).nth(index).unwrap_or_default() }
    }

    fn roles_using(&self, name: &str) -> Vec<PlannedRole> {
        self.roles_in(self.swarm.shard, name).collect()
    }

    fn share_of(&self, name: &str) -> Share {
        let Shard { index: own, of } = self.swarm.shard;
        let takes_part = |&index: &u64| self.roles_in(Shard { index, of }, name).next().is_some();
        let earlier = (1..own).filter(takes_part).count() as u64;
        let later = (own + 1..=of.min(self.swarm.schedule.bots())).filter(takes_part).count() as u64;
        Share { place: earlier, of: earlier + 1 + later }
    }

    fn last_start(&self) -> Instant {
        self.began + self.swarm.schedule.slots.last().map(|slot| slot.start).unwrap_or_default()
    }
}
