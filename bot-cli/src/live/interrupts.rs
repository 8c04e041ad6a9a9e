//! Ctrl-C, and the signal with which schedulers and CI systems end a job.

use crate::{Error, Exit};

/// While it exists, these signals no longer end the process.
pub struct Interrupts {
    #[cfg(unix)]
    signals: [tokio::signal::unix::Signal; 2],
    #[cfg(windows)]
    signals: (tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak),
}

impl Interrupts {
    pub fn listen() -> Result<Interrupts, Error> {
        #[cfg(unix)]
        let open = || {
            use tokio::signal::unix::{SignalKind, signal};
            Ok([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?])
        };
        #[cfg(windows)]
        let open = || Ok((tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?));
        Ok(Interrupts { signals: open().map_err(Error::io("cannot listen for Ctrl-C"))? })
    }

    pub async fn next(&mut self) {
        #[cfg(unix)]
        let [first, second] = &mut self.signals;
        #[cfg(windows)]
        let (first, second) = &mut self.signals;
        tokio::select! {
            _ = first.recv() => {}
            _ = second.recv() => {}
        }
    }

    /// Waits for a shutdown, unless the user will not.
    pub async fn or_exit<T>(&mut self, shutdown: impl Future<Output = T>) -> T {
        tokio::select! {
            outcome = shutdown => outcome,
            () = self.next() => std::process::exit(Exit::Interrupted as i32),
        }
    }
}
