//! The plan of a run, and the parts of it that a threshold can name. Times are in seconds from its start.

use std::ops::Range;
use std::time::Duration;

use bot_packets::schema::did_you_mean;
use serde::{Deserialize, Serialize};

/// What a threshold calls the warm-up, in place of a stage.
pub const WARM_UP: &str = "warm_up";

/// One stage of a run, over all its shards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlannedStage {
    /// A stage without one goes by its number, from 1.
    pub name: Option<String>,
    /// When it begins.
    pub from_s: f64,
    /// `None` lasts until the bots have ended.
    pub to_s: Option<f64>,
    /// How many bots there are at its end.
    pub bots: Option<u64>,
    /// Or how many arrive each second.
    pub rate: Option<f64>,
}

/// What judging needs to know of a run's plan.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outline {
    /// From the end of the warm-up to the planned end.
    pub judged: Window,
    /// How many bots it is to start, over all shards. `None` if that is not known.
    pub bots: Option<u64>,
    /// In order.
    pub stages: Vec<PlannedStage>,
    /// The name of each role. Several may share one.
    pub behaviours: Vec<String>,
}

/// A stretch of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Window {
    /// Its first moment.
    pub from_s: f64,
    /// The first moment after it. `None` lasts as long as the run.
    pub to_s: Option<f64>,
}

/// A stage, a behaviour, or both. With neither, it is the whole run.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Part {
    /// Its name or number, or [`WARM_UP`].
    pub stage: Option<String>,
    /// Its name.
    pub behaviour: Option<String>,
}

impl Window {
    pub(crate) fn contains(&self, moment_s: f64) -> bool {
        self.from_s <= moment_s && self.to_s.is_none_or(|to| moment_s < to)
    }

    /// What it has in common with `other`.
    pub(crate) fn within(&self, other: Window) -> Window {
        Window { from_s: self.from_s.max(other.from_s), to_s: self.to_s.into_iter().chain(other.to_s).reduce(f64::min) }
    }

    /// How long it lasts. `None` if it has no end.
    pub fn seconds(&self) -> Option<f64> {
        self.to_s.map(|to| (to - self.from_s).max(0.0))
    }
}

impl From<&Range<Duration>> for Window {
    fn from(span: &Range<Duration>) -> Window {
        Window { from_s: span.start.as_secs_f64(), to_s: Some(span.end.as_secs_f64()) }
    }
}

impl Part {
    /// Whether it names neither a stage nor a behaviour.
    pub fn is_whole(&self) -> bool {
        self.stage.is_none() && self.behaviour.is_none()
    }

    /// Whether all of `other` lies in it.
    pub(crate) fn includes(&self, other: &Part) -> bool {
        (self.stage.is_none() || self.stage == other.stage)
            && (self.behaviour.is_none() || self.behaviour == other.behaviour)
    }

    pub(crate) fn is_warm_up(&self) -> bool {
        self.stage.as_deref() == Some(WARM_UP)
    }
}

impl Outline {
    /// When a part's stage is, or why there is no such stage.
    pub(crate) fn window(&self, part: &Part) -> Result<Window, String> {
        let Some(name) = &part.stage else { return Ok(Window::default()) };
        let window = if part.is_warm_up() {
            Window { from_s: 0.0, to_s: Some(self.judged.from_s) }
        } else {
            let mut numbered = self.stages.iter().zip(1..);
            let found =
                numbered.find(|(stage, number)| stage.name.as_ref() == Some(name) || name.parse() == Ok(*number));
            let (stage, _) = found.ok_or_else(|| self.no_such_stage(name))?;
            Window { from_s: stage.from_s, to_s: stage.to_s }
        };
        if window.seconds() == Some(0.0) {
            return Err(format!("the stage `{name}` lasts no time in this run"));
        }
        Ok(window)
    }

    fn no_such_stage(&self, name: &str) -> String {
        let names = self.stages.iter().filter_map(|stage| stage.name.as_deref());
        let hint = did_you_mean(name, names.chain([WARM_UP]));
        format!("there is no stage `{name}` among the run's {}{hint}", self.stages.len())
    }

    /// The roles that a part's behaviour stands for, or why there is none. `None` is any role.
    pub(crate) fn roles(&self, part: &Part) -> Result<Option<Vec<usize>>, String> {
        let Some(name) = &part.behaviour else { return Ok(None) };
        let roles: Vec<_> = (0..self.behaviours.len()).filter(|&role| self.behaviours[role] == *name).collect();
        if roles.is_empty() {
            return Err(format!("there is no behaviour `{name}`; the run has `{}`", self.behaviours.join("`, `")));
        }
        Ok(Some(roles))
    }
}
