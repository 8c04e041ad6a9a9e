//! A line chart in SVG. Its lines stretch with the page while its text keeps its size, so it needs no script to fit
//! a phone. Each line carries its values as text, which `pointer.js` shows.

use std::collections::BTreeMap;
use std::fmt::Write;

use maud::{Markup, html};

use super::axis::{Axis, LENGTH, Unit};
use crate::results::charting::is_within_reach;

/// A line with no more points than this shows each.
const FEW: usize = 30;
/// A line is broken where it would bridge this many of its usual gaps, and a twentieth of the chart.
const LONG_GAP: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stroke {
    Line,
    /// For the bounds of another line.
    Thin,
    /// A line with a tint below it.
    Area,
    /// For what the others are held against: the plan, or the base run.
    Dashed,
    /// Shown only under the pointer.
    Hidden,
}

pub struct Series {
    pub name: String,
    /// A class of `page.css`.
    pub colour: &'static str,
    pub stroke: Stroke,
    /// In the order of their first figures.
    pub points: Vec<(f64, f64)>,
}

/// A threshold, as a line across the chart.
pub struct Limit {
    pub rule: String,
    pub value: f64,
    /// The part of the horizontal axis that it applies to, if not all.
    pub span: Option<(f64, f64)>,
}

/// A part of the horizontal axis.
#[derive(Clone)]
pub struct Band {
    pub name: String,
    pub from: f64,
    pub to: f64,
    /// Otherwise only its start is marked.
    pub is_shaded: bool,
}

pub struct Chart {
    pub title: String,
    /// What of the title's subject it shows.
    pub aspect: &'static str,
    pub x: Axis,
    /// How far from the pointer's moment a line's point may be, and still be shown with it.
    pub reach: f64,
    pub unit: Unit,
    pub series: Vec<Series>,
    pub limits: Vec<Limit>,
    pub bands: Vec<Band>,
}

fn percent(place: f64) -> String {
    format!("{}%", place * 100.0 / LENGTH)
}

/// The places in unbroken stretches, so that no line is drawn across a time in which nothing was measured.
fn stretches(places: &[(f64, f64)]) -> impl Iterator<Item = &[(f64, f64)]> {
    let mut gaps: Vec<f64> = places.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    gaps.sort_by(f64::total_cmp);
    let longest = gaps.get(gaps.len() / 2).map_or(0.0, |usual| (usual * LONG_GAP).max(LENGTH / 20.0));
    places.chunk_by(move |left, right| right.0 - left.0 <= longest)
}

fn path(places: &[(f64, f64)]) -> String {
    let mut path = String::new();
    for (index, (x, y)) in places.iter().enumerate() {
        let _ = write!(path, "{}{x},{y}", if index == 0 { 'M' } else { ' ' });
    }
    path
}

impl Chart {
    fn drawn(&self) -> impl Iterator<Item = &Series> + Clone {
        self.series.iter().filter(|it| it.stroke != Stroke::Hidden)
    }

    fn vertical_axis(&self) -> Axis {
        let values = self.drawn().flat_map(|it| &it.points).map(|it| it.1);
        let highest = values.clone().fold(0.0, f64::max);
        let limits = self.limits.iter().map(|it| it.value).filter(|&limit| is_within_reach(limit, highest));
        Axis::covering(self.unit, values.chain(limits))
    }

    pub fn render(&self) -> Markup {
        let y = self.vertical_axis();
        let is_over_time = self.x.unit == Unit::Elapsed;
        let points = self.series.iter().flat_map(|it| &it.points);
        let moments: BTreeMap<u32, f64> = points.map(|it| (self.x.place(it.0) as u32, it.0)).collect();
        let moments: Vec<_> = moments.iter().map(|(place, at)| format!("{place}={}", self.x.unit.value(*at))).collect();
        html! {
            figure.card.over-time[is_over_time] {
                figcaption { b { (self.title) } " " span.faint { (self.aspect) } }
                div.plot data-at=(moments.join("|")) data-reach=(self.x.place(self.reach)) {
                    svg role="img" aria-label={ (self.title) " " (self.aspect) } {
                        @for band in &self.bands { (self.band(band)) }
                        @for (place, label) in y.ticks() {
                            @let height = percent(LENGTH - place);
                            line x2="100%" y1=(height) y2=(height) {}
                            text.y x="-7" y=(height) { (label) }
                        }
                        @for (place, label) in self.x.ticks() {
                            text.x x=(percent(place)) y="100%" dy="17" { (label) }
                        }
                        svg viewBox={ "0 0 " (LENGTH) " " (LENGTH) } preserveAspectRatio="none" {
                            @for series in &self.series { (self.line(series, &y)) }
                        }
                        @for limit in self.limits.iter().filter(|it| it.value <= y.high) {
                            @let height = percent(LENGTH - y.place(limit.value));
                            @let (from, to) = limit.span.unwrap_or((0.0, self.x.high));
                            line.limit x1=(percent(self.x.place(from))) x2=(percent(self.x.place(to))) y1=(height) y2=(height) {}
                        }
                    }
                }
                (self.legend(&y))
            }
        }
    }

    fn legend(&self, y: &Axis) -> Markup {
        html! {
            ul.legend {
                @for series in self.drawn() {
                    li { i.(series.colour).dashed[series.stroke == Stroke::Dashed] {} (series.name) }
                }
                @for limit in &self.limits {
                    li { i.red.dashed {} (limit.rule) @if limit.value > y.high { " (above the chart)" } }
                }
                @if self.x.unit == Unit::Bots { li.across { "bots online →" } }
            }
        }
    }

    /// Its own `svg` cuts off a stage's name before the next one's.
    fn band(&self, band: &Band) -> Markup {
        let [from, to] = [band.from, band.to].map(|it| self.x.place(it));
        html! {
            @if to > from {
                svg.band.shaded[band.is_shaded] x=(percent(from)) width=(percent(to - from)) y="-16" height="300" data-name=(band.name) data-span={ (from) " " (to) } {
                    @if band.is_shaded { text x="4" y="29" { (band.name) } } @else { text x="4" y="11" { (band.name) } }
                }
                @if band.is_shaded {
                    rect.shade x=(percent(from)) width=(percent(to - from)) height="100%" {}
                } @else {
                    line.stage x1=(percent(from)) x2=(percent(from)) y1="-14" y2="100%" {}
                }
            }
        }
    }

    fn line(&self, series: &Series, y: &Axis) -> Markup {
        let places: Vec<_> = series.points.iter().map(|it| (self.x.place(it.0), LENGTH - y.place(it.1))).collect();
        let unit = if self.unit == Unit::Bots { Unit::Number } else { self.unit };
        let values: Vec<_> = series.points.iter().map(|it| unit.value(it.1)).collect();
        let stretches = if self.x.unit == Unit::Elapsed { stretches(&places).collect() } else { vec![&places[..]] };
        let stretches = || stretches.iter().copied();
        let floor = LENGTH - y.place(0.0);
        let area = |it: &[(f64, f64)]| format!("{}V{floor}H{}Z", path(it), it[0].0);
        // A lone point would otherwise not be seen.
        let has_dots = |it: &&[(f64, f64)]| {
            it.len() == 1 || (places.len() <= FEW && matches!(series.stroke, Stroke::Line | Stroke::Area))
        };
        let dots: String = stretches().filter(has_dots).flatten().map(|(x, y)| format!("M{x},{y}h0")).collect();
        html! {
            g.(series.colour).hidden[series.stroke == Stroke::Hidden] {
                @if series.stroke == Stroke::Area { path.area d=(stretches().map(area).collect::<String>()) {} }
                path.dashed[series.stroke == Stroke::Dashed].thin[series.stroke == Stroke::Thin] d=(stretches().map(path).collect::<String>())
                    data-name=(series.name) data-values=(values.join("|")) {}
                @if !dots.is_empty() { path.dots d=(dots) {} }
            }
        }
    }
}

#[test]
fn no_line_bridges_a_long_silence() {
    let places = [0.0, 20.0, 40.0, 80.0, 500.0, 900.0, 920.0, 940.0].map(|x| (x, 1.0));
    assert_eq!(stretches(&places).map(<[_]>::len).collect::<Vec<_>>(), [4, 1, 3]);
}
