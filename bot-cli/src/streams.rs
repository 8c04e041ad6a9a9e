//! The input and output of the commands that stream.

use std::cell::{RefCell, RefMut};
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::path::PathBuf;

use bot_net::recording::InputError;

use crate::Error;

#[derive(clap::Args)]
pub struct Input {
    /// The file to read; - is standard input
    pub file: PathBuf,
    /// Such as minecraft@1.21.1, or the path of a protocol.toml; without a version, each handshake picks one
    #[arg(short, long)]
    pub protocol: String,
}

pub struct Output(RefCell<BufWriter<StdoutLock<'static>>>);

impl Default for Output {
    fn default() -> Output {
        Output(RefCell::new(BufWriter::with_capacity(256 << 10, io::stdout().lock())))
    }
}

impl Output {
    pub fn lock(&self) -> RefMut<'_, BufWriter<StdoutLock<'static>>> {
        self.0.borrow_mut()
    }
}

/// The input may be live, so all that it has given is shown before more is asked for.
struct Flushing<'a>(Box<dyn Read>, &'a Output);

impl Read for Flushing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.1.lock().flush() {
            // Nobody is left to read for.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Err(error),
            // The last flush reports any other failure.
            _ => {}
        }
        self.0.read(buffer)
    }
}

impl Input {
    pub fn open<'a>(&self, output: &'a Output) -> Result<impl Read + use<'a>, Error> {
        let source: Box<dyn Read> = if self.file.as_os_str() == "-" {
            Box::new(io::stdin().lock())
        } else {
            Box::new(std::fs::File::open(&self.file).map_err(|error| self.explain(error.into()))?)
        };
        Ok(Flushing(source, output))
    }

    pub fn explain(&self, error: InputError) -> Error {
        match error {
            InputError::Read(error) => Error::io(format!("cannot read {}", self.file.display()))(error),
            InputError::Invalid(..) => Error::Usage(format!("{}:{error}", self.file.display())),
            InputError::Stopped(error) => error.into(),
        }
    }
}

pub fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}
