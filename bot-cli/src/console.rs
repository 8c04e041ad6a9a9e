//! Lines for the terminal: logs and what scripts print. They are held back while the dashboard has the screen.

use std::collections::VecDeque;
use std::io::{IsTerminal, Write};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tracing::Level;

const MAX_HELD: usize = 10_000;

#[derive(Default)]
struct Held {
    /// Each with whether a script printed it.
    lines: VecDeque<(bool, String)>,
    dropped: u64,
}

static HELD: Mutex<Option<Held>> = Mutex::new(None);

fn held() -> MutexGuard<'static, Option<Held>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Set while a prompt has the terminal.
static DIVERTED: Mutex<Option<SyncSender<String>>> = Mutex::new(None);

/// Sends every line there instead, until told `None`.
pub fn divert(lines: Option<SyncSender<String>>) {
    *DIVERTED.lock().unwrap_or_else(PoisonError::into_inner) = lines;
}

/// A line that cannot be printed must not stop the bots, so the error waits here for the end.
fn lost_output() -> MutexGuard<'static, Option<std::io::Error>> {
    static LOST: Mutex<Option<std::io::Error>> = Mutex::new(None);
    LOST.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Fails if any line could not be printed.
pub fn finish() -> std::io::Result<()> {
    lost_output().take().map_or(Ok(()), Err)
}

fn write_line(is_printed: bool, line: &str) {
    if let Some(lines) = &*DIVERTED.lock().unwrap_or_else(PoisonError::into_inner) {
        return drop(lines.try_send(line.into()));
    }
    match &mut *held() {
        Some(held) if !is_printed || std::io::stdout().is_terminal() => {
            held.lines.push_back((is_printed, line.into()));
            if held.lines.len() > MAX_HELD {
                held.lines.pop_front();
                held.dropped += 1;
            }
        }
        _ if is_printed => {
            if let Err(error) = writeln!(std::io::stdout(), "{line}") {
                *lost_output() = Some(error);
            }
        }
        _ => drop(writeln!(std::io::stderr(), "{line}")),
    }
}

/// To standard error.
pub fn log(line: &str) {
    write_line(false, line);
}

/// To standard output.
pub fn print(line: &str) {
    write_line(true, line);
}

/// To standard error, with control characters escaped.
pub fn error(message: &str) {
    log(&format!("error: {}", bot_core::text::printable_lines(message)));
}

pub fn hold() {
    *held() = Some(Held::default());
}

/// The newest held lines, oldest first.
pub fn recent(count: usize) -> Vec<String> {
    let held = held();
    held.iter().flat_map(|it| it.lines.range(it.lines.len().saturating_sub(count)..)).map(|it| it.1.clone()).collect()
}

/// Writes what was held.
pub fn release() {
    let Held { lines, dropped } = held().take().unwrap_or_default();
    if dropped > 0 {
        log(&format!("({dropped} earlier lines are left out; redirect the output, or use --quiet, to get them all)"));
    }
    lines.iter().for_each(|(is_printed, line)| write_line(*is_printed, line));
}

/// tracing writes each event in one call.
struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        log(String::from_utf8_lossy(event).trim());
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn start_logging(verbosity: u8) {
    let level = [Level::INFO, Level::DEBUG, Level::TRACE][usize::from(verbosity.min(2))];
    let logger = tracing_subscriber::fmt().with_max_level(level).with_target(false).with_writer(|| LogWriter);
    if verbosity == 0 { logger.without_time().with_level(false).init() } else { logger.init() }
}
