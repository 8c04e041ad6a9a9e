//! What the dashboard and the report draw alike.

/// A limit that is over this many times the highest value would flatten a chart's lines.
const LIMIT_REACH: f64 = 4.0;

/// Whether a chart with values up to `highest` should stretch to show this limit.
pub fn is_within_reach(limit: f64, highest: f64) -> bool {
    limit <= highest * LIMIT_REACH
}

/// A key that sorts the gauges of `--server-pid` before the others.
pub fn servers_first(gauge: &str) -> bool {
    !gauge.starts_with("server.")
}
