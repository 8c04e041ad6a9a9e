//! The flags for a run's verdict that `run` and `test` share.

use super::Scenario;
use super::values::Span;

#[derive(clap::Args)]
pub struct JudgingFlags {
    /// Leave this first part of the run out of the judged timings, rates and gauges; its failures still count
    #[arg(long, value_name = "TIME", help_heading = "Verdict")]
    warm_up: Option<Span>,
    /// End the run as soon as it can no longer pass
    #[arg(long, help_heading = "Verdict")]
    fail_fast: bool,
    /// What is being tested, such as the server's build, to be shown with the results
    #[arg(long, value_name = "TEXT", help_heading = "Results")]
    label: Option<String>,
}

impl JudgingFlags {
    pub fn apply(self, scenario: &mut Scenario) {
        scenario.warm_up = self.warm_up.or(scenario.warm_up);
        scenario.fail_fast |= self.fail_fast;
        scenario.label = self.label.or(scenario.label.take());
    }
}
