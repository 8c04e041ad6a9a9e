//! `--record`, for every command that has connections.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bot_core::Setup;
use bot_net::recording::Recorder;

use crate::{Error, console, owner_only};

/// How far `tail -f` lags, and the most that a killed process loses.
const FLUSH_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Record {
    /// Write the traffic for `decode` and `test`, with secrets masked
    #[arg(id = "record", long, value_name = "FILE.jsonl")]
    pub file: Option<PathBuf>,
}

/// A recording in progress, or none.
pub struct Recording(Option<Active>);

struct Active {
    recorder: Arc<Recorder>,
    path: PathBuf,
}

impl Record {
    /// Refuses a path that cannot be written. An earlier recording stays until there is traffic to take its place.
    pub fn start(&self, setup: &mut Setup) -> Result<Recording, Error> {
        let Some(path) = &self.file else { return Ok(Recording(None)) };
        let file = RecordingFile::reserve(path).map_err(unwritable(path))?;
        let recorder = Recorder::masking(setup.dialect.clone(), setup.secrets().clone(), file);
        setup.recorder = Some(recorder.clone());
        tokio::spawn(keep_flushing(Active { recorder: recorder.clone(), path: path.clone() }));
        Ok(Recording(Some(Active { recorder, path: path.clone() })))
    }
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    Error::io(format!("cannot record to {}", path.display()))
}

async fn keep_flushing(active: Active) {
    loop {
        tokio::time::sleep(FLUSH_EVERY).await;
        if let Err(error) = active.flush() {
            return console::log(&format!("warning: {error}; going on without"));
        }
    }
}

impl Active {
    fn flush(&self) -> Result<(), Error> {
        match self.recorder.flush() {
            // The recording went to standard output, whose end is no news to the user.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && console::is_output_closed() => Ok(()),
            outcome => outcome.map_err(unwritable(&self.path)),
        }
    }
}

impl Recording {
    /// Call it once the connections have ended. If there were none and there is no earlier file, it leaves an empty one.
    pub fn finish(self) -> Result<(), Error> {
        let Some(active) = self.0 else { return Ok(()) };
        active.flush()?;
        if !active.path.exists() {
            owner_only::open(&active.path).map_err(unwritable(&active.path))?;
        }
        Ok(())
    }
}

/// A file that is emptied at the first write. When it is dropped after a failed write, it takes the unfinished line
/// back, so that the file can still be read.
struct RecordingFile {
    path: PathBuf,
    /// `None` while there is no such file.
    file: Option<File>,
    has_begun: bool,
    written: u64,
    /// The length up to the end of the last whole line.
    whole: u64,
}

impl RecordingFile {
    fn reserve(path: &Path) -> io::Result<RecordingFile> {
        let existed = path.exists();
        // What exists stays open, since the reader of a named pipe would take a close for the end.
        let mut file = Some(owner_only::open(path)?);
        if !existed {
            file = None;
            std::fs::remove_file(path.canonicalize()?)?;
        }
        Ok(RecordingFile { path: path.into(), file, has_begun: false, written: 0, whole: 0 })
    }

    fn begun(&mut self) -> io::Result<&mut File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => owner_only::open(&self.path)?,
        };
        if !self.has_begun && file.metadata().is_ok_and(|it| it.is_file()) {
            // Some file systems have no modes, and another user's file may be writable all the same.
            if let Err(error) = owner_only::restrict(&self.path) {
                console::log(&format!("warning: others may be able to read {}: {error}", self.path.display()));
            }
            file.set_len(0)?;
        }
        self.has_begun = true;
        Ok(self.file.insert(file))
    }
}

impl Write for RecordingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.begun()?.write(bytes)?;
        if let Some(end) = bytes[..count].iter().rposition(|&byte| byte == b'\n') {
            self.whole = self.written + end as u64 + 1;
        }
        self.written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_mut().map_or(Ok(()), File::flush)
    }
}

impl Drop for RecordingFile {
    fn drop(&mut self) {
        if let Some(file) = &self.file
            && self.whole < self.written
        {
            // A pipe cannot be cut.
            let _ = file.set_len(self.whole);
        }
    }
}
