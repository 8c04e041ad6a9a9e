//! Figures as people read them.

/// Three significant digits for a time in milliseconds, a percentage or a rate. Without a unit, a whole number stays so.
pub fn figure(value: f64, unit: &str) -> String {
    let (value, unit) = if unit == "ms" && value >= 1000.0 { (value / 1000.0, "s") } else { (value, unit) };
    let decimals_down_to = |powers: &[f64]| powers.iter().filter(|&&power| value.abs() < power).count();
    let decimals = decimals_down_to(&[100.0, 10.0]);
    match unit {
        "" if value.abs() >= 1e20 || (value != 0.0 && value.abs() < 0.001) => format!("{value:.2e}"),
        "" if value.fract() == 0.0 => format!("{value:.0}"),
        "" => format!("{value:.*}", decimals_down_to(&[100.0, 10.0, 1.0, 0.1, 0.01])),
        // One failure in an hour must not read as none.
        "/s" if value != 0.0 && value < 0.1 => figure(value, "") + unit,
        "%" | "/s" => format!("{value:.decimals$}{unit}"),
        _ => format!("{value:.decimals$} {unit}"),
    }
}

/// `1 bot`, `2 bots`.
pub fn count_of(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
