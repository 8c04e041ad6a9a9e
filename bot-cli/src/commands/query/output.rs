//! Reports as a table and as JSON. Neither lets a server's text act on a terminal.

use bot_core::query::{Report, Status};
use bot_core::text::{is_active, printable};
use unicode_width::UnicodeWidthStr;

use crate::results::text::{figure, padded, shortened};

/// In characters. `--json` has the whole text.
const LONGEST_CELL: usize = 40;
const LONGEST_NAME: usize = 200;

pub fn json_line(value: &impl serde::Serialize) -> String {
    let mut line = String::new();
    // JSON itself escapes only the control characters below a space.
    for character in serde_json::to_string(value).unwrap_or_default().chars() {
        if is_active(character) { line += &format!("\\u{:04x}", character as u32) } else { line.push(character) }
    }
    line + "\n"
}

/// On one line, and not much longer than `longest`.
fn shorten(text: &str, longest: usize) -> String {
    shortened(&text.split_whitespace().collect::<Vec<_>>().join(" "), longest)
}

pub fn cell(text: &Option<String>) -> String {
    text.as_ref().map_or("-".into(), |text| shorten(text, LONGEST_CELL))
}

/// The server's name, or why it is down.
pub fn name_or_error(report: &Report) -> String {
    shorten(report.error.as_ref().or(report.status.name.as_ref()).map_or("", |it| it), LONGEST_NAME)
}

pub fn players(status: &Status) -> String {
    match [status.players, status.max_players] {
        [None, None] => "-".into(),
        counts => counts.map(|count| count.map_or("?".into(), |it| it.to_string())).join("/"),
    }
}

pub fn table(reports: &[Report]) -> String {
    let row = |report: &Report| {
        let status = &report.status;
        [
            printable(&report.target).into(),
            if report.online { "up" } else { "DOWN" }.into(),
            status.latency_ms.map_or("-".into(), |time| figure(time, "ms")),
            players(status),
            cell(&status.version),
            cell(&status.map),
            name_or_error(report),
        ]
    };
    let head = ["Target", "State", "Latency", "Players", "Version", "Map", "Name"].map(String::from);
    let rows: Vec<_> = [head].into_iter().chain(reports.iter().map(row)).collect();
    let widths: [usize; 6] = std::array::from_fn(|column| rows.iter().map(|it| it[column].width()).max().unwrap_or(0));
    let line = |[cells @ .., last]: &[String; 7]| {
        let cells = cells.iter().zip(widths).map(|(cell, width)| padded(cell, width + 2));
        (cells.collect::<String>() + last).trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
