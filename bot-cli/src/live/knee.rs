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
    /// The sample at the end of the last level, while its bots leave.
    level_end: Option<Sample>,
    judged_levels: u64,
    /// Of the last level that held, or else of the first.
    verdict: Option<Verdict>,
    result: KneeResult,
}

impl KneeSearch {
    pub fn new(plan: KneePlan) -> KneeSearch {
        let result = KneeResult { held: 0, broke_at: None, reasons: Vec::new() };
        KneeSearch { plan, window: Metrics::default(), level_end: None, judged_levels: 0, verdict: None, result }
    }

    /// Takes the sample that ends this second.
    pub fn is_over(&mut self, second: u64, sample: &Sample, totals: &Totals, criteria: &Criteria) -> bool {
        let bots = self.plan.levels().nth(self.judged_levels as usize).filter(|_| self.result.broke_at.is_none());
        let Some(bots) = bots else { return true };
        if self.level_end.is_none() {
            self.window.add(&sample.metrics);
            if second < (self.judged_levels + 1) * self.plan.level_seconds && !sample.is_last {
                return false;
            }
        } else {
            self.window.add(&Metrics { disconnects: sample.metrics.disconnects.clone(), ..Metrics::default() });
        }
        let end = self.level_end.take().unwrap_or_else(|| sample.clone());
        // Timings are this level's own, but a bot that failed earlier is still missing now.
        self.window.bots = totals.metrics.bots;
        self.window.bots.started = bots;
        let verdict = criteria.judge_level(Level {
            metrics: self.window.clone(),
            open: &end.open,
            so_far: &totals.metrics.timings,
            online: end.online,
            hold: self.plan.hold,
        });
        // No later level would show that the server has died in the last one. Its bots do, as they leave.
        if verdict.passed() && bots == self.plan.most && !sample.is_last {
            self.level_end = Some(end);
            return false;
        }
        self.judged_levels += 1;
        self.window = Metrics::default();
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
