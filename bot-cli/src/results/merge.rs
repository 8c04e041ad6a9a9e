//! Adds the shards of one run.

use std::sync::Arc;

use bot_core::Shard;
use bot_core::metrics::Metrics;
use bot_core::verdict::{Criteria, Threshold, ThresholdError};

use super::{OnlineSeries, RunInfo, Summary, Timeline, Totals};

/// Shards whose bots are done in a moment may miss each other although they were started together.
const LEAST_SPAN_S: f64 = 1.0;

/// Takes each summary with its file's name.
pub fn merge(shards: Vec<(String, Summary)>, more_thresholds: Vec<Threshold>) -> Result<Summary, String> {
    check(&shards)?;
    check_together(&shards)?;
    let mut summaries: Vec<Summary> = shards.into_iter().map(|it| it.1).collect();
    let timelines = summaries.iter_mut().map(|it| std::mem::take(&mut it.timeline)).collect();
    let runs = || summaries.iter().map(|it| &it.run);
    let started_at = runs().map(|run| run.started_at).fold(f64::MAX, f64::min);
    let mut targets: Vec<_> = runs().map(|run| run.target.as_str()).collect();
    targets.sort_unstable();
    targets.dedup();
    let run = RunInfo {
        target: targets.join(", "),
        started_at,
        duration_s: runs().map(|run| run.started_at + run.duration_s - started_at).fold(0.0, f64::max),
        planned_bots: runs().map(|run| run.planned_bots).sum(),
        threads: runs().map(|run| run.threads).sum(),
        shard: Shard::WHOLE,
        interrupted: runs().any(|run| run.interrupted),
        ended_early: runs().any(|run| run.ended_early),
        label: runs().find_map(|run| run.label.clone()),
        error: runs().find_map(|run| run.error.clone()),
        server_notes: runs().flat_map(notes_of).collect(),
        ..summaries[0].run.clone()
    };

    let own_rules = summaries[0].thresholds.iter().map(|it| it.rule.parse());
    let thresholds = own_rules.collect::<Result<_, _>>().map_err(|error: ThresholdError| error.to_string())?;
    let mut criteria =
        Criteria { vocabulary: run.vocabulary.clone(), outline: run.outline(), ..Criteria::new(thresholds) };

    let (timeline, coarse_peak) = Timeline::combine(timelines);
    let online = OnlineSeries::sum(&summaries.iter().map(|it| &it.online).collect::<Vec<_>>());
    let mut totals = Totals {
        metrics: Metrics { span: Some(run.span()), ..Metrics::with_ruled(Arc::new(criteria.ruled())) },
        online_peak: online.peak().unwrap_or(coarse_peak),
        timeline,
        online,
        ..Totals::default()
    };
    for summary in &summaries {
        totals.metrics.add(&summary.metrics());
        totals.online_peak = totals.online_peak.max(summary.bots.online_peak);
        totals.cpu_peak = totals.cpu_peak.max(summary.generator.cpu_peak);
    }
    for threshold in more_thresholds {
        let checked = criteria.vocabulary.check(&threshold).and_then(|()| threshold.check_kept_apart(&totals.metrics));
        checked.map_err(|error| error.to_string())?;
        criteria.thresholds.push(threshold);
    }
    totals.metrics.ruled = Arc::new(criteria.ruled());
    let verdict = criteria.judge(&totals.metrics, totals.online_peak);
    Ok(Summary::new(run, totals, verdict, None))
}

fn notes_of(run: &RunInfo) -> impl Iterator<Item = String> {
    run.server_notes.iter().map(|note| format!("shard {}: {note}", run.shard))
}

/// Shards that ran one after another never put the whole load on the server, and one may be left from another day.
fn check_together(shards: &[(String, Summary)]) -> Result<(), String> {
    // With fewer bots than shards, some have nothing to do.
    let runs = shards.iter().map(|(name, summary)| (name, &summary.run)).filter(|(_, run)| run.planned_bots > 0);
    let Some((last_name, last)) = runs.clone().max_by(|(_, a), (_, b)| a.started_at.total_cmp(&b.started_at)) else {
        return Ok(());
    };
    for (name, run) in runs {
        let ran_its_time = run.planned_duration_s.is_some_and(|planned| run.duration_s >= planned);
        let span = if ran_its_time { run.duration_s } else { run.duration_s.max(LEAST_SPAN_S) };
        if last.started_at > run.started_at + span {
            let gap = last.started_at - run.started_at - run.duration_s;
            return Err(format!(
                "{name} and {last_name} did not run together: the first ended {gap:.1} s before the second started; \
                 start shards with --start-at, on machines whose clocks agree"
            ));
        }
    }
    Ok(())
}

fn check(shards: &[(String, Summary)]) -> Result<(), String> {
    let (first_name, first) = shards.first().ok_or("there is nothing to merge")?;
    if let Some((name, unstarted)) = shards.iter().find(|(_, summary)| !summary.run.has_started()) {
        return Err(format!("{name} has nothing to merge: {}", unstarted.problems.join("; ")));
    }
    let rules = |summary: &Summary| summary.thresholds.iter().map(|it| it.rule.clone()).collect::<Vec<_>>();
    for (index, (name, summary)) in shards.iter().enumerate() {
        let run = &summary.run;
        let shard = summary.run.shard;
        let basics = [
            ("number of shards", shard.of != first.run.shard.of),
            ("protocol", run.protocol != first.run.protocol),
            ("thresholds", rules(summary) != rules(first)),
            ("warm-up", run.warm_up_s != first.run.warm_up_s),
        ];
        // A copy of a script under another name is the same behaviour, unless a threshold goes by the name.
        let has_parts = !(summary.parts.is_empty() && first.parts.is_empty());
        let names = ("names for stages or behaviours", has_parts && run.load != first.run.load);
        // A shard from an earlier version lacks some parts.
        let plan = run
            .plan
            .iter()
            .map(|(part, digest)| (part.as_str(), first.run.plan.get(part).is_some_and(|it| it != digest)));
        if let Some((part, _)) = basics.into_iter().chain(plan).chain([names]).find(|it| it.1) {
            return Err(format!("{first_name} and {name} are not from one run: they differ in their {part}"));
        } else if let Some((other, _)) = shards[..index].iter().find(|it| it.1.run.shard == shard) {
            return Err(format!("shard {shard} is given twice: {other} and {name}"));
        } else if summary.knee.is_some() {
            return Err(format!("{name} is from a search for the knee, which has no shards"));
        }
    }
    let of = first.run.shard.of;
    match (1..=of).find(|&index| shards.iter().all(|it| it.1.run.shard.index != index)) {
        Some(index) => Err(format!("shard {index}/{of} is missing; {} of {of} were given", shards.len())),
        None => Ok(()),
    }
}
