//! The judged part of a run over time, cut into stretches.

use bot_core::metrics::Timing;

use crate::results::Summary;
use crate::results::timeline::Point;

/// A burst has to be short beside a stretch for the stretches to be independent, so a longer run gets longer ones.
const MOST_STRETCHES: usize = 12;

/// A run's last point may hold a few answers only, which would be a very noisy stretch.
const SHORTEST_POINT_S: f64 = 0.5;

/// The points from the end of the warm-up to the planned end of the run.
pub struct History<'a>(pub Vec<&'a Point>);

impl<'a> History<'a> {
    pub fn of(summary: &'a Summary) -> History<'a> {
        let judged = summary.run.warm_up_s..summary.run.planned_duration_s.unwrap_or(f64::INFINITY);
        let is_judged = |&(end, point): &(u64, &Point)| {
            judged.contains(&(end.saturating_sub(point.seconds) as f64)) && point.span() >= SHORTEST_POINT_S
        };
        History(summary.timeline.by_elapsed().filter(is_judged).map(|(_, point)| point).collect())
    }

    pub fn only(&self, keep: impl Fn(&Point) -> bool) -> History<'a> {
        History(self.0.iter().copied().filter(|point| keep(point)).collect())
    }

    pub fn sum(&self, of: impl Fn(&Point) -> f64) -> f64 {
        self.0.iter().fold(0.0, |sum, point| sum + of(point))
    }

    pub fn timing(&self, name: &str) -> Timing {
        Point::pool(self.0.iter().copied(), name)
    }
}

/// How many of a histogram's times, in milliseconds, are such.
pub fn count_where(buckets: &[(u64, u64)], is_such: impl Fn(f64) -> bool) -> f64 {
    buckets.iter().filter(|it| is_such(it.0 as f64 / 1000.0)).fold(0.0, |sum, it| sum + it.1 as f64)
}

/// Cuts both runs into equally many stretches, and takes a figure of each.
pub fn in_stretches<T>(runs: &[History; 2], figure: impl Fn(History) -> T) -> Vec<[T; 2]> {
    let count = MOST_STRETCHES.min(runs[0].0.len()).min(runs[1].0.len());
    let stretch = |History(points): &History, index: usize| {
        figure(History(points[index * points.len() / count..(index + 1) * points.len() / count].into()))
    };
    (0..count).map(|index| runs.each_ref().map(|run| stretch(run, index))).collect()
}
