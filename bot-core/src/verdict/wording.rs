//! Figures as people read them.

/// Three significant digits for a time in milliseconds or a percentage; a count, whose unit is empty, stays whole.
pub fn figure(value: f64, unit: &str) -> String {
    let (value, unit) = if unit == "ms" && value >= 1000.0 { (value / 1000.0, "s") } else { (value, unit) };
    let decimals = [100.0, 10.0].iter().filter(|&&power| value.abs() < power).count();
    match unit {
        "" => format!("{value:.0}"),
        "%" => format!("{value:.decimals$}%"),
        _ => format!("{value:.decimals$} {unit}"),
    }
}

/// `1 bot`, `2 bots`.
pub fn count_of(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
