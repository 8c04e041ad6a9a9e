//! The rows of the whole run: its knee, bots, checks, gauges and counters.

use bot_core::verdict::Threshold;

use super::history::{History, in_stretches};
use super::noise::{Evidence, Measured, Source};
use super::row::{Kind, Outcome, Row};
use super::runs::Runs;
use crate::results::text::{count_of, figure};
use crate::results::{KneeResult, Summary};

/// Takes for each run how many went wrong, and of how many. `None` if nothing did.
pub fn share_row(name: &str, label: &'static str, tallies: [[f64; 2]; 2]) -> Option<Row> {
    if tallies.iter().all(|&[wrong, _]| wrong == 0.0) {
        return None;
    }
    let measured = tallies.map(|[wrong, all]| {
        let trials = all.max(wrong);
        (trials > 0.0).then(|| Measured { value: wrong / trials, source: Source::Share { trials } })
    });
    let shown = [0, 1].map(|run| match (&measured[run], tallies[run][0]) {
        (None, _) => "-".into(),
        (_, 0.0) => "0".into(),
        (Some(share), wrong) => format!("{wrong:.0} ({})", figure(100.0 * share.value, "%")),
    });
    let row = Row { shown, ..Row::counted(name, label, [None; 2]) };
    Some(match measured {
        [Some(base), Some(new)] => Row::weighed(Kind::Loss, Evidence { base, new, stretches: Vec::new() }, row),
        _ => Row { kind: Kind::Loss, outcome: Outcome::NotJudged, values: Some(tallies.map(|it| it[0])), ..row },
    })
}

/// A level at the edge holds in one search and breaks in the next, so the knee must move by two.
pub fn knee(runs: &Runs) -> Option<Row> {
    let knees = runs.both.map(|summary| summary.knee.as_ref());
    let row = Row::new("", "held", knees.map(|it| Some(it?.held as f64)), |bots| count_of(bots as u64, "bot"));
    let [Some(base), Some(new)] = knees else {
        return knees.iter().any(Option::is_some).then_some(Row { outcome: Outcome::NotJudged, ..row });
    };
    let tolerated = runs.settings.tolerance.0 * base.held as f64;
    let gain = new.held as f64 - base.held as f64;
    let is_below =
        |one: &KneeResult, other: &KneeResult| one.broke_at.is_some_and(|it| it < other.held || one.held == 0);
    let outcome = if -gain > tolerated {
        if is_below(new, base) { Outcome::Worse } else { Outcome::Unclear }
    } else if gain > tolerated && is_below(base, new) {
        Outcome::Better
    } else {
        Outcome::NoWorse
    };
    Some(Row { kind: Kind::Knee, outcome, ..row })
}

pub fn failures(runs: &Runs) -> Vec<Row> {
    let mut rows = vec![failed_bots(runs)];
    let counted = |name: &str, label, count: &dyn Fn(&Summary) -> Option<u64>| {
        Row::counted(name, label, runs.both.map(|summary| Some(count(summary).unwrap_or(0) as f64)))
    };
    for cause in runs.names(|summary| &summary.failures) {
        rows.push(counted(cause, "(failed bots)", &|summary| Some(summary.failures.get(cause)?.count)));
    }
    rows.extend(disconnects(runs));
    for cause in runs.names(|summary| &summary.disconnects) {
        rows.push(counted(cause, "(disconnects)", &|summary| summary.disconnects.get(cause).copied()));
    }
    for packet in runs.names(|summary| &summary.undecodable) {
        let tally = |summary: &Summary| {
            let undecodable = summary.undecodable.get(packet).map_or(0, |it| it.count);
            [undecodable as f64, summary.traffic.received.get(packet).map_or(0, |it| it.packets) as f64]
        };
        rows.extend(share_row(packet, "undecodable", runs.both.map(tally)));
    }
    rows
}

fn none_failed(name: &str, label: &'static str) -> Row {
    Row { kind: Kind::Loss, outcome: Outcome::NoWorse, ..Row::counted(name, label, [Some(0.0); 2]) }
}

/// Where nothing failed before and half does now, the runs need not be large for that to count.
pub fn worse_if_broken(row: Row) -> Row {
    let is_broken = row.evidence.as_ref().is_some_and(|it| it.base.value == 0.0 && it.new.value >= 0.5);
    if is_broken { Row { outcome: Outcome::Worse, ..row } } else { row }
}

fn failed_bots(runs: &Runs) -> Row {
    let tallies = runs.both.map(|summary| [summary.bots.failed as f64, summary.bots.started as f64]);
    share_row("", "failed bots", tallies).map_or_else(|| none_failed("", "failed bots"), worse_if_broken)
}

fn disconnects(runs: &Runs) -> Option<Row> {
    let counts = runs.both.map(|summary| summary.disconnects.values().fold(0.0, |sum, &count| sum + count as f64));
    let [base, new] = [0, 1].map(|run| {
        let bots = runs.both[run].bots.started.max(1) as f64;
        Measured { value: counts[run] / bots, source: Source::Events { per: bots } }
    });
    let row = Row::counted("", "disconnects", counts.map(Some));
    (counts != [0.0; 2]).then(|| Row::weighed(Kind::Loss, Evidence { base, new, stretches: Vec::new() }, row))
}

pub fn checks(runs: &Runs) -> Vec<Row> {
    let row = |name: &str| {
        let checks = runs.both.map(|summary| summary.checks.get(name).copied().unwrap_or_default());
        match checks.map(|it| [it.failed as f64, it.failed as f64 + it.passed as f64]) {
            [[_, made], [_, 0.0]] if made > 0.0 => Row::vanished(name, "made", made),
            tallies => share_row(name, "failed", tallies).map_or_else(|| none_failed(name, "failed"), worse_if_broken),
        }
    };
    runs.names(|summary| &summary.checks).map(row).collect()
}

/// A gauge may be a tick rate or a queue's length. Only its thresholds say which way is better.
fn is_higher_better(runs: &Runs, gauge: &str) -> Option<bool> {
    let rules = runs.both.iter().flat_map(|summary| &summary.thresholds);
    let thresholds = rules.filter_map(|it| it.rule.parse::<Threshold>().ok()).filter(|it| it.gauge() == Some(gauge));
    let limits: Vec<_> = thresholds.collect();
    let has_lower = limits.iter().any(Threshold::is_lower_limit);
    (has_lower != limits.iter().any(Threshold::is_upper_limit)).then_some(has_lower)
}

pub fn gauges(runs: &Runs) -> Vec<Row> {
    let show = |value| figure(value, "");
    let mut rows = Vec::new();
    for name in runs.names(|summary| &summary.gauges) {
        let gauges = runs.both.map(|summary| summary.gauges.get(name));
        let average = Row::new(name, "avg", gauges.map(|it| Some(it?.avg())), show);
        rows.push(match (is_higher_better(runs, name), gauges) {
            (Some(is_higher_better), [Some(base), Some(new)]) => {
                let histories = runs.histories.each_ref().map(|it| it.only(|point| point.gauges.contains_key(name)));
                let mean = |stretch: History| stretch.sum(|point| point.gauges[name].avg()) / stretch.0.len() as f64;
                let [base, new] = [base, new].map(|it| Measured { value: it.avg(), source: Source::Level });
                let evidence = Evidence { base, new, stretches: in_stretches(&histories, mean) };
                Row::weighed(Kind::Gauge { is_higher_better }, evidence, average)
            }
            (Some(_), [Some(base), None]) => Row::vanished(name, "readings", base.count as f64),
            _ => average,
        });
        rows.push(Row::new(name, "min", gauges.map(|it| Some(it?.min)), show));
        rows.push(Row::new(name, "max", gauges.map(|it| Some(it?.max)), show));
    }
    rows
}

pub fn counters(runs: &Runs) -> Vec<Row> {
    let row = |name: &str| {
        Row::counted(name, "", runs.both.map(|summary| Some(summary.counters.get(name).copied().unwrap_or(0) as f64)))
    };
    runs.names(|summary| &summary.counters).map(row).collect()
}
