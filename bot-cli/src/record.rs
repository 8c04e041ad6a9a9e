//! `--record`, for every command that has connections.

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
        let recorder = Recorder::new(setup.dialect.clone(), std::fs::File::create(path).map_err(Error::io(&action))?);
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
