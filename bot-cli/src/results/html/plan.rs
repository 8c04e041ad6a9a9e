//! What was planned for a run, as marks on its charts: the load, its stages, and the thresholds.

use bot_core::metrics::PlannedStage;
use bot_core::verdict::Threshold;

use super::axis::Unit;
use super::chart::{Band, Limit};
use crate::results::Summary;

/// The marks of more stages than this would hide the lines.
const MAX_MARKED_STAGES: usize = 16;

pub struct Plan<'a> {
    summary: &'a Summary,
    stages: &'a [PlannedStage],
    pub thresholds: Vec<Threshold>,
}

fn end_of(stage: &PlannedStage) -> f64 {
    stage.to_s.unwrap_or(f64::MAX)
}

impl<'a> Plan<'a> {
    pub fn of(summary: &'a Summary) -> Plan<'a> {
        Plan {
            summary,
            stages: summary.run.load.as_ref().map_or(&[], |load| &load.stages),
            thresholds: summary.thresholds.iter().filter_map(|judged| judged.rule.parse().ok()).collect(),
        }
    }

    /// Whether a threshold names this timing.
    pub fn judges(&self, timing: &str) -> bool {
        self.thresholds.iter().any(|it| it.timing() == Some(timing))
    }

    /// This shard's share of the bots that were to be there. `None` while they arrive at a rate, since how long each
    /// stays is then up to its script.
    pub fn bots_at(&self, second: f64) -> Option<f64> {
        let mut before = 0.0;
        for stage in self.stages {
            let length = end_of(stage) - stage.from_s;
            let after = stage.bots.map(|bots| bots as f64);
            if second <= end_of(stage) && length > 0.0 {
                let bots = before + (after? - before) * (second - stage.from_s) / length;
                return Some((bots / self.summary.run.shard.of.max(1) as f64).round());
            }
            before = after.unwrap_or(before + stage.rate.unwrap_or(0.0) * length);
        }
        None
    }

    /// The stages and the warm-up. A search for the knee has its levels in the line of the bots.
    pub fn bands_in_time(&self) -> Vec<Band> {
        let band = |(stage, number): (&PlannedStage, u32)| {
            let name = stage.name.clone().unwrap_or_else(|| format!("#{number}"));
            let rate = stage.rate.map(|rate| format!(", {} bots/s", Unit::Number.value(rate))).unwrap_or_default();
            Band { name: name + &rate, from: stage.from_s, to: end_of(stage), is_shaded: false }
        };
        let mut bands: Vec<_> = self.stages.iter().zip(1..).map(band).filter(|band| band.to > band.from).collect();
        let says_nothing = bands.len() == 1 && self.stages.iter().all(|stage| stage.rate.is_none());
        if says_nothing || bands.len() > MAX_MARKED_STAGES || self.summary.knee.is_some() {
            bands.clear();
        }
        bands.push(Band { name: "warm-up".into(), from: 0.0, to: self.summary.run.warm_up_s, is_shaded: true });
        bands
    }

    /// The loads past the knee.
    pub fn bands_in_bots(&self) -> Vec<Band> {
        let knee = self.summary.knee.as_ref().filter(|knee| knee.broke_at.is_some());
        let band = |held| Band { name: "broke".into(), from: held as f64, to: f64::MAX, is_shaded: true };
        knee.map(|knee| band(knee.held)).into_iter().collect()
    }

    /// The seconds in which a threshold applies.
    fn span(&self, threshold: &Threshold) -> Option<(f64, f64)> {
        let warm_up = self.summary.run.warm_up_s;
        let Some(name) = &threshold.part().stage else { return Some((warm_up, f64::MAX)) };
        let is_named =
            |(stage, number): &(&PlannedStage, u32)| stage.name.as_ref() == Some(name) || name.parse() == Ok(*number);
        match self.stages.iter().zip(1..).find(is_named) {
            Some((stage, _)) => Some((stage.from_s, end_of(stage))),
            None => (name == "warm_up").then_some((0.0, warm_up)),
        }
    }

    /// The chosen thresholds' lines. Charts are of all behaviours, so a rule on one has none; and a rule on one stage
    /// has one only over time.
    pub fn limits(&self, is_over_time: bool, is_chosen: impl Fn(&Threshold) -> bool) -> Vec<Limit> {
        let fits = |it: &Threshold| it.part().behaviour.is_none() && (is_over_time || it.part().stage.is_none());
        let limit = |it: &Threshold| Limit {
            rule: it.rule.clone(),
            value: it.limit(),
            span: self.span(it).filter(|_| is_over_time),
        };
        self.thresholds.iter().filter(|it| fits(it) && is_chosen(it)).map(limit).collect()
    }
}
