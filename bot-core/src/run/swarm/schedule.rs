//! When each bot starts and stops, worked out from the start of the run so that delays do not pile up.

use std::time::Duration;

use crate::SetupError;
use crate::metrics::{PlannedStage, WARM_UP};

/// A schedule is held in memory, at 32 bytes a bot.
const MAX_BOTS: u64 = 10_000_000;

/// One stretch of a [`Schedule`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// The number of bots goes evenly from what it was to `bots`. The newest leave first.
    Population {
        /// How many there are at its end.
        bots: u64,
        /// How long it lasts.
        over: Duration,
    },
    /// New bots start at `per_second`, however the earlier ones fare.
    Arrivals {
        /// It may be a fraction.
        per_second: f64,
        /// How long it lasts.
        over: Duration,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slot {
    pub start: Duration,
    /// `None` is the end of the run.
    pub stop: Option<Duration>,
}

/// The bots of a whole run, over all shards. Bot `n` has slot `n`, and slots are in the order they start.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    pub(crate) slots: Vec<Slot>,
    /// `None` runs until every bot has ended.
    pub duration: Option<Duration>,
    /// What ends well in this first part of the run is left out of its timings, rates and gauges. It takes effect with
    /// [`Swarm::set_thresholds`](crate::Swarm::set_thresholds).
    pub warm_up: Duration,
    stages: Vec<PlannedStage>,
    /// The most bots that any [`Stage::Population`] asks for.
    largest_population: u64,
}

impl Schedule {
    /// The run lasts as long as its stages.
    pub fn of(stages: &[Stage]) -> Result<Schedule, SetupError> {
        let mut slots = Vec::<Slot>::new();
        let mut present = Vec::new();
        let mut planned = Vec::new();
        let mut now = Duration::ZERO;
        for &stage in stages {
            let (population, over) = match stage {
                Stage::Population { bots, over } => (bots, over),
                Stage::Arrivals { per_second, over } => {
                    (((per_second * over.as_secs_f64()).round() as u64).saturating_add(present.len() as u64), over)
                }
            };
            let before = present.len() as u64;
            let end = now.saturating_add(over);
            if population.saturating_sub(before).saturating_add(slots.len() as u64) > MAX_BOTS
                || end > crate::LONGEST_WAIT
            {
                return Err(SetupError::Limit(format!("a run can start at most {MAX_BOTS} bots, and last 30 years")));
            }
            let time = |step: u64| now + over.mul_f64(step as f64 / population.abs_diff(before) as f64);
            for step in 0..population.saturating_sub(before) {
                present.push(slots.len());
                slots.push(Slot { start: time(step), stop: None });
            }
            for (index, step) in present.drain(population as usize..).rev().zip(1..) {
                slots[index].stop = Some(time(step));
            }
            let (bots, rate) = match stage {
                Stage::Population { bots, .. } => (Some(bots), None),
                Stage::Arrivals { per_second, .. } => (None, Some(per_second)),
            };
            let to_s = Some(end.as_secs_f64());
            planned.push(PlannedStage { name: None, from_s: now.as_secs_f64(), to_s, bots, rate });
            now = end;
        }
        let largest_population = planned.iter().filter_map(|stage| stage.bots).max().unwrap_or(0);
        Ok(Schedule { slots, duration: Some(now), warm_up: Duration::ZERO, stages: planned, largest_population })
    }

    /// `bots` start evenly over `ramp`, and stay until `duration` from the start of the run.
    pub fn ramp(bots: u64, ramp: Duration, duration: Option<Duration>) -> Result<Schedule, SetupError> {
        Ok(Schedule { duration, ..Schedule::of(&[Stage::Population { bots, over: ramp }])? })
    }

    /// Sets the run's length. Bots that would start later are dropped if `cuts`, and are otherwise a mistake.
    pub fn end_at(&mut self, duration: Duration, cuts: bool) {
        self.duration = Some(duration);
        self.slots.retain(|slot| !cuts || slot.start <= duration);
    }

    /// Gives the stage with that index a name, by which thresholds can judge it.
    pub fn name_stage(&mut self, index: usize, name: &str) -> Result<(), SetupError> {
        let refuse = |why: &str| Err(SetupError::Setting(format!("a stage cannot be named `{name}`: {why}")));
        let is_plain = name.chars().all(|it| it.is_alphanumeric() || "_-. ".contains(it)) && name == name.trim();
        if !is_plain || !name.contains(char::is_alphabetic) {
            return refuse("use a word, of letters, digits, `_`, `-` and `.`");
        } else if name == WARM_UP {
            return refuse("thresholds call the warm-up so");
        } else if self.stages.iter().any(|stage| stage.name.as_deref() == Some(name)) {
            return refuse("an earlier stage has that name");
        }
        let Some(stage) = self.stages.get_mut(index) else { return refuse("there are not so many stages") };
        stage.name = Some(name.into());
        Ok(())
    }

    /// Its stages, and `hold` for what is left of the run after them. A lone stage is `ramp` or `arrivals` by default.
    pub fn planned_stages(&self) -> Vec<PlannedStage> {
        let mut stages = self.stages.clone();
        if let [only] = &mut stages[..] {
            only.name.get_or_insert(if only.rate.is_some() { "arrivals" } else { "ramp" }.into());
        }
        let to_s = self.duration.map(|duration| duration.as_secs_f64());
        if let Some(&PlannedStage { to_s: Some(from_s), bots, rate, .. }) = stages.last()
            && to_s.is_none_or(|to_s| from_s < to_s)
        {
            stages.push(PlannedStage { name: Some("hold".into()), from_s, to_s, bots, rate: rate.map(|_| 0.0) });
        }
        stages
    }

    /// How many it starts in all.
    pub fn bots(&self) -> u64 {
        self.slots.len() as u64
    }

    /// Whether starts are spread over time, rather than all being at once.
    pub(crate) fn is_paced(&self) -> bool {
        self.slots.windows(2).any(|pair| pair[0].start != pair[1].start)
    }

    /// When a slot's bot leaves, unless it stays until it has ended.
    pub(crate) fn end_of(&self, slot: Slot) -> Option<Duration> {
        slot.stop.into_iter().chain(self.duration).min()
    }

    /// A shard's slots, with their bots' ids.
    pub(crate) fn share(&self, shard: Shard) -> impl Iterator<Item = (u64, Slot)> + Clone {
        (1..).zip(self.slots.iter().copied()).skip(shard.index as usize - 1).step_by(shard.of as usize)
    }

    /// The most bots of a shard that are meant to be there together. How long arrivals stay is up to their behaviour.
    pub(crate) fn sure_peak(&self, shard: Shard) -> u64 {
        self.peak(shard).min(self.largest_population.div_ceil(shard.of)).max(1)
    }

    /// The most bots of a shard that are scheduled at one time.
    pub(crate) fn peak(&self, shard: Shard) -> u64 {
        let starts = self.share(shard).map(|it| (it.1.start, 1));
        let mut changes: Vec<(Duration, i64)> =
            starts.chain(self.share(shard).filter_map(|it| Some((it.1.stop?, -1)))).collect();
        changes.sort_unstable();
        let levels = changes.iter().scan(0, |level, change| {
            *level += change.1;
            Some(*level)
        });
        levels.max().unwrap_or(0) as u64
    }
}

/// Part `index` of `of`, counted from 1. It has every `of`th bot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Shard {
    /// Which part this is.
    pub index: u64,
    /// How many parts there are.
    pub of: u64,
}

impl Shard {
    /// A run that is not split.
    pub const WHOLE: Shard = Shard { index: 1, of: 1 };
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let shard = text
            .split_once('/')
            .and_then(|(index, of)| Some(Shard { index: index.parse().ok()?, of: of.parse().ok()? }));
        shard
            .filter(|it| (1..=it.of).contains(&it.index))
            .ok_or_else(|| format!("`{text}` is not K/N with K from 1 to N"))
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn stages_go_up_and_down_and_never_reuse_a_bot() {
        let stage = |bots, over| Stage::Population { bots, over: seconds(over) };
        let arrivals = Stage::Arrivals { per_second: 0.5, over: seconds(4) };
        let schedule = Schedule::of(&[stage(3, 3), stage(3, 7), stage(1, 4), arrivals]).unwrap();
        let slots: Vec<_> =
            schedule.slots.iter().map(|it| (it.start.as_secs(), it.stop.map(|it| it.as_secs()))).collect();
        assert_eq!(slots, [(0, None), (1, Some(14)), (2, Some(12)), (14, None), (16, None)]);
        assert_eq!((schedule.duration, schedule.peak(Shard::WHOLE)), (Some(seconds(18)), 3));
    }

    #[test]
    fn shards_hold_every_bot_once() {
        let schedule = Schedule::ramp(10, seconds(1), None).unwrap();
        let mut ids: Vec<_> = (1..=4).flat_map(|index| schedule.share(Shard { index, of: 4 })).map(|it| it.0).collect();
        ids.sort_unstable();
        assert_eq!(ids, (1..=10).collect::<Vec<_>>());
        assert!(["0/4", "5/4", "1"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
