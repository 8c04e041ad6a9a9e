//! A run's timeline, cut into the slices that a chart has one point for: by time, or by the bots online.

use std::collections::BTreeMap;

use bot_core::metrics::{Gauge, Timing};

use crate::results::Summary;
use crate::results::timeline::Point;

/// More points would not be told apart on a screen, and would only make the file larger.
const MAX_MOMENTS: usize = 200;
/// Wide enough that each level of a ramp has samples for a percentile.
const MAX_LEVELS: u64 = 20;
/// Samples are taken a little after the second that they end.
const SLACK_S: f64 = 0.05;

#[derive(Default)]
pub struct Slice<'a> {
    /// Its place on the horizontal axis: the seconds to its end, or its mean of bots online.
    pub at: f64,
    /// `None` at the end of the run, when the bots are leaving.
    pub online: Option<u64>,
    points: Vec<&'a Point>,
    /// What came after the run's last whole point. Its answers and failures count, but it is no measure of the load.
    ending: Vec<&'a Point>,
}

impl Slice<'_> {
    fn all(&self) -> impl Iterator<Item = &Point> {
        self.points.iter().chain(&self.ending).copied()
    }

    fn seconds(&self) -> f64 {
        self.points.iter().map(|point| point.span()).sum::<f64>().max(0.001)
    }

    /// A second's worth of something that stops when the bots do.
    pub fn rate(&self, count: impl Fn(&Point) -> u64) -> f64 {
        self.points.iter().map(|point| count(point) as f64).sum::<f64>() / self.seconds()
    }

    /// The same for failures, of which some show only as the bots leave.
    pub fn failure_rate(&self, count: impl Fn(&Point) -> u64) -> f64 {
        self.all().map(|point| count(point) as f64).sum::<f64>() / self.seconds()
    }

    pub fn most_unanswered(&self) -> u64 {
        self.all().map(|point| point.unanswered).max().unwrap_or(0)
    }

    pub fn timing(&self, name: &str) -> Timing {
        Point::pool(self.all(), name)
    }

    pub fn gauge(&self, name: &str) -> Option<Gauge> {
        self.points.iter().filter_map(|point| point.gauges.get(name).copied()).reduce(|mut sum, gauge| {
            sum.add(&gauge);
            sum
        })
    }
}

/// The points, each with the seconds to its end, in which the load was on; and those after them.
pub struct History<'a> {
    /// A point has a count of bots unless they were leaving.
    whole: Vec<(f64, Option<u64>, &'a Point)>,
    ending: Vec<&'a Point>,
}

impl<'a> History<'a> {
    pub fn of(summary: &'a Summary) -> History<'a> {
        let run = &summary.run;
        let end = run.planned_duration_s.map_or(run.duration_s, |planned| planned.min(run.duration_s));
        let last = summary.timeline.points.len().saturating_sub(1);
        let mut history = History { whole: Vec::new(), ending: Vec::new() };
        for (index, (elapsed, point)) in summary.timeline.by_elapsed().enumerate() {
            let elapsed = elapsed as f64;
            if elapsed <= end + SLACK_S || index == 0 {
                let is_leaving = index == last || run.planned_duration_s.is_some_and(|planned| elapsed >= planned);
                history.whole.push((elapsed, (!is_leaving).then_some(point.online), point));
            } else {
                history.ending.push(point);
            }
        }
        history
    }

    pub fn end(&self) -> f64 {
        self.whole.last().map_or(0.0, |it| it.0)
    }

    pub fn peak(&self) -> u64 {
        self.whole.iter().filter_map(|it| it.1).max().unwrap_or(0)
    }

    pub fn by_time(&self) -> Vec<Slice<'a>> {
        let slice = |points: &[(f64, Option<u64>, &'a Point)]| Slice {
            at: points[points.len() - 1].0,
            online: points.iter().filter_map(|it| it.1).min(),
            points: points.iter().map(|it| it.2).collect(),
            ending: Vec::new(),
        };
        let mut slices: Vec<_> = self.whole.chunks(self.whole.len().div_ceil(MAX_MOMENTS).max(1)).map(slice).collect();
        if let Some(last) = slices.last_mut() {
            last.ending.clone_from(&self.ending);
            // A run that ends because the server has dropped its bots does end in a cliff.
            let lost = self.ending.iter().map(|point| point.disconnects).fold(0, u64::saturating_add);
            last.online = last.online.map(|online| online.saturating_sub(lost));
        }
        slices
    }

    /// In levels of equal width up to `most`. What follows the peak is left out: a server that is shedding bots, or
    /// working off a backlog, says nothing of how it serves that few.
    pub fn by_bots(&self, most: u64) -> Vec<Slice<'a>> {
        let peak = self.peak();
        let rising = self.whole.iter().rposition(|it| it.1 == Some(peak)).map_or(0, |last| last + 1);
        let width = most.div_ceil(MAX_LEVELS).max(1);
        let mut levels = BTreeMap::<u64, Slice>::new();
        for &(_, online, point) in &self.whole[..rising] {
            if let Some(online @ 1..) = online {
                levels.entry(online.div_ceil(width)).or_default().points.push(point);
            }
        }
        for level in levels.values_mut() {
            let sum: f64 = level.points.iter().map(|point| point.online as f64).sum();
            level.at = (sum / level.points.len() as f64).round();
        }
        levels.into_values().collect()
    }
}
