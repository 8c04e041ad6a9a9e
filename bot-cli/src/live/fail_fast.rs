//! `--fail-fast`

use bot_core::Sample;
use bot_core::verdict::{Criteria, FailFast};

use crate::console;
use crate::results::{RunInfo, Totals};

/// Whether this sample is the first to show that the run cannot pass. If so, it says why and notes that in `info`.
pub fn ends_early(
    fail_fast: &mut FailFast,
    criteria: &Criteria,
    totals: &Totals,
    sample: &Sample,
    info: &mut RunInfo,
) -> bool {
    let is_over = sample.is_last || info.planned_duration_s.is_some_and(|end| end <= sample.elapsed.as_secs_f64());
    if is_over || info.interrupted || info.ended_early {
        return false;
    }
    let Some(reason) = fail_fast.reason(criteria, &totals.metrics, totals.online_peak, &sample.open) else {
        return false;
    };
    console::log(&format!("Ending the run: {}.", bot_core::text::printable(&reason)));
    info.ended_early = true;
    true
}
