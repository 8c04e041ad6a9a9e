//! The verdict as JUnit XML, which CI systems show as tests.
//!
//! GitLab shows a failure's text and Jenkins its `message`, so it has both.

use bot_core::text::printable;
use quick_xml::escape::escape;

use super::Summary;
use super::text::count_of;

enum Outcome {
    Passed,
    /// With its reasons.
    Failed(Vec<String>),
    /// The run could not be carried out.
    Error(Vec<String>),
    Skipped,
}

struct Case<'a> {
    class: &'static str,
    name: &'a str,
    seconds: f64,
    outcome: Outcome,
}

fn whole_run(summary: &Summary) -> Case<'_> {
    let groups = summary.failures.values().chain(summary.undecodable.values());
    let mut reasons = summary.problems.clone();
    reasons.extend(groups.flat_map(|group| group.messages.clone()));
    reasons.extend(notes(summary));
    let outcome = if summary.passed { Outcome::Passed } else { Outcome::Failed(reasons) };
    Case { class: "run", name: "verdict", seconds: summary.run.duration_s, outcome }
}

/// What a reader should know of the figures, whether or not they passed.
fn notes(summary: &Summary) -> Vec<String> {
    let mut notes = Vec::new();
    for (name, timing) in summary.timings.iter().filter(|(_, timing)| timing.unanswered > 0) {
        let attempts = count_of(timing.attempts(), "attempt");
        notes.push(format!("`{name}`: {} of {attempts} unanswered", timing.unanswered));
    }
    notes.extend(summary.generator.warnings.iter().map(|warning| format!("sockbot was the limit: {warning}")));
    notes
}

fn cases(summary: &Summary) -> Vec<Case<'_>> {
    let mut cases = vec![whole_run(summary)];
    if let Some(error) = &summary.run.error {
        // Beside the failed verdict and not instead of it, since many a script looks only at `failures`.
        cases.push(Case {
            class: "run",
            name: "execution",
            seconds: 0.0,
            outcome: Outcome::Error(vec![error.clone()]),
        });
    }
    for judged in &summary.thresholds {
        let outcome = match judged.problem() {
            Some(problem) => Outcome::Failed(vec![problem]),
            None if judged.passed.is_none() => Outcome::Skipped,
            None => Outcome::Passed,
        };
        cases.push(Case { class: "thresholds", name: &judged.rule, seconds: 0.0, outcome });
    }
    for name in summary.checks.keys() {
        // One that a threshold lets fail is no problem.
        let problem = summary.problems.iter().find(|problem| problem.starts_with(&format!("the check `{name}` ")));
        let outcome = problem.map_or(Outcome::Passed, |problem| Outcome::Failed(vec![problem.clone()]));
        cases.push(Case { class: "checks", name, seconds: 0.0, outcome });
    }
    cases
}

/// XML cannot hold control characters or these two, even escaped.
fn text(text: &str) -> String {
    escape(printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}

fn joined(lines: &[String], separator: &str) -> String {
    lines.iter().map(|line| text(line)).collect::<Vec<_>>().join(separator)
}

impl Case<'_> {
    fn render(&self) -> String {
        let problem = |tag: &str, reasons: &[String]| {
            let message = joined(reasons, "; ");
            let body = joined(reasons, "\n");
            format!(r#"<{tag} type="{}" message="{message}">{body}</{tag}>"#, self.class)
        };
        let detail = match &self.outcome {
            Outcome::Passed => String::new(),
            Outcome::Failed(reasons) => problem("failure", reasons),
            Outcome::Error(reasons) => problem("error", reasons),
            Outcome::Skipped => r#"<skipped message="judged when the shards are merged"/>"#.into(),
        };
        let Case { class, name, seconds, .. } = self;
        let name = text(name);
        format!(
            "    <testcase classname=\"sockbot.{class}\" name=\"{name}\" time=\"{seconds:.3}\">{detail}</testcase>\n"
        )
    }
}

/// A case for each threshold and check, and one for the whole verdict.
pub fn render(summary: &Summary) -> String {
    let cases = cases(summary);
    let count = |is_kind: fn(&Outcome) -> bool| cases.iter().filter(|case| is_kind(&case.outcome)).count();
    let failures = count(|it| matches!(it, Outcome::Failed(_)));
    let errors = count(|it| matches!(it, Outcome::Error(_)));
    let skipped = count(|it| matches!(it, Outcome::Skipped));
    let totals = format!(
        r#"name="sockbot" tests="{}" failures="{failures}" errors="{errors}" time="{:.3}""#,
        cases.len(),
        summary.run.duration_s
    );
    let mut out = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    out += &format!("<testsuites {totals}>\n  <testsuite {totals} skipped=\"{skipped}\">\n");
    if let Some(label) = &summary.run.label {
        out += &format!("    <properties><property name=\"label\" value=\"{}\"/></properties>\n", text(label));
    }
    out.extend(cases.iter().map(Case::render));
    out += &format!("    <system-out>{}</system-out>\n", joined(&notes(summary), "\n"));
    out + "  </testsuite>\n</testsuites>\n"
}
