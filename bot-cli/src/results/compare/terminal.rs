//! A comparison as lines of text.

use std::fmt::Write;

use bot_core::text::printable;

use super::Comparison;
use crate::results::text::align;

pub fn render(comparison: &Comparison) -> String {
    let mut out = String::new();
    for (part, name, about) in comparison.introductions() {
        let _ = writeln!(out, "{part:<6}{}: {}", printable(name), printable(&about));
    }
    for section in &comparison.sections {
        out.push('\n');
        for line in align(&section.table(str::to_owned)).lines() {
            let _ = writeln!(out, "{}", line.trim_end());
        }
    }
    let _ = writeln!(out, "\n{}\n\n{}", comparison.tally(), comparison.conclusion.words().to_uppercase());
    for note in &comparison.notes {
        let _ = writeln!(out, "  {}", note.write(|text| printable(text).into()));
    }
    out
}
