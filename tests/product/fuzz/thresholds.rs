//! The rules that command lines, scenarios and summaries hold.

use bot_core::metrics::Metrics;
use bot_core::verdict::{Criteria, FailFast, Threshold};

use super::Target;

pub const THRESHOLDS: Target = Target { name: "thresholds", seeds, check };

/// A merge reads a rule again from a summary, and must judge the same thing.
fn check(input: &[u8]) -> Option<()> {
    let threshold: Threshold = str::from_utf8(input).ok()?.parse().ok()?;
    let criteria = Criteria::new(vec![threshold.clone()]);
    let verdict = criteria.judge(&Metrics::default(), 0);
    assert_eq!(verdict.thresholds[0].rule.parse(), Ok(threshold));
    let reason = FailFast::default().reason(&criteria, &Metrics::default(), 0, &Default::default());
    assert!(reason.is_none() || !verdict.passed());
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let rules = [
        "login.placed.p99.9 < 1s 500ms",
        "bots.failed <= 1%",
        "checks.alive.passed == 100%",
        "counters.moves{behaviour=walker} != 0",
        "buy.rate{stage=peak, behaviour=buyer} >= 12.5/s",
        "gauges.jobs{kind=\"mail\"}.max{stage=2} < 1e3",
    ];
    rules.map(Vec::from).into()
}
