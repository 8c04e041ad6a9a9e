//! A comparison as one HTML page, with both runs on each chart.

use maud::html;

use super::row::Outcome;
use super::{Comparison, Conclusion};
use crate::results::html::{Tone, banner, charts_of_both, page, toned_table};

pub fn render(comparison: &Comparison) -> String {
    let tone = match comparison.conclusion {
        Conclusion::Regression => Tone::Bad,
        Conclusion::NoRegression => Tone::Good,
        Conclusion::FailedRun | Conclusion::OtherLoad | Conclusion::TooLittle => Tone::Unsure,
    };
    let words = comparison.conclusion.words();
    let notes: Vec<_> = comparison.notes.iter().map(|note| note.write(str::to_owned)).collect();
    let introductions = comparison.introductions();
    let title = format!("{words}: {} against {}", introductions[1].1, introductions[0].1);
    let [base, new] = comparison.both;
    let body = html! {
        (banner(tone, words, html! { (comparison.tally()) }, &notes))
        dl { @for (part, name, about) in &introductions { dt { (part) } dd { b { (name) } ": " (about) } } }
        h2 { "Side by side" }
        @for section in &comparison.sections {
            @let tones: Vec<_> = section.rows.iter().map(|row| tone_of(row.outcome)).collect();
            (toned_table(&section.table(str::to_owned), &tones))
        }
        (charts_of_both(base, new))
    };
    page(&title, body)
}

fn tone_of(outcome: Outcome) -> Tone {
    match outcome {
        Outcome::Worse => Tone::Bad,
        Outcome::Better => Tone::Good,
        Outcome::Unclear | Outcome::NotJudged => Tone::Unsure,
        Outcome::NoWorse | Outcome::Shown => Tone::Plain,
    }
}
