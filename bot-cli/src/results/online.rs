//! How many bots were online when. The timeline's points grow coarse in a long run, so `merge` finds the peak here.

use bot_core::Sample;
use serde::{Deserialize, Serialize};

/// After this many changes, at most one a second is kept.
const FINE_CHANGES: usize = 10_000;

/// Each change as the Unix millisecond and the new count.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct OnlineSeries(Vec<(u64, u64)>);

impl OnlineSeries {
    /// Takes a reading. It is kept only if it differs from the one before.
    pub fn read(&mut self, unix_ms: u64, online: u64) {
        let is_kept = self
            .0
            .last()
            .is_none_or(|&(since, count)| count != online && (self.0.len() < FINE_CHANGES || unix_ms >= since + 1000));
        if is_kept {
            self.0.push((unix_ms, online));
        }
    }

    /// Takes a sample's reading. After the last sample, nobody is online.
    pub fn note(&mut self, unix_ms: u64, sample: &Sample) {
        if sample.is_last {
            self.0.push((unix_ms, 0));
        } else {
            self.read(unix_ms, sample.online);
        }
    }

    /// `None` for a summary of 0.1.0, which has no series.
    pub fn peak(&self) -> Option<u64> {
        self.0.iter().map(|&(_, online)| online).max()
    }

    /// The series of shards that ran together. It is empty if any of theirs is.
    pub fn sum(shards: &[&OnlineSeries]) -> OnlineSeries {
        let mut steps = Vec::new();
        for shard in shards {
            if shard.0.is_empty() {
                return OnlineSeries::default();
            }
            let mut before = 0;
            for &(time, online) in &shard.0 {
                steps.push((time, i128::from(online) - i128::from(before)));
                before = online;
            }
        }
        steps.sort_by_key(|&(time, _)| time);
        let mut online = 0;
        let mut whole = Vec::new();
        for together in steps.chunk_by(|one, other| one.0 == other.0) {
            online += together.iter().map(|&(_, step)| step).sum::<i128>();
            whole.push((together[0].0, online.try_into().unwrap_or(0)));
        }
        OnlineSeries(whole)
    }
}

#[test]
fn a_short_peak_in_a_long_and_restless_run_is_found_only_where_the_shards_share_it() {
    let shard = |peak_at: u64| {
        let mut series = OnlineSeries::default();
        for tenth in 0..100_000 {
            series.read(tenth * 100, if (peak_at..peak_at + 30).contains(&tenth) { 20 } else { tenth % 3 });
        }
        assert!(series.0.len() < FINE_CHANGES + 10_000);
        series
    };
    assert_eq!(OnlineSeries::sum(&[&shard(90_000), &shard(90_005)]).peak(), Some(40));
    assert_eq!(OnlineSeries::sum(&[&shard(90_000), &shard(90_050)]).peak(), Some(22));
}
