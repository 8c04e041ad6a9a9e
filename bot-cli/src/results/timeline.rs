//! A run over time, in a bounded number of points. Points sit on the Unix clock, so that shards line up.

use std::collections::BTreeMap;

use bot_core::Sample;
use bot_core::metrics::{Gauge, Ruled, Timing};
use bot_net::Traffic;
use serde::{Deserialize, Serialize};

use super::TimingKind;

/// Beyond this, neighbouring points are joined.
const MAX_POINTS: usize = 600;
const MAX_TIMINGS: usize = 16;
const MAX_GAUGES: usize = 32;
/// A last sample may be taken in no time at all, which is not to be divided by.
const LEAST_SPAN_S: f64 = 0.001;
/// Times keep this many leading bits, which is within 2%.
const TIME_BITS: u32 = 6;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Timeline {
    /// A point covers 2 to this power seconds.
    step_log2: u8,
    /// By the Unix second that each begins at.
    pub points: BTreeMap<u64, Point>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Point {
    /// How many seconds of a run it holds.
    pub seconds: u64,
    /// How long those really were, since a run's last is cut short. It is 0 in earlier summaries.
    #[serde(default)]
    pub span_s: f64,
    /// The fewest at the end of any of those seconds.
    pub online: u64,
    pub failed: u64,
    pub disconnects: u64,
    /// The most attempts that were open at the end of any of those seconds, or were left unanswered in it.
    #[serde(default)]
    pub unanswered: u64,
    pub sent: Traffic,
    pub received: Traffic,
    /// Microseconds and counts, in order. They include the warm-up's.
    pub timings: BTreeMap<String, Box<[(u64, u64)]>>,
    /// The failed attempts of those timings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub timing_failures: BTreeMap<String, u64>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gauges: BTreeMap<String, Gauge>,
}

/// At most so many, with those under a threshold first and a login's phases last.
fn foremost<'a, T>(by_name: &'a BTreeMap<String, T>, most: usize, ruled: &Ruled) -> Vec<(&'a String, &'a T)> {
    let mut all: Vec<_> = by_name.iter().collect();
    all.sort_by_key(|(name, _)| (!ruled.names.contains(*name), TimingKind::of(name)));
    all.truncate(most);
    all
}

/// A timing's buckets, with its warm-up, to [`TIME_BITS`].
fn coarse(timing: &Timing) -> Box<[(u64, u64)]> {
    sum_buckets(timing.whole().buckets().map(|(micros, count)| {
        let dropped = (u64::BITS - micros.leading_zeros()).saturating_sub(TIME_BITS);
        ((micros >> dropped << dropped) + (1 << dropped) / 2, count)
    }))
}

fn sum_buckets(buckets: impl Iterator<Item = (u64, u64)>) -> Box<[(u64, u64)]> {
    let mut buckets: Vec<_> = buckets.collect();
    // The stable sort only has to merge runs that are in order.
    buckets.sort_by_key(|it| it.0);
    buckets.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|it| it.1).sum())).collect()
}

impl Point {
    fn absorb(&mut self, other: Point) {
        self.failed += other.failed;
        self.disconnects += other.disconnects;
        self.sent += other.sent;
        self.received += other.received;
        for (name, buckets) in other.timings {
            let own = self.timings.entry(name).or_default();
            *own = sum_buckets(own.iter().copied().chain(buckets));
        }
        for (name, failed) in other.timing_failures {
            *self.timing_failures.entry(name).or_default() += failed;
        }
        for (name, gauge) in other.gauges {
            self.gauges.entry(name).or_default().add(&gauge);
        }
    }

    /// The seconds that it covers.
    pub fn span(&self) -> f64 {
        if self.span_s > 0.0 { self.span_s } else { self.seconds.max(1) as f64 }
    }

    /// A timing's samples, as microseconds and counts.
    pub fn buckets(&self, timing: &str) -> &[(u64, u64)] {
        self.timings.get(timing).map_or(&[], |buckets| buckets)
    }

    /// How many of a timing's attempts ended well.
    pub fn answers(&self, timing: &str) -> u64 {
        self.buckets(timing).iter().map(|&(_, count)| count).sum()
    }

    /// How many of them failed.
    pub fn failures(&self, timing: &str) -> u64 {
        self.timing_failures.get(timing).copied().unwrap_or(0)
    }

    /// A timing's samples in all these points.
    pub fn pool<'a>(points: impl Iterator<Item = &'a Point>, name: &str) -> Timing {
        let mut timing = Timing::default();
        for &(micros, count) in points.flat_map(|point| point.buckets(name)) {
            timing.record_micros(micros, count);
        }
        timing
    }
}

impl Timeline {
    pub fn step(&self) -> u64 {
        1 << self.step_log2.min(40)
    }

    /// Adds the sample that covers this second. Its timings are most of its size, and only files show them.
    pub fn push(&mut self, second: u64, sample: &Sample, with_timings: bool) {
        let metrics = &sample.metrics;
        let [sent, received] = metrics.traffic.totals();
        let span = metrics.span.as_ref().map(|span| span.end.saturating_sub(span.start));
        let mut point = Point {
            seconds: 1,
            span_s: span.map_or(1.0, |span| span.as_secs_f64().max(LEAST_SPAN_S)),
            online: sample.online,
            failed: metrics.bots.failed,
            disconnects: metrics.disconnects.values().sum(),
            unanswered: sample.open.values().chain(metrics.timings.values()).map(|timing| timing.unanswered).sum(),
            sent,
            received,
            ..Point::default()
        };
        if with_timings {
            for (name, timing) in foremost(&metrics.timings, MAX_TIMINGS, &metrics.ruled) {
                point.timings.insert(name.clone(), coarse(timing));
                if timing.failed > 0 {
                    point.timing_failures.insert(name.clone(), timing.failed);
                }
            }
            for (name, gauge) in foremost(&metrics.whole_gauges(), MAX_GAUGES, &metrics.ruled) {
                point.gauges.insert(name.clone(), *gauge);
            }
        }
        self.append(second, point);
        self.shrink();
    }

    fn append(&mut self, second: u64, later: Point) {
        let point =
            self.points.entry(second - second % self.step()).or_insert(Point { online: u64::MAX, ..Point::default() });
        point.seconds += later.seconds;
        point.span_s += later.span();
        point.online = point.online.min(later.online);
        point.unanswered = point.unanswered.max(later.unanswered);
        point.absorb(later);
    }

    fn coarsen(&mut self, step_log2: u8) {
        self.step_log2 = self.step_log2.max(step_log2);
        for (second, point) in std::mem::take(&mut self.points) {
            self.append(second, point);
        }
    }

    fn shrink(&mut self) {
        while self.points.len() > MAX_POINTS {
            self.coarsen(self.step_log2 + 1);
        }
    }

    /// The timelines of shards as one, and the most bots that they show to have been online together.
    pub fn combine(mut shards: Vec<Timeline>) -> (Timeline, u64) {
        let mut whole =
            Timeline { step_log2: shards.iter().map(|it| it.step_log2).max().unwrap_or(0), ..Timeline::default() };
        for shard in &mut shards {
            shard.coarsen(whole.step_log2);
        }
        for (second, part) in shards.into_iter().flat_map(|shard| shard.points) {
            let point = whole.points.entry(second).or_default();
            point.seconds = point.seconds.max(part.seconds);
            point.span_s = point.span_s.max(part.span());
            point.online += part.online;
            point.unanswered += part.unanswered;
            point.absorb(part);
        }
        let peak = whole.points.values().map(|point| point.online).max().unwrap_or(0);
        whole.shrink();
        (whole, peak)
    }

    /// Each point with the seconds from the start of the run to its end.
    pub fn by_elapsed(&self) -> impl Iterator<Item = (u64, &Point)> + Clone {
        let first = self
            .points
            .first_key_value()
            .map_or(0, |(second, point)| (second + self.step()).saturating_sub(point.seconds));
        self.points.iter().map(move |(second, point)| ((second + self.step()).saturating_sub(first), point))
    }

    /// When all of several bots that were online lost their connections, within two points.
    pub fn outage(&self) -> Option<u64> {
        let points: Vec<_> = self.by_elapsed().collect();
        let is_outage = |index: &usize| {
            let window = &points[index.saturating_sub(2)..=*index];
            let before = window[0].1.online;
            let lost = window[1..].iter().map(|it| it.1.disconnects).sum::<u64>();
            points[*index].1.online == 0 && before > 1 && lost >= before
        };
        (1..points.len()).find(is_outage).map(|index| points[index].0)
    }
}

#[test]
fn a_long_run_keeps_its_totals_in_few_points() {
    let mut sample = Sample { online: 5, ..Sample::default() };
    sample.metrics.bots.failed = 1;
    let run = |seconds: std::ops::Range<u64>| {
        let mut timeline = Timeline::default();
        seconds.for_each(|second| timeline.push(second, &sample, true));
        timeline
    };
    let long = run(1000..90_000);
    assert!(long.points.len() <= MAX_POINTS);
    assert_eq!(long.points.values().map(|point| point.failed).sum::<u64>(), 89_000);
    assert_eq!(Timeline::combine(vec![long, run(2000..3000)]).1, 10);
    assert_eq!(Timeline::combine(vec![run(0..10), run(10..20)]).1, 5, "shards that never overlapped");
}
