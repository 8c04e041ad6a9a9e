//! Which charts a page has, for one run or for two.

use std::collections::BTreeSet;

use bot_core::metrics::{Gauge, Timing};
use maud::{Markup, html};

use super::axis::{Axis, Unit};
use super::chart::{Band, Chart, Series, Stroke};
use super::history::{History, Slice};
use super::plan::Plan;
use crate::results::charting::servers_first;
use crate::results::statistic::{name_of, time_of};
use crate::results::timeline::Point;
use crate::results::{Summary, TimingKind};

/// Minecraft's timing of a tick's length, whose inverse is the figure that its operators know.
const TICK: &str = "server_tick";
/// With fewer levels of load than this, there is no curve to draw.
const LEAST_LEVELS: usize = 3;

/// One horizontal axis, with each run's slices along it. The last run is the newest.
struct View<'a> {
    axis: Axis,
    runs: Vec<Vec<Slice<'a>>>,
    bands: Vec<Band>,
}

impl View<'_> {
    fn is_over_time(&self) -> bool {
        self.axis.unit == Unit::Elapsed
    }

    /// `lines` gives one run's. `None` if there is nothing to draw.
    fn chart(
        &self,
        (title, aspect): (&str, &'static str),
        unit: Unit,
        lines: impl Fn(&[Slice]) -> Vec<Series>,
    ) -> Option<Chart> {
        let mut reach = 0.0;
        let mut series = match self.runs.as_slice() {
            [base, new] => {
                reach = self.axis.high / base.len().max(new.len()).max(1) as f64 / 2.0;
                let base = lines(base).into_iter().map(|line| of_run("base", Stroke::Dashed, line));
                base.chain(lines(new).into_iter().map(|line| of_run("new", Stroke::Line, line))).collect()
            }
            runs => lines(runs.last()?),
        };
        series.retain(|line| !line.points.is_empty());
        let title = title.to_owned();
        let bands = self.bands.clone();
        (!series.is_empty()).then(|| Chart { title, aspect, x: self.axis, reach, unit, series, limits: vec![], bands })
    }
}

fn of_run(run: &str, stroke: Stroke, line: Series) -> Series {
    let stroke = if line.stroke == Stroke::Hidden { Stroke::Hidden } else { stroke };
    Series { name: format!("{run} {}", line.name), stroke, ..line }
}

fn line(
    (name, colour, stroke): (&str, &'static str, Stroke),
    slices: &[Slice],
    values: impl IntoIterator<Item = Option<f64>>,
) -> Series {
    let points = slices.iter().zip(values).filter_map(|(slice, value)| Some((slice.at, value?)));
    Series { name: name.into(), colour, stroke, points: points.filter(|it| it.1.is_finite()).collect() }
}

/// A line of failures, or of something else that is not worth showing while it stays at 0.
fn unless_zero(mut line: Series) -> Series {
    if line.points.iter().all(|it| it.1 == 0.0) {
        line.points.clear();
    }
    line
}

fn grid(charts: impl IntoIterator<Item = Option<Chart>>) -> Markup {
    html! { div.grid { @for chart in charts.into_iter().flatten() { (chart.render()) } } }
}

fn section(heading: &str, note: Option<&str>, charts: Vec<Option<Chart>>) -> Markup {
    html! {
        @if charts.iter().any(Option::is_some) {
            h2 { (heading) }
            @if let Some(note) = note { p.faint { (note) } }
            (grid(charts))
        }
    }
}

pub struct Charts<'a> {
    /// The newest run's.
    plan: Plan<'a>,
    by_time: View<'a>,
    by_bots: Option<View<'a>>,
    /// Those that the timelines hold, in the order in which they are shown.
    timings: Vec<&'a str>,
    gauges: Vec<&'a str>,
}

impl<'a> Charts<'a> {
    pub fn new(base: Option<&'a Summary>, new: &'a Summary) -> Charts<'a> {
        let plan = Plan::of(new);
        let runs = || base.into_iter().chain([new]);
        let histories: Vec<_> = runs().map(History::of).collect();
        let by_time = View {
            axis: Axis::of_time(histories.iter().map(History::end).fold(0.0, f64::max)),
            runs: histories.iter().map(History::by_time).collect(),
            bands: plan.bands_in_time(),
        };
        let most = histories.iter().map(History::peak).max().unwrap_or(0);
        let by_bots = View {
            axis: Axis::covering(Unit::Bots, [most as f64].into_iter()),
            runs: histories.iter().map(|history| history.by_bots(most)).collect(),
            bands: plan.bands_in_bots(),
        };
        let least_levels = if new.knee.is_some() { 2 } else { LEAST_LEVELS };
        let by_bots = by_bots.runs.iter().any(|levels| levels.len() >= least_levels).then_some(by_bots);

        let points = || runs().flat_map(|run| run.timeline.points.values());
        let names = |of: fn(&Point) -> Vec<&String>| -> Vec<&str> {
            points().flat_map(of).map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
        };
        let mut timings = names(|point| point.timings.keys().chain(point.timing_failures.keys()).collect());
        timings.sort_by_key(|name| (TimingKind::of(name), !plan.judges(name), *name != "join"));
        let mut gauges = names(|point| point.gauges.keys().collect());
        gauges.sort_by_key(|name| servers_first(name));
        Charts { plan, by_time, by_bots, timings, gauges }
    }

    /// All but those of logging in, under their headings.
    pub fn sections(&self) -> Markup {
        html! { (self.timings()) (self.load()) (self.gauges()) (self.against_bots()) (self.traffic()) }
    }

    pub fn logins(&self) -> Markup {
        let names = self.timings.iter().filter(|name| TimingKind::of(name) == TimingKind::Login);
        let rate = |name| if name == "join" { self.rate(&self.by_time, name) } else { None };
        grid(names.flat_map(|&name| [self.latency(&self.by_time, name), rate(name)]))
    }

    fn timings(&self) -> Markup {
        let names: Vec<_> = self.timings.iter().filter(|name| TimingKind::of(name) != TimingKind::Login).collect();
        let view = &self.by_time;
        html! {
            @if !names.is_empty() { h2 { "Timings" } }
            @for &name in names {
                (grid([self.latency(view, name), if name == TICK { tick_rate(view) } else { self.rate(view, name) }]))
            }
        }
    }

    fn load(&self) -> Markup {
        let view = &self.by_time;
        let bots = view.chart(("Bots", "online"), Unit::Bots, |slices| {
            let online = slices.iter().map(|it| it.online.map(|bots| bots as f64));
            let planned = slices.iter().map(|it| self.plan.bots_at(it.at).filter(|_| view.runs.len() == 1));
            vec![
                unless_zero(line(("online", "blue", Stroke::Area), slices, online)),
                line(("planned", "grey", Stroke::Dashed), slices, planned),
            ]
        });
        let open = view.chart(("Attempts", "awaiting an answer"), Unit::Number, |slices| {
            let open = slices.iter().map(|it| Some(it.most_unanswered() as f64));
            vec![unless_zero(line(("open", "purple", Stroke::Area), slices, open))]
        });
        let failures = view.chart(("Failures", "a second"), Unit::Number, |slices| {
            let rates = |count: fn(&Point) -> u64| slices.iter().map(move |it| Some(it.failure_rate(count)));
            vec![
                unless_zero(line(("disconnects", "amber", Stroke::Line), slices, rates(|it| it.disconnects))),
                unless_zero(line(("failed bots", "red", Stroke::Line), slices, rates(|it| it.failed))),
            ]
        });
        section("Load", None, vec![bots, open, failures])
    }

    fn gauges(&self) -> Markup {
        section("Gauges", None, self.gauges.iter().map(|name| self.gauge(&self.by_time, name)).collect())
    }

    fn against_bots(&self) -> Markup {
        let Some(view) = &self.by_bots else { return html! {} };
        let mut charts = Vec::new();
        for &name in &self.timings {
            if name == TICK {
                charts.push(tick_rate(view));
            }
            if TimingKind::of(name) != TimingKind::Login || self.plan.judges(name) {
                charts.push(self.latency(view, name));
            }
        }
        charts.extend(self.gauges.iter().map(|name| self.gauge(view, name)));
        let note =
            "The run up to its peak, by the bots that were online. A line that bends shows where the server fills up.";
        section("Against bots online", Some(note), charts)
    }

    fn traffic(&self) -> Markup {
        let chart = |title, unit, count: fn(&bot_net::Traffic) -> u64| {
            self.by_time.chart((title, "a second"), unit, |slices| {
                let received = slices.iter().map(|it| Some(it.rate(|point| count(&point.received))));
                let sent = slices.iter().map(|it| Some(it.rate(|point| count(&point.sent))));
                vec![
                    unless_zero(line(("received", "blue", Stroke::Area), slices, received)),
                    unless_zero(line(("sent", "amber", Stroke::Line), slices, sent)),
                ]
            })
        };
        let charts = vec![chart("Packets", Unit::Number, |it| it.packets), chart("Bytes", Unit::Bytes, |it| it.bytes)];
        section("Traffic", None, charts)
    }

    /// The usual percentiles, and any figure that a threshold names. One slow answer would flatten the other lines,
    /// so the maximum is drawn only if a threshold names it.
    fn latency(&self, view: &View, name: &str) -> Option<Chart> {
        let is_chosen = |it: &bot_core::verdict::Threshold| it.timing() == Some(name) && it.unit() == "ms";
        let judged: Vec<_> = self.plan.thresholds.iter().filter(|it| is_chosen(it)).map(|it| it.percentile()).collect();
        // Two runs' lines are twice as many.
        let p99 = if view.runs.len() == 1 { Stroke::Line } else { Stroke::Hidden };
        let mut figures = vec![
            (Some(50.0), "blue", Stroke::Line),
            (Some(95.0), "amber", Stroke::Line),
            (Some(99.0), "purple", p99),
            (Some(100.0), "grey", Stroke::Hidden),
        ];
        for percent in judged {
            match figures.iter_mut().find(|it| it.0 == percent) {
                Some(figure) => figure.2 = Stroke::Line,
                None => figures.push((percent, "teal", Stroke::Line)),
            }
        }
        figures.sort_by(|one, other| other.0.unwrap_or(0.0).total_cmp(&one.0.unwrap_or(0.0)));
        let chart = view.chart((name, "latency"), Unit::Milliseconds, |slices| {
            let timings: Vec<Timing> = slices.iter().map(|it| it.timing(name)).collect();
            let figure = |&(percent, colour, stroke): &(Option<f64>, _, _)| {
                line((&name_of(percent), colour, stroke), slices, timings.iter().map(|it| time_of(it, percent)))
            };
            figures.iter().map(figure).collect()
        })?;
        Some(Chart { limits: self.plan.limits(view.is_over_time(), is_chosen), ..chart })
    }

    fn rate(&self, view: &View, name: &str) -> Option<Chart> {
        let answered = |point: &Point| point.answers(name);
        let failed = |point: &Point| point.failures(name);
        let chart = view.chart((name, "a second"), Unit::Number, |slices| {
            let failures = slices.iter().map(|it| Some(it.failure_rate(failed)));
            vec![
                line(("ok", "teal", Stroke::Area), slices, slices.iter().map(|it| Some(it.rate(answered)))),
                unless_zero(line(("failed", "red", Stroke::Line), slices, failures)),
            ]
        })?;
        let limits = self.plan.limits(view.is_over_time(), |it| it.timing() == Some(name) && it.unit() == "/s");
        Some(Chart { limits, ..chart })
    }

    fn gauge(&self, view: &View, name: &str) -> Option<Chart> {
        let is_cpu = name == "server.cpu_percent";
        let (aspect, unit) = if is_cpu { ("of one core", Unit::Percent) } else { ("", Unit::Number) };
        let chart = view.chart((name, aspect), unit, |slices| {
            let gauges: Vec<_> = slices.iter().map(|it| it.gauge(name)).collect();
            let of = |look, figure: fn(Gauge) -> f64| line(look, slices, gauges.iter().map(|it| it.map(figure)));
            let mean = of(("avg", "blue", Stroke::Area), |it| it.avg());
            if gauges.iter().flatten().all(|it| it.min == it.max) {
                return vec![mean];
            }
            let stroke = if view.runs.len() == 1 { Stroke::Thin } else { Stroke::Hidden };
            vec![of(("max", "amber", stroke), |it| it.max), mean, of(("min", "teal", stroke), |it| it.min)]
        })?;
        Some(Chart { limits: self.plan.limits(view.is_over_time(), |it| it.gauge() == Some(name)), ..chart })
    }
}

fn tick_rate(view: &View) -> Option<Chart> {
    view.chart(("Server ticks", "a second"), Unit::Number, |slices| {
        let rates = slices.iter().map(|it| it.timing(TICK).mean().map(|milliseconds| 1000.0 / milliseconds));
        vec![line(("ticks", "teal", Stroke::Area), slices, rates)]
    })
}

/// Every section of charts, with both runs on each chart. The marks are those of the new run's plan.
pub fn charts_of_both(base: &Summary, new: &Summary) -> Markup {
    let charts = Charts::new(Some(base), new);
    html! {
        (charts.sections())
        @if charts.timings.iter().any(|name| TimingKind::of(name) == TimingKind::Login) {
            h2 { "Logging in" }
            (charts.logins())
        }
    }
}
