//! From a scenario's bots, ramp, rate, stages or knee to a schedule.

use std::time::Duration;

use bot_core::{Schedule, Stage};
use serde::Deserialize;

use super::Scenario;
use super::values::Span;
use crate::Error;

const DEFAULT_HOLD: Duration = Duration::from_secs(30);
/// A smoke check must end even if its script hangs.
const ONCE_LIMIT: Duration = Duration::from_secs(60);
/// How late a busy machine may take a second's sample.
const JUDGING: Duration = Duration::from_millis(250);
const MAX_LEVELS: u64 = 10_000;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageSpec {
    pub name: Option<String>,
    pub bots: Option<u64>,
    pub rate: Option<f64>,
    pub over: Span,
}

/// Summaries hold a digest of this text, by which equal loads are recognised. A name does not change the load.
impl std::fmt::Debug for StageSpec {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let StageSpec { bots, rate, over, .. } = self;
        f.debug_struct("StageSpec").field("bots", bots).field("rate", rate).field("over", over).finish()
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Knee {
    pub step: u64,
    pub hold: Option<Span>,
}

/// The levels of a search for the knee.
#[derive(Debug, Clone, Copy)]
pub struct KneePlan {
    step: u64,
    pub most: u64,
    /// Levels are judged on whole seconds, since that is how often metrics come in.
    pub level_seconds: u64,
    /// The part of a level that comes after its ramp.
    pub hold: Duration,
}

impl KneePlan {
    /// How many bots each has.
    pub fn levels(self) -> impl Iterator<Item = u64> {
        (1..=self.most.div_ceil(self.step)).map(move |level| level.saturating_mul(self.step).min(self.most))
    }

    /// Whether it has any, and not too many.
    fn has_levels(self) -> bool {
        (1..self.step.saturating_mul(MAX_LEVELS)).contains(&self.most)
    }

    fn stages(self, ramp: Duration) -> Vec<Stage> {
        let mut stages = Vec::new();
        for (index, bots) in self.levels().enumerate() {
            stages.push(Stage::Population { bots, over: ramp });
            stages.push(Stage::Population { bots, over: self.hold });
            if index == 0 {
                // Later levels begin just after the one before is judged, or their first failures would count against it.
                stages.push(Stage::Population { bots, over: JUDGING.min(self.hold / 2) });
            }
        }
        // The last level is judged before its bots leave.
        stages.push(Stage::Population { bots: self.most, over: Duration::from_secs(2) });
        stages
    }
}

fn refuse<T>(message: &str) -> Result<T, Error> {
    Err(Error::Usage(message.into()))
}

fn arrivals(per_second: f64, over: impl FnOnce() -> Option<Duration>) -> Result<Stage, Error> {
    if !(per_second.is_finite() && per_second > 0.0) {
        return refuse("a rate must be above 0");
    }
    over().map_or_else(
        || refuse("a rate needs a duration, or a number of bots"),
        |over| Ok(Stage::Arrivals { per_second, over }),
    )
}

impl Scenario {
    pub fn knee_plan(&self) -> Option<KneePlan> {
        let knee = self.knee?;
        let ramp = self.ramp.unwrap_or_default().0;
        let level_time = ramp + knee.hold.map_or(DEFAULT_HOLD, |hold| hold.0);
        let level_seconds = level_time.as_secs_f64().ceil().max(1.0) as u64;
        let hold = Duration::from_secs(level_seconds).saturating_sub(ramp);
        Some(KneePlan { step: knee.step, most: self.bots?, level_seconds, hold })
    }

    fn stages(&self) -> Result<Vec<Stage>, Error> {
        let ramp = self.ramp.unwrap_or_default().0;
        let duration = self.duration.map(|it| it.0);
        let shapes =
            [!self.stages.is_empty(), self.rate.is_some(), self.knee.is_some()].into_iter().filter(|&it| it).count();
        let has_plain_shape = self.bots.is_some() || self.ramp.is_some();
        if shapes > 1 || (!self.stages.is_empty() && has_plain_shape) || (self.rate.is_some() && self.ramp.is_some()) {
            return refuse("give the load one shape: `stages`, a `rate`, a `knee`, or `bots` with a `ramp`");
        } else if self.knee.is_some() {
            let Some(plan) = self.knee_plan().filter(|plan| plan.has_levels() && duration.is_none()) else {
                return refuse(
                    "looking for the knee needs --bots as the most to try, a step that reaches it, and no duration",
                );
            };
            return Ok(plan.stages(ramp));
        } else if let Some(rate) = self.rate {
            let until_all_started = self.bots.and_then(|bots| Duration::try_from_secs_f64(bots as f64 / rate).ok());
            return Ok(vec![arrivals(rate, || until_all_started.or(duration))?]);
        } else if self.stages.is_empty() {
            return Ok(vec![Stage::Population { bots: self.bots.unwrap_or(1), over: ramp }]);
        }
        let stage = |spec: &StageSpec| match (spec.bots, spec.rate) {
            (Some(bots), None) => Ok(Stage::Population { bots, over: spec.over.0 }),
            (None, Some(rate)) => arrivals(rate, || Some(spec.over.0)),
            _ => refuse("each stage needs either `bots` or `rate`"),
        };
        self.stages.iter().map(stage).collect()
    }

    /// A knee's levels are judged one by one, and its search ends at the first that breaks.
    fn check_knee(&self, plan: KneePlan) -> Result<(), Error> {
        if self.fail_fast {
            refuse("looking for the knee ends at the first level that breaks, so it takes no --fail-fast")
        } else if self.warm_up.is_some_and(|warm_up| warm_up.0 >= Duration::from_secs(plan.level_seconds)) {
            refuse("the warm-up would last the knee's whole first level; shorten it, or lengthen --hold")
        } else if self.thresholds.iter().any(|threshold| threshold.part().stage.is_some()) {
            refuse("looking for the knee judges each level by itself, so its thresholds cannot name a stage")
        } else {
            Ok(())
        }
    }

    pub fn schedule(&self) -> Result<Schedule, Error> {
        let mut schedule = Schedule::of(&self.stages()?)?;
        if let Some(plan) = self.knee_plan() {
            self.check_knee(plan)?;
        }
        schedule.warm_up = self.warm_up.unwrap_or_default().0;
        for (index, stage) in self.stages.iter().enumerate() {
            if let Some(name) = &stage.name {
                schedule.name_stage(index, name)?;
            }
        }
        let all_started = schedule.duration.unwrap_or_default();
        if schedule.bots() == 0 {
            return refuse("this run would start no bots");
        } else if let Some(Span(duration)) = self.duration {
            // A shorter duration cuts stages short, which is how a long scenario is tried out.
            schedule.end_at(duration, !self.stages.is_empty());
        } else if self.stages.is_empty() && self.knee.is_none() {
            schedule.duration = self.once.then_some(all_started + ONCE_LIMIT);
        }
        Ok(schedule)
    }
}

#[test]
fn a_level_of_a_knee_starts_after_the_one_before_is_judged() {
    let knee = Knee { step: 10, hold: Some(Span(Duration::from_secs(2))) };
    let mut now = Duration::ZERO;
    let mut present = 0;
    let mut rises = Vec::new();
    for stage in (Scenario { knee: Some(knee), bots: Some(30), ..Scenario::default() }).stages().unwrap() {
        let Stage::Population { bots, over } = stage else { panic!("{stage:?}") };
        rises.extend((bots > present).then_some((bots, now.as_millis())));
        now += over;
        present = bots;
    }
    assert_eq!(rises, [(10, 0), (20, 2250), (30, 4250)]);
}
