//! The live view in a terminal. It reads no keys, so Ctrl-C works as ever.

use std::collections::VecDeque;
use std::io::{BufWriter, Write, stderr};

use bot_core::Sample;
use bot_core::text::printable;
use bot_core::verdict::Criteria;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, LineGauge, Paragraph, Row, Sparkline, Table};

use super::latency::LatencyCharts;
use super::recent::Reading;
use crate::console;
use crate::results::charting::servers_first;
use crate::results::text::{self, size};
use crate::results::{RunInfo, TimingSummary, Totals};

const HISTORY: usize = 400;

/// Standard error, without its errors. ratatui panics at those, and a terminal that has closed must not cost the results.
struct Screen;

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let _ = stderr().write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Dropping it gives the screen back.
pub struct Dashboard {
    terminal: Terminal<CrosstermBackend<BufWriter<Screen>>>,
    /// Each second's bots online and packets received.
    history: VecDeque<[u64; 2]>,
    latency: LatencyCharts,
}

impl Dashboard {
    /// `None` on a terminal that cannot show it.
    pub fn open() -> Option<Dashboard> {
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::new(Screen))).ok()?;
        if std::env::var_os("TERM").is_some_and(|term| term == "dumb") || terminal.size().ok()?.height == 0 {
            return None;
        }
        execute!(stderr(), EnterAlternateScreen).ok()?;
        console::hold();
        Some(Dashboard { terminal, history: VecDeque::new(), latency: LatencyCharts::default() })
    }

    pub fn draw(&mut self, run: &RunInfo, totals: &Totals, sample: &Sample, criteria: &Criteria, recent: &[Reading]) {
        self.latency.add(run.duration_s, recent);
        let [sent, received] = sample.metrics.traffic.totals();
        let bots = totals.metrics.bots;
        self.history.push_back([sample.online, received.packets]);
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        let so_far = totals.as_of(sample);
        let timings = text::timings(&TimingSummary::all(&so_far));
        let judged = criteria.judge(&so_far, totals.online_peak).thresholds;
        let rules = judged.iter().map(|it| {
            // A rule without samples fails only if it still has none at the end.
            let (mark, colour) = match (it.value, it.passed) {
                (None, _) => ("wait", Color::Reset),
                (_, Some(false)) => (it.mark(), Color::Red),
                _ => (it.mark(), Color::Green),
            };
            Line::from(format!("{mark:<7}{}: {}", printable(&it.rule), it.seen())).fg(colour)
        });
        let causes = totals
            .metrics
            .disconnects
            .iter()
            .map(|(cause, count)| Line::from(format!("{count} disconnected: {}", printable(cause))).red());
        let warnings = crate::results::generator_warnings(totals)
            .into_iter()
            .map(|it| Line::from(format!("sockbot is the limit: {it}")).yellow());
        let status: Vec<Line> = gauges(totals).into_iter().chain(rules).chain(causes).chain(warnings).collect();
        let blocks = [
            Block::bordered()
                .title(format!(" {} online of {} ", sample.online, run.planned_bots))
                .title_bottom(format!(" {} started, {} failed ", bots.started, bots.failed)),
            Block::bordered()
                .title(format!(" {} packets/s in ({}) ", received.packets, size(received.bytes as f64)))
                .title_bottom(format!(" {} out ", sent.packets)),
        ];

        // A terminal that has gone away must not end the run.
        let _ = self.terminal.draw(|frame| {
            let heights = heights(frame.area().height, !recent.is_empty(), timings.rows.len() + 1, status.len());
            let [clock, charts, latency, table, verdict, log] = Layout::vertical(heights).areas(frame.area());
            let end = run.planned_duration_s.map(|end| format!(" of {end:.0}")).unwrap_or_default();
            let phase = if run.duration_s < run.warm_up_s { ", warming up" } else { "" };
            let label = format!("{} at {}  {:.0}{end} s{phase}", run.protocol, run.target, run.duration_s);
            let done = run.planned_duration_s.map_or(0.0, |end| (run.duration_s / end).min(1.0));
            frame.render_widget(
                LineGauge::default().label(printable(&label)).ratio(done).filled_style(Style::new().cyan()),
                clock,
            );
            for (column, (area, block)) in
                Layout::horizontal([Fill(1); 2]).areas::<2>(charts).into_iter().zip(blocks).enumerate()
            {
                let shown =
                    self.history.range(self.history.len().saturating_sub(area.width.saturating_sub(2).into())..);
                let chart = Sparkline::default().data(shown.map(|it| it[column])).style(Style::new().cyan());
                frame.render_widget(chart.block(block), area);
            }
            self.latency.draw(frame, latency, recent);
            let since = if run.warm_up_s > 0.0 { " Since the warm-up " } else { " Since the start " };
            frame.render_widget(fitted(&timings, table.width).block(Block::bordered().title(since)), table);
            frame.render_widget(Paragraph::new(status), verdict);
            let lines = console::recent(log.height.saturating_sub(2).into()).join("\n");
            frame
                .render_widget(Paragraph::new(lines).block(Block::bordered().title(" Log; Ctrl-C ends the run ")), log);
        });
    }
}

/// With columns no wider than their figures, so that the percentiles show in 80 columns.
fn fitted(table: &text::Table, screen_width: u16) -> Table<'static> {
    let row = |cells: &[String]| {
        let line = |(column, cell): (usize, &String)| {
            let line = Line::from(printable(cell).into_owned());
            if column == 0 { line } else { line.right_aligned() }
        };
        Row::new(cells.iter().enumerate().map(line))
    };
    let head: Vec<String> = table.head.iter().map(|&cell| cell.into()).collect();
    let width = |column: usize| table.rows.iter().chain([&head]).map(|row| row[column].len()).max().unwrap_or(0);
    let widths = [Fill(1)].into_iter().chain((1..head.len()).map(|column| Length(width(column) as u16)));
    Table::new(table.rows.iter().map(|cells| row(cells)), widths)
        .header(row(&head).dim())
        .column_spacing(if screen_width < 110 { 1 } else { 3 })
}

/// The latest readings, as many as fit in one line, with the server's first.
fn gauges(totals: &Totals) -> Option<Line<'static>> {
    let mut latest: Vec<_> = totals.latest_gauges.iter().collect();
    latest.sort_by_key(|(name, _)| servers_first(name));
    let words = latest.iter().map(|(name, value)| format!("{} {}", printable(name), text::figure(**value, "")));
    (!latest.is_empty()).then(|| Line::from(format!("now    {}", words.collect::<Vec<_>>().join(", "))))
}

/// Of the clock, the load, the latency, the table, the status and the log. On a short screen the table loses rows.
fn heights(screen: u16, has_latency: bool, table_lines: usize, status_lines: usize) -> [Constraint; 6] {
    const LEAST_LOG: usize = 3;
    let mut left = usize::from(screen).saturating_sub(1 + LEAST_LOG);
    let mut take = |wanted: usize| {
        let given = wanted.min(left);
        left -= given;
        Length(given as u16)
    };
    let is_tall = screen >= 36;
    let status = take(status_lines);
    let load = take(if is_tall { 6 } else { 4 });
    let latency = take(usize::from(has_latency) * if is_tall { 10 } else { 6 });
    [Length(1), load, latency, take(table_lines + 2), status, Fill(1)]
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.terminal.show_cursor().and(execute!(stderr(), LeaveAlternateScreen));
        console::release();
    }
}
