//! The summary for a terminal, and the tables that the other views share.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

use bot_core::Shard;
use bot_core::text::printable;
pub use bot_core::verdict::{count_of, figure};
use bot_net::Traffic;
use unicode_width::UnicodeWidthStr;

use super::Summary;
use super::summary::TimingSummary;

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

pub fn timings(timings: &BTreeMap<String, TimingSummary>) -> Table {
    let row = |(name, it): (&String, &TimingSummary)| {
        let time = |label: &str, time: Option<f64>| match time {
            _ if it.among_failed.iter().any(|failed| failed == label) => "failed".into(),
            Some(time) => figure(time, "ms"),
            None => "-".into(),
        };
        vec![
            name.clone(),
            it.count.to_string(),
            it.failed.to_string(),
            it.unanswered.to_string(),
            time("p50", it.p50_ms),
            time("p95", it.p95_ms),
            time("p99", it.p99_ms),
            time("max", it.max_ms),
        ]
    };
    Table {
        head: &["Timing", "count", "failed", "unanswered", "p50", "p95", "p99", "max"],
        rows: timings.iter().map(row).collect(),
    }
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
    let tables = [
        timings(&summary.timings),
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
    let (bots, [sent, received]) = (summary.bots, summary.traffic.totals());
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
        let ticks = count_of(timing.skipped, "tick");
        facts.push(("Skipped", format!("{ticks} of `every` behind `{name}`, timed from when they were due")));
    }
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
