//! A comparison as GitHub's Markdown, for a pull request.

use std::fmt::Write;

use super::{Comparison, Conclusion};
use crate::results::text::{count_of, shortened};

/// It lets a job find its earlier comment, and sockbot know an earlier result.
const MARK: &str = "<!-- sockbot compare -->";
/// In bytes. GitHub refuses a comment of over 65,536 characters.
const LONGEST: usize = 60_000;
const LONGEST_QUOTE: usize = 200;

pub fn render(comparison: &Comparison) -> String {
    let mut out = format!("{MARK}\n### sockbot: {}\n\n", comparison.conclusion.words());
    for note in &comparison.notes {
        let _ = writeln!(out, "- {}", note.write(code));
    }
    for (part, name, about) in comparison.introductions() {
        let _ = writeln!(out, "\n**{part}** {}: {}", code(name), code(&about));
    }
    let open = if comparison.conclusion == Conclusion::Regression { " open" } else { "" };
    let _ = writeln!(out, "\n<details{open}><summary>{}</summary>", comparison.tally());
    let mut left_out = 0;
    for section in &comparison.sections {
        // A table is cut into cells before code spans are read.
        let table = section.table(|text| code(text).replace('|', "\\|"));
        let _ = writeln!(out, "\n| {} |\n|---|{}", table.head.join(" | "), "--:|".repeat(table.head.len() - 1));
        for row in &table.rows {
            let line = format!("| {} |\n", row.join(" | "));
            if out.len() + line.len() <= LONGEST {
                out += &line;
            } else {
                left_out += 1;
            }
        }
    }
    if left_out > 0 {
        let _ = writeln!(out, "\n{} left out, to fit in a comment.", count_of(left_out, "row"));
    }
    out + "\n</details>\n"
}

/// Only in a code span does GitHub leave links, @mentions and #numbers alone. Escaping with backslashes does not do it.
fn code(text: &str) -> String {
    let text = shortened(text, LONGEST_QUOTE);
    let longest_run = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
