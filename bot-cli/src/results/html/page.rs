//! The frame and the parts that all pages share.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::results::text::Table;

const MAX_PHONE_COLUMNS: usize = 4;

/// How good a piece of news is, which decides its colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Unsure,
    Plain,
}

impl Tone {
    pub(super) fn class(self) -> &'static str {
        match self {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Unsure => "unsure",
            Tone::Plain => "plain",
        }
    }
}

/// Without indentation, and with the same line ends however the file was checked out.
fn compact(source: &str) -> String {
    source.lines().map(str::trim).collect::<Vec<_>>().join("\n")
}

/// A whole page. Its policy has the browser refuse every request, and every script but the one for the pointer.
pub fn page(title: &str, body: Markup) -> String {
    let script = compact(include_str!("pointer.js"));
    let digest = BASE64_STANDARD.encode(Sha256::digest(&script));
    let policy = format!("default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{digest}'");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                // Otherwise a browser asks the page's server for an icon.
                link rel="icon" href="data:,";
                style { (PreEscaped(compact(include_str!("page.css")))) }
            }
            body {
                main { (body) }
                footer.faint { "sockbot " (env!("CARGO_PKG_VERSION")) }
                script type="module" { (PreEscaped(script)) }
            }
        }
    };
    // Control characters are not HTML, and the file may be shown in a terminal.
    bot_core::text::printable_lines(&page.into_string())
}

/// Messages quote rules and names in backticks.
pub(super) fn with_code(text: &str) -> Markup {
    let parts: Vec<_> =
        if text.matches('`').count().is_multiple_of(2) { text.split('`').collect() } else { vec![text] };
    html! { @for (index, part) in parts.iter().enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// The verdict in a word, what it is about, and its reasons.
pub fn banner(tone: Tone, word: &str, about: Markup, reasons: &[String]) -> Markup {
    html! {
        header.banner.(tone.class()) {
            h1 { (word) }
            div.about { (about) }
            @if !reasons.is_empty() {
                ul.reasons { @for reason in reasons { li { (with_code(reason)) } } }
            }
        }
    }
}

pub fn table(table: &Table) -> Markup {
    toned_table(table, &[])
}

/// Each row's tone colours its last cell. On a phone, each row of a wide table becomes a block of labelled cells.
pub fn toned_table(table: &Table, tones: &[Tone]) -> Markup {
    let is_wide = table.head.len() > MAX_PHONE_COLUMNS;
    html! {
        div.card.scroll { table.wide[is_wide] {
            tr { @for cell in table.head { th { (cell) } } }
            @for (index, row) in table.rows.iter().enumerate() {
                tr class=[tones.get(index).map(|tone| tone.class())] {
                    @for (cell, head) in row.iter().zip(table.head) { td data-head=[is_wide.then_some(head)] { (cell) } }
                }
            }
        } }
    }
}
