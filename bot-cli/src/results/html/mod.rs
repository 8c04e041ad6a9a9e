//! The report: one HTML file with no script and nothing to fetch. maud escapes all text.

mod chart;

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use bot_net::Traffic;
use chart::Chart;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Summary;
use super::text::{self, Table, count_of, figure, size};
use super::timeline::Point;

pub fn render(summary: &Summary) -> String {
    let verdict = if summary.passed { "Passed" } else { "Failed" };
    // The last second that RFC 3339 can write.
    let started = UNIX_EPOCH + Duration::from_secs((summary.run.started_at as u64).min(253_402_300_799));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title {
                    (verdict)
                    @if summary.run.has_started() { ": " (summary.run.protocol) " at " (summary.run.target) }
                }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "sockbot run " span.verdict.(verdict.to_lowercase()) { (verdict) } }
                p.faint { (text::heading(summary)) ", from " (humantime::format_rfc3339_seconds(started)) }
                @if !summary.problems.is_empty() {
                    ul.problems { @for problem in &summary.problems { li { (problem) } } }
                }
                dl { @for (label, fact) in text::facts(summary) { dt { (label) } dd { (fact) } } }
                (failures(summary))
                h2 { "Over time" }
                div.grid { @for chart in charts(summary) { (chart.render()) } }
                h2 { "Totals" }
                @for it in text::tables(summary) { (table(&it)) }
                h2 { "Packets" }
                div.grid {
                    (table(&packets(&["Sent", "packets", "bytes"], &summary.traffic.sent)))
                    (table(&packets(&["Received", "packets", "bytes"], &summary.traffic.received)))
                }
            }
        }
    };
    // Control characters are not HTML, and the file may be shown in a terminal.
    bot_core::text::printable_lines(&page.into_string())
}

fn failures(summary: &Summary) -> Markup {
    html! {
        @if !(summary.failures.is_empty() && summary.undecodable.is_empty()) { h2 { "Failures" } }
        @for (noun, groups) in [("bot", &summary.failures), ("undecodable packet", &summary.undecodable)] {
            @for (cause, group) in groups {
                h3 { (cause) ": " (count_of(group.count, noun)) }
                ul { @for message in &group.messages { li { (message) } } }
                @if !group.last_packets.is_empty() {
                    p.faint { "The last packets of " (group.bot) ": " (group.last_packets.join(", ")) }
                }
            }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
        div.scroll { table {
            tr { @for cell in table.head { th { (cell) } } }
            @for row in &table.rows { tr { @for cell in row { td { (cell) } } } }
        } }
    }
}

fn packets(head: &'static [&'static str], by_name: &BTreeMap<String, Traffic>) -> Table {
    let mut rows: Vec<_> = by_name.iter().collect();
    rows.sort_by_key(|it| std::cmp::Reverse(it.1.bytes));
    Table {
        head,
        rows: rows
            .iter()
            .map(|(name, it)| vec![(*name).clone(), it.packets.to_string(), size(it.bytes as f64)])
            .collect(),
    }
}

fn charts(summary: &Summary) -> Vec<Chart> {
    let points = summary.timeline.by_elapsed();
    let series = |name, value: &dyn Fn(&Point) -> Option<f64>| {
        (name, points.clone().filter_map(|(at, it)| Some((at as f64, value(it)?))).collect())
    };
    let rate = |name, count: fn(&Point) -> u64| series(name, &|it| Some(count(it) as f64 / it.seconds.max(1) as f64));
    let end = points.clone().last().map_or(1.0, |it| it.0 as f64);
    let chart = |title: &str, label, series| Chart { title: title.into(), end, label, series };
    let plain: fn(f64) -> String = |value| format!("{}", (value * 100.0).round() / 100.0);
    let mut charts = vec![
        chart("Bots online", plain, vec![series("online", &|it| Some(it.online as f64))]),
        chart(
            "Failures a second",
            plain,
            vec![rate("disconnects", |it| it.disconnects), rate("failed bots", |it| it.failed)],
        ),
        chart("Attempts awaiting an answer", plain, vec![series("unanswered", &|it| Some(it.unanswered as f64))]),
        chart(
            "Packets a second",
            plain,
            vec![rate("received", |it| it.received.packets), rate("sent", |it| it.sent.packets)],
        ),
        chart("Bytes a second", size, vec![rate("received", |it| it.received.bytes), rate("sent", |it| it.sent.bytes)]),
    ];
    for name in summary
        .timings
        .keys()
        .filter(|name| points.clone().any(|it| it.1.timings.get(*name).is_some_and(|it| !it.is_empty())))
    {
        let percentiles = [("p50", 50.0), ("p95", 95.0), ("p99", 99.0), ("max", 100.0)];
        let lines = percentiles.map(|(label, percent)| series(label, &|it| it.timing(name).percentile(percent)));
        charts.push(chart(name, |value| figure(value, "ms"), lines.into()));
    }
    charts
}
