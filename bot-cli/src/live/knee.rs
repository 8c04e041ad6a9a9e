//! Judges each level of a rising load by itself, to find the last that holds.

use std::time::Duration;

use bot_core::metrics::Metrics;
use bot_core::{Sample, Shard};

use crate::console;
use crate::results::text::count_of;
use crate::results::{KneeResult, Totals, Verdict};
use crate::scenario::Threshold;

pub struct KneeSearch {
    step: u64,
    most: u64,
    level_seconds: u64,
    /// What the current level has measured.
    window: Metrics,
    judged_levels: u64,
    /// Of the last level that held, or else of the first.
    verdict: Option<Verdict>,
    result: KneeResult,
}

impl KneeSearch {
    pub fn new(step: u64, most: u64, level_seconds: u64) -> KneeSearch {
        let result = KneeResult { held: 0, broke_at: None, reasons: Vec::new() };
        KneeSearch { step, most, level_seconds, window: Metrics::default(), judged_levels: 0, verdict: None, result }
    }

    pub fn level_time(&self) -> Duration {
        Duration::from_secs(self.level_seconds)
    }

    pub fn levels(&self) -> impl Iterator<Item = u64> {
        (1..=self.most.div_ceil(self.step)).map(|level| level.saturating_mul(self.step).min(self.most))
    }

    /// Takes the sample that ends this second.
    pub fn is_over(&mut self, second: u64, sample: &Sample, totals: &Totals, thresholds: &[Threshold]) -> bool {
        let level = self.levels().nth(self.judged_levels as usize).filter(|_| self.result.broke_at.is_none());
        let Some(level) = level else { return true };
        self.window.add(&sample.metrics);
        if second < (self.judged_levels + 1) * self.level_seconds && !sample.is_last {
            return false;
        }
        self.judged_levels += 1;
        // Timings are this level's own, but a bot that failed earlier is still missing now.
        let mut window = std::mem::take(&mut self.window);
        window.bots = totals.metrics.bots;
        window.bots.started = level;
        let mut verdict = Verdict::of(&window, sample.online, thresholds, Shard::WHOLE);
        let absent = level.saturating_sub(sample.online + window.bots.failed);
        if absent > 0 {
            verdict.problems.push(format!("{} had not failed, but were not online either", count_of(absent, "bot")));
        }
        if verdict.problems.is_empty() {
            console::log(&format!("{} held.", count_of(level, "bot")));
            (self.result.held, self.verdict) = (level, Some(verdict));
            return level == self.most;
        }
        (self.result.broke_at, self.result.reasons) = (Some(level), verdict.problems.clone());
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
