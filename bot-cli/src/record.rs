//! `--record`, for every command that has connections.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bot_core::Setup;
use bot_net::recording::Recorder;

use crate::{Error, console};

/// How far `tail -f` lags, and the most that a killed process loses.
const FLUSH_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Record {
    /// Write the traffic for `decode` and `test`, with secret fields masked
    #[arg(id = "record", long, value_name = "FILE.jsonl")]
    pub file: Option<PathBuf>,
}

/// A recording in progress, or none.
pub struct Recording(Option<(Arc<Recorder>, String)>);

impl Record {
    pub fn start(&self, setup: &mut Setup) -> Result<Recording, Error> {
        let Some(path) = &self.file else { return Ok(Recording(None)) };
        let action = format!("cannot record to {}", path.display());
        let file = File::create(path).map_err(Error::io(&action))?;
        let recorder = Recorder::new(setup.dialect.clone(), WholeLines { file, written: 0, whole: 0 });
        setup.recorder = Some(recorder.clone());
        let (flushed, warning) = (recorder.clone(), action.clone());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(FLUSH_EVERY).await;
                if let Err(error) = flushed.flush() {
                    return console::log(&format!("warning: {warning}: {error}; going on without"));
                }
            }
        });
        Ok(Recording(Some((recorder, action))))
    }
}

impl Recording {
    /// Call it once the connections have ended.
    pub fn finish(self) -> Result<(), Error> {
        self.0.map_or(Ok(()), |(recorder, action)| recorder.flush().map_err(Error::io(action)))
    }
}

/// When it is dropped after a failed write, it takes the unfinished line back, so that the file can still be read.
struct WholeLines {
    file: File,
    written: u64,
    whole: u64,
}

impl Write for WholeLines {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let count = self.file.write(bytes)?;
        if let Some(end) = bytes[..count].iter().rposition(|&byte| byte == b'\n') {
            self.whole = self.written + end as u64 + 1;
        }
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}

impl Drop for WholeLines {
    fn drop(&mut self) {
        if self.whole < self.written {
            // A pipe cannot be cut.
            let _ = self.file.set_len(self.whole);
        }
    }
}
