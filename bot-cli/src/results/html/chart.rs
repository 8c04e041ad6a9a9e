//! A line chart over the time of a run, in SVG.

use std::time::Duration;

use maud::{Markup, html};

const LEFT: f64 = 64.0;
const RIGHT: f64 = 460.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 170.0;
/// A series with no more points than this shows each, since a line alone would hide a lone one.
const FEW: usize = 60;

pub struct Chart {
    pub title: String,
    /// In seconds.
    pub end: f64,
    pub label: fn(f64) -> String,
    pub series: Vec<(&'static str, Vec<(f64, f64)>)>,
}

/// The least of 1, 2 or 5 times a power of ten that covers `span` in four steps.
fn round_step(span: f64) -> f64 {
    let power = 10f64.powf((span / 4.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|it| it * power).find(|step| step * 4.0 >= span).unwrap_or(10.0 * power)
}

impl Chart {
    pub fn render(&self) -> Markup {
        let highest = self.series.iter().flat_map(|it| &it.1).map(|it| it.1).fold(0.0, f64::max);
        let step = round_step(if highest > 0.0 { highest } else { 4.0 });
        let steps = (highest / step).ceil().max(1.0);
        let time_step =
            [1.0, 2.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 1800.0].into_iter().find(|it| it * 6.0 >= self.end);
        let time_step = time_step.unwrap_or_else(|| 3600.0 * round_step(self.end / 3600.0).ceil());
        let x = |time: f64| (LEFT + (RIGHT - LEFT) * time / self.end).round();
        let y = |value: f64| (BOTTOM - (BOTTOM - TOP) * value / (step * steps)).round();
        html! {
            figure {
                figcaption {
                    b { (self.title) }
                    @for (index, (name, _)) in self.series.iter().enumerate() { span.{ "s" (index) } { "● " (name) } }
                }
                svg viewBox="0 0 480 195" role="img" aria-label=(self.title) {
                    @for value in (0..=steps as u32).map(|it| f64::from(it) * step) {
                        line x1=(LEFT) x2=(RIGHT) y1=(y(value)) y2=(y(value)) {}
                        text x=(LEFT - 6.0) y=(y(value) + 4.0) text-anchor="end" { ((self.label)(value)) }
                    }
                    @for time in (0..=(self.end / time_step) as u32).map(|it| f64::from(it) * time_step) {
                        text x=(x(time)) y=(BOTTOM + 17.0) text-anchor="middle" { (humantime::format_duration(Duration::from_secs(time as u64))) }
                    }
                    @for (index, (name, points)) in self.series.iter().enumerate().rev() {
                        g.{ "s" (index) } {
                            polyline points=(points.iter().map(|it| format!("{},{} ", x(it.0), y(it.1))).collect::<String>()) {}
                            @for (time, value) in points.iter().filter(|_| points.len() <= FEW) {
                                circle cx=(x(*time)) cy=(y(*value)) r="2.5" { title { (name) " " ((self.label)(*value)) " at " (time) " s" } }
                            }
                        }
                    }
                }
            }
        }
    }
}
