//! Judges each level of a rising load by itself, to find the last that holds.

use bot_core::Sample;
use bot_core::metrics::Metrics;
use bot_core::verdict::{Criteria, Level, Verdict, count_of};

use crate::console;
use crate::results::{KneeResult, Totals};
use crate::scenario::KneePlan;

pub struct KneeSearch {
    plan: KneePlan,
    /// What the current level has measured.
    window: Metrics,
    judged_levels: u64,
    /// Of the last level that held, or else of the first.
    verdict: Option<Verdict>,
    result: KneeResult,
}

impl KneeSearch {
    pub fn new(plan: KneePlan) -> KneeSearch {
        let result = KneeResult { held: 0, broke_at: None, reasons: Vec::new() };
        KneeSearch { plan, window: Metrics::default(), judged_levels: 0, verdict: None, result }
    }

    /// Takes the sample that ends this second.
    pub fn is_over(&mut self, second: u64, sample: &Sample, totals: &Totals, criteria: &Criteria) -> bool {
        let bots = self.plan.levels().nth(self.judged_levels as usize).filter(|_| self.result.broke_at.is_none());
        let Some(bots) = bots else { return true };
        self.window.add(&sample.metrics);
        if second < (self.judged_levels + 1) * self.plan.level_seconds && !sample.is_last {
            return false;
        }
        self.judged_levels += 1;
        // Timings are this level's own, but a bot that failed earlier is still missing now.
        let mut metrics = self.window.take();
        metrics.bots = totals.metrics.bots;
        metrics.bots.started = bots;
        let level = Level { metrics, open: &sample.open, online: sample.online, hold: self.plan.hold };
        let verdict = criteria.judge_level(level);
        if verdict.passed() {
            console::log(&format!("{} held.", count_of(bots, "bot")));
            self.result.held = bots;
            self.verdict = Some(verdict);
            return bots == self.plan.most;
        }
        self.result.broke_at = Some(bots);
        self.result.reasons = verdict.problems.clone();
        self.verdict.get_or_insert(verdict);
        true
    }

    /// The search passes if any level held.
    pub fn finish(self) -> (Verdict, KneeResult) {
        let unjudged =
            || Verdict { thresholds: Vec::new(), problems: vec!["the run ended before its first level did".into()] };
        (self.verdict.unwrap_or_else(unjudged), self.result)
    }
}
