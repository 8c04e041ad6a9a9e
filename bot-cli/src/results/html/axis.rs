//! The scales of a chart, and how their values read.

use std::time::Duration;

use crate::results::text::{count_of, figure, size};

/// Places along an axis go from 0 to this.
pub const LENGTH: f64 = 1000.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Number,
    Bots,
    Percent,
    Bytes,
    Milliseconds,
    /// Seconds from the start of the run.
    Elapsed,
}

fn number(value: f64) -> String {
    without_zeros(&figure(value, ""))
}

/// `2.50 ms` becomes `2.5 ms`.
fn without_zeros(text: &str) -> String {
    let (digits, unit) = text.split_at(text.find([' ', '%', 'e']).unwrap_or(text.len()));
    let digits = if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits };
    format!("{digits}{unit}")
}

impl Unit {
    /// As it is shown under the pointer.
    pub fn value(self, value: f64) -> String {
        match self {
            Unit::Number => number(value),
            Unit::Bots => count_of(value.round() as u64, "bot"),
            Unit::Percent => figure(value, "%"),
            Unit::Bytes => size(value),
            Unit::Milliseconds => figure(value, "ms"),
            Unit::Elapsed if value < 60.0 => format!("{} s", number(value)),
            Unit::Elapsed => humantime::format_duration(Duration::from_secs(value.round() as u64)).to_string(),
        }
    }

    /// As it is shown beside an axis.
    fn tick(self, value: f64) -> String {
        match self {
            _ if value == 0.0 => "0".into(),
            Unit::Number | Unit::Bots if (1e6..1e12).contains(&value.abs()) => number(value / 1e6) + "M",
            Unit::Number | Unit::Bots if (1e3..1e6).contains(&value.abs()) => number(value / 1e3) + "k",
            Unit::Bots => number(value),
            Unit::Elapsed => self.value(value).replace(' ', ""),
            _ => without_zeros(&self.value(value)),
        }
    }
}

/// The least of 1, 2 or 5 times a power of ten that covers `span` in five steps.
fn round_step(span: f64) -> f64 {
    let power = 10f64.powf((span / 5.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|step| step * 5.0 >= span).unwrap_or(10.0 * power)
}

#[derive(Debug, Clone, Copy)]
pub struct Axis {
    pub unit: Unit,
    low: f64,
    pub high: f64,
    step: f64,
}

impl Axis {
    /// From the start of a run to `end`.
    pub fn of_time(end: f64) -> Axis {
        let steps = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0];
        let step = steps.into_iter().find(|it| it * 6.0 >= end);
        let step = step.unwrap_or_else(|| 3600.0 * round_step(end / 3600.0).ceil());
        Axis { unit: Unit::Elapsed, low: 0.0, high: end.max(1.0), step }
    }

    /// Between round figures, with 0 and all the values on it.
    pub fn covering(unit: Unit, values: impl Iterator<Item = f64>) -> Axis {
        // A gauge may hold any number, and the distance between two must not overflow.
        let values = values.map(|it| it.clamp(-1e300, 1e300));
        let (low, high) = values.fold((0.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let high = if high > low { high } else { 1.0 };
        let least_step = if matches!(unit, Unit::Bots | Unit::Bytes) { 1.0 } else { 1e-12 };
        let step = round_step(high - low).max(least_step);
        Axis { unit, low: (low / step).floor() * step, high: (high / step).ceil() * step, step }
    }

    pub fn place(&self, value: f64) -> f64 {
        (LENGTH * (value - self.low) / (self.high - self.low)).round().clamp(0.0, LENGTH)
    }

    /// Each as its place and its label.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let steps = ((self.high - self.low) / self.step + 1e-6) as u32;
        let first = (self.low / self.step).round();
        let values = (0..=steps).map(move |index| (first + f64::from(index)) * self.step);
        values.map(|value| (self.place(value), self.unit.tick(value)))
    }
}

#[test]
fn ticks_are_round_and_short() {
    let labels = |axis: Axis| axis.ticks().map(|it| it.1).collect::<Vec<_>>().join(", ");
    let covering = |unit, values: &[f64]| labels(Axis::covering(unit, values.iter().copied()));
    assert_eq!(covering(Unit::Milliseconds, &[1800.0]), "0, 500 ms, 1 s, 1.5 s, 2 s");
    assert_eq!(covering(Unit::Number, &[-0.25, 0.1]), "-0.3, -0.2, -0.1, 0, 0.1");
    assert_eq!(covering(Unit::Number, &[55_000.0]), "0, 20k, 40k, 60k");
    assert_eq!(covering(Unit::Number, &[f64::MAX, f64::MIN]).split(", ").count(), 5);
    assert_eq!(covering(Unit::Bots, &[2.0]), "0, 1, 2");
    assert_eq!(covering(Unit::Bytes, &[]), "0, 1 B");
    assert_eq!(labels(Axis::of_time(150.0)), "0, 30s, 1m, 1m30s, 2m, 2m30s");
    assert_eq!(labels(Axis::of_time(9.0 * 3600.0)), "0, 2h, 4h, 6h, 8h");
}
