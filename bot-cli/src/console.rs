//! Lines for the terminal: logs and what scripts print. They are held back while the dashboard has the screen.

use std::collections::VecDeque;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::mpsc::SyncSender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;
use tracing::Level;

const MAX_HELD: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Output,
    Log,
}

#[derive(Default)]
struct Held {
    lines: VecDeque<(Stream, String)>,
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

static OUTPUT_CLOSED: Notify = Notify::const_new();

fn lose_output(error: std::io::Error) {
    *lost_output() = Some(error);
    OUTPUT_CLOSED.notify_waiters();
}

/// Whether the reader of standard output is known to have left, as `head` does.
pub fn is_output_closed() -> bool {
    lost_output().as_ref().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// Returns once the reader of standard output has left. It is safe to cancel.
pub async fn output_closed() {
    loop {
        // Made before the check, so that a loss just after it is not missed.
        let lost = OUTPUT_CLOSED.notified();
        if is_output_closed() {
            return;
        }
        tokio::select! {
            () = lost => {}
            Some(()) = pipe_broken() => lose_output(ErrorKind::BrokenPipe.into()),
        }
    }
}

/// Notices a reader that leaves while nothing is being printed. `None` if standard output is no pipe.
#[cfg(unix)]
async fn pipe_broken() -> Option<()> {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    let output = std::fs::File::from(std::io::stdout().as_fd().try_clone_to_owned().ok()?);
    if !output.metadata().ok()?.file_type().is_fifo() {
        return None;
    }
    // The checked way would make the pipe non-blocking, for every process that shares it.
    let pipe = tokio::net::unix::pipe::Sender::from_file_unchecked(output).ok()?;
    pipe.ready(tokio::io::Interest::ERROR).await.ok().map(drop)
}

#[cfg(not(unix))]
async fn pipe_broken() -> Option<()> {
    None
}

/// Fails if any line could not be printed, with `BrokenPipe` if the reader has left.
pub fn finish() -> std::io::Result<()> {
    lost_output().take().map_or(Ok(()), Err)
}

fn write_line(stream: Stream, line: &str) {
    if let Some(lines) = &*DIVERTED.lock().unwrap_or_else(PoisonError::into_inner) {
        return drop(lines.try_send(line.into()));
    }
    match &mut *held() {
        Some(held) if stream == Stream::Log || std::io::stdout().is_terminal() => {
            held.lines.push_back((stream, line.into()));
            if held.lines.len() > MAX_HELD {
                held.lines.pop_front();
                held.dropped += 1;
            }
        }
        _ if stream == Stream::Output => {
            if let Err(error) = writeln!(std::io::stdout(), "{line}") {
                lose_output(error);
            }
        }
        _ => drop(writeln!(std::io::stderr(), "{line}")),
    }
}

/// To standard error.
pub fn log(line: &str) {
    write_line(Stream::Log, line);
}

/// To standard output.
pub fn print(line: &str) {
    write_line(Stream::Output, line);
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
    for (stream, line) in lines {
        write_line(stream, &line);
    }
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
