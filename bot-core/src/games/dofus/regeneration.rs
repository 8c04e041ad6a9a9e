//! The life that comes back between fights. The server gives only the rate, and the client counts.

use std::time::{Duration, Instant};

use crate::Link;

#[derive(Default)]
pub(super) struct Regeneration {
    /// The time that one point takes, while the character regenerates.
    every: Option<Duration>,
    /// When the next point comes, unless life is full.
    due: Option<Instant>,
}

impl Regeneration {
    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// A rate is in tenths of a second for each point.
    pub fn begin(&mut self, rate: i64, link: &Link) {
        self.every =
            u16::try_from(rate).ok().filter(|&rate| rate > 0).map(|rate| Duration::from_millis(100) * rate.into());
        self.count_from_now(link);
    }

    /// The server has told the life, so what was counted before is in that figure.
    pub fn count_from_now(&mut self, link: &Link) {
        self.due = self.every.map(|every| link.now() + every);
    }

    pub fn end(&mut self) {
        *self = Regeneration::default();
    }

    pub fn tick(&mut self, link: &mut Link) {
        let now = link.now();
        let Some(world) = link.world_mut() else { return };
        while let Some(due) = self.due.take_if(|due| *due <= now) {
            if let (Some(life), Some(most)) = (&mut world.status.health, world.status.max_health)
                && *life < most
            {
                *life = most.min(*life + 1.0);
                self.due = self.every.map(|every| due + every);
            }
        }
    }
}
