//! The verdict as JUnit XML, which CI systems show as tests.

use bot_core::text::printable;
use quick_xml::escape::escape;

use super::Summary;

enum Case {
    Passed,
    Failed(String),
    Skipped,
}

/// A case for each threshold and check, and one for the whole verdict.
pub fn render(summary: &Summary) -> String {
    let thresholds = summary.thresholds.iter().map(|it| {
        (
            "thresholds",
            it.rule.as_str(),
            it.passed.map_or(Case::Skipped, |ok| if ok { Case::Passed } else { Case::Failed(it.seen()) }),
        )
    });
    let checks = summary.checks.keys().map(|name| {
        // One that a threshold lets fail is no problem.
        let problem = summary.problems.iter().find(|problem| problem.starts_with(&format!("the check `{name}` ")));
        ("checks", name.as_str(), problem.cloned().map_or(Case::Passed, Case::Failed))
    });
    let messages = summary.failures.values().flat_map(|group| &group.messages);
    let reasons = summary.problems.iter().chain(messages).cloned().collect::<Vec<_>>().join("; ");
    let whole = ("run", "verdict", if summary.passed { Case::Passed } else { Case::Failed(reasons) });
    let cases: Vec<_> = [whole].into_iter().chain(thresholds).chain(checks).collect();

    // XML cannot hold control characters or these two, even escaped.
    let text = |text: &str| escape(printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned();
    let failures = cases.iter().filter(|it| matches!(it.2, Case::Failed(_))).count();
    let totals =
        format!(r#"name="sockbot" tests="{}" failures="{failures}" time="{:.3}""#, cases.len(), summary.run.duration_s);
    let mut out =
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n");
    for (class, name, case) in &cases {
        let detail = match case {
            Case::Passed => String::new(),
            Case::Failed(message) => format!(r#"<failure message="{}"/>"#, text(message)),
            Case::Skipped => r#"<skipped message="judged when the shards are merged"/>"#.into(),
        };
        out += &format!("    <testcase classname=\"sockbot.{class}\" name=\"{}\">{detail}</testcase>\n", text(name));
    }
    out + "  </testsuite>\n</testsuites>\n"
}
