//! Two runs side by side, and whether the new one is worse. `docs/comparing.md` gives the rules.

mod history;
mod input;
pub mod markdown;
mod noise;
pub mod page;
mod row;
mod runs;
pub mod terminal;
mod timings;
mod totals;

use std::time::Duration;

use bot_core::cause;
pub use input::read;
use noise::Confidence;
pub use row::Tolerance;
use row::{Kind, Outcome, Row};
use runs::Runs;

use super::text::{self, Table, count_of};
use super::{Summary, TimingKind};

/// The tables hold the rest.
const MOST_REASONS: usize = 12;
const MOST_QUOTES: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub tolerance: Tolerance,
    /// The change in a time that does not count, whatever share of it that is.
    pub floor: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Regression,
    /// The new run failed its own verdict, though nothing is clearly worse.
    FailedRun,
    OtherLoad,
    TooLittle,
    NoRegression,
}

impl Conclusion {
    fn words(self) -> &'static str {
        match self {
            Conclusion::Regression => "Regression",
            Conclusion::FailedRun => "No regression found, but the new run failed",
            Conclusion::OtherLoad => "No regression found, but the loads differ",
            Conclusion::TooLittle => "Too little to tell",
            Conclusion::NoRegression => "No regression",
        }
    }
}

/// A sentence. Text from scripts and servers is kept apart from our words, so that each form can keep it text.
#[derive(Debug, Clone, Default)]
pub struct Note {
    subject: String,
    words: String,
    quoted: Vec<String>,
}

impl Note {
    fn plain(words: impl Into<String>) -> Note {
        Note { words: words.into(), ..Note::default() }
    }

    fn quoting<'a>(words: &str, quoted: impl IntoIterator<Item = &'a String>) -> Note {
        Note { quoted: quoted.into_iter().take(MOST_QUOTES).cloned().collect(), ..Note::plain(words) }
    }

    fn about(row: &Row) -> Note {
        let [base, new] = &row.shown;
        let change = Some(row.change()).filter(|it| !it.is_empty()).map_or(String::new(), |it| format!(" ({it})"));
        let words = match row.kind {
            Kind::Knee => format!("the knee went from {base} to {new}{change}"),
            Kind::Vanished => format!("has vanished: {base} in the base run, and none in the new one"),
            _ => format!("{} went from {base} to {new}{change}", row.figure),
        };
        Note { subject: row.name.clone(), ..Note::plain(words) }
    }

    /// `quote` is given all text that is not ours.
    fn write(&self, quote: impl Fn(&str) -> String) -> String {
        let sentence = named(&self.subject, &self.words, &quote);
        let quoted: Vec<_> = self.quoted.iter().map(|it| quote(it)).collect();
        if quoted.is_empty() { sentence } else { format!("{sentence}: {}", quoted.join("; ")) }
    }
}

fn named(name: &str, words: &str, quote: impl Fn(&str) -> String) -> String {
    if name.is_empty() { words.into() } else { format!("{} {words}", quote(name)).trim_end().into() }
}

struct Section {
    head: &'static [&'static str],
    rows: Vec<Row>,
}

impl Section {
    fn table(&self, quote: impl Fn(&str) -> String) -> Table {
        let cells = |row: &Row| {
            let [base, new] = row.shown.clone();
            let name = named(&row.name, row.figure, &quote);
            let cells = [name, base, new, row.change(), row.range(), row.outcome.words().into()];
            cells.into_iter().take(self.head.len()).collect()
        };
        Table { head: self.head, rows: self.rows.iter().map(cells).collect() }
    }
}

pub struct Comparison<'a> {
    both: [&'a Summary; 2],
    file_names: [String; 2],
    tolerance: Tolerance,
    sections: Vec<Section>,
    pub conclusion: Conclusion,
    /// Why it is a regression, and then what else the reader must know.
    notes: Vec<Note>,
}

impl<'a> Comparison<'a> {
    pub fn new(both: [&'a Summary; 2], file_names: [String; 2], settings: Settings) -> Comparison<'a> {
        let runs = Runs::new(both, settings);
        let mut sections = sections(&runs);
        let mut rows: Vec<&mut Row> = sections.iter_mut().flat_map(|section| &mut section.rows).collect();
        let mut caveats = runs.differences.clone();
        caveats.extend(set_aside(&runs, &mut rows));
        let is_open = |row: &&&mut Row| row.evidence.is_some() && row.outcome == Outcome::Shown;
        let confidence = Confidence::among(rows.iter().filter(is_open).count());
        for row in &mut rows {
            row.judge(settings.tolerance, confidence);
        }
        let mut notes = collapse(&runs);
        caveats.extend(withhold_praise(&runs, &mut rows));

        let rows: Vec<&Row> = rows.into_iter().map(|row| &*row).collect();
        let worse: Vec<_> = rows.iter().filter(|row| row.outcome == Outcome::Worse).collect();
        notes.extend(worse.iter().take(MOST_REASONS).map(|row| Note::about(row)));
        if worse.len() > MOST_REASONS {
            notes.push(Note::plain(format!("and {} more", worse.len() - MOST_REASONS)));
        }
        let conclusion = if notes.is_empty() { conclude(&runs, &rows) } else { Conclusion::Regression };
        notes.extend(caveats);
        if conclusion != Conclusion::Regression {
            notes.extend(open_questions(&runs, &rows));
        }
        notes.extend(troubles(&runs));
        Comparison { both, file_names, tolerance: settings.tolerance, sections, conclusion, notes }
    }

    /// For each run: its part in the comparison, its label or file, and what it was.
    fn introductions(&self) -> [(&'static str, &str, String); 2] {
        [0, 1].map(|run| {
            let summary = self.both[run];
            let verdict = if summary.passed { "passed" } else { "failed" };
            let about = format!("{}, {}, {verdict}", text::heading(summary), count_of(summary.bots.started, "bot"));
            (["Base", "New"][run], summary.run.label.as_deref().unwrap_or(&self.file_names[run]), about)
        })
    }

    /// As in `Tolerance 10%: 2 worse, 9 no worse`.
    fn tally(&self) -> String {
        let outcomes = [Outcome::Worse, Outcome::Better, Outcome::NoWorse, Outcome::Unclear, Outcome::NotJudged];
        let counted = outcomes.into_iter().filter_map(|outcome| {
            let count = self.sections.iter().flat_map(|it| &it.rows).filter(|row| row.outcome == outcome).count();
            (count > 0).then(|| format!("{count} {}", outcome.words().to_lowercase()))
        });
        format!("Tolerance {}: {}", self.tolerance, counted.collect::<Vec<_>>().join(", "))
    }
}

fn sections(runs: &Runs) -> Vec<Section> {
    let timings = timings::rows(runs);
    let failures = totals::failures(runs).into_iter().chain(timings.losses).collect();
    let sections = [
        Section {
            head: &["Knee", "base", "new", "change", "range", "result"],
            rows: Vec::from_iter(totals::knee(runs)),
        },
        Section { head: &["Timing", "base", "new", "change", "range", "result"], rows: timings.times },
        Section { head: &["Rate", "base", "new", "change", "range", "result"], rows: timings.rates },
        Section { head: &["Failures", "base", "new", "change", "range", "result"], rows: failures },
        Section { head: &["Check", "base", "new", "change", "range", "result"], rows: totals::checks(runs) },
        Section { head: &["Gauge", "base", "new", "change", "range", "result"], rows: totals::gauges(runs) },
        Section { head: &["Counter", "base", "new", "change"], rows: totals::counters(runs) },
    ];
    sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
}

/// Marks the figures that follow from how far each run was driven, and not from the server.
fn set_aside(runs: &Runs, rows: &mut [&mut Row]) -> Option<Note> {
    let has_broken_level = runs.has_broken_level();
    let ended_at_other_levels = runs.ended_at_other_levels();
    for row in rows {
        let is_unfair = match row.kind {
            Kind::Knee | Kind::Other => false,
            _ if ended_at_other_levels => true,
            Kind::Rate => has_broken_level || !runs.differences.is_empty(),
            Kind::Loss => has_broken_level && runs.both[0].knee.is_some(),
            _ => false,
        };
        if is_unfair {
            row.outcome = Outcome::NotJudged;
        }
    }
    ended_at_other_levels.then(|| Note::plain("the searches ended at different loads, so only the knee is judged"))
}

/// What makes the new run a regression whatever its figures are.
fn collapse(runs: &Runs) -> Vec<Note> {
    let [base, new] = runs.both;
    let reasons = new.run.problems();
    let mut notes = Vec::from_iter((!reasons.is_empty()).then(|| Note::quoting("the new run is incomplete", &reasons)));
    if let (None, Some(second), None) = (base.timeline.outage(), new.timeline.outage(), &new.knee) {
        notes.push(Note::plain(format!("the server dropped every bot {second} s into the new run")));
    }
    notes
}

/// A server that does less of the work is quicker at the rest, so such a run is never called better.
fn withhold_praise(runs: &Runs, rows: &mut [&mut Row]) -> Option<Note> {
    let new = runs.both[1];
    let is_unsound = !runs.differences.is_empty() || !new.run.problems().is_empty() || new.timeline.outage().is_some();
    // The base run may have met a dead server too, and then no figure shows it.
    let has_frozen = [cause::SILENT, cause::STALLED].iter().any(|cause| new.failures.contains_key(cause.name()));
    let has_done_less = has_frozen
        || rows.iter().any(|row| {
            matches!(row.kind, Kind::Loss | Kind::Vanished | Kind::Rate) && row.looks_worse(runs.settings.tolerance)
        });
    let mut has_withheld = false;
    for row in rows.iter_mut().filter(|row| row.outcome == Outcome::Better) {
        // Every search that finds a knee ends in failures.
        if is_unsound || (has_done_less && row.kind != Kind::Knee) {
            row.outcome = Outcome::NotJudged;
            has_withheld = true;
        }
    }
    has_withheld.then(|| Note::plain("no figure counts as better, since the new run did not do the same work"))
}

/// For a comparison in which nothing is worse.
fn conclude(runs: &Runs, rows: &[&Row]) -> Conclusion {
    if !runs.both[1].passed {
        Conclusion::FailedRun
    } else if !runs.differences.is_empty() {
        Conclusion::OtherLoad
    } else if rows.iter().any(|row| doubt(runs, row).is_some()) || !is_speed_settled(rows) {
        Conclusion::TooLittle
    } else {
        Conclusion::NoRegression
    }
}

/// The login's times say nothing of a script's own, so only the foremost kind of timing can settle it, or a knee.
fn is_speed_settled(rows: &[&Row]) -> bool {
    let times = || rows.iter().filter(|row| row.kind == Kind::Time);
    let foremost = times().map(|row| TimingKind::of(&row.name)).min();
    let knee = rows.iter().filter(|row| row.kind == Kind::Knee);
    let mut deciding = times().filter(|row| Some(TimingKind::of(&row.name)) == foremost).chain(knee);
    deciding.any(|row| matches!(row.outcome, Outcome::Worse | Outcome::Better | Outcome::NoWorse))
}

/// What else may explain a figure that looks worse but was not shown to be. `None` if it needs no mention.
fn doubt(runs: &Runs, row: &Row) -> Option<&'static str> {
    match row.kind {
        _ if row.outcome != Outcome::Unclear => None,
        Kind::Knee | Kind::Loss | Kind::Vanished => row.looks_worse(runs.settings.tolerance).then_some("chance"),
        // Logins come in one burst as a rule.
        Kind::Time if TimingKind::of(&row.name) == TimingKind::Login => None,
        _ => row.is_worse_by_counts.then_some("a burst"),
    }
}

fn open_questions(runs: &Runs, rows: &[&Row]) -> Vec<Note> {
    let mut notes = Vec::new();
    for (row, doubt) in rows.iter().filter_map(|row| Some((row, doubt(runs, row)?))).take(MOST_REASONS) {
        let note = Note::about(row);
        notes.push(Note { words: format!("{}, which may be {doubt}", note.words), ..note });
    }
    if !is_speed_settled(rows) && rows.iter().any(|row| row.kind == Kind::Time && row.outcome == Outcome::Unclear) {
        let tolerance = runs.settings.tolerance;
        let advice = "run for longer, or raise --tolerance or --floor";
        notes.push(Note::plain(format!("the times are too few or too unsteady to settle {tolerance}; {advice}")));
    }
    notes
}

/// What each run's own result said against it.
fn troubles(runs: &Runs) -> Vec<Note> {
    let mut notes = Vec::new();
    for (summary, which) in runs.both.into_iter().zip(["base", "new"]) {
        if !summary.passed && summary.run.has_started() {
            notes.push(Note::quoting(&format!("the {which} run failed"), &summary.problems));
        }
        if summary.generator.limited {
            notes
                .push(Note::quoting(&format!("sockbot was the limit in the {which} run"), &summary.generator.warnings));
        }
    }
    notes
}
