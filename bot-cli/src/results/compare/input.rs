//! Reads a summary that is to be compared.

use std::path::Path;

use super::history::count_where;
use crate::Error;
use crate::results::Summary;

/// No run counts this far, and sums of such counts cannot overflow.
const LARGEST_COUNT: f64 = 1e15;

pub fn read(path: &Path) -> Result<Summary, Error> {
    let summary = Summary::read(path)?;
    let points = &summary.timeline.points;
    let timings = summary.timings.values().chain([&summary.generator.lag]);
    let timings = timings.flat_map(|timing| [timing].into_iter().chain(timing.warm_up.as_deref()));
    let histograms = timings.flat_map(|timing| [&timing.histogram[..], &timing.lower_bounds]);
    let histograms = histograms.chain(points.values().flat_map(|point| point.timings.values().map(|it| &it[..])));
    let others = points.iter().flat_map(|(&second, point)| [second, point.seconds, point.disconnects]);
    let counts = histograms.map(|it| count_where(it, |_| true)).chain(others.map(|count| count as f64));
    if counts.fold(0.0, f64::max) > LARGEST_COUNT {
        return Err(Error::Usage(format!("{} is damaged: it has a count of over 10^15", path.display())));
    }
    Ok(summary)
}
