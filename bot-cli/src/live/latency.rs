//! The dashboard's charts of recent latency, each with its threshold.

use std::collections::{BTreeMap, VecDeque};

use ratatui::Frame;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::symbols::Marker;
use ratatui::widgets::{Axis, Block, Chart, Dataset, GraphType};

use super::recent::{Reading, WINDOW};
use crate::results::charting::is_within_reach;
use crate::results::text::figure;

/// How many seconds a chart goes back.
const HISTORY: f64 = 120.0;
/// The columns that a chart needs for its title.
const LEAST_WIDTH: u16 = 40;

#[derive(Default)]
pub struct LatencyCharts {
    /// By timing, the second of each reading and its milliseconds.
    history: BTreeMap<String, VecDeque<(f64, f64)>>,
    now: f64,
}

impl LatencyCharts {
    pub fn add(&mut self, second: f64, readings: &[Reading]) {
        self.now = second;
        self.history.retain(|name, _| readings.iter().any(|it| it.followed.name == *name));
        for reading in readings {
            let points = self.history.entry(reading.followed.name.clone()).or_default();
            points.extend(reading.value().map(|value| (second, value)));
            points.retain(|point| point.0 >= second - HISTORY);
            points.make_contiguous();
        }
    }

    /// As many as fit side by side. Those that are over their limits are the last to be left out.
    pub fn draw(&self, frame: &mut Frame, area: Rect, readings: &[Reading]) {
        let mut shown: Vec<_> = readings.iter().enumerate().collect();
        shown.sort_by_key(|it| !it.1.is_over_limit());
        shown.truncate((area.width / LEAST_WIDTH).max(1).into());
        shown.sort_by_key(|it| it.0);
        for (area, (_, reading)) in Layout::horizontal(vec![Fill(1); shown.len()]).split(area).iter().zip(shown) {
            self.draw_one(frame, *area, reading);
        }
    }

    fn draw_one(&self, frame: &mut Frame, area: Rect, reading: &Reading) {
        let followed = reading.followed;
        let points = self.history.get(&followed.name).map_or(&[][..], |points| points.as_slices().0);
        let highest = points.iter().map(|point| point.1).fold(0.01, f64::max);
        let limit = followed.limit.filter(|&limit| is_within_reach(limit, highest));
        let top = highest.max(limit.unwrap_or(0.0));
        let seconds = [(self.now - HISTORY).max(0.0), self.now.max(HISTORY / 4.0)];
        let limit_line: Vec<_> = limit.into_iter().flat_map(|limit| seconds.map(|second| (second, limit))).collect();
        let line = |data| Dataset::default().marker(Marker::Braille).graph_type(GraphType::Line).data(data);

        let words = reading.words().unwrap_or_else(|| format!("{}: no attempts", followed.title()));
        let colour = if reading.is_over_limit() { Color::Red } else { Color::Reset };
        let limit = followed.limit.map(|limit| format!("; limit {}", figure(limit, "ms"))).unwrap_or_default();
        let block = Block::bordered()
            .title(format!(" {words} ").fg(colour))
            .title_bottom(format!(" over {WINDOW} s{limit} ").dim());
        let chart =
            Chart::new(vec![line(&limit_line).style(Style::new().red()), line(points).style(Style::new().cyan())])
                .x_axis(Axis::default().bounds(seconds))
                .y_axis(Axis::default().bounds([0.0, top]).labels(["0".into(), figure(top, "ms")]))
                .block(block);
        frame.render_widget(chart, area);
    }
}

#[test]
fn a_narrow_terminal_shows_the_timing_that_is_over_its_limit() {
    let rules = ["buy.p95 < 1s", "sell.p99 < 100ms"].map(|rule| rule.parse().unwrap());
    let mut recent = super::recent::Recent::new(&bot_core::verdict::Criteria::new(rules.into()));
    let mut charts = LatencyCharts::default();
    let mut sample = bot_core::Sample::default();
    for name in ["buy", "sell"] {
        sample.metrics.timings.entry(name.into()).or_default().record_micros(200_000, 3);
    }
    for second in 1..1000 {
        recent.add(&sample);
        charts.add(second.into(), &recent.readings(&sample).collect::<Vec<_>>());
    }
    assert_eq!(charts.history["buy"].len(), HISTORY as usize + 1);

    let screen = |width, height| {
        let mut terminal = ratatui::Terminal::new(ratatui::backend::TestBackend::new(width, height)).unwrap();
        let readings: Vec<_> = recent.readings(&sample).collect();
        terminal.draw(|frame| charts.draw(frame, frame.area(), &readings)).unwrap();
        terminal.backend().to_string()
    };
    let narrow = screen(50, 7);
    assert!(narrow.contains("sell p99 200 ms, 3.00/s") && narrow.contains("limit 100 ms"), "{narrow}");
    assert!(!narrow.contains("buy") && screen(80, 7).contains("buy p95 200 ms"));
    assert!(!screen(3, 2).contains("sell"));
}
