//! The rows of timings: their times, their rates, and the attempts that came to nothing.

use std::rc::Rc;

use bot_core::metrics::Timing;

use super::history::{History, count_where, in_stretches};
use super::noise::{Evidence, FEWEST_STRETCHES, Measured, Source};
use super::row::{Floor, Kind, Outcome, Row};
use super::runs::Runs;
use super::totals::{share_row, worse_if_broken};
use crate::results::statistic::time_of;
use crate::results::text::figure;
use crate::results::timeline::Point;
use crate::results::{TimingKind, TimingSummary};

/// `None` is the mean.
const FIGURES: [(&str, Option<f64>); 4] =
    [("p50", Some(50.0)), ("p95", Some(95.0)), ("p99", Some(99.0)), ("avg", None)];

/// A second is slow if most of its answers took so many times the base run's p99.
const SLOW_FACTOR: f64 = 3.0;
/// Slow seconds are no burst once they are this share of the run, and at least this many.
const SLOW_SHARE: f64 = 0.25;
const FEWEST_SLOW_SECONDS: f64 = 5.0;
/// Where one run had so many answers a second, it is no accident that the other had none.
const BUSY: f64 = 10.0;
/// In milliseconds. A younger attempt was only under way when the run ended.
const SOONEST_OVERDUE: f64 = 1000.0;
/// In milliseconds. A busy machine can pause a process this long, and so delay all the answers of one moment.
const PAUSE: f64 = 25.0;

#[derive(Default)]
pub struct TimingRows {
    pub times: Vec<Row>,
    pub rates: Vec<Row>,
    pub losses: Vec<Row>,
}

pub fn rows(runs: &Runs) -> TimingRows {
    let mut names: Vec<_> = runs.names(|summary| &summary.timings).collect();
    names.sort_by_key(|name| TimingKind::of(name));
    let lags = runs.both.map(|summary| Timing::from(&summary.generator.lag));
    let floors = FIGURES.map(|(_, percent)| {
        let lag = || lags.iter().filter_map(|lag| time_of(lag, percent)).fold(0.0, f64::max);
        runs.settings.floor.map_or_else(|| Floor::Lag(lag()), |it| Floor::Given(it.as_secs_f64() * 1000.0))
    });
    let mut rows = TimingRows::default();
    for name in names {
        let [base, new] = runs.both.map(|summary| summary.timings.get(name));
        let counts = [base, new].map(|timing| timing.map_or(0.0, |it| it.count as f64));
        rows.losses.extend(failed(runs, name, [base, new]));
        if let (Some(base), Some(new)) = (base, new) {
            let pair = Pair { runs, name, both: [base, new], timings: [base, new].map(|it| Rc::new(it.into())) };
            rows.losses.extend(pair.overdue().into_iter().chain(pair.skipped()));
            if counts.iter().all(|&count| count > 0.0) {
                rows.times.extend(pair.times(floors).into_iter().chain(pair.slow_seconds(floors[2])));
                // Logins follow from the load, and more of them mean more reconnections.
                rows.rates.extend((TimingKind::of(name) != TimingKind::Login).then(|| pair.rate()));
                continue;
            }
        }
        let is_in_warm_up = new.and_then(|it| it.warm_up.as_ref()).is_some_and(|it| it.count > 0);
        if counts[0] > 0.0 && !is_in_warm_up {
            rows.times.push(Row::vanished(name, "count", counts[0]));
        } else if counts != [0.0; 2] {
            rows.times.push(Row { outcome: Outcome::NotJudged, ..Row::counted(name, "count", counts.map(Some)) });
        }
    }
    rows
}

/// Failures in the warm-up count too, so its answers belong to the whole.
fn failed(runs: &Runs, name: &str, both: [Option<&TimingSummary>; 2]) -> Option<Row> {
    let tally = |it: &TimingSummary| {
        [it.failed as f64, it.attempts() as f64 + it.warm_up.as_ref().map_or(0.0, |it| it.count as f64)]
    };
    let mut row = share_row(name, "failed", both.map(|timing| timing.map_or([0.0; 2], tally)))?;
    let failures = |point: &Point| point.failures(name) as f64;
    let tried = |point: &Point| failures(point) + point.answers(name) as f64;
    let histories = runs.histories.each_ref().map(|history| history.only(|point| tried(point) > 0.0));
    // Older summaries do not say when attempts failed.
    let is_dated = |run: usize| histories[run].sum(failures) > 0.0 || both[run].is_none_or(|it| it.failed == 0);
    if let Some(evidence) = row.evidence.as_mut().filter(|_| is_dated(0) && is_dated(1)) {
        evidence.stretches = in_stretches(&histories, |stretch| stretch.sum(failures) / stretch.sum(tried));
    }
    Some(row)
}

/// A timing that both runs have.
struct Pair<'a> {
    runs: &'a Runs<'a>,
    name: &'a str,
    both: [&'a TimingSummary; 2],
    timings: [Rc<Timing>; 2],
}

impl Pair<'_> {
    /// The points in which it had answers.
    fn answered(&self) -> [History<'_>; 2] {
        self.runs.histories.each_ref().map(|history| history.only(|point| point.answers(self.name) > 0))
    }

    fn is_in_timelines(&self) -> bool {
        self.answered().iter().all(|history| !history.0.is_empty())
    }

    fn times(&self, floors: [Floor; 4]) -> Vec<Row> {
        // The tail of `join` covers those of its phases.
        let figures = if self.name.starts_with("login.") { &FIGURES[..1] } else { &FIGURES };
        let stretches = in_stretches(&self.answered(), |stretch| stretch.timing(self.name));
        let row = |(&(label, percent), floor): (&(&'static str, Option<f64>), Floor)| {
            let floor = match floor {
                Floor::Lag(lag) if stretches.len() < FEWEST_STRETCHES => Floor::Lag(lag + PAUSE),
                floor => floor,
            };
            let [base, new] = [0, 1].map(|run| self.measure(run, percent));
            let stretches = stretches.iter().map(|pair| pair.each_ref().map(|it| time_of(it, percent).unwrap_or(0.0)));
            let evidence = Evidence { base: base?, new: new?, stretches: stretches.collect() };
            let values = [evidence.base.value, evidence.new.value].map(Some);
            let row = Row::new(self.name, label, values, |time| figure(time, "ms"));
            Some(Row::weighed(Kind::Time, evidence, Row { floor, ..row }))
        };
        figures.iter().zip(floors).filter_map(row).collect()
    }

    fn measure(&self, run: usize, percent: Option<f64>) -> Option<Measured> {
        let timing = self.timings[run].clone();
        let value = time_of(&timing, percent)?;
        let source = match percent {
            Some(percent) => Source::Percentile { timing, percent },
            None => {
                let samples = timing.count() as f64;
                let square = |&(micros, count): &(u64, u64)| (micros as f64 / 1000.0 - value).powi(2) * count as f64;
                let squares: f64 = self.both[run].histogram.iter().map(square).sum();
                Source::Mean { samples, deviation: (squares / (samples - 1.0)).sqrt() }
            }
        };
        Some(Measured { value, source })
    }

    fn rate(&self) -> Row {
        let [base, new] = [0, 1].map(|run| {
            let seconds = self.runs.both[run].run.judged_s().max(0.001);
            Measured { value: self.both[run].count as f64 / seconds, source: Source::Events { per: seconds } }
        });
        let rate = |stretch: History| {
            stretch.sum(|point| point.answers(self.name) as f64) / stretch.sum(Point::span).max(0.001)
        };
        let stretches = if self.is_in_timelines() { in_stretches(&self.runs.histories, rate) } else { Vec::new() };
        let row = Row::new(self.name, "rate", [Some(base.value), Some(new.value)], |rate| figure(rate, "/s"));
        Row::weighed(Kind::Rate, Evidence { base, new, stretches }, row)
    }

    /// One spell of slowness looks like a burst to the stretches, even if it is half of the run. So it is measured.
    fn slow_seconds(&self, floor: Floor) -> Option<Row> {
        let limit = SLOW_FACTOR * self.timings[0].percentile(99.0)? + floor.milliseconds();
        let is_slow = |point: &Point| {
            count_where(point.buckets(self.name), |time| time > limit) > point.answers(self.name) as f64 / 2.0
        };
        let histories = &self.runs.histories;
        let [base, new] = [0, 1].map(|run| histories[run].only(is_slow).sum(Point::span) + self.silent_seconds(run));
        let is_long = new - base >= FEWEST_SLOW_SECONDS.max(SLOW_SHARE * histories[1].sum(Point::span));
        let row = Row::new(self.name, "slow for", [Some(base), Some(new)], |seconds| format!("{seconds:.0} s"));
        is_long.then_some(Row { kind: Kind::Time, outcome: Outcome::Worse, values: None, ..row })
    }

    /// For how long this run had no answers while the other was busy, unless it made up for them.
    fn silent_seconds(&self, run: usize) -> f64 {
        let other = 1 - run;
        let has_fewer =
            (self.both[run].count as f64) < (1.0 - self.runs.settings.tolerance.0) * self.both[other].count as f64;
        if !(has_fewer && self.runs.differences.is_empty() && self.is_in_timelines()) {
            return 0.0;
        }
        let pairs = self.runs.histories[run].0.iter().zip(&self.runs.histories[other].0);
        let silent = pairs.filter(|(own, other)| {
            own.answers(self.name) == 0 && other.answers(self.name) as f64 >= BUSY * other.span().max(1.0)
        });
        silent.fold(0.0, |seconds, (own, _)| seconds + own.span())
    }

    /// Unanswered attempts that had waited twice as long as any answer of the base run took.
    fn overdue(&self) -> Option<Row> {
        let slowest = self.both[0].histogram.iter().map(|it| it.0).max().unwrap_or(0) as f64 / 1000.0;
        let limit = SOONEST_OVERDUE.max(2.0 * slowest);
        let tallies = [0, 1].map(|run| {
            let timing = self.both[run];
            let overdue = count_where(&timing.lower_bounds, |age| age > limit).min(timing.unanswered as f64);
            // A bot that waits makes no more attempts, so it is the bots that had the chance to be left waiting.
            [overdue, (self.runs.both[run].bots.started as f64).max(overdue)]
        });
        let row = worse_if_broken(share_row(self.name, "overdue", tallies)?);
        Some(Row { shown: tallies.map(|[overdue, _]| format!("{overdue:.0}")), ..row })
    }

    /// One pause skips many ticks at once. They are judged through the percentiles and the rate.
    fn skipped(&self) -> Option<Row> {
        let counts = self.both.map(|timing| timing.skipped as f64);
        (counts != [0.0; 2]).then(|| Row::counted(self.name, "skipped", counts.map(Some)))
    }
}
