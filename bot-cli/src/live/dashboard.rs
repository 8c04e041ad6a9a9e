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
use ratatui::layout::Constraint::{Fill, Length, Max, Min};
use ratatui::layout::Layout;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, LineGauge, Paragraph, Sparkline};

use crate::console;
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
        Some(Dashboard { terminal, history: VecDeque::new() })
    }

    pub fn draw(&mut self, run: &RunInfo, totals: &Totals, sample: &Sample, criteria: &Criteria) {
        let ([sent, received], bots) = (sample.metrics.traffic.totals(), totals.metrics.bots);
        self.history.push_back([sample.online, received.packets]);
        self.history.drain(..self.history.len().saturating_sub(HISTORY));
        let so_far = totals.as_of(sample);
        let timings = text::align(&text::timings(&TimingSummary::all(&so_far)));
        let judged = criteria.judge(&so_far, totals.online_peak).thresholds;
        let rules = judged.iter().map(|it| {
            let line = Line::from(format!("{:<7}{}: {}", it.mark(), printable(&it.rule), it.seen()));
            line.fg(if it.passed == Some(false) { Color::Red } else { Color::Green })
        });
        let causes = totals
            .metrics
            .disconnects
            .iter()
            .map(|(cause, count)| Line::from(format!("{count} disconnected: {}", printable(cause))).red());
        let warnings = crate::results::generator_warnings(totals)
            .into_iter()
            .map(|it| Line::from(format!("sockbot is the limit: {it}")).yellow());
        let status: Vec<Line> = rules.chain(causes).chain(warnings).collect();
        let titles = [
            format!(
                " {} online of {}; {} started, {} failed ",
                sample.online, run.planned_bots, bots.started, bots.failed
            ),
            format!(" {} packets/s in ({}), {} out ", received.packets, size(received.bytes as f64), sent.packets),
        ];

        // A terminal that has gone away must not end the run.
        let _ = self.terminal.draw(|frame| {
            let heights =
                [Length(1), Length(6), Max(timings.lines().count() as u16 + 2), Max(status.len() as u16), Min(3)];
            let [clock, charts, table, verdict, log] = Layout::vertical(heights).areas(frame.area());
            let end = run.planned_duration_s.map(|end| format!(" of {end:.0}")).unwrap_or_default();
            let label = format!("{} at {}  {:.0}{end} s", run.protocol, run.target, run.duration_s);
            let done = run.planned_duration_s.map_or(0.0, |end| (run.duration_s / end).min(1.0));
            frame.render_widget(
                LineGauge::default().label(printable(&label)).ratio(done).filled_style(Style::new().cyan()),
                clock,
            );
            for (column, (area, title)) in
                Layout::horizontal([Fill(1); 2]).areas::<2>(charts).into_iter().zip(titles).enumerate()
            {
                let shown =
                    self.history.range(self.history.len().saturating_sub(area.width.saturating_sub(2).into())..);
                let chart = Sparkline::default().data(shown.map(|it| it[column])).style(Style::new().cyan());
                frame.render_widget(chart.block(Block::bordered().title(title)), area);
            }
            frame.render_widget(Paragraph::new(timings.as_str()).block(Block::bordered()), table);
            frame.render_widget(Paragraph::new(status), verdict);
            let lines = console::recent(log.height.saturating_sub(2).into()).join("\n");
            frame
                .render_widget(Paragraph::new(lines).block(Block::bordered().title(" Log; Ctrl-C ends the run ")), log);
        });
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.terminal.show_cursor().and(execute!(stderr(), LeaveAlternateScreen));
        console::release();
    }
}
