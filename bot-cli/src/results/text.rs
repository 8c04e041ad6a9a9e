//! The summary for a terminal, and the tables that the other views share.

use std::borrow::Cow;
use std::fmt::Write;

use bot_core::Shard;
use bot_core::metrics::Gauge;
use bot_core::text::printable;
pub use bot_core::verdict::{count_of, figure};
use bot_net::Traffic;
use unicode_width::UnicodeWidthStr;

use super::summary::TimingSummary;
use super::{Summary, TimingKind};

pub fn size(bytes: f64) -> String {
    let power = [1e3, 1e6, 1e9].iter().filter(|&&it| bytes >= it).count();
    if power == 0 {
        format!("{bytes:.0} B")
    } else {
        figure(bytes / 1e3f64.powi(power as i32), ["kB", "MB", "GB"][power - 1])
    }
}

/// Cut after so many characters, and escaped.
pub fn shortened(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into(),
    }
}

/// Filled up to so many columns of a terminal, of which a Chinese character takes two.
pub fn padded(text: &str, width: usize) -> String {
    text.to_owned() + &" ".repeat(width.saturating_sub(text.width()))
}

/// Its first column is text and the others are figures. The cells are not yet escaped.
pub struct Table {
    pub head: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

/// The user's own come first, and a login's phases last.
fn in_order<'a>(
    timings: impl IntoIterator<Item = (&'a String, &'a TimingSummary)>,
) -> Vec<(&'a String, &'a TimingSummary)> {
    let mut timings: Vec<_> = timings.into_iter().collect();
    timings.sort_by_key(|(name, _)| TimingKind::of(name));
    timings
}

fn percentiles(timing: &TimingSummary) -> [String; 4] {
    let times = [("p50", timing.p50_ms), ("p95", timing.p95_ms), ("p99", timing.p99_ms), ("max", timing.max_ms)];
    times.map(|(label, time)| match time {
        _ if timing.among_failed.iter().any(|failed| failed == label) => "failed".into(),
        Some(time) => figure(time, "ms"),
        None => "-".into(),
    })
}

/// The rate of failures has a column only if there were any.
pub fn timings<'a>(timings: impl IntoIterator<Item = (&'a String, &'a TimingSummary)>) -> Table {
    const HEAD: &[&str] =
        &["Timing", "count", "failed", "unanswered", "p50", "p95", "p99", "max", "rate", "failed_rate"];
    let timings = in_order(timings);
    let has_failures = timings.iter().any(|(_, timing)| timing.failed > 0);
    let head = if has_failures { HEAD } else { &HEAD[..HEAD.len() - 1] };
    let row = |(name, it): (&String, &TimingSummary)| {
        let counts = [it.count, it.failed, it.unanswered].map(|count| count.to_string());
        let rates = [it.rate, it.failed_rate].map(|rate| rate.map_or("-".into(), |rate| figure(rate, "/s")));
        [name.clone()].into_iter().chain(counts).chain(percentiles(it)).chain(rates).take(head.len()).collect()
    };
    Table { head, rows: timings.into_iter().map(row).collect() }
}

fn gauge_row((name, gauge): (&String, &Gauge)) -> Vec<String> {
    let figures = [gauge.count as f64, gauge.min, gauge.avg(), gauge.max].map(|value| figure(value, ""));
    [name.clone()].into_iter().chain(figures).collect()
}

/// Those that have rows.
pub fn tables(summary: &Summary) -> Vec<Table> {
    fn table<T>(
        head: &'static [&'static str],
        items: impl IntoIterator<Item = T>,
        row: impl Fn(T) -> Vec<String>,
    ) -> Table {
        Table { head, rows: items.into_iter().map(row).collect() }
    }
    let is_judged = |timing: &TimingSummary| timing.attempts() > 0 || timing.skipped > 0;
    let warm_up = summary.timings.iter().filter_map(|(name, timing)| Some((name, timing.warm_up.as_deref()?)));
    let tables = [
        timings(summary.timings.iter().filter(|(_, timing)| is_judged(timing))),
        table(&["Gauge", "readings", "min", "avg", "max"], &summary.gauges, gauge_row),
        table(&["Timing in warm-up", "count", "p50", "p95", "p99", "max"], in_order(warm_up), |(name, it)| {
            [name.clone(), it.count.to_string()].into_iter().chain(percentiles(it)).collect()
        }),
        table(&["Gauge in warm-up", "readings", "min", "avg", "max"], &summary.warm_up_gauges, gauge_row),
        table(&["Counter", "total"], &summary.counters, |(name, count)| vec![name.clone(), count.to_string()]),
        table(&["Check", "passed", "failed"], &summary.checks, |(name, it)| {
            vec![name.clone(), it.passed.to_string(), it.failed.to_string()]
        }),
        table(&["Disconnects", "count"], &summary.disconnects, |(cause, count)| vec![cause.clone(), count.to_string()]),
        table(&["Undecodable", "count"], &summary.undecodable, |(name, it)| vec![name.clone(), it.count.to_string()]),
        table(&["Threshold", "seen", "result"], &summary.thresholds, |it| {
            vec![it.rule.clone(), it.seen(), it.mark().into()]
        }),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

pub fn heading(summary: &Summary) -> String {
    let run = &summary.run;
    if !run.has_started() {
        return "Not started".into();
    }
    let shard = if run.shard == Shard::WHOLE { String::new() } else { format!(", shard {}", run.shard) };
    format!(
        "{} at {}{shard}: {:.1} s, {}, seed {}",
        run.protocol,
        run.target,
        run.duration_s,
        count_of(run.threads, "thread"),
        run.seed
    )
}

/// Labelled lines about the whole run.
pub fn facts(summary: &Summary) -> Vec<(&'static str, String)> {
    let bots = summary.bots;
    let [sent, received] = summary.traffic.totals();
    let traffic = |it: Traffic| format!("{} ({})", count_of(it.packets, "packet"), size(it.bytes as f64));
    let mut facts = vec![
        (
            "Bots",
            format!(
                "{} started, {} joined, {} online at the peak, {} failed",
                bots.started, bots.joined, bots.online_peak, bots.failed
            ),
        ),
        ("Traffic", format!("sent {}, received {}", traffic(sent), traffic(received))),
    ];
    let run = &summary.run;
    if let Some(label) = &run.label {
        facts.insert(0, ("Label", label.clone()));
    }
    if run.warm_up_s > 0.0 {
        let [warm_up, judged] = [run.warm_up_s, run.judged_s()].map(|seconds| figure(seconds, "s"));
        facts.push(("Warm-up", format!("{warm_up}; times, rates and gauges are of the {judged} after it")));
    }
    if let Some(ticks) = summary.timings.get("server_tick")
        && let (Some(usual), Some(longest)) = (ticks.p50_ms, ticks.max_ms)
    {
        let [usual, least] = [usual, longest].map(|milliseconds| 1000.0 / milliseconds);
        facts.push(("Server", format!("{usual:.1} ticks a second as a rule, {least:.1} at its slowest")));
    }
    let tracked: Vec<_> = summary.run.tracked.iter().map(|(script, what)| format!("{what} for {script}")).collect();
    if !tracked.is_empty() {
        facts.push(("Tracked", tracked.join(", ")));
    }
    for (name, timing) in summary.timings.iter().filter(|(_, timing)| timing.skipped > 0) {
        let turns = count_of(timing.skipped, "turn");
        facts.push(("Skipped", format!("{turns} of `{name}` found no free bot, and count from when they were due")));
    }
    facts.extend(run.server_notes.iter().map(|note| ("Server", note.clone())));
    if let Some(knee) = &summary.knee {
        let end =
            knee.broke_at.map_or("no level broke".into(), |level| format!("at {level}, {}", knee.reasons.join("; ")));
        facts.push(("Knee", format!("{} held; {end}", count_of(knee.held, "bot"))));
    }
    facts.extend(
        summary.generator.warnings.iter().map(|warning| ("Generator", format!("sockbot was the limit: {warning}"))),
    );
    facts
}

pub fn render(summary: &Summary) -> String {
    let mut out = format!("\n{}\n\n", printable(&heading(summary)));
    for (label, fact) in facts(summary) {
        let _ = writeln!(out, "{label:<10}{}", printable(&fact));
    }
    for table in tables(summary) {
        out += &format!("\n{}", align(&table));
    }
    for (cause, group) in &summary.failures {
        let _ = writeln!(out, "\n{} failed: {}", count_of(group.count, "bot"), printable(cause));
        let packets = (!group.last_packets.is_empty())
            .then(|| format!("last packets of {}: {}", group.bot, group.last_packets.join(", ")));
        out.extend(group.messages.iter().chain(&packets).map(|line| format!("  {}\n", printable(line))));
    }
    out += if summary.passed { "\nPASSED\n" } else { "\nFAILED\n" };
    out.extend(summary.problems.iter().map(|problem| format!("  {}\n", printable(problem))));
    out
}

pub fn align(table: &Table) -> String {
    let head: Vec<String> = table.head.iter().map(|&cell| cell.into()).collect();
    let rows: Vec<Vec<_>> =
        [&head].into_iter().chain(&table.rows).map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> =
        (0..head.len()).map(|column| width(column).clamp(if column == 0 { 18 } else { 8 }, 80)).collect();
    let line = |row: &Vec<Cow<str>>| {
        let figures: String =
            row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}")).collect();
        padded(&row[0], widths[0]) + &figures + "\n"
    };
    rows.iter().map(line).collect()
}

#[test]
fn wide_characters_keep_the_columns_in_line() {
    let rows = [["藥水", "1"], ["four", "1"]].map(|row| row.map(String::from).into()).into();
    let aligned = align(&Table { head: &["Counter", "total"], rows });
    assert_eq!(aligned.lines().map(str::width).collect::<Vec<_>>(), [28; 3]);
}
