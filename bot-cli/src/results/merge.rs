//! Adds the shards of one run.

use bot_core::Shard;

use super::{RunInfo, Summary, Timeline, Totals, Verdict};
use crate::scenario::Threshold;

/// Takes each summary with its file's name.
pub fn merge(shards: Vec<(String, Summary)>, more_thresholds: Vec<Threshold>) -> Result<Summary, String> {
    check(&shards)?;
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
        ..summaries[0].run.clone()
    };

    let (timeline, online_peak) = Timeline::combine(timelines);
    let mut totals = Totals { timeline, online_peak, ..Totals::default() };
    for summary in &summaries {
        totals.metrics.add(&summary.metrics());
        totals.online_peak = totals.online_peak.max(summary.bots.online_peak);
        totals.cpu_peak = totals.cpu_peak.max(summary.generator.cpu_peak);
    }
    let mut thresholds =
        summaries[0].thresholds.iter().map(|it| it.rule.parse()).collect::<Result<Vec<Threshold>, _>>()?;
    thresholds.extend(more_thresholds);
    let verdict = Verdict::of_run(&totals, &thresholds, &run);
    // The merge itself was not interrupted; the verdict has the shard's interruption.
    Ok(Summary::new(RunInfo { interrupted: false, ..run }, totals, verdict, None))
}

fn check(shards: &[(String, Summary)]) -> Result<(), String> {
    let (first_name, first) = shards.first().ok_or("there is nothing to merge")?;
    let rules = |summary: &Summary| summary.thresholds.iter().map(|it| it.rule.clone()).collect::<Vec<_>>();
    for (index, (name, summary)) in shards.iter().enumerate() {
        let (run, shard) = (&summary.run, summary.run.shard);
        let basics = [
            ("number of shards", shard.of != first.run.shard.of),
            ("protocol", run.protocol != first.run.protocol),
            ("thresholds", rules(summary) != rules(first)),
        ];
        let plan = run.plan.iter().map(|(part, digest)| (part.as_str(), first.run.plan.get(part) != Some(digest)));
        if let Some((part, _)) = basics.into_iter().chain(plan).find(|it| it.1) {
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
