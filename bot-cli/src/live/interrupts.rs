//! What ends a command early: Ctrl-C, a scheduler's SIGTERM, a terminal that closes, or a reader that leaves.

use crate::{Error, Exit, console};

/// While it exists, these signals no longer end the process.
pub struct Interrupts {
    signals: Signals,
    /// After the first interrupt, only the user's own count. A terminal that closes sends several SIGHUPs, and a closed
    /// pipe stays closed, but neither means that the results should be given up.
    is_ending: bool,
}

impl Interrupts {
    pub fn listen() -> Result<Interrupts, Error> {
        let signals = Signals::listen().map_err(Error::io("cannot listen for Ctrl-C"))?;
        Ok(Interrupts { signals, is_ending: false })
    }

    /// It is safe to cancel.
    pub async fn next(&mut self) {
        let Signals { interrupt, terminate, hangup } = &mut self.signals;
        let hung_up = async { hangup.as_mut()?.recv().await };
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = hung_up, if !self.is_ending => self.is_ending = true,
            () = console::output_closed(), if !self.is_ending => self.is_ending = true,
        }
    }

    /// For a command that computes without waiting: whether an interrupt has come.
    pub async fn has_come(&mut self) -> bool {
        // The runtime looks for signals only while its tasks are waiting.
        tokio::task::yield_now().await;
        console::is_output_closed() || futures::FutureExt::now_or_never(self.next()).is_some()
    }

    /// From now on, only Ctrl-C and SIGTERM count.
    pub fn begin_ending(&mut self) {
        self.is_ending = true;
    }

    /// Waits for a shutdown, unless the user will not.
    pub async fn or_exit<T>(&mut self, shutdown: impl Future<Output = T>) -> T {
        self.begin_ending();
        tokio::select! {
            outcome = shutdown => outcome,
            () = self.next() => std::process::exit(Exit::Interrupted as i32),
        }
    }
}

#[cfg(unix)]
struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
    /// `None` under `nohup`.
    hangup: Option<tokio::signal::unix::Signal>,
}

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Signals> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Signals {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: if is_hangup_ignored() { None } else { Some(signal(SignalKind::hangup())?) },
        })
    }
}

/// `nohup` works by having the signal ignored, which a handler would undo. Only `sigaction` can tell, and no safe
/// wrapper of it asks without also changing the action.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_hangup_ignored() -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with a null new action the call only fills in the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
struct Signals {
    interrupt: tokio::signal::windows::CtrlC,
    terminate: tokio::signal::windows::CtrlBreak,
    hangup: Option<tokio::signal::windows::CtrlClose>,
}

#[cfg(windows)]
impl Signals {
    fn listen() -> std::io::Result<Signals> {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
        Ok(Signals { interrupt: ctrl_c()?, terminate: ctrl_break()?, hangup: Some(ctrl_close()?) })
    }
}
