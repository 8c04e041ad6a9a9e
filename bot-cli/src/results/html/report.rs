//! A run's report: the verdict and what the user timed, then the charts, and logging in last.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use bot_net::Traffic;
use maud::{Markup, html};

use super::axis::Unit;
use super::charts::Charts;
use super::page::with_code;
use super::{Tone, banner, page, table, toned_table};
use crate::results::text::{self, Table, count_of, size};
use crate::results::{Summary, TimingKind};

/// The last second that RFC 3339 can write.
const LAST_SECOND: u64 = 253_402_300_799;

pub fn render(summary: &Summary) -> String {
    let run = &summary.run;
    let (tone, verdict) = if summary.passed { (Tone::Good, "Passed") } else { (Tone::Bad, "Failed") };
    let mut title = verdict.to_owned();
    if run.has_started() {
        let label = run.label.as_ref().map(|label| format!("{label}, ")).unwrap_or_default();
        title += &format!(": {label}{} at {}", run.protocol, run.target);
    }
    let started = UNIX_EPOCH + Duration::from_secs((run.started_at as u64).min(LAST_SECOND));
    let about = html! {
        @if let Some(label) = &run.label { p.label { (label) } }
        p.faint { (text::heading(summary)) ", from " (humantime::format_rfc3339_seconds(started)) }
    };
    let body = html! {
        (banner(tone, verdict, about, &summary.problems))
        @if run.has_started() { (measured(summary)) }
    };
    page(&title, body)
}

fn measured(summary: &Summary) -> Markup {
    let mut others = text::tables(summary);
    let mut take = |heading| others.iter().position(|it| it.head[0] == heading).map(|index| others.remove(index));
    let thresholds = take("Threshold");
    let gauges = take("Gauge");
    let (timings, logins) = take("Timing").map(split_off_logins).unwrap_or_default();
    let tones = summary.thresholds.iter().map(|it| match it.passed {
        Some(true) => Tone::Good,
        Some(false) => Tone::Bad,
        None => Tone::Plain,
    });
    let mut facts = text::facts(summary);
    // The banner has the label. Notices qualify the verdict, and asides the tables under it.
    facts.retain(|it| it.0 != "Label");
    let notices: Vec<_> = facts.extract_if(.., |it| matches!(it.0, "Knee" | "Generator")).collect();
    let asides: Vec<_> = facts.extract_if(.., |it| matches!(it.0, "Warm-up" | "Server" | "Skipped")).collect();
    let charts = Charts::new(None, summary);
    html! {
        @for (label, notice) in notices {
            p.card.notice.(if label == "Knee" { Tone::Plain } else { Tone::Unsure }.class()) { b { (label) ": " } (with_code(&notice)) }
        }
        (tiles(summary))
        @if let Some(it) = thresholds { (toned_table(&it, &tones.collect::<Vec<_>>())) }
        @if let Some(it) = timings { (table(&it)) }
        @if let Some(it) = gauges { (table(&it)) }
        @for (label, aside) in asides { p.faint.aside { (label) ": " (with_code(&aside)) } }
        @if summary.knee.as_ref().is_some_and(|knee| knee.held > 0) {
            p.faint.aside { "The thresholds are those of the last level that held. The other figures are of all levels." }
        }
        (failures(summary))
        (charts.sections())
        h2 { "Totals" }
        dl { @for (label, fact) in facts { dt { (label) } dd { (fact) } } }
        @for it in others { (table(&it)) }
        div.grid {
            (packets(&["Sent", "packets", "bytes"], &summary.traffic.sent))
            (packets(&["Received", "packets", "bytes"], &summary.traffic.received))
        }
        @if let Some(it) = logins {
            h2 { "Logging in" }
            (table(&it))
            (charts.logins())
        }
    }
}

/// The rows of what the bots did, and those of logging in. A part without rows is `None`.
fn split_off_logins(timings: Table) -> (Option<Table>, Option<Table>) {
    let (logins, others): (Vec<_>, Vec<_>) =
        timings.rows.into_iter().partition(|row| TimingKind::of(&row[0]) == TimingKind::Login);
    let part = |rows: Vec<_>| (!rows.is_empty()).then_some(Table { head: timings.head, rows });
    (part(others), part(logins))
}

fn tiles(summary: &Summary) -> Markup {
    let Summary { bots, run, .. } = summary;
    let timings = || summary.timings.iter().filter(|it| TimingKind::of(it.0) != TimingKind::Login).map(|it| it.1);
    let failed = timings().map(|it| it.failed).fold(0, u64::saturating_add);
    let [_, received] = summary.traffic.totals();
    let tiles = [
        ("Peak bots", bots.online_peak.to_string(), false),
        ("Bots failed", format!("{} of {}", bots.failed, bots.started), bots.failed > 0),
        ("Duration", Unit::Elapsed.value(run.duration_s), false),
        ("Actions timed", timings().map(|it| it.count).fold(0, u64::saturating_add).to_string(), false),
        ("Actions failed", failed.to_string(), failed > 0),
        ("Received", size(received.bytes as f64), false),
    ];
    html! {
        dl.tiles { @for (label, value, is_bad) in tiles { div.card.bad[is_bad] { dt { (label) } dd { (value) } } } }
    }
}

fn failures(summary: &Summary) -> Markup {
    html! {
        @if !(summary.failures.is_empty() && summary.undecodable.is_empty()) { h2 { "Failures" } }
        @for (noun, groups) in [("bot", &summary.failures), ("undecodable packet", &summary.undecodable)] {
            @for (cause, group) in groups {
                div.card.notice.bad {
                    h3 { (cause) ": " (count_of(group.count, noun)) }
                    ul { @for message in &group.messages { li { (message) } } }
                    @if !group.last_packets.is_empty() {
                        p.faint { "The last packets of " (group.bot) ": " (group.last_packets.join(", ")) }
                    }
                }
            }
        }
    }
}

/// Folded, since a game has many.
fn packets(head: &'static [&'static str], by_name: &BTreeMap<String, Traffic>) -> Markup {
    let mut rows: Vec<_> = by_name.iter().collect();
    rows.sort_by_key(|it| std::cmp::Reverse(it.1.bytes));
    let row = |(name, it): (&String, &Traffic)| vec![name.clone(), it.packets.to_string(), size(it.bytes as f64)];
    html! {
        @if !rows.is_empty() {
            details {
                summary { (head[0]) ": " (count_of(rows.len() as u64, "kind")) " of packet" }
                (table(&Table { head, rows: rows.into_iter().map(row).collect() }))
            }
        }
    }
}
